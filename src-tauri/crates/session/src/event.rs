use serde_json::{Value, json};

use crate::clock::{iso_time, millis_of};
use crate::message::{Message, Part, failed, joined_text};
use crate::{silent, tokens};

const HEADER_VERSION: u32 = 3;
/// The `customType` of the quotes that were recalled for the message before them.
pub const RECALLED: &str = "creel-recall";
/// The `customType` of an event that takes back the compaction `data.compactionId`.
pub const UNDO: &str = "creel-undo";

/// What an event means. The numbers are stored in the index, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum EventKind {
    Unknown = 0,
    Header = 1,
    User = 2,
    Assistant = 3,
    ToolResult = 4,
    /// Any other words for the model: an extension's message, or a shell command the user ran.
    Note = 5,
    Compaction = 6,
    Reset = 7,
    BranchSummary = 8,
    Leaf = 9,
    /// Part of the tree, but never sent to the model.
    State = 10,
    /// It takes back a compaction.
    Undo = 11,
}

impl EventKind {
    pub fn from_code(code: u8) -> Self {
        use EventKind::*;
        let kinds = [Header, User, Assistant, ToolResult, Note, Compaction, Reset, BranchSummary, Leaf, State, Undo];
        kinds.into_iter().find(|kind| *kind as u8 == code).unwrap_or(Unknown)
    }

    /// The model's context starts again here.
    pub fn is_checkpoint(self) -> bool {
        matches!(self, Self::Compaction | Self::Reset)
    }
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// A session id as OpenClaw accepts it for a file name. Any other gets a stand-in.
pub fn file_id(session_id: &str) -> String {
    let is_plain = session_id.len() <= 128
        && !is_device_name(session_id)
        && session_id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && session_id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    if is_plain { session_id.into() } else { format!("session-{:016x}", crate::id_hash(session_id)) }
}

/// Windows keeps these names for devices, in every folder and with any extension.
pub fn is_device_name(name: &str) -> bool {
    match name.to_ascii_lowercase().as_bytes() {
        [port @ .., b'0'..=b'9'] => port == b"com" || port == b"lpt",
        name => matches!(name, b"con" | b"prn" | b"aux" | b"nul"),
    }
}

/// A parsed transcript event. It is a view for reading: the store keeps the bytes that arrived.
#[derive(Clone, Debug, PartialEq)]
pub struct Event(pub Value);

impl Event {
    pub fn header(session_id: &str, now: i64, cwd: &str) -> Self {
        let timestamp = iso_time(now);
        Self(
            json!({"type": "session", "version": HEADER_VERSION, "id": session_id, "timestamp": timestamp, "cwd": cwd}),
        )
    }

    /// A new event with the fields of `payload`. The store fills in its parent.
    pub fn new(kind: &str, id: &str, now: i64, payload: Value) -> Self {
        let mut event = json!({"type": kind, "id": id, "parentId": null, "timestamp": iso_time(now)});
        if let (Some(event), Value::Object(payload)) = (event.as_object_mut(), payload) {
            event.extend(payload);
        }
        Self(event)
    }

    pub fn kind(&self) -> EventKind {
        match self.0["type"].as_str().unwrap_or_default() {
            "session" => EventKind::Header,
            "message" => match self.0["message"]["role"].as_str() {
                Some("user") => EventKind::User,
                Some("assistant") => EventKind::Assistant,
                Some("toolResult") => EventKind::ToolResult,
                _ if self.0["message"].is_object() => EventKind::Note,
                _ => EventKind::State,
            },
            "custom_message" => EventKind::Note,
            "compaction" => EventKind::Compaction,
            "reset" => EventKind::Reset,
            "branch_summary" => EventKind::BranchSummary,
            "leaf" => EventKind::Leaf,
            "custom" if self.0["customType"] == UNDO => EventKind::Undo,
            "model_change" | "thinking_level_change" | "custom" | "label" | "session_info" => EventKind::State,
            _ => EventKind::Unknown,
        }
    }

    pub fn written_id(&self) -> Option<&str> {
        self.0["id"].as_str().filter(|id| !id.is_empty())
    }

    /// Version 1 events have no ids, so their place in the log stands in.
    pub fn id_at(&self, seq: u32) -> String {
        Self::id_or_place(self.written_id(), seq)
    }

    pub fn id_or_place(written: Option<&str>, seq: u32) -> String {
        written.filter(|id| !id.is_empty()).map_or_else(|| format!("n{seq:07x}"), str::to_owned)
    }

    /// Names a checkpoint's first kept event, or the compaction that an undo takes back.
    pub fn earlier_id(&self) -> Option<&Value> {
        if self.kind() == EventKind::Undo { self.0["data"].get("compactionId") } else { self.0.get("firstKeptEntryId") }
    }

    pub fn time(&self) -> Option<i64> {
        millis_of(&self.0["timestamp"]).or_else(|| millis_of(&self.0["message"]["timestamp"]))
    }

    /// The object that holds the role and content: a `message` event nests it, others are it.
    pub fn body(&self) -> &Value {
        self.0.get("message").filter(|message| message.is_object()).unwrap_or(&self.0)
    }

    pub fn role(&self) -> &str {
        match self.kind() {
            EventKind::Compaction | EventKind::Reset | EventKind::BranchSummary => "system",
            _ => self.body()["role"].as_str().unwrap_or("custom"),
        }
    }

    /// Everything that the event says, whatever its type.
    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let body = self.body();
        let other = ["summary", "command", "output"].into_iter().filter_map(|field| body[field].as_str());
        Part::all(&body["content"]).chain(other.map(Part::Text))
    }

    pub fn text(&self) -> String {
        joined_text(self.parts())
    }

    pub fn is_shown(&self) -> bool {
        match self.kind() {
            EventKind::Note if matches!(self.role(), "custom" | "hookMessage") => self.body()["display"] == true,
            EventKind::Unknown | EventKind::Header | EventKind::Leaf | EventKind::State | EventKind::Undo => false,
            EventKind::Assistant => !self.is_silent(),
            _ => true,
        }
    }

    fn is_silent(&self) -> bool {
        let mut said = self.parts().filter(|part| !matches!(part, Part::Thinking(_)));
        matches!((said.next(), said.next()), (Some(Part::Text(text)), None) if !text.trim().is_empty() && silent::visible(text, true).is_empty())
    }

    /// Commands and the gateway's own notices are shown, but marked to stay out of the context.
    fn reaches_model(&self) -> bool {
        use EventKind::*;
        matches!(self.kind(), User | Assistant | ToolResult | Note | Compaction | BranchSummary)
            && self.body()["excludeFromContext"] != true
    }

    pub fn tokens(&self) -> u64 {
        if !self.reaches_model() {
            return 0;
        }
        tokens::PER_MESSAGE + self.parts().map(Part::tokens).sum::<u64>()
    }

    /// The size of the whole context after this reply, as its provider counted it.
    pub fn reported_tokens(&self) -> Option<u64> {
        let message = self.body();
        if self.kind() != EventKind::Assistant || failed(message) {
            return None;
        }
        let count = |field| message["usage"][field].as_u64().unwrap_or(0).min(u32::MAX.into());
        let total = match count("totalTokens") {
            0 => ["input", "output", "cacheRead", "cacheWrite"].into_iter().map(count).sum(),
            total => total,
        };
        (total > 0).then_some(total)
    }

    /// What the model is told for this event, if anything.
    pub fn into_message(mut self) -> Option<Message> {
        if !self.reaches_model() {
            return None;
        }
        let introduced = |words: &str| Message::user(&format!("{words}\n\n{}", self.text()));
        Some(match self.kind() {
            EventKind::Compaction => introduced("[Summary of the conversation before this point]"),
            EventKind::BranchSummary => introduced("[Summary of a branch that this conversation left]"),
            EventKind::Note if self.role() == "bashExecution" => introduced("[The user ran this shell command]"),
            EventKind::Note => Message(json!({"role": "user", "content": self.body()["content"]})),
            _ => Message(self.0["message"].take()).with_speaker(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_shown_and_what_reaches_the_model_differ() {
        let cases = [
            (json!({"type": "custom_message", "content": "a", "display": true}), true, true),
            (json!({"type": "custom_message", "content": "a"}), false, true),
            (json!({"type": "message", "message": {"role": "hookMessage", "content": "a"}}), false, true),
            (json!({"type": "branch_summary", "summary": "a"}), true, true),
            (json!({"type": "custom", "data": {"content": "a"}}), false, false),
            (json!({"type": "from_the_future", "content": "a"}), false, false),
            (json!({"type": "reset"}), true, false),
        ];
        for (event, shown, sent) in cases {
            let event = Event(event);
            assert_eq!(event.is_shown(), shown, "{event:?}");
            assert_eq!(event.into_message().is_some_and(|message| message.text().ends_with('a')), sent);
        }
    }

    #[test]
    fn a_report_counts_cached_tokens_and_a_stopped_reply_has_none() {
        let reply = |stop| {
            let usage = json!({"input": 3, "output": 7, "cacheRead": 90, "cacheWrite": 10});
            Event(json!({"type": "message", "message": {"role": "assistant", "usage": usage, "stopReason": stop}}))
        };
        assert_eq!(reply("stop").reported_tokens(), Some(110));
        assert_eq!(reply("aborted").reported_tokens(), None);
    }
}
