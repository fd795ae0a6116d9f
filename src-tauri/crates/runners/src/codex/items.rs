//! What Codex has done with its own tools, as calls and results for the transcript.

use creel_models::ToolOutcome;
use serde_json::{Value, json};

pub(super) struct Made {
    pub id: String,
    pub name: String,
    pub arguments: Value,
    pub outcome: ToolOutcome,
}

/// `None` for an item that is no use of Codex's own tools.
pub(super) fn made(item: &Value) -> Option<Made> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (name, arguments, output) = match item["type"].as_str()? {
        "commandExecution" => {
            let failed = item["exitCode"].as_i64().filter(|&code| code != 0);
            let failed = failed.map(|code| format!("\n[The command failed with exit status {code}.]"));
            let output = text(&item["aggregatedOutput"]) + &failed.unwrap_or_default();
            ("exec".into(), json!({"command": item["command"]}), output)
        }
        "fileChange" => ("apply_patch".into(), json!({"changes": item["changes"]}), String::new()),
        "mcpToolCall" => {
            let blocks = item["result"]["content"].as_array().into_iter().flatten();
            let texts: Vec<_> =
                blocks.map(|block| &block["text"]).chain([&item["error"]["message"]]).map(text).collect();
            let name = format!("{}__{}", text(&item["server"]), text(&item["tool"]));
            (name, item["arguments"].clone(), texts.join("\n").trim().into())
        }
        "webSearch" => ("web_search".into(), json!({"query": item["query"]}), String::new()),
        "imageView" => ("view_image".into(), json!({"path": item["path"]}), String::new()),
        _ => return None,
    };
    let or = |usual: &str| if output.is_empty() { usual.into() } else { output.clone() };
    let outcome = match item["status"].as_str() {
        Some("declined") => Err("The owner did not approve this, so it was not done.".into()),
        Some("inProgress") => Ok(vec![json!({"type": "text", "text": "[It goes on in the background.]"})]),
        Some("failed") => Err(or("It failed.")),
        _ => Ok(vec![json!({"type": "text", "text": or("Done.")})]),
    };
    Some(Made { id: text(&item["id"]), name, arguments, outcome })
}

/// Codex keeps names that start with `mcp` for itself.
pub(super) fn name_in_codex(tool: &str) -> String {
    if tool.starts_with("mcp") { format!("creel_{tool}") } else { tool.into() }
}

/// The answer to `item/tool/call`.
pub(super) fn tool_answer(outcome: &ToolOutcome) -> Value {
    let item = |block: &Value| match block["mimeType"].as_str().zip(block["data"].as_str()) {
        Some((kind, data)) => json!({"type": "inputImage", "imageUrl": data_url(kind, data)}),
        None => json!({"type": "inputText", "text": block["text"].as_str().unwrap_or_default()}),
    };
    let items: Vec<_> = match outcome {
        Ok(blocks) => blocks.iter().map(item).collect(),
        Err(why) => vec![item(&json!({"text": why}))],
    };
    json!({"success": outcome.is_ok(), "contentItems": items})
}

pub(super) fn data_url(mime_type: &str, base64: &str) -> String {
    format!("data:{mime_type};base64,{base64}")
}
