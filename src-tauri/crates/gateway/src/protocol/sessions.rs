use creel_session::Kind;
use creel_store::{SnippetPart, Whereabouts};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::CompactionResult;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SessionRow {
    pub key: String,
    pub session_id: String,
    pub agent_id: String,
    pub kind: Kind,
    /// The label, else the display name, else the chat's first words. Never empty.
    pub title: String,
    pub label: Option<String>,
    pub display_name: Option<String>,
    pub channel: Option<String>,
    pub last_message_preview: Option<String>,
    pub updated_at: i64,
    pub age_ms: i64,
    pub archived: bool,
    pub pinned: bool,
    pub has_active_run: bool,
    pub model_provider: Option<String>,
    pub model: Option<String>,
    pub thinking_level: String,
    pub verbose_level: String,
    /// The context in use.
    pub total_tokens: u64,
    /// False when `totalTokens` is wholly or partly an estimate.
    pub total_tokens_fresh: bool,
    /// The window. If it is below `totalTokens`, the next message compacts first.
    pub context_tokens: u64,
    /// False when `contextTokens` is only a guess.
    pub context_tokens_known: bool,
    /// The sum over every request for a reply that Creel has made in this chat.
    pub lifetime_tokens: Option<u64>,
    pub compaction_count: u32,
    pub message_count: u32,
}

impl SessionRow {
    pub fn percent_used(&self) -> u64 {
        (self.total_tokens * 100 + self.context_tokens / 2) / self.context_tokens.max(1)
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SessionDefaults {
    pub model_provider: Option<String>,
    pub model: Option<String>,
    pub context_tokens: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Every {
    All,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
#[serde(untagged, expecting = r#"expected true, false or "all""#)]
pub enum Archived {
    Only(bool),
    Either(Every),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ListParams {
    /// Every row if absent.
    pub limit: Option<usize>,
    pub offset: Option<usize>,
    pub agent_id: Option<String>,
    /// Part of a title or key.
    pub search: Option<String>,
    /// Active chats if absent.
    pub archived: Option<Archived>,
    pub active_minutes: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StorePath {
    pub agent_id: String,
    pub path: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SessionList {
    pub ts: i64,
    /// Pinned first, then newest.
    pub sessions: Vec<SessionRow>,
    pub defaults: SessionDefaults,
    pub stores: Vec<StorePath>,
    pub count: usize,
    pub total_count: usize,
    pub has_more: bool,
    pub next_offset: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Subscribed {
    pub subscribed: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct KeyParams {
    pub key: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Described {
    pub session: Option<SessionRow>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CreateParams {
    pub key: Option<String>,
    pub agent_id: Option<String>,
    pub label: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Created {
    pub ok: bool,
    pub key: String,
    pub session_id: String,
    pub entry: Value,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SearchParams {
    pub query: String,
    /// 25 if absent, and at most 500.
    pub limit: Option<usize>,
    pub session_keys: Option<Vec<String>>,
    pub scope: Option<SearchScope>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SearchScope {
    pub agent_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SearchHit {
    pub session_key: String,
    pub session_id: String,
    pub message_id: String,
    pub title: String,
    pub role: String,
    pub timestamp: i64,
    pub snippet: String,
    pub snippet_parts: Vec<SnippetPart>,
    pub whereabouts: Whereabouts,
    /// Falls with the rank, from 1.
    pub score: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SearchResults {
    pub results: Vec<SearchHit>,
    pub has_more: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CompactParams {
    pub key: String,
    pub instructions: Option<String>,
    /// Keeps the newest messages word for word. If absent, only when `keepRecentTokens` is set.
    pub keep_recent: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Compacted {
    pub ok: bool,
    pub key: String,
    pub compacted: bool,
    pub reason: Option<String>,
    pub result: Option<CompactionResult>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CleanupParams {
    pub agent: Option<String>,
    pub all_agents: Option<bool>,
    pub dry_run: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StoreCleanup {
    pub agent_id: String,
    pub store_path: String,
    pub mode: String,
    pub dry_run: bool,
    pub before_count: usize,
    pub after_count: usize,
    /// Past their age.
    pub pruned: usize,
    /// Over `maxEntries`.
    pub capped: usize,
    pub would_mutate: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Cleanup {
    pub stores: Vec<StoreCleanup>,
}

/// A chat's own settings. `default` takes one back to its agent's.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct PatchParams {
    pub key: String,
    /// As `provider/model`.
    pub model: Option<String>,
    pub thinking_level: Option<String>,
    pub verbose_level: Option<String>,
}
