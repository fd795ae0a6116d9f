//! The settings under `session`: keys, resets, the send policy, maintenance and waiting.

use std::collections::BTreeMap;
use std::time::Duration;

use creel_session::{DmScope, Kind, ResetPolicy, SessionKey};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::channels::ids;
use crate::duration::Retention;
use crate::size::Size;

const USUAL_HOUR: i8 = 4;
const USUAL_IDLE_MINUTES: u32 = 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Session {
    main_key: Option<String>,
    pub(crate) scope: Option<String>,
    pub dm_scope: Option<DmScope>,
    #[serde(deserialize_with = "in_written_order")]
    pub(crate) identity_links: Vec<(String, Vec<String>)>,
    reset: Option<Reset>,
    reset_by_type: Option<ResetByType>,
    reset_by_channel: BTreeMap<String, Reset>,
    idle_minutes: Option<u32>,
    pub reset_triggers: Vec<String>,
    pub send_policy: SendPolicy,
    pub write_lock: WriteLock,
    /// Where OpenClaw keeps `sessions.json`, with `{agentId}` in it. Only imports read this.
    pub store: Option<String>,
    pub maintenance: Maintenance,
    pub(crate) parent_fork_max_tokens: Option<Value>,
}

fn in_written_order<'de, D: Deserializer<'de>>(links: D) -> Result<Vec<(String, Vec<String>)>, D::Error> {
    let link = |(name, listed)| Ok((name, ids(listed).map_err(serde::de::Error::custom)?));
    Map::deserialize(links)?.into_iter().map(link).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ResetMode {
    Daily,
    Idle,
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reset {
    mode: Option<ResetMode>,
    #[serde(deserialize_with = "hour")]
    at_hour: Option<i8>,
    idle_minutes: Option<u32>,
}

fn hour<'de, D: Deserializer<'de>>(hour: D) -> Result<Option<i8>, D::Error> {
    match Option::<f64>::deserialize(hour)? {
        Some(hour) if hour.fract() != 0.0 || !(0.0..24.0).contains(&hour) => {
            Err(serde::de::Error::custom("expected an hour from 0 to 23"))
        }
        hour => Ok(hour.map(|hour| hour as i8)),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct ResetByType {
    direct: Option<Reset>,
    dm: Option<Reset>,
    group: Option<Reset>,
    thread: Option<Reset>,
}

impl Session {
    pub fn main_key(&self) -> &str {
        self.main_key.as_deref().unwrap_or("main")
    }

    pub fn is_main(&self, key: &SessionKey) -> bool {
        key.rest() == self.main_key() || (key.rest() == "global" && self.scope.as_deref() == Some("global"))
    }

    /// `channel` is that of the message in hand.
    pub fn reset_policy(&self, key: &SessionKey, channel: Option<&str>) -> ResetPolicy {
        let types = self.reset_by_type.unwrap_or_default();
        let of_type = match key.kind() {
            _ if key.is_thread() => types.thread,
            Kind::Group => types.group,
            _ => types.direct.or(types.dm),
        };
        let is_channel =
            |name: &str| channel.or(key.channel()).is_some_and(|channel| channel.eq_ignore_ascii_case(name));
        let is_old_form = self.reset.is_none() && self.reset_by_type.is_none() && self.idle_minutes.is_some();
        let old =
            Reset { mode: is_old_form.then_some(ResetMode::Idle), at_hour: None, idle_minutes: self.idle_minutes };
        let layers = match self.reset_by_channel.iter().find(|(name, _)| is_channel(name)) {
            Some((_, whole)) => [Some(*whole), None, None],
            None => [of_type, self.reset, Some(old)],
        };

        let layers = || layers.iter().flatten();
        let mode = layers().find_map(|layer| layer.mode).unwrap_or(ResetMode::Daily);
        let hour = layers().find_map(|layer| layer.at_hour).unwrap_or(USUAL_HOUR);
        let minutes = layers().find_map(|layer| layer.idle_minutes);
        let minutes = minutes.or((mode == ResetMode::Idle).then_some(USUAL_IDLE_MINUTES));
        ResetPolicy {
            daily_at_hour: (mode == ResetMode::Daily).then_some(hour),
            idle_ms: minutes
                .filter(|&minutes| minutes > 0 && mode != ResetMode::None)
                .map(|minutes| i64::from(minutes) * 60_000),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SendAction {
    #[default]
    Allow,
    Deny,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SendPolicy {
    default: SendAction,
    rules: Vec<SendRule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SendRule {
    action: SendAction,
    #[serde(default, rename = "match")]
    when: SendMatch,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SendMatch {
    channel: Option<String>,
    chat_type: Option<String>,
    key_prefix: Option<String>,
    raw_key_prefix: Option<String>,
}

impl SendPolicy {
    /// `own` is the chat's own `sendPolicy`.
    pub fn allows(&self, key: &SessionKey, own: Option<&str>, channel: &str, chat_type: &str) -> bool {
        let is = |wanted: &Option<String>, found: &str| {
            wanted
                .as_deref()
                .is_none_or(|wanted| wanted.eq_ignore_ascii_case(found) || (wanted, found) == ("dm", "direct"))
        };
        let starts = |prefix: &Option<String>, text: &str| {
            prefix.as_ref().is_none_or(|prefix| text.to_lowercase().starts_with(&prefix.to_lowercase()))
        };
        let matches = |SendRule { when, .. }: &&SendRule| {
            is(&when.channel, channel)
                && is(&when.chat_type, chat_type)
                && (starts(&when.key_prefix, key.rest()) || starts(&when.key_prefix, key.as_str()))
                && starts(&when.raw_key_prefix, key.as_str())
        };
        let actions: Vec<_> = self.rules.iter().filter(matches).map(|rule| rule.action).collect();
        match own {
            Some(own @ ("allow" | "deny")) => own == "allow",
            _ if actions.is_empty() => self.default == SendAction::Allow,
            _ => !actions.contains(&SendAction::Deny),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WriteLock {
    acquire_timeout_ms: u64,
    stale_ms: u64,
    max_hold_ms: u64,
}

impl Default for WriteLock {
    fn default() -> Self {
        Self { acquire_timeout_ms: 60_000, stale_ms: 1_800_000, max_hold_ms: 300_000 }
    }
}

/// The write lock's settings, with what the environment says.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    pub acquire: Duration,
    pub stale: Duration,
    pub hold: Duration,
}

impl WriteLock {
    pub fn patience(self) -> Patience {
        const LONGEST_MS: u64 = i32::MAX as u64;
        let of = |name: &str, set: u64| {
            let variable =
                |program| std::env::var(format!("{program}_SESSION_WRITE_LOCK_{name}")).ok()?.trim().parse().ok();
            let millis = ["CREEL", "OPENCLAW"].into_iter().find_map(variable).unwrap_or(set);
            Duration::from_millis(if millis == 0 { LONGEST_MS } else { millis.min(LONGEST_MS) })
        };
        Patience {
            acquire: of("ACQUIRE_TIMEOUT_MS", self.acquire_timeout_ms),
            stale: of("STALE_MS", self.stale_ms),
            hold: of("MAX_HOLD_MS", self.max_hold_ms),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MaintenanceMode {
    #[default]
    Enforce,
    Warn,
}

/// Whether the user set a limit also decides what it covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Maintenance {
    pub mode: MaintenanceMode,
    prune_after: Option<Retention>,
    prune_days: Option<Retention>,
    pub max_entries: Option<usize>,
    reset_archive_retention: Option<Retention>,
    max_disk_bytes: Option<Size>,
    high_water_bytes: Option<Size>,
    pub(crate) rotate_bytes: Option<Value>,
}

impl Maintenance {
    pub fn prune_after(&self) -> Option<Retention> {
        self.prune_after.or(self.prune_days)
    }

    /// Zero is no limit, as for the others, and not an order to destroy everything.
    pub fn archive_retention(&self) -> Option<Retention> {
        self.reset_archive_retention.filter(|retention| matches!(retention, Retention::Millis(1..)))
    }

    /// The most that a store may take, and what it is cut down to.
    pub fn budget(&self) -> Option<(u64, u64)> {
        let set = |size: Option<Size>| size.map(|size| size.0).filter(|&bytes| bytes > 0);
        let max = set(self.max_disk_bytes)?;
        Some((max, set(self.high_water_bytes).unwrap_or((max as f64 * 0.8) as u64).min(max)))
    }
}
