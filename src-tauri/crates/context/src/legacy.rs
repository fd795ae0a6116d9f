use async_trait::async_trait;
use creel_models::ModelError;
use creel_session::text::abridge;
use creel_session::{Event, tokens};

use crate::budget::Budget;
use crate::checkpoint::Span;
use crate::cut::first_kept;
use crate::engine::{Assembled, Checkpoint, CompactRequest, ContextEngine, Conversation, EngineInfo};
use crate::ledger::{LEDGER_TOKENS, Ledger, split_ledger};
use crate::recall::without_recalled;
use crate::summariser::Summariser;

/// Many models refuse a larger limit, and no summary needs one.
const LONGEST_SUMMARY: u64 = 4000;

/// The default engine: the last summary and everything after its cut, as they are.
pub struct Legacy;

#[async_trait]
impl ContextEngine for Legacy {
    fn info(&self) -> EngineInfo {
        EngineInfo { id: "legacy", owns_compaction: false, recalls: false }
    }

    async fn assemble(&self, conversation: Conversation, _: Budget) -> Assembled {
        let estimated_tokens = conversation.tokens();
        let messages = conversation.opening().into_iter().chain(conversation.messages).collect();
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
        let (earlier, _) = split_ledger(&conversation.checkpoint.as_ref().map(Event::text).unwrap_or_default());
        let (leaving, tail) = conversation.messages.split_at(cut);
        let messages = &without_recalled(leaving);
        let span = Span { earlier_summary: &earlier, messages, next: tail.first(), settings: request.settings };
        let rules = match abridge(request.standing_rules.trim(), request.budget.checkpoint / 3) {
            rules if rules.is_empty() => String::new(),
            rules => format!("\n\n## Rules from AGENTS.md that still apply\n{rules}"),
        };
        let room = request.budget.checkpoint.saturating_sub(tokens::estimate(&rules) + tokens::PER_MESSAGE);
        let ledger = Ledger::of(conversation, cut, request.settings);
        let names = |summary: &str, room| ledger.section(summary, tail, room, &tokens::estimate);
        let ledger_room = tokens::estimate(&names("", LEDGER_TOKENS.min(room / 3)));
        let (whole_room, room) = (room, room - ledger_room);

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
        // The ledger also gets what the summary left unused.
        let ledger_room =
            whole_room.saturating_sub(tokens::estimate(&summary)).min(whole_room / 2).clamp(ledger_room, LEDGER_TOKENS);
        Ok(Some(Checkpoint {
            ledger: ledger.to_stored(),
            summary: format!("{summary}{rules}{}", names(&summary, ledger_room)),
            first_kept_id: conversation.ids.get(cut).cloned(),
            without_model,
        }))
    }
}
