//! A conversation within a budget that the caller chose, as if what does not fit had been compacted
//! without a model. No provider stands behind such a budget, so it is counted by a real tokenizer.

use creel_config::Compaction;
use creel_session::text::abridge;
use creel_session::{Event, Message, Part, tokens};
use serde_json::json;

use crate::conversation::Conversation;
use crate::cut::allowed_cuts;
use crate::ledger::{LEDGER_TOKENS, Ledger, split_ledger};
use crate::recall::Block;

/// Recall leaves room for so many of the last messages, if they take no more than a quarter.
const RECENT_MESSAGES: usize = 6;
/// For the line that opens a history which starts with a reply, or stands in for a missing result.
const FILLER: u64 = 12;
/// The tokenizer's time grows with the square of an unbroken run, so it gets pieces.
const PIECE_BYTES: usize = 2048;

/// In o200k tokens. The first call loads the vocabulary.
pub fn exact_tokens(mut text: &str) -> u64 {
    let mut count = 0;
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        count += tiktoken_rs::o200k_base_singleton().count_ordinary(piece) as u64 + u64::from(!rest.is_empty());
        text = rest;
    }
    count
}

fn cost(message: &Message) -> u64 {
    let of_part = |part| match part {
        Part::Text(text) | Part::Thinking(text) => exact_tokens(text),
        Part::ToolCall { id, name, arguments } => exact_tokens(&format!("{id} {name} {arguments}")) + FILLER,
        Part::Image { .. } => tokens::PER_IMAGE,
    };
    tokens::PER_MESSAGE + message.parts().map(of_part).sum::<u64>()
}

fn opening_cost(conversation: &Conversation) -> u64 {
    conversation.opening().as_ref().map_or(FILLER, cost)
}

fn set_summary(conversation: &mut Conversation, summary: &str) {
    let checkpoint = Event(json!({"type": "compaction", "summary": summary.trim()}));
    conversation.checkpoint = Some(checkpoint).filter(|_| !summary.trim().is_empty());
}

pub struct Squeeze<'a> {
    pub budget: u64,
    pub settings: &'a Compaction,
    /// The conversation ends in a new message, which stays whole.
    pub has_request: bool,
}

impl Squeeze<'_> {
    /// `recall` is given the index of the first message that is sure to be kept, and its room. The
    /// outer `None` means that the new message is too large by itself.
    pub fn apply<E>(
        &self,
        conversation: &mut Conversation,
        mut recall: Option<impl FnMut(&Conversation, usize, u64) -> Result<Option<Block>, E>>,
    ) -> Result<Option<Option<Block>>, E> {
        let (count, allowed) = (conversation.messages.len(), allowed_cuts(&conversation.messages));
        // The cuts that the budget allows, the latest first, each with the cost of what it keeps.
        let (mut cuts, mut kept) = (Vec::from_iter((!self.has_request).then_some((count, 0))), 0);
        for (at, message) in conversation.messages.iter().enumerate().rev() {
            kept += if message.tokens() > self.budget.saturating_mul(16) { message.tokens() } else { cost(message) };
            if kept > self.budget {
                break;
            }
            cuts.extend((allowed[at] || (self.has_request && at + 1 == count)).then_some((at, kept)));
        }
        let Some(&least) = cuts.first() else { return Ok(None) };
        let widest =
            |room: u64, from: usize| *cuts.iter().rfind(|cut| cut.1 <= room && cut.0 >= from).unwrap_or(&least);
        let mut recall_before = |conversation: &Conversation, cut, room| {
            recall.as_mut().map_or(Ok(None), |recall| recall(conversation, cut, room))
        };

        if let Some((0, all)) = cuts.last()
            && let Some(left) = self.budget.checked_sub(all + opening_cost(conversation))
        {
            return recall_before(conversation, 0, left).map(Some);
        }
        let (ledger, spare) = (Ledger::of(conversation, count, self.settings), self.budget - least.1);
        let (summary, _) = split_ledger(&conversation.checkpoint.as_ref().map(Event::text).unwrap_or_default());
        let mut summary = abridge(&summary, spare / 8).into_owned();
        set_summary(conversation, &summary);
        if opening_cost(conversation) > spare / 2 {
            (summary, conversation.pinned, conversation.checkpoint) = Default::default();
        }
        let with_names = |conversation: &mut Conversation, cut: usize, room: u64| {
            let names = ledger.section(&summary, &conversation.messages[cut..], room.min(LEDGER_TOKENS), &exact_tokens);
            set_summary(conversation, &format!("{summary}{names}"));
            opening_cost(conversation)
        };

        let recent = widest(least.1 + spare / 4, count.saturating_sub(RECENT_MESSAGES + usize::from(self.has_request)));
        let opening = with_names(conversation, recent.0, spare / 4);
        let block = recall_before(conversation, recent.0, self.budget.saturating_sub(opening + recent.1))?;
        let left = self.budget.saturating_sub(block.as_ref().map_or(0, |block| cost(&block.message())));
        let (cut, kept) = widest(left.saturating_sub(opening), 0);
        // A longer tail shows more names, and leaves the ledger what the next message would not fit in.
        let mut room = left.saturating_sub(kept);
        while let over @ 1.. = (with_names(conversation, cut, room) + kept).saturating_sub(left)
            && room > 0
        {
            room = room.min(LEDGER_TOKENS).saturating_sub(over.max(8));
        }
        conversation.messages.drain(..cut);
        conversation.ids.drain(..cut);
        Ok(Some(block))
    }
}
