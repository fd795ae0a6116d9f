use creel_session::Part;
use serde_json::{Value, json};

use crate::hygiene::{Call, Turn, turns};
use crate::{ModelInfo, Request};

const IMAGE_LEFT_OUT: &str = "[An image, which this model is not shown.]";

/// The optional fields on which servers disagree.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Dialect {
    max_completion_tokens: bool,
    without_stream_options: bool,
}

impl Dialect {
    /// Returns whether the refusal was about a field that can be sent another way.
    pub fn adapt_to(&mut self, refusal: &str) -> bool {
        let before = *self;
        self.max_completion_tokens |= refusal.contains("max_completion_tokens");
        self.without_stream_options |= refusal.contains("stream_options");
        *self != before
    }
}

pub(super) fn body(model: &ModelInfo, request: &Request, dialect: Dialect) -> Vec<u8> {
    let mut messages = vec![message("system", request.system_prompt.into())];
    for turn in turns(request.messages) {
        match turn {
            Turn::User(parts) => messages.push(message("user", content(&parts, model.takes_images))),
            Turn::Assistant { text, calls } => {
                let mut reply = message("assistant", text.join("\n\n").into());
                if !calls.is_empty() {
                    reply["tool_calls"] = calls.iter().map(tool_call).collect();
                }
                messages.push(reply);
                messages.extend(calls.iter().map(tool_result));
            }
        }
    }

    let mut body = json!({"model": model.id, "stream": true});
    if !dialect.without_stream_options {
        body["stream_options"] = json!({"include_usage": true});
    }
    body["messages"] = messages.into();
    // Last, because it shrinks as the chat grows, and what is before it should not change.
    if let Some(tokens) = request.max_output {
        body[if dialect.max_completion_tokens { "max_completion_tokens" } else { "max_tokens" }] = tokens.into();
    }
    serde_json::to_vec(&body).expect("a JSON value always serialises")
}

fn message(role: &str, content: Value) -> Value {
    Value::from_iter([("role", role.into()), ("content", content)])
}

/// A plain string wherever possible: every server takes that.
fn content(parts: &[Part], takes_images: bool) -> Value {
    fn text<'a>(part: &Part<'a>) -> &'a str {
        if let Part::Text(text) = part { text } else { IMAGE_LEFT_OUT }
    }
    if !takes_images || parts.iter().all(|part| matches!(part, Part::Text(_))) {
        return parts.iter().map(text).collect::<Vec<_>>().join("\n\n").into();
    }
    let block = |part: &Part| match part {
        Part::Image { mime_type, data } => {
            json!({"type": "image_url", "image_url": {"url": format!("data:{mime_type};base64,{data}")}})
        }
        _ => json!({"type": "text", "text": text(part)}),
    };
    parts.iter().map(block).collect()
}

fn tool_call(call: &Call) -> Value {
    // Chat templates parse the arguments, and fail on anything but an object.
    let arguments = match call.arguments {
        Value::Object(_) => call.arguments.to_string(),
        Value::Null => "{}".into(),
        other => json!({"input": other}).to_string(),
    };
    let name = call.name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    json!({"id": call.id, "type": "function", "function": {"name": name, "arguments": arguments}})
}

fn tool_result(call: &Call) -> Value {
    let mut result = message("tool", content(&call.result, false));
    result["tool_call_id"] = call.id.as_str().into();
    result
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use creel_session::Message;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Window;

    fn sent(messages: &[Message]) -> Vec<Value> {
        let window = Window::or_unknown(None);
        let model =
            ModelInfo { api: "", provider: "p".into(), id: "m".into(), window, max_output: None, takes_images: true };
        let body = body(&model, &Request { system_prompt: "s", messages, max_output: None }, Dialect::default());
        serde_json::from_slice::<Value>(&body).unwrap()["messages"].as_array().unwrap().clone()
    }

    fn any_message() -> impl Strategy<Value = Message> {
        let id = || prop::sample::select(vec!["a", "b", "", "call|with|bars"]);
        let reply = ("[ x]{0,2}", prop::collection::vec(id(), 0..3), prop::sample::select(vec!["stop", "aborted"]));
        prop_oneof![
            "[ x]{0,2}".prop_map(|text| Message::user(&text)),
            id().prop_map(|id| Message(json!({"role": "toolResult", "toolCallId": id, "content": "r"}))),
            reply.prop_map(|(text, ids, stop)| {
                let calls = ids.iter().map(|id| json!({"type": "toolCall", "id": id, "name": "read"}));
                let content: Vec<_> = calls.chain([json!({"type": "text", "text": text})]).collect();
                Message(json!({"role": "assistant", "content": content, "stopReason": stop}))
            }),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_history_gives_a_valid_request(history in prop::collection::vec(any_message(), 0..20)) {
            let messages = sent(&history);
            let (mut waiting, mut ids) = (Vec::new(), HashSet::new());
            for pair in messages.windows(2) {
                let message = &pair[1];
                if message["role"] == "tool" {
                    prop_assert_eq!(&message["tool_call_id"], waiting.remove(0));
                    continue;
                }
                prop_assert!(waiting.is_empty() && message["role"] != pair[0]["role"]);
                waiting = message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]).collect();
                prop_assert!(waiting.iter().all(|id| ids.insert(id.to_string())));
                prop_assert!(message["content"] != "" || !waiting.is_empty());
            }
            prop_assert!(waiting.is_empty());
        }

        #[test]
        fn each_request_extends_the_last(mut history in prop::collection::vec(any_message(), 0..20)) {
            history.push(Message::user("first"));
            let before = sent(&history);
            history.extend([Message(json!({"role": "assistant", "content": "reply"})), Message::user("second")]);
            prop_assert_eq!(&sent(&history)[..before.len()], &before[..]);
        }
    }
}
