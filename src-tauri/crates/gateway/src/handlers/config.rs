//! The settings file as a whole, for OpenClaw's clients. No secret leaves through it.

use std::sync::Arc;

use creel_config::SettingsFile;
use creel_session::id_hash;
use serde_json::{Map, Value};

use super::settings::save;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::{ConfigPatchParams, ConfigView, Empty};

pub(super) const REDACTED: &str = "__OPENCLAW_REDACTED__";
/// In any other section, such as a channel's or a plugin's, there is no telling which text is secret.
const KNOWN_SECTIONS: &str =
    "agents models auth session commands bindings hooks cron gateway creel meta slots allow deny load nodePath";
const SECRET_ENDINGS: &str = "key keys token secret password passphrase credential credentials authorization cookie headers env args webhook request";

pub(super) fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let names_a_chat = name == "mainkey" || name.ends_with("sessionkey");
    !names_a_chat && SECRET_ENDINGS.split(' ').any(|ending| name.ends_with(ending))
}

fn redact(value: &mut Value, is_secret: bool) {
    match value {
        Value::String(text) if is_secret || (text.contains("://") && text.contains(['@', '?'])) => {
            *value = REDACTED.into()
        }
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, is_secret)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, field)| redact(field, is_secret || is_secret_name(name)))
        }
        _ => {}
    }
}

pub(crate) fn without_secrets(settings: &SettingsFile) -> Value {
    redacted(settings.written().unwrap_or_else(|_| Map::new().into()))
}

pub(super) fn redacted(mut config: Value) -> Value {
    let is_known = |name: &str| KNOWN_SECTIONS.split(' ').any(|known| known == name);
    for (name, section) in config.as_object_mut().into_iter().flatten() {
        match section.as_object_mut().filter(|_| name == "plugins") {
            Some(parts) => parts.iter_mut().for_each(|(name, part)| redact(part, !is_known(name))),
            None => redact(section, !is_known(name)),
        }
    }
    config
}

fn view(gateway: &Gateway, changed_paths: Vec<String>) -> ConfigView {
    let (config, path) = (without_secrets(&gateway.settings), gateway.settings.path());
    let valid = gateway.settings.problem().is_none();
    // Of what is shown and of the file's time, so that it gives no hold on a secret.
    let (raw, file) = (format!("{config:#}\n"), path.metadata().ok());
    let hash = format!("{:016x}", id_hash(&format!("{raw}{:?}", file.as_ref().and_then(|file| file.modified().ok()))));
    ConfigView {
        ok: true,
        path: path.display().to_string(),
        exists: file.is_some(),
        valid,
        config,
        raw,
        hash,
        changed_paths,
    }
}

pub async fn get(gateway: Arc<Gateway>, _: Empty) -> Result<ConfigView> {
    gateway.blocking(|gateway| Ok(view(gateway, Vec::new()))).await
}

/// What was read as redacted and is sent back stays as it is in `old`.
pub(super) fn unredact(patch: &mut Value, old: &Value) {
    match patch {
        _ if *patch == REDACTED => *patch = old.clone(),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| unredact(field, &old[name])),
        Value::Array(items) => {
            for (at, item) in items.iter_mut().enumerate() {
                let id = item["id"].as_str().filter(|id| *id != REDACTED);
                let namesake = id.map(|id| old.as_array().into_iter().flatten().find(|known| known["id"] == id));
                unredact(item, namesake.map_or(&old[at], |found| found.unwrap_or(&Value::Null)));
            }
        }
        _ => {}
    }
}

fn differences(path: &str, old: &Value, new: &Value, found: &mut Vec<String>) {
    match (old.as_object(), new.as_object()) {
        _ if old == new => {}
        (None, None) => found.push(path.trim_start_matches('.').into()),
        (before, after) => {
            let names: std::collections::BTreeSet<_> = before.into_iter().chain(after).flat_map(Map::keys).collect();
            names.into_iter().for_each(|name| differences(&format!("{path}.{name}"), &old[name], &new[name], found));
        }
    }
}

pub async fn patch(gateway: Arc<Gateway>, params: ConfigPatchParams) -> Result<ConfigView> {
    let mut patch = creel_config::parse_json5(&params.raw)
        .ok_or_else(|| ApiError::invalid("`raw` must be a JSON object, as text."))?;
    let work = move |gateway: &Gateway| {
        let (before, old) = (view(gateway, Vec::new()), gateway.settings.written()?);
        if before.exists && params.base_hash != Some(before.hash) {
            return Err(ApiError::invalid(
                "The settings have changed since `baseHash`, or it is missing. Call config.get, and try again.",
            ));
        }
        unredact(&mut patch, &old);
        save(gateway, |root| root.merge(&patch))?;
        let mut changed = Vec::new();
        differences("", &old, &gateway.settings.written()?, &mut changed);
        Ok(view(gateway, changed))
    };
    gateway.blocking(work).await
}
