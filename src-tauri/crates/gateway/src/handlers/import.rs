use std::sync::Arc;
use std::sync::atomic::Ordering;

use creel_config::ApiKey;
use creel_doctor::{Doctor, settings_groups};
use creel_models::public_url;
use serde_json::Value;

use super::providers::keep_key;
use super::settings::save;
use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;

pub async fn detect(gateway: Arc<Gateway>, params: DetectParams) -> Result<Detected> {
    gateway.blocking(move |_| Ok(Detected { sources: creel_doctor::detect(params.from.as_deref())? })).await
}

pub async fn preview(gateway: Arc<Gateway>, params: ImportParams) -> Result<Report> {
    gateway.doctor(move |doctor: &Doctor| doctor.preview(&params.from)).await
}

pub async fn copy(gateway: Arc<Gateway>, params: ImportParams) -> Result<Report> {
    gateway.import(move |doctor: &Doctor| doctor.copy(&params.from)).await
}

pub async fn in_place(gateway: Arc<Gateway>, params: ScopeParams) -> Result<Report> {
    let scope = gateway.scope(&params)?;
    gateway.import(move |doctor: &Doctor| doctor.in_place(&scope)).await
}

pub async fn samples(gateway: Arc<Gateway>, _: Empty) -> Result<Report> {
    gateway.change_stores(|doctor: &Doctor| doctor.samples()).await
}

pub async fn cancel(gateway: Arc<Gateway>, _: Empty) -> Result<Done> {
    gateway.import_cancelled.store(true, Ordering::Relaxed);
    Ok(Done { ok: true })
}

pub async fn follow(gateway: Arc<Gateway>, params: FollowParams) -> Result<SettingsView> {
    let work = move |gateway: &Gateway| {
        let found = params.from.map(|from| creel_doctor::detect(Some(&from))).transpose()?;
        let from = found.and_then(|mut found| std::path::absolute(found.pop()?.path).ok());
        save(gateway, |root| match from {
            Some(from) => root.at(&["creel"]).set("follow", from.to_string_lossy()),
            None => root.remove(&["creel", "follow"]),
        })
    };
    gateway.blocking(work).await
}

pub async fn offer_settings(gateway: Arc<Gateway>, params: ImportParams) -> Result<SettingsOffer> {
    gateway.blocking(move |_| Ok(SettingsOffer { groups: settings_groups(&params.from)? })).await
}

/// What the user has already set in Creel stays as it is.
pub async fn take_settings(gateway: Arc<Gateway>, params: TakeSettingsParams) -> Result<SettingsView> {
    let work = move |gateway: &Gateway| {
        let mut groups = settings_groups(&params.from)?;
        groups.retain(|group| params.groups.contains(&group.id));
        let known = gateway.settings.current();
        for group in &mut groups {
            let providers = group.patch.get_mut("models").and_then(|models| models["providers"].as_object_mut());
            providers.into_iter().for_each(|providers| {
                // Half of one provider must not be filled in with another's key.
                providers.retain(|name, _| !known.models.providers.contains_key(name));
                providers.iter_mut().for_each(|(name, provider)| secure_key(gateway, name, provider));
            });
            if let Some(servers) = group.patch.get_mut("mcp").and_then(|mcp| mcp["servers"].as_object_mut()) {
                servers.retain(|name, _| !known.mcp.servers.contains_key(name));
                servers.iter_mut().for_each(|(name, server)| super::mcp::secure_keys(gateway, name, server));
            }
            let backends = group.patch.get_mut("agents").and_then(|agents| agents.pointer_mut("/defaults/cliBackends"));
            for (id, backend) in backends.and_then(Value::as_object_mut).into_iter().flatten() {
                secure_variables(gateway, id, backend);
            }
        }
        save(gateway, |root| groups.iter().for_each(|group| root.fill(&group.patch)))
    };
    gateway.blocking(work).await
}

/// The keys among a CLI back end's variables go to the keychain.
fn secure_variables(gateway: &Gateway, id: &str, backend: &mut Value) {
    let variables = backend.get_mut("env").and_then(Value::as_object_mut).into_iter().flatten();
    for (name, value) in variables.filter(|(name, _)| super::config::is_secret_name(name)) {
        let kept = keep_key(gateway, &format!("{id} {name} {}", creel_session::new_id()), ApiKey::from(value.clone()));
        kept.into_iter().for_each(|reference| *value = reference);
    }
}

/// A key or header that was written in the clear goes to the keychain.
fn secure_key(gateway: &Gateway, name: &str, provider: &mut Value) {
    let account = provider["baseUrl"].as_str().map_or_else(|| name.into(), public_url);
    let secure = |account: &str, value: &mut Value| {
        keep_key(gateway, account, ApiKey::from(value.clone())).into_iter().for_each(|reference| *value = reference);
    };
    provider.get_mut("apiKey").into_iter().for_each(|key| secure(&account, key));
    let headers = provider.get_mut("headers").and_then(Value::as_object_mut).into_iter().flatten();
    headers.for_each(|(header, value)| secure(&format!("{account} {header}"), value));
}
