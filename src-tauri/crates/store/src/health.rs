//! Checking, rebuilding, shrinking and copying a store while it is in use.

use std::path::Path;
use std::time::Duration;

use creel_config::private;
use creel_session::{Event, Link, Node};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::database::{Reader, Store, Writer, connect};
use crate::error::{Result, StoreError};
use crate::nodes::place_nodes;
use crate::outline::Outline;
use crate::search::Indexer;
use crate::spending::Billed;
use crate::transcripts::TranscriptId;

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Sound,
    /// The events are whole, but what is derived from them is not.
    StaleIndex,
    Corrupt(String),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Sizes {
    pub db_bytes: u64,
    pub wal_bytes: u64,
    /// Inside the file but unused, until a vacuum.
    pub free_bytes: u64,
}

impl Store {
    /// Reads every page and unpacks every block.
    pub fn check(&self) -> Result<Condition> {
        // A new connection, because the others may answer from pages that they read before the damage.
        let checked = connect(self.path()).and_then(|mut connection| {
            let snapshot = connection.transaction()?;
            Reader { sql: &snapshot, agent: self.agent() }.condition()
        });
        match checked {
            Err(StoreError::Damaged(cause) | StoreError::Other(cause)) => Ok(Condition::Corrupt(cause)),
            checked => checked.map_err(|error| error.in_file(self.path())),
        }
    }

    pub fn sizes(&self) -> Result<Sizes> {
        let query = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
        let free: i64 = self.read(|reader| Ok(reader.sql.query_row(query, [], |row| row.get(0))?))?;
        let db_bytes = self.path().metadata()?.len();
        Ok(Sizes { db_bytes, wal_bytes: self.bytes_on_disk().saturating_sub(db_bytes), free_bytes: free as u64 })
    }

    /// Of the pages that hold something.
    pub fn used_bytes(&self) -> Result<u64> {
        let query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        self.read(|reader| Ok(reader.sql.query_row(query, [], |row| row.get::<_, i64>(0))? as u64))
    }

    /// Derives everything again from the event log and the entries.
    pub fn rebuild_index(&self) -> Result<()> {
        self.write_alone(|writer| writer.derive_all()).wait()
    }

    /// Writes the file afresh, so that no unused space is left in it, and nothing in its log.
    pub fn vacuum(&self) -> Result<()> {
        let vacuum = |writer: &Writer| {
            let rewritten = writer
                .sql
                .execute_batch("PRAGMA temp_store = FILE; INSERT INTO words (words) VALUES ('optimize'); VACUUM;");
            writer.sql.execute_batch("PRAGMA temp_store = MEMORY")?;
            rewritten?;
            writer.empty_log()?.then_some(()).ok_or(StoreError::Busy)
        };
        self.write_bare(vacuum).wait()
    }

    /// Gives whole free pages back to the disk. Its work is in proportion to them.
    pub(crate) fn shrink(&self) -> Result<()> {
        let shrink = |writer: &Writer| {
            // Each step frees one page.
            writer.sql.prepare("PRAGMA incremental_vacuum")?.query_map([], |_| Ok(()))?.collect::<Result<(), _>>()?;
            // Behind a long read, a later checkpoint does the rest.
            writer.sql.busy_timeout(Duration::from_millis(250))?;
            writer.empty_log().map(drop)
        };
        self.write_bare(shrink).wait()
    }

    /// Writes one moment of the store, with its archives, to a new file, and syncs it.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let copy = || {
            private::create_dir(path.parent().unwrap_or(path))?;
            let file = private::open_file(path)?;
            connect(self.path())?.execute("VACUUM INTO ?", [path.to_string_lossy()])?;
            let mut copy = connect(path)?;
            let transaction = copy.transaction()?;
            Writer(Reader { sql: &transaction, agent: self.agent() }).recall_all(&self.archive_folder())?;
            transaction.commit()?;
            drop(copy);
            Ok(file.sync_all()?)
        };
        copy().map_err(|error: StoreError| error.in_file(path))
    }
}

impl Reader<'_> {
    fn condition(self) -> Result<Condition> {
        let verdict: String = self.sql.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Ok(Condition::Corrupt(verdict.lines().last().unwrap_or_default().into()));
        }
        let count = |query: &str| self.sql.query_row(query, [], |row| row.get::<_, u32>(0));
        let (mut events, mut is_stale) = (0, false);
        for id in self.transcript_ids()? {
            let logged = match self.scan_blocks(id, |_| Ok(())) {
                // No repair of the database would bring it back.
                Err(StoreError::ArchiveLost(_)) => {
                    events += count(&format!("SELECT count(*) FROM nodes WHERE transcript = {id}"))?;
                    continue;
                }
                logged => logged?,
            };
            is_stale |= !self.transcript(id).is_ok_and(|transcript| transcript.outline.events == logged);
            events += logged;
        }
        for row in self.rows(Default::default(), usize::MAX).unwrap_or_default() {
            self.entry(&row.key)?;
        }
        let has_words = count("SELECT EXISTS (SELECT 1 FROM words_idx)")? > 0;
        is_stale |= count("SELECT count(*) FROM nodes")? != events
            || (!has_words && count("SELECT count(*) > 1 FROM nodes WHERE spoken")? > 0);
        Ok(if is_stale { Condition::StaleIndex } else { Condition::Sound })
    }
}

impl Writer<'_> {
    /// Returns whether readers let it.
    fn empty_log(&self) -> Result<bool> {
        Ok(!self.sql.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))?)
    }

    pub(crate) fn derive_all(&self) -> Result<()> {
        self.sql.execute_batch(
            "DELETE FROM nodes; DELETE FROM steps; DELETE FROM spending;
             INSERT INTO words (words) VALUES ('delete-all');",
        )?;
        // Oldest first, as an import stores them, because search ranks the last stored.
        let query = "SELECT id FROM transcripts
                     ORDER BY (SELECT max(updated_at) FROM sessions WHERE transcript = transcripts.id), id";
        let ids: Vec<TranscriptId> =
            self.sql.prepare(query)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        for id in ids {
            let is_lost = |&seq: &u32| self.archived_block(&self.archive_folder(), id, seq).is_err();
            if !self.archived_starts(id)?.iter().any(is_lost) {
                self.derive(id)?;
            }
        }
        self.derive_listings()
    }

    pub(crate) fn derive_listings(&self) -> Result<()> {
        self.rows(Default::default(), usize::MAX)?.iter().try_for_each(|row| self.update_entry(row, |_| {}).map(drop))
    }

    pub(crate) fn derive(&self, transcript: TranscriptId) -> Result<()> {
        let (joined, first_id) = (self.joined(transcript)?, self.next_node_id()?);
        let (mut links, mut nodes, mut indexer) = (Vec::new(), Vec::new(), Indexer::default());
        let mut bills = Vec::new();
        let events = self.scan_blocks(transcript, |line| {
            let (event, seq) = (Event(serde_json::from_str(line)?), nodes.len() as u32);
            links.push(Link::of(&event, seq).joined_if(joined.contains(&seq)));
            nodes.push(Node::of(&event, seq));
            bills.extend(Billed::of(&event, nodes[seq as usize]));
            self.index_terms(first_id + i64::from(seq), &indexer.terms(&event))
        })?;
        let (nodes, _) = place_nodes(links, nodes);
        nodes.iter().zip(first_id..).try_for_each(|(node, id)| self.insert_node(id, transcript, node))?;
        self.refresh_outline(transcript, Outline { events, ..Outline::default() })?;
        self.add_bills(transcript, &bills)
    }
}
