//! Deleting and restoring chats, cleanup, and disk use.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::StoreCleanup;

/// Moves a chat and its subagents to the archive, where they stay searchable. A main chat is refused.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct DeleteParams {
    pub key: String,
    pub dry_run: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Deleted {
    pub ok: bool,
    pub key: String,
    /// False if there is no such chat, and in a dry run.
    pub deleted: bool,
    /// The archive files.
    pub archived: Vec<String>,
    /// `sessions.restore` undoes the delete, given this.
    pub session_id: Option<String>,
    /// The keys of the subagents, or of a job's single runs, that go with it.
    pub children: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RemovedParams {
    pub agent_id: Option<String>,
    /// 100 if absent.
    pub limit: Option<usize>,
    pub offset: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RemovedChat {
    pub key: String,
    pub agent_id: String,
    pub session_id: String,
    pub title: String,
    /// `deleted`, `pruned`, `capped`, `budget`, `agent-deleted`, or `imported` for one that was already
    /// gone in OpenClaw.
    pub reason: String,
    pub removed_at: i64,
    pub message_count: u32,
    pub size_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RemovedList {
    /// Last removed first.
    pub removed: Vec<RemovedChat>,
    pub total_count: usize,
}

/// Without `sessionId`, the key's last removed chat.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct UndeleteParams {
    pub key: String,
    pub session_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Undeleted {
    pub ok: bool,
    pub key: String,
    pub session_id: String,
    /// The key has a new chat by now, so this came back among its earlier sessions.
    pub as_earlier_session: bool,
}

/// With `sessionId`: that earlier session, or that removed chat. Without: all that the key ever had.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct DestroyTarget {
    pub key: String,
    pub session_id: Option<String>,
}

/// "Delete for good". It cannot be undone.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct DestroyParams {
    pub targets: Vec<DestroyTarget>,
    pub dry_run: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Destroyed {
    pub dry_run: bool,
    /// With their subagents.
    pub keys: Vec<String>,
    pub sessions: usize,
    pub messages: u64,
    /// Memory notes that these chats saved. They go too.
    pub notes: usize,
    /// Backups in the state folder that had a copy. It is taken out of them.
    pub backups: Vec<String>,
    /// Files and folders that still hold the text and that Creel leaves alone, such as OpenClaw's originals.
    pub originals: Vec<String>,
    /// Other chats that began with a copy of it.
    pub forks: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CleanupParams {
    pub agent: Option<String>,
    pub all_agents: Option<bool>,
    /// The path of an offline `sessions.json`, to clean in place of Creel's own stores.
    pub store: Option<String>,
    pub dry_run: Option<bool>,
    /// Acts even in `warn` mode.
    pub enforce: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Cleanup {
    /// For one agent, its result's fields are also at the top.
    #[serde(flatten, skip_deserializing)]
    #[ts(skip)]
    pub only: Option<StoreCleanup>,
    pub stores: Vec<StoreCleanup>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct UsageParams {
    /// How many of each agent's largest chats to name. 12 if absent.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ChatUsage {
    pub key: String,
    pub title: String,
    /// Its compressed events, with those of its earlier sessions.
    pub bytes: u64,
}

/// `totalBytes` is the sum of the six sizes after it.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentUsage {
    pub agent_id: String,
    pub total_bytes: u64,
    pub chat_bytes: u64,
    /// The rest of the database: the search index and the rows.
    pub index_bytes: u64,
    /// Unused pages, and the write-ahead log.
    pub slack_bytes: u64,
    /// Removed chats.
    pub archive_bytes: u64,
    /// Originals that an import in place has put aside.
    pub original_bytes: u64,
    pub other_bytes: u64,
    pub chats: usize,
    /// Largest first.
    pub largest: Vec<ChatUsage>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct DiskUsage {
    /// Of all agents, and the backups in the state folder.
    pub total_bytes: u64,
    pub backup_bytes: u64,
    pub agents: Vec<AgentUsage>,
    /// `session.maintenance.maxDiskBytes`, for each agent. It counts events as uncompressed JSON.
    pub max_disk_bytes: Option<u64>,
}
