//! OpenAI's chat completions, which most hosted and local servers speak.

use creel_config::Thinking;
use creel_session::{Part, StopReason};
use serde_json::{Value, json};

use super::{Reply, blocks, filled, items, joined, object, result_pictures, result_text, usage_with_cache_inside};
use crate::dialect::Dialect;
use crate::hygiene::{Call, Turn, turns};
use crate::{ModelInfo, Request};

/// Servers that stream reasoning in this field want it back with the calls that it led to.
const REASONING_FIELD: &str = "reasoning_content";

pub(super) fn body(model: &ModelInfo, request: &Request, dialect: Dialect) -> Value {
    let message = |role: &str, content: Value| object([("role", role.into()), ("content", content)]);
    let mut messages = vec![message("system", request.system_prompt.into())];
    let mut turns = turns(request.messages, model).into_iter().peekable();
    while let Some(turn) = turns.next() {
        match turn {
            Turn::User(parts) => messages.push(message("user", content(&parts, model))),
            Turn::Assistant { reasoning, text, calls, .. } => {
                let mut reply = message("assistant", text.join("\n\n").into());
                if !calls.is_empty() {
                    reasoning.iter().take(1).for_each(|block| reply[REASONING_FIELD] = block.text.into());
                    reply["tool_calls"] = calls.iter().map(tool_call).collect();
                }
                messages.push(reply);
                let mut pictures = result_pictures(&calls, model);
                messages.extend(calls.into_iter().map(|call| {
                    object([
                        ("role", "tool".into()),
                        ("tool_call_id", call.id.into()),
                        ("content", result_text(&call.result, model).into()),
                    ])
                }));
                if !pictures.is_empty() {
                    // Chat templates refuse two user messages in a row.
                    if let Some(Turn::User(next)) = turns.next_if(|next| matches!(next, Turn::User(_))) {
                        pictures.extend(next);
                    }
                    messages.push(message("user", content(&pictures, model)));
                }
            }
        }
    }

    let mut body = json!({"model": model.id, "stream": true});
    if !dialect.without_stream_options {
        body["stream_options"] = json!({"include_usage": true});
    }
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            json!({"type": "function", "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters}})
        });
        body["tools"] = tools.collect();
    }
    body["messages"] = messages.into();
    if request.thinking != Thinking::Off {
        body["reasoning_effort"] = request.thinking.name().into();
    }
    if let Some(tokens) = request.max_output {
        body[if dialect.max_completion_tokens { "max_completion_tokens" } else { "max_tokens" }] = tokens.into();
    }
    body
}

/// A plain string wherever possible: every server takes that.
fn content(parts: &[Part], model: &ModelInfo) -> Value {
    if !model.takes_images || parts.iter().all(|part| matches!(part, Part::Text(_))) {
        return joined(parts).into();
    }
    let image = |mime_type: &str, data: &str| json!({"type": "image_url", "image_url": {"url": format!("data:{mime_type};base64,{data}")}});
    blocks(parts, model, |text| json!({"type": "text", "text": text}), image).into()
}

fn tool_call(call: &Call) -> Value {
    let mut sent = json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments.to_string()}});
    if let Some(signature) = call.signature {
        sent["extra_content"] = json!({"google": {"thought_signature": signature}});
    }
    sent
}

pub(super) fn read(chunk: &Value, reply: &mut Reply) -> Result<(), String> {
    let choice = &chunk["choices"][0];
    let said = choice.get("delta").unwrap_or(&choice["message"]);
    if filled(&said[REASONING_FIELD]).is_some() {
        reply.thinking(&said[REASONING_FIELD]);
        reply.reasons_in_field = true;
    } else {
        reply.thinking(&said["reasoning"]);
    }
    reply.text(&said["content"]);
    items(&said["content"]).iter().for_each(|part| reply.text(&part["text"]));
    reply.text(&said["refusal"]);
    for piece in items(&said["tool_calls"]) {
        // Some servers number no call, or give every call the same number.
        let last = reply.calls.iter().last().map(|(&index, call)| (index, call.id.clone()));
        let index = piece["index"].as_u64().or(last.as_ref().map(|(index, _)| *index)).unwrap_or(0);
        let is_other =
            |call: &super::OpenCall| filled(&piece["id"]).is_some_and(|id| !call.id.is_empty() && call.id != id);
        let call = if reply.calls.get(&index).is_some_and(is_other) { reply.next_call() } else { reply.call(index) };
        filled(&piece["id"]).into_iter().for_each(|id| call.id = id.into());
        filled(&piece["function"]["name"]).into_iter().for_each(|name| call.name = name.into());
        match &piece["function"]["arguments"] {
            Value::String(more) => call.arguments += more,
            whole @ Value::Object(_) => call.arguments = whole.to_string(),
            _ => {}
        }
        filled(&piece["extra_content"]["google"]["thought_signature"])
            .into_iter()
            .for_each(|signed| call.signature = Some(signed.into()));
    }

    let usage = &chunk["usage"];
    let output = usage["completion_tokens"].as_u64().unwrap_or(0);
    reply.usage =
        usage_with_cache_inside(&usage["prompt_tokens"], &usage["prompt_tokens_details"]["cached_tokens"], output)
            .or(reply.usage);
    let Some(reason) = filled(&choice["finish_reason"]) else { return Ok(()) };
    if std::mem::take(&mut reply.reasons_in_field) {
        reply.sign(Some(REASONING_FIELD), false);
    }
    reply.stop_reason = Some(match reason {
        "length" => StopReason::Length,
        "content_filter" | "error" => return Err(reason.into()),
        _ => StopReason::Stop,
    });
    Ok(())
}
