//! The state of the settings file and of the default model.

use std::sync::Arc;

use creel_config::{ApiKey, ConfigError, Editor, Runtime};
use creel_context::Budget;
use creel_models::{Runner, public_url};

use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;

pub async fn get(gateway: Arc<Gateway>, _: Empty) -> Result<SettingsView> {
    gateway.blocking(|gateway| Ok(view(gateway))).await
}

pub(super) fn view(gateway: &Gateway) -> SettingsView {
    let settings = gateway.settings.current();
    let source = |key: Option<&ApiKey>| {
        key.map_or(Ok(KeySource::None), |key| gateway.models.secrets.reveal(key).map(|(_, source)| source))
    };
    let config = settings.model_of_agent(gateway.default_agent().as_str());
    let mut problem = config.as_ref().err().filter(|error| **error != ConfigError::NoModel).cloned();
    let model = config.ok().map(|config| {
        let window = gateway.models.window(&config);
        let budget = Budget::new(&settings.agents.defaults.compaction, window);
        let key = config.keys.iter().find(|key| source(Some(key)).is_ok()).or(config.keys.first());
        let is_embedded = config.runtime == Runtime::Embedded;
        let key = key.filter(|_| is_embedded);
        problem = source(key).err().or(super::runners::problem(&settings, &config.runtime).map(ConfigError::Runner));
        ActiveModel {
            runner: (!is_embedded).then(|| Runner::of(&config.runtime).label.into()),
            key_source: source(key).unwrap_or(KeySource::Missing),
            key_variable: if let Some(ApiKey::Variable(name)) = key { Some(name.clone()) } else { None },
            provider: config.provider,
            id: config.id,
            api: config.api.unwrap_or_else(|| creel_models::Api::Chat.name().into()),
            base_url: public_url(&config.base_url),
            context_window: window.tokens,
            context_window_known: window.known,
            compacts_at: budget.threshold(),
            keeps_recent: budget.keep_recent,
        }
    });
    let profiles =
        settings.auth.profiles.iter().filter(|(_, profile)| profile.api_key.is_some()).map(|(id, profile)| {
            ProfileInfo {
                id: id.clone(),
                provider: profile.provider.clone(),
                key_source: source(profile.api_key.as_ref()).unwrap_or(KeySource::Missing),
            }
        });
    SettingsView {
        path: gateway.settings.path().display().to_string(),
        model,
        profiles: profiles.collect(),
        problem: gateway.settings.problem().or(problem).map(|problem| problem.to_string()),
        setup_done: settings.creel.setup_done,
        follow: settings.creel.follow.clone(),
    }
}

pub(super) fn save(gateway: &Gateway, edit: impl FnOnce(&Editor)) -> Result<SettingsView> {
    gateway.settings.edit(edit)?;
    gateway.settings_changed();
    Ok(view(gateway))
}

pub async fn update(gateway: Arc<Gateway>, params: SettingsUpdate) -> Result<SettingsView> {
    gateway.blocking(move |gateway| save(gateway, |root| root.at(&["creel"]).set("setupDone", params.setup_done))).await
}
