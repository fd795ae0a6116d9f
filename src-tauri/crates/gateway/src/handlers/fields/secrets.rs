//! Keys in the form: none is shown, and one that is typed goes to the keychain.

use creel_config::ApiKey;
use serde_json::Value;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::handlers::config::{REDACTED, is_secret_name, unredact};
use crate::protocol::KeySource;

/// Stands for a value that is saved and not shown. Sent back, it keeps that value.
const HIDDEN: &str = "(hidden)";

fn names_a_variable(value: &Value) -> bool {
    ApiKey::from(value.clone()).reference().is_some_and(|reference| reference.is_string() && reference == *value)
}

/// A key as the form shows it.
pub(super) fn veiled(written: &Value) -> Value {
    if written.is_null() || names_a_variable(written) { written.clone() } else { HIDDEN.into() }
}

/// Turns the marks in `redacted` into the form's own.
pub(super) fn veil_within(redacted: &mut Value, written: &Value) {
    match redacted {
        _ if *redacted == REDACTED || (written["source"] == "keychain" && written["id"].is_string()) => {
            *redacted = veiled(written)
        }
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| veil_within(field, &written[name])),
        Value::Array(items) => items.iter_mut().enumerate().for_each(|(at, item)| veil_within(item, &written[at])),
        _ => {}
    }
}

fn each_text(path: &str, value: &mut Value, visit: &mut impl FnMut(&str, &mut Value) -> Result<()>) -> Result<()> {
    match value {
        Value::String(_) => visit(path, value),
        Value::Object(fields) => {
            fields.iter_mut().try_for_each(|(name, field)| each_text(&format!("{path}.{name}"), field, visit))
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().try_for_each(|(at, item)| each_text(&format!("{path}.{at}"), item, visit))
        }
        _ => Ok(()),
    }
}

/// A hidden item is known only by its place, so no item may come or go beside it.
fn has_shifted(typed: &Value, written: &Value) -> bool {
    match typed {
        Value::Object(fields) => fields.iter().any(|(name, field)| has_shifted(field, &written[name])),
        Value::Array(items) => items.contains(&HIDDEN.into()) && written.as_array().map(Vec::len) != Some(items.len()),
        _ => false,
    }
}

/// Puts what is saved in the place of each mark.
pub(super) fn unveil(key: &str, typed: &mut Value, written: &Value) -> Result<()> {
    if has_shifted(typed, written) {
        return Err(ApiError::invalid(format!(
            "To add to a list or take from it, type its items in place of {HIDDEN}."
        )));
    }
    let mut marked = Vec::new();
    each_text(key, typed, &mut |path, text| {
        if *text == HIDDEN {
            marked.push(path.to_owned());
            *text = REDACTED.into();
        }
        Ok(())
    })?;
    unredact(typed, written);
    let is_lost = |path: &&String| typed.pointer(&path[key.len()..].replace('.', "/")).is_some_and(Value::is_null);
    let lost =
        |path| Err(ApiError::invalid(format!("Nothing is saved at {path}. Type its value in place of {HIDDEN}.")));
    marked.iter().find(is_lost).map_or(Ok(()), lost)
}

/// The places within a map at which Creel follows a reference to the keychain.
fn takes_a_key(path: &str) -> bool {
    let (parent, name) = path.rsplit_once('.').unwrap_or_default();
    match path.split('.').next() {
        Some("models" | "auth") => name == "apiKey" || (parent.ends_with(".headers") && is_secret_name(name)),
        Some("mcp") => (parent.ends_with(".env") || parent.ends_with(".headers")) && is_secret_name(name),
        Some("plugins") => parent.ends_with(".env") && !parent.contains(".config.") && is_secret_name(name),
        Some("agents") => parent.contains(".cliBackends.") && parent.ends_with(".env") && is_secret_name(name),
        Some("channels") => name == "replyToken",
        _ => false,
    }
}

/// Moves newly typed keys to the keychain. One that would only last until Creel quits is refused.
pub(super) fn keep(gateway: &Gateway, key: &str, is_secret: bool, typed: &mut Value) -> Result<()> {
    each_text(key, typed, &mut |path, text| {
        let ApiKey::Literal(secret) = ApiKey::from(text.clone()) else { return Ok(()) };
        if secret == HIDDEN || secret.contains("${") || !(is_secret || takes_a_key(path)) {
            return Ok(());
        }
        let saved = gateway.models.secrets.save(path, &secret);
        if matches!(gateway.models.secrets.reveal(&saved), Ok((_, KeySource::Memory))) {
            gateway.models.secrets.forget(&saved);
            return Err(ApiError::invalid(format!(
                "There is no keychain here to keep {path} in. Put it in an environment variable, start Creel again, and enter ${{NAME}} with the variable's name."
            )));
        }
        *text = saved.reference().into();
        Ok(())
    })
}
