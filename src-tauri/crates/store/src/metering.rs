//! Fits a chat's meter to its stored reports. This happens only when something has to be estimated,
//! so a chat that ends in a counted reply is imported without it.

use creel_session::meter::{Growth, Meter, Step};
use creel_session::{ContextSize, Event, EventKind, Node, id_hash};
use foldhash::HashMap;
use rusqlite::params;

use crate::database::{Reader, Writer};
use crate::error::Result;
use crate::transcripts::TranscriptId;

/// The meter learns from the end of the branch, up to so many events and tokens.
const LEARNED_EVENTS: usize = 512;
const LEARNED_TOKENS: u64 = 400_000;
/// More than this many events after a report are scaled, and not read.
const MAX_GROWTH_EVENTS: usize = 64;

/// A row of `steps`.
#[derive(Clone, Copy)]
struct Reading {
    seq: u32,
    step: Option<Step>,
    model: i64,
}

impl Reader<'_> {
    /// For the model that made the last report.
    pub fn meter(self, transcript: TranscriptId) -> Result<Meter> {
        Ok(self.calibrate(transcript)?.0)
    }

    /// Also returns the readings that were not stored yet.
    fn calibrate(self, transcript: TranscriptId) -> Result<(Meter, Vec<Reading>)> {
        let (mut nodes, mut tokens) = (self.branch_up_to(transcript, u32::MAX, LEARNED_EVENTS)?, 0);
        let too_old = nodes.iter().rposition(|node| {
            tokens += u64::from(node.tokens);
            tokens > LEARNED_TOKENS
        });
        nodes.drain(..too_old.unwrap_or(0));

        let mut select = self.sql.prepare_cached("SELECT seq, data, model FROM steps WHERE transcript = ?")?;
        let stored = select.query_map([transcript], |row| {
            let step = row.get_ref(1)?.as_blob_or_null()?.and_then(Step::from_bytes);
            Ok((row.get(0)?, Reading { seq: row.get(0)?, step, model: row.get(2)? }))
        })?;
        let stored: HashMap<u32, Reading> = stored.collect::<Result<_, _>>()?;

        let replies: Vec<_> = (0..nodes.len()).filter(|&at| nodes[at].reported_tokens.is_some()).collect();
        let (mut log, mut readings, mut fresh) = (self.log(transcript), Vec::new(), Vec::new());
        let mut last_read: Option<(u32, Event)> = None;
        for pair in replies.windows(2) {
            let (earlier, between, seq) = (nodes[pair[0]].seq, &nodes[pair[0] + 1..pair[1]], nodes[pair[1]].seq);
            if let Some(reading) = stored.get(&seq) {
                readings.push(*reading);
                continue;
            }
            let earlier = last_read
                .take()
                .filter(|(seq, _)| *seq == earlier)
                .map_or_else(|| log.event(earlier), |(_, event)| Ok(event))?;
            let mut growth = Growth::after(&earlier);
            for node in between.iter().filter(|node| node.tokens > 0) {
                growth.add(&log.event(node.seq)?);
            }
            let changes_prompt = |node: &Node| {
                node.kind.is_checkpoint()
                    || node.kind == EventKind::Undo
                    || (node.kind == EventKind::Assistant && node.tokens > 0)
            };
            let reply = log.event(seq)?;
            let step = Step::between(&earlier, growth, &reply).filter(|_| !between.iter().any(changes_prompt));
            let reading = Reading { seq, step, model: id_hash(reply.body()["model"].as_str().unwrap_or_default()) };
            readings.push(reading);
            fresh.push(reading);
            last_read = Some((seq, reply));
        }
        let model = readings.last().map(|last| last.model);
        let steps: Vec<_> =
            readings.iter().filter(|reading| Some(reading.model) == model).filter_map(|reading| reading.step).collect();
        Ok((Meter::fit(&steps), fresh))
    }
}

impl Writer<'_> {
    /// `size` with its estimated part in the tokens of the model that last reported.
    pub(crate) fn calibrated(&self, transcript: TranscriptId, size: ContextSize) -> Result<u64> {
        if size.estimated == 0 {
            return Ok(size.tokens);
        }
        let (meter, fresh) = self.calibrate(transcript)?;
        let mut insert = self.sql.prepare_cached("INSERT INTO steps VALUES (?, ?, ?, ?)")?;
        for Reading { seq, step, model } in &fresh {
            insert.execute(params![transcript, seq, step.map(Step::to_bytes), model])?;
        }
        if let Some(newest) = fresh.last() {
            let mut delete = self.sql.prepare_cached("DELETE FROM steps WHERE transcript = ? AND seq < ?")?;
            delete.execute(params![transcript, newest.seq.saturating_sub(2 * LEARNED_EVENTS as u32)])?;
        }

        let (reported, last) =
            (size.tokens - size.estimated, self.branch_up_to(transcript, u32::MAX, MAX_GROWTH_EVENTS)?);
        let Some(reply) = last.iter().position(|node| Some(node.seq) == size.reported_by) else {
            return Ok(reported + meter.scaled(size.estimated));
        };
        let mut log = self.log(transcript);
        let mut growth = Growth::after(&log.event(last[reply].seq)?);
        for node in last[reply + 1..].iter().filter(|node| node.tokens > 0 && !node.kind.is_checkpoint()) {
            growth.add(&log.event(node.seq)?);
        }
        Ok(reported.saturating_add_signed(meter.estimate(&growth)))
    }
}
