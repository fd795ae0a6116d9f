//! From the settings to a model that can be asked.

use std::collections::HashMap;
use std::sync::Arc;

use creel_config::{ApiKey, ConfigError, ModelConfig, Runtime, Secrets, Settings};
use creel_models::{Endpoint, HttpModel, Model, Window};
use creel_runners::{Queues, Servers};
use creel_session::AgentId;
use creel_store::Listing;
use parking_lot::Mutex;

use crate::error::Result;
use crate::gateway::Gateway;

/// A local server can be started again with another window.
const SERVED_FRESH_MS: i64 = 120_000;

/// What a server has said about a model's window.
#[derive(Clone, Copy, Default)]
struct Served {
    listed: Option<u64>,
    listed_at: Option<i64>,
    /// The limit that a refusal stated. It holds until the settings change.
    enforced: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Models {
    pub secrets: Secrets,
    pub codex: Arc<Servers>,
    pub queues: Queues,
    /// By provider and model.
    served: Mutex<HashMap<(String, String), Served>>,
}

/// The chat's own choice if its provider is set up here, else its agent's.
pub(crate) fn model_of_chat(
    settings: &Settings,
    agent: &AgentId,
    listing: &Listing,
) -> Result<ModelConfig, ConfigError> {
    let chosen = listing
        .model_override
        .as_deref()
        .and_then(|id| settings.model_for(agent.as_str(), listing.provider_override.as_deref(), id));
    let mut config = chosen.map_or_else(|| settings.model_of_agent(agent.as_str()), Ok)?;
    let profile = listing.auth_profile_override.as_ref().and_then(|id| settings.auth.profiles.get(id));
    if let Some(key) =
        profile.filter(|profile| profile.provider == config.provider).and_then(|profile| profile.api_key.clone())
    {
        config.keys.retain(|other| *other != key);
        config.keys.insert(0, key);
    }
    Ok(config)
}

impl Models {
    fn with_served<T>(&self, provider: &str, id: &str, visit: impl FnOnce(&mut Served) -> T) -> T {
        visit(self.served.lock().entry((provider.into(), id.into())).or_default())
    }

    pub fn learn_window(&self, provider: &str, id: &str, tokens: u64) {
        self.with_served(provider, id, |served| served.enforced = Some(tokens));
    }

    pub fn forget_windows(&self) {
        self.served.lock().values_mut().for_each(|served| (served.listed_at, served.enforced) = (None, None));
    }

    /// As far as it is known without asking anyone.
    pub fn window(&self, config: &ModelConfig) -> Window {
        let served = self.with_served(&config.provider, &config.id, |served| *served);
        let window = Window::of(
            config,
            if config.runtime == Runtime::Codex { self.codex.window_of(&config.id) } else { served.listed },
        );
        served
            .enforced
            .filter(|&enforced| enforced < window.tokens)
            .map_or(window, |enforced| Window::or_unknown(Some(enforced)))
    }
}

impl Gateway {
    /// With no good settings to fall back on, what is wrong with the file is the real cause.
    pub(crate) fn model_config(&self, agent: &AgentId, listing: &Listing) -> Result<ModelConfig> {
        let config = model_of_chat(&self.settings.current(), agent, listing);
        Ok(config.map_err(|missing| self.settings.problem().unwrap_or(missing))?)
    }

    pub(crate) async fn reveal(self: &Arc<Self>, key: &ApiKey) -> Result<String> {
        if !matches!(key, ApiKey::Keychain(_)) {
            return Ok(self.models.secrets.reveal(key)?.0);
        }
        let key = key.clone();
        self.blocking(move |gateway| Ok(gateway.models.secrets.reveal(&key)?.0)).await
    }

    /// The keys that can be read. It fails if there are keys and none can.
    pub(crate) async fn keys_and_headers(
        self: &Arc<Self>,
        config: &ModelConfig,
    ) -> Result<(Vec<String>, Vec<(String, String)>)> {
        let (mut headers, mut keys) = (Vec::new(), Vec::new());
        for (name, value) in &config.headers {
            headers.push((name.clone(), self.reveal(value).await?));
        }
        for key in &config.keys {
            keys.push(self.reveal(key).await);
        }
        keys.sort_by_key(Result::is_err);
        let mut keys = keys.into_iter();
        Ok((keys.next().transpose()?.into_iter().chain(keys.flatten()).collect(), headers))
    }

    /// The server with the first key that can be read, and with each further one.
    pub(crate) async fn endpoints(self: &Arc<Self>, config: &ModelConfig) -> Result<(Endpoint, Vec<Endpoint>)> {
        let (keys, headers) = self.keys_and_headers(config).await?;
        let mut keys = keys.into_iter();
        let endpoint = |key| Endpoint::new(&config.base_url, config.api.as_deref(), key, &headers);
        Ok((endpoint(keys.next())?, keys.filter_map(|key| endpoint(Some(key)).ok()).collect()))
    }

    pub(crate) async fn open_model(self: &Arc<Self>, agent: &AgentId, config: &ModelConfig) -> Result<Box<dyn Model>> {
        Ok(match &config.runtime {
            Runtime::Embedded => Box::new(self.open_server(config).await?),
            Runtime::Codex => Box::new(self.open_codex(agent, config).await?),
            Runtime::Cli(id) => Box::new(self.open_cli(id, config).await?),
        })
    }

    async fn open_server(self: &Arc<Self>, config: &ModelConfig) -> Result<HttpModel> {
        let ((first, spare), now) = (self.endpoints(config).await?, self.clock.now());
        let listed_at = self.models.with_served(&config.provider, &config.id, |served| served.listed_at);
        if config.context_window.is_none()
            && listed_at.is_none_or(|listed_at| now - listed_at > SERVED_FRESH_MS)
            // If it cannot be reached, the request that follows says why.
            && let Ok((_, server)) = creel_models::probe(&first).await
        {
            self.models.with_served(&config.provider, &config.id, |served| {
                (served.listed, served.listed_at) = (server.window_of(&config.id).or(served.listed), Some(now));
            });
            self.last_lists.forget();
        }
        Ok(HttpModel::new(first, spare, config, self.models.window(config)))
    }
}
