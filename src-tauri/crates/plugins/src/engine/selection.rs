//! Which engine the settings select, whether it can be used, and its instance for an agent.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use creel_config::Settings;
use creel_context::built_in_engine;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::PluginEngine;
use super::turns::Session;
use crate::process::{Process, Scope};
use crate::registry::{Plugin, Plugins};
use crate::visit::{Place, Visit};

const REQUIRED: [&str; 3] = ["ingest", "assemble", "compact"];

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Quarantine {
    /// A method of the engine, or `resolve`, `load`, `factory` or `background`.
    pub operation: String,
    pub error: String,
}

pub enum Selection {
    BuiltIn,
    /// Its plugin is switched off, for this reason.
    Off(String),
    Quarantined(Option<Arc<Plugin>>, Quarantine),
    /// With the id that the engine was registered under.
    Plugin(Arc<Plugin>, String),
}

pub(crate) struct Instance {
    pub id: String,
    pub info: Value,
    pub methods: Vec<String>,
    pub process: Arc<Process>,
    /// Its process outlasts the run.
    pub is_served: bool,
    pub state_dir: PathBuf,
    pub agent_dir: PathBuf,
    /// By session id.
    pub sessions: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Session>>>>,
}

impl Instance {
    pub fn has(&self, method: &str) -> bool {
        self.methods.iter().any(|own| own == method)
    }

    /// It reads the transcript through the host, and is given each turn alone.
    pub fn commits_turns(&self) -> bool {
        self.has("commitTurn") && self.info["transcriptSemantics"].is_object()
    }
}

impl Quarantine {
    fn new(operation: &str, error: String) -> Self {
        Self { operation: operation.into(), error }
    }
}

impl Plugin {
    pub(super) fn quarantine(&self, engine: &str, process: &Process, operation: &str, error: String) {
        let mut quarantined = self.quarantined.lock();
        if !process.is_retired() && !quarantined.contains_key(engine) {
            tracing::warn!(
                plugin = self.id(),
                operation,
                "context engine {engine} quarantined: {}",
                error.escape_debug()
            );
            quarantined.insert(engine.into(), Quarantine::new(operation, error));
            process.services.changed();
        }
    }
}

impl Plugins {
    /// The slot names an engine, or a plugin that has just one.
    pub async fn selection(&self, settings: &Settings, running: &[Arc<Plugin>]) -> Selection {
        let slot = settings.plugins.slots.context_engine.as_deref().map(str::trim).unwrap_or_default();
        if slot.is_empty() || slot == built_in_engine(settings).info().id {
            return Selection::BuiltIn;
        }
        let mut failed = None;
        for plugin in running {
            let process = match plugin.loaded().await {
                Ok(process) => process,
                Err(cause)
                    if plugin.id() == slot || (failed.is_none() && plugin.found.manifest.is("context-engine")) =>
                {
                    failed = Some(Selection::Quarantined(Some(plugin.clone()), Quarantine::new("load", cause)));
                    continue;
                }
                Err(_) => continue,
            };
            let engines = process.registered.lock().engines.clone();
            let only = engines.first().filter(|_| engines.len() == 1 && plugin.id() == slot);
            let Some(engine) = engines.iter().find(|id| *id == slot).or(only) else { continue };
            let stopped = || process.ending().map(|how| Quarantine::new("background", how));
            return match plugin.quarantined.lock().get(engine).cloned().or_else(stopped) {
                Some(quarantine) => Selection::Quarantined(Some(plugin.clone()), quarantine),
                None => Selection::Plugin(plugin.clone(), engine.clone()),
            };
        }
        let found = self.found_before();
        let named = found.iter().find(|found| found.manifest.id == slot);
        let off = named.and_then(|found| found.why_off(&settings.plugins));
        if let Some(why) = off.or((!settings.plugins.enabled).then_some("plugins.enabled is off.")) {
            return Selection::Off(why.into());
        }
        failed.unwrap_or_else(|| {
            let missing = format!("no enabled plugin registers an engine named {slot:?}");
            let plugin = running.iter().find(|plugin| plugin.id() == slot).cloned();
            Selection::Quarantined(plugin, Quarantine::new("resolve", missing))
        })
    }
}

impl PluginEngine {
    pub async fn open(plugins: &Plugins, running: &[Arc<Plugin>], visit: &Visit) -> Option<Self> {
        let (plugin, id) = match plugins.selection(&visit.settings, running).await {
            Selection::Plugin(plugin, id) => (plugin, id),
            Selection::Quarantined(_, why) => {
                plugins.log_missing_engine(&why);
                return None;
            }
            _ => return None,
        };
        visit.admits(&plugin).then_some(())?;
        let (process, agent) = (plugin.loaded().await.ok()?, visit.place.key.agent());
        let mut engines = plugin.engines.lock().await;
        let instance = match engines.get(&(id.clone(), agent.clone())) {
            Some(instance) => instance.clone(),
            None if plugin.quarantined.lock().contains_key(&id) => return None,
            None => match make(plugins, &id, process.clone(), visit).await {
                Ok(made) => engines.entry((id, agent.clone())).or_insert(made.into()).clone(),
                Err(cause) => {
                    plugin.quarantine(&id, &process, "factory", cause);
                    return None;
                }
            },
        };
        drop(engines);
        Some(Self::new(plugin, instance, visit.place.clone()))
    }

    pub(super) fn new(plugin: Arc<Plugin>, instance: Arc<Instance>, place: Place) -> Self {
        Self { plugin, instance, place, assembly: Mutex::default(), prompt_id: Mutex::default() }
    }

    pub(super) fn is_quarantined(&self) -> bool {
        self.plugin.quarantined.lock().contains_key(&self.instance.id)
    }

    pub(super) fn is_usable(&self) -> bool {
        !self.instance.process.is_retired() && !self.is_quarantined()
    }
}

async fn make(plugins: &Plugins, id: &str, process: Arc<Process>, visit: &Visit) -> Result<Instance, String> {
    #[derive(Deserialize)]
    struct Opened {
        #[serde(default)]
        info: Value,
        methods: Vec<String>,
    }
    let mut params = visit.context();
    params["engine"] = json!(id);
    let scope = Scope { chat: Some(visit.place.key.clone()), ..Scope::default() };
    let Opened { info, methods } =
        process.call("engine.open", "factory", &params, process.usual_limit(), scope).await?;
    if !info["id"].is_string() {
        return Err("the engine has no info.id".into());
    }
    if let Some(method) = REQUIRED.into_iter().find(|required| methods.iter().all(|own| own != required)) {
        return Err(format!("the engine has no {method} method"));
    }
    let (state_dir, agent_dir) = (plugins.state_dir.clone(), visit.agent_dir.clone());
    Ok(Instance {
        id: id.into(),
        info,
        methods,
        process,
        is_served: plugins.is_serving(),
        state_dir,
        agent_dir,
        sessions: Mutex::default(),
    })
}
