//! The state of the plugins and of the engine, for the Plugins page and the doctor.

use std::sync::Arc;

use creel_config::Settings;
use creel_context::{BUILT_IN_ENGINES, built_in_engine};
use creel_plugins::{Found, Node, Plugin, Quarantine, Selection};

use super::options::shown;
use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;

pub async fn list(gateway: Arc<Gateway>, _: Empty) -> Result<PluginList> {
    Ok(gateway.plugin_list(|_| false).await)
}

fn in_words(Quarantine { operation, error }: &Quarantine) -> String {
    let error = error.trim_end_matches('.');
    match operation.as_str() {
        "resolve" | "load" | "background" => format!("{error}."),
        _ => format!("{operation} failed: {error}."),
    }
}

async fn info(found: Found, running: &[Arc<Plugin>], settings: &Settings, engine: &EngineState) -> PluginInfo {
    let (manifest, off) = (&found.manifest, found.why_off(&settings.plugins));
    let plugin = running.iter().find(|plugin| plugin.id() == manifest.id);
    let (failure, provides) = match plugin {
        Some(plugin) => (plugin.failure().await, plugin.provides().await),
        None => Default::default(),
    };
    let quarantine = engine.quarantine.as_ref().filter(|_| engine.plugin_id.as_ref() == Some(&manifest.id));
    let (status, reason) = match (off, failure, quarantine) {
        (Some(why), ..) => (PluginStatus::Disabled, Some(found.problem.clone().unwrap_or(why.into()))),
        (_, Some(failure), _) => (PluginStatus::Failed, Some(failure)),
        (_, _, Some(quarantine)) => (PluginStatus::Quarantined, Some(in_words(quarantine))),
        _ => (PluginStatus::Loaded, None),
    };
    let config = settings.plugins.entries.get(&manifest.id).map(|entry| entry.config.clone()).unwrap_or_default();
    PluginInfo {
        id: manifest.id.clone(),
        name: manifest.text("name").unwrap_or(manifest.id.clone()),
        version: manifest.text("version"),
        description: manifest.text("description"),
        kinds: manifest.kinds().map(str::to_owned).collect(),
        origin: found.origin,
        path: manifest.root.display().to_string(),
        enabled: off.is_none(),
        status,
        reason,
        provides,
        config_schema: manifest.schema(),
        ui_hints: manifest.written["uiHints"].as_object().cloned().unwrap_or_default().into(),
        config: shown(manifest, config),
    }
}

impl Gateway {
    pub(crate) async fn engine_state(&self) -> EngineState {
        let settings = self.settings.current();
        let built_in = built_in_engine(&settings).info().id;
        let slot = settings.plugins.slots.context_engine.as_deref().filter(|slot| !slot.trim().is_empty());
        let selected = slot.unwrap_or(built_in).to_owned();
        let (mut active, mut plugin_id, mut quarantine) = (built_in.to_owned(), None, None);
        let reason = match self.plugins.selection(&settings, &self.plugins.running()).await {
            Selection::BuiltIn if slot.is_none() => {
                format!("No engine is selected, so the built-in {built_in} is used.")
            }
            Selection::BuiltIn => format!("The built-in engine {built_in} is selected."),
            Selection::Off(why) => format!("Chats run on {built_in}, because the plugin of {selected} is off. {why}"),
            Selection::Quarantined(plugin, why) => {
                plugin_id = plugin.map(|plugin| plugin.id().to_owned());
                format!(
                    "The engine {selected} is quarantined, and chats run on {built_in}. Cause: {}",
                    in_words(quarantine.insert(why))
                )
            }
            Selection::Plugin(plugin, engine) => {
                (active, plugin_id) = (engine, Some(plugin.id().to_owned()));
                format!("The engine {active}, of the plugin {}, is selected.", plugin.id())
            }
        };
        EngineState { selected, active, reason, plugin_id, quarantine }
    }

    /// Waits for plugins that are loading, among them those that `restarts` names.
    pub(super) async fn plugin_list(&self, restarts: impl Fn(&str) -> bool) -> PluginList {
        let ((found, running), settings) = (self.plugins.rescan(restarts), self.settings.current());
        let (engine, mut plugins) = (self.engine_state().await, Vec::new());
        for found in found {
            plugins.push(info(found, &running, &settings, &engine).await);
        }
        plugins.sort_by(|a, b| a.id.cmp(&b.id));
        let registered = plugins.iter().flat_map(|plugin| &plugin.provides.engines).map(String::as_str);
        let registered = registered.filter(|id| !BUILT_IN_ENGINES.contains(id));
        PluginList {
            engine,
            engines: BUILT_IN_ENGINES.into_iter().chain(registered).map(str::to_owned).collect(),
            memory: settings.plugins.slots.memory.clone().filter(|id| plugins.iter().any(|plugin| plugin.id == *id)),
            node_problem: Node::find(&settings).err(),
            plugins,
        }
    }

    pub(crate) async fn plugin_findings(&self) -> Vec<Finding> {
        let PluginList { engine, plugins, .. } = self.plugin_list(|_| false).await;
        let retry = "Mend the cause, then press Retry on the Plugins page, or run `creel plugins retry`.";
        let mut findings = vec![match (&engine.quarantine, &engine.plugin_id) {
            (None, _) => Finding::ok("engine", &engine.reason),
            (_, Some(_)) => Finding::trouble("engine", Level::Warning, &engine.reason, retry),
            _ => Finding::trouble(
                "engine",
                Level::Warning,
                &engine.reason,
                "Install its plugin, or run `creel plugins select recall`.",
            ),
        }];
        for PluginInfo { id, status, reason, provides, .. } in plugins {
            if status == PluginStatus::Failed && engine.plugin_id.as_ref() != Some(&id) {
                let title = format!("The plugin {id} is not running. {}", reason.unwrap_or_default());
                findings.push(Finding::trouble("plugin", Level::Warning, title, retry));
            } else if !provides.unsupported.is_empty() {
                let members = provides.unsupported.join(", ");
                findings.push(Finding::ok(
                    "plugin",
                    format!("The plugin {id} runs without these, which Creel does not support: {members}."),
                ));
            }
        }
        let settings = self.settings.current();
        if let Some(provider) = settings.agents.defaults.compaction.provider()
            && !self.plugins.has_compaction_provider(provider).await
        {
            let title =
                format!("No plugin has the compaction provider {provider:?}, so the built-in summariser is used.");
            findings.push(Finding::trouble(
                "plugin",
                Level::Warning,
                title,
                "Install its plugin, or remove agents.defaults.compaction.provider.",
            ));
        }
        findings
    }
}
