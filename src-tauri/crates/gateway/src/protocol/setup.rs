use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{FoundSource, KeySource, ModelServer};

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct DetectParams {
    /// OpenClaw's usual places if absent.
    pub from: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Detected {
    pub sources: Vec<FoundSource>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ImportParams {
    pub from: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ModelInfo {
    pub id: String,
    pub name: String,
    pub provider: String,
    pub context_window: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ModelList {
    pub models: Vec<ModelInfo>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ProbeParams {
    pub base_url: String,
    /// The key, or `${NAME}` for an environment variable. If absent, the key saved for this address.
    pub api_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Discovered {
    pub servers: Vec<ModelServer>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ConnectParams {
    pub base_url: String,
    /// As in `models.probe`.
    pub api_key: Option<String>,
    pub model: String,
    /// What the server says if absent.
    pub context_window: Option<u64>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ActiveModel {
    pub provider: String,
    pub id: String,
    pub base_url: String,
    pub context_window: u64,
    pub context_window_known: bool,
    pub key_source: KeySource,
    pub key_variable: Option<String>,
    pub compacts_at: u64,
    pub keeps_recent: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompactionSettings {
    pub enabled: bool,
    pub reserve_tokens: u64,
    pub reserve_tokens_floor: u64,
    pub keep_recent_tokens: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SettingsView {
    pub path: String,
    pub model: Option<ActiveModel>,
    pub compaction: CompactionSettings,
    pub compaction_defaults: CompactionSettings,
    /// Why the file or its model cannot be used. The last good settings still apply.
    pub problem: Option<String>,
    pub setup_done: bool,
    /// The OpenClaw folder that is being mirrored.
    pub follow: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CompactionUpdate {
    pub enabled: Option<bool>,
    pub reserve_tokens: Option<u64>,
    pub reserve_tokens_floor: Option<u64>,
    pub keep_recent_tokens: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SettingsUpdate {
    pub compaction: Option<CompactionUpdate>,
    pub setup_done: Option<bool>,
}
