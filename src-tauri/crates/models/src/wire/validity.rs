//! Whatever was stored and wherever it was cut, each API gets a request that it accepts.

use std::collections::HashSet;

use creel_session::Message;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::Window;

/// A request reduced to what providers check.
#[derive(Debug, PartialEq)]
enum Step {
    User,
    Assistant,
    Call(String),
    Result(String),
    Reasoning(String),
}

fn sent(api: Api, messages: &[Message]) -> Vec<Value> {
    let model = ModelInfo {
        api,
        provider: "p".into(),
        id: "m".into(),
        window: Window::or_unknown(None),
        max_output: None,
        takes_images: true,
    };
    let (_, body) = api.request(&model, &Request::new("s", messages), Dialect::default());
    let list = ["messages", "input", "contents"].iter().find_map(|name| body[name].as_array()).unwrap();
    list.iter().filter(|message| message["role"] != "system").cloned().collect()
}

fn steps(message: &Value) -> Vec<Step> {
    let string = |value: &Value| value.as_str().unwrap().to_owned();
    let speaker = || if message["role"] == "user" { Step::User } else { Step::Assistant };
    let step = |block: &Value| match block["type"].as_str() {
        Some("tool_use" | "function") => Step::Call(string(&block["id"])),
        Some("tool_result") => Step::Result(string(&block["tool_use_id"])),
        Some("thinking") => Step::Reasoning(string(&block["signature"])),
        None if block["functionCall"].is_object() => Step::Call(string(&block["functionCall"]["name"])),
        None if block["functionResponse"].is_object() => Step::Result(string(&block["functionResponse"]["name"])),
        _ => {
            assert!(!string(&block["text"]).trim().is_empty());
            speaker()
        }
    };
    match message["type"].as_str() {
        Some("function_call") => vec![Step::Call(string(&message["call_id"]))],
        Some("function_call_output") => vec![Step::Result(string(&message["call_id"]))],
        Some("reasoning") => vec![Step::Reasoning(message.to_string())],
        _ if message["role"] == "tool" => vec![Step::Result(string(&message["tool_call_id"]))],
        _ => {
            let blocks = ["content", "parts", "tool_calls"].into_iter().flat_map(|list| items(&message[list]));
            let steps: Vec<_> =
                filled(&message["content"]).map(|_| speaker()).into_iter().chain(blocks.map(step)).collect();
            assert!(!steps.is_empty(), "{message}");
            steps
        }
    }
}

fn signature(api: Api) -> String {
    json!({"type": "reasoning", "encrypted_content": api.name()}).to_string()
}

fn any_message() -> impl Strategy<Value = Message> {
    let id = || prop::sample::select(vec!["a", "b", "", "call|with|bars"]);
    let stop = prop::sample::select(vec!["stop", "aborted"]);
    let reply =
        ("[ x]{0,2}", prop::collection::vec(id(), 0..3), stop, prop::sample::select(&Api::ALL[..]), any::<bool>());
    prop_oneof![
        "[ x]{0,2}".prop_map(|text| Message::user(&text)),
        (id(), "[ r]").prop_map(|(id, text)| Message(json!({"role": "toolResult", "toolCallId": id, "content": text}))),
        reply.prop_map(|(text, ids, stop, api, is_signed)| {
            let thinking = json!({"type": "thinking", "thinking": "t", "thinkingSignature": is_signed.then(|| signature(api))});
            let calls = ids.iter().map(|id| json!({"type": "toolCall", "id": id, "name": "read"}));
            let content: Vec<_> = [thinking, json!({"type": "text", "text": text})].into_iter().chain(calls).collect();
            Message(json!({"role": "assistant", "content": content, "stopReason": stop, "api": api.name(), "model": "m", "provider": "p"}))
        }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_history_and_cut_gives_a_valid_request(history in prop::collection::vec(any_message(), 1..20), cut: prop::sample::Index) {
        for api in Api::ALL {
            let messages = sent(api, &history[cut.index(history.len())..]);
            prop_assert!(messages.first().is_none_or(|first| first["role"] == "user"));
            let has_roles = |pair: &&[Value]| api != Api::Responses && pair[0]["role"] != "tool";
            prop_assert!(messages.windows(2).filter(has_roles).all(|pair| pair[0]["role"] != pair[1]["role"]));

            let (mut waiting, mut ids) = (Vec::new(), HashSet::new());
            let steps: Vec<_> = messages.iter().flat_map(steps).collect();
            for (at, step) in steps.iter().enumerate() {
                match step {
                    Step::Call(id) => {
                        prop_assert!(api == Api::Gemini || (ids.insert(id) && !id.contains('|') && !id.is_empty()));
                        waiting.push(id);
                    }
                    Step::Result(id) => prop_assert_eq!(id, waiting.remove(0)),
                    Step::Reasoning(signed) => {
                        prop_assert_eq!(signed, &signature(api));
                        prop_assert!(waiting.is_empty() && matches!(steps.get(at + 1), Some(Step::Assistant | Step::Call(_))));
                    }
                    Step::User | Step::Assistant => prop_assert!(waiting.is_empty()),
                }
            }
            prop_assert!(waiting.is_empty());
        }
    }

    #[test]
    fn each_request_extends_the_last(mut history in prop::collection::vec(any_message(), 0..20)) {
        history.push(Message::user("first"));
        let longer = [&history[..], &[Message(json!({"role": "assistant", "content": "reply"})), Message::user("second")]].concat();
        for api in Api::ALL {
            prop_assert!(sent(api, &longer).starts_with(&sent(api, &history)));
        }
    }
}
