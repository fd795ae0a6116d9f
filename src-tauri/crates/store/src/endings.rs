//! A key moves on to another session. The one that it leaves stays stored, under the key.

use creel_session::{Entry, Event, EventKind, SessionKey, new_id};
use rusqlite::{OptionalExtension, params};

use crate::blocks::{compress, decompress};
use crate::database::{Reader, Writer};
use crate::error::Result;
use crate::outline::title_from;
use crate::rows::{Listing, Row};
use crate::transcripts::{Ending, Transcript, TranscriptId};

/// A transcript that no row points at.
#[derive(Clone, Debug)]
pub struct Past {
    pub id: TranscriptId,
    pub session_id: String,
    pub key: SessionKey,
    pub ended_at: i64,
    /// Absent if it had already ended when it was imported.
    pub reason: Option<String>,
    /// In a removed chat: the transcript that was current.
    pub removed_with: Option<TranscriptId>,
    /// Nothing says that it has ended. It may be an import's, whose row is still to come.
    pub is_unclaimed: bool,
}

/// What was said between two resets.
pub struct Stretch {
    /// Its last shown event, unless it runs to the end of the transcript.
    pub last_id: Option<String>,
    pub title: Option<String>,
    pub started_at: i64,
    pub last_message_at: i64,
    pub messages: u32,
}

impl Reader<'_> {
    /// The current session of `key` and its earlier ones, last stored first. Removed chats are left out.
    pub fn sessions_of_key(self, key: &SessionKey) -> Result<Vec<TranscriptId>> {
        let mut select = self.sql.prepare_cached(
            "SELECT id FROM transcripts WHERE session_key = ?1 AND ending IS NOT 'deleted'
               AND NOT EXISTS (SELECT 1 FROM endings WHERE transcript = id AND removed_with IS NOT NULL)
               AND NOT EXISTS (SELECT 1 FROM sessions WHERE transcript = id)
             UNION SELECT transcript FROM sessions WHERE key = ?1 ORDER BY 1 DESC",
        )?;
        Ok(select.query_map([key.as_str()], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Of one key, or of all. One that an import found deleted, or with no chat, is a removed chat by itself.
    pub fn past(self, key: Option<&SessionKey>) -> Result<Vec<Past>> {
        let mut select = self.sql.prepare_cached(&format!(
            "SELECT id, session_id, session_key, coalesce(ended_at, outline ->> 'lastEventAt', 0), reason, removed_with,
                    ending, EXISTS (SELECT 1 FROM sessions WHERE key = session_key)
             FROM transcripts LEFT JOIN endings ON endings.transcript = id
             WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE transcript = id) AND {}",
            if key.is_some() { "session_key = ?" } else { "? IS NULL" }
        ))?;
        let past = select.query_map([key.map(SessionKey::as_str)], |row| {
            let (id, ending, has_row): (_, Option<String>, bool) = (row.get(0)?, row.get(6)?, row.get(7)?);
            let is_gone = !has_row || ending.as_deref() == Some(Ending::Deleted.as_str());
            Ok(Past {
                id,
                session_id: row.get(1)?,
                key: SessionKey::within(self.agent, row.get_ref(2)?.as_str()?),
                ended_at: row.get(3)?,
                reason: row.get(4)?,
                removed_with: row.get::<_, Option<_>>(5)?.or(is_gone.then_some(id)),
                is_unclaimed: !has_row && ending.is_none() && row.get::<_, Option<i64>>(5)?.is_none(),
            })
        })?;
        Ok(past.collect::<Result<_, _>>()?)
    }

    /// The last stored of the key's other transcripts.
    pub fn session_before(self, row: &Row) -> Result<Option<TranscriptId>> {
        let mut select = self
            .sql
            .prepare_cached("SELECT id FROM transcripts WHERE session_key = ? AND id <> ? ORDER BY id DESC LIMIT 1")?;
        Ok(select.query_row(params![row.key.as_str(), row.transcript], |row| row.get(0)).optional()?)
    }

    pub fn ended_by(self, transcript: TranscriptId) -> Result<Option<String>> {
        let mut select = self.sql.prepare_cached("SELECT reason FROM endings WHERE transcript = ?")?;
        Ok(select.query_row([transcript], |row| row.get(0)).optional()?)
    }

    /// What was kept of its entry when it ended.
    pub fn entry_at_end(self, transcript: TranscriptId) -> Result<Option<Entry>> {
        let mut select = self.sql.prepare_cached("SELECT entry FROM endings WHERE transcript = ?")?;
        let data: Option<Vec<u8>> = select.query_row([transcript], |row| row.get(0)).optional()?.flatten();
        data.map(|data| Ok(serde_json::from_str(&decompress(&data)?)?)).transpose()
    }

    /// Of the removed chat that it is part of.
    pub fn listing_at_end(self, transcript: TranscriptId) -> Result<Option<Listing>> {
        let mut select = self.sql.prepare_cached("SELECT removed_with FROM endings WHERE transcript = ?")?;
        let head = select.query_row([transcript], |row| row.get(0)).optional()?.flatten();
        Ok(head.map(|head| self.entry_at_end(head)).transpose()?.flatten().as_ref().map(Listing::of))
    }

    /// Oldest first, and never none.
    pub fn stretches(self, transcript: &Transcript) -> Result<Vec<Stretch>> {
        let (mut log, outline) = (self.log(transcript.id), &transcript.outline);
        let resets = self.checkpoints(transcript.id)?.into_iter().filter(|placed| placed.node.kind == EventKind::Reset);
        let (mut stretches, mut first, mut started_at) = (Vec::new(), 1, outline.started_at);
        for (position, time) in resets.filter_map(|reset| Some((reset.position?, reset.node.time))) {
            if let Some(last) = self.shown_between(transcript.id, first.max(position - 1), position - 1)?.pop() {
                let opening = self.shown_between(transcript.id, first, last.position.min(first + 4))?;
                let asked = opening.iter().filter(|shown| shown.kind == EventKind::User);
                let title = asked.filter_map(|shown| log.event(shown.seq).ok()).find_map(|event| title_from(&event));
                let last_id = Some(log.event(last.seq)?.id_at(last.seq));
                stretches.push(Stretch {
                    last_id,
                    title,
                    started_at,
                    last_message_at: last.time,
                    messages: position - first,
                });
            }
            (first, started_at) = (position + 1, time);
        }
        let (title, last_message_at, messages) =
            (outline.title.clone(), outline.last_event_at, outline.shown + 1 - first);
        stretches.push(Stretch { last_id: None, title, started_at, last_message_at, messages });
        Ok(stretches)
    }
}

impl Writer<'_> {
    pub(crate) fn record_ending(&self, transcript: TranscriptId, reason: &str, entry: &Entry, now: i64) -> Result<()> {
        let mut insert = self.sql.prepare_cached("INSERT OR REPLACE INTO endings VALUES (?, ?, ?, NULL, ?)")?;
        insert.execute(params![transcript, now, reason, compress(&serde_json::to_vec(entry)?)?])?;
        Ok(())
    }

    /// The transcript is current again.
    pub(crate) fn forget_ending(&self, transcript: TranscriptId) -> Result<()> {
        self.sql.execute("DELETE FROM endings WHERE transcript = ?", [transcript])?;
        self.sql.execute("UPDATE transcripts SET ending = NULL WHERE id = ?", [transcript])?;
        Ok(())
    }

    /// Returns the entry that the row had.
    fn leave(&self, row: &Row, reason: &str, now: i64) -> Result<Entry> {
        let entry = self.entry(&row.key)?.unwrap_or_default();
        self.record_ending(row.transcript, reason, &entry.session_part(), now)?;
        self.set_ending(row.transcript, Ending::Reset)?;
        Ok(entry)
    }

    fn start_after(&self, row: &Row, reason: &str, now: i64, cwd: &str) -> Result<(TranscriptId, String)> {
        let session_id = new_id();
        let mut header = Event::header(&session_id, now, cwd);
        header.0["previousSessionId"] = row.session_id.as_str().into();
        header.0["startReason"] = reason.into();
        Ok((self.start_transcript(&row.key, &header)?, session_id))
    }

    /// A reset.
    pub fn renew(&self, row: &Row, reason: &str, now: i64, cwd: &str) -> Result<Row> {
        let (transcript, session_id) = self.start_after(row, reason, now, cwd)?;
        self.put_row(&row.key, transcript, &self.leave(row, reason, now)?.renewed(&session_id, now))
    }

    /// The job's last run keeps a row of its own.
    pub fn renew_for_cron(&self, row: &Row, now: i64, cwd: &str) -> Result<Row> {
        let (entry, run_key) = (self.entry(&row.key)?.unwrap_or_default(), row.key.of_run(&row.session_id));
        let (transcript, session_id) = self.start_after(row, "cron", now, cwd)?;
        if row.outline.shown > 0 {
            let mut last_run = entry.clone();
            ["pinnedAt", "label", "lastReadAt", "markedUnreadAt"]
                .iter()
                .for_each(|field| _ = last_run.0.shift_remove(*field));
            self.file_transcript_under(row.transcript, &run_key)?;
            self.put_row(&run_key, row.transcript, &last_run)?;
        }
        self.put_row(&row.key, transcript, &entry.for_cron_run(&session_id, now))
    }

    /// Makes `earlier` the row's session again.
    pub fn resume(&self, row: &Row, earlier: &Transcript, now: i64) -> Result<Row> {
        let saved = self.entry_at_end(earlier.id)?.unwrap_or_default().session_part();
        let entry = self.leave(row, "resume", now)?.resumed(&earlier.session_id, saved, now);
        self.forget_ending(earlier.id)?;
        self.put_row(&row.key, earlier.id, &entry)
    }
}
