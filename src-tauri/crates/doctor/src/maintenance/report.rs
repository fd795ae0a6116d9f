//! What a cleanup does, or would do.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CleanupAction {
    /// A chat leaves the list. It stays searchable and can be restored.
    Remove,
    /// A stray file is compressed into an archive.
    Archive,
    /// It is gone for good.
    Destroy,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum CleanupReason {
    /// A model probe older than a day, while the store is over its cap.
    Probe,
    /// Past `pruneAfter`.
    Age,
    /// A single cron run past `cron.sessionRetention`.
    CronRun,
    /// Over `maxEntries`.
    Cap,
    /// An old file that no chat refers to.
    Unreferenced,
    /// Past `resetArchiveRetention`.
    Retention,
    /// Over `maxDiskBytes`.
    Budget,
}

/// One step, about a session (`key` and `sessionId`) or about a `file`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CleanupItem {
    pub action: CleanupAction,
    pub reason: CleanupReason,
    pub key: Option<String>,
    pub session_id: Option<String>,
    pub title: Option<String>,
    pub file: Option<String>,
    /// As the budget counts it.
    pub bytes: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Artifacts {
    pub scanned_files: usize,
    pub removed_files: usize,
    pub freed_bytes: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DiskBudget {
    pub total_bytes_before: u64,
    pub total_bytes_after: u64,
    pub removed_files: usize,
    pub removed_entries: usize,
    pub freed_bytes: u64,
    pub max_bytes: u64,
    pub high_water_bytes: u64,
    /// It was over `maxBytes` before.
    pub over_budget: bool,
    /// Says so if protected chats keep it over.
    pub warning: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StoreCleanup {
    pub agent_id: String,
    pub store_path: String,
    pub mode: String,
    pub dry_run: bool,
    /// False in a dry run and in `warn` mode.
    pub applied: bool,
    pub before_count: usize,
    pub after_count: usize,
    /// Chats that go to the archive, for whichever reason.
    pub archived: usize,
    /// Rows with no transcript. A store never has one.
    pub missing: usize,
    /// Probes.
    pub model_run_pruned: usize,
    /// Past their age.
    pub pruned: usize,
    /// Over `maxEntries`.
    pub capped: usize,
    pub unreferenced_artifacts: Artifacts,
    /// Null unless `maxDiskBytes` is set.
    pub disk_budget: Option<DiskBudget>,
    pub would_mutate: bool,
    /// Every step, in order.
    pub items: Vec<CleanupItem>,
}
