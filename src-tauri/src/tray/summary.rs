//! The words in the tray menu.

use creel_gateway::ApiError;
use creel_gateway::protocol::Status;
use creel_gateway::remote::{Obstacle, ObstacleKind};

const TITLE_CHARS: usize = 40;
const PROBLEM_CHARS: usize = 80;

#[derive(Clone, PartialEq)]
pub struct Summary {
    pub host: String,
    pub state: String,
    pub fullest: Option<Chat>,
}

#[derive(Clone, PartialEq)]
pub struct Chat {
    pub key: String,
    pub label: String,
}

impl Summary {
    fn new(host: &str, state: String) -> Self {
        Self { host: format!("Host: {}", menu_text(host, PROBLEM_CHARS)), state, fullest: None }
    }

    pub fn starting(host: &str) -> Self {
        Self::new(host, "Gateway starting…".into())
    }

    pub fn unconnected(host: &str, obstacle: Option<&Obstacle>) -> Self {
        let state = match obstacle.map(|obstacle| obstacle.kind) {
            None => "Connecting…",
            Some(ObstacleKind::Unreachable) => "No answer · trying again",
            Some(ObstacleKind::Unapproved) => "Waiting for approval",
            Some(ObstacleKind::UnknownCertificate | ObstacleKind::ChangedCertificate) => {
                "Check its certificate in Creel"
            }
            Some(ObstacleKind::Token) => "Not connected · open Creel to give its token",
            Some(ObstacleKind::Refused) => "Refused · open Creel to see why",
        };
        Self::new(host, state.into())
    }

    pub fn of(host: &str, status: Result<Status, ApiError>) -> Self {
        match status {
            Ok(status) => Self {
                fullest: status.sessions.fullest.as_ref().map(|row| Chat {
                    label: format!("Fullest: {} · {}%", menu_text(&row.title, TITLE_CHARS), row.percent_used()),
                    key: row.key.clone(),
                }),
                ..Self::new(host, format!("Gateway running · {}", activity(&status)))
            },
            Err(cause) => {
                Self::new(host, format!("Gateway stopped · {}", menu_text(&cause.to_string(), PROBLEM_CHARS)))
            }
        }
    }
}

fn activity(status: &Status) -> String {
    if let Some(problem) = status.problems.first() {
        return menu_text(problem, PROBLEM_CHARS);
    }
    match (status.active_runs, status.sessions.count) {
        (1, _) => "replying".to_owned(),
        (runs @ 2.., _) => format!("replying in {runs} chats"),
        (_, 1) => "1 chat".to_owned(),
        (_, chats) => format!("{chats} chats"),
    }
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
