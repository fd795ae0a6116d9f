//! The keys that Creel uses. All others are kept in the file and ignored.

use std::collections::BTreeMap;

use creel_session::Routing;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::channels::{Binding, Channel, Commands, Hooks};
use crate::compaction::{Compaction, Pruning};
use crate::gateway::Gateway;
use crate::mcp::Mcp;
use crate::model::{Auth, ModelChoice, Provider, Thinking};
use crate::notifications::Notifications;
use crate::plugins::Plugins;
use crate::recall::Recall;
use crate::schedules::{Cron, Heartbeat};
use crate::session::Session;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub agents: Agents,
    pub models: Models,
    pub auth: Auth,
    pub session: Session,
    pub commands: Commands,
    pub channels: BTreeMap<String, Channel>,
    pub bindings: Vec<Binding>,
    pub hooks: Hooks,
    pub cron: Cron,
    pub mcp: Mcp,
    pub gateway: Gateway,
    pub plugins: Plugins,
    pub creel: Own,
}

/// A key that once meant something, and is now rejected.
pub struct Obsolete {
    pub path: &'static [&'static str],
    pub why: &'static str,
}

impl Obsolete {
    pub const ALL: [Self; 2] = [
        Self { path: &["session", "maintenance", "rotateBytes"], why: "there is no sessions.json to rotate" },
        Self { path: &["session", "parentForkMaxTokens"], why: "the limit on forks is fixed" },
    ];

    pub fn rejection(&self) -> String {
        format!("{} is not supported: {}.", self.path.join("."), self.why)
    }

    pub fn hint(&self) -> String {
        format!("{} `creel doctor --fix` removes it.", self.rejection())
    }
}

impl Settings {
    pub fn routing(&self) -> Routing<'_> {
        Routing {
            main_key: self.session.main_key(),
            dm_scope: self.session.dm_scope,
            is_global: self.session.scope.as_deref() == Some("global"),
            identity_links: &self.session.identity_links,
            owners: &self.commands.owner_allow_from,
        }
    }

    pub fn obsolete_keys(&self) -> Vec<Obsolete> {
        let written = [&self.session.maintenance.rotate_bytes, &self.session.parent_fork_max_tokens];
        Obsolete::ALL.into_iter().zip(written).filter(|(_, value)| value.is_some()).map(|(key, _)| key).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Agents {
    pub defaults: AgentDefaults,
    /// The shape up to OpenClaw 2026.7.
    list: Vec<Agent>,
    /// The shape from OpenClaw 2026.9.
    entries: BTreeMap<String, Agent>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AgentDefaults {
    #[serde(skip_serializing)]
    pub model: Option<ModelChoice>,
    /// By `provider/model` or `provider/*`. Of each, only `agentRuntime` is used.
    #[serde(skip_serializing)]
    pub models: BTreeMap<String, Value>,
    #[serde(skip_serializing)]
    pub cli_backends: BTreeMap<String, Value>,
    pub context_tokens: Option<u64>,
    pub thinking_default: Thinking,
    pub verbose_default: Option<String>,
    pub workspace: Option<String>,
    pub sandbox: Sandbox,
    pub compaction: Compaction,
    pub context_pruning: Pruning,
    pub recall: Recall,
    pub heartbeat: Heartbeat,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Agent {
    id: String,
    default: bool,
    pub name: Option<String>,
    heartbeat: Option<Heartbeat>,
    pub model: Option<ModelChoice>,
    pub models: BTreeMap<String, Value>,
    pub agent_dir: Option<String>,
    pub workspace: Option<String>,
    pub sandbox: Sandbox,
}

impl Agents {
    pub fn all(&self) -> impl Iterator<Item = (&str, &Agent)> {
        let listed = self.list.iter().map(|agent| (agent.id.as_str(), agent));
        self.entries.iter().map(|(id, agent)| (id.as_str(), agent)).chain(listed)
    }

    pub fn get(&self, id: &str) -> Option<&Agent> {
        self.all().find(|(known, _)| known.eq_ignore_ascii_case(id)).map(|(_, agent)| agent)
    }

    pub fn workspace_access(&self, id: &str) -> WorkspaceAccess {
        self.get(id)
            .and_then(|agent| agent.sandbox.workspace_access)
            .or(self.defaults.sandbox.workspace_access)
            .unwrap_or_default()
    }

    /// The defaults alone make only the default agent's heart beat.
    pub fn heartbeat(&self, id: &str) -> Heartbeat {
        let own = self.get(id).and_then(|agent| agent.heartbeat.clone());
        let own = own.or_else(|| self.default_id().eq_ignore_ascii_case(id).then(Heartbeat::default));
        own.map(|own| own.or(&self.defaults.heartbeat)).unwrap_or_default()
    }

    /// The one marked as default, else `main`, else the first.
    pub fn default_id(&self) -> &str {
        let marked = self.all().find(|(_, agent)| agent.default);
        marked.or_else(|| self.all().next().filter(|_| self.get("main").is_none())).map_or("main", |(id, _)| id)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkspaceAccess {
    #[default]
    Rw,
    Ro,
    None,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sandbox {
    pub workspace_access: Option<WorkspaceAccess>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Models {
    pub providers: BTreeMap<String, Provider>,
}

/// Keys that OpenClaw does not have.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Own {
    pub setup_done: bool,
    /// An OpenClaw state folder to keep mirroring.
    pub follow: Option<String>,
    /// By id: the `entry` and `bindings` that the agent had.
    pub deleted_agents: BTreeMap<String, Value>,
    pub notifications: Notifications,
}
