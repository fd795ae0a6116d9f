//! The derived row of each event.

use creel_session::{ContextSize, Event, EventKind, Link, Node, Tree, context_size, drop_undone, id_hash};
use rusqlite::{OptionalExtension, params};

use crate::database::{Reader, Writer};
use crate::error::Result;
use crate::transcripts::TranscriptId;

/// An event's facts and its place in the tree.
#[derive(Clone, Copy, Debug)]
pub struct PlacedNode {
    pub node: Node,
    pub parent: Option<u32>,
    pub on_branch: bool,
    pub position: Option<u32>,
}

/// Places a whole transcript, and names the events whose links had to be mended.
pub(crate) fn place_nodes(links: Vec<Link>, nodes: Vec<Node>) -> (Vec<PlacedNode>, Vec<u32>) {
    let placed = Tree::resolve(&links);
    drop(links);
    let mended = placed.iter().zip(0..).filter(|(placed, _)| placed.mended).map(|(_, seq)| seq).collect();
    let mut positions = 1..;
    let nodes = nodes.into_iter().zip(placed).map(|(node, placed)| PlacedNode {
        node: Node { first_kept: placed.first_kept, ..node },
        parent: placed.parent,
        on_branch: placed.on_branch,
        position: if placed.on_branch && node.shown { positions.next() } else { None },
    });
    (nodes.collect(), mended)
}

macro_rules! select_nodes {
    ($rest:literal) => {
        concat!(
            "SELECT seq, kind, id_hash, time, shown, spoken, tokens, reported_tokens, first_kept,
                    parent, on_branch, position FROM nodes ",
            $rest
        )
    };
}

fn placed_node(row: &rusqlite::Row) -> rusqlite::Result<PlacedNode> {
    let node = Node {
        seq: row.get(0)?,
        kind: EventKind::from_code(row.get(1)?),
        id_hash: row.get(2)?,
        time: row.get(3)?,
        shown: row.get(4)?,
        spoken: row.get(5)?,
        tokens: row.get(6)?,
        reported_tokens: row.get(7)?,
        first_kept: row.get(8)?,
    };
    Ok(PlacedNode { node, parent: row.get(9)?, on_branch: row.get(10)?, position: row.get(11)? })
}

impl Reader<'_> {
    /// Hands `scan` the rows of a query, which are read only as far as it asks.
    fn scan_nodes<T>(
        self,
        query: &str,
        parameters: impl rusqlite::Params,
        scan: impl FnOnce(&mut dyn Iterator<Item = PlacedNode>) -> T,
    ) -> Result<T> {
        let mut select = self.sql.prepare_cached(query)?;
        let mut failure = None;
        let rows = select.query_map(parameters, placed_node)?;
        let scanned = scan(&mut rows.map_while(|row| row.map_err(|error| failure = Some(error)).ok()));
        failure.map_or(Ok(scanned), |error| Err(error.into()))
    }

    /// The active branch from its leaf back.
    pub(crate) fn scan_branch<T>(
        self,
        transcript: TranscriptId,
        scan: impl FnOnce(&mut dyn Iterator<Item = PlacedNode>) -> T,
    ) -> Result<T> {
        self.scan_branch_from(transcript, u32::MAX, scan)
    }

    /// The active branch from `seq` back.
    pub(crate) fn scan_branch_from<T>(
        self,
        transcript: TranscriptId,
        seq: u32,
        scan: impl FnOnce(&mut dyn Iterator<Item = PlacedNode>) -> T,
    ) -> Result<T> {
        let query = select_nodes!("WHERE transcript = ? AND seq <= ? AND on_branch ORDER BY seq DESC");
        self.scan_nodes(query, params![transcript, seq], scan)
    }

    /// The last `limit` events of the active branch up to `seq`, oldest first.
    pub fn branch_up_to(self, transcript: TranscriptId, seq: u32, limit: usize) -> Result<Vec<Node>> {
        let mut nodes: Vec<_> =
            self.scan_branch_from(transcript, seq, |nodes| nodes.take(limit).map(|placed| placed.node).collect())?;
        nodes.reverse();
        Ok(nodes)
    }

    pub fn context_size_at(self, transcript: TranscriptId, seq: u32) -> Result<ContextSize> {
        self.scan_branch_from(transcript, seq, |nodes| context_size(nodes.map(|placed| placed.node)))
    }

    pub fn events(self, transcript: TranscriptId, nodes: &[Node]) -> Result<Vec<Event>> {
        let mut log = self.log(transcript);
        nodes.iter().map(|node| log.event(node.seq)).collect()
    }

    /// If it is on the active branch.
    pub fn node_of(self, transcript: TranscriptId, id: &str) -> Result<Option<Node>> {
        Ok(self.node_by_id(transcript, id)?.filter(|placed| placed.on_branch).map(|placed| placed.node))
    }

    /// The first on the active branch, from `seq` on, that the model is sent.
    pub fn first_message_from(self, transcript: TranscriptId, seq: u32) -> Result<Option<Node>> {
        let is_message =
            |placed: &PlacedNode| placed.on_branch && placed.node.tokens > 0 && !placed.node.kind.is_checkpoint();
        self.scan_log(transcript, seq, |nodes| nodes.filter(is_message).map(|placed| placed.node).next())
    }

    /// Every branch, in log order from `seq` on.
    pub(crate) fn scan_log<T>(
        self,
        transcript: TranscriptId,
        seq: u32,
        scan: impl FnOnce(&mut dyn Iterator<Item = PlacedNode>) -> T,
    ) -> Result<T> {
        self.scan_nodes(select_nodes!("WHERE transcript = ? AND seq >= ? ORDER BY seq"), params![transcript, seq], scan)
    }

    /// The events from `seq` on that are in the tree and not on the active branch, in log order.
    pub(crate) fn off_branch(self, transcript: TranscriptId, seq: u32) -> Result<Vec<PlacedNode>> {
        let query = select_nodes!(
            "INDEXED BY nodes_off_branch WHERE transcript = ? AND seq >= ? AND NOT on_branch AND kind NOT IN (0, 1, 9) ORDER BY seq"
        );
        self.scan_nodes(query, params![transcript, seq], |nodes| nodes.collect())
    }

    /// One for each event, in log order.
    pub fn nodes(self, transcript: TranscriptId) -> Result<Vec<PlacedNode>> {
        self.scan_log(transcript, 0, |nodes| nodes.collect())
    }

    pub(crate) fn node_at(self, transcript: TranscriptId, seq: u32) -> Result<Option<PlacedNode>> {
        self.scan_log(transcript, seq, |nodes| nodes.next())
    }

    /// Where an id was used twice, the one on the active branch.
    pub(crate) fn node_by_id(self, transcript: TranscriptId, id: &str) -> Result<Option<PlacedNode>> {
        let query = select_nodes!("INDEXED BY nodes_by_id WHERE transcript = ? AND id_hash = ?");
        self.scan_nodes(query, params![transcript, id_hash(id)], |nodes| nodes.max_by_key(|found| found.on_branch))
    }

    pub fn has_event(self, transcript: TranscriptId, id: &str) -> Result<bool> {
        Ok(self.node_by_id(transcript, id)?.is_some())
    }

    /// Compactions and resets on the active branch, oldest first, without those that were undone.
    pub fn checkpoints(self, transcript: TranscriptId) -> Result<Vec<PlacedNode>> {
        let query = select_nodes!(
            "INDEXED BY checkpoints WHERE transcript = ? AND kind IN (6, 7, 11) AND on_branch ORDER BY seq"
        );
        let mut checkpoints = self.scan_nodes(query, [transcript], |nodes| nodes.collect())?;
        drop_undone(&mut checkpoints, |placed: &PlacedNode| placed.node);
        Ok(checkpoints)
    }

    pub(crate) fn next_node_id(self) -> Result<i64> {
        let mut select = self.sql.prepare_cached("SELECT id FROM nodes ORDER BY id DESC LIMIT 1")?;
        Ok(select.query_row([], |row| row.get(0)).optional()?.unwrap_or(0) + 1)
    }
}

impl Writer<'_> {
    pub(crate) fn insert_node(&self, id: i64, transcript: TranscriptId, placed: &PlacedNode) -> Result<()> {
        let PlacedNode { node, parent, on_branch, position } = placed;
        let mut insert =
            self.sql.prepare_cached("INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        insert.execute(params![
            id,
            transcript,
            node.seq,
            node.kind as u8,
            node.id_hash,
            node.time,
            node.shown,
            node.spoken,
            node.tokens,
            node.reported_tokens,
            node.first_kept,
            parent,
            on_branch,
            position
        ])?;
        Ok(())
    }

    /// Later events can move the active branch, and nothing else about an earlier one.
    pub(crate) fn move_node(&self, transcript: TranscriptId, placed: &PlacedNode) -> Result<()> {
        let mut update = self.sql.prepare_cached(
            "UPDATE nodes SET on_branch = ?1, position = ?2
             WHERE transcript = ?3 AND seq = ?4 AND (on_branch <> ?1 OR position IS NOT ?2)",
        )?;
        update.execute(params![placed.on_branch, placed.position, transcript, placed.node.seq])?;
        Ok(())
    }
}
