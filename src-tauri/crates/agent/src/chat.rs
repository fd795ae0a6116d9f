use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use creel_config::{Settings, Thinking};
use creel_context::{Budget, ContextEngine, Planner};
use creel_models::{Model, ModelError, ModelInfo, Window};
use creel_plugins::Visit;
use creel_session::{Clock, Entry, Event, SessionKey, new_id};
use creel_store::{Row, Store, StoreError, Writer};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::draft::Draft;
use crate::meaning::Embeddings;
use crate::tools::{Toolboxes, Workspace};

#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Model(#[from] ModelError),
    /// Why a model cannot be opened.
    #[error("{0}")]
    NoModel(String),
    #[error("There is no chat with the key {0}. `creel sessions` lists the keys.")]
    NoSession(SessionKey),
    #[error("The model answered with nothing. Retry, or choose another model.")]
    EmptyReply,
    #[error(
        "The message and the system prompt need about {needed} tokens, and the model's window is {window}. Send a shorter message, or raise the model's contextWindow."
    )]
    NoRoom { needed: u64, window: u64 },
    #[error("The model made {0} rounds of tool calls without finishing. Retry to let it go on.")]
    TooManySteps(u32),
    #[error(
        "The model's tool calls keep being cut off at its output limit. Ask for smaller steps, or raise the model's maxTokens."
    )]
    CutOff,
    #[error("The message alone does not fit a budget of {0} tokens. Give a larger budget.")]
    OverBudget(u64),
    #[error("The chat has been compacted, reset or rewound since that preview. Preview it again.")]
    StaleDraft,
    #[error("That compaction is not in force, or the chat has none. Only the latest can be edited or undone.")]
    NotInForce,
    #[error("A summary must have some text, and at most {limit} tokens for this model. This one has about {tokens}.")]
    SummarySize { tokens: u64, limit: u64 },
    /// What a plugin's engine cannot or will not do.
    #[error("{0}")]
    Engine(String),
    #[error("Stopped before it finished.")]
    Cancelled,
}

pub enum CompactionStage<'a> {
    Started,
    Step { step: usize, steps: usize },
    Ended(Option<&'a AgentError>),
}

pub enum ToolStage<'a> {
    Started { arguments: &'a Value },
    Ended { is_error: bool, content: &'a Value },
}

#[derive(Clone, Copy)]
pub enum Pick<'a> {
    /// 0 is the chat's own model, and its fallbacks follow.
    InChain(usize),
    Named(&'a str),
}

/// Why a run takes place.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Trigger {
    #[default]
    Message,
    /// A notice from a job or a subagent.
    Reminder,
    Heartbeat,
}

/// What the model asks of a subagent.
pub struct Spawn<'a> {
    pub task: &'a str,
    pub label: Option<&'a str>,
    pub model: Option<&'a str>,
    pub forks: bool,
    /// Without `AGENTS.md`, and unknown to the engine.
    pub is_light: bool,
}

/// What a run needs from the gateway, and tells it.
#[async_trait]
pub trait Host: Send + Sync {
    /// `None` past the end of the chain.
    async fn model(&self, pick: Pick<'_>) -> Option<Result<Box<dyn Model>, String>>;
    /// A refusal has stated a smaller window than the model was thought to have.
    fn window_learned(&self, model: &ModelInfo, tokens: u64);
    /// Asks the owner whether a command may run.
    async fn approve(&self, command: &str, cwd: &Path) -> bool;
    /// Starts a subagent. Either way, the text is for the model.
    async fn spawn(&self, request: Spawn<'_>) -> Result<String, String>;
    fn draft_grew(&self);
    /// Comes before the draft is stored, so that none of it is left unsent.
    fn draft_finished(&self);
    fn stored(&self, row: &Row);
    fn tool(&self, id: &str, name: &str, stage: ToolStage);
    fn compaction(&self, stage: CompactionStage);
    /// A stored line that every client should show as a message of its own.
    fn announce(&self, message: Value);
}

/// Everything that one run on one chat needs. The caller sees to it that runs take turns.
pub struct Chat<'a> {
    pub store: Arc<Store>,
    pub key: &'a SessionKey,
    /// Empty while the chat is only looked at.
    pub run_id: &'a str,
    pub trigger: Trigger,
    /// For this run alone.
    pub thinking: Option<Thinking>,
    pub settings: &'a Settings,
    pub plugins: &'a Visit,
    pub embeddings: &'a Arc<Embeddings>,
    pub workspace: Workspace,
    pub toolboxes: Toolboxes,
    pub clock: &'a Clock,
    pub cancel: &'a CancellationToken,
    pub draft: &'a Mutex<Draft>,
    pub host: &'a dyn Host,
}

/// A model, and the window that it is known to have.
pub(crate) struct Seat {
    pub model: Box<dyn Model>,
    pub window: Window,
    /// A fallback with a smaller window than the chat's own model. Its requests are shortened, and
    /// the chat is not compacted for it.
    pub is_stand_in: bool,
}

impl Chat<'_> {
    pub fn engine(&self) -> &dyn ContextEngine {
        self.plugins.engine()
    }

    pub(crate) async fn seat(&self, pick: Pick<'_>) -> Option<Result<Seat, AgentError>> {
        let Some(opened) = self.cancel.run_until_cancelled(self.host.model(pick)).await else {
            return Some(Err(AgentError::Cancelled));
        };
        Some(
            opened?
                .and_then(|model| self.admit(model))
                .map(|model| Seat { window: model.info().window, model, is_stand_in: false })
                .map_err(AgentError::NoModel),
        )
    }

    pub(crate) fn planner(&self, window: Window) -> Planner<'_> {
        let settings = &self.settings.agents.defaults.compaction;
        Planner {
            settings,
            budget: Budget::new(settings, window),
            engine_owns_compaction: self.engine().info().owns_compaction,
        }
    }

    pub(crate) async fn write(
        &self,
        change: impl FnOnce(&Writer, Row) -> Result<Row, StoreError> + Send + 'static,
    ) -> Result<Row, AgentError> {
        let key = self.key.clone();
        let written = self.store.write(move |writer| writer.row(&key)?.map(|row| change(writer, row)).transpose());
        let row = written.await?.ok_or_else(|| AgentError::NoSession(self.key.clone()))?;
        self.host.stored(&row);
        Ok(row)
    }

    pub async fn update_entry(&self, update: impl FnOnce(&mut Entry) + Send + 'static) -> Result<Row, AgentError> {
        self.write(|writer, row| writer.update_entry(&row, update)).await
    }

    pub(crate) async fn append(
        &self,
        kind: &str,
        payload: Value,
        update: impl FnOnce(&mut Entry) + Send + 'static,
    ) -> Result<Row, AgentError> {
        let now = self.clock.now();
        let event = Event::new(kind, &new_id(), now, payload);
        self.write(move |writer, row| {
            let outline = writer.append(row.transcript, event)?;
            writer.update_entry(&row, |entry| {
                entry.set("updatedAt", now);
                entry.set("totalTokens", outline.tokens);
                update(entry);
            })
        })
        .await
    }

    pub(crate) async fn append_message(
        &self,
        message: &Value,
        update: impl FnOnce(&mut Entry) + Send + 'static,
    ) -> Result<Row, AgentError> {
        self.append("message", json!({"message": message}), update).await
    }

    /// Tells the user something in the history. The model never sees it.
    pub(crate) async fn notice(&self, text: &str) -> Result<(), AgentError> {
        self.append("custom_message", remark(text), |_| {}).await.map(drop)
    }

    /// Stores a reply of the gateway's own, such as a command's. The model never sees it.
    pub async fn say(&self, text: &str) -> Result<Value, AgentError> {
        let message = json!({
            "role": "assistant",
            "content": [{"type": "text", "text": text}],
            "provider": "creel",
            "model": "gateway-injected",
            "stopReason": "stop",
            "timestamp": self.clock.now(),
            "excludeFromContext": true,
        });
        self.append("message", json!({"message": message}), |_| {}).await?;
        Ok(message)
    }
}

/// The payload of a `custom_message` that is shown and never sent to the model.
pub fn remark(text: &str) -> Value {
    json!({"customType": "creel-notice", "content": text, "display": true, "excludeFromContext": true})
}

/// Runs work that waits for the disk, or keeps a core busy.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, StoreError> {
    tokio::task::spawn_blocking(work).await.map_err(|error| StoreError::Other(error.to_string()))
}
