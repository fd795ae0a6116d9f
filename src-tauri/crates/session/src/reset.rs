//! When a session has had its day, and what of its entry the next one keeps.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::entry::{Entry, NOTICES, OWN_FIELD, PATCHED, PINS};

/// What describes one session, as opposed to its chat.
const SESSION_FIELDS: &str = "sessionFile inputTokens outputTokens totalTokens totalTokensFresh cacheRead cacheWrite \
    lifetimeTokens estimatedCostUsd compactionCount compactionCheckpoints memoryFlushAt memoryFlushCompactionCount \
    forkedFromParent systemSent abortedLastRun systemPromptReport skillsSnapshot cliSessionIds";
const OWN_CHAT_FIELDS: [&str; 3] = ["calibration", PATCHED, PINS];
const CRON_FIELDS: &str = "heartbeatTaskState chatType thinkingLevel fastMode verboseLevel traceLevel reasoningLevel \
    ttsAuto responseUsage pinnedAt label displayName archivedAt lastReadAt markedUnreadAt lastActivityAt";
const MODEL_FIELDS: &str = "modelOverride providerOverride modelOverrideSource agentRuntimeOverride";
const AUTH_FIELDS: &str = "authProfileOverride authProfileOverrideSource authProfileOverrideCompactionCount";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ResetPolicy {
    pub daily_at_hour: Option<i8>,
    pub idle_ms: Option<i64>,
}

impl ResetPolicy {
    /// `daily` or `idle`, if the session is over. `header_time` stands in for a start that the entry lacks.
    pub fn verdict(self, entry: &Entry, header_time: i64, now: i64, zone: &TimeZone) -> Option<&'static str> {
        let started = entry.time("sessionStartedAt").unwrap_or(header_time);
        let last_message = entry.time("lastInteractionAt").unwrap_or(started);
        // A session that began while the clock was ahead would otherwise last until that date.
        let started = if started > now { last_message } else { started };
        if self.daily_at_hour.and_then(|hour| last_boundary(hour, now, zone)).is_some_and(|at| started < at) {
            return Some("daily");
        }
        self.idle_ms.filter(|&limit| now > last_message.saturating_add(limit)).map(|_| "idle")
    }
}

/// Days differ in length, so yesterday's boundary is not today's less 24 hours.
fn last_boundary(hour: i8, now: i64, zone: &TimeZone) -> Option<i64> {
    let time = jiff::civil::Time::new(hour, 0, 0, 0).ok()?;
    let on = |day: Date| Some(zone.to_timestamp(jiff::civil::DateTime::from_parts(day, time)).ok()?.as_millisecond());
    let today = zone.to_datetime(Timestamp::from_millisecond(now).ok()?).date();
    on(today).filter(|&boundary| boundary <= now).or_else(|| on(today.yesterday().ok()?))
}

fn is_in(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

impl Entry {
    fn only(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(name, _)| is_kept(name))
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
        )
    }

    fn started(mut self, session_id: &str, now: i64) -> Self {
        self.0.extend(Self::new(session_id, now).0);
        self
    }

    /// The chat's name, settings and route, for a new session.
    pub fn renewed(&self, session_id: &str, now: i64) -> Self {
        let mut next = self.only(|name| !is_in(SESSION_FIELDS, name) && name != "lastInteractionAt");
        if let Some(Value::Object(own)) = next.0.get_mut(OWN_FIELD) {
            own.retain(|name, _| OWN_CHAT_FIELDS.contains(&name.as_str()));
        }
        // Leave to run any command is given for one session.
        next.0.retain(|name, value| name != "elevatedLevel" || *value != "full");
        next.started(session_id, now)
    }

    /// What `renewed` drops, less the notices, for when the session is resumed.
    pub fn session_part(&self) -> Self {
        let mut part = self.only(|name| is_in(SESSION_FIELDS, name) || name == OWN_FIELD);
        [NOTICES, PATCHED].into_iter().for_each(|name| part.remember(name, Value::Null));
        part
    }

    pub fn resumed(&self, session_id: &str, session_part: Self, now: i64) -> Self {
        let mut next = self.renewed(session_id, now);
        next.0.extend(session_part.0);
        next.remember(PATCHED, self.own(PATCHED).clone());
        next
    }

    /// Only harmless preferences, and the model and key that a person chose.
    pub fn for_cron_run(&self, session_id: &str, now: i64) -> Self {
        let keeps_model = self.text("modelOverride").is_some() && self.text("modelOverrideSource") != Some("auto");
        let keeps_key = self.text("authProfileOverrideSource") == Some("user");
        let is_kept = |name: &str| {
            is_in(CRON_FIELDS, name)
                || (keeps_model && is_in(MODEL_FIELDS, name))
                || (keeps_key && is_in(AUTH_FIELDS, name))
        };
        self.only(is_kept).started(session_id, now)
    }

    /// A fork has its parent's model and way of thinking, and nothing else.
    pub fn for_fork(&self, session_id: &str, now: i64) -> Self {
        let is_kept = |name: &str| is_in(MODEL_FIELDS, name) || is_in(AUTH_FIELDS, name) || name == "thinkingLevel";
        self.only(is_kept).started(session_id, now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_over(hour: i8, started: &str, now: &str) -> bool {
        let zone = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
        let at = |time: &str| time.parse::<Timestamp>().unwrap().as_millisecond();
        let policy = ResetPolicy { daily_at_hour: Some(hour), idle_ms: None };
        policy.verdict(&Entry::default(), at(started), at(now), &zone).is_some()
    }

    #[test]
    fn a_skipped_hour_counts_from_the_change_and_a_repeated_one_once() {
        assert!(!is_over(2, "2027-03-13T02:30-05", "2027-03-14T01:59-05"));
        assert!(is_over(2, "2027-03-13T02:30-05", "2027-03-14T03:00-04"));
        assert!(is_over(1, "2027-11-07T00:30-04", "2027-11-07T01:00-04"));
        assert!(!is_over(1, "2027-11-07T01:30-04", "2027-11-07T01:30-05"));
    }
}
