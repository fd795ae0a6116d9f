//! OpenAI's Responses API, used without state: every request carries the whole context.

use creel_config::Thinking;
use creel_session::{Part, StopReason};
use serde_json::{Value, json};

use super::{Reply, blocks, filled, items, object, result_pictures, result_text, usage_with_cache_inside};
use crate::dialect::Dialect;
use crate::hygiene::{Turn, turns};
use crate::{Delta, ModelInfo, Request};

const SMALLEST_OUTPUT_LIMIT: u64 = 16;

pub(super) fn body(model: &ModelInfo, request: &Request, dialect: Dialect) -> Value {
    let message =
        |role: &str, content: Value| object([("type", "message".into()), ("role", role.into()), ("content", content)]);
    let image = |mime_type: &str, data: &str| json!({"type": "input_image", "detail": "auto", "image_url": format!("data:{mime_type};base64,{data}")});
    let user = |parts: &[Part]| {
        message("user", blocks(parts, model, |text| json!({"type": "input_text", "text": text}), image).into())
    };
    let mut input = Vec::new();
    for turn in turns(request.messages, model) {
        match turn {
            Turn::User(parts) => input.push(user(&parts)),
            Turn::Assistant { reasoning, text, calls, phase } => {
                // Nothing is stored at the provider, so an item without its encrypted content is unknown there.
                let items = reasoning.iter().filter_map(|block| serde_json::from_str::<Value>(block.signature).ok());
                input.extend(items.filter(|item| item["encrypted_content"].is_string()));
                if !text.is_empty() {
                    let mut said = message("assistant", text.join("\n\n").into());
                    phase.into_iter().for_each(|phase| said["phase"] = phase.into());
                    input.push(said);
                }
                input.extend(calls.iter().map(|call| {
                    json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments.to_string()})
                }));
                let pictures = result_pictures(&calls, model);
                input.extend(calls.into_iter().map(|call| {
                    object([
                        ("type", "function_call_output".into()),
                        ("call_id", call.id.into()),
                        ("output", result_text(&call.result, model).into()),
                    ])
                }));
                input.extend((!pictures.is_empty()).then(|| user(&pictures)));
            }
        }
    }

    let mut body = json!({"model": model.id, "stream": true, "store": false, "instructions": request.system_prompt});
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": false})
        });
        body["tools"] = tools.collect();
    }
    body["input"] = input.into();
    if !dialect.without_encrypted_reasoning {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if request.thinking != Thinking::Off {
        body["reasoning"] = json!({"effort": request.thinking.name(), "summary": "auto"});
    }
    if let Some(tokens) = request.max_output {
        body["max_output_tokens"] = tokens.max(SMALLEST_OUTPUT_LIMIT).into();
    }
    body
}

pub(super) fn read(event: &Value, reply: &mut Reply) -> Result<(), String> {
    match event["type"].as_str() {
        Some("response.output_text.delta" | "response.refusal.delta") => reply.text(&event["delta"]),
        Some("response.reasoning_summary_text.delta" | "response.reasoning_text.delta") => {
            reply.thinking(&event["delta"])
        }
        Some("response.reasoning_summary_part.done") => reply.thinking(&"\n\n".into()),
        Some("response.output_item.done") => read_item(&event["item"], reply),
        Some("response.completed" | "response.incomplete" | "response.failed") => {
            return end(&event["response"], reply);
        }
        None if event["output"].is_array() => return end(event, reply),
        _ => {}
    }
    Ok(())
}

fn read_item(item: &Value, reply: &mut Reply) {
    filled(&item["phase"]).into_iter().for_each(|phase| (reply.on_delta)(Delta::Phase(phase)));
    match item["type"].as_str() {
        Some("reasoning") if filled(&item["encrypted_content"]).is_some() => reply.sign(Some(&item.to_string()), false),
        Some("function_call") => {
            let text = |field| item[field].as_str().unwrap_or_default().to_owned();
            let call = reply.next_call();
            (call.id, call.name, call.arguments) = (text("call_id"), text("name"), text("arguments"));
        }
        Some("message") if !reply.has_text => items(&item["content"]).iter().for_each(|part| reply.text(&part["text"])),
        _ => {}
    }
}

fn end(response: &Value, reply: &mut Reply) -> Result<(), String> {
    if !reply.has_content {
        items(&response["output"]).iter().for_each(|item| read_item(item, reply));
    }
    let usage = &response["usage"];
    let output = usage["output_tokens"].as_u64().unwrap_or(0);
    reply.usage =
        usage_with_cache_inside(&usage["input_tokens"], &usage["input_tokens_details"]["cached_tokens"], output);
    reply.is_done = true;
    reply.stop_reason = Some(match (response["status"].as_str(), response["incomplete_details"]["reason"].as_str()) {
        (Some("failed"), _) => return Err("failed".into()),
        (_, Some("content_filter")) => return Err("content_filter".into()),
        (Some("incomplete"), _) => StopReason::Length,
        _ => StopReason::Stop,
    });
    Ok(())
}
