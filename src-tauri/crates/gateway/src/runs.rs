//! Carries out a run whose turn has come, and tells every client how it goes.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use creel_agent::{
    AgentError, Chat, CompactionStage, Host, Outcome, Pick, Sender, Spawn, ToolStage, Trigger, Workspace,
};
use creel_config::{Settings, Thinking};
use creel_context::built_in_engine;
use creel_models::{Model, ModelInfo, Window};
use creel_plugins::Visit;
use creel_session::text::abridge;
use creel_store::{Row, Store};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{Notify, OnceCell};

use crate::commands::{Command, window_of};
use crate::error::{ApiError, Cause, Result};
use crate::gateway::Gateway;
use crate::lanes::{Ended, Ticket};
use crate::outbound::Outlet;
use crate::plugins::place;
use crate::protocol::*;
use crate::rows::RowViews;

/// Each delta carries the whole reply so far, so they are sent no faster than a screen draws.
const DELTA_EVERY: Duration = Duration::from_millis(33);
/// Of a tool's result, an event carries this much. The history has the rest.
const TOLD_RESULT_TOKENS: u64 = 2000;

#[derive(Default)]
struct Sent {
    events: u32,
    /// The step of the draft, and how much of its text and thinking clients have.
    draft: (u32, usize, usize),
}

/// How one run differs from a message of the owner's.
#[derive(Clone, Default)]
pub(crate) struct Manner {
    pub trigger: Trigger,
    pub sender: Sender,
    pub model: Option<String>,
    pub thinking: Option<Thinking>,
    /// Where a later reply goes, such as one that a subagent leads to.
    pub reply_to: Option<Outlet>,
}

/// Work on a chat's compactions.
pub(crate) trait Revision<T>:
    for<'a> FnOnce(&'a Chat<'a>, Window) -> BoxFuture<'a, Result<T, AgentError>> + Send + 'static
{
}

impl<T, F> Revision<T> for F where
    F: for<'a> FnOnce(&'a Chat<'a>, Window) -> BoxFuture<'a, Result<T, AgentError>> + Send + 'static
{
}

pub(crate) struct Running {
    gateway: Arc<Gateway>,
    store: Arc<Store>,
    /// As they were when the run began.
    settings: Arc<Settings>,
    ticket: Ticket,
    manner: Manner,
    /// The chat's row as it was last stored.
    row: Mutex<Row>,
    sent: Mutex<Sent>,
    grew: Notify,
    plugins: OnceCell<Arc<Visit>>,
}

impl Running {
    pub fn new(gateway: Arc<Gateway>, store: Arc<Store>, ticket: Ticket, row: Row, manner: Manner) -> Self {
        let settings = gateway.settings.current();
        Self {
            gateway,
            store,
            settings,
            ticket,
            manner,
            row: row.into(),
            sent: Mutex::default(),
            grew: Notify::new(),
            plugins: OnceCell::new(),
        }
    }

    async fn chat(&self) -> Chat<'_> {
        let (Ticket { key, run, .. }, row) = (&self.ticket, self.row.lock().clone());
        let workspace = Workspace::of(key, &self.settings, self.gateway.stores.state_dir())
            .for_run(self.manner.sender, row.listing.elevated_level.as_deref());
        let visit = || async {
            let (plugins, mut place) =
                (&self.gateway.plugins, place(self.store.clone(), key, &row.session_id, &workspace));
            if self.manner.trigger == Trigger::Heartbeat {
                place.trigger = "heartbeat";
            }
            let visit = run.cancel.run_until_cancelled(plugins.visit(place.clone(), self.settings.clone())).await;
            Arc::new(visit.unwrap_or_else(|| plugins.visit_alone(place, self.settings.clone())))
        };
        let plugins = self.plugins.get_or_init(visit).await;
        Chat {
            store: self.store.clone(),
            key,
            run_id: &run.id,
            trigger: self.manner.trigger,
            thinking: self.manner.thinking,
            settings: &self.settings,
            plugins,
            embeddings: &self.gateway.embeddings,
            workspace,
            toolboxes: self.gateway.toolboxes(plugins),
            clock: &self.gateway.clock,
            cancel: &run.cancel,
            draft: &run.draft,
            host: self,
        }
    }

    pub async fn answer(self) {
        let chat = self.chat().await;
        let mut answered = tokio::select! {
            biased;
            answered = chat.answer() => answered,
            never = self.send_deltas() => never,
        };
        match std::mem::replace(&mut answered.outcome, Outcome::Finished) {
            Outcome::Finished => self.end(ChatState::Final, answered.reply.take(), None),
            Outcome::Stopped => self.end(ChatState::Aborted, answered.reply.take(), None),
            Outcome::Failed(error) => self.end(ChatState::Error, answered.reply.take(), Some(error.into())),
        }
        // Clients hear of a failure as the compaction ends, and the next turn tries again.
        _ = chat.tidy(answered).await;
        self.embed_meanwhile();
        self.leave("run");
    }

    /// Nobody waits for this, not even a command that is about to exit: a later turn goes on with it.
    fn embed_meanwhile(&self) {
        let model = self.settings.agents.defaults.recall.embedding_model();
        let Some(model) = model.filter(|_| built_in_engine(&self.settings).info().recalls).map(str::to_owned) else {
            return;
        };
        let (embeddings, store) = (self.gateway.embeddings.clone(), self.store.clone());
        let (key, stop) = (self.ticket.key.clone(), self.gateway.closing.clone());
        tokio::task::spawn_blocking(move || {
            if let Err(error) = embeddings.catch_up(&store, &key, &model, &stop) {
                tracing::warn!(%key, "embedding stopped: {error}");
            }
        });
    }

    pub async fn answer_unasked(self) {
        let chat = self.chat().await;
        match chat.prompt_unasked().await {
            Ok(true) => return self.answer().await,
            Ok(false) => {}
            Err(error) => self.end(ChatState::Error, None, Some(error.into())),
        }
        self.leave("run");
    }

    pub async fn move_leaf(self, leaf: Option<u32>, summarize: bool) -> Result<()> {
        let (chat, row) = (self.chat().await, self.row.lock().clone());
        let moved = chat.move_leaf(&row, leaf, summarize).await;
        self.leave("rewind");
        Ok(moved.map(drop)?)
    }

    pub async fn command(self, command: Command) {
        let (chat, row) = (self.chat().await, self.row.lock().clone());
        let reply = async { Ok::<_, ApiError>(chat.say(&command.run(&self.gateway, &chat, row).await?).await?) };
        match reply.await {
            Ok(message) => self.end(ChatState::Final, Some(message), None),
            Err(error) if error.details.as_ref().is_some_and(|details| details.code == Cause::Cancelled) => {
                self.end(ChatState::Aborted, None, None)
            }
            Err(error) => self.end(ChatState::Error, None, Some(error)),
        }
        self.leave("run");
    }

    /// `work` is given the window that the chat has when no model answers.
    pub async fn revise<T>(self, reason: &str, work: impl Revision<T>) -> Result<T> {
        let window = window_of(&RowViews::new(&self.gateway).view(self.row.lock().clone()));
        let chat = self.chat().await;
        let revised = work(&chat, window).await;
        self.leave(reason);
        Ok(revised?)
    }

    fn leave(self, reason: &str) {
        drop(self.ticket);
        // The chat may have been renamed or read meanwhile.
        let row = self.row.into_inner();
        self.gateway.row(&row.key).unwrap_or(Some(row)).iter().for_each(|row| self.gateway.row_changed(reason, row));
        self.gateway.wrote(self.store.agent());
    }

    async fn send_deltas<Never>(&self) -> Never {
        loop {
            self.grew.notified().await;
            self.draft_finished();
            tokio::time::sleep(DELTA_EVERY).await;
        }
    }

    fn end(&self, state: ChatState, message: Option<Value>, error: Option<ApiError>) {
        let stop_reason = message.as_ref().and_then(|message| message["stopReason"].as_str()).map(str::to_owned);
        let error_message = error.map(|error| error.message);
        if let Some(error) = &error_message {
            tracing::warn!(key = %self.ticket.key, "turn failed: {error}");
        }
        let row = self.row.lock().clone();
        self.ticket.run.end(Ended { state, reply: message.clone(), error: error_message.clone(), row });
        self.gateway.emit(GatewayEvent::Chat(ChatEvent { stop_reason, error_message, ..self.event(state, message) }));
    }

    fn next_seq(&self) -> u32 {
        let mut sent = self.sent.lock();
        sent.events += 1;
        sent.events
    }

    fn event(&self, state: ChatState, mut message: Option<Value>) -> ChatEvent {
        if let Some(blocks) = message.as_mut().and_then(|message| message["content"].as_array_mut())
            && self.row.lock().listing.reasoning_level.as_deref() == Some("off")
        {
            blocks.retain(|block| block["type"] != "thinking");
        }
        ChatEvent { seq: self.next_seq(), message, ..chat_event(&self.ticket, state) }
    }
}

pub(crate) fn chat_event(ticket: &Ticket, state: ChatState) -> ChatEvent {
    ChatEvent {
        run_id: ticket.run.id.clone(),
        session_key: ticket.key.to_string(),
        agent_id: ticket.key.agent().to_string(),
        seq: 1,
        state,
        phase: None,
        step: None,
        delta_text: None,
        message: None,
        stop_reason: None,
        error_message: None,
    }
}

#[async_trait]
impl Host for Running {
    async fn model(&self, pick: Pick<'_>) -> Option<std::result::Result<Box<dyn Model>, String>> {
        let agent = self.ticket.key.agent();
        let own = match &self.manner.model {
            Some(name) => self.settings.model_named_for(agent.as_str(), name).map_err(ApiError::from),
            None => self.gateway.model_config(agent, &self.row.lock().listing),
        };
        let config = match pick {
            Pick::Named(name) => self.settings.model_named_for(agent.as_str(), name).map_err(ApiError::from),
            Pick::InChain(0) => own,
            Pick::InChain(place) => {
                let is_other = |config: &creel_config::ModelConfig| {
                    own.as_ref().map_or(true, |own| (&own.provider, &own.id) != (&config.provider, &config.id))
                };
                Ok(self.settings.fallbacks_of_agent(agent.as_str()).into_iter().filter(is_other).nth(place - 1)?)
            }
        };
        let opened = async { self.gateway.open_model(agent, &config?).await };
        Some(opened.await.map_err(|error| error.message))
    }

    fn window_learned(&self, model: &ModelInfo, tokens: u64) {
        self.gateway.models.learn_window(&model.provider, &model.id, tokens);
    }

    async fn approve(&self, command: &str, cwd: &Path) -> bool {
        if self.row.lock().listing.elevated_level.as_deref() == Some("full") {
            return true;
        }
        let (session_key, run_id) = (self.ticket.key.to_string(), self.ticket.run.id.clone());
        self.gateway
            .ask_owner(ApprovalRequest { command: command.into(), cwd: cwd.display().to_string(), session_key, run_id })
            .await
    }

    async fn spawn(&self, request: Spawn<'_>) -> std::result::Result<String, String> {
        let chat = self.chat().await;
        self.gateway.spawn_subagent(&chat, &self.manner, request).await.map_err(|error| error.message)
    }

    fn draft_grew(&self) {
        self.ticket.run.shows_life();
        self.grew.notify_one();
    }

    fn draft_finished(&self) {
        let draft = self.ticket.run.draft.lock();
        let now = (draft.step, draft.text().len(), draft.thinking().len());
        let before = Some(std::mem::replace(&mut self.sent.lock().draft, now))
            .filter(|before| before.0 == now.0)
            .unwrap_or((now.0, 0, 0));
        if before != now {
            let delta_text = Some(draft.text().get(before.1..).unwrap_or_default().to_owned());
            let event = self.event(ChatState::Delta, Some(draft.preview(self.gateway.clock.now())));
            self.gateway.emit(GatewayEvent::Chat(ChatEvent { delta_text, step: Some(draft.step), ..event }));
        }
    }

    fn stored(&self, row: &Row) {
        self.ticket.run.shows_life();
        *self.row.lock() = row.clone();
        self.gateway.row_changed("message", row);
    }

    fn tool(&self, id: &str, name: &str, stage: ToolStage) {
        let (phase, args, is_error, result) = match stage {
            ToolStage::Started { arguments } => (ToolPhase::Start, Some(arguments.clone()), None, None),
            ToolStage::Ended { is_error, content } => {
                let text = abridge(content[0]["text"].as_str().unwrap_or_default(), TOLD_RESULT_TOKENS);
                (
                    ToolPhase::Result,
                    None,
                    Some(is_error),
                    Some(serde_json::json!({"content": [{"type": "text", "text": text}]})),
                )
            }
        };
        self.gateway.emit(GatewayEvent::Agent(AgentEvent {
            run_id: self.ticket.run.id.clone(),
            session_key: self.ticket.key.to_string(),
            seq: self.next_seq(),
            stream: "tool".into(),
            data: ToolEvent { phase, name: name.into(), tool_call_id: id.into(), args, is_error, result },
        }));
    }

    fn compaction(&self, stage: CompactionStage) {
        let mut operation = SessionOperation {
            operation: "compact".into(),
            phase: OperationPhase::Start,
            session_key: self.ticket.key.to_string(),
            agent_id: self.ticket.key.agent().to_string(),
            ts: self.gateway.clock.now(),
            step: None,
            steps: None,
            completed: None,
            error_message: None,
        };
        self.ticket.run.shows_life();
        self.ticket.run.compacting.store(!matches!(stage, CompactionStage::Ended(_)), Ordering::Relaxed);
        match stage {
            CompactionStage::Started => {}
            CompactionStage::Step { step, steps } => {
                (operation.phase, operation.step, operation.steps) =
                    (OperationPhase::Progress, Some(step), Some(steps));
            }
            CompactionStage::Ended(failure) => {
                (operation.phase, operation.completed) = (OperationPhase::End, Some(failure.is_none()));
                operation.error_message =
                    failure.filter(|error| !matches!(error, AgentError::Cancelled)).map(ToString::to_string);
                operation
                    .error_message
                    .iter()
                    .for_each(|error| tracing::warn!(key = %self.ticket.key, "compaction failed: {error}"));
            }
        }
        self.gateway.emit(GatewayEvent::SessionOperation(operation));
    }

    fn announce(&self, message: Value) {
        let run_id = format!("notice-{}", creel_session::new_id());
        self.gateway.emit(GatewayEvent::Chat(ChatEvent {
            run_id,
            message: Some(message),
            ..chat_event(&self.ticket, ChatState::Final)
        }));
    }
}
