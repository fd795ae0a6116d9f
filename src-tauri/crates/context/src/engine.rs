use async_trait::async_trait;
use creel_config::Compaction;
use creel_models::{Model, ModelError};
use creel_session::{Event, Message};

use crate::budget::Budget;

/// What the model would see now, before any engine has had its say.
#[derive(Debug, Default)]
pub struct Conversation {
    pub checkpoint: Option<Event>,
    pub messages: Vec<Message>,
    /// The id of each message's event.
    pub ids: Vec<String>,
    /// Messages between the checkpoint and the first here that were too many to load.
    pub left_out: u32,
}

impl Conversation {
    pub fn tokens(&self) -> u64 {
        self.checkpoint.as_ref().map_or(0, Event::tokens) + self.messages.iter().map(Message::tokens).sum::<u64>()
    }
}

pub struct EngineInfo {
    pub id: &'static str,
    /// The engine decides when to compact, so the built-in triggers are off.
    pub owns_compaction: bool,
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
