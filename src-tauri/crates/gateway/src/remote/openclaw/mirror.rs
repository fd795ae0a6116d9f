//! The newest stretch of one of OpenClaw's histories, numbered as ours are.
//!
//! Clients page by `seq`, which must be unique, steady and without gaps. OpenClaw's is none of
//! these: 2026.7 counts records that it does not show and renumbers them, and 2026.9 shows one
//! record as several messages. Only ids and offsets from the end can be relied on.

use std::collections::HashSet;

use serde_json::Value;

use super::{items, text};

pub(super) fn id_of(message: &Value) -> &str {
    text(&message["__openclaw"]["id"])
}

/// One answer to `chat.history`, with the parts of each record joined again.
pub(super) struct Page {
    pub messages: Vec<Value>,
    pub total: usize,
    /// Where the page before this one starts, if there is one. It may overlap, but leaves no gap.
    pub next_offset: Option<usize>,
}

impl Page {
    pub fn of(answer: &Value, offset: usize) -> Self {
        let mut messages = Vec::<Value>::new();
        for mut message in items(&answer["messages"]).iter().filter(|message| message.is_object()).cloned() {
            if id_of(&message).is_empty() {
                let id = format!("{}-{}", text(&message["role"]), message["timestamp"]);
                message["__openclaw"] = super::completed(&message["__openclaw"], serde_json::json!({"id": id}));
            }
            if let Some(start) = messages.pop_if(|last| id_of(last) == id_of(&message)) {
                message["content"] = [items(&start["content"]), items(&message["content"])].concat().into();
            }
            messages.push(message);
        }
        let number = |field: &str| answer[field].as_u64().unwrap_or(0) as usize;
        let (total, reached) = (number("totalMessages"), offset + messages.len());
        // 2026.7 says that there is more, and gives too small an offset, when it has sent everything.
        let has_more = answer["hasMore"] == true && reached < total;
        let next_offset = number("nextOffset").max(reached.saturating_sub(1)).max(offset + 1);
        Self { messages, total, next_offset: has_more.then_some(next_offset) }
    }

    /// Puts the page before this one in front of it.
    pub fn prepend(&mut self, older: Page) {
        let had: HashSet<_> = older.messages.iter().map(|message| id_of(message).to_owned()).collect();
        // A record that both pages have may be cut short in the newer one.
        let overlap = self.messages.iter().rposition(|message| had.contains(id_of(message))).map_or(0, |at| at + 1);
        self.messages.splice(..overlap, older.messages);
        (self.total, self.next_offset) = (older.total, older.next_offset);
    }
}

pub(super) struct Mirror {
    pub key: String,
    pub session_id: String,
    pub held: Page,
    /// The number of the first message that is held.
    pub first_seq: usize,
}

impl Mirror {
    pub fn new(key: String, session_id: String, tail: Page) -> Self {
        let first_seq = tail.total.saturating_sub(tail.messages.len()) + 1;
        Self { key, session_id, held: tail, first_seq }
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.held.messages.iter().rposition(|message| id_of(message) == id)
    }

    pub fn reaches(&self, tail: &Page) -> bool {
        self.held.messages.is_empty() || tail.messages.iter().any(|message| self.position(id_of(message)).is_some())
    }

    /// `tail` takes the place of all that was held from its first message on.
    pub fn renew(&mut self, tail: Page) {
        let common =
            tail.messages.iter().enumerate().find_map(|(at, message)| Some((at, self.position(id_of(message))?)));
        match common {
            Some((in_tail, held)) if in_tail < held || (in_tail == held && held > 0) => {
                self.held.messages.truncate(held);
                self.held.messages.extend(tail.messages.into_iter().skip(in_tail));
                let unread = self.held.next_offset.map(|offset| self.held.total.saturating_sub(offset));
                self.held.next_offset = unread.map(|unread| tail.total.saturating_sub(unread));
                self.held.total = tail.total;
            }
            Some((in_tail, held)) => {
                self.first_seq = (self.first_seq + held).saturating_sub(in_tail).max(1);
                self.held = tail;
            }
            None => *self = Self::new(self.key.clone(), self.session_id.clone(), tail),
        }
    }

    pub fn extend(&mut self, older: Page) {
        let before = self.held.messages.len();
        self.held.prepend(older);
        self.first_seq = (self.first_seq + before).saturating_sub(self.held.messages.len()).max(1);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn page(ids: &str, offset: usize, total: usize) -> Page {
        let message = |id| json!({"content": [id], "__openclaw": {"id": id, "seq": 99}});
        let messages: Vec<_> = ids.split(' ').map(message).collect();
        Page::of(&json!({"messages": messages, "totalMessages": total, "hasMore": true, "nextOffset": 1}), offset)
    }

    fn numbered(mirror: &Mirror) -> String {
        let each = mirror.held.messages.iter().zip(mirror.first_seq..).map(|(at, seq)| format!("{}{seq}", id_of(at)));
        each.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_message_keeps_its_number_while_the_chat_grows_is_paged_and_is_rewound() {
        let mut mirror = Mirror::new("k".into(), "s".into(), page("d e f", 0, 6));
        assert_eq!((numbered(&mirror).as_str(), mirror.held.next_offset), ("d4 e5 f6", Some(2)));
        mirror.renew(page("f g h", 0, 8));
        assert_eq!((numbered(&mirror).as_str(), mirror.held.next_offset), ("d4 e5 f6 g7 h8", Some(4)));
        mirror.extend(page("a b c d", 4, 8));
        assert_eq!((numbered(&mirror).as_str(), mirror.held.next_offset), ("a1 b2 c3 d4 e5 f6 g7 h8", None));
        mirror.renew(page("c d x", 0, 5));
        assert_eq!(numbered(&mirror), "a1 b2 c3 d4 x5");
    }

    #[test]
    fn records_that_are_not_shown_leave_no_gap() {
        let mut mirror = Mirror::new("k".into(), "s".into(), page("a b", 0, 2));
        mirror.renew(page("a b c", 0, 7));
        assert_eq!(numbered(&mirror), "a1 b2 c3");
    }

    #[test]
    fn the_parts_of_a_record_are_joined_also_across_pages() {
        let mut mirror = Mirror::new("k".into(), "s".into(), page("b c", 0, 3));
        mirror.extend(page("a b b", 1, 3));
        assert_eq!(numbered(&mirror), "a1 b2 c3");
        assert_eq!(mirror.held.messages[1]["content"], json!(["b", "b"]));
    }
}
