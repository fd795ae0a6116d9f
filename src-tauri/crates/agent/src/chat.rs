use std::sync::Arc;

use creel_context::{Budget, ContextEngine, Conversation};
use creel_models::{Delta, Model, ModelError};
use creel_session::{Clock, SessionKey, tokens};
use creel_store::{Row, Store, StoreError};
use tokio_util::sync::CancellationToken;

/// It holds no date or other changing text, so that providers' caches hit.
pub(crate) const SYSTEM_PROMPT: &str = include_str!("system_prompt.md").trim_ascii_end();
/// Marks the replies whose usage was counted for one of Creel's own requests.
pub(crate) const OWN_FIELD: &str = "__creel";
/// More than any summariser is given, and little enough to hold in memory.
const MIN_LOADED_TOKENS: u64 = 1_000_000;

#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("There is no chat with the key {0}. `creel sessions` lists the keys.")]
    NoSession(SessionKey),
    #[error("The model answered with nothing. Retry, or choose another model.")]
    EmptyReply,
    #[error("Stopped before it finished.")]
    Cancelled,
}

pub enum CompactionStage<'a> {
    Started,
    Step { step: usize, steps: usize },
    Ended(Result<&'a Row, &'a AgentError>),
}

/// Hears what happens during a run.
pub trait Observer: Send + Sync {
    fn delta(&self, delta: Delta);
    fn compaction(&self, stage: CompactionStage);
}

/// Everything that one run on one chat needs. The caller sees to it that runs take turns.
pub struct Chat<'a> {
    pub store: Arc<Store>,
    pub key: &'a SessionKey,
    pub model: &'a dyn Model,
    pub engine: &'a dyn ContextEngine,
    pub budget: Budget,
    pub compacts_automatically: bool,
    pub clock: &'a Clock,
    pub cancel: &'a CancellationToken,
    pub observer: &'a dyn Observer,
}

pub(crate) struct Loaded {
    pub row: Row,
    pub conversation: Conversation,
    /// By the estimate alone, with the system prompt.
    pub estimated: u64,
    /// The best figure for the next request.
    pub measured: u64,
}

impl Chat<'_> {
    pub(crate) async fn load(&self) -> Result<Loaded, AgentError> {
        let (store, key) = (self.store.clone(), self.key.clone());
        let (model, limit) = (self.model.info().id.clone(), MIN_LOADED_TOKENS.max(2 * self.budget.window));
        let load = move || {
            let read = store.read(|reader| {
                reader.row(&key)?.map(|row| Ok((reader.context(row.transcript, limit)?, row))).transpose()
            });
            let (context, row) = read?.ok_or(AgentError::NoSession(key))?;

            // Another program's report includes its own, far larger, system prompt.
            let last_report = context.events.iter().rfind(|(_, event)| event.reported_tokens().is_some());
            let is_ours = last_report
                .is_some_and(|(_, reply)| reply.body()[OWN_FIELD].is_object() && reply.body()["model"] == *model);
            let events = context.events.into_iter();
            let (ids, messages) = events.filter_map(|(id, event)| Some((id, event.into_message()?))).unzip();
            let conversation =
                Conversation { checkpoint: context.checkpoint, messages, ids, left_out: context.left_out };
            let estimated = conversation.tokens() + tokens::estimate(SYSTEM_PROMPT);
            let is_reported = is_ours && row.outline.estimated_tokens < row.outline.tokens;
            // A server that quietly drops the start of a long prompt reports only what it kept.
            let measured = if is_reported { row.outline.tokens.max(estimated * 2 / 3) } else { estimated };
            Ok(Loaded { row, conversation, estimated, measured })
        };
        tokio::task::spawn_blocking(load).await.map_err(|error| StoreError::Other(error.to_string()))?
    }

    pub(crate) fn may_compact(&self) -> bool {
        self.compacts_automatically && !self.engine.info().owns_compaction
    }
}
