//! The record of what was imported from where.

use creel_session::SessionKey;
use rusqlite::{OptionalExtension, params};

use crate::database::{Reader, Writer};
use crate::error::Result;
use crate::transcripts::TranscriptId;

#[derive(Clone, Debug)]
pub struct TranscriptOrigin {
    pub transcript: TranscriptId,
    pub fingerprint: Option<String>,
}

/// A source's row, and the row that it became here.
#[derive(Clone, Debug)]
pub struct RowOrigin {
    pub session_id: String,
    pub source_key: String,
    pub source: String,
    pub key: SessionKey,
    pub transcript: TranscriptId,
    pub entry_hash: i64,
}

impl Reader<'_> {
    pub fn transcript_origin(self, session_id: &str) -> Result<Option<TranscriptOrigin>> {
        let mut select =
            self.sql.prepare_cached("SELECT transcript, fingerprint FROM transcript_origins WHERE session_id = ?")?;
        let origin = |row: &rusqlite::Row| Ok(TranscriptOrigin { transcript: row.get(0)?, fingerprint: row.get(1)? });
        Ok(select.query_row([session_id], origin).optional()?)
    }

    pub fn row_origins_of_session(self, session_id: &str) -> Result<Vec<RowOrigin>> {
        self.row_origins("SELECT * FROM row_origins WHERE session_id = ?", session_id)
    }

    pub fn row_origins_of_key(self, key: &SessionKey) -> Result<Vec<RowOrigin>> {
        self.row_origins("SELECT * FROM row_origins WHERE key = ?", key.as_str())
    }

    /// The folders that it was imported from.
    pub fn sources_of(self, transcript: TranscriptId) -> Result<Vec<String>> {
        let mut select = self.sql.prepare_cached(
            "SELECT DISTINCT source FROM row_origins WHERE transcript = ?1
             OR (NOT EXISTS (SELECT 1 FROM row_origins WHERE transcript = ?1) AND EXISTS (SELECT 1 FROM transcript_origins WHERE transcript = ?1))",
        )?;
        Ok(select.query_map([transcript], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn row_origins(self, query: &str, value: &str) -> Result<Vec<RowOrigin>> {
        let mut select = self.sql.prepare_cached(query)?;
        let origins = select.query_map([value], |row| {
            Ok(RowOrigin {
                session_id: row.get(0)?,
                source_key: row.get(1)?,
                source: row.get(2)?,
                key: SessionKey::within(self.agent, row.get_ref(3)?.as_str()?),
                transcript: row.get(4)?,
                entry_hash: row.get(5)?,
            })
        })?;
        Ok(origins.collect::<Result<_, _>>()?)
    }
}

impl Writer<'_> {
    pub(crate) fn put_transcript_origin(&self, session_id: &str, origin: &TranscriptOrigin) -> Result<()> {
        let mut insert = self.sql.prepare_cached("INSERT OR REPLACE INTO transcript_origins VALUES (?, ?, ?)")?;
        insert.execute(params![session_id, origin.transcript, origin.fingerprint])?;
        Ok(())
    }

    pub fn put_row_origin(&self, origin: &RowOrigin) -> Result<()> {
        let RowOrigin { session_id, source_key, source, key, transcript, entry_hash } = origin;
        let mut insert = self.sql.prepare_cached("INSERT OR REPLACE INTO row_origins VALUES (?, ?, ?, ?, ?, ?)")?;
        insert.execute(params![session_id, source_key, source, key.as_str(), transcript, entry_hash])?;
        Ok(())
    }
}
