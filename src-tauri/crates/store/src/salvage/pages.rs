//! Reads records straight from the pages of an SQLite file, trusting no header, schema or tree.
//! The layout is that of https://www.sqlite.org/fileformat2.html.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// SQLite's default, which Creel never changes.
const PAGE: usize = 4096;
const FILE_HEADER: usize = 100;
const LOG_HEADER: u64 = 32;
const FRAME_HEADER: usize = 24;

const INDEX_INTERIOR: u8 = 2;
const INDEX_LEAF: u8 = 10;
const TABLE_LEAF: u8 = 13;

#[derive(Debug)]
pub(super) enum Field {
    Null,
    Integer(i64),
    Text(String),
    Blob(Vec<u8>),
}

/// A cell's page, and its place among the page's cells.
pub(super) type Place = (u32, u16);

pub(super) struct Pages {
    file: File,
    count: u32,
    /// The write-ahead log, and where it holds the last committed version of a page.
    log: Option<(File, HashMap<u32, u64>)>,
}

impl Pages {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let log = File::open(path.with_extension("sqlite-wal")).ok().map(|mut log| {
            let frames = committed_frames(&mut log);
            (log, frames)
        });
        let logged = log.iter().flat_map(|(_, frames)| frames.keys()).max().copied().unwrap_or(0);
        let count = file.metadata()?.len().div_ceil(PAGE as u64) as u32;
        let most = count.saturating_add(log.as_ref().map_or(0, |(_, frames)| frames.len() as u32));
        Ok(Self { file, count: count.max(logged.min(most)), log })
    }

    /// What cannot be read is zeros.
    fn page(&mut self, number: u32) -> Vec<u8> {
        let logged = self.log.as_mut().and_then(|(log, frames)| Some((log, *frames.get(&number)?)));
        let (file, offset) = logged.unwrap_or((&mut self.file, u64::from(number.saturating_sub(1)) * PAGE as u64));
        let mut page = Vec::with_capacity(PAGE);
        _ = file.seek(SeekFrom::Start(offset)).and_then(|_| file.take(PAGE as u64).read_to_end(&mut page));
        page.resize(PAGE, 0);
        page
    }

    /// Visits each record with its rowid, if its table has them.
    pub fn each_record(&mut self, mut visit: impl FnMut(Place, Option<i64>, &[Field])) {
        for number in 1..=self.count {
            let page = self.page(number);
            let cells = be(&page[header_of(number) + 3..][..2]) as u16;
            for index in 0..cells.min(PAGE as u16 / 4) {
                if let Some((rowid, fields)) = self.cell(&page, (number, index)) {
                    visit((number, index), rowid, &fields);
                }
            }
        }
    }

    pub fn record(&mut self, place: Place) -> Option<Vec<Field>> {
        let page = self.page(place.0);
        Some(self.cell(&page, place)?.1)
    }

    fn cell(&mut self, page: &[u8], (number, index): Place) -> Option<(Option<i64>, Vec<Field>)> {
        let header = header_of(number);
        let (pointers, child_bytes, most_local) = match page[header] {
            TABLE_LEAF => (header + 8, 0, PAGE - 35),
            INDEX_LEAF => (header + 8, 0, (PAGE - 12) * 64 / 255 - 23),
            INDEX_INTERIOR => (header + 12, 4, (PAGE - 12) * 64 / 255 - 23),
            _ => return None,
        };
        let start = be(page.get(pointers + 2 * usize::from(index)..)?.get(..2)?) as usize;
        let mut rest = page.get(start + child_bytes..)?;
        let size = usize::try_from(varint(&mut rest)?).ok().filter(|size| size / PAGE <= self.count as usize)?;
        let rowid = if page[header] == TABLE_LEAF { Some(varint(&mut rest)?) } else { None };

        let least_local = (PAGE - 12) * 32 / 255 - 23;
        let local = match size.saturating_sub(least_local) % (PAGE - 4) + least_local {
            _ if size <= most_local => size,
            local if local <= most_local => local,
            _ => least_local,
        };
        let mut payload = rest.get(..local)?.to_vec();
        let mut next = rest.get(local..local + 4).map_or(0, be) as u32;
        while payload.len() < size && (1..=self.count).contains(&next) {
            let overflow = self.page(next);
            payload.extend(&overflow[4..][..(size - payload.len()).min(PAGE - 4)]);
            next = be(&overflow[..4]) as u32;
        }
        payload.resize(size, 0);
        Some((rowid, fields(&payload)?))
    }
}

fn header_of(page: u32) -> usize {
    if page == 1 { FILE_HEADER } else { 0 }
}

fn be(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn varint(bytes: &mut &[u8]) -> Option<i64> {
    let mut number = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        number = number << 7 | i64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(number);
        }
    }
    Some(number << 8 | i64::from(*bytes.split_off_first()?))
}

fn fields(payload: &[u8]) -> Option<Vec<Field>> {
    let mut types = payload;
    let header_bytes = usize::try_from(varint(&mut types)?).ok()?;
    let mut values = payload.get(header_bytes..)?;
    types = types.get(..types.len().checked_sub(values.len())?)?;
    let mut fields = Vec::new();
    while !types.is_empty() {
        let serial = usize::try_from(varint(&mut types)?).ok()?;
        fields.push(match serial {
            0 => Field::Null,
            1..=6 => {
                let bytes = [1, 2, 3, 4, 6, 8][serial - 1];
                let unused = 64 - 8 * bytes;
                Field::Integer((be(values.split_off(..bytes)?) as i64) << unused >> unused)
            }
            8 | 9 => Field::Integer(serial as i64 - 8),
            12.. if serial % 2 == 0 => Field::Blob(values.split_off(..serial / 2 - 6)?.into()),
            12.. => Field::Text(std::str::from_utf8(values.split_off(..serial / 2 - 6)?).ok()?.into()),
            _ => return None,
        });
    }
    Some(fields)
}

/// Frames count while they carry the log's salt, and up to the last commit.
fn committed_frames(log: &mut File) -> HashMap<u32, u64> {
    let (mut committed, mut pending) = (HashMap::new(), Vec::new());
    let (mut header, mut frame) = ([0; LOG_HEADER as usize], vec![0; FRAME_HEADER + PAGE]);
    let mut offset = LOG_HEADER;
    if log.read_exact(&mut header).is_ok() {
        while log.read_exact(&mut frame).is_ok() && frame[8..16] == header[16..24] {
            pending.push((be(&frame[..4]) as u32, offset + FRAME_HEADER as u64));
            if be(&frame[4..8]) != 0 {
                committed.extend(pending.drain(..));
            }
            offset += frame.len() as u64;
        }
    }
    committed
}
