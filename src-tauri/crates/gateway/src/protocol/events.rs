use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{
    Approval, CronEvent, Empty, HistoryMessage, ImportProgress, PairingRequest, PairingResolved, ResolveParams,
    SessionRow,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ChatState {
    /// The run has its turn, and has not said anything yet.
    Status,
    Delta,
    Final,
    Aborted,
    Error,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ChatEvent {
    pub run_id: String,
    pub session_key: String,
    pub agent_id: String,
    pub seq: u32,
    pub state: ChatState,
    /// On a status.
    pub phase: Option<String>,
    /// On a delta: which reply of the run it belongs to. Each round of tool calls starts another.
    pub step: Option<u32>,
    pub delta_text: Option<String>,
    /// The whole reply so far. A silent turn ends without one.
    pub message: Option<Value>,
    pub stop_reason: Option<String>,
    pub error_message: Option<String>,
}

/// Follows every stored change to a chat. With no key, list again; with a key and no row, the chat is gone.
/// After the reasons `reset`, `resume`, `rewind` and `restore`, its history is another.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SessionsChanged {
    pub reason: String,
    pub ts: i64,
    pub session_key: Option<String>,
    pub session: Option<Box<SessionRow>>,
}

/// A message has joined a history.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SessionMessage {
    pub session_key: String,
    pub session_id: String,
    pub agent_id: String,
    pub message: HistoryMessage,
    pub message_id: String,
    pub message_seq: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum OperationPhase {
    Start,
    Progress,
    End,
}

/// A compaction, manual or automatic. `chat.abort` cancels it.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SessionOperation {
    pub operation: String,
    pub phase: OperationPhase,
    pub session_key: String,
    pub agent_id: String,
    pub ts: i64,
    pub step: Option<usize>,
    pub steps: Option<usize>,
    pub completed: Option<bool>,
    pub error_message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ToolPhase {
    Start,
    Result,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ToolEvent {
    pub phase: ToolPhase,
    pub name: String,
    pub tool_call_id: String,
    pub args: Option<Value>,
    pub is_error: Option<bool>,
    pub result: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentEvent {
    pub run_id: String,
    pub session_key: String,
    pub seq: u32,
    pub stream: String,
    pub data: ToolEvent,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "event", content = "payload")]
pub enum GatewayEvent {
    #[serde(rename = "chat")]
    Chat(ChatEvent),
    #[serde(rename = "agent")]
    Agent(AgentEvent),
    #[serde(rename = "exec.approval.requested")]
    ApprovalRequested(Approval),
    #[serde(rename = "exec.approval.resolved")]
    ApprovalResolved(ResolveParams),
    #[serde(rename = "sessions.changed")]
    SessionsChanged(SessionsChanged),
    #[serde(rename = "session.operation")]
    SessionOperation(SessionOperation),
    #[serde(rename = "import.progress")]
    ImportProgress(ImportProgress),
    #[serde(rename = "settings.changed")]
    SettingsChanged(Empty),
    #[serde(rename = "mcp.changed")]
    McpChanged(Empty),
    #[serde(rename = "plugins.changed")]
    PluginsChanged(Empty),
    #[serde(rename = "cron")]
    Cron(CronEvent),
    #[serde(rename = "session.message")]
    SessionMessage(SessionMessage),
    #[serde(rename = "device.pair.requested")]
    PairingRequested(PairingRequest),
    #[serde(rename = "device.pair.resolved")]
    PairingResolved(PairingResolved),
}

impl GatewayEvent {
    pub(crate) const NAMES: [&str; 14] = [
        "chat",
        "agent",
        "exec.approval.requested",
        "exec.approval.resolved",
        "sessions.changed",
        "session.operation",
        "import.progress",
        "settings.changed",
        "mcp.changed",
        "plugins.changed",
        "cron",
        "session.message",
        "device.pair.requested",
        "device.pair.resolved",
    ];

    pub(crate) fn list_again(reason: &str, ts: i64) -> Self {
        Self::SessionsChanged(SessionsChanged { reason: reason.into(), ts, session_key: None, session: None })
    }
}
