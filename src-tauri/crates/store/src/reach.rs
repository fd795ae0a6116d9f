//! The earlier messages of one chat, as one numbered line through its sessions. Recall reads them.

use std::cell::RefCell;
use std::ops::Range;

use creel_session::words::Forms;
use creel_session::{Event, SessionKey};
use foldhash::{HashMap, HashSet};
use rusqlite::{OptionalExtension, params};

use crate::blocks::Log;
use crate::database::{Reader, Writer};
use crate::error::Result;
use crate::transcripts::{Transcript, TranscriptId};

/// Nearly three years of daily resets.
const MAX_SESSIONS: usize = 1000;
/// For each mention that is wanted, so many of the agent's messages with the word are looked at.
const SCANNED_PER_MENTION: usize = 4;

/// A message with words of its own, as opposed to tool traffic, markers and what the model never saw.
macro_rules! is_talk {
    () => {
        "tokens > 0 AND (spoken OR kind = 5)"
    };
}

struct Stretch {
    transcript: TranscriptId,
    session_id: String,
    positions: Range<u32>,
    /// The place of its first position in the whole line.
    offset: u32,
}

pub struct Reach<'a> {
    reader: Reader<'a>,
    /// Oldest first.
    stretches: Vec<Stretch>,
    by_transcript: HashMap<TranscriptId, usize>,
    /// Its rows in the search index lie between these.
    node_ids: (i64, i64),
    log: RefCell<Option<(TranscriptId, Log<'a>)>>,
}

/// A message that has a word.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub at: u32,
    pub tokens: u32,
    pub time: i64,
}

/// Newest first.
pub struct Mentions {
    pub found: Vec<Mention>,
    /// There are no older ones.
    pub is_complete: bool,
}

#[derive(Debug)]
pub struct Said {
    pub at: u32,
    pub session_id: String,
    pub id: String,
    pub event: Event,
}

#[derive(Clone, Debug)]
pub struct Embedded {
    pub at: u32,
    pub vector: Option<Vec<u8>>,
    event: (TranscriptId, u32),
}

impl<'a> Reader<'a> {
    /// What came before the event `before`, or all if that is absent, back to where the user last
    /// started afresh. It passes automatic resets, and never leaves `key`.
    pub fn reach(self, key: &SessionKey, current: TranscriptId, before: Option<&str>) -> Result<Reach<'a>> {
        let mut end = before.map(|id| self.position_from(current, id)).transpose()?.flatten();
        let (mut next, mut newest_first) = (Some(self.transcript(current)?), Vec::new());
        let mut own: HashSet<_> = self.sessions_of_key(key)?.into_iter().collect();
        while let Some(transcript) = next.take().filter(|_| newest_first.len() < MAX_SESSIONS) {
            let outline = &transcript.outline;
            let start = outline.last_chosen_reset.unwrap_or(outline.last_reset);
            if let Some(earlier) = outline.continues.as_ref().filter(|_| start == 0) {
                next = self
                    .transcript_of_session(earlier)?
                    .filter(|earlier| earlier.id != current && own.remove(&earlier.id));
            }
            let positions = start + 1..end.take().unwrap_or(outline.shown + 1);
            newest_first.push((transcript, positions));
        }
        self.reach_over(newest_first)
    }

    /// Every session that `key` has had.
    pub fn whole_reach(self, key: &SessionKey) -> Result<Reach<'a>> {
        let transcripts = self.sessions_of_key(key)?.into_iter().take(MAX_SESSIONS).map(|id| self.transcript(id));
        let whole = transcripts
            .map(|found| found.map(|found| (1..found.outline.shown + 1, found)).map(|(all, found)| (found, all)));
        self.reach_over(whole.collect::<Result<_>>()?)
    }

    /// The position of the first shown event from this one on.
    fn position_from(self, transcript: TranscriptId, id: &str) -> Result<Option<u32>> {
        let Some(start) = self.node_by_id(transcript, id)? else { return Ok(None) };
        self.scan_log(transcript, start.node.seq, |nodes| nodes.filter_map(|placed| placed.position).next())
    }

    fn reach_over(self, newest_first: Vec<(Transcript, Range<u32>)>) -> Result<Reach<'a>> {
        let mut select = self.sql.prepare_cached("SELECT id FROM nodes WHERE transcript = ? AND position = ?")?;
        let (mut stretches, mut offset, mut node_ids) = (Vec::new(), 0, (i64::MAX, 0));
        for (transcript, positions) in newest_first.into_iter().rev() {
            if positions.is_empty() {
                continue;
            }
            for position in [positions.start, positions.end - 1] {
                let id: i64 = select.query_row(params![transcript.id, position], |row| row.get(0))?;
                node_ids = (node_ids.0.min(id), node_ids.1.max(id));
            }
            let start = offset;
            offset += positions.len() as u32;
            stretches.push(Stretch {
                transcript: transcript.id,
                session_id: transcript.session_id,
                positions,
                offset: start,
            });
        }
        let by_transcript = stretches.iter().enumerate().map(|(at, stretch)| (stretch.transcript, at)).collect();
        Ok(Reach { reader: self, stretches, by_transcript, node_ids, log: RefCell::default() })
    }
}

impl Stretch {
    fn place_of(&self, position: u32) -> Option<u32> {
        self.positions.contains(&position).then(|| self.offset + position - self.positions.start)
    }

    fn end(&self) -> u32 {
        self.offset + self.positions.len() as u32
    }
}

impl Reach<'_> {
    /// How many places there are. Tool traffic takes some of them.
    pub fn places(&self) -> u32 {
        self.stretches.last().map_or(0, Stretch::end)
    }

    /// The newest `limit` messages with any of these forms.
    pub fn mentions(&self, forms: &Forms, limit: usize) -> Result<Mentions> {
        let whole: Vec<_> = forms.whole.iter().map(|form| format!("\"{form}\"")).collect();
        let found = self.matching(&whole.join(" OR "), limit)?;
        // A prefix is expanded over the whole index, which a word that is common as it stands is not worth.
        let Some(prefix) = forms.prefix.as_ref().filter(|_| found.is_complete) else { return Ok(found) };
        self.matching(&[whole, vec![format!("\"{prefix}\"*")]].concat().join(" OR "), limit)
    }

    fn matching(&self, expression: &str, limit: usize) -> Result<Mentions> {
        let mut select = self.reader.sql.prepare_cached(concat!(
            "SELECT transcript, position, tokens, time, ",
            is_talk!(),
            " FROM words CROSS JOIN nodes ON id = words.rowid
             WHERE words MATCH ? AND words.rowid BETWEEN ? AND ? ORDER BY words.rowid DESC"
        ))?;
        let mut rows = select.query(params![expression, self.node_ids.0, self.node_ids.1])?;
        let (mut found, mut scanned) = (Vec::new(), 0);
        while found.len() < limit
            && scanned < limit * SCANNED_PER_MENTION
            && let Some(row) = rows.next()?
        {
            scanned += 1;
            let (transcript, position, tokens, time, is_talk): (TranscriptId, Option<u32>, _, _, bool) =
                row.try_into()?;
            let stretch = self.by_transcript.get(&transcript).filter(|_| is_talk).map(|&at| &self.stretches[at]);
            found.extend(
                stretch.zip(position).and_then(|(stretch, position)| stretch.place_of(position)).map(|at| Mention {
                    at,
                    tokens,
                    time,
                }),
            );
        }
        Ok(Mentions { is_complete: found.len() < limit && scanned < limit * SCANNED_PER_MENTION, found })
    }

    /// Each stretch that `places` overlaps, with the first and last of its positions there.
    fn overlaps(&self, places: Range<u32>) -> impl Iterator<Item = (&Stretch, u32, u32)> {
        let first = self.stretches.partition_point(|stretch| stretch.end() <= places.start);
        let overlapping = self.stretches[first..].iter().take_while(move |stretch| stretch.offset < places.end);
        overlapping.map(move |stretch| {
            let position = |at: u32| stretch.positions.start + at.clamp(stretch.offset, stretch.end()) - stretch.offset;
            (stretch, position(places.start), position(places.end) - 1)
        })
    }

    pub fn time_at(&self, at: u32) -> Result<i64> {
        let mut select =
            self.reader.sql.prepare_cached("SELECT time FROM nodes WHERE transcript = ? AND position = ?")?;
        let Some((stretch, position, _)) = self.overlaps(at..at + 1).next() else { return Ok(0) };
        Ok(select.query_row(params![stretch.transcript, position], |row| row.get(0)).optional()?.unwrap_or(0))
    }

    /// The tokens of each message at these places, and whether it is talk.
    pub fn sizes(&self, places: Range<u32>) -> Result<Vec<(u32, bool)>> {
        let query =
            concat!("SELECT tokens, ", is_talk!(), " FROM nodes WHERE transcript = ? AND position BETWEEN ? AND ?");
        let (mut select, mut sizes) = (self.reader.sql.prepare_cached(query)?, Vec::new());
        for (stretch, first, last) in self.overlaps(places) {
            for size in select.query_map(params![stretch.transcript, first, last], |row| row.try_into())? {
                sizes.push(size?);
            }
        }
        Ok(sizes)
    }

    /// The talk at these places, in order.
    pub fn talk(&self, places: Range<u32>) -> Result<Vec<Said>> {
        let mut select = self.reader.sql.prepare_cached(concat!(
            "SELECT position, seq FROM nodes WHERE transcript = ? AND position BETWEEN ? AND ? AND ",
            is_talk!(),
            " ORDER BY position"
        ))?;
        let (mut talk, mut open) = (Vec::new(), self.log.borrow_mut());
        for (stretch, first, last) in self.overlaps(places) {
            open.take_if(|(transcript, _)| *transcript != stretch.transcript);
            let (_, log) = open.get_or_insert_with(|| (stretch.transcript, self.reader.log(stretch.transcript)));
            for row in select.query_map(params![stretch.transcript, first, last], |row| <(u32, u32)>::try_from(row))? {
                let (position, seq) = row?;
                let (event, at) = (log.event(seq)?, stretch.place_of(position).unwrap_or_default());
                talk.push(Said { at, session_id: stretch.session_id.clone(), id: event.id_at(seq), event });
            }
        }
        Ok(talk)
    }

    /// The message with this id, if it is shown and lies in reach. Without `session_id`, the newest such.
    pub fn find(&self, session_id: Option<&str>, id: &str) -> Result<Option<Said>> {
        for stretch in
            self.stretches.iter().rev().filter(|stretch| session_id.is_none_or(|wanted| wanted == stretch.session_id))
        {
            let Some(found) = self.reader.node_by_id(stretch.transcript, id)? else { continue };
            if let Some(at) = found.position.and_then(|position| stretch.place_of(position)) {
                let event = self.reader.log(stretch.transcript).event(found.node.seq)?;
                return Ok(Some(Said { at, session_id: stretch.session_id.clone(), id: id.into(), event }));
            }
        }
        Ok(None)
    }

    /// The newest `limit` messages of talk, newest first, each with its vector by `model` if it has one.
    pub fn vectors(&self, model: i64, limit: usize) -> Result<Vec<Embedded>> {
        let mut select = self.reader.sql.prepare_cached(concat!(
            "SELECT position, nodes.seq, data FROM nodes
             LEFT JOIN vectors ON vectors.transcript = nodes.transcript AND vectors.seq = nodes.seq AND model = ?
             WHERE nodes.transcript = ? AND position BETWEEN ? AND ? AND ",
            is_talk!(),
            " ORDER BY position DESC LIMIT ?"
        ))?;
        let mut all = Vec::new();
        for stretch @ Stretch { transcript, positions, .. } in self.stretches.iter().rev() {
            let wanted = params![model, transcript, positions.start, positions.end - 1, (limit - all.len()) as u32];
            for row in select.query_map(wanted, |row| row.try_into())? {
                let (position, seq, vector) = row?;
                all.push(Embedded {
                    at: stretch.place_of(position).unwrap_or_default(),
                    vector,
                    event: (*transcript, seq),
                });
            }
        }
        Ok(all)
    }
}

impl Writer<'_> {
    /// One whose message has been deleted meanwhile is passed over.
    pub fn put_vectors(&self, model: i64, vectors: &[Embedded]) -> Result<()> {
        let mut insert = self.sql.prepare_cached(
            "INSERT OR REPLACE INTO vectors SELECT transcript, seq, ?, ? FROM nodes WHERE transcript = ? AND seq = ?",
        )?;
        for Embedded { vector, event: (transcript, seq), .. } in vectors {
            insert.execute(params![vector, model, transcript, seq])?;
        }
        Ok(())
    }
}
