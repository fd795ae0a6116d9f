//! The settings of cron jobs and heartbeats.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::channels::id;
use crate::duration::{MINUTE_MS, Retention, millis};

const SHORTEST_BEAT_MS: i64 = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cron {
    pub enabled: bool,
    pub session_retention: Retention,
    pub skip_missed_jobs: bool,
    pub max_concurrent_runs: usize,
}

impl Default for Cron {
    fn default() -> Self {
        Self { enabled: true, session_retention: Retention::hours(24), skip_missed_jobs: false, max_concurrent_runs: 4 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Heartbeat {
    #[serde(deserialize_with = "interval")]
    every: Option<Retention>,
    pub prompt: Option<String>,
    active_hours: ActiveHours,
    pub target: Option<String>,
    #[serde(deserialize_with = "id")]
    pub to: Option<String>,
    #[serde(deserialize_with = "id")]
    pub account_id: Option<String>,
}

/// A bare number counts minutes here.
fn interval<'de, D: Deserializer<'de>>(every: D) -> Result<Option<Retention>, D::Error> {
    let found = match Value::deserialize(every)? {
        Value::Null => return Ok(None),
        Value::Bool(false) => Some(0.0),
        Value::String(text) => millis(&text, MINUTE_MS),
        other => millis(&other.to_string(), MINUTE_MS),
    };
    let expected = || serde::de::Error::custom(r#"expected a duration such as "30m""#);
    found.map(|millis| Some(Retention::Millis(millis as i64))).ok_or_else(expected)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct ActiveHours {
    #[serde(deserialize_with = "time_of_day")]
    start: Option<String>,
    #[serde(deserialize_with = "time_of_day")]
    end: Option<String>,
    #[serde(deserialize_with = "zone_name")]
    timezone: Option<String>,
}

fn time_of(text: &str) -> Option<Time> {
    if text == "24:00" { Some(Time::MAX) } else { format!("{:0>5}", text.trim()).parse().ok() }
}

fn time_of_day<'de, D: Deserializer<'de>>(time: D) -> Result<Option<String>, D::Error> {
    match Option::<String>::deserialize(time)? {
        Some(text) if time_of(&text).is_none() => Err(serde::de::Error::custom("expected a time such as 08:00")),
        time => Ok(time),
    }
}

fn zone_name<'de, D: Deserializer<'de>>(name: D) -> Result<Option<String>, D::Error> {
    match Option::<String>::deserialize(name)?.filter(|name| !matches!(name.as_str(), "user" | "local")) {
        Some(name) if TimeZone::get(&name).is_err() => {
            Err(serde::de::Error::custom("expected a zone such as Europe/Warsaw"))
        }
        name => Ok(name),
    }
}

impl Heartbeat {
    /// What this one leaves open comes from `defaults`.
    pub(crate) fn or(self, defaults: &Self) -> Self {
        let (defaults, has_hours) = (defaults.clone(), self.active_hours != ActiveHours::default());
        Self {
            every: self.every.or(defaults.every),
            prompt: self.prompt.or(defaults.prompt),
            active_hours: if has_hours { self.active_hours } else { defaults.active_hours },
            target: self.target.or(defaults.target),
            to: self.to.or(defaults.to),
            account_id: self.account_id.or(defaults.account_id),
        }
    }

    /// `None` when heartbeats are off.
    pub fn every_ms(&self) -> Option<i64> {
        if let Some(Retention::Millis(millis @ 1..)) = self.every { Some(millis.max(SHORTEST_BEAT_MS)) } else { None }
    }

    pub fn is_active_at(&self, now: i64, host: TimeZone) -> bool {
        let ActiveHours { start, end, timezone } = &self.active_hours;
        let zone = timezone.as_ref().and_then(|name| TimeZone::get(name).ok()).unwrap_or(host);
        let time = zone.to_datetime(jiff::Timestamp::from_millisecond(now).unwrap_or_default()).time();
        let start = start.as_deref().and_then(time_of).unwrap_or(Time::MIN);
        let end = end.as_deref().and_then(time_of).unwrap_or(Time::MAX);
        if start <= end { (start..end).contains(&time) } else { time >= start || time < end }
    }
}
