//! Gets one reply out of one model, mending whatever in the history it refuses.

use creel_config::Thinking;
use creel_context::{Moment, fit};
use creel_models::{Counts, Delta, Finish, ModelError, Request, Window};
use creel_session::{Message, Part, Role, tokens};
use serde_json::json;

use crate::chat::{AgentError, Chat, Seat, remember};
use crate::load::Loaded;

const OVERFLOW_RETRIES: u32 = 3;
/// In base64 characters. Pictures above it are the first suspects when one is refused.
const LARGE_IMAGE: usize = 4 << 20;
/// Servers differ on a history that ends in the assistant's own words, so it never does.
const GO_ON: &str = "[Your last reply was cut short. Answer again.]";

pub(crate) struct Asked {
    pub finish: Finish,
    /// Of the request, by estimate alone.
    pub estimate: u64,
    pub measured: u64,
    pub context_bytes: u64,
}

/// What has been tried for this reply.
#[derive(Default)]
struct Mending {
    overflows: u32,
    /// A limit below the usual one, after an overflow.
    room: Option<u64>,
    without_thinking: bool,
}

impl Chat<'_> {
    pub(crate) async fn ask(&self, seat: &mut Seat, moment: Moment) -> Result<Asked, AgentError> {
        let model = seat.model.info().id.clone();
        let mut loaded = self.load(&model, seat.window).await?;
        if moment == Moment::BeforeRun {
            self.greet(&loaded, seat.window).await?;
        }
        if self.compact_if_due(seat, &loaded, moment).await? {
            loaded = self.load(&model, seat.window).await?;
        }
        let mut mending = Mending::default();
        loop {
            let size = loaded.size;
            match self.request(seat, loaded, &mending).await {
                Err(AgentError::Model(error)) if self.draft.lock().is_blank() => {
                    self.mend(error, seat, size.measured, &mut mending).await?
                }
                asked => return asked,
            }
            loaded = self.load(&model, seat.window).await?;
        }
    }

    /// Hands the engine the new message, and says once if `AGENTS.md` does not fit.
    async fn greet(&self, loaded: &Loaded, window: Window) -> Result<(), AgentError> {
        let is_new = |last: &&Message| last.0["idempotencyKey"] == crate::inbox::user_key(self.run_id);
        if let Some(asked) = loaded.conversation.messages.last().filter(is_new) {
            self.engine.ingest(asked).await;
        }
        let (size, limit) = (tokens::estimate(&loaded.instructions), Loaded::instructions_limit(window));
        if size > limit && *loaded.own("instructionsCutTo") != limit {
            self.update_entry(move |entry| remember(entry, "instructionsCutTo", limit.into())).await?;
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
        level.unwrap_or(self.settings.agents.defaults.thinking_default)
    }

    async fn request(&self, seat: &Seat, loaded: Loaded, mending: &Mending) -> Result<Asked, AgentError> {
        let planner = self.planner(seat.window);
        let (budget, size) = (planner.budget, loaded.size);
        let room = mending.room.unwrap_or(u64::MAX).min(budget.room());
        let thinking = if mending.without_thinking { Thinking::Off } else { self.thinking(&loaded) };
        let room_for_messages = loaded.room_for_messages(room);
        let mut assembled = self.engine.assemble(loaded.conversation, budget).await;
        let system_prompt = assembled.system_prompt_addition.map(|addition| addition + "\n\n").unwrap_or_default()
            + &loaded.system_prompt;
        let messages = &mut assembled.messages;
        if planner.settings.enabled && size.measured > room {
            fit(messages, room_for_messages);
        }
        if messages.last().is_none_or(|last| last.role() == Role::Assistant && last.calls().next().is_none()) {
            messages.push(Message::user(GO_ON));
        }
        let estimate = loaded.fixed + messages.iter().map(Message::tokens).sum::<u64>();
        let measured = if estimate < size.estimated { (estimate as f64 * loaded.ratio) as u64 } else { size.measured };
        // A long message matters more than the tools.
        let tools = if measured > room && size.measured > room && estimate > room { &[][..] } else { &loaded.tools };
        let needed = tokens::estimate(&system_prompt) + estimate - loaded.fixed;
        if seat.window.known && planner.settings.enabled && needed > budget.window {
            return Err(AgentError::NoRoom { needed, window: budget.window });
        }

        // Providers refuse a request whose prompt and output limit together pass the window.
        let free = budget.window.saturating_sub(measured.min(room)) * 3 / 4;
        let max_output = seat.model.info().usual_output(seat.window).map(|limit| limit.min(free).max(1));
        let request = Request { tools, max_output, thinking, ..Request::new(&system_prompt, messages) };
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

    /// Changes what the next request holds, or gives the error back if nothing is left to change.
    async fn mend(
        &self,
        error: ModelError,
        seat: &mut Seat,
        measured: u64,
        mending: &mut Mending,
    ) -> Result<(), AgentError> {
        if !matches!(error, ModelError::Overflow { .. } | ModelError::Image(_) | ModelError::Reasoning(_)) {
            return Err(error.into());
        }
        let mut loaded = self.load(&seat.model.info().id, seat.window).await?;
        let last_id = json!(loaded.conversation.ids.last());
        let parts = loaded.conversation.messages.iter().flat_map(Message::parts);
        let largest_image =
            parts.filter_map(|part| if let Part::Image { data, .. } = part { Some(data.len()) } else { None }).max();
        // A request that is too large in bytes, with no token count, is about its pictures.
        let is_about_images = matches!(error, ModelError::Image(_))
            || (matches!(error, ModelError::Overflow { counts: Counts { attempted: None, limit: None }, .. })
                && largest_image > Some(LARGE_IMAGE));
        match (&error, largest_image) {
            (_, Some(largest)) if is_about_images => {
                let refused = json!({"at": last_id, "over": if largest > LARGE_IMAGE { LARGE_IMAGE } else { 0 }});
                self.update_entry(|entry| remember(entry, "imagesRefused", refused)).await?;
                self.notice(&format!(
                    "{} The picture is left out of requests from now on; it is still stored.",
                    ModelError::Image(error.detail().into())
                ))
                .await
            }
            (ModelError::Reasoning(_), _) if !mending.without_thinking => {
                mending.without_thinking = true;
                self.update_entry(|entry| remember(entry, "reasoningRefusedAt", last_id)).await.map(drop)
            }
            (ModelError::Overflow { counts, .. }, _)
                if mending.overflows < OVERFLOW_RETRIES && self.planner(seat.window).settings.enabled =>
            {
                mending.overflows += 1;
                let sent = mending.room.unwrap_or(u64::MAX).min(measured);
                mending.room = Some(sent * 2 / 3);
                if let Some(limit) = counts.limit.filter(|&limit| limit < seat.window.tokens) {
                    self.host.window_learned(seat.model.info(), limit);
                    seat.window = Window::or_unknown(Some(limit));
                    loaded = self.load(&seat.model.info().id, seat.window).await?;
                }
                loaded.size.measured =
                    counts.attempted.unwrap_or(measured.max(self.planner(seat.window).budget.threshold() + 1));
                self.compact_if_due(seat, &loaded, Moment::Overflow).await.map(drop)
            }
            _ => Err(error.into()),
        }
    }
}
