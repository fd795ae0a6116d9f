//! The one life cycle of every engine, built in or a plugin's.

use async_trait::async_trait;
use creel_config::Settings;
use creel_models::{ModelError, ModelInfo, Projection, Runner, ToolSpec};
use creel_session::Message;

use crate::budget::Budget;
use crate::compaction::{Checkpoint, CompactRequest, summarise};
use crate::conversation::Conversation;
use crate::recall::Recall;

pub const BUILT_IN_ENGINES: [&str; 2] = ["legacy", "recall"];

pub struct EngineInfo<'a> {
    pub id: &'a str,
    pub is_built_in: bool,
    /// The engine decides when to compact, so the built-in triggers are off.
    pub owns_compaction: bool,
    /// Each new message gets quotes of earlier ones, and the model gets tools to search them.
    pub recalls: bool,
}

/// What an engine is told of the run that calls it.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    /// Empty while the chat is only looked at.
    pub run_id: &'a str,
    pub is_heartbeat: bool,
    pub model: Option<&'a ModelInfo>,
    pub runner: Runner,
    pub budget: Budget,
    /// The size of the context.
    pub measured: u64,
    /// What the history may take, by estimate.
    pub room: u64,
    pub tools: &'a [ToolSpec],
    pub memory_prompt: &'a str,
}

#[derive(Clone, Default)]
pub struct Assembled {
    /// Takes the place of the summary, the pins and the history. Without it they go as they are.
    pub history: Option<Vec<Message>>,
    /// Goes first in the system prompt.
    pub system_prompt_addition: Option<String>,
    /// The size before assembly counts too, when deciding whether to compact first.
    pub may_hide_overflow: bool,
    pub projection: Option<Projection>,
}

pub enum Compacted {
    Checkpoint(Checkpoint),
    Elsewhere(Elsewhere),
    /// With the engine's reason, if it has one.
    Nothing(Option<String>),
    Failed(String),
}

/// A compaction that the engine keeps in its own store.
pub struct Elsewhere {
    pub summary: String,
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
    /// The id of the session to go on in.
    pub successor: Option<String>,
}

/// What a method does unless an engine has its own is what `legacy` does.
#[async_trait]
pub trait ContextEngine: Send + Sync {
    fn info(&self) -> EngineInfo<'_>;

    /// Why it cannot do `operation` on this runner, if it cannot.
    fn refusal(&self, _operation: &str, _runner: Runner) -> Option<String> {
        None
    }

    /// The first `history` messages came before this turn. The rest are sent after whatever is assembled.
    async fn assemble(&self, _conversation: &Conversation, _history: usize, _turn: &Turn<'_>) -> Assembled {
        Assembled::default()
    }

    async fn compact(&self, request: CompactRequest<'_>, _turn: &Turn<'_>) -> Result<Compacted, ModelError> {
        Ok(summarise(request).await?.map_or(Compacted::Nothing(None), Compacted::Checkpoint))
    }

    async fn after_compaction(&self, _turn: &Turn<'_>) {}

    /// Takes in a turn that has been answered. Returns whether it wants a built-in compaction now.
    async fn after_turn(&self, _turn: &Turn<'_>) -> bool {
        false
    }
}

/// The default engine: the last summary and everything after its cut, as they are.
pub struct Legacy;

impl ContextEngine for Legacy {
    fn info(&self) -> EngineInfo<'_> {
        EngineInfo { id: BUILT_IN_ENGINES[0], is_built_in: true, owns_compaction: false, recalls: false }
    }
}

/// The one that the settings select. Any other name means `legacy`.
pub fn built_in_engine(settings: &Settings) -> &'static dyn ContextEngine {
    if settings.plugins.slots.context_engine.as_deref() == Some(Recall.info().id) { &Recall } else { &Legacy }
}
