//! What OpenClaw's own clients and people's scripts call, and the window does not.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{Attachment, Created};

/// With neither `sessionKey` nor `sessionId`, the agent's main chat.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AgentRunParams {
    pub message: String,
    pub idempotency_key: Option<String>,
    pub session_key: Option<String>,
    pub session_id: Option<String>,
    pub agent_id: Option<String>,
    pub model: Option<String>,
    pub thinking: Option<String>,
    /// In seconds.
    pub timeout: Option<u64>,
    pub attachments: Option<Vec<Attachment>>,
}

/// On the socket it comes twice under one id: `accepted`, then `ok` or `timeout` with the result.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AgentRun {
    pub run_id: String,
    pub session_key: String,
    pub agent_id: String,
    pub status: String,
    pub summary: Option<String>,
    /// `payloads`, each with its `text`, and `meta`.
    pub result: Option<Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct WaitParams {
    pub run_id: String,
    pub timeout_ms: Option<u64>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RunWaited {
    pub run_id: String,
    /// `ok`, `error` or `timeout`.
    pub status: String,
    pub ended_at: Option<i64>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct InjectParams {
    pub session_key: String,
    pub message: String,
    pub label: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Injected {
    pub ok: bool,
    pub message_id: String,
}

/// One of the first three.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct LookupParams {
    pub key: Option<String>,
    pub session_id: Option<String>,
    pub label: Option<String>,
    pub agent_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Resolved {
    pub ok: bool,
    pub key: String,
    pub agent_id: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct GlanceParams {
    /// Up to 64.
    pub keys: Vec<String>,
    pub limit: Option<u32>,
    pub max_chars: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GlanceItem {
    pub role: String,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Glance {
    pub key: String,
    /// `ok`, `empty` or `missing`.
    pub status: String,
    pub items: Vec<GlanceItem>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Glances {
    pub ts: i64,
    pub previews: Vec<Glance>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SpendingParams {
    pub key: Option<String>,
    pub agent_id: Option<String>,
    /// Such as `7d`, or `all`. 30 days if absent.
    pub range: Option<String>,
    /// Of `sessions`, 50 if absent. The totals cover all.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Spent {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub total_tokens: u64,
    /// As stored with the replies, else by the prices in the settings.
    pub total_cost: f64,
    pub replies: u64,
    /// Replies with neither.
    pub missing_cost_entries: u64,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SessionSpending {
    pub key: String,
    pub agent_id: String,
    pub label: Option<String>,
    pub session_id: String,
    pub updated_at: i64,
    pub usage: Spent,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ModelSpending {
    pub provider: String,
    pub model: String,
    pub totals: Spent,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DaySpending {
    /// In the host's zone.
    pub date: String,
    pub totals: Spent,
    pub by_model: Vec<ModelSpending>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SpendingGroups {
    pub by_model: Vec<ModelSpending>,
    pub daily: Vec<DaySpending>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Spending {
    pub updated_at: i64,
    pub start_date: String,
    pub end_date: String,
    pub sessions: Vec<SessionSpending>,
    pub totals: Spent,
    pub aggregates: SpendingGroups,
    /// Always fresh: there is no cache.
    pub cache_status: Value,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CompactionCheckpoint {
    pub checkpoint_id: String,
    pub session_key: String,
    pub session_id: String,
    pub created_at: i64,
    pub reason: String,
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
    pub summary: String,
    pub first_kept_entry_id: Option<String>,
    pub pre_compaction: Value,
    pub post_compaction: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CheckpointList {
    pub ok: bool,
    pub key: String,
    pub checkpoints: Vec<CompactionCheckpoint>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CheckpointParams {
    pub key: String,
    pub checkpoint_id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AtCheckpoint {
    pub checkpoint: CompactionCheckpoint,
    #[serde(flatten)]
    pub chat: Created,
}
