//! Google's Gemini API.

use creel_config::Thinking;
use creel_session::StopReason;
use serde_json::{Value, json};

use super::{
    MADE_UP_ID, Reply, blocks, filled, items, object, result_pictures, result_text, thinking_budget,
    usage_with_cache_inside,
};
use crate::hygiene::{Call, Turn, alternating, turns};
use crate::{ModelInfo, Request};

/// Gemini 3 refuses a call without a signature, and takes this for one that it did not make.
const FOREIGN_CALL: &str = "skip_thought_signature_validator";

pub(super) fn path(model: &ModelInfo) -> String {
    let name =
        model.id.trim_start_matches("models/").replace(|c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c), "_");
    format!("models/{name}:streamGenerateContent?alt=sse")
}

pub(super) fn body(model: &ModelInfo, request: &Request) -> Value {
    let checks_signatures = !["gemini-1", "gemini-2", "gemma"].iter().any(|older| model.id.contains(older));
    let text = |text: &str| json!({"text": text});
    let image = |mime_type: &str, data: &str| json!({"inlineData": {"mimeType": mime_type, "data": data}});
    let mut sides = Vec::new();
    for turn in turns(request.messages, model) {
        match turn {
            Turn::User(parts) => sides.push(("user", blocks(&parts, model, text, image))),
            Turn::Assistant { text: said, calls, .. } => {
                let called = calls.iter().zip(0..).map(|(call, place)| {
                    let mut part = object([("functionCall", about(call, "args", call.arguments.as_ref().clone()))]);
                    if let Some(signature) =
                        call.signature.or((checks_signatures && place == 0).then_some(FOREIGN_CALL))
                    {
                        part["thoughtSignature"] = signature.into();
                    }
                    part
                });
                sides.push(("model", said.into_iter().map(text).chain(called).collect()));
                let results = calls.iter().map(|call| {
                    let response = object([(
                        if call.is_error { "error" } else { "output" },
                        result_text(&call.result, model).into(),
                    )]);
                    object([("functionResponse", about(call, "response", response))])
                });
                sides.push(("user", results.collect()));
                sides.push(("user", blocks(&result_pictures(&calls, model), model, text, image)));
            }
        }
    }

    let mut body = json!({"systemInstruction": {"parts": [text(request.system_prompt)]}});
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(
            |tool| json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters}),
        );
        body["tools"] = json!([{"functionDeclarations": tools.collect::<Value>()}]);
    }
    body["contents"] =
        alternating(sides).map(|(role, parts)| object([("role", role.into()), ("parts", parts.into())])).collect();
    if let Some(tokens) = request.max_output {
        body["generationConfig"]["maxOutputTokens"] = tokens.into();
    }
    if request.thinking != Thinking::Off {
        body["generationConfig"]["thinkingConfig"] =
            json!({"includeThoughts": true, "thinkingBudget": thinking_budget(request.thinking)});
    }
    body
}

/// A call and its response carry an id only if Gemini gave the call one.
fn about(call: &Call, field: &str, value: Value) -> Value {
    let id = (call.is_own && !call.id.starts_with(MADE_UP_ID)).then(|| ("id", call.id.as_str().into()));
    id.into_iter().chain([("name", call.name.as_str().into()), (field, value)]).collect()
}

pub(super) fn read(chunk: &Value, reply: &mut Reply) -> Result<(), String> {
    let candidate = &chunk["candidates"][0];
    for part in items(&candidate["content"]["parts"]) {
        if let Some(name) = filled(&part["functionCall"]["name"]) {
            let call = reply.next_call();
            (call.name, call.arguments) = (name.into(), part["functionCall"]["args"].to_string());
            call.id = filled(&part["functionCall"]["id"]).unwrap_or_default().into();
            call.signature = filled(&part["thoughtSignature"]).map(str::to_owned);
        } else if part["thought"] == true {
            reply.thinking(&part["text"]);
        } else {
            reply.text(&part["text"]);
        }
    }
    let usage = &chunk["usageMetadata"];
    let output = ["candidatesTokenCount", "thoughtsTokenCount"]
        .iter()
        .filter_map(|name| usage[name].as_u64())
        .fold(0, u64::saturating_add);
    reply.usage =
        usage_with_cache_inside(&usage["promptTokenCount"], &usage["cachedContentTokenCount"], output).or(reply.usage);
    reply.stop_reason = match filled(&candidate["finishReason"]).or(filled(&chunk["promptFeedback"]["blockReason"])) {
        None => reply.stop_reason,
        Some("STOP") => Some(StopReason::Stop),
        Some("MAX_TOKENS") => Some(StopReason::Length),
        Some(other) => return Err(other.into()),
    };
    Ok(())
}
