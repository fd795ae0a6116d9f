use std::fmt::Write;

use creel_gateway::protocol::{HistoryMessage, HistoryParams};
use creel_gateway::{ApiError, Connection, methods};
use creel_session::text::headline;
use creel_session::{Event, Part};

use super::Result;
use crate::output::{Output, local_time, print, print_raw};

/// Prints page by page, so that a history of any size needs little memory.
pub async fn show(door: &Connection, key: String, session_id: Option<String>, output: Output) -> Result {
    let mut params =
        HistoryParams { session_key: key, session_id, limit: Some(1000), after_seq: Some(0), ..Default::default() };
    let mut page = door.call::<methods::ChatHistory>(params.clone()).await?;
    if page.session_id.is_none() {
        let key = page.session_key;
        return Err(ApiError::invalid(format!(
            "There is no chat with the key {key}. `creel sessions` lists the keys."
        )));
    }
    if output.json {
        let (key, id) = (serde_json::json!(page.session_key), serde_json::json!(page.session_id));
        print_raw(&format!(r#"{{"sessionKey":{key},"sessionId":{id},"messages":["#));
    }
    loop {
        if output.json {
            let messages: Vec<_> = page.messages.iter().map(|message| message.0.get()).collect();
            print_raw(&(messages.join(",") + if page.has_newer { "," } else { "]}\n" }));
        } else {
            print(&page.messages.iter().map(in_words).collect::<Result<String>>()?);
        }
        let Some(last) = page.messages.last().filter(|_| page.has_newer) else { return Ok(()) };
        params.after_seq = serde_json::from_value(parsed(last)?.0["__openclaw"]["seq"].take())?;
        page = door.call::<methods::ChatHistory>(params.clone()).await?;
    }
}

fn parsed(message: &HistoryMessage) -> Result<Event> {
    Ok(Event(serde_json::from_str(message.0.get())?))
}

pub fn in_words(message: &HistoryMessage) -> Result<String> {
    let message = parsed(message)?;
    let meta = &message.0["__openclaw"];
    let time = local_time(meta["recordTimestampMs"].as_i64().unwrap_or(0));
    let mut words = format!(
        "── {}  {time}  {}\n",
        message.0["senderLabel"].as_str().or(message.0["role"].as_str()).unwrap_or_default(),
        meta["id"].as_str().unwrap_or_default()
    );
    for part in message.parts().chain(meta["summary"].as_str().map(Part::Text)) {
        _ = match part {
            Part::Text(text) => writeln!(words, "{}", text.trim_end()),
            Part::ToolCall { name, arguments, .. } => {
                writeln!(words, "→ {name} {}", headline(&arguments.to_string(), 200))
            }
            Part::Image { mime_type, .. } => writeln!(words, "({mime_type})"),
            Part::Thinking(_) => Ok(()),
        };
    }
    if let Some(reason @ ("aborted" | "error")) = message.0["stopReason"].as_str() {
        _ = writeln!(words, "({})", message.0["errorMessage"].as_str().unwrap_or(reason));
    }
    Ok(words + "\n")
}
