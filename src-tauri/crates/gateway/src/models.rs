//! From the settings to a model that can be asked.

use std::collections::HashMap;
use std::sync::Arc;

use creel_config::{ApiKey, ConfigError, ModelConfig, Secrets, Settings};
use creel_models::{ChatCompletions, Endpoint, Window};
use creel_session::AgentId;
use creel_store::Listing;
use parking_lot::Mutex;

use crate::error::Result;
use crate::gateway::Gateway;

/// A local server can be started again with another window.
const SERVED_FRESH_MS: i64 = 120_000;

#[derive(Clone, Copy)]
struct Served {
    window: Option<u64>,
    asked_at: i64,
}

#[derive(Default)]
pub(crate) struct Models {
    pub secrets: Secrets,
    /// By address and model, for those whose window the settings do not give.
    served: Mutex<HashMap<(String, String), Served>>,
}

/// The chat's own choice if its provider is set up here, else its agent's.
pub(crate) fn model_of_chat(
    settings: &Settings,
    agent: &AgentId,
    listing: &Listing,
) -> Result<ModelConfig, ConfigError> {
    let chosen =
        listing.model_override.as_deref().and_then(|id| settings.model(listing.provider_override.as_deref(), id));
    chosen.map_or_else(|| settings.model_of_agent(agent.as_str()), Ok)
}

impl Models {
    fn served(&self, config: &ModelConfig) -> Option<Served> {
        self.served.lock().get(&(config.base_url.clone(), config.id.clone())).copied()
    }

    /// As far as it is known without asking anyone.
    pub fn window(&self, config: &ModelConfig) -> Window {
        Window::of(config, self.served(config).and_then(|served| served.window))
    }
}

impl Gateway {
    /// With no good settings to fall back on, what is wrong with the file is the real cause.
    pub(crate) fn model_config(&self, agent: &AgentId, listing: &Listing) -> Result<ModelConfig> {
        let config = model_of_chat(&self.settings.current(), agent, listing);
        Ok(config.map_err(|missing| self.settings.problem().unwrap_or(missing))?)
    }

    pub(crate) async fn endpoint(self: &Arc<Self>, address: &str, key: Option<ApiKey>) -> Result<Endpoint> {
        let key = match key {
            Some(key @ ApiKey::Keychain(_)) => {
                Some(self.blocking(move |gateway| Ok(gateway.models.secrets.reveal(&key)?)).await?)
            }
            other => other.map(|key| self.models.secrets.reveal(&key)).transpose()?,
        };
        Ok(Endpoint::new(address, key.map(|(key, _)| key))?)
    }

    pub(crate) async fn open_model(self: &Arc<Self>, config: &ModelConfig) -> Result<ChatCompletions> {
        let endpoint = self.endpoint(&config.base_url, config.api_key.clone()).await?;
        let (known, now) = (self.models.served(config), self.clock.now());
        if config.context_window.is_none()
            && known.is_none_or(|served| now - served.asked_at > SERVED_FRESH_MS)
            // If it cannot be reached, the request that follows says why.
            && let Ok((_, server)) = creel_models::probe(&endpoint).await
        {
            let window = server.window_of(&config.id).or(known.and_then(|served| served.window));
            self.models
                .served
                .lock()
                .insert((config.base_url.clone(), config.id.clone()), Served { window, asked_at: now });
        }
        Ok(ChatCompletions::new(endpoint, config, self.models.window(config))?)
    }
}
