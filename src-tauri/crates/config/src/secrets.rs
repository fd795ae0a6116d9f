//! API keys. The ones that Creel saves go to the OS keychain, never to a file.

use std::collections::HashMap;
use std::fmt;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::error::ConfigError;

const KEYCHAIN_SERVICE: &str = "Creel";

/// What the settings say about a key.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub enum ApiKey {
    Literal(String),
    Variable(String),
    Keychain(String),
    Unsupported,
}

impl From<Value> for ApiKey {
    fn from(value: Value) -> Self {
        match (value.as_str(), value["source"].as_str(), value["id"].as_str()) {
            (Some(text), ..) => Self::typed(text),
            (_, Some("env"), Some(name)) => Self::Variable(name.into()),
            (_, Some("keychain"), Some(id)) => Self::Keychain(id.into()),
            _ => Self::Unsupported,
        }
    }
}

impl ApiKey {
    /// `${NAME}` and `$NAME` name a variable; anything else is the key itself.
    pub fn typed(text: &str) -> Self {
        let text = text.trim();
        let name = text.strip_prefix('$').map(|name| name.trim_start_matches('{').trim_end_matches('}'));
        match name.filter(|name| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')) {
            Some(name) => Self::Variable(name.into()),
            None => Self::Literal(text.into()),
        }
    }

    /// How the settings refer to it. A literal key has no such form, and is never written.
    pub fn reference(&self) -> Option<Value> {
        match self {
            Self::Variable(name) => Some(format!("${{{name}}}").into()),
            Self::Keychain(id) => Some(json!({"source": "keychain", "id": id})),
            Self::Literal(_) | Self::Unsupported => None,
        }
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ApiKey({:?})", self.reference())
    }
}

/// `memory`: there is no keychain, so the key lasts until Creel quits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum KeySource {
    None,
    Keychain,
    Environment,
    Settings,
    Memory,
    Missing,
}

/// Calls may block while the keychain asks the user. Each key is fetched from it once.
#[derive(Default)]
pub struct Secrets(Mutex<HashMap<String, (String, KeySource)>>);

impl Secrets {
    pub fn reveal(&self, key: &ApiKey) -> Result<(String, KeySource), ConfigError> {
        match key {
            ApiKey::Literal(key) => Ok((key.clone(), KeySource::Settings)),
            ApiKey::Variable(name) => match std::env::var(name) {
                Ok(key) if !key.trim().is_empty() => Ok((key.trim().into(), KeySource::Environment)),
                _ => Err(ConfigError::MissingVariable(name.clone())),
            },
            ApiKey::Keychain(id) => {
                if let Some(known) = self.0.lock().get(id) {
                    return Ok(known.clone());
                }
                let key = keyring::Entry::new(KEYCHAIN_SERVICE, id).and_then(|entry| entry.get_password());
                let key = key.map_err(|_| ConfigError::MissingKey("the system keychain does not have it".into()))?;
                self.0.lock().insert(id.clone(), (key.clone(), KeySource::Keychain));
                Ok((key, KeySource::Keychain))
            }
            ApiKey::Unsupported => Err(ConfigError::MissingKey("only env and keychain sources are supported".into())),
        }
    }

    /// Never asks the keychain.
    pub fn source_if_known(&self, key: &ApiKey) -> Option<KeySource> {
        let ApiKey::Keychain(id) = key else { return None };
        self.0.lock().get(id).map(|(_, source)| *source)
    }

    pub fn forget(&self, key: &ApiKey) {
        if let ApiKey::Keychain(id) = key {
            self.0.lock().remove(id);
            _ = keyring::Entry::new(KEYCHAIN_SERVICE, id).and_then(|entry| entry.delete_credential());
        }
    }

    pub fn save(&self, id: &str, key: &str) -> ApiKey {
        let saved = keyring::Entry::new(KEYCHAIN_SERVICE, id).and_then(|entry| entry.set_password(key));
        let source = if saved.is_ok() { KeySource::Keychain } else { KeySource::Memory };
        self.0.lock().insert(id.into(), (key.into(), source));
        ApiKey::Keychain(id.into())
    }
}
