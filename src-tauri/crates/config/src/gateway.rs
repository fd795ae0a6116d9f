//! The settings under `gateway`: where it listens, and for whom.

use serde::Deserialize;

use crate::compaction::Switch;
use crate::secrets::ApiKey;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Gateway {
    pub port: Option<u16>,
    /// Anything but `lan` is loopback.
    pub bind: Option<String>,
    pub auth: Auth,
    pub tls: Tls,
    pub control_ui: ControlUi,
    pub http: Http,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Auth {
    pub token: Option<ApiKey>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tls {
    pub enabled: bool,
    pub cert_path: Option<String>,
    pub key_path: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ControlUi {
    pub allowed_origins: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Http {
    pub endpoints: Endpoints,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Endpoints {
    pub chat_completions: Switch,
}
