//! Tokens and cost, added up from what providers reported with each reply.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use creel_config::{Retention, Settings};
use creel_session::iso_time;
use creel_store::{Bill, RowFilter, Store, TranscriptId};
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

/// As stored with the replies, else by the model's prices in the settings.
pub(super) fn cost_of(bill: &Bill, settings: &Settings) -> Option<f64> {
    bill.cost.or_else(|| settings.cost(&bill.provider, &bill.model, bill.counts))
}

impl Spent {
    fn of(bill: &Bill, settings: &Settings) -> Self {
        let ([input, output, cache_read, cache_write], cost) = (bill.counts, cost_of(bill, settings));
        Self {
            input,
            output,
            cache_read,
            cache_write,
            total_tokens: bill.counts.iter().sum(),
            total_cost: cost.unwrap_or(0.0),
            replies: bill.replies,
            missing_cost_entries: if cost.is_none() { bill.replies } else { 0 },
        }
    }

    fn add(&mut self, more: &Self) {
        self.input += more.input;
        self.output += more.output;
        self.cache_read += more.cache_read;
        self.cache_write += more.cache_write;
        self.total_tokens += more.total_tokens;
        self.total_cost += more.total_cost;
        self.replies += more.replies;
        self.missing_cost_entries += more.missing_cost_entries;
    }
}

type ByModel = BTreeMap<(String, String), Spent>;

/// The most tokens first.
fn ranked(models: ByModel) -> (Spent, Vec<ModelSpending>) {
    let mut sum = Spent::default();
    models.values().for_each(|spent| sum.add(spent));
    let mut models: Vec<_> =
        models.into_iter().map(|((provider, model), totals)| ModelSpending { provider, model, totals }).collect();
    models.sort_by_key(|model| std::cmp::Reverse(model.totals.total_tokens));
    (sum, models)
}

/// Sums by day and model, over any number of stores.
pub(super) struct Tally {
    since: i64,
    settings: Arc<Settings>,
    zone: TimeZone,
    days: BTreeMap<Date, ByModel>,
}

impl Tally {
    pub fn since(since: i64, gateway: &Gateway) -> Self {
        Self { since, settings: gateway.settings.current(), zone: gateway.clock.zone(), days: BTreeMap::new() }
    }

    /// Adds one transcript or all, those of removed chats too, and returns what each came to.
    pub fn add(&mut self, store: &Store, only: Option<TranscriptId>) -> Result<HashMap<TranscriptId, Spent>> {
        let (since, mut each) = (self.since, HashMap::<_, Spent>::new());
        let add = |time, transcript, bill: Bill| {
            let day = self.zone.to_datetime(jiff::Timestamp::from_millisecond(time).unwrap_or_default()).date();
            let spent = Spent::of(&bill, &self.settings);
            each.entry(transcript).or_default().add(&spent);
            self.days.entry(day).or_default().entry((bill.provider, bill.model)).or_default().add(&spent);
        };
        store.read(|reader| reader.each_bill(since, only, add))?;
        Ok(each)
    }

    pub fn finish(self) -> (Spent, SpendingGroups) {
        let mut all = ByModel::new();
        let day = |(date, models): (Date, ByModel)| {
            models.iter().for_each(|(name, spent)| all.entry(name.clone()).or_default().add(spent));
            let (totals, by_model) = ranked(models);
            DaySpending { date: date.to_string(), totals, by_model }
        };
        let daily = self.days.into_iter().map(day).collect();
        let (totals, by_model) = ranked(all);
        (totals, SpendingGroups { by_model, daily })
    }
}

pub async fn usage(gateway: Arc<Gateway>, params: SpendingParams) -> Result<Spending> {
    let now = gateway.clock.now();
    let since = match params.range.as_deref().unwrap_or("30d") {
        "all" => 0,
        range => now.saturating_sub(
            Retention::millis_in(&range.replace("1y", "365d"))
                .ok_or_else(|| ApiError::invalid("`range` is a span such as 30d, or all."))?,
        ),
    };
    let read = move |gateway: &Gateway| {
        let (key, limit) = (params.key.as_deref().map(|key| gateway.key(key)).transpose()?, params.limit.unwrap_or(50));
        let (mut tally, mut sessions) = (Tally::since(since, gateway), Vec::new());
        for store in gateway.stores_of(key.as_ref().map(|key| key.agent().as_str()).or(params.agent_id.as_deref()))? {
            let recent = RowFilter { archived: None, updated_since: Some(since) };
            let (mut rows, mut each) = match &key {
                Some(key) => (vec![gateway.existing_row(key)?], HashMap::new()),
                None => (store.read(|reader| reader.rows(recent, usize::MAX))?, tally.add(&store, None)?),
            };
            rows.sort_by_key(|row| std::cmp::Reverse(row.updated_at));
            for row in rows.into_iter().take(limit.max(1)) {
                let mut usage = Spent::default();
                for transcript in store.read(|reader| reader.sessions_of_key(&row.key))? {
                    if key.is_some() {
                        each = tally.add(&store, Some(transcript))?;
                    }
                    each.get(&transcript).into_iter().for_each(|spent| usage.add(spent));
                }
                sessions.push(SessionSpending {
                    key: row.key.to_string(),
                    agent_id: row.key.agent().to_string(),
                    label: row.listing.label,
                    session_id: row.session_id,
                    updated_at: row.updated_at,
                    usage,
                });
            }
        }
        sessions.sort_by_key(|session| std::cmp::Reverse(session.updated_at));
        sessions.truncate(limit);
        let (totals, aggregates) = tally.finish();
        let date = |time: i64| iso_time(time)[..10].to_owned();
        Ok(Spending {
            updated_at: now,
            start_date: date(since),
            end_date: date(now),
            sessions,
            totals,
            aggregates,
            cache_status: serde_json::json!({"status": "fresh"}),
        })
    };
    gateway.blocking(read).await
}
