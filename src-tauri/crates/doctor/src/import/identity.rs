//! Tells whether an event is already stored, however its JSON was spelled this time.

use creel_session::{Event, EventKind, id_hash};
use foldhash::{HashMap, HashSet};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Fields that OpenClaw adds or rewrites when it upgrades a transcript.
const LINK_FIELDS: [&str; 4] = ["id", "parentId", "firstKeptEntryId", "firstKeptEntryIndex"];
/// The rest of a message is bookkeeping, which migrations change.
const MESSAGE_FIELDS: [&str; 5] = ["content", "timestamp", "toolCallId", "command", "output"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Novelty {
    New,
    /// New words under an id that an earlier import stored.
    Revised,
    /// Stored by an earlier import.
    Stored,
    /// Seen before in this one.
    Repeat,
}

#[derive(Clone, Default)]
pub(super) struct Known {
    /// Each event, and whether this import has met it.
    events: HashMap<u64, bool>,
    stored_ids: HashSet<i64>,
    /// How often each event without an id has occurred in the current file.
    occurrences: HashMap<u64, u64>,
    previous: u64,
}

impl Known {
    pub fn add_stored(&mut self, event: &Event) {
        let content = content_hash(event);
        let identity = match event.written_id() {
            Some(id) if event.kind() != EventKind::Header => {
                self.stored_ids.insert(id_hash(id));
                xxh3_64_with_seed(id.as_bytes(), content)
            }
            _ => self.by_occurrence(event, content),
        };
        self.events.insert(identity, false);
    }

    pub fn start_file(&mut self) {
        self.occurrences.clear();
        self.previous = 0;
    }

    pub fn meet(&mut self, event: &Event) -> Novelty {
        let content = content_hash(event);
        let id = event.written_id().filter(|_| event.kind() != EventKind::Header);
        let identity = match id {
            // It may have been stored before its transcript was given ids.
            Some(_) if self.events.get(&self.next_occurrence(content)) == Some(&false) => {
                self.by_occurrence(event, content)
            }
            Some(id) => xxh3_64_with_seed(id.as_bytes(), content),
            None => self.by_occurrence(event, content),
        };
        match self.events.insert(identity, true) {
            Some(true) => Novelty::Repeat,
            Some(false) => Novelty::Stored,
            None if id.is_some_and(|id| self.stored_ids.contains(&id_hash(id))) => Novelty::Revised,
            None => Novelty::New,
        }
    }

    /// Whether this import has met every stored event.
    pub fn all_met(&self) -> bool {
        self.events.values().all(|&met| met)
    }

    fn next_occurrence(&self, content: u64) -> u64 {
        content.wrapping_add(self.occurrences.get(&content).map_or(1, |count| count + 1))
    }

    /// Without ids, the same words twice are real, unless a dated message was simply written twice.
    fn by_occurrence(&mut self, event: &Event, content: u64) -> u64 {
        if event.kind() == EventKind::Header {
            return 0;
        }
        let is_doubled =
            std::mem::replace(&mut self.previous, content) == content && event.is_shown() && event.time().is_some();
        let count = self.occurrences.entry(content).or_default();
        *count += u64::from(!is_doubled);
        content.wrapping_add(*count)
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
    fn the_same_words_under_another_id_are_new() {
        let mut known = Known::default();
        known.add_stored(&said(Some("a"), "Again."));
        let met = [("a", "Again."), ("a", "Again."), ("b", "Again."), ("a", "Edited.")];
        let novelties = met.map(|(id, text)| known.meet(&said(Some(id), text)));
        assert_eq!(novelties, [Novelty::Stored, Novelty::Repeat, Novelty::New, Novelty::Revised]);
    }

    #[test]
    fn a_transcript_that_was_given_ids_is_still_the_same() {
        let mut known = Known::default();
        known.add_stored(&said(None, "Yes."));
        known.add_stored(&said(None, "Yes."));
        known.start_file();
        let novelties = ["a", "b", "c"].map(|id| known.meet(&said(Some(id), "Yes.")));
        assert_eq!(novelties, [Novelty::Stored, Novelty::Stored, Novelty::New]);
    }
}
