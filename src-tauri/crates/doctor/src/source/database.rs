//! OpenClaw's agent database, schema 4 to 23. The tables present decide how it is read, so a newer
//! schema works for as long as it keeps them.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use creel_store::sqlite_uri;
use foldhash::HashSet;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::records::{MAX_RECORD_BYTES, Reading, read_lines};
use super::{Content, Part, stamp};

const FIRST_SCHEMA_WITH_SESSIONS: u32 = 4;

/// Why a database cannot be read, in words for the user.
pub(crate) type Failure = Box<dyn std::error::Error>;

pub(crate) struct Database {
    pub path: PathBuf,
    pub schema: u32,
    sql: Connection,
    /// As `table.column`.
    columns: HashSet<String>,
    /// Set when it is read without locks, which is sound only while the file stays as it was.
    unlocked_stamp: Option<String>,
    _copy: Option<TempDir>,
}

/// A transcript in the database.
pub(super) struct Stored {
    pub session_id: String,
    pub part: Part,
    /// For an archive: why it was made, its file's name and its key.
    pub archive: Option<(String, String, String)>,
}

impl Database {
    /// Opens it so that no file beside it is made or changed.
    pub fn open(named: &Path) -> Result<Self, Failure> {
        // The log of a linked database lies beside its target.
        let path = &dunce::canonicalize(named)?;
        let beside = |path: &Path, suffix: &str| {
            let mut name = path.as_os_str().to_owned();
            name.push(suffix);
            PathBuf::from(name)
        };
        let (log, mut unlocked_stamp, mut copy) = (beside(path, "-wal"), None, None);
        let uri = if log.exists() && beside(path, "-shm").exists() {
            sqlite_uri(path, "mode=ro&readonly_shm=1")?
        } else if log.metadata().is_ok_and(|log| log.len() > 0) {
            // The log holds data, and reading it takes an index file that is not there.
            let copied = copy.insert(tempfile::tempdir()?).path().join("copy.sqlite");
            std::fs::copy(path, &copied)?;
            std::fs::copy(&log, beside(&copied, "-wal"))?;
            sqlite_uri(&copied, "mode=ro")?
        } else {
            unlocked_stamp = Some(stamp(path)?.1);
            sqlite_uri(path, "immutable=1")?
        };
        let sql = Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
        sql.busy_timeout(Duration::from_secs(10))?;
        let schema = sql.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        let columns = sql
            .prepare(
                "SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c
                 WHERE t.type = 'table' AND t.sql NOT LIKE 'CREATE VIRTUAL%'",
            )?
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let database = Self { path: named.into(), schema, sql, columns, unlocked_stamp, _copy: copy };
        let is_readable = database.has("transcript_events.event_json") && database.rows_query().is_some();
        if schema >= FIRST_SCHEMA_WITH_SESSIONS && !is_readable {
            return Err(
                format!("its schema {schema} lacks the session tables that this Creel knows; update Creel").into()
            );
        }
        Ok(database)
    }

    fn has(&self, column: &str) -> bool {
        self.columns.contains(column)
    }

    /// The version of OpenClaw that last opened it.
    pub fn app_version(&self) -> Option<String> {
        self.sql.query_row("SELECT app_version FROM schema_meta WHERE meta_key = 'primary'", [], |row| row.get(0)).ok()
    }

    pub fn is_as_opened(&self) -> bool {
        self.unlocked_stamp.as_ref().is_none_or(|opened| stamp(&self.path).is_ok_and(|(_, now)| now == *opened))
    }

    fn rows_query(&self) -> Option<&'static str> {
        let queries = [
            (
                "session_nodes.current_session_id",
                "SELECT session_key, current_session_id, entry_json FROM session_nodes",
            ),
            ("session_entries.session_id", "SELECT session_key, session_id, entry_json FROM session_entries"),
        ];
        queries.into_iter().find(|(column, _)| self.has(column)).map(|(_, query)| query)
    }

    /// Does nothing if the table of `column` is not there.
    fn each(
        &self,
        column: &str,
        query: &str,
        mut visit: impl FnMut(&rusqlite::Row) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        if !self.has(column) {
            return Ok(());
        }
        self.sql.prepare(query)?.query_map([], |row| visit(row))?.collect()
    }

    /// Calls `visit` with each key, session id and entry.
    pub(crate) fn each_row(&self, mut visit: impl FnMut(&str, &str, &str)) -> rusqlite::Result<()> {
        let Some(query) = self.rows_query() else { return Ok(()) };
        self.each("transcript_events.event_json", query, |row| {
            visit(&text(row, 0), &text(row, 1), &text(row, 2));
            Ok(())
        })
    }

    /// Calls `visit` with the session id, key and time of change of each transcript, current or past.
    pub(super) fn each_window(&self, mut visit: impl FnMut(&str, &str, i64)) -> rusqlite::Result<()> {
        ["sessions", "session_windows"].into_iter().try_for_each(|table| {
            self.each(
                &format!("{table}.session_key"),
                &format!("SELECT session_id, session_key, updated_at FROM {table}"),
                |row| {
                    visit(&text(row, 0), &text(row, 1), row.get(2).unwrap_or(0));
                    Ok(())
                },
            )
        })
    }

    fn compressed_column(&self) -> &'static str {
        if self.has("transcript_events.event_zstd") { "event_zstd" } else { "NULL" }
    }

    /// Changes when a stored event is rewritten. Where OpenClaw keeps no mark of that, the events are read.
    fn revision(&self, session_id: &str) -> rusqlite::Result<u64> {
        let query = if self.has("transcript_rewrite_watermarks.generation") {
            "SELECT generation FROM transcript_rewrite_watermarks WHERE session_id = ?".into()
        } else {
            let column = self.compressed_column();
            format!("SELECT coalesce(event_json, {column}) FROM transcript_events WHERE session_id = ? ORDER BY seq")
        };
        let mut select = self.sql.prepare_cached(&query)?;
        let (mut rows, mut hash) = (select.query([session_id])?, 0);
        while let Some(row) = rows.next()? {
            hash = xxh3_64_with_seed(row.get_ref(0)?.as_bytes().unwrap_or_default(), hash);
        }
        Ok(hash)
    }

    pub(super) fn each_transcript(&self, cold_dir: &Path, mut visit: impl FnMut(Stored)) -> rusqlite::Result<()> {
        let mut found = |row: &rusqlite::Row, content: Content, path: &Path, archive| -> rusqlite::Result<()> {
            let fingerprint = match &content {
                Content::Rows(session_id) => format!("{}/{:x}", text(row, 2), self.revision(session_id)?),
                _ => text(row, 2),
            };
            let part =
                Part { content, path: path.into(), bytes: row.get::<_, i64>(1).unwrap_or(0) as u64, fingerprint };
            visit(Stored { session_id: text(row, 0), part, archive });
            Ok(())
        };
        let cold = "SELECT session_id, archive_bytes, archive_sha256, archive_name, storage, event_count, rowid
                    FROM session_transcript_cold_archives";
        self.each("session_transcript_cold_archives.storage", cold, |row| {
            let blob_rowid = (text(row, 4) == "sqlite").then_some(row.get(6)?);
            let file = cold_dir.join(Path::new(&text(row, 3)).file_name().unwrap_or_default());
            let content = Content::Cold { blob_rowid, sha256: text(row, 2), events: row.get(5)? };
            found(row, content, if blob_rowid.is_some() { &self.path } else { &file }, None)
        })?;
        let bytes = format!("sum(coalesce(octet_length(event_json), octet_length({})))", self.compressed_column());
        let live = format!(
            "SELECT session_id, {bytes}, format('%d/%d/%d', {bytes}, count(*), max(seq)) FROM transcript_events GROUP BY 1"
        );
        self.each("transcript_events.event_json", &live, |row| {
            found(row, Content::Rows(text(row, 0)), &self.path, None)
        })?;
        let archives =
            "SELECT session_id, length(archive_blob), archive_sha256, reason, archive_name, session_key, rowid
                        FROM session_transcript_archives WHERE archive_blob IS NOT NULL";
        self.each("session_transcript_archives.archive_blob", archives, |row| {
            let archive = Some((text(row, 3), text(row, 4), text(row, 5)));
            found(row, Content::ArchiveBlob { rowid: row.get(6)? }, &self.path, archive)
        })
    }

    pub fn read(&self, part: &Part, reading: &mut Reading) -> Result<(), Failure> {
        let blob = |table: &str, rowid: i64| {
            self.sql.query_row(&format!("SELECT archive_blob FROM {table} WHERE rowid = ?"), [rowid], |row| {
                row.get::<_, Vec<u8>>(0)
            })
        };
        match &part.content {
            Content::Rows(session_id) => self.read_rows(session_id, reading),
            Content::ArchiveBlob { rowid } => {
                Ok(read_lines(&*blob("session_transcript_archives", *rowid)?, reading, Reading::take)?)
            }
            Content::Cold { blob_rowid: Some(rowid), sha256, events } => {
                Ok(read_cold(&blob("session_transcript_cold_archives", *rowid)?, sha256, *events, reading)?)
            }
            Content::Cold { blob_rowid: None, sha256, events } => {
                Ok(read_cold(&std::fs::read(&part.path)?, sha256, *events, reading)?)
            }
            Content::File { .. } => Err("it is not in the database".into()),
        }
    }

    /// One statement is one short read transaction, which a running OpenClaw does not notice.
    fn read_rows(&self, session_id: &str, reading: &mut Reading) -> Result<(), Failure> {
        let column = self.compressed_column();
        let query = format!("SELECT event_json, {column} FROM transcript_events WHERE session_id = ? ORDER BY seq");
        let mut select = self.sql.prepare_cached(&query)?;
        let mut rows = select.query([session_id])?;
        let mut line = 0;
        while let Some(row) = rows.next()? {
            line += 1;
            let plain = row.get_ref(0)?.as_bytes().ok();
            let stored = plain.or(row.get_ref(1)?.as_bytes().ok()).unwrap_or_default();
            reading.bytes_read += stored.len() as u64;
            let mut unpacked = Vec::new();
            let unpack =
                |into| io::Read::read_to_end(&mut io::Read::take(zstd::Decoder::new(stored)?, MAX_RECORD_BYTES), into);
            if plain.is_none() && (unpack(&mut unpacked).is_err() || unpacked.is_empty()) {
                reading.report(
                    "damaged_line",
                    line,
                    "A compressed event does not unpack and was left out. The database still has it.",
                );
            } else if reading.take(plain.unwrap_or(&unpacked), line).is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn read_cold(archive: &[u8], sha256: &str, expected: u32, reading: &mut Reading) -> io::Result<()> {
    let (mut events, mut flow) = (0, ControlFlow::Continue(()));
    read_lines(archive, reading, |reading, wrapper, _| {
        let wrapper: Value = serde_json::from_slice(wrapper).unwrap_or_default();
        if let Some(json) = wrapper["row"]["event_json"].as_str().filter(|_| wrapper["kind"] == "event") {
            events += 1;
            flow = reading.take(json.as_bytes(), events);
        }
        flow
    })?;
    let is_intact = events == expected && hex::encode(Sha256::digest(archive)).eq_ignore_ascii_case(sha256);
    if flow.is_continue() && !is_intact {
        let message = format!(
            "The cold archive is not as the database describes it. {events} of {expected} events were imported."
        );
        reading.report("cold_archive_differs", 1, &message);
    }
    Ok(())
}

fn text(row: &rusqlite::Row, column: usize) -> String {
    match row.get_ref(column) {
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => String::from_utf8_lossy(bytes).into(),
        _ => String::new(),
    }
}
