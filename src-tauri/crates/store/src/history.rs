//! Pages of the displayed history.

use creel_session::EventKind;
use rusqlite::{OptionalExtension, params};

use crate::blocks::Log;
use crate::database::Reader;
use crate::error::Result;
use crate::nodes::PlacedNode;
use crate::transcripts::{Transcript, TranscriptId, Whereabouts};

/// A page ends early once it holds this much, but always has one row.
const PAGE_BYTES: usize = 4 << 20;
/// How much of the log is searched for the continuation of an abandoned branch.
const BRANCH_SCAN: usize = 5000;

#[derive(Clone, Copy, Debug)]
pub enum Cursor<'a> {
    /// The newest rows, after skipping this many.
    Tail(u32),
    Before(u32),
    After(u32),
    /// The rows on both sides of the event with this id.
    Around(&'a str),
}

#[derive(Debug)]
pub struct HistoryRow {
    pub position: u32,
    pub seq: u32,
    pub kind: EventKind,
    pub time: i64,
    /// The event as it arrived.
    pub json: String,
}

#[derive(Debug, Default)]
pub struct Page {
    /// Oldest first.
    pub rows: Vec<HistoryRow>,
    pub older: u32,
    pub newer: u32,
    pub total: u32,
    pub whereabouts: Whereabouts,
}

impl Reader<'_> {
    /// `behind_reset` also shows what came before the last reset. `None` means that the event of an
    /// `Around` cursor is not in this transcript.
    pub fn history(
        self,
        transcript: &Transcript,
        cursor: Cursor,
        limit: u32,
        behind_reset: bool,
    ) -> Result<Option<Page>> {
        let last = transcript.outline.shown;
        let mut first = if behind_reset { 1 } else { transcript.outline.last_reset.max(1) };
        // Reads back from `anchor`, and forward from the row after it.
        let (anchor, back, forward) = match cursor {
            Cursor::Tail(offset) => (last.saturating_sub(offset), limit, 0),
            Cursor::Before(position) => (position.saturating_sub(1).min(last), limit, 0),
            Cursor::After(position) => (position.clamp(first - 1, last), 0, limit),
            Cursor::Around(id) => {
                let Some(found) = self.node_by_id(transcript.id, id)? else { return Ok(None) };
                let Some(position) = found.position else {
                    return self.abandoned_branch(transcript, found, limit).map(Some);
                };
                if position < first {
                    first = 1;
                }
                (position, limit - limit / 2, limit / 2)
            }
        };

        let mut log = self.log(transcript.id);
        let earlier = self.shown_between(transcript.id, first.max((anchor + 1).saturating_sub(back)), anchor)?;
        let mut rows = fill(&mut log, earlier.into_iter().rev())?;
        rows.reverse();
        let older = (anchor + 1).saturating_sub(first) - rows.len() as u32;
        let later = self.shown_between(transcript.id, anchor + 1, anchor.saturating_add(forward))?;
        rows.extend(fill(&mut log, later.into_iter())?);

        let total = last + 1 - first;
        let newer = total - older - rows.len() as u32;
        let seen_from = if matches!(cursor, Cursor::Around(_)) { anchor } else { last };
        Ok(Some(Page { rows, older, newer, total, whereabouts: transcript.whereabouts(Some(seen_from)) }))
    }

    /// The last reply to the message with this id, before anyone said more.
    pub fn reply_to(self, transcript: TranscriptId, id: &str) -> Result<Option<creel_session::Event>> {
        let Some(asked) = self.node_by_id(transcript, id)? else { return Ok(None) };
        let reply = self.scan_log(transcript, asked.node.seq + 1, |nodes| {
            let turn = nodes
                .map(|placed| placed.node)
                .take_while(|node| !matches!(node.kind, EventKind::User | EventKind::Leaf));
            let mut is_answered = false;
            // A notice after a reply opens a turn that nobody asked for.
            let own = turn.take_while(|node| {
                is_answered = (is_answered || node.kind == EventKind::Assistant) && node.kind != EventKind::ToolResult;
                !(is_answered && node.kind == EventKind::Note && node.tokens > 0)
            });
            own.filter(|node| node.kind == EventKind::Assistant).max_by_key(|node| (node.tokens > 0, node.seq))
        })?;
        reply.map(|node| self.log(transcript).event(node.seq)).transpose()
    }

    /// The line of talk that `found` lies on: its ancestors, then each first child.
    fn abandoned_branch(self, transcript: &Transcript, found: PlacedNode, limit: u32) -> Result<Page> {
        let mut line = Vec::new();
        let mut next = Some(found);
        while let Some(placed) = next.filter(|_| line.len() < (limit - limit / 2) as usize) {
            line.extend(placed.node.shown.then_some(placed.node));
            next = placed.parent.map(|seq| self.node_at(transcript.id, seq)).transpose()?.flatten();
        }
        let mut tip = found.node.seq;
        let later: Vec<_> = self.scan_log(transcript.id, tip + 1, |nodes| {
            let children = nodes.take(BRANCH_SCAN).filter(|placed| {
                let follows = placed.parent == Some(tip);
                tip = if follows { placed.node.seq } else { tip };
                follows && placed.node.shown
            });
            children.take(limit as usize / 2).map(|placed| placed.node).collect()
        })?;

        let mut log = self.log(transcript.id);
        let unread = |node: creel_session::Node| Shown { position: 0, seq: node.seq, kind: node.kind, time: node.time };
        let mut rows = fill(&mut log, line.into_iter().map(unread))?;
        rows.reverse();
        rows.extend(fill(&mut log, later.into_iter().map(unread))?);
        rows.iter_mut().zip(1..).for_each(|(row, position)| row.position = position);
        Ok(Page { total: rows.len() as u32, rows, older: 0, newer: 0, whereabouts: transcript.whereabouts(None) })
    }

    pub(crate) fn shown_between(self, transcript: TranscriptId, first: u32, last: u32) -> Result<Vec<Shown>> {
        let mut select = self.sql.prepare_cached(
            "SELECT position, seq, kind, time FROM nodes
             WHERE transcript = ? AND position BETWEEN ? AND ? ORDER BY position",
        )?;
        let shown = select.query_map(params![transcript, first, last], |row| {
            Ok(Shown {
                position: row.get(0)?,
                seq: row.get(1)?,
                kind: EventKind::from_code(row.get(2)?),
                time: row.get(3)?,
            })
        })?;
        Ok(shown.collect::<Result<_, _>>()?)
    }

    pub(crate) fn last_position(self, transcript: TranscriptId) -> Result<u32> {
        let mut select = self.sql.prepare_cached(
            "SELECT position FROM nodes WHERE transcript = ? AND position IS NOT NULL ORDER BY position DESC LIMIT 1",
        )?;
        Ok(select.query_row([transcript], |row| row.get(0)).optional()?.unwrap_or(0))
    }
}

/// A history row whose JSON is not read yet.
pub(crate) struct Shown {
    pub position: u32,
    pub seq: u32,
    pub kind: EventKind,
    pub time: i64,
}

fn fill(log: &mut Log, wanted: impl Iterator<Item = Shown>) -> Result<Vec<HistoryRow>> {
    let (mut rows, mut bytes) = (Vec::new(), 0);
    for Shown { position, seq, kind, time } in wanted {
        let json = log.line(seq)?;
        bytes += json.len();
        if bytes > PAGE_BYTES && !rows.is_empty() {
            break;
        }
        rows.push(HistoryRow { position, seq, kind, time, json: json.to_owned() });
    }
    Ok(rows)
}
