//! Gives each imported chat a key, without ever taking one from a chat that would then vanish.

use std::path::Path;

use creel_config::{Settings, read_settings};
use creel_session::{Entry, SessionKey};
use creel_store::{Reader, Result, Row, RowOrigin, Transcript, Writer};
use foldhash::HashSet;
use serde_json::Value;

use super::identity::value_hash;
use crate::report::Issue;
use crate::source::layout::settings_path;
use crate::source::{Source, SourceRow};

pub(super) struct RowImport {
    /// Tells one OpenClaw installation from another.
    source: String,
    /// The source's own, for the windows of its models.
    settings: Settings,
    /// Every session that the source has, current or past.
    session_ids: HashSet<String>,
    rows: Vec<SourceRow>,
    /// Rows made up for transcripts that the source does not list.
    recovered: Vec<SourceRow>,
    /// Whether the source has a list that should have had them.
    has_index: bool,
}

#[derive(Default)]
pub(super) struct RowsPlaced {
    pub added: Vec<SessionKey>,
    pub updated: usize,
    pub present: usize,
    pub issues: Vec<Issue>,
    pub remarks: Vec<Issue>,
}

impl RowImport {
    /// Takes the rows out of `source`.
    pub fn of(source: &mut Source, origin: &Path) -> Self {
        let unlisted = source.transcripts.iter().filter(|transcript| transcript.unlisted);
        let recovered = unlisted.filter_map(|transcript| {
            Some(SourceRow {
                key: transcript.key_or_recovered(&source.agent),
                session_id: transcript.session_id.clone(),
                updated_at: 0,
                entry_json: "{}".into(),
                file: transcript.parts.first()?.path.clone(),
            })
        });
        let is_sessions_folder = source.index_path.parent().is_some_and(|folder| folder.ends_with("sessions"));
        Self {
            source: origin.display().to_string(),
            settings: settings_path(origin).and_then(|path| read_settings(&path).ok()).unwrap_or_default(),
            session_ids: source.transcripts.iter().map(|transcript| transcript.session_id.clone()).collect(),
            recovered: recovered.collect(),
            has_index: is_sessions_folder || !source.rows.is_empty(),
            rows: std::mem::take(&mut source.rows),
        }
    }

    pub fn run(&self, writer: &Writer) -> Result<RowsPlaced> {
        self.each(Some(**writer), |row, placed| self.place(writer, row, placed))
    }

    /// Counts the rows that `run` would add.
    pub fn rehearse(&self, reader: Option<Reader>) -> Result<RowsPlaced> {
        self.each(reader, |row, placed| {
            placed.present += 1;
            let is_known = origins_of(reader, row)?.iter().any(|origin| origin.source_key == row.key.as_str());
            placed.added.extend((!is_known).then(|| row.key.clone()));
            Ok(())
        })
    }

    fn each(
        &self,
        reader: Option<Reader>,
        place: impl Fn(&SourceRow, &mut RowsPlaced) -> Result<()>,
    ) -> Result<RowsPlaced> {
        let mut placed = RowsPlaced::default();
        self.rows.iter().try_for_each(|row| place(row, &mut placed))?;
        for row in &self.recovered {
            // A chat that was listed when it was first imported has since been reset at the source.
            let was_listed = origins_of(reader, row)?.iter().any(|origin| origin.source_key != row.key.as_str());
            let added_before = placed.added.len();
            if !was_listed {
                place(row, &mut placed)?;
            }
            if placed.added.len() > added_before {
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
                let is_newer = current.is_some_and(|current| {
                    (row.updated_at == 0 && !transcript.continued) || row.updated_at >= current.updated_at
                });
                if known.entry_hash == entry_hash || !is_newer {
                    return Ok(());
                }
                placed.updated += 1;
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
                // It was listed as recovered only because its row had not been written, or read, yet.
                for stand_in in
                    origins.iter().filter(|origin| origin.key.rest().starts_with("recovered:") && origin.key != key)
                {
                    if writer.row(&stand_in.key)?.is_some_and(|row| row.transcript == transcript.id) {
                        writer.remove_row(&stand_in.key)?;
                    }
                }
                placed.added.push(key.clone());
                key
            }
        };

        let mut entry: Entry = serde_json::from_value(json)?;
        entry.set("sessionId", transcript.session_id);
        if entry.updated_at().is_none() {
            entry.set("updatedAt", transcript.outline.last_event_at.max(transcript.outline.started_at));
        }
        if entry.count("contextTokens").is_none() {
            let last_model = transcript.outline.model.as_deref().or(entry.text("model"));
            let model = last_model.and_then(|id| self.settings.model(None, id));
            let model = model
                .or_else(|| self.settings.model_of_agent(key.agent().as_str()).ok().filter(|_| last_model.is_none()));
            if let Some(window) =
                model.and_then(|model| model.context_cap.into_iter().chain(model.context_window).min())
            {
                entry.set("contextTokens", window);
            }
        }
        if key != row.key {
            let name = entry.text("label").or(entry.text("displayName")).unwrap_or(row.key.rest());
            entry.set("label", format!("{name} (OpenClaw)"));
        }
        entry.keep_choices(&writer.entry(&key)?.unwrap_or_default());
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

fn origins_of(reader: Option<Reader>, row: &SourceRow) -> Result<Vec<RowOrigin>> {
    reader.map_or(Ok(Vec::new()), |reader| reader.row_origins_of_session(&row.session_id))
}
