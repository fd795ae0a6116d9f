use serde::{Deserialize, Serialize};
use serde_json::Value;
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
    /// `openai-completions` if absent; or `openai-responses`, `anthropic-messages`, `google-generative-ai`.
    pub api: Option<String>,
    /// The key, or `${NAME}` for an environment variable. If absent, the key saved for this address.
    pub api_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Discovered {
    pub servers: Vec<ModelServer>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ActiveModel {
    /// What answers, unless it is the embedded runner.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub runner: Option<String>,
    pub provider: String,
    pub id: String,
    pub api: String,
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
pub struct SettingsView {
    pub path: String,
    pub model: Option<ActiveModel>,
    /// Spare keys.
    pub profiles: Vec<ProfileInfo>,
    /// Why the file or its model cannot be used. The last good settings still apply.
    pub problem: Option<String>,
    pub setup_done: bool,
    /// The OpenClaw folder that is being mirrored.
    pub follow: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ConnectParams {
    #[serde(flatten)]
    pub server: ProbeParams,
    pub model: String,
    /// What the server says if absent.
    pub context_window: Option<u64>,
    /// Adds it to the end of the fallbacks instead of making it the default.
    pub as_fallback: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SettingsUpdate {
    pub setup_done: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProfileInfo {
    pub id: String,
    pub provider: String,
    pub key_source: KeySource,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SaveProfileParams {
    pub provider: String,
    pub name: String,
    /// The key, or `${NAME}` for an environment variable.
    pub api_key: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProfileParams {
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    Switch,
    Number,
    Text,
    /// Bytes, or text such as `20mb`.
    Size,
    /// Of texts.
    List,
    Choice,
    /// A key, which is shown only as `(hidden)` or `${NAME}`.
    Secret,
    /// An object or a list, which may be sent as JSON5 text. `(hidden)` stands for a saved value, and keeps it.
    Json,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SettingField {
    pub key: String,
    pub group: String,
    pub label: String,
    pub help: String,
    pub kind: FieldKind,
    pub choices: Vec<String>,
    pub value: Value,
    pub default: Value,
    /// For the kind `json`.
    pub example: Option<String>,
    /// For the default model, such as "compacts at 108,000 of 128,000".
    pub effect: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SettingsForm {
    pub fields: Vec<SettingField>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SetParams {
    pub key: String,
    /// Null takes it back to its default.
    #[serde(default)]
    pub value: Value,
}

/// The value would be accepted.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    pub effect: Option<String>,
}
