//! The built-in summariser. What does not fit one request is read in stages, each of which
//! distils the summary so far together with the next part.

use std::collections::VecDeque;

use creel_models::{Delta, ModelError, Request};
use creel_session::text::abridge;
use creel_session::{Message, Role, tokens};

use crate::engine::CompactRequest;
use crate::render::{Detail, passages};

const SYSTEM_PROMPT: &str = include_str!("prompts/summariser.md");
const TASK: &str = include_str!("prompts/summary.md");
/// A long chat moved to a small local model must not take hours, so detail gives way instead.
const MAX_STAGES: u64 = 8;
const SMALLEST_STAGE: u64 = 128;
const INSTRUCTION_TOKENS: u64 = 400;
const DETAILS: [Detail; 4] = [
    Detail { talk: u64::MAX, tools: 500 },
    Detail { talk: 1000, tools: 60 },
    Detail { talk: 300, tools: 0 },
    Detail { talk: 80, tools: 0 },
];

pub(crate) async fn summarise(request: &CompactRequest<'_>, messages: &[Message]) -> Result<String, ModelError> {
    let budget = request.budget;
    let limit = budget.checkpoint.min(request.model.info().max_output.unwrap_or(u64::MAX));
    let mut task = format!("{TASK}Use at most {} words.", (limit / 2).min(1500));
    if let Some(instructions) = request.instructions.filter(|text| !text.trim().is_empty()) {
        task += &format!("\n\nThe user asks this of the summary: {}", abridge(instructions, INSTRUCTION_TOKENS));
    }
    // A stage also holds the summary so far and the one being written; a fifth is left for the
    // estimate's error.
    let fixed = 2 * limit + tokens::estimate(SYSTEM_PROMPT) + tokens::estimate(&task);
    let mut room = (budget.window.saturating_sub(fixed) * 4 / 5).max(SMALLEST_STAGE);

    let earlier = request.conversation.checkpoint.as_ref().map(|checkpoint| checkpoint.text());
    let (mut unread, complete) = material(messages, room * MAX_STAGES * 7 / 8);
    let mut summary = earlier.clone().unwrap_or_default();
    if tokens::estimate(&summary) > limit {
        unread.push_front(format!("[Earlier summary]: {}\n", abridge(&std::mem::take(&mut summary), 2 * room)));
    }

    let mut step = 1;
    while !unread.is_empty() {
        let left = unread.iter().map(|passage| tokens::estimate(passage)).sum::<u64>().div_ceil(room);
        (request.progress)(step, step - 1 + left as usize);
        let stage = take_stage(&mut unread, room);
        match distil(request, &summary, &stage.concat(), &task, limit).await {
            Ok(distilled) if distilled.is_empty() => return Ok(digest(earlier.as_deref(), messages, limit)),
            Ok(distilled) => (summary, step) = (abridge(&distilled, limit).into_owned(), step + 1),
            Err(ModelError::Overflow(_)) if room / 2 >= SMALLEST_STAGE => {
                room = room.min(tokens::estimate(&stage.concat())) / 2;
                room = room.max(SMALLEST_STAGE / 2);
                stage.into_iter().rev().for_each(|passage| unread.push_front(passage));
            }
            Err(error) => return Err(error),
        }
    }
    if summary.is_empty() {
        return Ok(digest(None, messages, limit));
    }
    if !complete || request.conversation.left_out > 0 {
        summary += "\n\n[Older messages were too many to summarise for this model. They are still stored.]";
    }
    Ok(summary)
}

/// The passages in the most detail that fits `room`, and whether the oldest are among them.
fn material(messages: &[Message], room: u64) -> (VecDeque<String>, bool) {
    let mut newest = VecDeque::new();
    for detail in DETAILS {
        let all = passages(messages, detail);
        let (count, mut spent) = (all.len(), 0);
        newest = all
            .into_iter()
            .rev()
            .take_while(|passage| {
                spent += tokens::estimate(passage);
                spent <= room
            })
            .collect();
        newest.make_contiguous().reverse();
        if newest.len() == count {
            return (newest, true);
        }
    }
    (newest, false)
}

/// The next passages that fit `room`. One that is larger by itself is read in pieces.
fn take_stage(unread: &mut VecDeque<String>, room: u64) -> Vec<String> {
    let (mut stage, mut spent) = (Vec::new(), 0);
    while let Some(mut passage) = unread.pop_front() {
        spent += tokens::estimate(&passage);
        if spent > room {
            let fits = if stage.is_empty() { tokens::bytes_within(passage.bytes(), room) } else { 0 };
            unread.push_front(passage.split_off(passage.floor_char_boundary(fits)));
            stage.push(passage);
            break;
        }
        stage.push(passage);
    }
    stage
}

async fn distil(
    request: &CompactRequest<'_>,
    so_far: &str,
    stage: &str,
    task: &str,
    limit: u64,
) -> Result<String, ModelError> {
    let earlier =
        if so_far.is_empty() { String::new() } else { format!("<earlier-summary>\n{so_far}\n</earlier-summary>\n\n") };
    let prompt = [Message::user(&format!("{earlier}<conversation>\n{stage}</conversation>\n\n{task}"))];
    let mut summary = String::new();
    let mut collect = |delta: Delta| {
        if let Delta::Text(text) = delta {
            summary.push_str(text);
        }
    };
    let ask = Request { system_prompt: SYSTEM_PROMPT.trim_end(), messages: &prompt, max_output: Some(limit) };
    request.model.stream(ask, &mut collect).await?;
    // Some servers leave a model's reasoning in its answer.
    let answer = summary
        .trim()
        .strip_prefix("<think>")
        .map_or(&*summary, |rest| rest.split_once("</think>").unwrap_or_default().1);
    Ok(answer.trim().into())
}

/// An empty summary is never stored: the earlier one and the user's own words stand in.
fn digest(earlier: Option<&str>, messages: &[Message], limit: u64) -> String {
    const QUOTE_TOKENS: u64 = 120;
    let mut digest = earlier.map(|summary| format!("{}\n\n", abridge(summary, limit / 2))).unwrap_or_default();
    digest += "[The model wrote no summary. These are the user's latest messages before this point.]\n";
    let mut spent = tokens::estimate(&digest);
    let said = messages.iter().rev().filter(|message| message.role() == Role::User);
    let quotes = said.map(|message| format!("- {}\n", abridge(&message.text(), QUOTE_TOKENS)));
    let fitting: Vec<_> = quotes
        .take_while(|quote| {
            spent += tokens::estimate(quote);
            spent <= limit
        })
        .collect();
    digest.extend(fitting.into_iter().rev());
    digest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn detail_gives_way_before_old_messages_do() {
        let messages: Vec<_> = (0..20).map(|n| Message::user(&format!("note{n} {}", "word ".repeat(900)))).collect();
        let (passages, complete) = material(&messages, 2500);
        assert!(complete && passages[0].contains("note0 "));
        let (passages, complete) = material(&messages, 500);
        assert!(!complete && passages.back().unwrap().contains("note19 "));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn stages_fit_and_lose_nothing(passages in prop::collection::vec("[a 字🌱]{1,300}", 1..10), room in 64u64..400) {
            let (mut unread, mut read) = (VecDeque::from(passages.clone()), String::new());
            while !unread.is_empty() {
                let stage = take_stage(&mut unread, room).concat();
                prop_assert!(!stage.is_empty() && tokens::estimate(&stage) <= room);
                read += &stage;
            }
            prop_assert_eq!(read, passages.concat());
        }
    }
}
