//! Changes to stored events. Only Delete for good makes any.

use creel_session::{Event, Node};
use rusqlite::{OptionalExtension, params};
use serde_json::json;

use crate::blocks::{Block, decompress};
use crate::database::Writer;
use crate::error::Result;
use crate::outline::link_field;
use crate::search::Indexer;
use crate::transcripts::TranscriptId;

impl Writer<'_> {
    /// If `later` continues the doomed session, it now continues the one before, so that recall still reaches that.
    pub(crate) fn link_past(&self, doomed: TranscriptId, later: TranscriptId) -> Result<()> {
        let (doomed, mut outline) = (self.transcript(doomed)?, self.transcript(later)?.outline);
        let is_unbroken = doomed.outline.last_chosen_reset.unwrap_or(doomed.outline.last_reset) == 0;
        if !is_unbroken || doomed.outline.continues.is_none() || outline.continues != Some(doomed.session_id) {
            return Ok(());
        }
        outline.continues = doomed.outline.continues;
        self.rewrite(later, 0, |Event(header)| {
            let field = link_field(header);
            header[field] = json!(outline.continues);
        })?;
        self.refresh_outline(later, outline).map(drop)
    }

    /// Changes those of `seqs` that are `wanted`, unpacking each block once to look. Archived events are left.
    pub(crate) fn rewrite_each(
        &self,
        transcript: TranscriptId,
        seqs: impl Iterator<Item = u32>,
        wanted: impl Fn(&Event) -> Result<bool>,
        change: impl Fn(&mut Event),
    ) -> Result<()> {
        let mut select = self.sql.prepare_cached("SELECT min(first_seq) FROM blocks WHERE transcript = ?")?;
        let first_stored: Option<u32> = select.query_row([transcript], |row| row.get(0))?;
        let mut log = self.log(transcript);
        for seq in seqs.filter(|&seq| first_stored.is_some_and(|first| seq >= first)) {
            if wanted(&log.event(seq)?)? {
                self.rewrite(transcript, seq, &change)?;
            }
        }
        Ok(())
    }

    /// An archived event is left as it is.
    fn rewrite(&self, transcript: TranscriptId, seq: u32, change: impl FnOnce(&mut Event)) -> Result<()> {
        let mut select = self.sql.prepare_cached(
            "SELECT first_seq, data FROM blocks WHERE transcript = ? AND first_seq <= ? ORDER BY first_seq DESC LIMIT 1",
        )?;
        let block: Option<(u32, Vec<u8>)> =
            select.query_row(params![transcript, seq], |row| row.try_into()).optional()?;
        let Some((first_seq, data)) = block else { return Ok(()) };
        let text = decompress(&data)?;
        let mut lines: Vec<_> = text.split_terminator('\n').collect();
        let Some(line) = lines.get_mut((seq - first_seq) as usize) else { return Ok(()) };
        let old = Event(serde_json::from_str(line)?);
        let mut new = Event(old.0.clone());
        change(&mut new);
        let json = new.0.to_string();
        *line = &json;
        self.put_block(transcript, &Block::pack(first_seq, &(lines.join("\n") + "\n"))?)?;

        let (id, is_shown): (i64, bool) = self.sql.query_row(
            "UPDATE nodes SET tokens = ? WHERE transcript = ? AND seq = ? RETURNING id, shown",
            params![Node::of(&new, seq).tokens, transcript, seq],
            |row| row.try_into(),
        )?;
        if is_shown {
            let mut indexer = Indexer::default();
            self.unindex_terms(id, &indexer.terms(&old))?;
            self.index_terms(id, &indexer.terms(&new))?;
        }
        self.refresh_outline(transcript, self.transcript(transcript)?.outline).map(drop)
    }
}
