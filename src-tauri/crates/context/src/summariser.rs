//! The built-in summariser. What does not fit one request is read in stages, each of which
//! distils the summary so far together with the next part.

use std::collections::VecDeque;
use std::time::Duration;

use creel_config::IdentifierPolicy;
use creel_models::{Delta, Model, ModelError, Request};
use creel_session::text::abridge;
use creel_session::{Message, StopReason, silent, tokens};

use crate::audit::{HEADINGS, faults};
use crate::checkpoint::Span;
use crate::compaction::CompactRequest;
use crate::render::{Detail, passages};

const SYSTEM_PROMPT: &str = include_str!("prompts/summariser.md");
const TASK: &str = include_str!("prompts/summary.md");
const SAFEGUARD: &str = include_str!("prompts/safeguard.md");
const MAX_AUDIT_RETRIES: u32 = 3;
/// A long chat moved to a small local model must not take hours, so detail gives way instead.
const MAX_STAGES: u64 = 8;
const SMALLEST_STAGE: u64 = 128;
const INSTRUCTION_TOKENS: u64 = 400;
const DETAILS: [Detail; 5] = [
    Detail { talk: u64::MAX, tools: 500 },
    Detail { talk: u64::MAX, tools: 60 },
    Detail { talk: 1000, tools: 60 },
    Detail { talk: 300, tools: 0 },
    Detail { talk: 80, tools: 0 },
];

pub(crate) struct Summariser<'a> {
    pub request: &'a CompactRequest<'a>,
    pub span: Span<'a>,
    pub model: &'a dyn Model,
    /// The most that the summary may take.
    pub limit: u64,
}

impl Summariser<'_> {
    /// `None` if the model wrote nothing worth keeping.
    pub async fn run(mut self) -> Result<Option<String>, ModelError> {
        let mut window = self.request.budget.window;
        self.limit = self.limit.min(self.model.info().max_output.unwrap_or(u64::MAX));
        loop {
            // A stage also holds the summary so far and the one being written; a fifth is left for
            // the estimate's error.
            let fixed = 2 * self.limit + tokens::estimate(SYSTEM_PROMPT) + tokens::estimate(&self.task());
            let room = (window.saturating_sub(fixed) * 4 / 5).max(SMALLEST_STAGE);
            let mut largest = 0;
            match self.in_stages(room, &mut largest).await {
                Err(ModelError::Overflow { counts, .. }) if room > SMALLEST_STAGE => {
                    // A stated limit is trusted once. After that the estimate is what is wrong.
                    window = counts.limit.filter(|&limit| limit < window).unwrap_or(window.min(largest + fixed) / 2);
                    self.limit = self.limit.min(window / 8);
                }
                done => return done,
            }
        }
    }

    fn task(&self) -> String {
        let settings = self.span.settings;
        let mut task = format!("{TASK}Use at most {} words.", (self.limit / 2).min(1500));
        if self.span.is_guarded() {
            task += &format!("\n\n{SAFEGUARD}{}", HEADINGS.join("\n"));
        }
        let about_names = match settings.identifier_policy {
            IdentifierPolicy::Strict => Some("Copy identifiers, such as hashes, paths, links and hosts, exactly."),
            IdentifierPolicy::Custom => settings.identifier_instructions.as_deref(),
            IdentifierPolicy::Off => None,
        };
        let wishes = [about_names, settings.custom_instructions.as_deref(), self.request.instructions];
        for wish in wishes.into_iter().flatten().filter(|wish| !wish.trim().is_empty()) {
            task += &format!("\n\n{}", abridge(wish, INSTRUCTION_TOKENS));
        }
        task
    }

    /// `largest` gets the size of the largest stage that was sent.
    async fn in_stages(&self, room: u64, largest: &mut u64) -> Result<Option<String>, ModelError> {
        let (mut unread, is_complete) = material(self.span.messages, room * MAX_STAGES * 7 / 8);
        let mut summary = self.span.earlier_summary.to_owned();
        if tokens::estimate(&summary) > self.limit || unread.is_empty() {
            unread.push_front(format!("[Earlier summary]: {}\n", abridge(&std::mem::take(&mut summary), 2 * room)));
        }
        for step in 1.. {
            let left = unread.iter().map(|passage| tokens::estimate(passage)).sum::<u64>().div_ceil(room);
            (self.request.progress)(step, step - 1 + left as usize);
            let stage = take_stage(&mut unread, room).concat();
            *largest = tokens::estimate(&stage).max(*largest);
            let distilled = match unread.is_empty() {
                true => self.audited(&summary, &stage).await?,
                false => self.distil(&summary, &stage, "").await?,
            };
            let Some(distilled) = distilled else { return Ok(None) };
            // The provider holds it to the limit by its own count, which the estimate may exceed.
            summary = abridge(&distilled, self.limit * 5 / 4).into_owned();
            if unread.is_empty() {
                break;
            }
        }
        if !is_complete || self.request.conversation.left_out > 0 {
            summary += "\n\n[The conversation was too long for this model to read in full. All of it is still stored.]";
        }
        Ok(Some(summary))
    }

    /// After the last retry, whatever is not empty is kept.
    async fn audited(&self, so_far: &str, stage: &str) -> Result<Option<String>, ModelError> {
        let guard = &self.span.settings.quality_guard;
        let retries =
            if self.span.is_guarded() && guard.enabled { guard.max_retries.min(MAX_AUDIT_RETRIES) } else { 0 };
        let mut best = self.distil(so_far, stage, "").await?;
        for _ in 0..retries {
            let found = faults(
                best.as_deref().unwrap_or_default(),
                &self.span.audited_identifiers(),
                &self.span.latest_request(),
            );
            if found.is_empty() {
                break;
            }
            let correction =
                format!("\n\nYour first attempt fell short. {}", abridge(&found.join(" "), self.limit / 2));
            best = self.distil(so_far, stage, &correction).await.ok().flatten().or(best);
        }
        Ok(best)
    }

    async fn distil(&self, so_far: &str, stage: &str, correction: &str) -> Result<Option<String>, ModelError> {
        let earlier = if so_far.is_empty() {
            String::new()
        } else {
            format!("<earlier-summary>\n{so_far}\n</earlier-summary>\n\n")
        };
        let prompt =
            [Message::user(&format!("{earlier}<conversation>\n{stage}</conversation>\n\n{}{correction}", self.task()))];
        let mut written = String::new();
        let mut collect = |delta: Delta| {
            if let Delta::Text(text) = delta {
                written.push_str(text);
            }
        };
        let silence = Duration::from_secs(self.span.settings.timeout_seconds.max(1));
        let ask = Request { max_output: Some(self.limit), silence, ..Request::new(SYSTEM_PROMPT.trim_end(), &prompt) };
        let finish = self.model.stream(ask, &mut collect).await?;
        // Some servers leave a model's reasoning in its answer, and it may have used up the limit.
        let answer = written
            .trim()
            .strip_prefix("<think>")
            .map_or(&*written, |rest| rest.split_once("</think>").unwrap_or_default().1);
        let summary = silent::visible(answer, true).trim();
        let is_stump = finish.stop_reason == StopReason::Length && tokens::estimate(summary) < self.limit / 4;
        Ok((!summary.is_empty() && !is_stump).then(|| summary.into()))
    }
}

/// The passages in the most detail that fits `room`, and whether all the talk is there in full.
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
            return (newest, detail.talk == u64::MAX);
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn detail_gives_way_before_old_messages_do() {
        let messages: Vec<_> = (0..20).map(|n| Message::user(&format!("note{n} {}", "word ".repeat(900)))).collect();
        let (passages, is_complete) = material(&messages, 2500);
        assert!(!is_complete && passages[0].contains("note0 "));
        let (passages, _) = material(&messages, 500);
        assert!(passages.len() < 20 && passages.back().unwrap().contains("note19 "));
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
