//! What the gateway lends to plugins, and when it calls on them outside a run.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use creel_agent::{Sender, Workspace};
use creel_config::{ApiKey, Settings, SettingsFile};
use creel_models::{Model, Runner};
use creel_plugins::{Place, PluginCommand, Services, SubagentStep, Visit};
use creel_session::{AgentId, Kind, SessionKey};
use creel_store::{Row, Store};
use serde_json::{Value, json};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::handlers::{agent_runs, history, removal};
use crate::protocol::*;

pub(crate) struct Lender {
    pub gateway: Weak<Gateway>,
    pub settings: Arc<SettingsFile>,
}

impl Lender {
    fn gateway(&self) -> Result<Arc<Gateway>, String> {
        self.gateway.upgrade().ok_or_else(|| "Creel is closing.".into())
    }
}

#[async_trait]
impl Services for Lender {
    fn settings(&self) -> Arc<Settings> {
        self.settings.current()
    }

    fn shared_settings(&self) -> Value {
        crate::handlers::config::without_secrets(&self.settings)
    }

    fn workspaces(&self) -> Vec<PathBuf> {
        self.gateway().map(|gateway| gateway.workspaces()).unwrap_or_default()
    }

    fn store(&self, agent: &AgentId) -> Option<Arc<Store>> {
        self.gateway().ok()?.stores.get(agent).ok()?
    }

    async fn reveal(&self, key: ApiKey) -> Result<String, String> {
        self.gateway()?.reveal(&key).await.map_err(|error| error.message)
    }

    async fn model(
        &self,
        agent: &AgentId,
        chat: Option<&SessionKey>,
        name: Option<&str>,
    ) -> Result<Box<dyn Model>, String> {
        let gateway = self.gateway()?;
        let open = async {
            let listing = chat.map(|key| gateway.row(key)).transpose()?.flatten().map(|row| row.listing);
            let config = match name {
                Some(name) => self.settings().model_named_for(agent.as_str(), name)?,
                None => gateway.model_config(agent, &listing.unwrap_or_default())?,
            };
            if !Runner::of(&config.runtime).offers("runtime-llm-complete") {
                return Err(ApiError::invalid(
                    "A CLI back end does not answer plugins. Give the plugin another model.",
                ));
            }
            gateway.open_model(agent, &config).await
        };
        open.await.map_err(|error| error.message)
    }

    async fn subagent(&self, key: SessionKey, step: SubagentStep) -> Result<Value, String> {
        self.gateway()?.subagent_of_plugin(key, step).await.map_err(|error| error.message)
    }

    async fn wait_for_run(&self, run_id: String, timeout_ms: Option<u64>) -> Result<Value, String> {
        let waited = agent_runs::wait(self.gateway()?, WaitParams { run_id, timeout_ms }).await;
        Ok(json!(waited.map_err(|error| error.message)?))
    }

    fn changed(&self) {
        self.gateway().iter().for_each(|gateway| gateway.emit(GatewayEvent::PluginsChanged(Default::default())));
    }
}

pub(crate) fn place(store: Arc<Store>, key: &SessionKey, session_id: &str, workspace: &Workspace) -> Place {
    let trigger = if key.kind() == Kind::Cron { "cron" } else { "user" };
    let (key, session_id) = (key.clone(), session_id.to_owned());
    Place { store, key, session_id, workspace: workspace.root().into(), is_owners: workspace.is_owners(), trigger }
}

impl Gateway {
    /// The default agent's comes first.
    pub(crate) fn workspaces(&self) -> Vec<PathBuf> {
        let agents = [self.default_agent()].into_iter().chain(self.agents());
        agents.map(|agent| self.workspace(&SessionKey::within(&agent, "main")).into()).collect()
    }

    /// `None` while no plugin is enabled.
    pub(crate) async fn visit(&self, key: &SessionKey, session_id: &str) -> Option<Visit> {
        let store = self.stores.get(key.agent()).ok()?.filter(|_| !self.plugins.running().is_empty())?;
        let settings = self.settings.current();
        let workspace = Workspace::of(key, &settings, self.stores.state_dir()).for_run(Sender::Operator, None);
        Some(self.plugins.visit(place(store, key, session_id, &workspace), settings).await)
    }

    /// The caller holds the chat's lane, so plugins hear of this before the session's first turn.
    pub(crate) async fn session_began(&self, row: &Row, is_renewed: bool) {
        let Some((visit, store)) =
            self.visit(&row.key, &row.session_id).await.zip(self.stores.get(row.key.agent()).ok().flatten())
        else {
            return;
        };
        let past = store.read(|reader| reader.past(Some(&row.key))).unwrap_or_default();
        let last = past.into_iter().filter(|past| past.removed_with.is_none()).max_by_key(|past| past.ended_at);
        // Otherwise they heard of it when the last one ended.
        if is_renewed || last.is_none() {
            visit.session_began(last.map(|past| (past.session_id, past.reason.unwrap_or("unknown".into())))).await;
        }
    }

    async fn subagent_of_plugin(self: Arc<Self>, key: SessionKey, step: SubagentStep) -> Result<Value> {
        let session_key = key.to_string();
        Ok(match step {
            SubagentStep::Run { message, model } => {
                let params = AgentRunParams { message, model, session_key: Some(session_key), ..Default::default() };
                json!(agent_runs::start(self, params).await?.0)
            }
            SubagentStep::Messages { limit } => {
                json!({"messages": history::history(self, HistoryParams { session_key, limit, ..Default::default() }).await?.messages})
            }
            SubagentStep::Delete => {
                json!(removal::delete(self, DeleteParams { key: session_key, dry_run: None }).await?)
            }
        })
    }

    /// The name and the argument, if the message is a command of a plugin's.
    pub(crate) async fn plugin_command(&self, message: &str) -> Option<(String, String)> {
        let (word, argument) = crate::commands::split_word(message)?;
        let mut commands = self.plugins.commands().await.into_iter().map(|(_, command)| command);
        let takes_it = |command: &PluginCommand| {
            command.name.eq_ignore_ascii_case(word) && (argument.is_empty() || command.accepts_args == Some(true))
        };
        commands.find(takes_it).map(|command| (command.name, argument.into()))
    }

    /// `reason` is `deleted` or `swept`.
    pub(crate) fn sessions_removed(self: &Arc<Self>, sessions: Vec<(SessionKey, String)>, reason: &'static str) {
        if sessions.is_empty() {
            return;
        }
        let gateway = self.clone();
        self.tasks.spawn(async move {
            for (key, session_id) in sessions {
                let Some(visit) = gateway.visit(&key, &session_id).await else { return };
                if reason == "deleted" {
                    visit.session_ended(&session_id, reason, None).await;
                }
                if key.kind() == Kind::Subagent {
                    visit.subagent_ended(&key, reason).await;
                }
            }
        });
    }
}
