//! A server's result, as the blocks of a transcript.

use creel_session::text::prefix;
use serde_json::{Value, json};

use super::secrets::Hidden;
use crate::protocol::Attachment;
use crate::submit::image_block;

const MAX_TEXT_BYTES: usize = 1 << 20;

pub(super) fn blocks(result: &Value, hidden: &Hidden) -> Result<Vec<Value>, String> {
    let mut room = MAX_TEXT_BYTES;
    let mut text = |text: &str| {
        let whole = hidden.in_result(text);
        let kept = prefix(&whole, room);
        room -= kept.len();
        let cut = if kept.len() < whole.len() { "\n[Output past 1 MB was dropped.]" } else { "" };
        json!({"type": "text", "text": format!("{kept}{cut}")})
    };
    let given = result["content"].as_array().into_iter().flatten();
    let mut blocks: Vec<_> = given.map(|block| picture(block).unwrap_or_else(|| text(&words(block)))).collect();
    if blocks.iter().all(|block| block["type"] != "text") {
        blocks.extend(result.get("structuredContent").map(|data| text(&data.to_string())));
    }
    if result["isError"] != true {
        return Ok(blocks);
    }
    let said: Vec<_> = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
    Err(if said.is_empty() { "The tool failed, and did not say why.".into() } else { said.join("\n") })
}

fn picture(block: &Value) -> Option<Value> {
    let inner = block.get("resource").unwrap_or(block);
    let (mime_type, content) = (inner["mimeType"].as_str()?, inner["data"].as_str().or(inner["blob"].as_str())?);
    image_block(Attachment { mime_type: mime_type.into(), content: content.into() }).ok()
}

fn words(block: &Value) -> String {
    let inner = block.get("resource").unwrap_or(block);
    let about: Vec<_> = ["name", "uri", "mimeType", "description"].iter().filter_map(|it| inner[it].as_str()).collect();
    match inner["text"].as_str() {
        Some(text) if block["type"] == "text" => text.into(),
        Some(text) => format!("[{}]\n{text}", about.join(", ")),
        None if block["type"] == "resource_link" => format!("[Link: {}]", about.join(", ")),
        None => format!("[Left out, since models cannot read it: {}]", about.join(", ")),
    }
}
