//! Reading the part of a transcript that the model sees.

use creel_session::{Event, EventKind, Node};

use crate::database::Reader;
use crate::error::Result;
use crate::transcripts::TranscriptId;

#[derive(Debug, Default)]
pub struct Context {
    /// The compaction that the context starts with.
    pub checkpoint: Option<Event>,
    /// What it kept and all that follows, each with its id.
    pub events: Vec<(String, Event)>,
    /// How many of `events` are from before the checkpoint.
    pub kept: usize,
    /// Of `events`, as stored.
    pub bytes: u64,
    /// Older events that belong to it too, but lay past the limit.
    pub left_out: u32,
}

fn is_message(node: &Node) -> bool {
    node.tokens > 0 && !node.kind.is_checkpoint()
}

impl Reader<'_> {
    /// Whether the model still owes a reply to what it would be sent.
    pub fn is_unanswered(self, transcript: TranscriptId) -> Result<bool> {
        let ends_talk = |node: &Node| {
            node.kind == EventKind::Reset
                || (node.tokens > 0
                    && node.kind != EventKind::Compaction
                    && (node.shown || node.kind != EventKind::Note))
        };
        Ok(match self.scan_branch(transcript, |nodes| nodes.map(|placed| placed.node).find(ends_talk))? {
            Some(last) if last.kind == EventKind::Assistant => {
                let reply = self.log(transcript).event(last.seq)?;
                matches!(reply.body()["stopReason"].as_str(), Some("aborted" | "error" | "toolUse"))
            }
            last => last.is_some_and(|last| matches!(last.kind, EventKind::User | EventKind::ToolResult)),
        })
    }

    /// About `max_tokens` of what came just before the event `first_kept`, back to the last reset.
    pub fn before_context(
        self,
        transcript: TranscriptId,
        first_kept: Option<&str>,
        max_tokens: u64,
    ) -> Result<Vec<Event>> {
        let start = first_kept.map(|id| self.node_of(transcript, id)).transpose()?.flatten();
        let (end, mut tokens) = (start.map_or(u32::MAX, |start| start.seq.saturating_sub(1)), 0);
        let fits = |node: &Node| {
            tokens += u64::from(node.tokens).min(max_tokens / 16);
            tokens <= max_tokens && node.kind != EventKind::Reset
        };
        let mut nodes: Vec<_> =
            self.scan_branch_from(transcript, end, |nodes| nodes.map(|placed| placed.node).take_while(fits).collect())?;
        nodes.retain(is_message);
        nodes.reverse();
        self.events(transcript, &nodes)
    }

    /// What the model is told on the active branch, compacted or not, back to the last reset. Neither bound is included.
    pub fn messages_between(
        self,
        transcript: TranscriptId,
        after: Option<u32>,
        before: Option<u32>,
    ) -> Result<Vec<Node>> {
        let is_within = |node: &Node| node.kind != EventKind::Reset && Some(node.seq) > after;
        let end = before.map_or(u32::MAX, |before| before.saturating_sub(1));
        let mut nodes: Vec<_> = self.scan_branch_from(transcript, end, |nodes| {
            nodes.map(|placed| placed.node).take_while(is_within).filter(is_message).collect()
        })?;
        nodes.reverse();
        Ok(nodes)
    }

    /// The last of those before the event `id`, or of all.
    pub fn last_message_before(self, transcript: TranscriptId, id: Option<&str>) -> Result<Option<u32>> {
        let bound = id.map(|id| self.node_of(transcript, id)).transpose()?.flatten();
        self.scan_branch_from(transcript, bound.map_or(u32::MAX, |bound| bound.seq.saturating_sub(1)), |nodes| {
            let mut nodes = nodes.map(|placed| placed.node).take_while(|node| node.kind != EventKind::Reset);
            nodes.find(is_message).map(|node| node.seq)
        })
    }

    pub fn transcript_bytes(self, transcript: TranscriptId) -> Result<u64> {
        let mut select = self.sql.prepare_cached("SELECT total(raw_bytes) FROM blocks WHERE transcript = ?")?;
        Ok(select.query_row([transcript], |row| row.get::<_, f64>(0))? as u64)
    }

    /// Reads at most about `max_tokens`, so that a huge chat that was never compacted fits in memory.
    pub fn context(self, transcript: TranscriptId, max_tokens: u64) -> Result<Context> {
        let checkpoints = self.checkpoints(transcript)?;
        let last = checkpoints.last().map(|placed| placed.node);
        let earlier_reset = checkpoints.iter().rev().skip(1).find(|placed| placed.node.kind == EventKind::Reset);
        let start = last.map_or(0, |node| node.first_kept.unwrap_or(node.seq));
        let start = start.max(earlier_reset.map_or(0, |reset| reset.node.seq));

        let mut context = Context::default();
        let mut newest_first = Vec::new();
        self.scan_branch(transcript, |nodes| {
            let mut tokens = 0;
            let kept = nodes.map(|placed| placed.node).take_while(|node| node.seq >= start);
            for node in kept.filter(is_message) {
                if tokens <= max_tokens {
                    newest_first.push(node.seq);
                } else {
                    context.left_out += 1;
                }
                tokens += u64::from(node.tokens).min(max_tokens / 16);
            }
        })?;

        let mut log = self.log(transcript);
        for seq in newest_first.into_iter().rev() {
            context.bytes += log.line(seq)?.len() as u64;
            context.kept += usize::from(last.is_some_and(|checkpoint| seq < checkpoint.seq));
            let event = log.event(seq)?;
            context.events.push((event.id_at(seq), event));
        }
        let compaction = last.filter(|node| node.kind == EventKind::Compaction);
        context.checkpoint = compaction.map(|node| log.event(node.seq)).transpose()?;
        Ok(context)
    }
}
