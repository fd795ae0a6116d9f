//! Connecting models, and their keys.

use std::sync::Arc;

use creel_config::{ApiKey, Editor, ModelConfig, Provider, Settings};
use creel_models::{Api, Delta, Endpoint, HttpModel, Model, Request, Window, public_url};
use creel_session::Message;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::settings::save;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

const WINDOWS: std::ops::RangeInclusive<u64> = 512..=100_000_000;

pub async fn list_models(gateway: Arc<Gateway>, _: Empty) -> Result<ModelList> {
    let settings = gateway.settings.current();
    let models = settings.known_models(gateway.default_agent().as_str()).into_iter().map(|model| {
        let entries = settings.models.providers.get(&model.provider).into_iter().flat_map(|provider| &provider.models);
        let name = entries.filter(|entry| entry.id == model.id).find_map(|entry| entry.name.clone());
        let context_window = gateway.models.window(&model).tokens;
        ModelInfo {
            name: name.unwrap_or_else(|| model.id.clone()),
            id: model.id,
            provider: model.provider,
            context_window,
        }
    });
    Ok(ModelList { models: models.collect() })
}

pub async fn discover(_: Arc<Gateway>, _: Empty) -> Result<Discovered> {
    Ok(Discovered { servers: creel_models::discover().await })
}

fn provider_at<'a>(settings: &'a Settings, address: &str, api: Api) -> Option<(&'a String, &'a Provider)> {
    let place = |address: &str| public_url(address).trim_end_matches("/v1").to_owned();
    let is_there = |provider: &Provider| {
        place(&provider.base_url) == place(address) && Api::parse(provider.api.as_deref()) == Ok(api)
    };
    settings.models.providers.iter().find(|(_, provider)| is_there(provider))
}

fn typed_key(typed: Option<&str>) -> Option<ApiKey> {
    typed.filter(|typed| !typed.trim().is_empty()).map(ApiKey::typed)
}

/// How the settings refer to a typed key. The key itself goes to the keychain.
pub(super) fn keep_key(gateway: &Gateway, account: &str, key: ApiKey) -> Option<Value> {
    match key {
        ApiKey::Literal(secret) => gateway.models.secrets.save(account, &secret).reference(),
        reference => reference.reference(),
    }
}

/// A saved key is only ever sent to the address that it was saved for.
async fn ask_server(gateway: &Arc<Gateway>, params: &ProbeParams) -> Result<(Endpoint, ModelServer)> {
    let settings = gateway.settings.current();
    let known =
        provider_at(&settings, &params.base_url, Api::parse(params.api.as_deref())?).map(|(_, provider)| provider);
    let config = ModelConfig {
        base_url: params.base_url.clone(),
        api: params.api.clone(),
        keys: typed_key(params.api_key.as_deref()).or_else(|| known?.api_key.clone()).into_iter().collect(),
        headers: known.map(|provider| provider.headers.clone()).unwrap_or_default(),
        ..Default::default()
    };
    Ok(creel_models::probe(&gateway.endpoints(&config).await?.0).await?)
}

pub async fn probe(gateway: Arc<Gateway>, params: ProbeParams) -> Result<ModelServer> {
    Ok(ask_server(&gateway, &params).await?.1)
}

pub async fn connect(gateway: Arc<Gateway>, params: ConnectParams) -> Result<SettingsView> {
    let (id, api) = (params.model.trim().to_owned(), Api::parse(params.server.api.as_deref())?);
    if id.is_empty() {
        return Err(ApiError::invalid("The model's name is empty. Choose one from the server's list."));
    }
    if params.context_window.is_some_and(|tokens| !WINDOWS.contains(&tokens)) {
        return Err(ApiError::invalid(
            "The context window is counted in tokens, from 512 to 100,000,000: for 128k, enter 128000.",
        ));
    }
    let (endpoint, _) = ask_server(&gateway, &params.server).await?;
    try_model(endpoint.clone(), &id).await?;
    // Some servers know a model's window only once it is loaded, which the trial has just done.
    let served = creel_models::probe(&endpoint).await.ok().and_then(|(_, server)| server.window_of(&id));

    let work = move |gateway: &Gateway| {
        let (settings, address) = (gateway.settings.current(), endpoint.address());
        let key =
            typed_key(params.server.api_key.as_deref()).and_then(|key| keep_key(gateway, &public_url(address), key));
        let numbered = (2..).map(|number| format!("{}-{number}", endpoint.name()));
        let mut names = [endpoint.name().to_owned()].into_iter().chain(numbered);
        let name = provider_at(&settings, address, api).map(|(name, _)| name.clone());
        let name =
            name.or_else(|| names.find(|name| !settings.models.providers.contains_key(name))).unwrap_or_default();
        save(gateway, |root| {
            let provider = root.at(&["models", "providers", &name]);
            provider.set("baseUrl", address);
            provider.set("api", api.name());
            key.into_iter().for_each(|key| provider.set("apiKey", key));
            provider
                .item("models", &id)
                .zip(params.context_window.or(served))
                .into_iter()
                .for_each(|(model, window)| model.set("contextWindow", window));
            // Only a first set-up. Whoever already has a model keeps the engine that they have been using.
            if settings.agents.defaults.model.is_none() && settings.plugins.slots.context_engine.is_none() {
                root.at(&["plugins", "slots"]).set("contextEngine", "recall");
            }
            choose(root, &settings, format!("{name}/{id}"), params.as_fallback == Some(true));
        })
    };
    gateway.blocking(work).await
}

fn choose(root: &Editor, settings: &Settings, name: String, as_fallback: bool) {
    let (chosen, model) = (settings.agents.defaults.model.as_ref(), root.at(&["agents", "defaults", "model"]));
    let Some(primary) = chosen.and_then(|chosen| chosen.primary()).filter(|_| as_fallback) else {
        return model.set("primary", name);
    };
    let others =
        chosen.and_then(|chosen| chosen.fallbacks()).unwrap_or_default().iter().filter(|other| **other != name);
    model.set("primary", primary);
    model.set("fallbacks", others.chain([&name]).cloned().collect::<Vec<_>>());
}

/// Proves the address, key and model, and stops at the first word.
async fn try_model(endpoint: Endpoint, id: &str) -> Result<()> {
    let config = ModelConfig { id: id.into(), ..Default::default() };
    let model = HttpModel::new(endpoint, Vec::new(), &config, Window::or_unknown(Some(*WINDOWS.start())));
    let (messages, has_spoken) = ([Message::user("Say OK.")], CancellationToken::new());
    let request = Request::new("Answer in one word.", &messages);
    has_spoken.run_until_cancelled(model.stream(request, &mut |_: Delta| has_spoken.cancel())).await.transpose()?;
    Ok(())
}

pub async fn save_profile(gateway: Arc<Gateway>, params: SaveProfileParams) -> Result<SettingsView> {
    let key = typed_key(Some(&params.api_key))
        .ok_or_else(|| ApiError::invalid("The key is empty. Paste it, or name a variable as ${NAME}."))?;
    if params.name.trim().is_empty() {
        return Err(ApiError::invalid("The key has no name. Give it one, such as work."));
    }
    let work = move |gateway: &Gateway| {
        let settings = gateway.settings.current();
        let unknown =
            || ApiError::invalid(format!("There is no provider {}. Connect one of its models first.", params.provider));
        let address = public_url(&settings.model(Some(&params.provider), "").ok_or_else(unknown)?.base_url);
        let id = format!("{}:{}", params.provider, params.name.trim());
        let key = keep_key(gateway, &format!("{address} {id}"), key);
        save(gateway, |root| {
            let profile = root.at(&["auth", "profiles", &id]);
            profile.set("provider", params.provider.as_str());
            profile.set("apiKey", key);
        })
    };
    gateway.blocking(work).await
}

pub async fn remove_profile(gateway: Arc<Gateway>, params: ProfileParams) -> Result<SettingsView> {
    let work = move |gateway: &Gateway| {
        let key = gateway.settings.current().auth.profiles.get(&params.id).and_then(|profile| profile.api_key.clone());
        let view = save(gateway, |root| root.remove(&["auth", "profiles", &params.id]))?;
        key.into_iter().for_each(|key| gateway.models.secrets.forget(&key));
        Ok(view)
    };
    gateway.blocking(work).await
}
