//! Installing plugins, switching them on and off, and filling the slots.

mod list;
mod options;

use std::sync::Arc;

use creel_config::Editor;
use creel_context::BUILT_IN_ENGINES;
use creel_plugins::{Found, Manifest, Node, Origin, Staged};

pub use self::list::list;
pub use self::options::configure;
use super::settings::save;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

const WARNING: &str = "A plugin runs with your rights: it can read your chats and files, and use the network. Install only what you trust.";

fn find(gateway: &Gateway, id: &str) -> Result<Found> {
    let is_it = |found: &Found| found.manifest.id == id || found.manifest.package["name"] == id;
    let found = gateway.plugins.found().into_iter().find(is_it);
    found.ok_or_else(|| ApiError::invalid(format!("There is no plugin {id:?}. `creel plugins list` lists them.")))
}

async fn edit(gateway: &Arc<Gateway>, edit: impl FnOnce(&Editor) + Send + 'static) -> Result<()> {
    gateway.blocking(|gateway| save(gateway, |root| edit(&root.at(&["plugins"])))).await.map(drop)
}

/// Undoes whatever in the settings keeps this one plugin off.
fn switch_on(gateway: &Gateway, manifest: &Manifest) -> impl FnOnce(&Editor) + Send + 'static + use<> {
    let (allowed, id) = (gateway.settings.current().plugins.allow.clone(), manifest.id.clone());
    let is_memory = manifest.is("memory");
    move |plugins| {
        plugins.at(&["entries", &id]).set("enabled", true);
        plugins.remove_texts("deny", &id);
        if !allowed.is_empty() && !allowed.contains(&id) {
            plugins.push("allow", id.as_str().into());
        }
        if is_memory {
            plugins.at(&["slots"]).set("memory", id);
        }
    }
}

pub async fn install(gateway: Arc<Gateway>, params: PluginInstallParams) -> Result<PluginInstalled> {
    let (settings, is_link) = (gateway.settings.current(), params.link == Some(true));
    let node = Node::find(&settings).map_err(ApiError::unavailable)?;
    gateway.settings.written()?;
    let staged = match is_link {
        true => None,
        false => Some(Staged::fetch(&params.spec, gateway.stores.state_dir(), &node).await.map_err(ApiError::invalid)?),
    };
    let linked = || creel_plugins::link(&params.spec, &gateway.workspaces()).map_err(ApiError::invalid);
    let manifest = staged.as_ref().map_or_else(linked, |staged| Ok(staged.manifest.clone()))?;
    let (id, origin) = (manifest.id.clone(), staged.as_ref().map_or(Origin::Linked, |staged| staged.origin));
    let earlier = gateway.plugins.found().into_iter().find(|found| found.manifest.id == id);
    if let Some(Found { manifest: other, origin: theirs, .. }) = &earlier
        && (*theirs != origin
            || other.package["name"] != manifest.package["name"]
            || (is_link && other.root != manifest.root))
    {
        let place = other.root.display();
        return Err(ApiError::invalid(format!(
            "A plugin with the id {id} is installed already, in {place}. Uninstall it first."
        )));
    }
    if let Some(staged) = staged {
        // Windows moves no folder that a process uses.
        gateway.plugins.stop(&id).await;
        let kept = gateway.blocking(|_| Ok(staged.keep())).await?;
        kept.map_err(|error| ApiError::unavailable(format!("The plugin's files were not saved: {error}.")))?;
    }

    let (switch_on, path) = (switch_on(&gateway, &manifest), creel_config::expand(&params.spec));
    let path = (is_link && earlier.is_none()).then(|| path.display().to_string());
    edit(&gateway, |plugins| {
        path.into_iter().for_each(|path| plugins.at(&["load"]).push("paths", path.into()));
        switch_on(plugins);
    })
    .await?;
    let mut list = gateway.plugin_list(|other| other == id && is_link && earlier.is_some()).await;
    let engines = list
        .plugins
        .iter()
        .find(|plugin| plugin.id == id)
        .map(|plugin| plugin.provides.engines.clone())
        .unwrap_or_default();
    if let Some(engine) = engines.iter().find(|engine| **engine == id).or(engines.first())
        && manifest.is("context-engine")
        && earlier.is_none()
    {
        list =
            select(gateway, PluginSelectParams { slot: PluginSlot::ContextEngine, id: Some(engine.clone()) }).await?;
    }
    Ok(PluginInstalled { id, warning: WARNING.into(), list })
}

pub async fn uninstall(gateway: Arc<Gateway>, params: PluginParams) -> Result<PluginList> {
    let (Found { manifest, origin, source, .. }, list) =
        (find(&gateway, &params.id)?, gateway.plugin_list(|_| false).await);
    let (id, settings) = (manifest.id.clone(), gateway.settings.current());
    let others = gateway.plugins.found().into_iter().filter(|other| other.manifest.id != id);
    if origin == Origin::Linked && others.into_iter().any(|other| other.source == source) {
        return Err(ApiError::invalid(format!(
            "{source} holds other plugins too. Disable {id}, or move it out of that folder."
        )));
    }
    // One that is off has registered nothing, so an engine that nothing else provides is taken to be its own.
    let slot = &list.engine.selected;
    let has_it = |plugin: &PluginInfo| plugin.id == *slot || plugin.provides.engines.contains(slot);
    let is_unknown = |plugin: &PluginInfo| plugin.id == id && plugin.status != PluginStatus::Loaded;
    let owner =
        list.plugins.iter().find(|plugin| has_it(plugin)).or(list.plugins.iter().find(|plugin| is_unknown(plugin)));
    let had_engine = !BUILT_IN_ENGINES.contains(&slot.as_str()) && owner.is_some_and(|plugin| plugin.id == id);
    let (had_memory, is_last_allowed) = (list.memory.as_ref() == Some(&id), settings.plugins.allow == [id.clone()]);
    let provider = settings.agents.defaults.compaction.provider();
    let own =
        list.plugins.iter().filter(|plugin| plugin.id == id).flat_map(|plugin| &plugin.provides.compaction_providers);
    let had_provider = own.into_iter().any(|own| Some(own.id.as_str()) == provider);

    gateway.plugins.stop(&id).await;
    let work = move |gateway: &Gateway| {
        gateway.settings.written()?;
        if origin != Origin::Linked {
            let kept = |error| ApiError::unavailable(format!("{source} was not removed: {error}."));
            std::fs::remove_dir_all(&source).map_err(kept)?;
        }
        save(gateway, |root| {
            let slots = [(had_engine, "contextEngine"), (had_memory, "memory")].into_iter().filter(|(had, _)| *had);
            slots.for_each(|(_, slot)| root.remove(&["plugins", "slots", slot]));
            had_provider.then(|| root.remove(&["agents", "defaults", "compaction", "provider"]));
            root.remove(&["plugins", "entries", &id]);
            // An empty list would allow every plugin.
            (!is_last_allowed).then(|| root.at(&["plugins"]).remove_texts("allow", &id));
            (origin == Origin::Linked).then(|| root.at(&["plugins", "load"]).remove_texts("paths", &source));
        })?;
        let config = settings.plugins.entries.get(&id).map(|entry| entry.config.clone());
        options::forget_secrets(gateway, &manifest, config.unwrap_or_default(), Default::default());
        Ok(())
    };
    let removed = gateway.blocking(work).await;
    let list = gateway.plugin_list(|_| false).await;
    removed.map(|()| list)
}

pub async fn set_enabled(gateway: Arc<Gateway>, params: PluginSwitchParams) -> Result<PluginList> {
    let manifest = find(&gateway, &params.id)?.manifest;
    match params.enabled {
        true if !gateway.settings.current().plugins.enabled => {
            Err(ApiError::invalid("plugins.enabled is off, so no plugin runs. Turn it on in Settings first."))
        }
        true => edit(&gateway, switch_on(&gateway, &manifest)).await,
        false => edit(&gateway, move |plugins| plugins.at(&["entries", &manifest.id]).set("enabled", false)).await,
    }?;
    let list = gateway.plugin_list(|_| false).await;
    gateway.plugins.settle().await;
    Ok(list)
}

pub async fn select(gateway: Arc<Gateway>, PluginSelectParams { slot, id }: PluginSelectParams) -> Result<PluginList> {
    match (slot, id) {
        (PluginSlot::ContextEngine, None) => {
            edit(&gateway, |plugins| plugins.remove(&["slots", "contextEngine"])).await
        }
        (PluginSlot::Memory, None) => edit(&gateway, |plugins| plugins.remove(&["slots", "memory"])).await,
        (PluginSlot::ContextEngine, Some(id)) => {
            let engines = gateway.plugin_list(|_| false).await.engines;
            if !engines.contains(&id) {
                return Err(ApiError::invalid(format!(
                    "There is no engine {id:?}. The engines are: {}.",
                    engines.join(", ")
                )));
            }
            edit(&gateway, |plugins| plugins.at(&["slots"]).set("contextEngine", id)).await
        }
        (PluginSlot::Memory, Some(id)) => {
            let manifest = find(&gateway, &id)?.manifest;
            if !manifest.is("memory") {
                return Err(ApiError::invalid(format!(
                    "{id} is not a memory plugin, so it cannot take the memory slot."
                )));
            }
            edit(&gateway, switch_on(&gateway, &manifest)).await
        }
    }?;
    Ok(gateway.plugin_list(|_| false).await)
}

pub async fn retry(gateway: Arc<Gateway>, params: PluginRetryParams) -> Result<PluginList> {
    let ids: Vec<_> = match params.id {
        Some(id) => vec![find(&gateway, &id)?.manifest.id],
        None => {
            let is_ill =
                |plugin: &PluginInfo| matches!(plugin.status, PluginStatus::Failed | PluginStatus::Quarantined);
            gateway.plugin_list(|_| false).await.plugins.into_iter().filter(is_ill).map(|plugin| plugin.id).collect()
        }
    };
    Ok(gateway.plugin_list(|id| ids.iter().any(|ill| ill == id)).await)
}
