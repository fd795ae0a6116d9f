//! What a list row needs to know about a transcript, kept up to date on every write.

use creel_session::text::headline;
use creel_session::{Event, EventKind};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::database::Writer;
use crate::error::Result;
use crate::transcripts::TranscriptId;

const TITLE_CHARS: usize = 60;
const PREVIEW_CHARS: usize = 120;
/// How far from either end a title or preview is looked for.
const LOOK_AT: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Outline {
    /// On every branch, the header included.
    pub events: u32,
    pub leaf: Option<u32>,
    /// The position of the last shown event.
    pub shown: u32,
    /// The position of the last reset, where the displayed history starts; 0 if there is none.
    pub last_reset: u32,
    pub compactions: u32,
    /// When the last of those was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compacted_at: Option<i64>,
    pub tokens: u64,
    /// The plain estimate for what no provider has counted. `tokens` has it calibrated.
    pub estimated_tokens: u64,
    /// The model whose report `tokens` last rested on.
    pub provider: Option<String>,
    pub model: Option<String>,
    pub title: Option<String>,
    pub preview: Option<String>,
    pub started_at: i64,
    pub last_event_at: i64,
    /// The session that this one continues, after an automatic reset or a truncation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continues: Option<String>,
    /// Where the last reset was automatic: the position of the last one that the user asked for, or 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_chosen_reset: Option<u32>,
}

impl Outline {
    pub fn displayed(&self) -> u32 {
        self.shown - self.last_reset.saturating_sub(1)
    }
}

impl Writer<'_> {
    /// Reads only the ends of the branch. A title already in `outline` is kept.
    pub(crate) fn refresh_outline(&self, transcript: TranscriptId, mut outline: Outline) -> Result<Outline> {
        let mut log = self.log(transcript);
        let tail: Vec<_> = self.scan_branch(transcript, |nodes| nodes.take(LOOK_AT).collect())?;
        let is_fresh = outline.leaf.is_none();
        outline.leaf = tail.first().map(|leaf| leaf.node.seq);
        outline.last_event_at = tail.first().map_or(0, |leaf| leaf.node.time);
        outline.started_at = self.node_at(transcript, 0)?.map_or(0, |header| header.node.time);
        outline.shown = self.last_position(transcript)?;

        let checkpoints = self.checkpoints(transcript)?;
        let since_reset = checkpoints.iter().rev().take_while(|placed| placed.node.kind != EventKind::Reset).count();
        let reset = checkpoints.iter().rev().nth(since_reset);
        outline.compactions = since_reset as u32;
        outline.compacted_at = checkpoints.last().filter(|_| since_reset > 0).map(|placed| placed.node.time);
        outline.last_reset = reset.and_then(|reset| reset.position).unwrap_or(0);

        if is_fresh {
            outline.continues = continued_session(&log.event(0)?);
            let mut last_chosen = 0;
            for reset in checkpoints.iter().rev().filter(|placed| placed.node.kind == EventKind::Reset) {
                if !is_automatic(&log.event(reset.node.seq)?.0["reason"]) {
                    last_chosen = reset.position.unwrap_or(0);
                    break;
                }
            }
            outline.last_chosen_reset = Some(last_chosen).filter(|&position| position != outline.last_reset);
        }

        let size = self.context_size_at(transcript, u32::MAX)?;
        let last_report = tail.iter().find(|placed| placed.node.reported_tokens.is_some());
        let has_reports = size.reported_by.is_some() || last_report.is_some();
        outline.tokens = if has_reports { self.calibrated(transcript, size)? } else { size.tokens };
        if let Some(compaction) = checkpoints.last().filter(|_| since_reset > 0 && size.reported_by.is_none()) {
            let fixed = log.event(compaction.node.seq)?.0["details"]["fixedTokens"].as_u64();
            outline.tokens += fixed.unwrap_or(0).min(u32::MAX.into());
        }
        outline.estimated_tokens = size.estimated;
        if let Some(seq) = size.reported_by.or(last_report.map(|placed| placed.node.seq)) {
            let reply = log.event(seq)?;
            outline.provider = reply.body()["provider"].as_str().map(|name| headline(name, PREVIEW_CHARS));
            outline.model = reply.body()["model"].as_str().map(|name| headline(name, PREVIEW_CHARS));
        }

        let start = reset.map_or(0, |reset| reset.node.seq);
        if let Some(last) = tail.iter().find(|placed| placed.node.spoken && placed.node.seq >= start) {
            outline.preview = Some(headline(without_envelope(&log.event(last.node.seq)?.text()), PREVIEW_CHARS));
        }
        if outline.title.is_none() {
            let head: Vec<_> = self.scan_log(transcript, start, |nodes| nodes.take(LOOK_AT).collect())?;
            for placed in head.iter().filter(|placed| placed.on_branch && placed.node.kind == EventKind::User) {
                outline.title = title_from(&log.event(placed.node.seq)?);
                if outline.title.is_some() {
                    break;
                }
            }
        }

        let mut update = self.sql.prepare_cached("UPDATE transcripts SET outline = ? WHERE id = ?")?;
        update.execute(params![serde_json::to_string(&outline)?, transcript])?;
        Ok(outline)
    }
}

fn is_automatic(reset_reason: &Value) -> bool {
    reset_reason == "daily" || reset_reason == "idle"
}

/// A fork's header names its parent too, which readers know by its other key.
pub(crate) fn link_field(header: &Value) -> &'static str {
    if is_automatic(&header["startReason"]) { "previousSessionId" } else { "parentSession" }
}

fn continued_session(Event(header): &Event) -> Option<String> {
    header[link_field(header)].as_str().filter(|id| id.len() <= PREVIEW_CHARS).map(str::to_owned)
}

/// A slash command such as `/new` says nothing about the chat.
pub(crate) fn title_from(message: &Event) -> Option<String> {
    let title = headline(without_envelope(&message.text()), TITLE_CHARS);
    let first_word = title.split(' ').next().unwrap_or_default();
    let is_command = first_word.strip_prefix('/').is_some_and(|name| name.chars().all(char::is_alphabetic));
    (!title.is_empty() && !is_command).then_some(title)
}

/// OpenClaw puts blocks of routing data, each a heading and a fence, before what a sender wrote.
fn without_envelope(text: &str) -> &str {
    let (heading, rest) = text.trim_start().split_once('\n').unwrap_or_default();
    let is_envelope = heading.contains("(untrusted") || heading.contains("⟦openclaw:ctx⟧");
    let after_fence = rest.strip_prefix("```").and_then(|fenced| fenced.split_once("\n```"));
    after_fence.filter(|_| is_envelope).map_or(text, |(_, rest)| without_envelope(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_what_the_sender_wrote() {
        let block = |name| format!("{name} (untrusted metadata):\n```json\n{{}}\n```\n\n");
        let title = |text: &str| title_from(&Event(serde_json::json!({"content": text})));
        assert_eq!(title(&(block("Conversation info") + &block("Sender") + "Pump?")).unwrap(), "Pump?");
        assert_eq!(title("/etc/hosts is empty").unwrap(), "/etc/hosts is empty");
        assert_eq!(title("/new"), None);
    }
}
