//! What a checkpoint holds besides the model's summary. All of it comes from the raw messages.

use creel_config::{Compaction, CompactionMode, IdentifierPolicy};
use creel_session::text::{abridge, headline};
use creel_session::{Message, Part, Role, tokens};

use crate::identifiers::{identifiers, texts_by_worth};
use crate::secrets::{around_secrets, masked};

const AUDITED_IDENTIFIERS: usize = 12;
const MAX_RECENT_TURNS: usize = 12;
const QUOTE_CHARS: usize = 600;

/// The messages that a compaction takes out of the context.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub earlier_summary: &'a str,
    pub messages: &'a [Message],
    /// The first message that is kept.
    pub next: Option<&'a Message>,
    pub settings: &'a Compaction,
}

/// `heading` and as many of the last `lines` as fit in `room`.
fn list(heading: &str, lines: impl DoubleEndedIterator<Item = String>, room: u64) -> String {
    let mut spent = tokens::estimate(heading);
    let fits = |line: &String| {
        spent += tokens::estimate(line) + 2;
        spent <= room
    };
    let kept: Vec<_> = lines.rev().take_while(fits).collect();
    let items: String = kept.iter().rev().map(|line| format!("\n- {line}")).collect();
    if items.is_empty() { items } else { format!("\n\n{heading}{items}") }
}

impl Span<'_> {
    pub fn is_guarded(&self) -> bool {
        self.settings.mode == CompactionMode::Safeguard || self.settings.provider().is_some()
    }

    fn turn_starts(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.messages.len()).filter(|&at| self.messages[at].role() == Role::User)
    }

    pub fn latest_request(&self) -> String {
        self.turn_starts().next_back().map(|at| self.messages[at].text()).unwrap_or_default()
    }

    pub fn identifiers(&self, limit: usize) -> Vec<&str> {
        let limit = if self.settings.identifier_policy == IdentifierPolicy::Strict { limit } else { 0 };
        let texts = texts_by_worth(self.messages).chain([self.earlier_summary]);
        identifiers(texts.flat_map(around_secrets), limit)
    }

    pub fn audited_identifiers(&self) -> Vec<&str> {
        self.identifiers(AUDITED_IDENTIFIERS)
    }

    /// If the cut falls inside a turn: its request and the steps already taken, so that the model
    /// resumes the work and does not start it again.
    fn open_turn(&self, room: u64) -> String {
        const HEADING: &str = "## The request that the next messages continue\n";
        const STEPS: &str = "Steps already taken for it, not to be repeated:";
        if self.next.is_none_or(|next| next.role() == Role::User) {
            return String::new();
        }
        // A long turn can outlast several compactions, and its request is then in the last one.
        let carried =
            self.earlier_summary.split_once(HEADING).map(|(_, rest)| rest.split("\n\n## ").next().unwrap_or(rest));
        let (carried_request, carried_steps) =
            carried.map(|open| open.split_once(STEPS).unwrap_or((open, ""))).unwrap_or_default();
        let start = self.turn_starts().next_back();
        let request = start.map_or(carried_request.trim().into(), |at| self.messages[at].text());
        let carried_steps =
            carried_steps.lines().filter_map(|line| line.strip_prefix("- ")).filter(|_| start.is_none());
        let steps: Vec<_> =
            carried_steps.map(str::to_owned).chain(steps(&self.messages[start.unwrap_or(0)..])).collect();
        format!("\n\n{HEADING}{}{}", abridge(&request, room / 2), list(STEPS, steps.into_iter(), room / 2))
    }

    fn recent_turns(&self, room: u64) -> String {
        let start = self.turn_starts().rev().take(self.settings.recent_turns_preserve.min(MAX_RECENT_TURNS)).last();
        let said = self.messages[start.unwrap_or(self.messages.len())..]
            .iter()
            .filter(|message| message.role() != Role::ToolResult);
        let quotes: Vec<_> =
            said.map(|message| (message.role(), message.text())).filter(|(_, text)| !text.trim().is_empty()).collect();
        let chars = QUOTE_CHARS.min(room as usize * 3 / quotes.len().clamp(1, 6));
        list(
            "## The last turns",
            quotes.iter().map(|(role, text)| format!("{role:?}: {}", headline(text, chars))),
            room,
        )
    }

    fn missing_identifiers(&self, said: &str, limit: usize, room: u64) -> String {
        let missing = self.identifiers(limit).into_iter().filter(|name| !said.contains(name));
        list("## More identifiers", missing.map(str::to_owned).collect::<Vec<_>>().into_iter().rev(), room)
    }

    /// What follows any summary, within `room`.
    pub fn appendix(&self, room: u64) -> String {
        let open = self.open_turn(room * 2 / 3);
        let left = room.saturating_sub(tokens::estimate(&open));
        if self.is_guarded() { self.recent_turns(left / 2) + &open } else { open }
    }

    /// The model's summary with its appendix and the identifiers that it left out.
    pub fn finish(&self, summary: &str, appendix: &str, room: u64) -> String {
        let text = format!("{summary}{appendix}");
        let wanted = self.is_guarded() || !appendix.is_empty();
        let names = wanted.then(|| {
            self.missing_identifiers(&text, AUDITED_IDENTIFIERS, room.saturating_sub(tokens::estimate(&text)))
        });
        text + &names.unwrap_or_default()
    }

    /// The checkpoint that needs no model: the earlier summary, the user's own words, what was done
    /// and the names in use.
    pub fn digest(&self, room: u64) -> String {
        const OPENING: &str =
            "[This checkpoint was made without a model. It quotes the conversation instead of summarising it.]";
        let open = self.open_turn(room / 3);
        let room = room.saturating_sub(tokens::estimate(OPENING) + tokens::estimate(&open));
        let earlier = self.earlier_summary.trim_start_matches(OPENING).trim();
        let earlier = if earlier.is_empty() { String::new() } else { format!("\n\n{}", abridge(earlier, room / 3)) };
        let room = room.saturating_sub(tokens::estimate(&earlier));

        let starts: Vec<_> = self.turn_starts().collect();
        let chars = (room as usize * 2 / starts.len().max(1)).clamp(120, QUOTE_CHARS);
        let said = list(
            "## What the user said",
            starts.iter().map(|&at| headline(&self.messages[at].text(), chars)),
            room / 2,
        );
        let done = list("## What was done", steps(self.messages).into_iter(), room / 6);
        let replies = self.messages.iter().filter(|message| message.role() == Role::Assistant);
        let replies = replies.map(|reply| headline(&reply.text(), chars)).filter(|reply| !reply.is_empty());
        let replied = list("## The assistant's last replies", replies, room / 6);
        let text = masked(&[OPENING, &earlier, &said, &done, &replied].concat(), |_| {}).into_owned();
        let names = self.missing_identifiers(&text, 4 * AUDITED_IDENTIFIERS, room / 6);
        text + &names + &open
    }
}

/// One line for each tool call that has its result.
fn steps(messages: &[Message]) -> Vec<String> {
    let mut lines = Vec::new();
    for (at, message) in messages.iter().enumerate() {
        let results = || messages[at + 1..].iter().take_while(|next| next.role() != Role::Assistant);
        for part in message.parts() {
            if let Part::ToolCall { id, name, arguments } = part
                && let Some(result) = results().find(|result| result.answers() == Some(id))
            {
                let subject = ["path", "command", "query"].iter().find_map(|field| arguments[field].as_str());
                let outcome = if result.0["isError"] == true { "failed" } else { "done" };
                lines.push(format!(
                    "{name} {}: {outcome}",
                    headline(&subject.map_or_else(|| arguments.to_string(), str::to_owned), 100)
                ));
            }
        }
    }
    lines
}

/// The sections of a Markdown text that have these headings, with their subsections.
pub fn sections(markdown: &str, names: &[String]) -> String {
    let (mut found, mut open_level, mut is_fenced) = (String::new(), None, false);
    for line in markdown.lines() {
        is_fenced ^= line.trim_start().starts_with("```");
        let level = line.len() - line.trim_start_matches('#').len();
        if !is_fenced && level > 0 && line[level..].starts_with(' ') && open_level.is_none_or(|open| level <= open) {
            let title = line[level..].trim().to_lowercase();
            open_level = names.iter().any(|name| name.trim().to_lowercase() == title).then_some(level);
        }
        if open_level.is_some() {
            found.extend([line, "\n"]);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_open_request_outlasts_several_compactions() {
        let settings = Compaction::default();
        let step = |path: &str| {
            let call = json!({"type": "toolCall", "id": path, "name": "write", "arguments": {"path": path}});
            [
                Message(json!({"role": "assistant", "content": [call]})),
                Message(json!({"role": "toolResult", "toolCallId": path})),
            ]
        };
        let (first, second) = ([&[Message::user("Port order 123456.")][..], &step("a.txt")].concat(), step("b.txt"));
        let one = Span { earlier_summary: "", messages: &first, next: Some(&second[0]), settings: &settings };
        let one = one.finish("One.", &one.appendix(600), 600);
        let two = Span { earlier_summary: &one, messages: &second, next: Some(&second[0]), settings: &settings };
        for text in [two.finish("Two.", &two.appendix(600), 600), two.digest(600)] {
            assert!(
                ["Port order 123456.", "write a.txt: done", "write b.txt: done"].iter().all(|kept| text.contains(kept)),
                "{text}"
            );
        }
    }

    #[test]
    fn a_section_runs_to_the_next_heading_of_its_level() {
        let markdown = "# A\n## Rules\nOne.\n```\n# not a heading\n```\n### Detail\nTwo.\n## Other\nThree.";
        assert_eq!(
            sections(markdown, &["rules".into()]),
            "## Rules\nOne.\n```\n# not a heading\n```\n### Detail\nTwo.\n"
        );
        assert_eq!(sections(markdown, &[]), "");
    }
}
