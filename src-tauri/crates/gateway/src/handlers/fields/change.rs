//! A new value for one field: checking it, and writing it.

use creel_config::{ConfigError, Editor, Settings};
use serde_json::Value;

use super::catalogue::{self, PREFIX};
use super::{UNSET, at, secrets};
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::{FieldKind, SettingField};

const MODEL: &str = "agents.defaults.model.";

pub(super) struct Change {
    pub field: SettingField,
    /// Null removes the key.
    value: Value,
    /// `model` may be a plain name, which becoming an object must not lose.
    primary: Option<String>,
}

pub(super) fn field_named(key: &str) -> Result<SettingField> {
    let is_named = |field: &SettingField| field.key == key || field.key.strip_prefix(PREFIX) == Some(key);
    let unknown = || ApiError::invalid(format!("There is no setting {key}. `creel config` lists them."));
    catalogue::fields().into_iter().find(is_named).ok_or_else(unknown)
}

/// What the file tolerates, because OpenClaw may have written it, and nobody means to type.
fn slip(field: &SettingField, value: &Value) -> Option<String> {
    let is_open = field.key == "plugins.slots.contextEngine" || field.key.ends_with("thinkingDefault");
    match field.kind {
        _ if value.is_null() => None,
        FieldKind::Choice if !is_open && !field.choices.iter().any(|choice| value == choice) => {
            Some(format!("Expected one of {}.", field.choices.join(", ")))
        }
        FieldKind::Number
            if field.key.ends_with("Ratio") && value.as_f64().is_some_and(|share| !(0.0..=1.0).contains(&share)) =>
        {
            Some("Expected a share from 0 to 1, such as 0.5.".into())
        }
        _ => None,
    }
}

/// The value of a `json` field may come as text.
pub(super) fn read(field: &SettingField, typed: Value) -> Result<Value> {
    let value = match typed.as_str() {
        Some(text) if field.kind == FieldKind::Json => creel_config::parse_value(text).map_err(ApiError::invalid)?,
        Some(UNSET) if field.key == "session.dmScope" => Value::Null,
        _ => typed,
    };
    slip(field, &value).map_or(Ok(value), |slip| Err(ApiError::invalid(slip)))
}

impl Change {
    pub fn new(gateway: &Gateway, field: &SettingField, mut value: Value) -> Result<Self> {
        if matches!(field.kind, FieldKind::Json | FieldKind::Secret) {
            secrets::unveil(
                &field.key,
                &mut value,
                at(&gateway.settings.written()?, &field.key).unwrap_or(&Value::Null),
            )?;
        }
        let settings = gateway.settings.current();
        let primary = settings.agents.defaults.model.as_ref().and_then(|model| model.primary());
        let primary = primary.filter(|_| field.key.starts_with(MODEL)).map(str::to_owned);
        Ok(Self { field: field.clone(), value, primary })
    }

    pub fn apply(&self, root: &Editor) {
        let path: Vec<_> = self.field.key.split('.').collect();
        let (name, parents) = path.split_last().unwrap_or((&"", &[]));
        self.primary.iter().for_each(|primary| root.at(parents).assign("primary", &primary.as_str().into()));
        if self.value.is_null() { root.remove(&path) } else { root.at(parents).assign(name, &self.value) }
    }

    /// The settings as they would be. Nothing is saved.
    pub fn rehearse(&self, gateway: &Gateway) -> Result<Settings> {
        gateway.settings.rehearse(|root| self.apply(root)).map_err(|error| match error {
            ConfigError::Value { key, cause } => {
                let wish = cause.rsplit_once("expected ").map(|(_, wanted)| format!("Expected {wanted}"));
                let place = key.strip_prefix(&self.field.key).filter(|_| self.field.kind == FieldKind::Json);
                let place = place.map(|place| place.trim_start_matches('.')).filter(|place| !place.is_empty());
                let place = place.map(|place| format!("At {place}: ")).unwrap_or_default();
                ApiError::invalid(format!("{place}{}.", wish.unwrap_or(cause)))
            }
            other => other.into(),
        })
    }
}
