//! What providers reported with their replies, summed as the replies are stored.

use creel_session::text::headline;
use creel_session::{Event, Node, id_hash};
use rusqlite::params;

use crate::database::{Reader, Writer};
use crate::error::{Result, StoreError};
use crate::outline::Outline;
use crate::transcripts::TranscriptId;

const QUARTER_MS: i64 = 15 * 60_000;
const NAME_CHARS: usize = 200;

/// For one reply, or for several of one model.
#[derive(Clone, Debug, PartialEq)]
pub struct Bill {
    pub provider: String,
    pub model: String,
    pub replies: u64,
    /// Input, output, cache read and cache write.
    pub counts: [u64; 4],
    /// As stored with the replies.
    pub cost: Option<f64>,
}

impl Bill {
    pub fn of(reply: &Event) -> Self {
        let (body, usage) = (reply.body(), &reply.body()["usage"]);
        let name = |field: &str| headline(body[field].as_str().unwrap_or_default(), NAME_CHARS);
        Self {
            provider: name("provider"),
            model: name("model"),
            replies: 1,
            counts: ["input", "output", "cacheRead", "cacheWrite"]
                .map(|field| usage[field].as_u64().unwrap_or(0).min(u32::MAX.into())),
            cost: usage["cost"]["total"].as_f64().filter(|cost| *cost > 0.0),
        }
    }
}

/// A reply that its provider counted.
pub(crate) struct Billed(Node, Bill);

impl Billed {
    pub(crate) fn of(event: &Event, node: Node) -> Option<Self> {
        node.reported_tokens.map(|_| Self(node, Bill::of(event)))
    }

    fn quarter(&self) -> i64 {
        self.0.time.div_euclid(QUARTER_MS)
    }
}

/// A fork or a successor starts with copies of replies that are older than itself.
fn own_since(outline: &Outline) -> i64 {
    if outline.continues.is_some() { outline.started_at } else { i64::MIN }
}

macro_rules! select_spending {
    ($rest:literal) => {
        concat!(
            "SELECT quarter, transcript, provider, model, replies, input, output, cache_read, cache_write,
                    iif(has_cost, cost, NULL) FROM spending WHERE quarter >= ?1 ",
            $rest
        )
    };
}

impl Reader<'_> {
    /// Visits the sums from the quarter of an hour that holds `since` on, each with the time at which its quarter starts.
    pub fn each_bill(
        self,
        since: i64,
        only: Option<TranscriptId>,
        mut visit: impl FnMut(i64, TranscriptId, Bill),
    ) -> Result<()> {
        let query =
            if only.is_some() { select_spending!("AND transcript = ?2") } else { select_spending!("AND ?2 IS NULL") };
        let mut select = self.sql.prepare_cached(query)?;
        let mut rows = select.query(params![since.div_euclid(QUARTER_MS), only])?;
        while let Some(row) = rows.next()? {
            let count = |column| row.get::<_, i64>(column).map(i64::unsigned_abs);
            let bill = Bill {
                provider: row.get(2)?,
                model: row.get(3)?,
                replies: count(4)?,
                counts: [count(5)?, count(6)?, count(7)?, count(8)?],
                cost: row.get(9)?,
            };
            visit(row.get::<_, i64>(0)?.saturating_mul(QUARTER_MS), row.get(1)?, bill);
        }
        Ok(())
    }

    /// Those of the chat's other transcripts that were billed in this quarter, and since when their replies are their own.
    fn billed_beside(self, transcript: TranscriptId, chat: i64, quarter: i64) -> Result<Vec<(TranscriptId, i64)>> {
        let mut select = self.sql.prepare_cached(
            "SELECT DISTINCT transcript FROM spending WHERE quarter = ? AND chat = ? AND transcript <> ?",
        )?;
        let others = select.query_map([quarter, chat, transcript], |row| row.get(0))?;
        others.map(|other| self.transcript(other?).map(|other| (other.id, own_since(&other.outline)))).collect()
    }

    fn is_billed_in(self, others: &[(TranscriptId, i64)], reply: &Node) -> Result<bool> {
        for (other, _) in others.iter().filter(|(_, since)| reply.time >= *since) {
            let query = "SELECT 1 FROM nodes INDEXED BY nodes_by_id WHERE transcript = ? AND id_hash = ? AND time = ?";
            if self.sql.prepare_cached(query)?.exists([*other, reply.id_hash, reply.time])? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Writer<'_> {
    /// Call it once the outline is current. A reply that an import or an undo has stored twice in one chat counts once.
    pub(crate) fn add_bills(&self, transcript: TranscriptId, replies: &[Billed]) -> Result<()> {
        if replies.is_empty() {
            return Ok(());
        }
        let stored = self.transcript(transcript)?;
        let (chat, since) = (id_hash(stored.key.as_str()), own_since(&stored.outline));
        let mut add = self.sql.prepare_cached(
            "INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6, 1, ?7, ?8, ?9, ?10, ?11) ON CONFLICT DO UPDATE SET
             replies = replies + 1, input = input + ?7, output = output + ?8,
             cache_read = cache_read + ?9, cache_write = cache_write + ?10, cost = cost + ?11",
        )?;
        for run in replies.chunk_by(|a, b| a.quarter() == b.quarter()) {
            let quarter = run[0].quarter();
            let others = self.billed_beside(transcript, chat, quarter)?;
            for Billed(node, Bill { provider, model, counts, cost, .. }) in run {
                if node.time >= since && !self.is_billed_in(&others, node)? {
                    let [input, output, read, written] = counts.map(|count| count as i64);
                    let (has_cost, cost) = (cost.is_some(), cost.unwrap_or(0.0));
                    add.execute(params![
                        quarter, chat, transcript, provider, model, has_cost, input, output, read, written, cost
                    ])?;
                }
            }
        }
        Ok(())
    }

    /// For a file from before the table. What cannot be read is the doctor's to report, and must not keep it from opening.
    pub(crate) fn derive_spending(&self) -> Result<()> {
        for transcript in self.transcript_ids()? {
            let read = || {
                let (mut log, nodes) = (self.log(transcript), self.nodes(transcript)?);
                let counted = nodes.iter().map(|placed| placed.node).filter(|node| node.reported_tokens.is_some());
                counted.map(|node| Ok(Billed(node, Bill::of(&log.event(node.seq)?)))).collect::<Result<Vec<_>>>()
            };
            match read() {
                Err(error) if error.is_damage() || matches!(error, StoreError::ArchiveLost(_)) => {}
                replies => self.add_bills(transcript, &replies?)?,
            }
        }
        Ok(())
    }
}
