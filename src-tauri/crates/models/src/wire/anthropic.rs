//! Anthropic's Messages API.

use creel_config::Thinking;
use creel_session::{Part, StopReason};
use serde_json::{Value, json};

use super::{Reply, blocks, filled, items, object, thinking_budget};
use crate::dialect::Dialect;
use crate::hygiene::{Reasoning, Turn, alternating, turns};
use crate::{ModelInfo, Request};

const SMALLEST_THINKING_BUDGET: u64 = 1024;

pub(super) fn body(model: &ModelInfo, request: &Request, dialect: Dialect) -> Value {
    let text = |text: &str| json!({"type": "text", "text": text});
    let image = |mime_type: &str, data: &str| json!({"type": "image", "source": {"type": "base64", "media_type": mime_type, "data": data}});
    let content = |parts: &[Part]| blocks(parts, model, text, image);
    let mut sides = Vec::new();
    for turn in turns(request.messages, model) {
        match turn {
            Turn::User(parts) => sides.push(("user", content(&parts))),
            Turn::Assistant { reasoning, text: said, calls, .. } => {
                let uses = calls
                    .iter()
                    .map(|call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}));
                sides.push((
                    "assistant",
                    reasoning.iter().map(thinking).chain(said.into_iter().map(text)).chain(uses).collect(),
                ));
                let results = calls.into_iter().map(|call| {
                    let (id, content) = (call.id.into(), content(&call.result).into());
                    object([
                        ("type", "tool_result".into()),
                        ("tool_use_id", id),
                        ("content", content),
                        ("is_error", call.is_error.into()),
                    ])
                });
                sides.push(("user", results.collect()));
            }
        }
    }

    let mut body = json!({"model": model.id, "stream": true, "system": [text(request.system_prompt)]});
    if !dialect.without_cache_control {
        // One mark outlives compactions. The top-level one follows the end of the messages by
        // itself, so that no earlier byte has to change.
        body["system"][0]["cache_control"] = json!({"type": "ephemeral"});
        body["cache_control"] = json!({"type": "ephemeral"});
    }
    if !request.tools.is_empty() {
        let tools = request
            .tools
            .iter()
            .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}));
        body["tools"] = tools.collect();
    }
    body["messages"] = alternating(sides)
        .map(|(role, content)| object([("role", role.into()), ("content", content.into())]))
        .collect();

    let max_tokens = request.max_output.or(model.usual_output(model.window)).unwrap_or_default();
    let budget = thinking_budget(request.thinking).min(max_tokens * 3 / 4);
    if request.thinking != Thinking::Off && dialect.adaptive_thinking {
        body["thinking"] = json!({"type": "adaptive", "display": "summarized"});
        body["output_config"] =
            json!({"effort": (["low", "low", "low", "medium", "high", "xhigh"][request.thinking as usize])});
    } else if budget >= SMALLEST_THINKING_BUDGET {
        body["thinking"] = json!({"type": "enabled", "budget_tokens": budget});
    }
    body["max_tokens"] = max_tokens.into();
    body
}

fn thinking(block: &Reasoning) -> Value {
    match block.is_redacted {
        true => json!({"type": "redacted_thinking", "data": block.signature}),
        false => json!({"type": "thinking", "thinking": block.text, "signature": block.signature}),
    }
}

pub(super) fn read(event: &Value, reply: &mut Reply) -> Result<(), String> {
    let (index, delta) = (event["index"].as_u64().unwrap_or(0), &event["delta"]);
    match event["type"].as_str() {
        Some("message_start") => count(&event["message"]["usage"], reply),
        Some("content_block_start") => open_block(&event["content_block"], index, reply),
        Some("content_block_delta") => {
            reply.text(&delta["text"]);
            reply.thinking(&delta["thinking"]);
            reply.sign(filled(&delta["signature"]), false);
            if let Some(more) = filled(&delta["partial_json"]) {
                reply.call(index).arguments += more;
            }
        }
        Some("message_delta") => return end(&delta["stop_reason"], &event["usage"], reply),
        Some("message_stop") => reply.is_done = true,
        Some("message") => {
            items(&event["content"]).iter().zip(0..).for_each(|(block, index)| open_block(block, index, reply));
            return end(&event["stop_reason"], &event["usage"], reply);
        }
        _ => {}
    }
    Ok(())
}

fn open_block(block: &Value, index: u64, reply: &mut Reply) {
    reply.text(&block["text"]);
    reply.thinking(&block["thinking"]);
    reply.sign(filled(&block["signature"]), false);
    reply.sign(filled(&block["data"]), true);
    if block["type"] == "tool_use" {
        let call = reply.call(index);
        (call.id, call.name) =
            (filled(&block["id"]).unwrap_or_default().into(), filled(&block["name"]).unwrap_or_default().into());
        if block["input"].as_object().is_some_and(|input| !input.is_empty()) {
            call.arguments = block["input"].to_string();
        }
    }
}

fn end(reason: &Value, usage: &Value, reply: &mut Reply) -> Result<(), String> {
    count(usage, reply);
    reply.stop_reason = Some(match reason.as_str() {
        Some("max_tokens" | "model_context_window_exceeded") => StopReason::Length,
        Some("refusal") => return Err("refusal".into()),
        _ => StopReason::Stop,
    });
    Ok(())
}

/// Here cached tokens are counted apart from the input. Each figure is a running total.
fn count(reported: &Value, reply: &mut Reply) {
    let mut usage = reply.usage.unwrap_or_default();
    let fields = [
        ("input_tokens", &mut usage.input),
        ("output_tokens", &mut usage.output),
        ("cache_read_input_tokens", &mut usage.cache_read),
        ("cache_creation_input_tokens", &mut usage.cache_write),
    ];
    let mut total = 0u64;
    for (name, count) in fields {
        *count = reported[name].as_u64().filter(|&fresh| fresh > 0).unwrap_or(*count);
        total = total.saturating_add(*count);
    }
    usage.total_tokens = total;
    reply.usage = (total > 0).then_some(usage);
}
