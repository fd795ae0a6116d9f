use creel_store::Sizes;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{Backup, CheckMode, Report, RunSummary, SettingsGroup, SettingsGroupId};

/// The default agent if all are absent.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ScopeParams {
    pub agent: Option<String>,
    pub all_agents: Option<bool>,
    /// The path of one `sessions.json`.
    pub store: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CheckParams {
    pub mode: CheckMode,
    #[serde(flatten)]
    pub scope: ScopeParams,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct FollowParams {
    /// Stops following if absent.
    pub from: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Following {
    pub from: String,
    /// When the copy was last known to be up to date.
    pub checked_at: Option<i64>,
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SettingsOffer {
    pub groups: Vec<SettingsGroup>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TakeSettingsParams {
    pub from: String,
    pub groups: Vec<SettingsGroupId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RunsParams {
    /// Creel's state folder and OpenClaw's usual places if absent.
    pub dir: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Runs {
    pub runs: Vec<RunSummary>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RestoreParams {
    /// The state folder with the manifests. Creel's own if absent.
    pub dir: Option<String>,
    /// Every run if absent.
    pub run_id: Option<String>,
    pub dry_run: Option<bool>,
    #[serde(flatten)]
    pub scope: ScopeParams,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RecoverParams {
    /// Also writes a report with no message text, keys, names or paths.
    pub issue_report: Option<bool>,
    #[serde(flatten)]
    pub scope: ScopeParams,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ExportParams {
    /// A folder. For Markdown, it may also be a file that ends in `.md`.
    pub to: String,
    /// Every chat if absent or empty.
    pub keys: Option<Vec<String>>,
    pub markdown: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    Warning,
    Error,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Finding {
    /// `store`, `index`, `space`, `archive`, `legacy`, `migration`, `settings`, `model`, `engine` or `follow`.
    /// Also `host`, `embeddings`, and the kinds of trouble in a chat's context.
    pub id: String,
    pub level: Level,
    pub title: String,
    pub remedy: Option<String>,
    /// `doctor.fix` deals with it.
    pub fixable: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StoreHealth {
    pub agent_id: String,
    pub path: String,
    pub sessions: usize,
    pub sizes: Sizes,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Checkup {
    /// No finding is an error.
    pub ok: bool,
    pub findings: Vec<Finding>,
    pub stores: Vec<StoreHealth>,
    /// What `doctor.fix` did, in words.
    pub fixes: Vec<String>,
    /// Of the legacy files that it imported.
    pub import: Option<Report>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct BackupParams {
    /// The folder to make the backup in. `backups` in the state folder if absent.
    pub to: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Backups {
    pub backups: Vec<Backup>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct BackupRestoreParams {
    pub from: String,
    /// Only checks the backup.
    pub dry_run: Option<bool>,
}
