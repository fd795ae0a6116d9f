//! A history as a provider gets it, put back into the transcript's shape so that it can be shown.

use creel_session::{Message, Part};
use serde_json::{Value, json};

use crate::ModelInfo;
use crate::hygiene::{Turn, turns};
use crate::wire::joined;

fn content(parts: &[Part], model: &ModelInfo) -> Vec<Value> {
    let text = |text: &str| json!({"type": "text", "text": text});
    if !model.takes_images || parts.iter().all(|part| matches!(part, Part::Text(_))) {
        return Vec::from_iter((!parts.is_empty()).then(|| text(&joined(parts))));
    }
    let block = |part: &Part| match part {
        Part::Image { mime_type, data } => json!({"type": "image", "mimeType": mime_type, "data": data}),
        other => text(&joined(&[*other])),
    };
    parts.iter().map(block).collect()
}

pub fn as_sent(messages: &[Message], model: &ModelInfo) -> Vec<Value> {
    let mut sent = Vec::new();
    for turn in turns(messages, model) {
        match turn {
            Turn::User(parts) => sent.push(json!({"role": "user", "content": content(&parts, model)})),
            Turn::Assistant { reasoning, text, calls, .. } => {
                let thoughts = reasoning.iter().map(|block| json!({"type": "thinking", "thinking": block.text}));
                let words = content(&text.into_iter().map(Part::Text).collect::<Vec<_>>(), model);
                let asked = calls.iter().map(
                    |call| json!({"type": "toolCall", "id": call.id, "name": call.name, "arguments": call.arguments}),
                );
                sent.push(
                    json!({"role": "assistant", "content": thoughts.chain(words).chain(asked).collect::<Value>()}),
                );
                sent.extend(calls.iter().map(|call| {
                    let content = content(&call.result, model);
                    json!({"role": "toolResult", "toolCallId": call.id, "toolName": call.name, "content": content, "isError": call.is_error})
                }));
            }
        }
    }
    sent
}
