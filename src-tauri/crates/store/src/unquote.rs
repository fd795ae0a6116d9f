//! Recall and the history tools copy words from one session into a later one. Deleting the first for good takes them
//! out again.

use creel_session::{Event, EventKind, RECALLED};
use rusqlite::params;
use serde_json::json;

use crate::database::Writer;
use crate::error::Result;
use crate::transcripts::TranscriptId;

impl Writer<'_> {
    /// Empties every block of quotes that has one from this transcript.
    pub(crate) fn unquote(&self, doomed: TranscriptId) -> Result<()> {
        let session_id = self.transcript(doomed)?.session_id;
        let mut select = self.sql.prepare_cached(
            "SELECT transcript, seq FROM nodes WHERE kind = ? AND NOT shown AND tokens > 0 AND transcript <> ? ORDER BY 1, 2",
        )?;
        let hidden = select.query_map(params![EventKind::Note as u8, doomed], |row| row.try_into())?;
        let hidden = hidden.collect::<Result<Vec<(TranscriptId, u32)>, _>>()?;
        let is_copy = |Event(event): &Event| {
            let mut quotes = event["details"]["quotes"].as_array().into_iter().flatten();
            Ok(event["customType"] == RECALLED && quotes.any(|quote| quote["sessionId"] == *session_id))
        };
        for notes in hidden.chunk_by(|one, other| one.0 == other.0) {
            self.rewrite_each(notes[0].0, notes.iter().map(|&(_, seq)| seq), is_copy, |Event(event)| {
                (event["content"], event["details"], event["excludeFromContext"]) = ("".into(), ().into(), true.into());
            })?;
        }
        Ok(())
    }

    /// Empties the results of history tools in `reader` that show one of the doomed messages, each as `[id] …`.
    pub(crate) fn unfetch(&self, doomed: TranscriptId, reader: TranscriptId) -> Result<()> {
        let is_copy = |event: &Event| {
            if event.body()["toolName"].as_str().is_some_and(|name| name.starts_with("history_")) {
                for (id, _) in event.text().lines().filter_map(|line| line.strip_prefix('[')?.split_once("] ")) {
                    if self.has_event(doomed, id)? {
                        return Ok(true);
                    }
                }
            }
            Ok(false)
        };
        let nodes = self.nodes(reader)?;
        let results = nodes.iter().filter(|placed| placed.node.kind == EventKind::ToolResult);
        self.rewrite_each(reader, results.map(|placed| placed.node.seq), is_copy, |Event(event)| {
            event["message"]["content"] = json!([{"type": "text", "text": "[Deleted for good.]"}]);
        })
    }
}
