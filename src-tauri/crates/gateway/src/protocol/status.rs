use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AgentInfo, Following, SessionDefaults, SessionRow};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    pub ok: bool,
    pub ts: i64,
    pub default_agent_id: String,
    pub agents: Vec<AgentInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GatewayInfo {
    pub mode: String,
    pub url: Option<String>,
    /// False when the command answered by itself, with no gateway running.
    pub reachable: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SessionsStatus {
    pub count: usize,
    pub defaults: SessionDefaults,
    pub recent: Vec<SessionRow>,
    /// Among the chats that are not archived.
    pub fullest: Option<SessionRow>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub runtime_version: String,
    pub state_dir: String,
    pub gateway: GatewayInfo,
    pub sessions: SessionsStatus,
    pub store_bytes: u64,
    pub active_runs: usize,
    pub following: Option<Following>,
    pub problems: Vec<String>,
}
