//! Carries out a run whose turn has come, and tells every client how it goes.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use creel_agent::{AgentError, Chat, CompactionResult, CompactionStage, Draft, Observer, Outcome, Trigger};
use creel_context::{Budget, Legacy};
use creel_models::{Delta, Model};
use creel_store::Row;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;

use crate::error::{ApiError, Cause, Result};
use crate::gateway::Gateway;
use crate::lanes::Ticket;
use crate::protocol::{ChatEvent, ChatState, GatewayEvent, OperationPhase, SessionOperation};

/// Each delta carries the whole reply so far, so they are sent no faster than a screen draws.
const DELTA_EVERY: Duration = Duration::from_millis(33);

#[derive(Default)]
struct Sent {
    events: u32,
    text_bytes: usize,
    thinking_bytes: usize,
}

pub(crate) struct Running {
    gateway: Arc<Gateway>,
    ticket: Ticket,
    /// The chat's row as it was last stored.
    row: Mutex<Row>,
    sent: Mutex<Sent>,
    grew: Notify,
}

impl Running {
    pub fn new(gateway: Arc<Gateway>, ticket: Ticket, row: Row) -> Self {
        Self { gateway, ticket, row: row.into(), sent: Mutex::default(), grew: Notify::new() }
    }

    pub async fn answer(self) {
        let answered = self.with_chat(async |chat| {
            let answered = tokio::select! {
                biased;
                answered = chat.answer(&self.ticket.run.id) => answered,
                never = self.send_deltas() => never,
            };
            self.send_delta();
            *self.ticket.run.draft.lock() = Draft::default();
            let (message, row) = answered.reply.unzip();
            if let Some(row) = &row {
                *self.row.lock() = row.clone();
            }
            match answered.outcome {
                Outcome::Finished(_) => self.end(ChatState::Final, message, None),
                Outcome::Stopped => self.end(ChatState::Aborted, message, None),
                Outcome::Failed(error) => self.end(ChatState::Error, message, Some(error.into())),
            }
            if answered.needs_compaction {
                self.gateway.row_changed("reply", &self.row.lock());
                // Clients hear of a failure through the observer, and the next turn tries again.
                _ = chat.compact(Trigger::Threshold).await;
            }
            Ok(())
        });
        match answered.await {
            Err(error) if error.details.as_ref().is_some_and(|details| details.code == Cause::Cancelled) => {
                self.end(ChatState::Aborted, None, None);
            }
            Err(error) => self.end(ChatState::Error, None, Some(error)),
            Ok(()) => {}
        }
        self.leave("run");
    }

    pub async fn compact(self, trigger: Trigger<'_>) -> Result<Option<CompactionResult>> {
        let compacted = self.with_chat(async |chat| Ok(chat.compact(trigger).await?)).await;
        self.leave("compact");
        compacted
    }

    fn leave(self, reason: &str) {
        drop(self.ticket);
        self.gateway.row_changed(reason, &self.row.into_inner());
    }

    async fn with_chat<T>(&self, work: impl AsyncFnOnce(Chat<'_>) -> Result<T>) -> Result<T> {
        let (gateway, key, cancel) = (&self.gateway, &self.ticket.key, &self.ticket.run.cancel);
        let config = gateway.model_config(key.agent(), &self.row.lock().listing)?;
        let model = cancel.run_until_cancelled(gateway.open_model(&config)).await.ok_or(AgentError::Cancelled)??;
        let settings = gateway.settings.current();
        let compaction = &settings.agents.defaults.compaction;
        let chat = Chat {
            store: gateway.stores.get_or_create(key.agent())?,
            key,
            model: &model,
            engine: &Legacy,
            budget: Budget::new(compaction, model.info().window),
            compacts_automatically: compaction.enabled,
            clock: &gateway.clock,
            cancel,
            observer: self,
        };
        work(chat).await
    }

    async fn send_deltas<Never>(&self) -> Never {
        loop {
            self.grew.notified().await;
            self.send_delta();
            tokio::time::sleep(DELTA_EVERY).await;
        }
    }

    fn send_delta(&self) {
        let (draft, mut sent) = (self.ticket.run.draft.lock(), self.sent.lock());
        if (draft.text.len(), draft.thinking.len()) == (sent.text_bytes, sent.thinking_bytes) {
            return;
        }
        let delta_text = Some(draft.text[sent.text_bytes..].to_owned());
        (sent.text_bytes, sent.thinking_bytes) = (draft.text.len(), draft.thinking.len());
        drop(sent);
        let event = self.event(ChatState::Delta, Some(draft.message(self.gateway.clock.now())));
        self.gateway.emit(GatewayEvent::Chat(ChatEvent { delta_text, ..event }));
    }

    fn end(&self, state: ChatState, message: Option<Value>, error: Option<ApiError>) {
        let stop_reason = message.as_ref().and_then(|message| message["stopReason"].as_str()).map(str::to_owned);
        let error_message = error.map(|error| error.message);
        if let Some(error) = &error_message {
            tracing::warn!(key = %self.ticket.key, "turn failed: {error}");
        }
        self.gateway.emit(GatewayEvent::Chat(ChatEvent { stop_reason, error_message, ..self.event(state, message) }));
    }

    fn event(&self, state: ChatState, message: Option<Value>) -> ChatEvent {
        let mut sent = self.sent.lock();
        sent.events += 1;
        ChatEvent { seq: sent.events, message, ..chat_event(&self.ticket, state) }
    }
}

pub(crate) fn chat_event(ticket: &Ticket, state: ChatState) -> ChatEvent {
    ChatEvent {
        run_id: ticket.run.id.clone(),
        session_key: ticket.key.to_string(),
        agent_id: ticket.key.agent().to_string(),
        seq: 1,
        state,
        delta_text: None,
        message: None,
        stop_reason: None,
        error_message: None,
    }
}

impl Observer for Running {
    fn delta(&self, delta: Delta) {
        self.ticket.run.draft.lock().add(delta);
        self.grew.notify_one();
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
        self.ticket.run.compacting.store(!matches!(stage, CompactionStage::Ended(_)), Ordering::Relaxed);
        match stage {
            CompactionStage::Started => {}
            CompactionStage::Step { step, steps } => {
                (operation.phase, operation.step, operation.steps) =
                    (OperationPhase::Progress, Some(step), Some(steps));
            }
            CompactionStage::Ended(ended) => {
                (operation.phase, operation.completed) = (OperationPhase::End, Some(ended.is_ok()));
                match ended {
                    Ok(row) => {
                        *self.row.lock() = row.clone();
                        self.gateway.row_changed("compact", row);
                    }
                    Err(AgentError::Cancelled) => {}
                    Err(error) => {
                        tracing::warn!(key = %self.ticket.key, "compaction failed: {error}");
                        operation.error_message = Some(error.to_string());
                    }
                }
            }
        }
        self.gateway.emit(GatewayEvent::SessionOperation(operation));
    }
}
