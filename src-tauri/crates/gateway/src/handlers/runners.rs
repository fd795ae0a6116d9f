//! Which runners there are, and which one answers. Nothing here starts a program.

use std::sync::Arc;

use creel_config::{ConfigError, ModelConfig, Runtime, Settings};
use creel_models::Runner;
use creel_runners::{Codex, locate};

use super::settings::save;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

pub(super) fn problem(settings: &Settings, runtime: &Runtime) -> Option<String> {
    let missing = |command: &str, words: String| locate(command).is_none().then_some(words);
    let found: std::result::Result<_, ConfigError> = match runtime {
        Runtime::Embedded => Ok(None),
        Runtime::Codex => settings.app_server().map(|server| {
            let command = server.command.as_deref().unwrap_or(Codex::COMMAND);
            missing(command, Codex::not_installed(command))
        }),
        Runtime::Cli(id) => settings
            .cli_backend(id)
            .map(|backend| missing(&backend.command, creel_runners::CliModel::not_installed(id, &backend.command))),
    };
    found.unwrap_or_else(|error| Some(error.to_string()))
}

fn view(gateway: &Gateway) -> RunnerList {
    let (settings, agent) = (gateway.settings.current(), gateway.default_agent());
    let (active, known) = (settings.model_of_agent(agent.as_str()).ok(), settings.known_models(agent.as_str()));
    let chosen = known.iter().filter_map(|model| if let Runtime::Cli(id) = &model.runtime { Some(id) } else { None });
    let backends: std::collections::BTreeSet<_> = settings.agents.defaults.cli_backends.keys().chain(chosen).collect();
    let all = [Runtime::Embedded, Runtime::Codex].into_iter().chain(backends.into_iter().cloned().map(Runtime::Cli));
    let describe = |runtime: Runtime| {
        let runner = Runner::of(&runtime);
        RunnerInfo {
            id: if let Runtime::Cli(id) = &runtime { id.clone() } else { runner.id.into() },
            kind: runner.id.into(),
            label: runner.label.into(),
            capabilities: runner.capabilities.iter().map(|&name| name.into()).collect(),
            models: known.iter().filter(|model| model.runtime == runtime).map(ModelConfig::name).collect(),
            active: active.as_ref().is_some_and(|model| model.runtime == runtime),
            problem: problem(&settings, &runtime),
        }
    };
    RunnerList { runners: all.map(describe).collect(), model: active.as_ref().map(ModelConfig::name) }
}

pub async fn list(gateway: Arc<Gateway>, _: Empty) -> Result<RunnerList> {
    gateway.blocking(|gateway| Ok(view(gateway))).await
}

pub async fn choose(gateway: Arc<Gateway>, params: UseRunnerParams) -> Result<RunnerList> {
    let work = move |gateway: &Gateway| {
        let (before, agent, name) = (gateway.settings.current(), gateway.default_agent(), params.model.trim());
        let mut naming = Settings::clone(&before);
        naming.agents.defaults.models.entry(name.into()).or_default();
        let model = naming.model_named_for(agent.as_str(), name)?;
        problem(&naming, &model.runtime).map_or(Ok(()), |problem| Err(ApiError::unavailable(problem)))?;
        let is_entry = gateway.settings.written().is_ok_and(|all| all["agents"]["entries"][agent.as_str()].is_object());
        save(gateway, |root| {
            // The one that it replaces stays on offer.
            let last = before.model_of_agent(agent.as_str()).ok().map(|last| last.name());
            last.iter().for_each(|last| _ = root.at(&["agents", "defaults", "models", last]));
            let owner = match before.agents.get(agent.as_str()).is_some_and(|agent| agent.model.is_some()) {
                true if !is_entry => root.at(&["agents"]).item("list", agent.as_str()),
                true => Some(root.at(&["agents", "entries", agent.as_str()])),
                false => Some(root.at(&["agents", "defaults"])),
            };
            owner.iter().for_each(|owner| owner.at(&["model"]).set("primary", model.name()));
        })?;
        Ok(view(gateway))
    };
    gateway.blocking(work).await
}
