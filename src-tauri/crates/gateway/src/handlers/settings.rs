//! The model and compaction settings.

use std::sync::Arc;

use creel_config::{ApiKey, Compaction, ConfigError, Editor, ModelConfig, Provider, Settings};
use creel_context::Budget;
use creel_models::{ChatCompletions, Delta, Endpoint, Model, Request, Window, public_url};
use creel_session::Message;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

const WINDOWS: std::ops::RangeInclusive<u64> = 512..=100_000_000;

pub async fn get(gateway: Arc<Gateway>, _: Empty) -> Result<SettingsView> {
    gateway.blocking(|gateway| Ok(view(gateway))).await
}

pub(super) fn view(gateway: &Gateway) -> SettingsView {
    let settings = gateway.settings.current();
    let compaction = &settings.agents.defaults.compaction;
    let config = settings.model_of_agent(gateway.default_agent().as_str());
    let mut problem = config.as_ref().err().filter(|error| **error != ConfigError::NoModel).cloned();
    let model = config.ok().map(|config| {
        let window = gateway.models.window(&config);
        let budget = Budget::new(compaction, window);
        let key = config.api_key.as_ref().map(|key| gateway.models.secrets.reveal(key)).transpose();
        problem = key.as_ref().err().cloned();
        ActiveModel {
            provider: config.provider,
            id: config.id,
            base_url: public_url(&config.base_url),
            context_window: window.tokens,
            context_window_known: window.known,
            key_source: key.map_or(KeySource::Missing, |key| key.map_or(KeySource::None, |(_, source)| source)),
            key_variable: if let Some(ApiKey::Variable(name)) = config.api_key { Some(name) } else { None },
            compacts_at: budget.threshold(),
            keeps_recent: budget.keep_recent,
        }
    });
    let shown = |compaction: &Compaction| CompactionSettings {
        enabled: compaction.enabled,
        reserve_tokens: compaction.reserve_tokens,
        reserve_tokens_floor: compaction.reserve_tokens_floor,
        keep_recent_tokens: compaction.keep_recent(),
    };
    SettingsView {
        path: gateway.settings.path().display().to_string(),
        model,
        compaction: shown(compaction),
        compaction_defaults: shown(&Compaction::default()),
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
    let compaction = serde_json::to_value(&params.compaction)?;
    let edit = move |root: &Editor| {
        for (name, value) in compaction.as_object().into_iter().flatten() {
            root.at(&["agents", "defaults", "compaction"]).set(name, value.clone());
        }
        if let Some(done) = params.setup_done {
            root.at(&["creel"]).set("setupDone", done);
        }
    };
    gateway.blocking(move |gateway| save(gateway, edit)).await
}

pub async fn list_models(gateway: Arc<Gateway>, _: Empty) -> Result<ModelList> {
    let settings = gateway.settings.current();
    let listed = settings
        .models
        .providers
        .iter()
        .flat_map(|(name, provider)| provider.models.iter().map(move |entry| (name, entry)));
    let models = listed.filter_map(|(provider, entry)| {
        let context_window = gateway.models.window(&settings.model(Some(provider), &entry.id)?).tokens;
        let name = entry.name.clone().unwrap_or_else(|| entry.id.clone());
        Some(ModelInfo { id: entry.id.clone(), name, provider: provider.clone(), context_window })
    });
    Ok(ModelList { models: models.collect() })
}

pub async fn discover(_: Arc<Gateway>, _: Empty) -> Result<Discovered> {
    Ok(Discovered { servers: creel_models::discover().await })
}

fn provider_at<'a>(settings: &'a Settings, address: &str) -> Option<(&'a String, &'a Provider)> {
    settings.models.providers.iter().find(|(_, provider)| public_url(&provider.base_url) == public_url(address))
}

fn typed_key(typed: Option<&str>) -> Option<ApiKey> {
    typed.filter(|typed| !typed.trim().is_empty()).map(ApiKey::typed)
}

/// A saved key is only ever sent to the address that it was saved for.
async fn ask_server(gateway: &Arc<Gateway>, address: &str, typed: Option<ApiKey>) -> Result<(Endpoint, ModelServer)> {
    let key = typed.or_else(|| provider_at(&gateway.settings.current(), address)?.1.api_key.clone());
    Ok(creel_models::probe(&gateway.endpoint(address, key).await?).await?)
}

pub async fn probe(gateway: Arc<Gateway>, params: ProbeParams) -> Result<ModelServer> {
    Ok(ask_server(&gateway, &params.base_url, typed_key(params.api_key.as_deref())).await?.1)
}

pub async fn connect(gateway: Arc<Gateway>, params: ConnectParams) -> Result<SettingsView> {
    let (id, key) = (params.model.trim().to_owned(), typed_key(params.api_key.as_deref()));
    if id.is_empty() {
        return Err(ApiError::invalid("The model's name is empty. Choose one from the server's list."));
    }
    if params.context_window.is_some_and(|tokens| !WINDOWS.contains(&tokens)) {
        return Err(ApiError::invalid(
            "The context window is counted in tokens, from 512 to 100,000,000: for 128k, enter 128000.",
        ));
    }
    let (endpoint, _) = ask_server(&gateway, &params.base_url, key.clone()).await?;
    try_model(endpoint.clone(), &id).await?;
    // Some servers know a model's window only once it is loaded, which the trial has just done.
    let served = creel_models::probe(&endpoint).await.ok().and_then(|(_, server)| server.window_of(&id));
    let window = params.context_window.or(served);

    let work = move |gateway: &Gateway| {
        let (settings, address) = (gateway.settings.current(), endpoint.address());
        let key = key.map(|key| match key {
            ApiKey::Literal(secret) => gateway.models.secrets.save(&public_url(address), &secret),
            reference => reference,
        });
        let numbered = (2..).map(|number| format!("{}-{number}", endpoint.name()));
        let mut names = [endpoint.name().to_owned()].into_iter().chain(numbered);
        let name = provider_at(&settings, address).map(|(name, _)| name.clone());
        let name =
            name.or_else(|| names.find(|name| !settings.models.providers.contains_key(name))).unwrap_or_default();
        save(gateway, |root| write_model(root, &name, address, key.and_then(|key| key.reference()), &id, window))
    };
    gateway.blocking(work).await
}

/// Proves the address, key and model, and stops at the first word.
async fn try_model(endpoint: Endpoint, id: &str) -> Result<()> {
    let config = ModelConfig { id: id.into(), ..Default::default() };
    let model = ChatCompletions::new(endpoint, &config, Window::or_unknown(None))?;
    let (messages, has_spoken) = ([Message::user("Say OK.")], CancellationToken::new());
    let request = Request { system_prompt: "Answer in one word.", messages: &messages, max_output: None };
    has_spoken.run_until_cancelled(model.stream(request, &mut |_: Delta| has_spoken.cancel())).await.transpose()?;
    Ok(())
}

fn write_model(root: &Editor, name: &str, address: &str, key: Option<Value>, id: &str, window: Option<u64>) {
    let provider = root.at(&["models", "providers", name]);
    provider.set("baseUrl", address);
    provider.set("api", "openai-completions");
    if let Some(key) = key {
        provider.set("apiKey", key);
    }
    if let Some((model, window)) = provider.item("models", id).zip(window) {
        model.set("contextWindow", window);
    }
    root.at(&["agents", "defaults", "model"]).set("primary", format!("{name}/{id}"));
}
