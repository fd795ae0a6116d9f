//! Gets one reply out of one model.

use creel_config::Thinking;
use creel_context::{Moment, fit};
use creel_models::{Delta, Finish, Projection, Request, ToolSpec, Window};
use creel_session::{Message, Role, tokens};

use crate::chat::{AgentError, Chat, Seat, Trigger};
use crate::load::{Loaded, REASONING_REFUSED, tool_tokens};
use crate::mending::Mending;

/// Servers differ on a history that ends in the assistant's own words, so it never does.
const GO_ON: &str = "[Your last reply was cut short. Answer again.]";

pub(crate) struct Asked {
    pub finish: Finish,
    /// Of the request, by estimate alone.
    pub estimate: u64,
    pub measured: u64,
    pub context_bytes: u64,
}

/// A request, but for what only a real turn adds.
pub(crate) struct Outgoing {
    pub system_prompt: String,
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    pub projection: Option<Projection>,
    pub estimate: u64,
    pub measured: u64,
}

impl Chat<'_> {
    pub(crate) async fn ask(&self, seat: &mut Seat, moment: Moment) -> Result<Asked, AgentError> {
        if let Some(refusal) = self.engine().refusal("agent-run", seat.model.runner()) {
            return Err(AgentError::Engine(refusal));
        }
        let mut mending = Mending::default();
        let mut loaded = self.load_turn(seat, &mending.omitted).await?;
        if moment == Moment::BeforeRun {
            self.greet(&loaded, seat.window).await?;
        }
        if self.compact_if_due(seat, &mut loaded, moment).await? {
            loaded = self.load_turn(seat, &mending.omitted).await?;
        }
        if moment == Moment::BeforeRun
            && self.trigger == Trigger::Message
            && let Some(quotes) = self.recall(&mut loaded, seat.window, false).await?
        {
            self.append("custom_message", quotes.payload(), |_| {}).await?;
        }
        loop {
            self.let_hooks_change_prompt(&mut loaded, seat.window).await?;
            match self.request(seat, loaded, &mending).await {
                Err(AgentError::Model(error)) if self.draft.lock().is_blank() => {
                    self.mend(error, seat, &mut mending).await?
                }
                Ok(_) if !self.draft.lock().has_answer() => return Err(AgentError::EmptyReply),
                Ok(asked) => return self.keep_mended(mending).await.map(|()| asked),
                failed => return failed,
            }
            loaded = self.load_turn(seat, &mending.omitted).await?;
        }
    }

    /// Says once if `AGENTS.md` does not fit.
    async fn greet(&self, loaded: &Loaded, window: Window) -> Result<(), AgentError> {
        let (size, limit) = (tokens::estimate(&loaded.instructions), Loaded::instructions_limit(window));
        if size > limit && *loaded.own("instructionsCutTo") != limit {
            self.update_entry(move |entry| entry.remember("instructionsCutTo", limit.into())).await?;
            let cause = format!(
                "AGENTS.md is about {size} tokens, and the system prompt may take only {limit} of this model's {}",
                window.tokens
            );
            self.notice(&format!(
                "{cause}, so its middle is left out. Shorten AGENTS.md, or raise the model's contextWindow."
            ))
            .await?;
        }
        Ok(())
    }

    pub(crate) fn thinking(&self, loaded: &Loaded) -> Thinking {
        let level = loaded.row.listing.thinking_level.as_deref().and_then(Thinking::parse);
        self.thinking.or(level).unwrap_or(self.settings.agents.defaults.thinking_default)
    }

    /// Fits it into `room` if need be.
    pub(crate) fn outgoing(&self, mut loaded: Loaded, window: Window, room: u64) -> Outgoing {
        let (planner, size, room_for_messages) = (self.planner(window), loaded.size, loaded.room_for_messages(room));
        let mut messages = loaded.take_messages();
        if planner.settings.enabled && size.measured > room {
            fit(&mut messages, room_for_messages);
        }
        let estimate = loaded.fixed + messages.iter().map(Message::tokens).sum::<u64>();
        let is_shortened = size.measured > room && estimate < size.estimated;
        let measured = if is_shortened { (estimate as f64 * loaded.ratio) as u64 } else { size.measured };
        // A long message matters more than the tools.
        let tools = if measured > room && size.measured > room && estimate > room { Vec::new() } else { loaded.tools };
        Outgoing {
            system_prompt: loaded.system_prompt,
            messages,
            tools,
            projection: loaded.assembled.projection,
            estimate,
            measured,
        }
    }

    async fn request(&self, seat: &Seat, loaded: Loaded, mending: &Mending) -> Result<Asked, AgentError> {
        let planner = self.planner(seat.window);
        let (budget, size, of_tools) = (planner.budget, loaded.size, tool_tokens(&loaded.tools));
        // An engine that owns compaction answers for the size, until the provider has refused it.
        let is_unchecked =
            planner.engine_owns_compaction && loaded.is_engines_to_fit() && mending.room.is_none() && !seat.is_stand_in;
        let room = if is_unchecked { u64::MAX } else { mending.room.unwrap_or(u64::MAX).min(budget.room()) };
        let thinking =
            if mending.omitted.contains_key(REASONING_REFUSED) { Thinking::Off } else { self.thinking(&loaded) };
        let turn = self.runners_turn(seat, &loaded, false);
        let Outgoing { system_prompt, mut messages, tools, projection, mut estimate, measured } =
            self.outgoing(loaded, seat.window, room);
        if messages.last().is_none_or(|last| last.role() == Role::Assistant && last.calls().next().is_none()) {
            estimate += messages.push_mut(Message::user(GO_ON)).tokens();
        }
        let needed = estimate - of_tools;
        if seat.window.known && planner.settings.enabled && !is_unchecked && needed > budget.window {
            return Err(AgentError::NoRoom { needed, window: budget.window });
        }

        // Providers refuse a request whose prompt and output limit together pass the window.
        let free = budget.window.saturating_sub(measured.min(room).min(budget.room())) * 3 / 4;
        let max_output = seat.model.info().usual_output(seat.window).map(|limit| limit.min(free).max(1));
        let request = Request {
            tools: &tools,
            max_output,
            thinking,
            projection: projection.as_ref(),
            turn: turn.as_ref(),
            ..Request::new(&system_prompt, &messages)
        };
        // A failed attempt may have left a few characters that were held back.
        self.draft.lock().restart();
        let mut on_delta = |delta: Delta| {
            self.draft.lock().add(delta);
            self.host.draft_grew();
        };
        let streamed = self.cancel.run_until_cancelled(seat.model.stream(request, &mut on_delta)).await;
        Ok(Asked {
            finish: streamed.ok_or(AgentError::Cancelled)??,
            estimate,
            measured,
            context_bytes: size.context_bytes,
        })
    }
}
