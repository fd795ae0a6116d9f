use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AgentInfo {
    pub id: String,
    pub name: Option<String>,
    pub workspace: String,
    pub model: Option<AgentModel>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentModel {
    /// As `provider/model`.
    pub primary: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentList {
    pub default_id: String,
    pub main_key: String,
    pub scope: String,
    pub agents: Vec<AgentInfo>,
    /// The ids of those that `agents.restore` can bring back.
    pub deleted: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CreateAgentParams {
    pub name: String,
    /// Made from the name if absent.
    pub agent_id: Option<String>,
    /// `workspace-<id>` in the state folder if absent.
    pub workspace: Option<String>,
    pub model: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AgentParams {
    pub agent_id: String,
    pub dry_run: Option<bool>,
}

/// Its chats go to the archive and its jobs stop. Its workspace is left alone.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentDeleted {
    pub ok: bool,
    pub agent_id: String,
    pub dry_run: bool,
    pub workspace: String,
    /// The keys of its chats.
    pub removed: Vec<String>,
    /// Always empty: what cannot be removed is an error.
    pub failed: Vec<String>,
    pub agent_dir: String,
    pub sessions_dir: String,
    pub removed_bindings: usize,
    pub jobs: usize,
}
