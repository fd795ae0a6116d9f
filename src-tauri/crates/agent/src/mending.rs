//! What to change when a provider refuses a request, so that no stored history can wedge a chat.

use creel_context::Moment;
use creel_models::{Counts, ModelError, Window};
use creel_session::{Message, Part};
use serde_json::{Map, Value, json};

use crate::chat::{AgentError, Chat, Seat};
use crate::load::{IMAGES_REFUSED, Loaded, REASONING_REFUSED};

const OVERFLOW_RETRIES: u32 = 3;
/// In base64 characters. Pictures above it are the first suspects when one is refused.
const LARGE_IMAGE: usize = 4 << 20;
/// A stated limit below this is about something other than the window.
const SMALLEST_WINDOW: u64 = 1024;

/// What has been tried for one reply.
#[derive(Default)]
pub(crate) struct Mending {
    overflows: u32,
    /// A limit below the usual one, after an overflow.
    pub room: Option<u64>,
    /// What is left out on trial. It stays out only if the request then succeeds.
    pub omitted: Map<String, Value>,
    image_refusal: Option<String>,
}

fn largest_image(messages: &[Message]) -> Option<usize> {
    let parts = messages.iter().flat_map(Message::parts);
    parts.filter_map(|part| if let Part::Image { data, .. } = part { Some(data.len()) } else { None }).max()
}

fn has_signatures(messages: &[Message]) -> bool {
    let mut blocks = messages.iter().filter_map(|message| message.0["content"].as_array()).flatten();
    blocks.any(|block| block["thinkingSignature"].is_string() || block["thoughtSignature"].is_string())
}

impl Chat<'_> {
    /// Changes what the next request holds, or gives the error back if nothing is left to change.
    pub(crate) async fn mend(
        &self,
        error: ModelError,
        seat: &mut Seat,
        mending: &mut Mending,
    ) -> Result<(), AgentError> {
        use ModelError::{Image, Overflow, Reasoning, Rejected};
        if !matches!(error, Overflow { .. } | Image(_) | Reasoning(_) | Rejected(_)) {
            return Err(error.into());
        }
        let loaded = self.load_turn(seat, &mending.omitted).await?;
        let (messages, last_id) = (&loaded.conversation.messages, json!(loaded.conversation.ids.last()));
        let (image, may_omit_reasoning) = (largest_image(messages), !mending.omitted.contains_key(REASONING_REFUSED));
        match (&error, image) {
            (Reasoning(_), _) | (Rejected(_), _)
                if may_omit_reasoning && (matches!(error, Reasoning(_)) || has_signatures(messages)) =>
            {
                mending.omitted.insert(REASONING_REFUSED.into(), last_id);
            }
            // A request that is too large with no token count is too large in bytes.
            (Image(why) | Rejected(why), Some(size))
            | (Overflow { detail: why, counts: Counts { attempted: None, limit: None } }, Some(size @ LARGE_IMAGE..)) =>
            {
                let over = if size > LARGE_IMAGE { LARGE_IMAGE } else { 0 };
                mending.omitted.insert(IMAGES_REFUSED.into(), json!({"at": last_id, "over": over}));
                mending.image_refusal = Some(why.clone());
            }
            (Overflow { counts, .. }, _)
                if mending.overflows < OVERFLOW_RETRIES && self.planner(seat.window).settings.enabled =>
            {
                return self.make_room(*counts, loaded, seat, mending).await;
            }
            _ => return Err(error.into()),
        }
        Ok(())
    }

    async fn make_room(
        &self,
        counts: Counts,
        mut loaded: Loaded,
        seat: &mut Seat,
        mending: &mut Mending,
    ) -> Result<(), AgentError> {
        let measured = loaded.size.measured;
        mending.overflows += 1;
        mending.room = Some(mending.room.unwrap_or(u64::MAX).min(measured) * 2 / 3);
        if let Some(limit) = counts.limit.filter(|limit| (SMALLEST_WINDOW..seat.window.tokens).contains(limit)) {
            self.host.window_learned(seat.model.info(), limit);
            seat.window = Window::or_unknown(Some(limit));
            loaded = self.load_turn(seat, &mending.omitted).await?;
        }
        loaded.size.measured =
            counts.attempted.unwrap_or(measured.max(self.planner(seat.window).budget.threshold() + 1));
        self.compact_if_due(seat, &mut loaded, Moment::Overflow).await.map(drop)
    }

    /// The request has succeeded, so what was left out stays out.
    pub(crate) async fn keep_mended(&self, mending: Mending) -> Result<(), AgentError> {
        if !mending.omitted.is_empty() {
            self.update_entry(|entry| {
                mending.omitted.into_iter().for_each(|(name, value)| entry.remember(&name, value))
            })
            .await?;
        }
        match mending.image_refusal.map(ModelError::Image) {
            Some(refusal) => {
                self.notice(&format!("{refusal} The picture is left out of requests from now on; it is still stored."))
                    .await
            }
            None => Ok(()),
        }
    }
}
