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
    /// The title again, in a list that asks for `includeDerivedTitles`.
    pub derived_title: Option<String>,
    /// `running` while it has a run.
    pub status: Option<String>,
    pub label: Option<String>,
    pub display_name: Option<String>,
    pub channel: Option<String>,
    pub last_message_preview: Option<String>,
    pub updated_at: i64,
    /// Only from `creel sessions`.
    pub age_ms: Option<i64>,
    pub archived: bool,
    pub pinned: bool,
    pub unread: bool,
    pub has_active_run: bool,
    /// The chat that this subagent, thread, cron run or fork came from.
    pub parent_session_key: Option<String>,
    /// It began with a copy of its parent's messages.
    pub forked_from_parent: Option<bool>,
    pub archived_at: Option<i64>,
    pub pinned_at: Option<i64>,
    pub last_activity_at: Option<i64>,
    /// On disk, with its earlier sessions. Only in a list that is sorted by size or asks for sizes.
    pub size_bytes: Option<u64>,
    /// How many rows a list with `nest` has left out under this one.
    pub child_count: Option<u32>,
    pub auth_profile: Option<String>,
    pub reasoning_level: Option<String>,
    pub elevated_level: Option<String>,
    pub send_policy: Option<String>,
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
    pub compacted_at: Option<i64>,
    pub message_count: u32,
}

impl SessionRow {
    pub fn fullness(&self) -> f64 {
        self.total_tokens as f64 / self.context_tokens.max(1) as f64
    }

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
    pub kind: Option<Kind>,
    /// Only unread chats.
    pub unread: Option<bool>,
    /// Only the children of this chat.
    pub parent_session_key: Option<String>,
    /// Leaves out subagents and single cron runs whose parent is listed. With `parentSessionKey`, gives exactly those.
    pub nest: Option<bool>,
    /// `activity` if absent. Only that order puts pinned chats first.
    pub sort_by: Option<SortBy>,
    pub include_sizes: Option<bool>,
    pub include_derived_titles: Option<bool>,
}

impl ListParams {
    pub(crate) fn wants_sizes(&self) -> bool {
        self.sort_by == Some(SortBy::Size) || self.include_sizes == Some(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SortBy {
    Activity,
    Fullness,
    Size,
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

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Subscribed {
    pub subscribed: bool,
    pub key: Option<String>,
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
    /// As `provider/model`. A fork has its parent's if absent.
    pub model: Option<String>,
    pub parent_session_key: Option<String>,
    /// Starts with the parent's active branch, unless its context is above 100,000 tokens.
    pub fork: Option<bool>,
    /// Sent as its first message.
    pub message: Option<String>,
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

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct FindParams {
    pub session_key: String,
    pub query: String,
    /// Matches to skip from the newest.
    pub offset: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Found {
    /// The messages that match, in all of the chat's sessions.
    pub total: usize,
    pub hit: Option<SearchHit>,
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
    /// Keeps at most so many of the newest messages instead. The rest is summarised, and stays in the history.
    pub max_lines: Option<usize>,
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

/// A field that is absent stays as it is. Null or `default` takes a setting back to its agent's.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct PatchParams {
    pub key: String,
    /// Refuses the change if the key has moved on to another session.
    pub expected_session_id: Option<String>,
    /// Unique among an agent's chats. Null or empty removes it.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub label: Option<String>,
    pub pinned: Option<bool>,
    /// Archiving also unpins.
    pub archived: Option<bool>,
    pub unread: Option<bool>,
    /// As `provider/model`.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub model: Option<String>,
    /// The id of a spare key.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub auth_profile: Option<String>,
    #[serde(default, deserialize_with = "null_as_empty")]
    pub thinking_level: Option<String>,
    #[serde(default, deserialize_with = "null_as_empty")]
    pub verbose_level: Option<String>,
    /// `off` hides a reply's reasoning as it is written; `on` and `stream` also send it to channels.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub reasoning_level: Option<String>,
    /// `off` takes the shell away, `on` and `ask` ask before each command, and `full` does not ask.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub elevated_level: Option<String>,
    /// `allow` or `deny`: whether replies go out to the chat's channel.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub send_policy: Option<String>,
}

fn null_as_empty<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<String>, D::Error> {
    Ok(Some(Option::deserialize(field)?.unwrap_or_default()))
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Patched {
    pub ok: bool,
    pub key: String,
    pub entry: Value,
    pub session: SessionRow,
    pub resolved: SessionDefaults,
}
