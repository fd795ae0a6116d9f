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
    #[serde(flatten)]
    pub notable: NotableChats,
}

/// Among the chats that are not archived.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NotableChats {
    /// Up to three, fullest first.
    pub fullest: Vec<SessionRow>,
    /// Up to three, newest first.
    pub unread: Vec<SessionRow>,
    pub unread_count: usize,
    pub last_compacted: Option<SessionRow>,
}

impl NotableChats {
    const NAMED: usize = 3;

    pub(crate) fn among(rows: &[SessionRow]) -> Self {
        let active = || rows.iter().filter(|row| !row.archived);
        let first = |rows: Vec<&SessionRow>| rows.into_iter().take(Self::NAMED).cloned().collect();
        let mut metered: Vec<_> = active().filter(|row| row.total_tokens > 0 && row.context_tokens > 0).collect();
        metered.sort_by(|a, b| b.fullness().total_cmp(&a.fullness()));
        let mut unread: Vec<_> = active().filter(|row| row.unread).collect();
        unread.sort_by_key(|row| std::cmp::Reverse(row.updated_at));
        let last_compacted = active().filter(|row| row.compacted_at.is_some()).max_by_key(|row| row.compacted_at);
        Self {
            fullest: first(metered),
            unread_count: unread.len(),
            unread: first(unread),
            last_compacted: last_compacted.cloned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EndedImport {
    pub ended_at: i64,
    pub new_chats: usize,
    pub issues: usize,
    /// Why it did not finish.
    pub error: Option<String>,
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
    /// The last one since the gateway started. Following and cancelled imports do not count.
    pub last_import: Option<EndedImport>,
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
