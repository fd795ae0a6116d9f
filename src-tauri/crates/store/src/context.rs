//! Reading the part of a transcript that the model sees.

use creel_session::{Event, EventKind};

use crate::database::Reader;
use crate::error::Result;
use crate::transcripts::TranscriptId;

#[derive(Debug, Default)]
pub struct Context {
    /// The compaction that the context starts with.
    pub checkpoint: Option<Event>,
    /// What it kept and all that follows, each with its id.
    pub events: Vec<(String, Event)>,
    /// Older events that belong to it too, but lay past the limit.
    pub left_out: u32,
}

impl Reader<'_> {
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
            for node in kept.filter(|node| node.tokens > 0 && !node.kind.is_checkpoint()) {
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
            let event = log.event(seq)?;
            context.events.push((event.id_at(seq), event));
        }
        let compaction = last.filter(|node| node.kind == EventKind::Compaction);
        context.checkpoint = compaction.map(|node| log.event(node.seq)).transpose()?;
        Ok(context)
    }
}
