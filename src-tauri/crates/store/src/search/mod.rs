//! Search over every stored message. Whole-word matches come before word starts, talk before
//! tool traffic, and then the newest first.

mod find;
mod index;
mod query;
mod snippet;

use std::cmp::Reverse;
use std::sync::Arc;

pub use creel_session::words::fold;
use creel_session::{SessionKey, words};
use foldhash::HashSet;
use rusqlite::params;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::index::Indexer;
use self::query::{Matching, Query};
pub use self::snippet::SnippetPart;
use crate::database::{Reader, Store};
use crate::error::{Result, StoreError};
use crate::rows::Row;
use crate::transcripts::{Transcript, TranscriptId, Whereabouts};

/// Only the matches stored last are ranked, so a common word costs no more than a rare one.
const RANKED_AT_LEAST: usize = 250;

pub struct SearchRequest<'a> {
    pub text: &'a str,
    /// Only these chats, with their earlier transcripts.
    pub keys: Option<&'a [SessionKey]>,
    pub limit: usize,
}

pub struct Hit {
    pub transcript: Transcript,
    /// The row that the transcript's key has now.
    pub row: Option<Row>,
    pub message_id: String,
    pub role: String,
    pub time: i64,
    pub snippet: Vec<SnippetPart>,
    pub whereabouts: Whereabouts,
}

struct Candidate {
    store: usize,
    transcript: TranscriptId,
    seq: u32,
    spoken: bool,
    time: i64,
    position: Option<u32>,
}

impl SearchRequest<'_> {
    pub fn run(&self, stores: &[Arc<Store>]) -> Result<Vec<Hit>> {
        let query = Query::parse(&words::composed(self.text));
        let mut hits = Vec::new();
        let (mut seen, mut said) = (HashSet::default(), HashSet::default());
        for matching in [Matching::WholeWords, Matching::WordStarts] {
            if hits.len() >= self.limit || query.terms.is_empty() {
                break;
            }
            let mut candidates = Vec::new();
            for (index, store) in stores.iter().enumerate() {
                candidates.extend(store.read(|reader| self.candidates(reader, index, &query.expression(matching)))?);
            }
            candidates.sort_by_key(|c| Reverse((c.spoken, c.time, c.position.is_some(), c.transcript, c.seq)));
            for candidate in candidates.iter().filter(|c| seen.insert((c.store, c.transcript, c.seq))) {
                let found = stores[candidate.store].read(|reader| hit(reader, candidate, &query, matching))?;
                // Retries, rewinds and checkpoints leave copies of a message behind.
                let found = found.filter(|(hit, identity)| {
                    said.insert((hit.transcript.key.clone(), *identity)) || hit.whereabouts == Whereabouts::Current
                });
                hits.extend(found.map(|(hit, _)| hit));
                if hits.len() >= self.limit {
                    break;
                }
            }
        }
        Ok(hits)
    }

    fn candidates(&self, reader: Reader, store: usize, expression: &str) -> Result<Vec<Candidate>> {
        let mut within = Vec::new();
        for key in self.keys.unwrap_or_default().iter().filter(|key| key.agent() == reader.agent) {
            within.extend(reader.transcripts_of_key(key)?);
        }
        if self.keys.is_some() && within.is_empty() {
            return Ok(Vec::new());
        }
        let within = self.keys.map(|_| serde_json::to_string(&within)).transpose()?;
        let mut select = reader.sql.prepare_cached(
            "SELECT transcript, seq, spoken, time, position FROM words CROSS JOIN nodes ON id = words.rowid
             WHERE words MATCH ?1 AND (?2 IS NULL OR transcript IN (SELECT value FROM json_each(?2)))
             ORDER BY words.rowid DESC",
        )?;
        let ranked = RANKED_AT_LEAST.max(4 * self.limit);
        let candidates = select.query_map(params![expression, within], |row| {
            let (transcript, seq, spoken, time, position) = row.try_into()?;
            Ok(Candidate { store, transcript, seq, spoken, time, position })
        })?;
        // Tool output, however much of it there is, must not crowd out what was said.
        let (mut spoken, mut traffic) = (Vec::new(), Vec::new());
        for candidate in candidates {
            let candidate = candidate?;
            if candidate.spoken {
                spoken.push(candidate);
            } else if traffic.len() < ranked {
                traffic.push(candidate);
            }
            if spoken.len() == ranked {
                break;
            }
        }
        spoken.append(&mut traffic);
        Ok(spoken)
    }
}

/// The hit, and what its copies have in common: their words, and when they were first said.
fn hit(reader: Reader, candidate: &Candidate, query: &Query, matching: Matching) -> Result<Option<(Hit, (u64, i64))>> {
    let event = match reader.log(candidate.transcript).event(candidate.seq) {
        // The doctor reports it. It must not cost the other results.
        Err(StoreError::ArchiveLost(_)) => return Ok(None),
        event => event?,
    };
    let mut pieces = Vec::new();
    index::each_text(&event, &mut |text| pieces.push(text));
    let text = words::composed(&pieces.join("\n")).into_owned();
    if !query.has_its_runs(&text) {
        return Ok(None);
    }
    let transcript = reader.transcript(candidate.transcript)?;
    let hit = Hit {
        row: reader.row(&transcript.key)?,
        message_id: event.id_at(candidate.seq),
        role: event.role().into(),
        time: candidate.time,
        snippet: snippet::snippet(&text, query, matching),
        whereabouts: transcript.whereabouts(candidate.position),
        transcript,
    };
    Ok(Some((hit, (xxh3_64(text.as_bytes()), event.body()["timestamp"].as_i64().unwrap_or(candidate.time)))))
}
