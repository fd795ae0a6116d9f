use async_trait::async_trait;
use creel_config::{Compaction, Settings};
use creel_models::{Model, ModelError};
use creel_session::{Event, Message, tokens};
use serde_json::json;

use crate::budget::Budget;
use crate::legacy::Legacy;
use crate::recall::{Recall, is_recalled};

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
    /// What came just before a checkpoint that carries no ledger. It is read only to start one.
    pub backlog: Vec<Message>,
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
}

pub struct EngineInfo {
    pub id: &'static str,
    /// The engine decides when to compact, so the built-in triggers are off.
    pub owns_compaction: bool,
    /// Each new message gets quotes of earlier ones, and the model gets tools to search them.
    pub recalls: bool,
}

pub struct Assembled {
    pub messages: Vec<Message>,
    pub estimated_tokens: u64,
    /// Goes first in the system prompt.
    pub system_prompt_addition: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    /// About this many tokens of the newest messages.
    Recent(u64),
    Nothing,
}

pub struct CompactRequest<'a> {
    pub conversation: &'a Conversation,
    pub budget: Budget,
    pub keep: Keep,
    /// What the user wants the summary to dwell on.
    pub instructions: Option<&'a str>,
    pub settings: &'a Compaction,
    /// The sections of `AGENTS.md` to repeat after the summary.
    pub standing_rules: &'a str,
    /// Or why there is none.
    pub model: Result<&'a dyn Model, &'a str>,
    /// A request to the same model waits for this compaction.
    pub precedes_a_turn: bool,
    /// Called before each request to the model, with its number and their count.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

#[derive(Debug)]
pub struct Checkpoint {
    pub summary: String,
    /// Absent when no message is kept.
    pub first_kept_id: Option<String>,
    /// Why it was made without a model, if it was.
    pub without_model: Option<String>,
    /// The ledger's scores, for the next compaction to go on from.
    pub ledger: String,
}

/// The one that the settings select. Any name that is not built in means `legacy`.
pub fn engine_of(settings: &Settings) -> &'static dyn ContextEngine {
    if settings.plugins.slots.context_engine.as_deref() == Some(Recall.info().id) { &Recall } else { &Legacy }
}

#[async_trait]
pub trait ContextEngine: Send + Sync {
    fn info(&self) -> EngineInfo;

    /// Told of each message once it is stored.
    async fn ingest(&self, _message: &Message) {}

    async fn assemble(&self, conversation: Conversation, budget: Budget) -> Assembled;

    /// `None` when there is nothing to compact.
    async fn compact(&self, request: CompactRequest<'_>) -> Result<Option<Checkpoint>, ModelError>;

    async fn after_turn(&self) {}
}
