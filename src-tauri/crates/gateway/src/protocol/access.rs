//! Devices and their pairing, the log, and the settings file as a whole.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

/// What a device says about itself. Only its id is proven.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct DeviceInfo {
    pub device_id: String,
    pub display_name: Option<String>,
    pub platform: String,
    pub client_id: String,
    /// Asked for while it waits, and granted once it is paired.
    pub scopes: Vec<String>,
    pub remote_ip: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PairingRequest {
    pub request_id: String,
    pub ts: i64,
    #[serde(flatten)]
    pub device: DeviceInfo,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct PairedDevice {
    pub approved_at_ms: i64,
    /// It is refused until it is approved again.
    pub revoked_at_ms: Option<i64>,
    pub connected: bool,
    #[serde(flatten)]
    pub device: DeviceInfo,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Devices {
    pub pending: Vec<PairingRequest>,
    pub paired: Vec<PairedDevice>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct PairingParams {
    pub request_id: String,
    /// On approval: fewer scopes than it asked for.
    pub scopes: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct DeviceParams {
    pub device_id: String,
}

/// `decision` is `approved`, `rejected` or `revoked`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct PairingResolved {
    pub request_id: Option<String>,
    pub device_id: String,
    pub decision: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WebLink {
    /// Opens the gateway's page on its own host. The token is in it, so it works once and for five minutes.
    pub url: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct LogParams {
    /// From the last answer. The end of the log if absent.
    pub cursor: Option<u64>,
    /// Lines; 500 if absent.
    pub limit: Option<usize>,
    pub max_bytes: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LogTail {
    pub file: String,
    pub cursor: u64,
    pub size: u64,
    /// Each is a JSON object.
    pub lines: Vec<String>,
    /// Lines before these were left out.
    pub truncated: bool,
    /// The log has started a new file since `cursor`.
    pub reset: bool,
}

/// Secrets read `__OPENCLAW_REDACTED__`, and `raw` has no comments.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ConfigView {
    pub ok: bool,
    pub path: String,
    pub exists: bool,
    pub valid: bool,
    pub config: Value,
    pub raw: String,
    pub hash: String,
    /// By the patch that this answers.
    pub changed_paths: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ConfigPatchParams {
    /// A JSON merge patch, as text. Lists whose items have an `id` merge by it.
    pub raw: String,
    /// From `config.get`.
    pub base_hash: Option<String>,
}
