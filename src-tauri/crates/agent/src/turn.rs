use creel_context::fit;
use creel_models::{Delta, Finish, ModelError, Request};
use creel_session::{Event, Message, Role, StopReason, new_id, tokens};
use creel_store::Row;
use serde_json::{Value, json};

use crate::chat::{AgentError, Chat, Loaded, OWN_FIELD, SYSTEM_PROMPT};
use crate::compaction::Trigger;
use crate::draft::Draft;
use crate::inbox::user_key;

const OVERFLOW_RETRIES: u32 = 2;
/// Servers differ on a history that ends in the assistant's own words, so it never does.
const GO_ON: &str = "[Your last reply was cut short. Answer again.]";

#[derive(Debug)]
pub enum Outcome {
    Finished(StopReason),
    Stopped,
    Failed(AgentError),
}

pub struct Answered {
    pub outcome: Outcome,
    /// The reply as it was stored, if the model said anything, and the row after it.
    pub reply: Option<(Value, Row)>,
    /// The context has passed its threshold.
    pub needs_compaction: bool,
}

impl Chat<'_> {
    /// Answers the chat as it stands. Whatever the model says is stored, however the turn ends.
    pub async fn answer(&self, run_id: &str) -> Answered {
        let mut draft = Draft::default();
        let (outcome, finish) = match self.ask(run_id, &mut draft).await {
            Ok(_) if draft.is_blank() => (Outcome::Failed(AgentError::EmptyReply), None),
            Ok((finish, before)) => (Outcome::Finished(finish.stop_reason), Some((finish, before))),
            Err(AgentError::Cancelled) => (Outcome::Stopped, None),
            Err(error) => (Outcome::Failed(error), None),
        };
        if draft.is_blank() {
            return Answered { outcome, reply: None, needs_compaction: false };
        }
        match self.store_reply(run_id, &draft, &outcome, finish.map(|(finish, _)| finish)).await {
            Ok((message, row)) => {
                let size = finish.map(|(finish, before)| match finish.usage {
                    Some(usage) if usage.total_tokens > 0 => usage.total_tokens,
                    _ => before + tokens::estimate(&draft.text),
                });
                let needs_compaction = self.may_compact() && size.is_some_and(|size| size > self.budget.threshold());
                self.engine.after_turn().await;
                Answered { outcome, reply: Some((message, row)), needs_compaction }
            }
            Err(error) => Answered { outcome: Outcome::Failed(error), reply: None, needs_compaction: false },
        }
    }

    /// Returns how the reply ended, and the size of the request.
    async fn ask(&self, run_id: &str, draft: &mut Draft) -> Result<(Finish, u64), AgentError> {
        let mut loaded = self.load().await?;
        if let Some(asked) =
            loaded.conversation.messages.last().filter(|last| last.0["idempotencyKey"] == user_key(run_id))
        {
            self.engine.ingest(asked).await;
        }
        // An imported chat, a smaller model or a long message can leave no room for the reply.
        if self.may_compact() && loaded.measured > self.room() {
            self.compact_loaded(&loaded, Trigger::Threshold).await?;
            loaded = self.load().await?;
        }
        let (mut room, mut retries) = (self.room(), 0);
        loop {
            let size = loaded.measured.min(room);
            match self.request(loaded, room, draft).await {
                Err(AgentError::Model(ModelError::Overflow(_)))
                    if self.may_compact() && retries < OVERFLOW_RETRIES && draft.is_blank() =>
                {
                    self.compact(Trigger::Overflow).await?;
                    (room, retries) = (size * 2 / 3, retries + 1);
                    loaded = self.load().await?;
                }
                answer => return Ok((answer?, size)),
            }
        }
    }

    /// The most that a request may take. Half of the reserve is for the new message.
    fn room(&self) -> u64 {
        self.budget.window.saturating_sub(self.budget.reserve / 2)
    }

    async fn request(&self, loaded: Loaded, room: u64, draft: &mut Draft) -> Result<Finish, AgentError> {
        let mut assembled = self.engine.assemble(loaded.conversation, self.budget).await;
        let addition = assembled.system_prompt_addition.map(|addition| addition + "\n\n");
        let system_prompt = addition.unwrap_or_default() + SYSTEM_PROMPT;
        if self.may_compact() && loaded.measured > room {
            fit(&mut assembled.messages, room.saturating_sub(tokens::estimate(&system_prompt)));
        }
        if assembled.messages.last().is_some_and(|last| last.role() == Role::Assistant) {
            assembled.messages.push(Message::user(GO_ON));
        }

        // Providers refuse a request whose prompt and output limit together pass the window.
        let free = self.budget.window.saturating_sub(loaded.measured.min(room));
        let max_output = self.model.info().max_output.map(|limit| limit.min(free * 3 / 4).max(1));
        let request = Request { system_prompt: &system_prompt, messages: &assembled.messages, max_output };
        let mut on_delta = |delta: Delta| {
            draft.add(delta);
            self.observer.delta(delta);
        };
        let streamed = self.cancel.run_until_cancelled(self.model.stream(request, &mut on_delta)).await;
        Ok(streamed.ok_or(AgentError::Cancelled)??)
    }

    async fn store_reply(
        &self,
        run_id: &str,
        draft: &Draft,
        outcome: &Outcome,
        finish: Option<Finish>,
    ) -> Result<(Value, Row), AgentError> {
        let (now, model, key) = (self.clock.now(), self.model.info().clone(), self.key.clone());
        let usage = finish.and_then(|finish| finish.usage).unwrap_or_default();
        let mut message = draft.message(now);
        message["api"] = model.api.into();
        message["provider"] = json!(model.provider);
        message["model"] = json!(model.id);
        message["usage"] = json!(usage);
        message["stopReason"] = json!(match outcome {
            Outcome::Finished(reason) => *reason,
            Outcome::Stopped => StopReason::Aborted,
            Outcome::Failed(_) => StopReason::Error,
        });
        if let Outcome::Failed(error) = outcome {
            message["errorMessage"] = error.to_string().into();
        }
        message[OWN_FIELD] = json!({"runId": run_id});

        let event = Event::new("message", &new_id(), now, json!({"message": message}));
        let stored = self.store.write(move |writer| {
            let Some(row) = writer.row(&key)? else { return Ok(None) };
            let outline = writer.append(row.transcript, event)?;
            let row = writer.update_entry(&row, |entry| {
                entry.set("updatedAt", now);
                entry.set("modelProvider", model.provider);
                entry.set("model", model.id);
                entry.set("inputTokens", usage.input + usage.cache_read);
                entry.set("outputTokens", usage.output);
                entry.set("totalTokens", outline.tokens);
                entry.set("contextTokens", model.window.known.then_some(model.window.tokens));
            });
            row.map(Some)
        });
        let row = stored.await?.ok_or_else(|| AgentError::NoSession(self.key.clone()))?;
        self.engine.ingest(&Message(message.clone())).await;
        Ok((message, row))
    }
}
