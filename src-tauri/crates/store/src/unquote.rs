//! Recall and the history tools copy words from one session into a later one. Deleting the first for good takes them
//! out again, and links past it. These are the only changes ever made to a stored event.

use creel_session::{Event, EventKind, Node, RECALLED};
use rusqlite::{OptionalExtension, params};
use serde_json::json;

use crate::blocks::{Block, decompress};
use crate::database::Writer;
use crate::error::Result;
use crate::outline::link_field;
use crate::search::Indexer;
use crate::transcripts::TranscriptId;

impl Writer<'_> {
    /// Empties every block of quotes that has one from this transcript.
    pub(crate) fn unquote(&self, doomed: TranscriptId) -> Result<()> {
        let session_id = self.transcript(doomed)?.session_id;
        let mut select = self.sql.prepare_cached(
            "SELECT transcript, seq FROM nodes WHERE kind = ? AND NOT shown AND tokens > 0 AND transcript <> ?",
        )?;
        let hidden = select.query_map(params![EventKind::Note as u8, doomed], |row| row.try_into())?;
        for (transcript, seq) in hidden.collect::<Result<Vec<(TranscriptId, u32)>, _>>()? {
            self.rewrite(transcript, seq, |Event(event)| {
                let mut quotes = event["details"]["quotes"].as_array().into_iter().flatten();
                let is_copy = event["customType"] == RECALLED && quotes.any(|quote| quote["sessionId"] == *session_id);
                (event["content"], event["details"], event["excludeFromContext"]) = ("".into(), ().into(), true.into());
                Ok(is_copy)
            })?;
        }
        Ok(())
    }

    /// Empties the results of history tools in `reader` that show one of the doomed messages, each as `[id] …`.
    pub(crate) fn unfetch(&self, doomed: TranscriptId, reader: TranscriptId) -> Result<()> {
        for placed in self.nodes(reader)?.iter().filter(|placed| placed.node.kind == EventKind::ToolResult) {
            self.rewrite(reader, placed.node.seq, |event| {
                if !event.body()["toolName"].as_str().is_some_and(|name| name.starts_with("history_")) {
                    return Ok(false);
                }
                let text = event.text();
                for (id, _) in text.lines().filter_map(|line| line.strip_prefix('[')?.split_once("] ")) {
                    if self.has_event(doomed, id)? {
                        event.0["message"]["content"] = json!([{"type": "text", "text": "[Deleted for good.]"}]);
                        return Ok(true);
                    }
                }
                Ok(false)
            })?;
        }
        Ok(())
    }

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
            Ok(true)
        })?;
        self.refresh_outline(later, outline).map(drop)
    }

    /// Stores what `change` made of the event, if it returns true. An archived event is left as it is.
    fn rewrite(&self, transcript: TranscriptId, seq: u32, change: impl Fn(&mut Event) -> Result<bool>) -> Result<()> {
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
        if !change(&mut new)? {
            return Ok(());
        }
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
