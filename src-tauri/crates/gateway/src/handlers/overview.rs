//! The state of things at a glance. It reads the list's rows and stored sums, and no history.

use std::sync::Arc;

use jiff::ToSpan;

use super::list::read_list;
use super::spending::Tally;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

const FULLEST: usize = 6;
/// Where the meter starts to warn.
const NEAR_LIMIT: f64 = 0.7;
const MAX_DAYS: u16 = 366;

pub async fn get(gateway: Arc<Gateway>, params: OverviewParams) -> Result<Overview> {
    let days = Some(params.days.unwrap_or(30)).filter(|days| (1..=MAX_DAYS).contains(days));
    let days = days.ok_or_else(|| ApiError::invalid(format!("`days` is a number from 1 to {MAX_DAYS}.")))?;
    let attention = gateway.attention().await?;
    let read = move |gateway: &Gateway| {
        let zone = gateway.clock.zone();
        let today = zone.to_datetime(jiff::Timestamp::from_millisecond(gateway.clock.now()).unwrap_or_default()).date();
        let first = today.saturating_sub(i64::from(days - 1).days());
        let since = zone.to_timestamp(first.into()).unwrap_or_default().as_millisecond();

        let mut tally = Tally::since(since, gateway);
        gateway.stores_of(None)?.iter().try_for_each(|store| tally.add(store, None).map(drop))?;
        let (totals, aggregates) = tally.finish();

        let by_fullness = ListParams { sort_by: Some(SortBy::Fullness), ..Default::default() };
        let mut fullest = read_list(gateway, &by_fullness)?.sessions;
        fullest.retain(|row| row.context_tokens_known && row.total_tokens > 0);
        let near_limit = fullest.partition_point(|row| row.fullness() > NEAR_LIMIT);
        fullest.truncate(FULLEST);
        let (start_date, end_date) = (first.to_string(), today.to_string());
        Ok(Overview { attention, fullest, near_limit, start_date, end_date, totals, aggregates })
    };
    gateway.blocking(read).await
}
