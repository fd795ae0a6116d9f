use async_trait::async_trait;
use creel_models::ModelError;
use creel_session::text::abridge;
use creel_session::{Event, tokens};

use crate::budget::Budget;
use crate::checkpoint::Span;
use crate::cut::first_kept;
use crate::engine::{Assembled, Checkpoint, CompactRequest, ContextEngine, Conversation, EngineInfo};
use crate::summariser::Summariser;

/// Many models refuse a larger limit, and no summary needs one.
const LONGEST_SUMMARY: u64 = 4000;

/// The default engine: the last summary and everything after its cut, as they are.
pub struct Legacy;

#[async_trait]
impl ContextEngine for Legacy {
    fn info(&self) -> EngineInfo {
        EngineInfo { id: "legacy", owns_compaction: false }
    }

    async fn assemble(&self, conversation: Conversation, _: Budget) -> Assembled {
        let estimated_tokens = conversation.tokens();
        let summary = conversation.checkpoint.and_then(Event::into_message);
        let messages = summary.into_iter().chain(conversation.messages).collect();
        Assembled { messages, estimated_tokens, system_prompt_addition: None }
    }

    async fn compact(&self, request: CompactRequest<'_>) -> Result<Option<Checkpoint>, ModelError> {
        let conversation = request.conversation;
        let cut = first_kept(&conversation.messages, request.keep);
        // A summary written for a larger window can be too long by itself.
        let oversized =
            conversation.checkpoint.as_ref().is_some_and(|old| old.tokens() > 2 * request.budget.checkpoint);
        if cut == 0 && !oversized {
            return Ok(None);
        }
        let earlier = conversation.checkpoint.as_ref().map(Event::text).unwrap_or_default();
        let (messages, next) = (&conversation.messages[..cut], conversation.messages.get(cut));
        let span = Span { earlier_summary: &earlier, messages, next, settings: request.settings };
        let rules = match abridge(request.standing_rules.trim(), request.budget.checkpoint / 3) {
            rules if rules.is_empty() => String::new(),
            rules => format!("\n\n## Rules from AGENTS.md that still apply\n{rules}"),
        };
        let room = request.budget.checkpoint.saturating_sub(tokens::estimate(&rules) + tokens::PER_MESSAGE);

        let appendix = span.appendix(room / 2);
        let limit = (room.saturating_sub(tokens::estimate(&appendix)) * 4 / 5).min(LONGEST_SUMMARY);
        let written = match request.model {
            Ok(model) => match (Summariser { request: &request, span, model, limit }).run().await {
                // The turn that waits for this would fail the same way, and the context would be poorer for nothing.
                Err(error @ (ModelError::Unreachable { .. } | ModelError::Key(_))) if request.precedes_a_turn => {
                    return Err(error);
                }
                Err(error) => Err(error.to_string()),
                Ok(summary) => summary.ok_or_else(|| "The model wrote no usable summary.".into()),
            },
            Err(why) => Err(why.to_owned()),
        };
        let (summary, without_model) = match written {
            Ok(summary) => (span.finish(&summary, &appendix, room), None),
            Err(why) => (span.digest(room.min(LONGEST_SUMMARY)), Some(why)),
        };
        Ok(Some(Checkpoint {
            summary: summary + &rules,
            first_kept_id: conversation.ids.get(cut).cloned(),
            without_model,
        }))
    }
}
