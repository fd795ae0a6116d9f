//! The settings under `plugins`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::secrets::ApiKey;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Plugins {
    pub enabled: bool,
    /// If it names any, no others run.
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub load: Load,
    pub slots: Slots,
    #[serde(skip_serializing)]
    pub entries: BTreeMap<String, PluginEntry>,
    /// How long a plugin may keep a turn waiting.
    pub timeout_seconds: u64,
    pub node_path: Option<String>,
}

impl Default for Plugins {
    fn default() -> Self {
        Self {
            enabled: true,
            allow: Vec::new(),
            deny: Vec::new(),
            load: Load::default(),
            slots: Slots::default(),
            entries: BTreeMap::new(),
            timeout_seconds: 20,
            node_path: None,
        }
    }
}

impl Plugins {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.clamp(1, 3600))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Load {
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Slots {
    pub context_engine: Option<String>,
    pub memory: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PluginEntry {
    pub enabled: Option<bool>,
    pub config: Value,
    pub env: BTreeMap<String, ApiKey>,
    pub hooks: HookRights,
    pub llm: ModelRights,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HookRights {
    pub allow_prompt_injection: Option<bool>,
    pub allow_conversation_access: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelRights {
    pub allow_model_override: Option<bool>,
    pub allowed_models: Vec<String>,
    pub allow_agent_id_override: bool,
}
