//! The names that work depends on: files, identifiers, links, commands and failures. They come from
//! raw messages, never from a summary. Their scores go from one checkpoint to the next, so each
//! compaction reads only its own span.

use std::cmp::Reverse;
use std::fmt::Write;
use std::sync::{Arc, OnceLock};

use creel_config::{Compaction, IdentifierPolicy};
use creel_session::text::{each_string, headline};
use creel_session::{Event, Message, Part, Role, tokens};
use foldhash::{HashMap, HashSet};

use crate::conversation::Conversation;
use crate::identifiers::{identifiers, names};
use crate::recall::is_recalled;
use crate::secrets::{is_masked, looks_random, masked};

const HEADING: &str = "\n\n## Names in use before this point";
/// The most that a ledger takes of a checkpoint.
pub(crate) const LEDGER_TOKENS: u64 = 4000;
/// A mention counts half after this many messages.
const HALF_LIFE: f32 = 300.0;
/// More than a ledger shows, so that a name can come back.
const CARRIED: usize = 2000;
const COMMAND_CHARS: usize = 80;

/// Those with a label are listed under it; the rest fill the last line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Kind {
    Changed,
    Read,
    Ran,
    Failed,
    Name,
}

/// With the letter that stands for it in a stored ledger, and its label.
const KINDS: [(Kind, &str, &str); 5] = [
    (Kind::Changed, "c", "Files changed:"),
    (Kind::Read, "r", "Files read:"),
    (Kind::Ran, "x", "Commands run:"),
    (Kind::Failed, "f", "Failed:"),
    (Kind::Name, "n", "Names:"),
];

#[derive(Debug, Default)]
pub struct Ledger {
    scores: [HashMap<String, f32>; KINDS.len()],
    /// Those in the messages that were added last.
    secrets: HashSet<String>,
}

/// The ledger of what came just before a checkpoint that another program wrote. A thread of its own
/// works it out while the model writes the summary.
#[derive(Debug)]
pub struct Backlog(Arc<OnceLock<Ledger>>);

impl Backlog {
    pub fn start(settings: &Compaction, read: impl FnOnce() -> Vec<Message> + Send + 'static) -> Self {
        /// However the thread ends, nobody is left waiting.
        struct Promise(Arc<OnceLock<Ledger>>);
        impl Drop for Promise {
            fn drop(&mut self) {
                self.0.get_or_init(Ledger::default);
            }
        }
        let (made, exact) = (Arc::<OnceLock<_>>::default(), settings.identifier_policy == IdentifierPolicy::Strict);
        let promise = Promise(made.clone());
        std::thread::spawn(move || {
            let (promise, mut ledger, messages) = (promise, Ledger::default(), read());
            ledger.add(&messages, exact);
            _ = promise.0.set(ledger);
        });
        Self(made)
    }
}

fn fading(age: usize) -> f32 {
    0.5f32.powf(age as f32 / HALF_LIFE)
}

/// A secret may also stand somewhere without the label that gave it away.
fn is_secret(name: &str, secrets: &HashSet<String>) -> bool {
    secrets.iter().any(|secret| name.contains(secret) || (secret.contains(name) && !secret.contains('/')))
}

/// A checkpoint's text without its ledger, and the ledger.
pub fn split_ledger(summary: &str) -> (String, &str) {
    let Some(start) = summary.rfind(HEADING.trim_start()) else { return (summary.into(), "") };
    let end = summary[start..].find("\n\n").map_or(summary.len(), |length| start + length);
    ([summary[..start].trim_end(), &summary[end..]].concat(), &summary[start..end])
}

/// Each text of `message` with the worth of a mention in it.
fn texts(message: &Message) -> Vec<(&str, f32)> {
    let worth = if message.role() == Role::User { 1.0 } else { 0.5 };
    let mut texts = Vec::new();
    for part in message.parts() {
        match part {
            Part::Text(text) => texts.push((text, worth)),
            Part::ToolCall { arguments, .. } => each_string(arguments, &mut |text| texts.push((text, 1.0))),
            Part::Thinking(_) | Part::Image { .. } => {}
        }
    }
    texts
}

impl Ledger {
    /// As it stands after the first `count` messages of `conversation`.
    pub fn of(conversation: &Conversation, count: usize, settings: &Compaction) -> Self {
        Self::of_span(conversation, count, settings).with_backlog(conversation, count)
    }

    /// Without waiting for the backlog.
    pub(crate) fn of_span(conversation: &Conversation, count: usize, settings: &Compaction) -> Self {
        let mut ledger = conversation.checkpoint.as_ref().and_then(Self::carried_by).unwrap_or_default();
        ledger.add(&conversation.messages[..count], settings.identifier_policy == IdentifierPolicy::Strict);
        ledger
    }

    pub(crate) fn with_backlog(mut self, conversation: &Conversation, count: usize) -> Self {
        let Some(earlier) = conversation.backlog.as_ref().map(|backlog| backlog.0.wait()) else { return self };
        for (scores, earlier) in self.scores.iter_mut().zip(&earlier.scores) {
            for (name, score) in earlier.iter().filter(|(name, _)| !is_secret(name, &self.secrets)) {
                *scores.entry(name.clone()).or_default() += score * fading(count);
            }
        }
        self
    }

    /// The scores that `checkpoint` carries, unless another program wrote it.
    pub fn carried_by(checkpoint: &Event) -> Option<Self> {
        let mut ledger = Self::default();
        for line in checkpoint.0["details"]["ledger"].as_str()?.lines() {
            let [letter, score, name] = line.splitn(3, ' ').collect::<Vec<_>>().try_into().ok()?;
            let kind = KINDS.iter().position(|known| known.1 == letter)?;
            ledger.scores[kind].insert(name.into(), score.parse().ok()?);
        }
        Some(ledger)
    }

    /// For a checkpoint's `details.ledger`.
    pub fn to_stored(&self) -> String {
        self.ranked().into_iter().take(CARRIED).fold(String::new(), |mut lines, (kind, name, score)| {
            _ = writeln!(lines, "{} {score:.2e} {name}", KINDS[kind as usize].1);
            lines
        })
    }

    fn note(&mut self, kind: Kind, name: &str, worth: f32) {
        let scores = &mut self.scores[kind as usize];
        match scores.get_mut(name) {
            Some(score) => *score += worth,
            None if looks_random(name) || is_masked(name) || name.is_empty() => {}
            None => _ = scores.insert(name.into(), worth),
        }
    }

    /// Adds the messages that follow those it has seen. `exact` includes links, paths, hashes and numbers.
    fn add(&mut self, messages: &[Message], exact: bool) {
        self.scores.iter_mut().flat_map(HashMap::values_mut).for_each(|score| *score *= fading(messages.len()));
        let mut secrets = HashSet::default();
        for (at, message) in messages.iter().enumerate().filter(|(_, message)| !is_recalled(message)) {
            let (fresh, mut seen) = (fading(messages.len() - at), HashSet::default());
            let texts = texts(message).into_iter();
            let texts: Vec<_> = texts
                .map(|(text, worth)| (masked(text, |found| _ = secrets.insert(found.to_owned())), worth))
                .collect();
            for (text, worth) in &texts {
                // Tool output is full of hashes and paths that nobody goes on to use.
                let is_chosen = exact && message.role() != Role::ToolResult;
                let exact = if is_chosen { identifiers([&**text].into_iter(), 40) } else { Vec::new() };
                let exact = exact.into_iter().filter(|name| !name.split(['/', '=', '.']).any(looks_random));
                let mentions = names(text).map(|name| (name, *worth)).chain(exact.map(|name| (name, worth / 2.0)));
                for (name, worth) in mentions.filter(|(name, _)| seen.insert(*name)) {
                    self.note(Kind::Name, name, worth * fresh);
                }
            }
            self.add_calls(&messages[at..], fresh);
        }
        self.scores.iter_mut().for_each(|scores| scores.retain(|name, _| !is_secret(name, &secrets)));
        self.secrets = secrets;
    }

    /// The calls of the first message, whose results follow it.
    fn add_calls(&mut self, messages: &[Message], worth: f32) {
        for part in messages[0].parts() {
            let Part::ToolCall { id, name, arguments } = part else { continue };
            let mut results = messages[1..].iter().take_while(|next| next.role() != Role::Assistant);
            let failed = results.any(|result| result.answers() == Some(id) && result.0["isError"] == true);
            let path = ["path", "file_path"].iter().find_map(|field| arguments[field].as_str());
            let (kind, subject) = match (path, arguments["command"].as_str()) {
                (Some(path), _) if ["write", "edit"].contains(&&*name.to_lowercase()) => (Kind::Changed, path),
                (Some(path), _) => (Kind::Read, path),
                (None, Some(command)) => (Kind::Ran, command),
                (None, None) => continue,
            };
            let subject = headline(&masked(subject, |_| {}), if kind == Kind::Ran { COMMAND_CHARS } else { 200 });
            if !subject.split([' ', '/', '=', '"', '\'']).any(looks_random) {
                let (kind, entry) =
                    if failed { (Kind::Failed, format!("{} {subject}", headline(name, 40))) } else { (kind, subject) };
                self.note(kind, &entry, worth);
            }
        }
    }

    /// By score for each token, the best first.
    fn ranked(&self) -> Vec<(Kind, &str, f32)> {
        let entries = KINDS
            .iter()
            .zip(&self.scores)
            .flat_map(|((kind, ..), scores)| scores.iter().map(|(name, score)| (*kind, name.as_str(), *score)));
        let mut ranked: Vec<_> = entries.collect();
        ranked.sort_by_cached_key(|&(kind, name, score)| {
            (Reverse((score / (tokens::estimate(name) + 1) as f32).to_bits()), name, kind)
        });
        ranked
    }

    /// The section of a checkpoint, within `room` by `count`. It leaves out what `summary` or `tail` shows.
    pub(crate) fn section(&self, summary: &str, tail: &[Message], room: u64, count: &dyn Fn(&str) -> u64) -> String {
        let visible = tail.iter().flat_map(texts).map(|(text, _)| text).chain([summary]);
        let mut shown: HashSet<_> =
            visible.flat_map(|text| names(text).chain(identifiers([text].into_iter(), usize::MAX))).collect();
        let (ranked, mut left, mut section) = (self.ranked(), room.saturating_sub(count(HEADING)), String::new());
        for (kind, _, label) in KINDS {
            // Names are cheap and are needed most, so the lists before them get a small share each.
            let (mut share, mut line) = (if kind == Kind::Name { left } else { room / 32 }.min(left), String::new());
            let separator = if kind == Kind::Name { " " } else { "\n- " };
            for (_, name, _) in ranked.iter().filter(|entry| entry.0 == kind) {
                if share == 0 || (matches!(kind, Kind::Name | Kind::Read) && shown.contains(name)) {
                    continue;
                }
                let entry =
                    if line.is_empty() { format!("\n{label}{separator}{name}") } else { format!("{separator}{name}") };
                if let Some(rest) = share.checked_sub(count(&entry)) {
                    (left, share) = (left - (share - rest), rest);
                    line += &entry;
                    shown.extend(names(name).chain([*name]));
                }
            }
            section += &line;
        }
        if section.is_empty() { section } else { format!("{HEADING}{section}") }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn section_of(messages: &[Message], tail: &[Message], room: u64) -> String {
        let mut ledger = Ledger::default();
        ledger.add(messages, true);
        ledger.section("", tail, room, &tokens::estimate)
    }

    #[test]
    fn it_lists_work_and_names_but_no_secret_and_nothing_that_the_tail_shows() {
        let call = |id: &str, name: &str, arguments| json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments});
        let calls =
            [call("1", "edit", json!({"path": "src/tide.rs"})), call("2", "exec", json!({"command": "make tides"}))];
        let messages = [
            Message::user("Fix parseTide and high_water, see https://a.example/tides. DB_PASSWORD=blue_Heron42"),
            Message(json!({"role": "assistant", "content": calls})),
            Message(
                json!({"role": "toolResult", "toolCallId": "2", "isError": true, "content": "bad login blue_Heron42"}),
            ),
        ];
        let section = section_of(&messages, &[Message::user("What about high_water?")], 800);
        let expected = "Files changed:\n- src/tide.rs\nFailed:\n- exec make tides\nNames: parseTide DB_PASSWORD https://a.example/tides";
        assert_eq!(section, format!("{HEADING}\n{expected}"));
        assert_eq!(
            split_ledger(&format!("Tides.{section}\n\nMore.")),
            ("Tides.\n\nMore.".into(), section.trim_start())
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn carried_scores_lose_no_name_and_any_room_is_kept(
            texts in prop::collection::vec("([a-e]{3}_[a-e]{3} ){0,9}", 1..30), cut in 0..30usize, room in 0..400u64,
        ) {
            let messages: Vec<_> = texts.iter().map(|text| Message::user(text)).collect();
            let (first, second) = messages.split_at(cut.min(messages.len()));
            let mut ledger = Ledger::default();
            ledger.add(first, true);
            let mut ledger = Ledger::carried_by(&Event(json!({"details": {"ledger": ledger.to_stored()}}))).unwrap();
            ledger.add(second, true);
            let whole = ledger.section("", &[], LEDGER_TOKENS, &tokens::estimate);
            prop_assert!(texts.concat().split_whitespace().all(|name| whole.contains(name)));
            prop_assert!(tokens::estimate(&section_of(&messages, &[], room)) <= room);
        }
    }
}
