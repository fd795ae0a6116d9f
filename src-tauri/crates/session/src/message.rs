use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::tokens;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
    ToolResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum StopReason {
    Stop,
    ToolUse,
    Length,
    Aborted,
    Error,
}

/// What a provider counted for one request. `input` leaves out what was read from its cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub total_tokens: u64,
}

/// One piece of a message's content.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part<'a> {
    Text(&'a str),
    Thinking(&'a str),
    ToolCall { id: &'a str, name: &'a str, arguments: &'a Value },
    Image { mime_type: &'a str, data: &'a str },
}

impl<'a> Part<'a> {
    /// Content is a string or a list of blocks. Blocks of unknown types are passed over.
    pub(crate) fn all(content: &'a Value) -> impl Iterator<Item = Self> {
        let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
        blocks.iter().filter_map(Self::of)
    }

    pub fn of(block: &'a Value) -> Option<Self> {
        if let Some(text) = block.as_str() {
            return Some(Self::Text(text));
        }
        let text = |field| block[field].as_str();
        Some(match text("type") {
            Some("thinking") => Self::Thinking(text("thinking")?),
            Some("toolCall") => Self::ToolCall {
                id: text("id").unwrap_or_default(),
                name: text("name").unwrap_or("tool"),
                arguments: &block["arguments"],
            },
            Some("image") => {
                Self::Image { mime_type: text("mimeType")?, data: text("data").filter(|data| !data.is_empty())? }
            }
            _ => Self::Text(text("text")?),
        })
    }

    pub fn tokens(self) -> u64 {
        match self {
            Self::Text(text) => tokens::estimate(text),
            // Earlier reasoning is not sent again.
            Self::Thinking(_) => 0,
            Self::ToolCall { id, name, arguments } => {
                tokens::estimate(id) + tokens::estimate(name) + tokens::estimate_json(arguments)
            }
            Self::Image { .. } => tokens::PER_IMAGE,
        }
    }
}

pub(crate) fn joined_text<'a>(parts: impl Iterator<Item = Part<'a>>) -> String {
    let texts = parts.filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
    texts.collect::<Vec<_>>().join("\n")
}

pub(crate) fn failed(message: &Value) -> bool {
    matches!(message["stopReason"].as_str(), Some("aborted" | "error"))
}

/// A message on its way to the model, in the transcript's own JSON shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Message(pub Value);

impl Message {
    pub fn user(text: &str) -> Self {
        Self(json!({"role": "user", "content": [{"type": "text", "text": text}]}))
    }

    /// Where several people write, the model is told which of them this is.
    pub(crate) fn with_speaker(mut self) -> Self {
        let speaker = self.0[crate::OWN_FIELD]["speaker"].as_str().map(str::to_owned);
        if let Some((speaker, Value::String(text))) = speaker.zip(self.0.pointer_mut("/content/0/text")) {
            text.insert_str(0, &format!("[{speaker}] "));
        }
        self
    }

    pub fn role(&self) -> Role {
        match self.0["role"].as_str() {
            Some("assistant") => Role::Assistant,
            Some("toolResult") => Role::ToolResult,
            _ => Role::User,
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        Part::all(&self.0["content"])
    }

    pub fn text(&self) -> String {
        joined_text(self.parts())
    }

    pub fn tokens(&self) -> u64 {
        tokens::PER_MESSAGE + self.parts().map(Part::tokens).sum::<u64>()
    }

    /// The call that a tool result answers.
    pub fn answers(&self) -> Option<&str> {
        self.0["toolCallId"].as_str()
    }

    /// The ids of the calls that wait for a result. A stopped or failed reply has none.
    pub fn calls(&self) -> impl Iterator<Item = &str> {
        let live = self.role() == Role::Assistant && !failed(&self.0);
        self.parts().filter_map(move |part| match part {
            Part::ToolCall { id, .. } if live => Some(id),
            _ => None,
        })
    }
}
