//! The branches of a transcript: finding them, and moving the leaf from one to another.

use creel_session::text::headline;
use creel_session::{Event, EventKind, Node, drop_undone, new_id};
use foldhash::{HashMap, HashSet};
use rusqlite::params;
use serde_json::json;

use crate::database::{Reader, Writer};
use crate::error::Result;
use crate::nodes::PlacedNode;
use crate::outline::Outline;
use crate::rows::Row;
use crate::transcripts::{Transcript, TranscriptId};

const HEADLINE_CHARS: usize = 80;
const MAX_LISTED: usize = 100;

pub struct BranchTip {
    pub leaf_id: String,
    pub headline: String,
    pub messages: u32,
    pub time: i64,
    pub is_active: bool,
}

/// A place in the tree: after the event `leaf`, or before any.
pub struct Cut {
    pub leaf: Option<u32>,
    /// The words of the user's message that the cut takes back.
    pub taken_back: Option<String>,
}

impl Reader<'_> {
    /// After the event, or with `takes_back`, before it if it is the user's. `None` if there is no such event.
    pub fn cut_at(self, transcript: TranscriptId, id: &str, takes_back: bool) -> Result<Option<Cut>> {
        let is_in_tree = |found: &PlacedNode| !matches!(found.node.kind, EventKind::Header | EventKind::Leaf);
        let Some(found) = self.node_by_id(transcript, id)?.filter(is_in_tree) else { return Ok(None) };
        Ok(Some(match found.node.kind {
            EventKind::User if takes_back => {
                Cut { leaf: found.parent, taken_back: Some(self.log(transcript).event(found.node.seq)?.text()) }
            }
            _ => Cut { leaf: Some(found.node.seq), taken_back: None },
        }))
    }

    pub fn event_at(self, transcript: TranscriptId, seq: u32) -> Result<Event> {
        self.log(transcript).event(seq)
    }

    pub fn id_at(self, transcript: TranscriptId, seq: Option<u32>) -> Result<Option<String>> {
        seq.map(|seq| Ok(self.event_at(transcript, seq)?.id_at(seq))).transpose()
    }

    /// The leaf, or if a round of tool calls is under way, the event before that round.
    pub fn settled_leaf(self, row: &Row) -> Result<Option<u32>> {
        let is_said = |placed: &PlacedNode| placed.node.tokens > 0 && placed.node.kind != EventKind::ToolResult;
        let last = self.scan_branch(row.transcript, |mut branch| (&mut branch).find(is_said))?;
        let Some(reply) = last.filter(|last| last.node.kind == EventKind::Assistant) else {
            return Ok(row.outline.leaf);
        };
        let is_calling = self
            .event_at(row.transcript, reply.node.seq)?
            .into_message()
            .is_some_and(|reply| reply.calls().next().is_some());
        Ok(if is_calling { reply.parent } else { row.outline.leaf })
    }

    /// The last event before the first reset that follows `seq`, if one does.
    pub fn end_of_stretch(self, transcript: TranscriptId, seq: Option<u32>) -> Result<Option<u32>> {
        let is_next = |placed: &PlacedNode| placed.node.kind == EventKind::Reset && Some(placed.node.seq) > seq;
        Ok(self.checkpoints(transcript)?.into_iter().find(is_next).and_then(|reset| reset.parent))
    }

    fn last_reset_seq(self, transcript: TranscriptId) -> Result<Option<u32>> {
        let mut checkpoints = self.checkpoints(transcript)?.into_iter().map(|placed| placed.node);
        Ok(checkpoints.rfind(|node| node.kind == EventKind::Reset).map(|node| node.seq))
    }

    /// A `leaf` event names its target by id, and cannot reach behind a reset.
    pub fn can_move_to(self, transcript: TranscriptId, leaf: Option<u32>) -> Result<bool> {
        let mut select = self.sql.prepare_cached(
            "SELECT count(*) FROM nodes INDEXED BY nodes_by_id WHERE transcript = ?1 AND seq > ?2
             AND id_hash = (SELECT id_hash FROM nodes WHERE transcript = ?1 AND seq = ?2)",
        )?;
        let namesakes: u32 = select.query_row(params![transcript, leaf], |row| row.get(0))?;
        Ok(namesakes == 0 && leaf >= self.last_reset_seq(transcript)?)
    }

    /// From `leaf` back to where it meets the active branch: the events between, newest first, and that place.
    fn way_to_branch(self, transcript: TranscriptId, leaf: Option<u32>) -> Result<(Vec<PlacedNode>, Option<u32>)> {
        let (mut way, mut next) = (Vec::new(), leaf);
        while let Some(placed) = next.map(|seq| self.node_at(transcript, seq)).transpose()?.flatten() {
            if placed.on_branch {
                break;
            }
            way.push(placed);
            next = placed.parent;
        }
        Ok((way, next))
    }

    /// The events from the last reset to `leaf`, oldest first.
    pub(crate) fn line_to(self, transcript: TranscriptId, leaf: Option<u32>) -> Result<Vec<Node>> {
        let (way, meeting) = self.way_to_branch(transcript, leaf)?;
        let mut line: Vec<_> = self.scan_branch(transcript, |branch| {
            let all = way.into_iter().chain(branch.skip_while(|placed| Some(placed.node.seq) > meeting));
            all.map(|placed| placed.node).take_while(|node| node.kind != EventKind::Reset).collect()
        })?;
        line.reverse();
        drop_undone(&mut line, |node| *node);
        Ok(line)
    }

    /// What the model would lose by a move to `leaf`: at most about `max_tokens` of the newest, oldest first.
    pub fn left_by_move(self, transcript: TranscriptId, leaf: Option<u32>, max_tokens: u64) -> Result<Vec<Event>> {
        let ((_, meeting), mut tokens) = (self.way_to_branch(transcript, leaf)?, 0);
        let left: Vec<_> = self.scan_branch(transcript, |branch| {
            let fits = |node: &Node| {
                let had_room = tokens < max_tokens;
                tokens += u64::from(node.tokens);
                had_room && Some(node.seq) > meeting
            };
            branch.map(|placed| placed.node).take_while(fits).filter(|node| node.tokens > 0).collect()
        })?;
        let mut log = self.log(transcript);
        left.iter().rev().map(|node| log.event(node.seq)).collect()
    }

    /// The active one first, then the newest. A branch on which nothing was said is left out.
    pub fn branches(self, transcript: &Transcript) -> Result<Vec<BranchTip>> {
        let (id, outline) = (transcript.id, &transcript.outline);
        let off_branch = self.off_branch(id, self.last_reset_seq(id)?.unwrap_or(0))?;
        let parents: HashSet<_> = off_branch.iter().filter_map(|placed| placed.parent).collect();
        // For each event: how many are shown since its line left the branch, the last that spoke, and where it left.
        let mut lines: HashMap<u32, (u32, Option<u32>, Option<u32>)> = HashMap::default();
        for PlacedNode { node, parent, .. } in &off_branch {
            let (shown, spoke, meeting) = parent.and_then(|seq| lines.get(&seq).copied()).unwrap_or((0, None, *parent));
            lines.insert(node.seq, (shown + u32::from(node.shown), node.spoken.then_some(node.seq).or(spoke), meeting));
        }

        let mut log = self.log(id);
        let active = self.id_at(id, outline.leaf)?.map(|leaf_id| BranchTip {
            leaf_id,
            headline: headline(outline.preview.as_deref().unwrap_or_default(), HEADLINE_CHARS),
            messages: outline.displayed(),
            time: outline.last_event_at,
            is_active: true,
        });
        let mut tips = Vec::from_iter(active);
        for tip in off_branch.iter().rev().map(|placed| placed.node).filter(|node| !parents.contains(&node.seq)) {
            let (shown, Some(spoke), meeting) = lines[&tip.seq] else { continue };
            tips.push(BranchTip {
                leaf_id: log.event(tip.seq)?.id_at(tip.seq),
                headline: headline(&log.event(spoke)?.text(), HEADLINE_CHARS),
                messages: (self.position_up_to(id, meeting)? + shown)
                    .saturating_sub(outline.last_reset.saturating_sub(1)),
                time: tip.time,
                is_active: false,
            });
            if tips.len() > MAX_LISTED {
                break;
            }
        }
        Ok(tips)
    }

    fn position_up_to(self, transcript: TranscriptId, seq: Option<u32>) -> Result<u32> {
        let mut select = self.sql.prepare_cached(
            "SELECT coalesce((SELECT position FROM nodes INDEXED BY nodes_in_log_order
             WHERE transcript = ? AND seq <= ? AND position IS NOT NULL ORDER BY seq DESC LIMIT 1), 0)",
        )?;
        Ok(select.query_row(params![transcript, seq], |row| row.get(0))?)
    }
}

impl Writer<'_> {
    /// Logs a `leaf` event. Only the events between the two leaves are touched.
    pub fn move_leaf(&self, transcript: TranscriptId, leaf: Option<u32>, now: i64) -> Result<Outline> {
        let outline = self.transcript(transcript)?.outline;
        let (way, meeting) = self.way_to_branch(transcript, leaf)?;
        let leave = "UPDATE nodes SET on_branch = 0, position = NULL WHERE transcript = ? AND seq > ? AND on_branch";
        self.sql.execute(leave, params![transcript, meeting.unwrap_or(0)])?;
        let mut positions = self.last_position(transcript)? + 1..;
        for placed in way.into_iter().rev() {
            let position = if placed.node.shown { positions.next() } else { None };
            self.move_node(transcript, &PlacedNode { on_branch: true, position, ..placed })?;
        }

        let place =
            json!({"parentId": self.id_at(transcript, outline.leaf)?, "targetId": self.id_at(transcript, leaf)?});
        let event = Event::new("leaf", &new_id(), now, place);
        let placed =
            PlacedNode { node: Node::of(&event, outline.events), parent: None, on_branch: false, position: None };
        self.store_event(transcript, &event, &placed, Outline::default())
    }
}
