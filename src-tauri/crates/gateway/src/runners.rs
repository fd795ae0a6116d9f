//! From the settings to a runner's program.

use std::collections::BTreeMap;
use std::sync::Arc;

use creel_config::{ApiKey, HomeScope, ModelConfig, is_openai_address};
use creel_models::Api;
use creel_runners::{CliModel, Codex, CodexModel, Launch, Program, Route};
use creel_session::AgentId;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;

impl Gateway {
    /// It inherits none of Creel's keys but those that `env` names.
    async fn program(
        self: &Arc<Self>,
        command: &str,
        env: &BTreeMap<String, ApiKey>,
        clear: &[String],
    ) -> Result<Program> {
        let settings = self.settings.current();
        let hidden = settings.key_variables().into_iter().map(str::to_owned).chain(clear.iter().cloned()).collect();
        let mut program = Program { command: command.into(), hidden, env: BTreeMap::new() };
        for (name, value) in env {
            match self.reveal(value).await {
                // Only a variable that is set is passed on.
                Err(_) if matches!(value, ApiKey::Variable(_)) => {}
                value => _ = program.env.insert(name.clone(), value?.into()),
            }
        }
        Ok(program)
    }

    pub(crate) async fn codex(self: &Arc<Self>, agent: &AgentId) -> Result<Codex> {
        let (settings, state_dir) = (self.settings.current().app_server()?, self.stores.state_dir());
        let command = settings.command.as_deref().unwrap_or(Codex::COMMAND);
        let mut program = self.program(command, &settings.env, &settings.clear_env).await?;
        if settings.home_scope == HomeScope::Agent {
            let home = state_dir.join("agents").join(agent.as_str()).join("agent").join("codex-home");
            creel_config::private::create_dir(&home).map_err(ApiError::unavailable)?;
            program.env.insert("CODEX_HOME".into(), home.into());
        }
        let launch = Launch { program, settings, folder: state_dir.join("codex") };
        Ok(Codex { servers: self.models.codex.clone(), launch })
    }

    /// A chat that is meant for some other server must never go to the one that Codex is signed in to.
    async fn route(self: &Arc<Self>, config: &ModelConfig) -> Result<Option<Route>> {
        let is_spare = is_openai_address(&config.base_url);
        if !is_spare && config.api.as_deref() != Some(Api::Responses.name()) {
            return Err(ApiError::invalid(format!(
                "Codex speaks only openai-responses, which the provider {} does not. Change its api, or its agentRuntime.",
                config.provider
            )));
        }
        let revealed = self.keys_and_headers(config).await;
        if is_spare && (config.base_url.is_empty() || !revealed.as_ref().is_ok_and(|(keys, _)| !keys.is_empty())) {
            return Ok(None);
        }
        let ((keys, headers), base_url) = (revealed?, self.endpoints(config).await?.0.address().into());
        Ok(Some(Route { base_url, key: keys.into_iter().next(), headers, is_spare }))
    }

    pub(crate) async fn open_codex(self: &Arc<Self>, agent: &AgentId, config: &ModelConfig) -> Result<CodexModel> {
        Ok(CodexModel::new(self.codex(agent).await?, self.route(config).await?, config, self.models.window(config)))
    }

    pub(crate) async fn open_cli(self: &Arc<Self>, id: &str, config: &ModelConfig) -> Result<CliModel> {
        let backend = self.settings.current().cli_backend(id)?;
        let program = self.program(&backend.command, &backend.env, &backend.clear_env).await?;
        Ok(CliModel::new(id, backend, program, &self.models.queues, config, self.models.window(config)))
    }
}
