//! Recall copies words from one session into a later one. Deleting the first for good takes them out again.

use creel_session::{EventKind, RECALLED};
use rusqlite::{OptionalExtension, params};
use serde_json::Value;

use crate::blocks::{Block, decompress};
use crate::database::Writer;
use crate::error::Result;
use crate::transcripts::TranscriptId;

impl Writer<'_> {
    /// Empties every block of quotes that has one from this transcript. It is the only change ever
    /// made to a stored event.
    pub(crate) fn unquote(&self, doomed: TranscriptId) -> Result<()> {
        let session_id = self.transcript(doomed)?.session_id;
        let mut select = self.sql.prepare_cached(
            "SELECT transcript, seq FROM nodes WHERE kind = ? AND NOT shown AND tokens > 0 AND transcript <> ?",
        )?;
        let hidden = select.query_map(params![EventKind::Note as u8, doomed], |row| row.try_into())?;
        for (transcript, seq) in hidden.collect::<Result<Vec<(TranscriptId, u32)>, _>>()? {
            let mut select = self.sql.prepare_cached(
                "SELECT first_seq, data FROM blocks WHERE transcript = ? AND first_seq <= ? ORDER BY first_seq DESC LIMIT 1",
            )?;
            let block: Option<(u32, Vec<u8>)> =
                select.query_row(params![transcript, seq], |row| row.try_into()).optional()?;
            let Some((first_seq, data)) = block else { continue };
            let mut lines: Vec<_> = decompress(&data)?.split_terminator('\n').map(str::to_owned).collect();
            let Some(line) = lines.get_mut((seq - first_seq) as usize) else { continue };
            let mut event: Value = serde_json::from_str(line)?;
            let mut quotes = event["details"]["quotes"].as_array().into_iter().flatten();
            if event["customType"] != RECALLED || !quotes.any(|quote| quote["sessionId"] == *session_id) {
                continue;
            }
            (event["content"], event["details"], event["excludeFromContext"]) = ("".into(), ().into(), true.into());
            *line = event.to_string();
            self.put_block(transcript, &Block::pack(first_seq, &(lines.join("\n") + "\n"))?)?;
            self.sql
                .execute("UPDATE nodes SET tokens = 0 WHERE transcript = ? AND seq = ?", params![transcript, seq])?;
            self.refresh_outline(transcript, self.transcript(transcript)?.outline)?;
        }
        Ok(())
    }
}
