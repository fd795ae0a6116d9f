//! Taking chats out of the list, and putting them back. Nothing here loses a word.

use std::path::PathBuf;

use creel_config::private;
use creel_session::Entry;
use rusqlite::params;

use crate::archives::Archive;
use crate::database::{Reader, Store, Writer};
use crate::error::Result;
use crate::rows::Row;
use crate::transcripts::{Ending, TranscriptId};

/// So many chats share a commit.
const BATCH: usize = 64;

pub struct Removed {
    pub row: Row,
    /// None if another chat has the same transcript.
    pub archives: Vec<PathBuf>,
}

struct Leaving {
    row: Row,
    reason: &'static str,
    family: Vec<TranscriptId>,
    archives: Vec<Archive>,
}

impl Reader<'_> {
    /// An import can give one transcript to two keys.
    pub fn is_shared(self, row: &Row) -> Result<bool> {
        let mut select = self.sql.prepare_cached("SELECT count(*) > 1 FROM sessions WHERE transcript = ?")?;
        Ok(select.query_row([row.transcript], |row| row.get(0))?)
    }

    fn prepare_to_leave(self, row: &Row, reason: &'static str, now: i64, batch: &mut Vec<Leaving>) -> Result<()> {
        let (mut family, is_shared) = (self.sessions_of_key(&row.key)?, self.is_shared(row)?);
        family.retain(|&id| id != row.transcript || !is_shared);
        let mut leaving = Leaving { row: row.clone(), reason, family, archives: Vec::new() };
        let written = leaving
            .family
            .iter()
            .try_for_each(|&id| self.write_archive(id, now).map(|file| leaving.archives.push(file)));
        batch.push(leaving);
        written
    }
}

impl Store {
    /// Each row comes with the reason. The caller sees to it that none of them is written to
    /// meanwhile; one that has been pinned since it was read stays.
    pub fn remove(&self, rows: &[(Row, &'static str)], now: i64) -> Result<Vec<Removed>> {
        let (mut removed, mut rest) = (Vec::new(), rows);
        while !rest.is_empty() {
            // Of two rows with one transcript, the second must find that it is the last.
            let is_repeat = |at: &usize| rest[..*at].iter().any(|(row, _)| row.transcript == rest[*at].0.transcript);
            let end = (0..rest.len().min(BATCH)).find(is_repeat).unwrap_or(rest.len().min(BATCH));
            removed.extend(self.remove_batch(&rest[..end], now)?);
            rest = &rest[end..];
        }
        if !removed.is_empty() {
            self.shrink()?;
        }
        Ok(removed)
    }

    fn remove_batch(&self, rows: &[(Row, &'static str)], now: i64) -> Result<Vec<Removed>> {
        let (mut batch, folder) = (Vec::new(), self.archive_folder());
        let written = self.read(|reader| {
            rows.iter().try_for_each(|(row, reason)| reader.prepare_to_leave(row, reason, now, &mut batch))
        });
        let mut unused: Vec<_> =
            batch.iter().flat_map(|leaving| &leaving.archives).map(|file| file.name.clone()).collect();
        let synced = written.and_then(|()| Ok(if unused.is_empty() { Ok(()) } else { private::sync_dir(&folder) }?));
        synced.inspect_err(|_| self.remove_archives(&unused))?;

        let commit = move |writer: &Writer| {
            let mut removed = Vec::new();
            for leaving in batch {
                if writer.take_out(&leaving, now)? {
                    let archives = leaving.archives.iter().map(|file| folder.join(&file.name)).collect();
                    removed.push(Removed { row: leaving.row, archives });
                }
            }
            Ok(removed)
        };
        let removed = self.write(commit).wait();
        // The database is asked, because a commit that reports a failure may still have happened.
        let needed = self.read(|reader| reader.archives_among(&unused))?;
        unused.retain(|name| !needed.contains(name));
        self.remove_archives(&unused);
        removed
    }

    /// Brings back the removed chat whose last session was `head`. If its key has another chat by
    /// now, it joins that one's earlier sessions. Returns the key's row.
    pub fn restore(&self, head: TranscriptId, now: i64) -> Result<Row> {
        let folder = self.archive_folder();
        let restore = move |writer: &Writer| {
            let mut select = writer.sql.prepare("SELECT transcript FROM endings WHERE removed_with = ?")?;
            let family: Vec<TranscriptId> = select.query_map([head], |row| row.get(0))?.collect::<Result<_, _>>()?;
            let names = family.iter().map(|&id| writer.recall_archive(&folder, id)).collect::<Result<Vec<_>>>()?;
            for &id in &family {
                // The index may have been rebuilt while its archive was away.
                if writer.node_at(id, 0)?.is_none() {
                    writer.derive(id)?;
                }
            }
            // Their time in the archive does not count against `resetArchiveRetention`.
            writer
                .sql
                .execute("UPDATE endings SET removed_with = NULL, ended_at = ? WHERE removed_with = ?", [now, head])?;
            Ok((writer.put_back(head, now)?, names.into_iter().flatten().collect::<Vec<_>>()))
        };
        let (row, names) = self.write(restore).wait()?;
        self.remove_archives(&names);
        Ok(row)
    }
}

impl Reader<'_> {
    fn archives_among(self, names: &[String]) -> Result<Vec<String>> {
        let mut select =
            self.sql.prepare_cached("SELECT name FROM archives WHERE name IN (SELECT value FROM json_each(?))")?;
        Ok(select.query_map([serde_json::to_string(names)?], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }
}

impl Writer<'_> {
    /// Returns whether the row was still as it had been read.
    fn take_out(&self, Leaving { row, reason, family, archives }: &Leaving, now: i64) -> Result<bool> {
        let marks = |row: &Row| (row.transcript, row.outline.events, row.pinned);
        if self.row(&row.key)?.is_none_or(|stored| marks(&stored) != marks(row)) {
            return Ok(false);
        }
        let entry = self.entry(&row.key)?.unwrap_or_default();
        self.remove_row(&row.key)?;
        archives.iter().try_for_each(|archive| self.adopt_archive(archive))?;
        if !family.contains(&row.transcript) {
            let refile = "UPDATE transcripts SET session_key = (SELECT min(key) FROM sessions WHERE transcript = ?1) WHERE id = ?1";
            self.sql.execute(refile, [row.transcript])?;
        }
        let Some(&head) = family.iter().find(|&&id| id == row.transcript).or(family.first()) else { return Ok(true) };
        self.record_ending(head, reason, &entry, now)?;
        self.set_ending(head, Ending::Deleted)?;
        self.file_transcript_under(head, &row.key)?;
        let mut mark = self.sql.prepare_cached(
            "INSERT INTO endings VALUES (?1, ?2, 'reset', ?3, NULL) ON CONFLICT DO UPDATE SET removed_with = ?3",
        )?;
        family.iter().try_for_each(|id| mark.execute(params![id, now, head]).map(drop))?;
        Ok(true)
    }

    fn put_back(&self, head: TranscriptId, now: i64) -> Result<Row> {
        let transcript = self.transcript(head)?;
        let entry = self.entry_at_end(head)?;
        let mut entry = entry.unwrap_or_else(|| Entry::new(&transcript.session_id, transcript.outline.last_event_at));
        if let Some(row) = self.row(&transcript.key)?.filter(|row| row.outline.events > 1) {
            self.record_ending(head, "reset", &entry.session_part(), now)?;
            self.set_ending(head, Ending::Reset)?;
            return Ok(row);
        }
        entry.set("sessionId", transcript.session_id);
        entry.remember("restoredAt", now.into());
        if let Some(label) = entry.text("label").map(str::to_owned)
            && self.row_labelled(&label)?.is_some_and(|other| other.key != transcript.key)
        {
            entry.0.shift_remove("label");
            entry.set("displayName", format!("{label} (restored)"));
        }
        self.forget_ending(head)?;
        self.put_row(&transcript.key, head, &entry)
    }
}
