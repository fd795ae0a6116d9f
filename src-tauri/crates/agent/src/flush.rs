//! The silent turn in which the model saves notes before a compaction. It is not part of the
//! transcript, and can only append.

use std::time::Duration;

use creel_context::fit;
use creel_models::{ModelError, Request, Runner};
use creel_session::{Message, tokens};

use crate::chat::{AgentError, Chat, Pick, Seat, Trigger};
use crate::draft::Draft;
use crate::tools::Call;

const PROMPT: &str = include_str!("prompts/flush.md").trim_ascii_end();
const MAX_STEPS: usize = 4;

impl Chat<'_> {
    /// At most once between two compactions. Only Stop or the store makes it fail.
    pub(crate) async fn flush_once(&self, seat: &Seat) -> Result<(), AgentError> {
        let settings = &self.settings.agents.defaults.compaction.memory_flush;
        let is_heartbeat = self.trigger == Trigger::Heartbeat || self.key.is_heartbeat();
        let entry = self.store.read(|reader| reader.entry(self.key))?.unwrap_or_default();
        let cycle = entry.count("compactionCount").unwrap_or(0);
        if !settings.enabled
            || is_heartbeat
            || seat.model.runner() == Runner::CLI
            || !self.workspace.is_writable()
            || entry.count("memoryFlushCompactionCount") == Some(cycle)
        {
            return Ok(());
        }
        let flushed = match settings.model.as_deref() {
            None => self.flush(seat).await,
            Some(name) => match self.seat(Pick::Named(name)).await.unwrap_or(Err(AgentError::EmptyReply)) {
                Ok(own) => self.flush(&own).await,
                Err(error) => Err(error),
            },
        };
        match flushed {
            Err(error @ (AgentError::Cancelled | AgentError::Store(_))) => return Err(error),
            // The chat's own model is down, so no compaction follows and the cycle goes on.
            Err(AgentError::Model(ModelError::Unreachable { .. })) if settings.model.is_none() => return Ok(()),
            Err(error) => tracing::warn!(key = %self.key, "the memory flush failed: {error}"),
            Ok(()) => tracing::info!(key = %self.key, "memory flush complete"),
        }
        let now = self.clock.now();
        let mark = move |entry: &mut creel_session::Entry| {
            entry.set("memoryFlushAt", now);
            entry.set("memoryFlushCompactionCount", cycle);
        };
        self.update_entry(mark).await.map(drop)
    }

    async fn flush(&self, seat: &Seat) -> Result<(), AgentError> {
        let planner = self.planner(seat.window);
        let settings = &planner.settings.memory_flush;
        let mut loaded = self.load(&seat.model.info().id, seat.window).await?;
        if loaded.tools.is_empty() || seat.model.runner() == Runner::CLI {
            return Ok(());
        }
        // The stored history of such an engine is never cut, and only the engine has its summaries.
        if planner.engine_owns_compaction {
            self.assemble_preview(&mut loaded, seat.model.info(), None, false).await?;
        }
        let extra = settings.system_prompt.as_ref().map(|extra| format!("\n\n{extra}")).unwrap_or_default();
        let (thinking, budget) = (self.thinking(&loaded), planner.budget);
        // A context that fits goes whole. One that is cut anyway leaves more for the estimate's error.
        let limit = if loaded.size.measured <= budget.room() { budget.room() } else { budget.threshold() };
        let mut room = loaded.room_for_messages(limit).saturating_sub(tokens::estimate(&extra));
        let turn = self.runners_turn(seat, &loaded, true);
        // The same tools, prompt and thinking as a turn, so that the provider's cache is hit.
        let mut messages = loaded.take_messages();
        let (system_prompt, tools) = (loaded.system_prompt + &extra, loaded.tools);
        messages.push(Message::user(
            &settings.prompt.as_deref().unwrap_or(PROMPT).replace("YYYY-MM-DD", &self.clock.today()),
        ));

        for step in 0..MAX_STEPS {
            fit(&mut messages, room);
            let (mut draft, silence) = (Draft::default(), Duration::from_secs(planner.settings.timeout_seconds.max(1)));
            // Half of what is free. The rest is for the estimate's error.
            let max_output = Some((budget.reserve / 4).clamp(128, 2048));
            let request = Request {
                tools: &tools,
                max_output,
                thinking,
                silence,
                turn: turn.as_ref(),
                ..Request::new(&system_prompt, &messages)
            };
            let streamed =
                self.cancel.run_until_cancelled(seat.model.stream(request, &mut |delta| draft.add(delta))).await;
            match streamed.ok_or(AgentError::Cancelled)? {
                Err(ModelError::Overflow { counts, .. }) if step + 1 < MAX_STEPS => {
                    room =
                        room.min(counts.limit.unwrap_or(u64::MAX)).min(messages.iter().map(Message::tokens).sum()) / 2;
                    continue;
                }
                finish => finish?,
            };
            if draft.calls.is_empty() {
                break;
            }
            let (mut reply, model) = (draft.message(self.clock.now()), seat.model.info());
            (reply["api"], reply["provider"], reply["model"]) =
                (model.api.name().into(), model.provider.as_str().into(), model.id.as_str().into());
            messages.push(Message(reply));
            for call in draft.calls.iter().map(Call::of) {
                messages.push(call.result(self.use_tool_in_flush(call).await, self.clock.now()));
            }
        }
        Ok(())
    }
}
