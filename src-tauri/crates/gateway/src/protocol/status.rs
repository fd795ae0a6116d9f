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
    pub sessions: AgentSessions,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GatewayInfo {
    pub mode: String,
    pub url: Option<String>,
    /// False when the command answered by itself, with no gateway running.
    pub reachable: bool,
    /// SHA-256, in hex.
    pub tls_fingerprint: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SessionsStatus {
    pub count: usize,
    pub defaults: SessionDefaults,
    pub by_agent: Vec<AgentSessions>,
    pub recent: Vec<RecentSession>,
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

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentSessions {
    pub agent_id: String,
    pub path: String,
    pub count: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RecentSession {
    pub percent_used: u64,
    pub remaining_tokens: u64,
    #[serde(flatten)]
    pub row: SessionRow,
}
