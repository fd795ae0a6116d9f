//! How a source stands to a transcript that is stored already. Whatever the answer, no message
//! that could be seen before is hidden by it.

use creel_session::{Event, EventKind, id_hash};
use foldhash::HashSet;

use super::identity::{Identity, Namer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Relation {
    /// It has nothing worth adding.
    Within,
    /// What it adds comes after all that is stored.
    Continues,
    /// It is the same chat, repaired or rewritten. It takes the stored one's place.
    Replaces,
    /// Each side has words that the other lacks. The source's side becomes a chat of its own.
    Diverges,
}

#[derive(Default)]
struct Side {
    events: HashSet<u64>,
    contents: HashSet<u64>,
    ids: HashSet<i64>,
}

impl Side {
    fn add(&mut self, identity: Identity) {
        self.events.insert(identity.exact);
        self.contents.insert(identity.content);
        self.ids.extend(identity.id);
    }
}

/// Takes every stored event, and then every event of the source.
#[derive(Default)]
pub(super) struct Comparison {
    pub namer: Namer,
    stored: Side,
    stored_words: Vec<Identity>,
    last_stored: Option<Identity>,
    source: Side,
    shared: usize,
    has_new: bool,
    has_new_words: bool,
    /// Something new comes before, or branches off within, what is stored.
    reaches_back: bool,
}

impl Comparison {
    pub fn add_stored(&mut self, event: &Event) {
        let identity = self.namer.name(event);
        if event.kind() != EventKind::Header {
            self.stored.add(identity);
            self.stored_words.extend(event.is_shown().then_some(identity));
            self.last_stored = Some(identity);
        }
    }

    pub fn add_source(&mut self, event: &Event) {
        let identity = self.namer.name(event);
        if event.kind() == EventKind::Header || self.source.events.contains(&identity.exact) {
            return;
        }
        self.source.add(identity);
        if self.stored.events.contains(&identity.exact) {
            self.shared += 1;
            self.reaches_back |= self.has_new;
            return;
        }
        let last_id = self.last_stored.and_then(|last| last.id);
        let parent = event.0["parentId"].as_str().map(id_hash).filter(|parent| self.stored.ids.contains(parent));
        self.reaches_back |= identity.id.is_some_and(|id| self.stored.ids.contains(&id))
            || (self.shared == 0 && parent.is_some() && parent != last_id);
        self.has_new = true;
        self.has_new_words |=
            event.is_shown() && (event.time().is_none() || !self.stored.contents.contains(&identity.content));
    }

    /// `continued`: Creel itself has added to the stored transcript.
    pub fn relation(&self, continued: bool) -> Relation {
        let is_retold = |words: &Identity| self.source.contents.contains(&words.content);
        let is_revised = |words: &Identity| words.id.is_some_and(|id| self.source.ids.contains(&id));
        let is_same_chat = self.stored_words.iter().any(is_retold)
            && self.stored_words.iter().all(|words| is_retold(words) || is_revised(words));
        let has_all = self.shared == self.stored.events.len();
        // OpenClaw can drop the start of a transcript, or go on in a new file.
        let has_the_end =
            self.shared == 0 || self.last_stored.is_some_and(|last| self.source.events.contains(&last.exact));
        match () {
            () if !self.has_new => Relation::Within,
            () if has_all && !self.reaches_back => Relation::Continues,
            () if has_all || is_same_chat => Relation::Replaces,
            () if !self.has_new_words => Relation::Within,
            () if has_the_end && !self.reaches_back && !continued => Relation::Continues,
            () => Relation::Diverges,
        }
    }

    pub fn into_stored(self) -> HashSet<u64> {
        self.stored.events
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Relation::*;
    use super::*;

    /// Each word is a message: its id, and then its text.
    fn relation(stored: &str, source: &str, continued: bool) -> Relation {
        let events = |words: &str| -> Vec<Event> {
            let event = |word: &str| {
                let message = json!({"role": "user", "content": &word[1..]});
                Event(json!({"type": "message", "id": &word[..1], "timestamp": 1, "message": message}))
            };
            words.split(' ').map(event).collect()
        };
        let mut comparison = Comparison::default();
        events(stored).iter().for_each(|event| comparison.add_stored(event));
        events(source).iter().for_each(|event| comparison.add_source(event));
        comparison.relation(continued)
    }

    #[test]
    fn each_change_at_the_source_has_its_relation() {
        let cases = [
            ("1a 2b", Within),
            ("1a 2b 3c 4d", Continues),
            ("3c 4d", Continues),
            ("4d 5e", Continues),
            ("1a 9x 2b 3c", Replaces),
            ("7a 8b 9c", Replaces),
            ("1a 2edited 3c", Replaces),
            ("1a 2b 4d", Diverges),
            ("1x 2y 3z", Diverges),
        ];
        for (source, expected) in cases {
            assert_eq!(relation("1a 2b 3c", source, false), expected, "{source}");
        }
        assert_eq!(relation("1a 2b 3c", "4d", true), Diverges);
        assert_eq!(relation("1a 2b 3c", "1a 2b 3c 4d", true), Continues);
    }
}
