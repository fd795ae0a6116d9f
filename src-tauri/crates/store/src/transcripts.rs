use creel_session::SessionKey;
use foldhash::HashSet;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::database::{Reader, Writer};
use crate::error::Result;
use crate::outline::Outline;

pub type TranscriptId = i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Reset,
    Deleted,
}

impl Ending {
    pub fn parse(reason: &str) -> Option<Self> {
        [Self::Reset, Self::Deleted].into_iter().find(|ending| ending.as_str() == reason)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Reset => "reset",
            Self::Deleted => "deleted",
        }
    }
}

/// Where a message stands in its chat. Only `current` can be continued.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Whereabouts {
    #[default]
    Current,
    Branch,
    Earlier,
    Reset,
    Deleted,
}

#[derive(Clone, Debug)]
pub struct Transcript {
    pub id: TranscriptId,
    pub session_id: String,
    pub key: SessionKey,
    pub ending: Option<Ending>,
    /// Creel itself has added events to it.
    pub continued: bool,
    /// Some row points at it.
    pub current: bool,
    pub outline: Outline,
}

impl Transcript {
    /// For the event at `position` in the history, or off the active branch if it has none.
    pub(crate) fn whereabouts(&self, position: Option<u32>) -> Whereabouts {
        match (self.current, self.ending, position) {
            (false, Some(Ending::Reset), _) => Whereabouts::Reset,
            (false, Some(Ending::Deleted), _) => Whereabouts::Deleted,
            (false, None, _) => Whereabouts::Earlier,
            (true, _, None) => Whereabouts::Branch,
            (true, _, Some(position)) if position < self.outline.last_reset => Whereabouts::Reset,
            (true, _, Some(_)) => Whereabouts::Current,
        }
    }
}

impl Reader<'_> {
    pub fn transcript(self, id: TranscriptId) -> Result<Transcript> {
        let mut select = self.sql.prepare_cached(
            "SELECT session_id, session_key,
                    iif((SELECT removed_with FROM endings WHERE transcript = ?1) IS NULL, ending, 'deleted'),
                    continued, outline,
                    EXISTS (SELECT 1 FROM sessions WHERE transcript = ?1)
             FROM transcripts WHERE id = ?1",
        )?;
        let (session_id, key, ending, continued, outline, current): (_, String, Option<String>, _, String, _) =
            select.query_row([id], |row| row.try_into())?;
        let key = SessionKey::within(self.agent, &key);
        let ending = ending.as_deref().and_then(Ending::parse);
        Ok(Transcript { id, session_id, key, ending, continued, current, outline: serde_json::from_str(&outline)? })
    }

    pub fn transcript_of_session(self, session_id: &str) -> Result<Option<Transcript>> {
        let mut select = self.sql.prepare_cached("SELECT id FROM transcripts WHERE session_id = ?")?;
        let id = select.query_row([session_id], |row| row.get(0)).optional()?;
        id.map(|id| self.transcript(id)).transpose()
    }

    /// The transcript with this session id if `key` has or had it, or with none, the key's current one.
    pub fn transcript_under(self, key: &SessionKey, session_id: Option<&str>) -> Result<Option<Transcript>> {
        let current = self.row(key)?.map(|row| row.transcript);
        match session_id {
            Some(id) => {
                Ok(self.transcript_of_session(id)?.filter(|found| found.key == *key || Some(found.id) == current))
            }
            None => current.map(|id| self.transcript(id)).transpose(),
        }
    }

    /// Oldest first.
    pub fn transcript_ids(self) -> Result<Vec<TranscriptId>> {
        let mut select = self.sql.prepare_cached("SELECT id FROM transcripts ORDER BY id")?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Every transcript that `key` has or had, newest first.
    pub fn transcripts_of_key(self, key: &SessionKey) -> Result<Vec<TranscriptId>> {
        let mut select = self.sql.prepare_cached(
            "SELECT id FROM transcripts WHERE session_key = ?1
             UNION SELECT transcript FROM sessions WHERE key = ?1 ORDER BY 1 DESC",
        )?;
        Ok(select.query_map([key.as_str()], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub(crate) fn joined(self, transcript: TranscriptId) -> Result<HashSet<u32>> {
        let mut select =
            self.sql.prepare_cached("SELECT seq FROM placements WHERE transcript = ? AND placement = 'joined'")?;
        Ok(select.query_map([transcript], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }
}

impl Writer<'_> {
    pub(crate) fn insert_transcript(&self, session_id: &str, key: &SessionKey) -> Result<TranscriptId> {
        let mut insert = self.sql.prepare_cached("INSERT INTO transcripts (session_id, session_key) VALUES (?, ?)")?;
        Ok(insert.insert([session_id, key.as_str()])?)
    }

    /// A new transcript takes over the session id and the rows of `old`, which stays as earlier history.
    pub(crate) fn supersede(&self, old: TranscriptId) -> Result<TranscriptId> {
        let Transcript { session_id, key, .. } = self.transcript(old)?;
        self.sql
            .execute("UPDATE transcripts SET session_id = ? WHERE id = ?", params![creel_session::new_id(), old])?;
        let new = self.insert_transcript(&session_id, &key)?;
        self.sql.execute("UPDATE sessions SET transcript = ? WHERE transcript = ?", [new, old])?;
        // A chat that was removed here stays removed.
        self.sql.execute(
            "UPDATE transcripts SET ending = (SELECT ending FROM transcripts WHERE id = ?2) WHERE id = ?1",
            [new, old],
        )?;
        self.sql.execute("UPDATE row_origins SET transcript = ? WHERE transcript = ?", [new, old])?;
        Ok(new)
    }

    /// Names the chat under which search shows this transcript.
    pub fn file_transcript_under(&self, transcript: TranscriptId, key: &SessionKey) -> Result<()> {
        let mut update = self.sql.prepare_cached("UPDATE transcripts SET session_key = ? WHERE id = ?")?;
        update.execute(params![key.as_str(), transcript])?;
        Ok(())
    }

    pub(crate) fn set_ending(&self, transcript: TranscriptId, ending: Ending) -> Result<()> {
        let mut update = self.sql.prepare_cached("UPDATE transcripts SET ending = ? WHERE id = ?")?;
        update.execute(params![ending.as_str(), transcript])?;
        Ok(())
    }

    pub(crate) fn mark_continued(&self, transcript: TranscriptId, continued: bool) -> Result<()> {
        let mut update = self.sql.prepare_cached("UPDATE transcripts SET continued = ? WHERE id = ?")?;
        update.execute(params![continued, transcript])?;
        Ok(())
    }

    pub(crate) fn mark_joined(&self, transcript: TranscriptId, seq: u32) -> Result<()> {
        self.sql.execute("INSERT INTO placements VALUES (?, ?, 'joined')", params![transcript, seq])?;
        Ok(())
    }
}
