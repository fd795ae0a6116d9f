//! A device proves who it is by signing the connection's challenge with its Ed25519 key.

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::signature::{ED25519, UnparsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

/// The parameters of `connect`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Connect {
    pub min_protocol: u32,
    pub max_protocol: u32,
    pub client: ClientInfo,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scopes: Option<Vec<String>>,
    pub caps: Vec<String>,
    pub auth: Credentials,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<DeviceProof>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClientInfo {
    pub id: String,
    pub mode: String,
    pub version: String,
    pub platform: String,
    pub display_name: Option<String>,
    pub device_family: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Credentials {
    pub token: Option<String>,
    pub device_token: Option<String>,
}

/// The key and the signature are in unpadded base64url.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DeviceProof {
    pub id: String,
    pub public_key: String,
    pub signature: String,
    pub signed_at: i64,
    pub nonce: String,
}

/// In lower-case hex. It names a device by its raw public key, and a certificate by its DER.
pub(crate) fn fingerprint(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

impl Connect {
    pub fn token(&self) -> &str {
        self.auth.token.as_deref().or(self.auth.device_token.as_deref()).unwrap_or_default()
    }

    /// What `device` signs. Version 2, which browsers' clients send, stops after the nonce.
    pub fn signed_text(&self, version: u8, device: &DeviceProof) -> String {
        let (ClientInfo { id, mode, platform, device_family, .. }, DeviceProof { signed_at, nonce, .. }) =
            (&self.client, device);
        let (role, scopes) =
            (self.role.as_deref().unwrap_or("operator"), self.scopes.as_deref().unwrap_or_default().join(","));
        let text = format!("v{version}|{}|{id}|{mode}|{role}|{scopes}|{signed_at}|{}|{nonce}", device.id, self.token());
        let folded = |text: &str| text.trim().to_ascii_lowercase();
        if version < 3 {
            text
        } else {
            format!("{text}|{}|{}", folded(platform), folded(device_family.as_deref().unwrap_or_default()))
        }
    }

    pub fn is_signed_by(&self, device: &DeviceProof) -> bool {
        let decoded = |text: &str| URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).unwrap_or_default();
        let (key, signature) = (decoded(&device.public_key), decoded(&device.signature));
        let verifies = |version| {
            UnparsedPublicKey::new(&ED25519, &key)
                .verify(self.signed_text(version, device).as_bytes(), &signature)
                .is_ok()
        };
        fingerprint(&key) == device.id && [3, 2].into_iter().any(verifies)
    }
}
