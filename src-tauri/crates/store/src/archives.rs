//! A removed transcript's blocks, moved out to a file. Joined in order they are a `.jsonl.zst`.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use creel_config::private;
use creel_session::{file_id, file_time};
use rusqlite::{OptionalExtension, params};

use crate::blocks::{Block, decompress};
use crate::database::{Reader, Store, Writer};
use crate::error::{Result, StoreError};
use crate::transcripts::TranscriptId;

/// A file that is on disk, and that the database does not know yet.
pub(crate) struct Archive {
    transcript: TranscriptId,
    pub name: String,
    /// The first event, the unpacked size and the packed size of each block.
    blocks: Vec<(u32, u32, i64)>,
}

/// `agents/<id>/sessions`, for the database in `agents/<id>/agent`.
pub(crate) fn folder_beside(database: &Path) -> PathBuf {
    database.ancestors().nth(2).unwrap_or(database).join("sessions")
}

impl Store {
    pub fn archive_folder(&self) -> PathBuf {
        folder_beside(self.path())
    }

    /// Moves every archive back in, so that the database stands alone. A lost one is passed over.
    pub fn recall_archives(&self) -> Result<()> {
        let folder = self.archive_folder();
        let names = self.write_alone(move |writer| writer.recall_all(&folder)).wait()?;
        self.remove_archives(&names);
        Ok(())
    }

    pub(crate) fn remove_archives(&self, names: &[String]) {
        names.iter().for_each(|name| _ = std::fs::remove_file(self.archive_folder().join(name)));
    }

    /// The files that removed chats need and that are not there.
    pub fn lost_archives(&self) -> Result<Vec<PathBuf>> {
        let paths =
            self.read(|reader| reader.archive_names())?.into_iter().map(|name| self.archive_folder().join(name));
        Ok(paths.filter(|path| !path.exists()).collect())
    }
}

impl Reader<'_> {
    pub fn archive_names(self) -> Result<Vec<String>> {
        Ok(self
            .sql
            .prepare_cached("SELECT name FROM archives")?
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }

    pub(crate) fn archive_folder(self) -> PathBuf {
        folder_beside(self.sql.path().unwrap_or_default().as_ref())
    }

    pub(crate) fn write_archive(self, transcript: TranscriptId, now: i64) -> Result<Archive> {
        let (folder, id) = (self.archive_folder(), file_id(&self.transcript(transcript)?.session_id));
        let names = (now..).map(|time| format!("{id}.jsonl.deleted.{}.zst", file_time(time)));
        let name = names.into_iter().find(|name| !folder.join(name).exists()).unwrap_or_default();
        let write = || {
            private::create_dir(&folder)?;
            let (mut out, mut blocks) = (BufWriter::new(private::open_file(&folder.join(&name))?), Vec::new());
            let mut select = self
                .sql
                .prepare_cached("SELECT first_seq, raw_bytes, data FROM blocks WHERE transcript = ? ORDER BY 1")?;
            let mut rows = select.query([transcript])?;
            while let Some(row) = rows.next()? {
                let data: Vec<u8> = row.get(2)?;
                out.write_all(&data)?;
                blocks.push((row.get(0)?, row.get(1)?, data.len() as i64));
            }
            // The handle that wrote: Windows refuses to sync one that is only open for reading.
            out.into_inner().map_err(|error| error.into_error())?.sync_all()?;
            Ok(blocks)
        };
        let blocks = write().inspect_err(|_| _ = std::fs::remove_file(folder.join(&name)));
        Ok(Archive { transcript, blocks: blocks.map_err(|error: StoreError| error.in_file(&folder))?, name })
    }

    /// The archived block that holds `seq`, and its text.
    pub(crate) fn archived_block(
        self,
        folder: &Path,
        transcript: TranscriptId,
        seq: u32,
    ) -> Result<Option<(Block, String)>> {
        let mut select = self.sql.prepare_cached(
            "SELECT name, first_seq, raw_bytes, start, length FROM archived_blocks JOIN archives USING (transcript)
             WHERE transcript = ? AND first_seq <= ? ORDER BY first_seq DESC LIMIT 1",
        )?;
        let found: Option<(String, u32, u32, i64, u32)> =
            select.query_row(params![transcript, seq], |row| row.try_into()).optional()?;
        let Some((name, first_seq, raw_bytes, start, length)) = found else { return Ok(None) };
        let path = folder.join(Path::new(&name).file_name().unwrap_or_default());
        let read = || -> Result<_> {
            let (mut file, mut data) = (File::open(&path)?, vec![0; length as usize]);
            file.seek(SeekFrom::Start(start as u64))?;
            file.read_exact(&mut data)?;
            Ok((decompress(&data)?, data))
        };
        let (text, data) = read().map_err(|_| StoreError::ArchiveLost(path))?;
        Ok(Some((Block { first_seq, raw_bytes, data }, text)))
    }

    pub(crate) fn archived_starts(self, transcript: TranscriptId) -> Result<Vec<u32>> {
        let mut select =
            self.sql.prepare_cached("SELECT first_seq FROM archived_blocks WHERE transcript = ? ORDER BY 1")?;
        Ok(select.query_map([transcript], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }
}

impl Writer<'_> {
    pub(crate) fn adopt_archive(&self, Archive { transcript, name, blocks }: &Archive) -> Result<()> {
        let mut insert = self.sql.prepare_cached("INSERT INTO archived_blocks VALUES (?, ?, ?, ?, ?)")?;
        let mut delete = self.sql.prepare_cached("DELETE FROM blocks WHERE transcript = ? AND first_seq = ?")?;
        let mut start = 0;
        for (first_seq, raw_bytes, length) in blocks {
            insert.execute(params![transcript, first_seq, raw_bytes, start, length])?;
            delete.execute(params![transcript, first_seq])?;
            start += length;
        }
        self.sql.execute("INSERT INTO archives VALUES (?, ?, ?)", params![transcript, name, start])?;
        Ok(())
    }

    /// Returns the name of the file that is no longer needed once this is committed.
    pub(crate) fn recall_archive(&self, folder: &Path, transcript: TranscriptId) -> Result<Option<String>> {
        for first_seq in self.archived_starts(transcript)? {
            if let Some((block, _)) = self.archived_block(folder, transcript, first_seq)? {
                self.put_block(transcript, &block)?;
            }
        }
        self.sql.execute("DELETE FROM archived_blocks WHERE transcript = ?", [transcript])?;
        let forget = "DELETE FROM archives WHERE transcript = ? RETURNING name";
        Ok(self.sql.query_row(forget, [transcript], |row| row.get(0)).optional()?)
    }

    pub(crate) fn recall_all(&self, folder: &Path) -> Result<Vec<String>> {
        let mut select = self.sql.prepare("SELECT transcript FROM archives")?;
        let mut names = Vec::new();
        for transcript in select.query_map([], |row| row.get(0))?.collect::<Result<Vec<_>, _>>()? {
            match self.recall_archive(folder, transcript) {
                Err(lost @ StoreError::ArchiveLost(_)) => tracing::warn!("{lost}"),
                recalled => names.extend(recalled?),
            }
        }
        Ok(names)
    }
}
