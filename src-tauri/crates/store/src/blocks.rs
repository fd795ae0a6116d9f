//! The event log: JSON lines, compressed in blocks small enough to unpack for one event.

use std::cell::RefCell;
use std::ops::Range;

use creel_session::Event;
use rusqlite::{OptionalExtension, params};
use zstd::bulk::{Compressor, Decompressor};

use crate::database::{Reader, Writer};
use crate::error::{Result, StoreError};
use crate::transcripts::TranscriptId;

/// A block closes before the line that would take it past this. One larger event gets its own.
pub(crate) const BLOCK_BYTES: usize = 64 << 10;
const LEVEL: i32 = 3;

thread_local! {
    // Setting up a context costs as much as using it on one block.
    static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) };
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub(crate) fn compress(raw: &[u8]) -> Result<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|slot| {
        if let Some(compressor) = slot {
            return Ok(compressor.compress(raw)?);
        }
        let compressor = slot.insert(Compressor::new(LEVEL)?);
        compressor.include_checksum(true)?;
        Ok(compressor.compress(raw)?)
    })
}

pub(crate) fn decompress(frame: &[u8]) -> Result<String> {
    const MAX_BYTES: usize = 1 << 30;
    let damaged = |cause: &dyn std::fmt::Display| StoreError::Damaged(format!("a block does not unpack: {cause}"));
    let size = zstd::zstd_safe::get_frame_content_size(frame).ok().flatten().unwrap_or(0);
    let raw = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(frame, MAX_BYTES.min(size as usize)));
    String::from_utf8(raw.map_err(|error| damaged(&error))?).map_err(|error| damaged(&error))
}

pub(crate) struct Block {
    pub first_seq: u32,
    pub raw_bytes: u32,
    pub data: Vec<u8>,
}

impl Block {
    pub fn pack(first_seq: u32, lines: &str) -> Result<Self> {
        Ok(Self { first_seq, raw_bytes: lines.len() as u32, data: compress(lines.as_bytes())? })
    }
}

/// Reads events by their place in the log, unpacking each block once while it is in use.
pub(crate) struct Log<'a> {
    reader: Reader<'a>,
    transcript: TranscriptId,
    first_seq: u32,
    text: String,
    lines: Vec<Range<usize>>,
}

impl Log<'_> {
    pub fn line(&mut self, seq: u32) -> Result<&str> {
        if !(self.first_seq..self.first_seq + self.lines.len() as u32).contains(&seq) {
            self.unpack_block_of(seq)?;
        }
        let line = self.lines.get((seq - self.first_seq) as usize).ok_or_else(|| missing(seq))?;
        Ok(&self.text[line.clone()])
    }

    pub fn event(&mut self, seq: u32) -> Result<Event> {
        Ok(Event(serde_json::from_str(self.line(seq)?)?))
    }

    fn unpack_block_of(&mut self, seq: u32) -> Result<()> {
        let mut select = self.reader.sql.prepare_cached(
            "SELECT first_seq, data FROM blocks WHERE transcript = ? AND first_seq <= ? ORDER BY first_seq DESC LIMIT 1",
        )?;
        let found = select
            .query_row(params![self.transcript, seq], |row| Ok((row.get(0)?, decompress(row.get_ref(1)?.as_blob()?))));
        (self.first_seq, self.text) = match found.optional()? {
            Some((first_seq, text)) => (first_seq, text?),
            None => self.reader.archived_text(self.transcript, seq)?,
        };
        let mut start = 0;
        let ends = self.text.match_indices('\n').map(|(end, _)| end);
        self.lines = ends.map(|end| std::mem::replace(&mut start, end + 1)..end).collect();
        Ok(())
    }
}

fn missing(seq: u32) -> StoreError {
    StoreError::Damaged(format!("event {seq} is missing from its block"))
}

impl<'a> Reader<'a> {
    pub(crate) fn log(self, transcript: TranscriptId) -> Log<'a> {
        Log { reader: self, transcript, first_seq: 0, text: String::new(), lines: Vec::new() }
    }

    fn archived_text(self, transcript: TranscriptId, seq: u32) -> Result<(u32, String)> {
        let (block, text) =
            self.archived_block(&self.archive_folder(), transcript, seq)?.ok_or_else(|| missing(seq))?;
        Ok((block.first_seq, text))
    }

    /// Visits the whole log without the help of anything derived, and returns its length.
    pub(crate) fn scan_blocks(
        self,
        transcript: TranscriptId,
        mut visit: impl FnMut(&str) -> Result<()>,
    ) -> Result<u32> {
        let mut select =
            self.sql.prepare_cached("SELECT first_seq, data FROM blocks WHERE transcript = ? ORDER BY 1")?;
        let archived = self.archived_starts(transcript)?.into_iter().map(|seq| self.archived_text(transcript, seq));
        let stored =
            select.query_and_then([transcript], |row| Ok((row.get(0)?, decompress(&row.get::<_, Vec<u8>>(1)?)?)))?;
        let mut seq = 0;
        for block in archived.chain(stored) {
            let (first_seq, text) = block?;
            if first_seq != seq {
                return Err(missing(seq));
            }
            for line in text.split_terminator('\n') {
                visit(line)?;
                seq += 1;
            }
        }
        Ok(seq)
    }

    /// Visits stored events in order, each as the JSON that arrived.
    pub fn each_line(
        self,
        transcript: TranscriptId,
        seqs: Range<u32>,
        mut visit: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let mut log = self.log(transcript);
        seqs.into_iter().try_for_each(|seq| visit(log.line(seq)?))
    }
}

impl Writer<'_> {
    pub(crate) fn put_block(&self, transcript: TranscriptId, block: &Block) -> Result<()> {
        let mut insert = self.sql.prepare_cached("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)")?;
        insert.execute(params![transcript, block.first_seq, block.raw_bytes, block.data])?;
        Ok(())
    }

    /// Fills the last block before starting another, so live chats compress as well as imports.
    pub(crate) fn append_line(&self, transcript: TranscriptId, seq: u32, line: &str) -> Result<()> {
        let mut select = self.sql.prepare_cached(
            "SELECT first_seq, iif(raw_bytes < ?, data, NULL) FROM blocks
             WHERE transcript = ? ORDER BY first_seq DESC LIMIT 1",
        )?;
        let room = BLOCK_BYTES.saturating_sub(line.len()) as u32;
        let last: Option<(u32, Option<Vec<u8>>)> =
            select.query_row(params![room, transcript], |row| row.try_into()).optional()?;
        let (first_seq, earlier) = match last {
            Some((first_seq, Some(data))) => (first_seq, decompress(&data)?),
            _ => (seq, String::new()),
        };
        self.put_block(transcript, &Block::pack(first_seq, &format!("{earlier}{line}\n"))?)
    }
}
