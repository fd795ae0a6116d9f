//! The loop of replies and tool calls, and the way down the fallback chain.

use creel_context::{Moment, Size};
use creel_models::{ModelError, ModelInfo};
use creel_session::{Message, OWN_FIELD, StopReason};
use serde_json::{Value, json};

use crate::chat::{AgentError, Chat, Pick, Seat, ToolStage, Trigger};
use crate::request::Asked;
use crate::tools::Call;

const MAX_STEPS: u32 = 200;
const MAX_CUT_OFF: u32 = 3;
/// So that plugins do not miss the end of a turn.
const TO_FINISH_WHEN_STOPPED: std::time::Duration = std::time::Duration::from_secs(5);

#[derive(Debug)]
pub enum Outcome {
    Finished,
    Stopped,
    Failed(AgentError),
}

pub struct Answered {
    pub outcome: Outcome,
    /// The last reply as it was stored, unless it was silent or there was none.
    pub reply: Option<Value>,
    /// The model that answered and the size of the context then, or why none did.
    ending: Result<(Seat, Size), String>,
}

/// The model in use, and how far down the chain it is.
#[derive(Default)]
struct Chain {
    first_window: Option<u64>,
    place: usize,
    seat: Option<Seat>,
}

impl Chat<'_> {
    /// Answers the chat as it stands. Whatever the model says is stored, however the turn ends.
    pub async fn answer(&self) -> Answered {
        let (mut chain, mut reply) = (Chain::default(), None);
        let (outcome, size) = match self.converse(&mut chain, &mut reply).await {
            Ok(size) => (Outcome::Finished, Some(size)),
            Err(AgentError::Cancelled) => (Outcome::Stopped, None),
            Err(error) => (Outcome::Failed(error), None),
        };
        if !matches!(outcome, Outcome::Finished) {
            // The outcome already tells of a store that fails.
            _ = self.end_unanswered().await;
        }
        let ending = chain.seat.zip(size).ok_or_else(|| outcome.failure().unwrap_or_default());
        Answered { outcome, reply, ending }
    }

    /// What follows the delivery of a reply: the engine takes in the turn, and a full chat is flushed and compacted.
    pub async fn tidy(&self, answered: Answered) -> Result<(), AgentError> {
        let (seat, size) = match answered.ending {
            Ok(ending) => ending,
            Err(failure) => return self.despite_stop(self.tell_hooks_of_end(Some(&failure))).await.unwrap_or(Ok(())),
        };
        let turn = self.turn(Some(seat.model.info()), seat.model.runner(), seat.window, size.measured);
        let tell = async {
            let wants_compaction = self.engine().after_turn(&turn).await;
            self.tell_hooks_of_end(None).await.map(|()| wants_compaction)
        };
        let Some(wants_compaction) = self.despite_stop(tell).await.transpose()? else { return Ok(()) };
        let planner = self.planner(seat.window);
        if wants_compaction {
            self.compact_for_engine(&seat).await
        } else if !seat.is_stand_in && (planner.wants_flush(size) || planner.plan(Moment::AfterTurn, size).is_some()) {
            self.relieve(&seat).await
        } else {
            Ok(())
        }
    }

    async fn despite_stop<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let stopped = async {
            self.cancel.cancelled().await;
            tokio::time::sleep(TO_FINISH_WHEN_STOPPED).await;
        };
        tokio::select! {
            biased;
            done = work => Some(done),
            () = stopped => None,
        }
    }

    async fn end_unanswered(&self) -> Result<(), AgentError> {
        let now = self.clock.now();
        match self.trigger {
            Trigger::Message => self.update_entry(move |entry| entry.set("lastActivityAt", now)).await.map(drop),
            _ => self.withdraw_prompt().await.map(drop),
        }
    }

    /// Returns the size of the context at the end.
    async fn converse(&self, chain: &mut Chain, reply: &mut Option<Value>) -> Result<Size, AgentError> {
        let mut cut_off = 0;
        for step in 0..MAX_STEPS {
            *reply = None;
            let asked =
                self.ask_chain(chain, if step == 0 { Moment::BeforeRun } else { Moment::AfterToolResults }).await;
            let draft = {
                let mut draft = self.draft.lock();
                draft.is_complete = asked.is_ok();
                draft.clone()
            };
            self.host.draft_finished();
            let mut message = Message(draft.message(self.clock.now()));
            if let Some(seat) = chain.seat.as_ref().filter(|_| asked.is_ok() || !draft.is_blank()) {
                self.store_reply(&mut message, draft.step, seat.model.info(), asked.as_ref()).await?;
                *reply = (!draft.is_silent()).then(|| message.0.clone());
            }
            self.draft.lock().next_step();
            let asked = asked?;
            if draft.calls.is_empty() {
                let reported = asked.finish.usage.map(|usage| usage.total_tokens).filter(|&total| total > 0);
                let (estimated, context_bytes) =
                    (asked.estimate + message.tokens(), asked.context_bytes + draft.text().len() as u64);
                let measured = reported.unwrap_or(asked.measured + message.tokens()).max(estimated * 2 / 3);
                return Ok(Size { measured, estimated, context_bytes, ..Size::default() });
            }
            for call in &draft.calls {
                self.run_call(Call::of(call), chain.seat.as_ref()).await?;
            }
            if self.cancel.is_cancelled() {
                return Err(AgentError::Cancelled);
            }
            cut_off = if asked.finish.stop_reason == StopReason::Length { cut_off + 1 } else { 0 };
            if cut_off == MAX_CUT_OFF {
                return Err(AgentError::CutOff);
            }
        }
        Err(AgentError::TooManySteps(MAX_STEPS))
    }

    /// Moves on to the next model while the last has said nothing. If all fail, the first one's
    /// error is the answer.
    async fn ask_chain(&self, chain: &mut Chain, moment: Moment) -> Result<Asked, AgentError> {
        let mut first_failure: Option<AgentError> = None;
        loop {
            let seat = match chain.seat.take() {
                Some(seat) => Some(Ok(seat)),
                None => self.seat(Pick::InChain(chain.place)).await,
            };
            let asked = match seat {
                None => return Err(first_failure.unwrap_or(AgentError::EmptyReply)),
                Some(Ok(mut seat)) => {
                    seat.is_stand_in =
                        seat.window.tokens < *chain.first_window.get_or_insert(seat.window.tokens) && chain.place > 0;
                    self.ask(chain.seat.insert(seat), moment).await
                }
                Some(Err(error)) => Err(error),
            };
            match asked {
                // An overflow that compaction could not cure is no reason to change the model.
                Err(error @ (AgentError::Model(_) | AgentError::NoModel(_) | AgentError::EmptyReply))
                    if self.draft.lock().is_blank()
                        && !matches!(error, AgentError::Model(ModelError::Overflow { .. })) =>
                {
                    first_failure.get_or_insert(error);
                    (chain.place, chain.seat) = (chain.place + 1, None);
                }
                asked => {
                    if let Some((failure, seat)) = first_failure.filter(|_| asked.is_ok()).zip(chain.seat.as_ref()) {
                        let ModelInfo { provider, id, .. } = seat.model.info();
                        self.notice(&format!("The fallback model {provider}/{id} answered instead. {failure}")).await?;
                    }
                    return asked;
                }
            }
        }
    }

    async fn store_reply(
        &self,
        reply: &mut Message,
        step: u32,
        model: &ModelInfo,
        asked: Result<&Asked, &AgentError>,
    ) -> Result<(), AgentError> {
        let usage = asked.ok().and_then(|asked| asked.finish.usage).unwrap_or_default();
        let estimate = asked.ok().map(|asked| asked.estimate + reply.tokens());
        let ends_run = reply.calls().next().is_none() && self.trigger != Trigger::Heartbeat;
        let (message, now) = (&mut reply.0, self.clock.now());
        message["api"] = model.api.name().into();
        message["provider"] = json!(model.provider);
        message["model"] = json!(model.id);
        message["usage"] = json!(usage);
        message["stopReason"] = json!(match asked {
            Ok(asked) => asked.finish.stop_reason,
            Err(AgentError::Cancelled) => StopReason::Aborted,
            Err(_) => StopReason::Error,
        });
        if let Some(error) = asked.err().filter(|error| !matches!(error, AgentError::Cancelled)) {
            message["errorMessage"] = error.to_string().into();
        }
        message[OWN_FIELD] = json!({"runId": self.run_id, "step": step, "estimate": estimate});

        let prompt = usage.input + usage.cache_read + usage.cache_write;
        let ratio = asked.ok().filter(|_| prompt > 0).map(|asked| prompt as f64 / asked.estimate.max(1) as f64);
        let model = model.clone();
        let update = move |entry: &mut creel_session::Entry| {
            ratio
                .into_iter()
                .for_each(|ratio| entry.remember("calibration", json!({"model": model.id, "ratio": ratio})));
            if ends_run {
                // Even within the millisecond in which the chat was read, this comes after.
                entry.set("lastActivityAt", now.max(entry.time("lastReadAt").map_or(0, |read| read + 1)));
            }
            entry.set("modelProvider", model.provider);
            entry.set("model", model.id);
            entry.set("inputTokens", prompt);
            entry.set("outputTokens", usage.output);
            entry.set("lifetimeTokens", entry.count("lifetimeTokens").unwrap_or(0).saturating_add(usage.total_tokens));
            entry.set("contextTokens", model.window.known.then_some(model.window.tokens));
        };
        self.append_message(message, update).await.map(drop)
    }

    /// The call is on disk before it runs and its result right after, so no crash makes it run twice.
    async fn run_call(&self, call: Call<'_>, seat: Option<&Seat>) -> Result<(), AgentError> {
        self.host.tool(call.id, call.name, ToolStage::Started { arguments: call.arguments });
        let result = match seat.and_then(|seat| seat.model.result_of(call.id)) {
            Some(made) => call.result(made, self.clock.now()).0,
            None => self.use_tool_with_hooks(call).await.0,
        };
        let is_error = result["isError"] == true;
        self.append_message(&result, |_| {}).await?;
        self.host.tool(call.id, call.name, ToolStage::Ended { is_error, content: &result["content"] });
        Ok(())
    }
}
