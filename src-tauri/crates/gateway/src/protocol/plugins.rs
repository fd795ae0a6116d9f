pub use creel_plugins::{Origin, Quarantine, Registered};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct PluginList {
    pub engine: EngineState,
    /// Those that can be selected, built-in ones first.
    pub engines: Vec<String>,
    /// The plugin in the memory slot.
    pub memory: Option<String>,
    pub plugins: Vec<PluginInfo>,
    /// What to install, if Node is missing.
    pub node_problem: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct EngineState {
    /// What the settings ask for.
    pub selected: String,
    /// What the next turn uses.
    pub active: String,
    /// Why, as a sentence.
    pub reason: String,
    pub plugin_id: Option<String>,
    pub quarantine: Option<Quarantine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PluginStatus {
    Loaded,
    Disabled,
    /// It did not load, or its process has ended.
    Failed,
    /// It runs, and its engine is not used.
    Quarantined,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct PluginInfo {
    pub id: String,
    pub name: String,
    pub version: Option<String>,
    pub description: Option<String>,
    /// `context-engine`, `memory`, or neither.
    pub kinds: Vec<String>,
    pub origin: Origin,
    pub path: String,
    pub enabled: bool,
    pub status: PluginStatus,
    /// Why, unless it is loaded.
    pub reason: Option<String>,
    /// Empty unless it has loaded.
    pub provides: Registered,
    pub config_schema: Value,
    /// By dotted path: `label`, `help`, `placeholder`, `sensitive`, `advanced`.
    pub ui_hints: Value,
    /// A secret is `__OPENCLAW_REDACTED__`, which keeps it when it is sent back.
    pub config: Value,
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct PluginInstallParams {
    /// A name on npm, or the full path of a folder or a `.tgz` on the gateway's host.
    pub spec: String,
    /// Uses the folder where it lies.
    pub link: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PluginInstalled {
    pub id: String,
    /// That it runs with the user's rights.
    pub warning: String,
    #[serde(flatten)]
    pub list: PluginList,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct PluginParams {
    pub id: String,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct PluginSwitchParams {
    pub id: String,
    pub enabled: bool,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct PluginConfigParams {
    pub id: String,
    /// All of it. New secrets go to the keychain, unless they are written as `${NAME}`.
    pub config: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PluginSlot {
    ContextEngine,
    Memory,
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct PluginSelectParams {
    pub slot: PluginSlot,
    /// An engine's id, or a memory plugin's. Without one, the slot is emptied.
    pub id: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct PluginRetryParams {
    /// Without one, every plugin that has failed or is quarantined.
    pub id: Option<String>,
}
