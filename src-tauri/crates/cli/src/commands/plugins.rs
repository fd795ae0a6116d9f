use std::path::Path;

use creel_gateway::protocol::*;
use creel_gateway::{ApiError, Connection, methods};

use super::{Result, absolute};
use crate::args::PluginsAction;
use crate::output::{Output, note, table};

pub async fn run(door: &Connection, action: PluginsAction, output: Output) -> Result {
    let switch = |id, enabled| door.call::<methods::PluginsSetEnabled>(PluginSwitchParams { id, enabled });
    let list = match action {
        PluginsAction::List => door.call::<methods::PluginsList>(Empty {}).await?,
        PluginsAction::Info { id } => return info(door, &id, output).await,
        PluginsAction::Install { spec, link } => return install(door, spec, link, output).await,
        PluginsAction::Uninstall { id, .. } => door.call::<methods::PluginsUninstall>(PluginParams { id }).await?,
        PluginsAction::Enable { id } => switch(id, true).await?,
        PluginsAction::Disable { id } => switch(id, false).await?,
        PluginsAction::Select { id, memory } => {
            let slot = if memory { PluginSlot::Memory } else { PluginSlot::ContextEngine };
            door.call::<methods::PluginsSelect>(PluginSelectParams { slot, id }).await?
        }
        PluginsAction::Configure { id, config } => {
            let text =
                if config == "-" { std::io::read_to_string(std::io::stdin()).unwrap_or_default() } else { config };
            let config = creel_config::parse_json5(&text)
                .ok_or_else(|| ApiError::invalid("The settings must be a JSON object."))?;
            door.call::<methods::PluginsConfigure>(PluginConfigParams { id, config }).await?
        }
        PluginsAction::Retry { id } => door.call::<methods::PluginsRetry>(PluginRetryParams { id }).await?,
    };
    output.result(&list, listed);
    Ok(())
}

async fn install(door: &Connection, spec: String, link: bool, output: Output) -> Result {
    // A bare name is npm's, even beside a folder of that name.
    let is_path = link
        || spec.starts_with('.')
        || spec.ends_with(".tgz")
        || (spec.contains(['/', '\\']) && Path::new(&spec).exists());
    let spec = if is_path && door.remote_host().is_none() { absolute(spec) } else { spec };
    let installed = door.call::<methods::PluginsInstall>(PluginInstallParams { spec, link: Some(link) }).await?;
    note(&installed.warning);
    output.result(&installed, |installed| format!("Installed {}.\n\n{}", installed.id, listed(&installed.list)));
    Ok(())
}

fn state(plugin: &PluginInfo) -> String {
    let status = format!("{:?}", plugin.status).to_lowercase();
    plugin.reason.as_ref().map_or(status.clone(), |reason| format!("{status}: {reason}"))
}

fn listed(list: &PluginList) -> String {
    let line = |plugin: &PluginInfo| [plugin.id.clone(), plugin.version.clone().unwrap_or_default(), state(plugin)];
    let plugins = match &list.plugins[..] {
        [] => "No plugin is installed. `creel plugins install NAME` gets one from npm.\n".into(),
        plugins => table(&plugins.iter().map(line).collect::<Vec<_>>()),
    };
    let memory = list.memory.as_ref().map(|id| format!("The memory slot has {id}."));
    let notes = [Some(list.engine.reason.clone()), memory, list.node_problem.clone()];
    format!("{plugins}\n{}", notes.into_iter().flatten().collect::<Vec<_>>().join("\n"))
}

async fn info(door: &Connection, id: &str, output: Output) -> Result {
    let plugin = door.call::<methods::PluginsList>(Empty {}).await?.plugins.into_iter().find(|plugin| plugin.id == id);
    let plugin = plugin
        .ok_or_else(|| ApiError::invalid(format!("There is no plugin {id:?}. `creel plugins list` lists them.")))?;
    output.result(&plugin, |plugin| {
        let own = &plugin.provides;
        let lines = [
            ("Name", plugin.name.clone()),
            ("Version", plugin.version.clone().unwrap_or_default()),
            ("Folder", plugin.path.clone()),
            ("State", state(plugin)),
            ("Engines", own.engines.join(", ")),
            (
                "Summarisers",
                own.compaction_providers.iter().map(|provider| &*provider.id).collect::<Vec<_>>().join(", "),
            ),
            ("Tools", own.tools.join(", ")),
            (
                "Commands",
                own.commands.iter().map(|command| format!("/{}", command.name)).collect::<Vec<_>>().join(", "),
            ),
            ("Hooks", own.hooks.join(", ")),
            ("Not supported", own.unsupported.join(", ")),
            ("Settings", plugin.config.to_string()),
        ];
        table(
            &lines
                .into_iter()
                .filter(|(_, text)| !text.is_empty())
                .map(|(name, text)| [name.into(), text])
                .collect::<Vec<_>>(),
        )
    });
    Ok(())
}
