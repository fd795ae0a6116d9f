//! Gives each imported chat a key, without ever taking one from a chat that would then vanish.

use creel_session::{Entry, SessionKey};
use creel_store::{Result, Row, RowOrigin, Transcript, Writer};
use foldhash::HashSet;
use serde_json::Value;

use super::identity::value_hash;
use crate::report::Issue;
use crate::source::SourceRow;

pub(super) struct RowImport {
    /// Tells one OpenClaw installation from another.
    pub source: String,
    /// Every session that the source has, current or past.
    pub session_ids: HashSet<String>,
    pub rows: Vec<SourceRow>,
    /// Rows made up for transcripts that the source does not list.
    pub recovered: Vec<SourceRow>,
    /// Whether the source has a list that should have had them.
    pub has_index: bool,
}

#[derive(Default)]
pub(super) struct RowsPlaced {
    pub added: usize,
    pub present: usize,
    pub issues: Vec<Issue>,
    pub remarks: Vec<Issue>,
}

impl RowImport {
    pub fn run(&self, writer: &Writer) -> Result<RowsPlaced> {
        let mut placed = RowsPlaced::default();
        for row in &self.rows {
            self.place(writer, row, &mut placed)?;
        }
        for row in &self.recovered {
            // A chat that was listed when it was first imported has since been reset at the source.
            let was_listed = writer
                .row_origins_of_session(&row.session_id)?
                .iter()
                .any(|origin| origin.source_key != row.key.as_str());
            let added_before = placed.added;
            if !was_listed {
                self.place(writer, row, &mut placed)?;
            }
            if placed.added > added_before {
                let message = format!("No row lists this transcript. It is listed as {}.", row.key);
                let notes = if self.has_index { &mut placed.issues } else { &mut placed.remarks };
                notes.push(Issue::new("transcript_unlisted", &row.file, message).about(&row.key));
            }
        }
        Ok(placed)
    }

    fn place(&self, writer: &Writer, row: &SourceRow, placed: &mut RowsPlaced) -> Result<()> {
        // After a cancel, only the transcripts that were stored get their rows.
        let Some(stored) = writer.transcript_origin(&row.session_id)? else { return Ok(()) };
        let transcript = writer.transcript(stored.transcript)?;
        let json: Value = serde_json::from_str(&row.entry_json)?;
        let entry_hash = value_hash(&json, transcript.outline.events.into()) as i64;
        let origins = writer.row_origins_of_session(&row.session_id)?;
        let known =
            origins.iter().find(|origin| origin.source_key == row.key.as_str() && origin.transcript == transcript.id);
        placed.present += 1;

        let key = match known {
            Some(known) => {
                let current = writer.row(&known.key)?.filter(|current| current.transcript == transcript.id);
                let is_newer =
                    current.is_some_and(|current| row.updated_at == 0 || row.updated_at >= current.updated_at);
                if known.entry_hash == entry_hash || !is_newer {
                    return Ok(());
                }
                known.key.clone()
            }
            None => {
                let key = self.free_key(writer, row, &transcript)?;
                if transcript.key == row.key || transcript.key.rest().starts_with("recovered:") {
                    writer.file_transcript_under(transcript.id, &key)?;
                }
                if key != row.key {
                    let message = format!("Another conversation already has this key, so this one is listed as {key}.");
                    placed.remarks.push(Issue::new("key_taken", &row.file, message).about(&row.key));
                }
                placed.added += 1;
                key
            }
        };

        let mut entry: Entry = serde_json::from_value(json)?;
        entry.set("sessionId", transcript.session_id);
        if entry.updated_at().is_none() {
            entry.set("updatedAt", transcript.outline.last_event_at.max(transcript.outline.started_at));
        }
        if key != row.key {
            let name = entry.text("label").or(entry.text("displayName")).unwrap_or(row.key.rest());
            entry.set("label", format!("{name} (OpenClaw)"));
        }
        writer.put_row(&key, transcript.id, &entry)?;
        writer.put_row_origin(&RowOrigin {
            session_id: row.session_id.clone(),
            source_key: row.key.to_string(),
            source: self.source.clone(),
            key,
            transcript: transcript.id,
            entry_hash,
        })
    }

    fn free_key(&self, writer: &Writer, row: &SourceRow, transcript: &Transcript) -> Result<SessionKey> {
        let mut key = row.key.clone();
        for attempt in 1.. {
            match writer.row(&key)? {
                Some(holder) if holder.transcript != transcript.id && !self.succeeds(writer, row, &holder)? => {}
                _ => break,
            }
            let number = if attempt == 1 { String::new() } else { format!("-{attempt}") };
            key = SessionKey::within(
                row.key.agent(),
                &format!("{}:openclaw{number}", creel_session::text::prefix(row.key.rest(), 800)),
            );
        }
        Ok(key)
    }

    /// Whether `row` is what became of `holder` at the source, where its chat was reset. The old
    /// transcript then stays as earlier history, unless it was continued here.
    fn succeeds(&self, writer: &Writer, row: &SourceRow, holder: &Row) -> Result<bool> {
        if holder.outline.events <= 1 {
            return Ok(true);
        }
        let is_same_chat = |origin: &RowOrigin| {
            let is_same_source = origin.source == self.source || self.session_ids.contains(&origin.session_id);
            is_same_source && origin.transcript == holder.transcript && origin.source_key == row.key.as_str()
        };
        Ok(row.updated_at >= holder.updated_at
            && !writer.transcript(holder.transcript)?.continued
            && writer.row_origins_of_key(&holder.key)?.iter().any(is_same_chat))
    }
}
