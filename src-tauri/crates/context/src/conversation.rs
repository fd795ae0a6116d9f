use creel_session::{Event, Message, tokens};
use serde_json::json;

use crate::ledger::Backlog;
use crate::recall::is_recalled;

/// What the model would see now, before any engine has had its say.
#[derive(Debug, Default)]
pub struct Conversation {
    pub checkpoint: Option<Event>,
    pub messages: Vec<Message>,
    /// The id of each message's event.
    pub ids: Vec<String>,
    /// Messages between the checkpoint and the first here that were too many to load.
    pub left_out: u32,
    /// Quotes of the pinned messages that are no longer among `messages`.
    pub pinned: String,
    /// Stands in for the ledger of a checkpoint that carries none.
    pub backlog: Option<Backlog>,
}

impl Conversation {
    pub fn tokens(&self) -> u64 {
        let opening = self.checkpoint.as_ref().map_or(0, Event::tokens) + tokens::estimate(&self.pinned);
        opening + self.messages.iter().map(Message::tokens).sum::<u64>()
    }

    /// How many messages leave when those from this id on are kept.
    pub fn cut_at(&self, first_kept_id: Option<&str>) -> usize {
        let Some(at) = self.ids.iter().rposition(|id| Some(id.as_str()) == first_kept_id) else {
            return self.ids.len();
        };
        at - usize::from(self.messages[..at].last().is_some_and(is_recalled))
    }

    /// Quotes are stored after their message and sent before it, under its id.
    pub fn add_recalled(&mut self, quotes: Message) {
        if let Some(id) = self.ids.last().cloned() {
            self.messages.insert(self.messages.len() - 1, quotes);
            self.ids.push(id);
        }
    }

    /// The summary and the pins, as the one message that stands for all that came before.
    pub(crate) fn opening(&self) -> Option<Message> {
        let summary = self
            .checkpoint
            .as_ref()
            .map(|checkpoint| Event(json!({"type": "compaction", "summary": checkpoint.text()})));
        let texts = summary.and_then(Event::into_message).map(|summary| summary.text()).into_iter();
        let texts: Vec<_> = texts.chain(Some(self.pinned.clone()).filter(|pinned| !pinned.is_empty())).collect();
        (!texts.is_empty()).then(|| Message::user(&texts.join("\n\n")))
    }

    pub fn into_messages(self) -> Vec<Message> {
        self.opening().into_iter().chain(self.messages).collect()
    }
}
