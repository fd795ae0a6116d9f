//! An earlier message as recall sees it: who said what, on which day.

use creel_session::text::prefix;
use creel_session::words::fold;
use creel_session::{Clock, EventKind, OWN_FIELD, tokens};
use creel_store::Said;
use foldhash::HashMap;
use jiff::civil::Date;

use super::dates::NamedDate;
use super::terms::Term;

/// A name is a speaker's once so many messages start with it, or address someone by it.
const RECURRENT: usize = 4;

pub(super) struct Turn {
    pub at: u32,
    pub session_id: String,
    pub id: String,
    pub role: String,
    pub time: i64,
    pub date: Date,
    pub text: String,
    pub tokens: u64,
    /// The sender's name, or else the role.
    pub speaker: String,
    /// `text` starts with the speaker's name.
    pub is_labelled: bool,
    /// The turn before it in the pool is the one before it in the chat, on the same day.
    pub follows_on: bool,
}

/// Bridges and pasted logs write `[when] Name: words`. Returns those three.
fn dissect(text: &str) -> (Option<&str>, Option<&str>, &str) {
    let stamp = text.strip_prefix('[').and_then(|rest| rest.split_once(']')).filter(|(stamp, _)| stamp.len() <= 120);
    let rest = stamp.map_or(text, |(_, rest)| rest.trim_start());
    let is_name = |name: &str| {
        !name.starts_with(char::is_lowercase) && !name.is_empty() && name.chars().all(|c| c.is_alphabetic() || c == ' ')
    };
    let name = prefix(rest, 32).split_once([':', '：']).map(|(name, _)| name).filter(|name| is_name(name));
    (
        stamp.map(|(stamp, _)| stamp),
        name,
        name.map_or(rest, |name| rest[name.len()..].trim_start_matches([':', '：', ' '])),
    )
}

pub(super) fn label(text: &str) -> Option<&str> {
    dissect(text).1
}

/// What a message says, without the time and name that may lead it.
pub fn gist(text: &str) -> &str {
    Some(dissect(text).2).filter(|words| !words.is_empty()).unwrap_or(text)
}

/// `runs` are unbroken stretches of the chat, oldest first.
pub(super) fn turns(runs: Vec<Vec<Said>>, clock: &Clock) -> Vec<Turn> {
    let (mut turns, zone): (Vec<Turn>, _) = (Vec::new(), clock.zone());
    for run in runs {
        let (mut stated, mut last_date) = (None, None);
        for Said { at, session_id, id, event } in run {
            let (text, time) = (event.text(), event.time().unwrap_or(0));
            let stored = super::date_of(time, &zone);
            let named =
                dissect(&text).0.and_then(|stamp| NamedDate::find(stamp, stored)).filter(|named| named.has_day());
            // A date that a message states holds for those stored on the same day after it.
            stated = named.and_then(|named| named.start(stored)).map(|date| (date, stored)).or(stated);
            let date = stated.filter(|(_, then)| *then == stored).map_or(stored, |(date, _)| date);
            let sender = ["senderName", "senderLabel"].iter().find_map(|field| event.body()[field].as_str());
            let sender = event.body()[OWN_FIELD]["speaker"].as_str().or(sender);
            let speaker = prefix(
                sender.unwrap_or(match event.kind() {
                    EventKind::User => "User",
                    EventKind::Assistant => "Assistant",
                    _ => event.role(),
                }),
                64,
            )
            .into();
            let (role, tokens, follows_on) =
                (event.role().into(), tokens::estimate(&text), last_date.replace(date) == Some(date));
            turns.push(Turn {
                at,
                session_id,
                id,
                role,
                time,
                date,
                text,
                tokens,
                speaker,
                is_labelled: false,
                follows_on,
            });
        }
    }
    let mut uses: HashMap<String, usize> = HashMap::default();
    turns.iter().filter_map(|turn| dissect(&turn.text).1).for_each(|name| *uses.entry(name.into()).or_default() += 1);
    for turn in &mut turns {
        if let Some(name) = dissect(&turn.text).1.filter(|name| uses[*name] >= RECURRENT) {
            (turn.speaker, turn.is_labelled) = (name.into(), true);
        }
    }
    turns
}

/// The speaker whom `term` names, if it names one.
pub(super) fn speaker_named<'a>(term: &Term, turns: &'a [Turn]) -> Option<&'a str> {
    let mut speakers: Vec<_> = turns.iter().map(|turn| turn.speaker.as_str()).collect();
    speakers.sort_unstable();
    speakers.dedup();
    let is_called = |speaker: &&str| term.forms.includes(fold(speaker).split(' ').next().unwrap_or_default());
    if term.written.starts_with(char::is_lowercase) {
        return None;
    }
    speakers.iter().copied().find(is_called).or_else(|| {
        // Between two people, a name with which only one of them ends a phrase is the other's.
        let &[first, second] = &speakers[..] else { return None };
        let addresses = |turn: &&Turn| {
            let mut uses = turn.text.match_indices(&term.written);
            uses.any(|(at, name)| {
                turn.text[..at].ends_with(", ") && turn.text[at + name.len()..].starts_with([',', '!', '.', '?'])
            })
        };
        let by = |speaker| turns.iter().filter(|turn| turn.speaker == speaker).filter(addresses).count();
        [(by(first), by(second), second), (by(second), by(first), first)]
            .into_iter()
            .find_map(|(calls, called, addressee)| (calls >= RECURRENT.max(8 * called)).then_some(addressee))
    })
}
