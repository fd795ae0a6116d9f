use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

/// `idle`: it starts when it is first needed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum McpState {
    Off,
    Idle,
    Starting,
    Ready,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct McpToolInfo {
    /// As the model sees it.
    pub name: String,
    /// As the server and `toolFilter` call it.
    pub own_name: String,
    pub description: String,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct McpServerInfo {
    pub name: String,
    pub enabled: bool,
    pub state: McpState,
    /// `stdio` or `streamable-http`. Absent if its settings cannot be used.
    pub transport: Option<String>,
    /// Its command line or address, less what looks like a key.
    pub target: Option<String>,
    /// Names alone.
    pub env: Vec<String>,
    pub headers: Vec<String>,
    /// Why it failed. On a server that is ready, its last call got no answer.
    pub error: Option<String>,
    pub warning: Option<String>,
    /// Known once it has started.
    pub tools: Vec<McpToolInfo>,
    /// About what its tools add to each request.
    pub tokens: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct McpServers {
    pub servers: Vec<McpServerInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct McpAddParams {
    pub name: String,
    /// In the shape of `mcp.servers.<name>`.
    pub server: Value,
    /// Take the place of a server of this name.
    pub replace: Option<bool>,
    /// Unless this is false, it is saved only if it starts.
    pub probe: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct McpConfigureParams {
    pub name: String,
    /// A JSON merge patch, such as `{"enabled": false}`.
    pub changes: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct McpNameParams {
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct McpProbeParams {
    /// Every server that is switched on, if absent.
    pub name: Option<String>,
    /// Start even one that is running anew.
    pub restart: Option<bool>,
}
