//! Tokens and cost, added up from what providers reported with each reply.

use std::collections::BTreeMap;
use std::sync::Arc;

use creel_config::{Retention, Settings};
use creel_session::{EventKind, iso_time};
use creel_store::{Reader, Row, RowFilter, StoreError};
use serde::Deserialize;
use serde_json::Value;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

#[derive(Deserialize)]
struct Stored {
    message: Reply,
}

/// The rest of a reply is skipped without being built.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    provider: String,
    model: String,
    usage: Value,
}

/// What a provider reported with one reply.
#[derive(Clone, Copy)]
pub(super) struct Bill {
    /// Input, output, cache read and cache write.
    pub counts: [u64; 4],
    /// As stored with the reply, else by the model's prices in the settings.
    pub cost: Option<f64>,
}

impl Bill {
    pub fn of(usage: &Value, provider: &str, model: &str, settings: &Settings) -> Self {
        let counts = ["input", "output", "cacheRead", "cacheWrite"]
            .map(|field| usage[field].as_u64().unwrap_or(0).min(u32::MAX.into()));
        let stored = usage["cost"]["total"].as_f64().filter(|cost| *cost > 0.0);
        Self { counts, cost: stored.or_else(|| settings.cost(provider, model, counts)) }
    }
}

impl Spent {
    fn add(&mut self, Bill { counts, cost }: Bill) {
        let sums = [&mut self.input, &mut self.output, &mut self.cache_read, &mut self.cache_write];
        for (sum, count) in sums.into_iter().zip(counts) {
            *sum += count;
            self.total_tokens += count;
        }
        self.total_cost += cost.unwrap_or(0.0);
        self.missing_cost_entries += u64::from(cost.is_none());
    }
}

/// Visits each reply since `since`, on any branch and in any session of the chat. What a fork copied is left out.
fn each_reply(reader: Reader, row: &Row, since: i64, mut visit: impl FnMut(i64, Reply)) -> Result<(), StoreError> {
    for id in reader.sessions_of_key(&row.key)? {
        let outline = reader.transcript(id)?.outline;
        let nodes =
            if outline.last_event_at < since && id != row.transcript { Vec::new() } else { reader.nodes(id)? };
        let since = if row.listing.forked.is_some() { since.max(outline.started_at) } else { since };
        let counts = |node: &creel_session::Node| {
            node.kind == EventKind::Assistant && node.reported_tokens.is_some() && node.time >= since
        };
        let first = nodes.iter().position(|placed| counts(&placed.node)).unwrap_or(nodes.len());
        let mut rest = nodes[first..].iter().map(|placed| placed.node);
        reader.each_line(id, first as u32..nodes.len() as u32, |line| {
            if let Some((node, Ok(stored))) =
                rest.next().filter(counts).map(|node| (node, serde_json::from_str::<Stored>(line)))
            {
                visit(node.time, stored.message);
            }
            Ok(())
        })?;
    }
    Ok(())
}

pub async fn usage(gateway: Arc<Gateway>, params: SpendingParams) -> Result<Spending> {
    let (now, settings) = (gateway.clock.now(), gateway.settings.current());
    let since = match params.range.as_deref().unwrap_or("30d") {
        "all" => 0,
        range => now.saturating_sub(
            Retention::millis_in(&range.replace("1y", "365d"))
                .ok_or_else(|| ApiError::invalid("`range` is a span such as 30d, or all."))?,
        ),
    };
    let read = move |gateway: &Gateway| {
        let (key, zone) = (params.key.as_deref().map(|key| gateway.key(key)).transpose()?, gateway.clock.zone());
        let (mut sessions, mut totals) = (Vec::new(), Spent::default());
        let (mut by_model, mut daily) = (BTreeMap::<_, Spent>::new(), BTreeMap::<_, Spent>::new());
        for store in gateway.stores_of(key.as_ref().map(|key| key.agent().as_str()).or(params.agent_id.as_deref()))? {
            let rows = match &key {
                Some(key) => vec![gateway.existing_row(key)?],
                None => store
                    .read(|reader| reader.rows(RowFilter { archived: None, updated_since: Some(since) }, usize::MAX))?,
            };
            for row in rows {
                let mut usage = Spent::default();
                let add = |time: i64, reply: Reply| {
                    let day = zone.to_datetime(jiff::Timestamp::from_millisecond(time).unwrap_or_default()).date();
                    let bill = Bill::of(&reply.usage, &reply.provider, &reply.model, &settings);
                    let sums = [
                        &mut usage,
                        &mut totals,
                        by_model.entry((reply.provider, reply.model)).or_default(),
                        daily.entry(day).or_default(),
                    ];
                    sums.into_iter().for_each(|sum| sum.add(bill));
                };
                store.read(|reader| each_reply(reader, &row, since, add))?;
                let (key, agent_id) = (row.key.to_string(), row.key.agent().to_string());
                sessions.push(SessionSpending {
                    key,
                    agent_id,
                    label: row.listing.label,
                    session_id: row.session_id,
                    updated_at: row.updated_at,
                    usage,
                });
            }
        }
        sessions.sort_by_key(|session| std::cmp::Reverse(session.updated_at));
        sessions.truncate(params.limit.unwrap_or(50));
        let aggregates = SpendingGroups {
            by_model: by_model
                .into_iter()
                .map(|((provider, model), totals)| ModelSpending { provider, model, totals })
                .collect(),
            daily: daily.into_iter().map(|(date, totals)| DaySpending { date: date.to_string(), totals }).collect(),
        };
        let (date, cache_status) =
            (|time: i64| iso_time(time)[..10].to_owned(), serde_json::json!({"status": "fresh"}));
        Ok(Spending {
            updated_at: now,
            start_date: date(since),
            end_date: date(now),
            sessions,
            totals,
            aggregates,
            cache_status,
        })
    };
    gateway.blocking(read).await
}
