//! Steps through the matches in one chat, in the order in which it is read.

use std::cmp::Reverse;

use creel_session::{SessionKey, words};
use foldhash::HashMap;
use rusqlite::params;

use super::query::{Matching, Query};
use super::{Candidate, Hit, hit};
use crate::database::Reader;
use crate::error::Result;

impl Reader<'_> {
    /// How many messages match in all of the chat's sessions, and the newest after skipping `skip`.
    /// Branches that were left are not part of that order.
    pub fn find(self, key: &SessionKey, text: &str, skip: usize) -> Result<(usize, Option<Hit>)> {
        let query = Query::parse(&words::composed(text));
        if query.terms.is_empty() {
            return Ok((0, None));
        }
        let read = |candidate: &Candidate| hit(self, candidate, &query, Matching::WordStarts);
        let mut matches = Vec::new();
        for candidate in self.shown_candidates(key, &query)? {
            if !query.has_runs() || read(&candidate)?.is_some() {
                matches.push(candidate);
            }
        }
        // An import stores sessions in no order, and times can run backwards within one.
        let mut latest = HashMap::<_, i64>::default();
        for Candidate { transcript, time, .. } in &matches {
            latest.entry(*transcript).and_modify(|at| *at = (*at).max(*time)).or_insert(*time);
        }
        matches.sort_by_cached_key(|c| Reverse((latest[&c.transcript], c.transcript, c.position)));
        Ok((matches.len(), matches.get(skip).map_or(Ok(None), read)?.map(|(hit, _)| hit)))
    }

    fn shown_candidates(self, key: &SessionKey, query: &Query) -> Result<Vec<Candidate>> {
        let within = serde_json::to_string(&self.transcripts_of_key(key)?)?;
        let mut select = self.sql.prepare_cached(
            "SELECT transcript, seq, spoken, time, position FROM words CROSS JOIN nodes ON id = words.rowid
             WHERE words MATCH ?1 AND position IS NOT NULL AND transcript IN (SELECT value FROM json_each(?2))",
        )?;
        let candidates = select.query_map(params![query.expression(Matching::WordStarts), within], |row| {
            let (transcript, seq, spoken, time, position) = row.try_into()?;
            Ok(Candidate { store: 0, transcript, seq, spoken, time, position })
        })?;
        Ok(candidates.collect::<Result<_, _>>()?)
    }
}
