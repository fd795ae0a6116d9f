//! `mcp.servers`: the programs and addresses whose tools the agent may use.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::compaction::ToolFilter;
use crate::secrets::ApiKey;

const CONNECTION_TIMEOUT_MS: u64 = 30_000;
const REQUEST_TIMEOUT_MS: u64 = 60_000;

/// All that a server gets of Creel's environment, besides what its `env` names.
const INHERITED: &str = "HOME LOGNAME PATH SHELL TERM USER LANG LC_ALL LC_CTYPE TZ TMPDIR DISPLAY WAYLAND_DISPLAY \
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_FILE \
    SSL_CERT_DIR NODE_EXTRA_CA_CERTS APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE \
    PROGRAMDATA PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR";

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Mcp {
    pub servers: BTreeMap<String, McpEntry>,
}

/// A mistake in one server's settings stops that server alone.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub struct McpEntry {
    pub enabled: bool,
    pub server: Result<McpServer, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct McpServer {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, McpValue>,
    #[serde(alias = "workingDirectory")]
    pub cwd: Option<String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, McpValue>,
    pub tool_filter: ToolFilter,
    enabled: Option<bool>,
    transport: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    auth: Option<String>,
    client_cert: Option<String>,
    connection_timeout_ms: Option<u64>,
    request_timeout_ms: Option<u64>,
}

/// The value of a variable or a header.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub enum McpValue {
    /// In which `${NAME}` stands for a variable.
    Text(String),
    Key(ApiKey),
}

impl From<Value> for McpEntry {
    fn from(written: Value) -> Self {
        let enabled = written["enabled"] != false;
        if !written.is_object() {
            return Self { enabled, server: Err("Its settings must be an object with a `command` or a `url`.".into()) };
        }
        // Serde's own words would quote the value, which could be a key.
        let server = serde_path_to_error::deserialize(written)
            .map_err(|error| format!("Its setting `{}` has a value of the wrong kind.", error.path()));
        Self { enabled, server: server.and_then(McpServer::checked) }
    }
}

impl From<Value> for McpValue {
    fn from(written: Value) -> Self {
        match written {
            Value::String(text) => Self::Text(text),
            Value::Number(_) | Value::Bool(_) => Self::Text(written.to_string()),
            reference => Self::Key(reference.into()),
        }
    }
}

impl McpServer {
    fn checked(self) -> Result<Self, String> {
        let is_given = |text: &Option<String>| text.as_ref().map(|text| !text.trim().is_empty());
        let transport = self.transport.as_deref().or(self.kind.as_deref());
        let problem = match (is_given(&self.command), is_given(&self.url), transport) {
            (Some(_), Some(_), _) => "It has both a `command` and a `url`. Keep one.",
            (None | Some(false), None | Some(false), _) => "It needs a `command` to run, or a `url`.",
            (.., Some("sse")) => {
                "The older SSE transport is not supported. Use the server's streamable HTTP address, which often ends in /mcp."
            }
            _ if self.auth.as_deref() == Some("oauth") => {
                "Signing in with OAuth is not supported. Remove `auth`, and give it a token in an Authorization header."
            }
            _ if self.client_cert.is_some() => "Client certificates are not supported. Remove `clientCert`.",
            _ if [self.connection_timeout_ms, self.request_timeout_ms].contains(&Some(0)) => {
                "A timeout must be at least 1 millisecond."
            }
            (Some(_), _, None | Some("stdio")) | (_, Some(_), None | Some("streamable-http" | "http")) => {
                return Ok(self);
            }
            _ => "Its `transport` must be stdio with a `command`, or streamable-http with a `url`.",
        };
        Err(problem.into())
    }

    pub fn connection_timeout(&self) -> Duration {
        Duration::from_millis(self.connection_timeout_ms.unwrap_or(CONNECTION_TIMEOUT_MS))
    }

    pub fn request_timeout(&self) -> Duration {
        Duration::from_millis(self.request_timeout_ms.unwrap_or(REQUEST_TIMEOUT_MS))
    }

    /// Its variables, then its headers.
    pub fn values(&self) -> impl Iterator<Item = (&String, &McpValue)> {
        self.env.iter().chain(&self.headers)
    }

    pub fn inherits(variable: &str) -> bool {
        INHERITED.split_whitespace().any(|name| name.eq_ignore_ascii_case(variable))
    }

    /// Each `NAME` of a `${NAME}` in `text`.
    pub fn variables_in(text: &str) -> impl Iterator<Item = &str> {
        let is_name = |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).filter(is_name)
    }
}

impl Mcp {
    /// The variables that servers get their keys from.
    pub(crate) fn key_variables(&self) -> impl Iterator<Item = &str> {
        let servers = self.servers.values().flat_map(|entry| &entry.server);
        let named = servers.flat_map(McpServer::values).flat_map(|(_, value)| match value {
            McpValue::Text(text) => McpServer::variables_in(text).collect(),
            McpValue::Key(ApiKey::Variable(name)) => vec![name.as_str()],
            McpValue::Key(_) => Vec::new(),
        });
        named.filter(|name| !McpServer::inherits(name))
    }
}
