//! The settings under `plugins`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::mcp::McpServer;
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

    /// The variables that plugins get their keys from.
    pub(crate) fn key_variables(&self) -> impl Iterator<Item = &str> {
        let of_env = self.entries.values().flat_map(|entry| entry.env.values()).flat_map(|value| match value {
            ApiKey::Variable(name) => vec![name.as_str()],
            ApiKey::Literal(text) => McpServer::variables_in(text).collect(),
            _ => Vec::new(),
        });
        let of_config = self.entries.values().flat_map(|entry| variables_in(&entry.config));
        of_env.chain(of_config).filter(|name| !McpServer::inherits(name))
    }
}

fn variables_in(value: &Value) -> Vec<&str> {
    match value {
        _ if value["source"] == "env" => value["id"].as_str().into_iter().collect(),
        Value::String(text) => McpServer::variables_in(text).collect(),
        Value::Array(items) => items.iter().flat_map(variables_in).collect(),
        Value::Object(fields) => fields.values().flat_map(variables_in).collect(),
        _ => Vec::new(),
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
