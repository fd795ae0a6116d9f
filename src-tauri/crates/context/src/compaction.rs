//! The built-in compaction: a cut, and a checkpoint that stands for what lies before it.

use async_trait::async_trait;
use creel_config::Compaction;
use creel_models::{Model, ModelError};
use creel_session::text::abridge;
use creel_session::{Event, Message, tokens};

use crate::budget::Budget;
use crate::checkpoint::Span;
use crate::conversation::Conversation;
use crate::cut::first_kept;
use crate::ledger::{LEDGER_TOKENS, Ledger, split_ledger};
use crate::planner::Reason;
use crate::recall::without_recalled;
use crate::summariser::Summariser;

/// Many models refuse a larger limit, and no summary needs one.
const LONGEST_SUMMARY: u64 = 4000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    /// About this many tokens of the newest messages.
    Recent(u64),
    /// At most this many of the newest messages.
    Last(usize),
    Nothing,
}

#[derive(Clone, Copy)]
pub struct CompactRequest<'a> {
    pub conversation: &'a Conversation,
    pub budget: Budget,
    pub reason: Reason,
    pub keep: Keep,
    /// What the user wants the summary to dwell on.
    pub instructions: Option<&'a str>,
    pub settings: &'a Compaction,
    /// The sections of `AGENTS.md` to repeat after the summary.
    pub standing_rules: &'a str,
    /// Or why there is none.
    pub model: Result<&'a dyn Model, &'a str>,
    /// Is asked before the model.
    pub source: Option<&'a dyn SummarySource>,
    /// A request to the same model waits for this compaction.
    pub precedes_a_turn: bool,
    /// Called before each request to the model, with its number and their count.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

#[derive(Debug)]
pub struct Checkpoint {
    pub summary: String,
    /// Absent when no message is kept.
    pub first_kept_id: Option<String>,
    /// Why it was made without a model, if it was.
    pub without_model: Option<String>,
    /// The ledger's scores, for the next compaction to go on from.
    pub ledger: String,
    /// The id of the session to go on in.
    pub successor: Option<String>,
}

/// What a compaction is about to take out of the context.
#[derive(Clone, Copy)]
pub struct Leaving<'a> {
    pub messages: &'a [Message],
    pub earlier_summary: &'a str,
    pub first_kept_id: Option<&'a str>,
    pub tokens_before: u64,
    pub settings: &'a Compaction,
    pub instructions: Option<&'a str>,
}

pub enum Offer {
    None,
    Cancel,
    /// In place of the model's.
    Summary(String),
    /// To be stored as it is, with the usual cut unless it names another.
    Checkpoint {
        summary: String,
        first_kept_id: Option<String>,
    },
}

#[async_trait]
pub trait SummarySource: Send + Sync {
    async fn offer(&self, leaving: &Leaving<'_>) -> Offer;
}

impl Checkpoint {
    /// One that a plugin or the user wrote.
    pub fn given(
        conversation: &Conversation,
        settings: &Compaction,
        summary: String,
        first_kept_id: Option<String>,
    ) -> Self {
        let ledger = Ledger::of(conversation, conversation.cut_at(first_kept_id.as_deref()), settings).to_stored();
        Self { summary, first_kept_id, without_model: None, ledger, successor: None }
    }
}

/// `None` when there is nothing to compact.
pub async fn summarise(request: CompactRequest<'_>) -> Result<Option<Checkpoint>, ModelError> {
    let conversation = request.conversation;
    let cut = first_kept(&conversation.messages, request.keep);
    // A summary written for a larger window can be too long by itself.
    let oversized = conversation.checkpoint.as_ref().is_some_and(|old| old.tokens() > 2 * request.budget.checkpoint);
    if cut == 0 && !oversized {
        return Ok(None);
    }
    let (earlier, _) = split_ledger(&conversation.checkpoint.as_ref().map(Event::text).unwrap_or_default());
    let (leaving, tail) = conversation.messages.split_at(cut);
    let messages = &without_recalled(leaving);
    let first_kept_id = conversation.ids.get(cut).cloned();
    let leaving = Leaving {
        messages,
        earlier_summary: &earlier,
        first_kept_id: first_kept_id.as_deref(),
        tokens_before: conversation.tokens(),
        settings: request.settings,
        instructions: request.instructions,
    };
    let offer = match request.source {
        Some(source) => source.offer(&leaving).await,
        None => Offer::None,
    };
    let offered = match offer {
        Offer::None => None,
        Offer::Cancel => return Ok(None),
        Offer::Summary(summary) => Some(summary),
        Offer::Checkpoint { summary, first_kept_id: named } => {
            let first_kept_id = named.filter(|id| conversation.ids.contains(id)).or(first_kept_id);
            return Ok(Some(Checkpoint::given(conversation, request.settings, summary, first_kept_id)));
        }
    };
    let span = Span { earlier_summary: &earlier, messages, next: tail.first(), settings: request.settings };
    let rules = match abridge(request.standing_rules.trim(), request.budget.checkpoint / 3) {
        rules if rules.is_empty() => String::new(),
        rules => format!("\n\n## Rules from AGENTS.md that still apply\n{rules}"),
    };
    let room = request.budget.checkpoint.saturating_sub(tokens::estimate(&rules) + tokens::PER_MESSAGE);
    let (ledger, mut ledger_room) = (Ledger::of_span(conversation, cut, request.settings), LEDGER_TOKENS.min(room / 3));
    if conversation.backlog.is_none() {
        ledger_room = tokens::estimate(&ledger.section("", tail, ledger_room, &tokens::estimate));
    }
    let (whole_room, room) = (room, room - ledger_room);

    let appendix = span.appendix(room / 2);
    let limit = (room.saturating_sub(tokens::estimate(&appendix)) * 4 / 5).min(LONGEST_SUMMARY);
    let written = match (offered, request.model) {
        (Some(summary), _) => Ok(summary),
        (_, Ok(model)) => match (Summariser { request: &request, span, model, limit }).run().await {
            // The turn that waits for this would fail the same way, and the context would be poorer for nothing.
            Err(error @ (ModelError::Unreachable { .. } | ModelError::Key(_))) if request.precedes_a_turn => {
                return Err(error);
            }
            Err(error) => Err(error.to_string()),
            Ok(summary) => summary.ok_or_else(|| "The model wrote no usable summary.".into()),
        },
        (_, Err(why)) => Err(why.to_owned()),
    };
    let (summary, without_model) = match written {
        Ok(summary) => (span.finish(&summary, &appendix, room), None),
        Err(why) => (span.digest(room.min(LONGEST_SUMMARY)), Some(why)),
    };
    let ledger = ledger.with_backlog(conversation, cut);
    // The ledger also gets what the summary left unused.
    let ledger_room =
        whole_room.saturating_sub(tokens::estimate(&summary)).min(whole_room / 2).clamp(ledger_room, LEDGER_TOKENS);
    Ok(Some(Checkpoint {
        ledger: ledger.to_stored(),
        summary: format!("{summary}{rules}{}", ledger.section(&summary, tail, ledger_room, &tokens::estimate)),
        first_kept_id,
        without_model,
        successor: None,
    }))
}
