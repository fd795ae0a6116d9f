//! What makes two events the same, however their JSON is spelled.

use creel_session::{Event, id_hash};
use foldhash::HashMap;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Fields that OpenClaw adds or rewrites when it upgrades a transcript.
const LINK_FIELDS: [&str; 4] = ["id", "parentId", "firstKeptEntryId", "firstKeptEntryIndex"];
/// The rest of a message is bookkeeping, which migrations change.
const MESSAGE_FIELDS: [&str; 5] = ["content", "timestamp", "toolCallId", "command", "output"];

#[derive(Clone, Copy)]
pub(super) struct Identity {
    /// Equal only for the same event.
    pub exact: u64,
    pub content: u64,
    pub id: Option<i64>,
}

/// Gives the events of one file their identities, in order.
#[derive(Default)]
pub(super) struct Namer {
    /// How often each event without an id has occurred.
    occurrences: HashMap<u64, u64>,
    previous: u64,
}

impl Namer {
    pub fn name(&mut self, event: &Event) -> Identity {
        let content = content_hash(event);
        let is_doubled = std::mem::replace(&mut self.previous, content) == content;
        let exact = match event.written_id() {
            Some(id) => xxh3_64_with_seed(id.as_bytes(), content),
            // Without ids, the same words twice are real, unless a dated message was simply written twice.
            None => {
                let is_doubled = is_doubled && event.is_shown() && event.body()["timestamp"].is_number();
                let count = self.occurrences.entry(content).or_default();
                *count += u64::from(!is_doubled);
                content.wrapping_add(*count)
            }
        };
        Identity { exact, content, id: event.written_id().map(id_hash) }
    }
}

fn content_hash(event: &Event) -> u64 {
    let seed = event.kind() as u64;
    if event.0["type"] == "message" && event.0["message"].is_object() {
        return MESSAGE_FIELDS.iter().fold(seed, |hash, field| value_hash(&event.body()[field], hash));
    }
    let fields = event.0.as_object().into_iter().flatten();
    fields_hash(fields.filter(|(name, _)| !LINK_FIELDS.contains(&name.as_str())), seed)
}

pub(super) fn value_hash(value: &Value, seed: u64) -> u64 {
    match value {
        Value::String(text) => xxh3_64_with_seed(text.as_bytes(), seed),
        Value::Number(number) => xxh3_64_with_seed(&number.as_f64().unwrap_or(0.0).to_le_bytes(), !seed),
        Value::Bool(value) => xxh3_64_with_seed(&[u8::from(*value)], !seed),
        Value::Null => xxh3_64_with_seed(&[], !seed),
        Value::Array(items) => items.iter().fold(seed.rotate_left(7), |hash, item| value_hash(item, hash)),
        Value::Object(fields) => fields_hash(fields.iter(), seed),
    }
}

/// The order of fields does not count.
fn fields_hash<'a>(fields: impl Iterator<Item = (&'a String, &'a Value)>, seed: u64) -> u64 {
    fields
        .fold(seed, |sum, (name, value)| sum.wrapping_add(value_hash(value, xxh3_64_with_seed(name.as_bytes(), seed))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn said(id: Option<&str>, text: &str) -> Event {
        Event(json!({"type": "message", "id": id, "message": {"role": "user", "content": text}}))
    }

    #[test]
    fn only_the_same_words_under_the_same_id_are_the_same_event() {
        let mut namer = Namer::default();
        let events = [(Some("a"), "Yes."), (Some("b"), "Yes."), (Some("a"), "No."), (None, "Yes."), (None, "Yes.")];
        let names: foldhash::HashSet<_> = events.iter().map(|(id, text)| namer.name(&said(*id, text)).exact).collect();
        assert_eq!(names.len(), events.len());
        let respelled =
            Event(json!({"message": {"content": "Yes.", "role": "user", "more": 1}, "id": "a", "type": "message"}));
        assert!(names.contains(&namer.name(&respelled).exact));
    }
}
