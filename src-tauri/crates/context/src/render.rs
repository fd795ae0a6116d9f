//! Messages as the plain text that a summariser reads.

use std::fmt::Write;

use creel_session::text::abridge;
use creel_session::{Message, Part, Role};

use crate::cut::allowed_cuts;

/// The most tokens shown of one piece of talk, and of one tool call or result.
#[derive(Clone, Copy)]
pub(crate) struct Detail {
    pub talk: u64,
    pub tools: u64,
}

/// One text for each run of messages that no cut may divide, such as a call with its result.
pub(crate) fn passages(messages: &[Message], detail: Detail) -> Vec<String> {
    let mut passages: Vec<String> = Vec::new();
    for (message, starts_passage) in messages.iter().zip(allowed_cuts(messages)) {
        let text = render(message, detail);
        match passages.last_mut() {
            Some(last) if !starts_passage => last.push_str(&text),
            _ => passages.push(text),
        }
    }
    passages.retain(|passage| !passage.is_empty());
    passages
}

fn render(message: &Message, detail: Detail) -> String {
    let (speaker, limit) = match message.role() {
        Role::User => ("User", detail.talk),
        Role::Assistant => ("Assistant", detail.talk),
        Role::ToolResult => ("Tool result", detail.tools),
    };
    let mut text = String::new();
    for part in message.parts().filter(|_| limit > 0) {
        _ = match part {
            Part::Text(words) if !words.trim().is_empty() => writeln!(text, "[{speaker}]: {}", abridge(words, limit)),
            Part::Image { .. } => writeln!(text, "[{speaker}]: (an image)"),
            Part::ToolCall { name, arguments, .. } if detail.tools > 0 => {
                writeln!(text, "[Tool call]: {name} {}", abridge(&arguments.to_string(), detail.tools))
            }
            _ => Ok(()),
        };
    }
    text
}
