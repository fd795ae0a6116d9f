//! What the tray shows.

use creel_gateway::protocol::{NotableChats, SessionRow};
use creel_gateway::remote::{Obstacle, ObstacleKind};
use creel_session::text::{counted, grouped, size};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::watch::{Running, Snapshot, Trouble};
use crate::window::{Page, Place};

const TITLE_CHARS: usize = 40;
const PROBLEM_CHARS: usize = 80;
const PROBLEMS_SHOWN: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Mood {
    Fine,
    Working,
    NeedsAttention,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Open,
    Visit(Place),
    RetryEngine,
    Quit,
}

#[derive(Clone, PartialEq)]
pub enum Line {
    Fact(String),
    Item(String, Action),
    Separator,
}

#[derive(Clone, PartialEq)]
pub struct Contents {
    pub mood: Mood,
    pub lines: Vec<Line>,
}

impl Contents {
    fn new(host: &str, mood: Mood, state: String, details: Vec<Line>) -> Self {
        let head = [Line::Fact(format!("Host: {}", menu_text(host, PROBLEM_CHARS))), Line::Fact(state)];
        let foot =
            [Line::Separator, Line::Item("Open Creel".into(), Action::Open), Line::Item("Quit".into(), Action::Quit)];
        Self { mood, lines: head.into_iter().chain(details).chain(foot).collect() }
    }

    pub fn starting(host: &str) -> Self {
        Self::new(host, Mood::Working, "Gateway starting…".into(), Vec::new())
    }

    pub fn of(Snapshot { host, gateway }: &Snapshot) -> Self {
        let (mood, state, details) = match gateway {
            Ok(running) => return Self::running(host, running),
            Err(Trouble::Starting) => return Self::starting(host),
            Err(Trouble::Unconnected(None)) => (Mood::Working, "Connecting…".into(), Vec::new()),
            Err(Trouble::Unconnected(Some(obstacle))) => (Mood::NeedsAttention, remedy(obstacle).into(), Vec::new()),
            Err(Trouble::Stopped(cause)) => {
                let state = format!("Gateway stopped · {}", menu_text(&cause.to_string(), PROBLEM_CHARS));
                (Mood::NeedsAttention, state, vec![Line::Separator, run_doctor()])
            }
        };
        Self::new(host, mood, state, details)
    }

    fn running(host: &str, running: &Running) -> Self {
        let status = &running.status;
        let mut details = problems(running);
        let mood = match (details.is_empty(), running.is_importing || status.active_runs > 0) {
            (false, _) => Mood::NeedsAttention,
            (true, true) => Mood::Working,
            (true, false) => Mood::Fine,
        };
        details.extend(running.quarantine.iter().map(|_| Line::Item("Retry the engine".into(), Action::RetryEngine)));
        details.extend(chats(&status.sessions.notable));
        // OpenClaw tells neither its compactions nor its size, and has a doctor of its own.
        if running.is_creel {
            details.extend([Line::Separator, last_compaction(status.sessions.notable.last_compacted.as_ref())]);
            let disk_use = format!("Disk use: {} in chats and index", size(status.store_bytes));
            details.extend([link(disk_use, Place::Page(Page::Storage)), run_doctor()]);
        }
        Self::new(host, mood, format!("Gateway running · {}", activity(running)), details)
    }
}

fn link(text: String, place: Place) -> Line {
    Line::Item(text, Action::Visit(place))
}

fn chat_link(row: &SessionRow, words: impl FnOnce(String) -> String) -> Line {
    link(words(menu_text(&row.title, TITLE_CHARS)), Place::Chat(row.key.clone()))
}

fn run_doctor() -> Line {
    link("Run doctor".into(), Place::Page(Page::Health))
}

fn remedy(obstacle: &Obstacle) -> &'static str {
    match obstacle.kind {
        ObstacleKind::Unreachable => "No answer · trying again",
        ObstacleKind::Unapproved => "Waiting for approval",
        ObstacleKind::UnknownCertificate | ObstacleKind::ChangedCertificate => "Check its certificate in Creel",
        ObstacleKind::Token => "Not connected · open Creel to give its token",
        ObstacleKind::Refused => "Refused · open Creel to see why",
    }
}

fn activity(running: &Running) -> String {
    match running.status.active_runs {
        _ if running.is_importing => "importing".into(),
        0 => counted(running.status.sessions.count, "chat"),
        1 => "replying".into(),
        runs => format!("replying in {runs} chats"),
    }
}

fn problems(running: &Running) -> Vec<Line> {
    let following = running.status.following.iter().filter_map(|following| following.problem.as_ref());
    let general = running.status.problems.iter().chain(following).map(|text| (text, Place::Page(Page::Health)));
    let all = running.concerns().map(|concern| (&concern.headline, concern.place.clone())).chain(general);
    all.take(PROBLEMS_SHOWN).map(|(text, place)| link(format!("⚠ {}", menu_text(text, PROBLEM_CHARS)), place)).collect()
}

fn chats(NotableChats { fullest, unread, unread_count, .. }: &NotableChats) -> Vec<Line> {
    let mut lines = Vec::new();
    if !fullest.is_empty() {
        lines.extend([Line::Separator, Line::Fact("Fullest chats".into())]);
        lines.extend(fullest.iter().map(|row| chat_link(row, |title| format!("{title} · {}", meter(row)))));
    }
    let heading = match unread_count {
        0 => "Nothing unread".into(),
        count => format!("Unread: {}", grouped(*count as u64)),
    };
    lines.extend([Line::Separator, Line::Fact(heading)]);
    lines.extend(unread.iter().map(|row| chat_link(row, |title| title)));
    lines
}

/// A share of a window that is only guessed would mislead.
fn meter(row: &SessionRow) -> String {
    match row.context_tokens_known {
        true => format!("{}%", row.percent_used()),
        false => counted(row.total_tokens as usize, "token"),
    }
}

/// With a date rather than an age, which would need a timer to stay true.
fn last_compaction(row: Option<&SessionRow>) -> Line {
    let Some((row, at)) = row.and_then(|row| Some((row, Timestamp::from_millisecond(row.compacted_at?).ok()?))) else {
        return Line::Fact("Last compaction: none yet".into());
    };
    let at = at.to_zoned_datetime(TimeZone::system());
    chat_link(row, |title| format!("Last compaction: {title} · {}", at.strftime("%-d %b %Y, %H:%M")))
}

/// One short line. A lone `&` would mark a shortcut letter; the menu library escapes `_` itself.
fn menu_text(text: &str, limit: usize) -> String {
    let words: Vec<_> =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).collect();
    let mut line = words.join(" ");
    if let Some((end, _)) = line.char_indices().nth(limit) {
        line.replace_range(end.., "…");
    }
    line.replace('&', "&&")
}

#[cfg(test)]
mod tests {
    use super::menu_text;

    #[test]
    fn a_title_becomes_one_line_of_plain_text() {
        assert_eq!(menu_text(" R&D\n\tnotes\0", 40), "R&&D notes");
    }

    #[test]
    fn a_long_title_is_cut_between_characters_and_never_inside_an_escape() {
        assert_eq!(menu_text("Привет, мир", 6), "Привет…");
        assert_eq!(menu_text("ab&cd", 3), "ab&&…");
        assert_eq!(menu_text("abc", 3), "abc");
    }
}
