//! A plugin's own settings. Its secrets are never shown, and are saved only in the keychain.

use std::sync::Arc;

use creel_config::{ApiKey, KeySource};
use creel_plugins::{Manifest, OptionFault, check_options};
use serde_json::{Value, json};

use crate::error::{ApiError, Cause, Result};
use crate::gateway::Gateway;
use crate::handlers::config::{REDACTED, unredact};
use crate::handlers::settings::save;
use crate::protocol::{PluginConfigParams, PluginList};

const SECRET_ENDINGS: [&str; 7] = ["apikey", "api_key", "token", "secret", "password", "authorization", "secretkey"];

/// Calls `visit` with the dotted path of each secret, and the secret or the reference to it.
fn each_secret(manifest: &Manifest, path: &str, value: &mut Value, visit: &mut dyn FnMut(&str, &mut Value)) {
    let schema = path.split('.').fold(&manifest.written["configSchema"], |schema, name| &schema["properties"][name]);
    let is_named = [&manifest.written["uiHints"][path]["sensitive"], &schema["sensitive"], &schema["writeOnly"]]
        .contains(&&Value::Bool(true))
        || SECRET_ENDINGS.iter().any(|ending| path.to_lowercase().ends_with(ending));
    let inner = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    match value {
        _ if value["source"] == "keychain" => visit(path, value),
        Value::String(text) if text.is_empty() || matches!(ApiKey::typed(text), ApiKey::Variable(_)) => {}
        Value::String(text) if is_named || (text.contains("://") && text.contains('@')) => visit(path, value),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, field)| each_secret(manifest, &inner(name), field, visit))
        }
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .for_each(|(at, item)| each_secret(manifest, &inner(&at.to_string()), item, visit)),
        _ => {}
    }
}

pub(super) fn shown(manifest: &Manifest, mut config: Value) -> Value {
    each_secret(manifest, "", &mut config, &mut |_, secret| *secret = REDACTED.into());
    if config.is_null() { json!({}) } else { config }
}

/// Removes from the keychain what `old` refers to and `new` does not.
pub(super) fn forget_secrets(gateway: &Gateway, manifest: &Manifest, mut old: Value, mut new: Value) {
    let (mut kept, own) = (Vec::new(), format!("plugin:{}:", manifest.id));
    each_secret(manifest, "", &mut new, &mut |_, secret| kept.push(secret.clone()));
    each_secret(manifest, "", &mut old, &mut |_, secret| {
        if secret["id"].as_str().is_some_and(|id| id.starts_with(&own)) && !kept.contains(secret) {
            gateway.models.secrets.forget(&secret.clone().into());
        }
    });
}

fn refusal(message: String, fault: OptionFault) -> ApiError {
    let mut refusal = ApiError::invalid(message).because(Cause::InvalidOption);
    refusal.details.iter_mut().for_each(|details| details.option = Some(fault.clone().into()));
    refusal
}

pub async fn configure(
    gateway: Arc<Gateway>,
    PluginConfigParams { id, mut config }: PluginConfigParams,
) -> Result<PluginList> {
    let manifest = super::find(&gateway, &id)?.manifest;
    let work = move |gateway: &Gateway| {
        let old = gateway
            .settings
            .current()
            .plugins
            .entries
            .get(&manifest.id)
            .map(|entry| entry.config.clone())
            .unwrap_or_default();
        let typed = config.clone();
        unredact(&mut config, &old);
        let mut checked = config.clone();
        each_secret(&manifest, "", &mut checked, &mut |_, secret| {
            gateway
                .models
                .secrets
                .reveal(&secret.clone().into())
                .into_iter()
                .for_each(|(text, _)| *secret = text.into())
        });
        check_options(&manifest, checked).map_err(|fault| refusal(fault.in_words(&manifest.id), fault))?;

        let mut homeless = None;
        each_secret(&manifest, "", &mut config, &mut |path, secret| {
            let is_new = typed.pointer(&format!("/{}", path.replace('.', "/"))).is_none_or(|typed| typed != REDACTED);
            let Some(text) = secret.as_str().filter(|_| is_new) else { return };
            let key = gateway.models.secrets.save(&format!("plugin:{}:{path}", manifest.id), text);
            if gateway.models.secrets.reveal(&key).is_ok_and(|(_, source)| source != KeySource::Keychain) {
                gateway.models.secrets.forget(&key);
                homeless = Some(path.to_owned());
            }
            *secret = key.reference().unwrap_or_default();
        });
        if let Some(path) = homeless {
            let problem = "this system has no keychain to keep it in. Put it in an environment variable, and write ${NAME} in its place";
            let fault = OptionFault { path: path.split('.').map(str::to_owned).collect(), problem: problem.into() };
            return Err(refusal(format!("{path} is a secret, and {problem}."), fault));
        }
        save(gateway, |root| root.at(&["plugins", "entries", &manifest.id]).replace("config", &old, &config))?;
        forget_secrets(gateway, &manifest, old, config);
        Ok(())
    };
    let before = gateway.plugins.running();
    gateway.blocking(work).await?;
    // A secret can change while the settings stay as they were.
    let now = gateway.plugins.running();
    let is_stale = now.iter().any(|plugin| plugin.id() == id && before.iter().any(|old| Arc::ptr_eq(old, plugin)));
    Ok(gateway.plugin_list(|other| is_stale && other == id).await)
}
