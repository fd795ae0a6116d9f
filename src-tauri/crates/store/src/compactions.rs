//! What a compaction took out of the context, and taking it back.

use creel_session::{Event, EventKind, Node, PINS, UNDO, new_id};
use serde_json::json;

use crate::database::{Reader, Writer};
use crate::error::Result;
use crate::rows::Row;
use crate::transcripts::{Transcript, TranscriptId};

/// Of what one compaction took out, only the newest so many events are looked at.
const MAX_LEFT: usize = 50_000;

impl Reader<'_> {
    /// Those since the last reset that have not been undone, oldest first.
    pub fn compactions(self, transcript: TranscriptId) -> Result<Vec<Node>> {
        let mut checkpoints: Vec<_> = self.checkpoints(transcript)?.into_iter().map(|placed| placed.node).collect();
        Ok(checkpoints
            .split_off(checkpoints.iter().rposition(|node| node.kind == EventKind::Reset).map_or(0, |at| at + 1)))
    }

    /// The messages that leave the context when a compaction at `seq` keeps those from `first_kept` on.
    pub fn left_by(self, transcript: TranscriptId, seq: u32, first_kept: u32) -> Result<Vec<Node>> {
        let earlier = self.checkpoints(transcript)?.into_iter().map(|placed| placed.node).rfind(|node| node.seq < seq);
        let start = earlier.map_or(0, |node| node.first_kept.unwrap_or(node.seq));
        self.scan_branch_from(transcript, first_kept.saturating_sub(1), |nodes| {
            let span = nodes.map(|placed| placed.node).take(MAX_LEFT).take_while(|node| node.seq >= start);
            let mut left: Vec<_> = span.filter(|node| node.tokens > 0 && !node.kind.is_checkpoint()).collect();
            left.reverse();
            left
        })
    }

    /// If the compaction `id` moved its chat to `transcript`: the one that it left, and its place there.
    pub fn truncated_by(self, transcript: TranscriptId, id: &str) -> Result<Option<(Transcript, Node)>> {
        let Transcript { key, outline, .. } = self.transcript(transcript)?;
        let earlier = outline.continues.map(|earlier| self.transcript_of_session(&earlier)).transpose()?.flatten();
        let Some(earlier) = earlier.filter(|earlier| earlier.key == key && self.is_live(earlier)) else {
            return Ok(None);
        };
        let original = self.node_of(earlier.id, id)?.filter(|node| node.kind == EventKind::Compaction);
        Ok(original.map(|node| (earlier, node)))
    }

    fn is_live(self, transcript: &Transcript) -> bool {
        self.sessions_of_key(&transcript.key).is_ok_and(|sessions| sessions.contains(&transcript.id))
    }
}

impl Writer<'_> {
    /// Logs that the compaction `id` no longer counts.
    pub fn withdraw(&self, transcript: TranscriptId, id: &str, now: i64) -> Result<()> {
        let undo = Event::new("custom", &new_id(), now, json!({"customType": UNDO, "data": {"compactionId": id}}));
        self.append(transcript, undo).map(drop)
    }

    /// If the compaction started a new transcript, the chat goes back to the old one, with all that was said since.
    pub fn undo_compaction(&self, row: &Row, compaction: Node, now: i64) -> Result<Row> {
        let event = self.log(row.transcript).event(compaction.seq)?;
        let id = event.id_at(compaction.seq);
        // An edit stands for the compaction that it replaced.
        let original = event.0["details"]["edits"].as_str().unwrap_or(&id);
        let Some((earlier, _)) = self.truncated_by(row.transcript, original)? else {
            self.withdraw(row.transcript, &id, now)?;
            return self.update_entry(row, |_| {});
        };
        self.withdraw(earlier.id, original, now)?;
        let mut log = self.log(row.transcript);
        for node in self.branch_up_to(row.transcript, u32::MAX, usize::MAX)? {
            let event = log.event(node.seq)?;
            if !matches!(node.kind, EventKind::Compaction | EventKind::Undo)
                && !self.has_event(earlier.id, &event.id_at(node.seq))?
            {
                self.append(earlier.id, event)?;
            }
        }
        let mut entry = self.entry(&row.key)?.unwrap_or_default();
        self.record_ending(row.transcript, "resume", &entry.session_part(), now)?;
        self.forget_ending(earlier.id)?;
        let mut pins = entry.own(PINS).clone();
        for pin in pins.as_array_mut().into_iter().flatten().filter(|pin| pin["sessionId"] == *row.session_id) {
            pin["sessionId"] = earlier.session_id.as_str().into();
        }
        entry.remember(PINS, pins);
        entry.set("sessionId", earlier.session_id);
        self.put_row(&row.key, earlier.id, &entry)
    }
}
