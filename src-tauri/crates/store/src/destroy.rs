//! Deleting for good. The text leaves the log, the index, the archives and the free pages.

use creel_session::{Event, Node, SessionKey, file_id, id_hash};
use foldhash::HashSet;
use rusqlite::params;

use crate::database::{Reader, Store, Writer};
use crate::error::{Result, StoreError};
use crate::search::Indexer;
use crate::transcripts::TranscriptId;

/// Every table with a `transcript` column, but for the rows.
const TABLES: [&str; 11] = [
    "nodes",
    "blocks",
    "placements",
    "archives",
    "archived_blocks",
    "endings",
    "transcript_origins",
    "row_origins",
    "steps",
    "vectors",
    "spending",
];

/// Names a chat by its first words, if `event` can be those.
pub fn opening_of(key: &SessionKey, event: &Event) -> Option<i64> {
    let (id, time) = (event.written_id().unwrap_or_default(), event.time().unwrap_or(0));
    Node::of(event, 0).spoken.then(|| id_hash(&format!("{key} {id} {time} {}", event.text())))
}

/// Such a file goes with the session whose id it starts with.
pub fn is_archive_name(name: &str) -> bool {
    [".deleted.", ".reset.", ".unreferenced."].iter().any(|reason| name.contains(reason))
}

/// What is known of sessions that were deleted for good.
#[derive(Default)]
pub struct Tombstones {
    pub session_ids: HashSet<String>,
    pub openings: HashSet<i64>,
}

impl Reader<'_> {
    pub fn tombstones(self) -> Result<Tombstones> {
        let mut select = self.sql.prepare_cached("SELECT session_id, opening FROM destroyed")?;
        let all = select.query_map([], |row| <(String, i64)>::try_from(row))?;
        let (session_ids, openings) = all.collect::<Result<_, _>>()?;
        Ok(Tombstones { session_ids, openings })
    }

    /// What it is called here and wherever it was imported from.
    pub fn names_of(self, transcript: TranscriptId) -> Result<Vec<String>> {
        let mut select = self.sql.prepare_cached(
            "SELECT session_id FROM transcripts WHERE id = ?1 UNION SELECT session_id FROM transcript_origins WHERE transcript = ?1",
        )?;
        Ok(select.query_map([transcript], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The keys of other transcripts that hold copies of these ones' messages or summaries.
    pub fn keys_with_copies(self, transcripts: &[TranscriptId]) -> Result<Vec<SessionKey>> {
        let mut select = self.sql.prepare_cached(
            "WITH doomed AS (SELECT value FROM json_each(?))
             SELECT DISTINCT session_key FROM transcripts WHERE id NOT IN doomed AND id IN (
               SELECT transcript FROM nodes WHERE (spoken OR kind = 6) AND time > 0 AND (id_hash, time) IN (
                 SELECT id_hash, time FROM nodes WHERE transcript IN doomed AND (spoken OR kind = 6)))",
        )?;
        let key = |row: &rusqlite::Row| Ok(SessionKey::within(self.agent, row.get_ref(0)?.as_str()?));
        Ok(select.query_map([serde_json::to_string(transcripts)?], key)?.collect::<Result<_, _>>()?)
    }
}

impl Store {
    /// With any row that points at one of them.
    pub fn destroy(&self, transcripts: Vec<TranscriptId>, now: i64) -> Result<()> {
        let destroy = move |writer: &Writer| {
            let mut is_unindexed = true;
            let doomed: HashSet<_> = transcripts.iter().copied().collect();
            for transcript in transcripts {
                let family = writer.transcripts_of_key(&writer.transcript(transcript)?.key)?;
                let staying: Vec<_> = family.iter().copied().filter(|id| !doomed.contains(id)).collect();
                staying.iter().try_for_each(|&reader| writer.unfetch(transcript, reader))?;
                family.iter().try_for_each(|&later| writer.link_past(transcript, later))?;
                is_unindexed &= writer.destroy(transcript, staying.is_empty(), now)?;
            }
            if is_unindexed { Ok(()) } else { writer.derive_all() }
        };
        self.write_alone(destroy).wait()?;
        self.finish_destroying()
    }

    /// For a backup that is about to replace `live`: what was deleted for good stays out of imports,
    /// and no job makes up for the time since.
    pub fn take_over_from(&self, live: Option<&Store>, now: i64) -> Result<()> {
        let read = |reader: Reader| {
            let mut select = reader.sql.prepare("SELECT session_id, opening, at FROM destroyed")?;
            Ok(select.query_map([], |row| <(String, i64, i64)>::try_from(row))?.collect::<Result<Vec<_>, _>>()?)
        };
        // The store that is replaced may be damaged.
        let buried = live.and_then(|live| live.read(read).ok()).unwrap_or_default();
        let carry = move |writer: &Writer| {
            let mut insert = writer.sql.prepare("INSERT OR IGNORE INTO destroyed VALUES (?, ?, ?, 1)")?;
            buried.into_iter().try_for_each(|tombstone| insert.execute(tombstone).map(drop))?;
            Ok(writer
                .sql
                .execute("UPDATE jobs SET data = json_set(data, '$.state.servedUntilMs', ?)", [now])
                .map(drop)?)
        };
        self.write_alone(carry).wait()
    }

    /// Clears what a commit leaves behind. After a crash, the next call does.
    pub fn finish_destroying(&self) -> Result<()> {
        let ids: HashSet<String> = self.read(|reader| {
            let mut select = reader.sql.prepare_cached("SELECT session_id FROM destroyed WHERE NOT scrubbed")?;
            Ok(select.query_map([], |row| Ok(file_id(row.get_ref(0)?.as_str()?)))?.collect::<Result<_, _>>()?)
        })?;
        if ids.is_empty() {
            return Ok(());
        }
        for file in self.archive_folder().read_dir().into_iter().flatten().flatten() {
            let name = file.file_name().to_string_lossy().into_owned();
            if is_archive_name(&name)
                && [name.split('.').next(), name.split("-topic-").next()]
                    .into_iter()
                    .flatten()
                    .any(|id| ids.contains(id))
            {
                std::fs::remove_file(file.path()).map_err(|error| StoreError::from(error).in_file(&file.path()))?;
            }
        }
        self.vacuum()?;
        self.write_alone(|writer| Ok(writer.sql.execute_batch("UPDATE destroyed SET scrubbed = 1")?)).wait()
    }
}

impl Writer<'_> {
    /// Returns false if its words could not be read, and so are still in the index.
    fn destroy(&self, transcript: TranscriptId, ends_chat: bool, now: i64) -> Result<bool> {
        let (is_unindexed, opening) = match self.unindex(transcript) {
            Err(StoreError::ArchiveLost(_)) => (false, None),
            opening => (true, opening?),
        };
        self.unquote(transcript)?;
        for name in self.names_of(transcript)? {
            // A session that stays may share its first words, and its next copy must come in.
            self.bury(&name, opening.filter(|_| ends_chat).unwrap_or(0), now)?;
        }
        let keys = "(SELECT key FROM sessions WHERE transcript = ?)";
        let deletions = [format!("queued WHERE session_key IN {keys}"), format!("entries WHERE key IN {keys}")];
        let of_tables = ["sessions"].into_iter().chain(TABLES).map(|table| format!("{table} WHERE transcript = ?"));
        for deletion in deletions.into_iter().chain(of_tables).chain(["transcripts WHERE id = ?".into()]) {
            self.sql.prepare_cached(&format!("DELETE FROM {deletion}"))?.execute([transcript])?;
        }
        Ok(is_unindexed)
    }

    pub(crate) fn bury(&self, session_id: &str, opening: i64, now: i64) -> Result<()> {
        self.sql.execute("INSERT OR REPLACE INTO destroyed VALUES (?, ?, ?, 0)", params![session_id, opening, now])?;
        Ok(())
    }

    /// Returns the opening.
    fn unindex(&self, transcript: TranscriptId) -> Result<Option<i64>> {
        let (key, mut log) = (self.transcript(transcript)?.key, self.log(transcript));
        let mut select =
            self.sql.prepare_cached("SELECT id, seq FROM nodes WHERE transcript = ? AND shown ORDER BY seq")?;
        let (mut indexer, mut opening) = (Indexer::default(), None);
        for node in select.query_map([transcript], |row| <(i64, u32)>::try_from(row))? {
            let (id, seq) = node?;
            let event = log.event(seq)?;
            opening = opening.or_else(|| opening_of(&key, &event));
            self.unindex_terms(id, &indexer.terms(&event))?;
        }
        Ok(opening)
    }
}
