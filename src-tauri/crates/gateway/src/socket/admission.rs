//! Decides whether a `connect` is let in, and with which scopes.

use creel_session::text::headline;
use subtle::ConstantTimeEq;

use super::device::{Connect, DeviceProof};
use super::listener::Caller;
use super::{PROTOCOL, scopes};
use crate::error::{ApiError, Cause, ErrorCode, Result};
use crate::gateway::Gateway;
use crate::protocol::DeviceInfo;

const SIGNATURE_LIFE_MS: u64 = 120_000;

#[derive(Default)]
pub(super) struct Pass {
    pub scopes: Vec<String>,
    pub device_id: Option<String>,
    pub device_token: Option<String>,
}

pub(super) fn is_token(given: &str, expected: &str) -> bool {
    !expected.is_empty() && bool::from(given.as_bytes().ct_eq(expected.as_bytes()))
}

/// A caller from another host is made to wait, so that guessing is slow.
pub(super) async fn note_wrong_token(caller: Caller) {
    tracing::warn!(from = %caller.ip, "a caller was refused for a missing or wrong token");
    if !caller.is_local {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
}

fn wrong_token() -> ApiError {
    ApiError::invalid("The token is missing or wrong. This gateway's is in gateway.json, in its state folder.")
        .because(Cause::AuthTokenMismatch)
}

pub(super) struct Applicant {
    pub connect: Connect,
    pub caller: Caller,
    /// Of this connection's challenge.
    pub nonce: String,
}

impl Applicant {
    pub fn admit(&self, gateway: &Gateway, token: &str) -> Result<Pass> {
        let connect = &self.connect;
        if !(connect.min_protocol..=connect.max_protocol).contains(&PROTOCOL) {
            return Err(ApiError::invalid(format!("This gateway speaks protocol {PROTOCOL} only."))
                .because(Cause::ProtocolMismatch));
        }
        let has_token = is_token(connect.token(), token);
        let named = connect.scopes.clone().unwrap_or_else(|| scopes::ALL.map(str::to_owned).into());
        let asked = scopes::common(&named, &named);
        match &connect.device {
            Some(proof) => self.admit_device(gateway, proof, has_token, asked),
            None if !has_token => Err(wrong_token()),
            None if !self.caller.is_local => {
                let message = "From another host, a client must also prove a device identity, and be paired.";
                Err(ApiError {
                    code: ErrorCode::NotPaired,
                    ..ApiError::invalid(message).because(Cause::DeviceIdentityRequired)
                })
            }
            None => {
                let is_script = matches!(
                    (&*connect.client.id, &*connect.client.mode),
                    ("", _) | ("gateway-client", "backend") | ("cli", "cli")
                );
                Ok(Pass { scopes: if is_script { asked } else { Vec::new() }, ..Pass::default() })
            }
        }
    }

    fn admit_device(
        &self,
        gateway: &Gateway,
        proof: &DeviceProof,
        has_token: bool,
        asked: Vec<String>,
    ) -> Result<Pass> {
        let (given, known) =
            (self.connect.token(), gateway.paired()?.into_iter().find(|paired| paired.device.device_id == proof.id));
        let is_revoked = known.as_ref().is_some_and(|paired| paired.revoked_at_ms.is_some());
        let known = known.filter(|_| !is_revoked);
        let is_invited = has_token || gateway.has_code(given);
        let own_tokens = [given, self.connect.auth.device_token.as_deref().unwrap_or_default()];
        if !is_invited
            && !known.as_ref().is_some_and(|paired| own_tokens.iter().any(|token| is_token(token, &paired.token)))
        {
            return Err(wrong_token());
        }
        if gateway.clock.now().abs_diff(proof.signed_at) > SIGNATURE_LIFE_MS {
            let message = "The device's signature is over two minutes old. Sign with the challenge's time.";
            return Err(ApiError::invalid(message).because(Cause::DeviceAuthSignatureExpired));
        }
        if proof.nonce != self.nonce || !self.connect.is_signed_by(proof) {
            return Err(ApiError::invalid("The device's signature does not match its key and this challenge.")
                .because(Cause::DeviceAuthInvalid));
        }

        let is_trusted = is_invited && self.caller.is_local && !is_revoked;
        let paired = match known {
            Some(paired) if !is_trusted || asked.iter().all(|scope| scopes::allows(&paired.device.scopes, scope)) => {
                paired
            }
            known if is_trusted => {
                let both = [asked.clone(), known.map(|paired| paired.device.scopes).unwrap_or_default()].concat();
                gateway.pair(self.described(proof, scopes::common(&both, &both)))?
            }
            _ if gateway.devices.rejected.lock().remove(&proof.id) => {
                let refusal = ApiError::invalid("The owner turned this device away. Connect again to ask once more.");
                return Err(ApiError { code: ErrorCode::NotPaired, ..refusal.because(Cause::PairingRejected) });
            }
            _ => {
                let request_id = gateway.request_pairing(self.described(proof, asked));
                let message = format!(
                    "This device is not approved yet. On the gateway's host, run `creel devices approve {request_id}`."
                );
                let mut refusal = ApiError {
                    code: ErrorCode::NotPaired,
                    ..ApiError::invalid(message).because(Cause::PairingRequired)
                };
                refusal.details.iter_mut().for_each(|details| details.request_id = Some(request_id.clone()));
                return Err(refusal);
            }
        };
        gateway.spend_code(given);
        let scopes = scopes::common(&asked, &paired.device.scopes);
        Ok(Pass { scopes, device_id: Some(paired.device.device_id), device_token: Some(paired.token) })
    }

    fn described(&self, proof: &DeviceProof, scopes: Vec<String>) -> DeviceInfo {
        let (client, short) = (&self.connect.client, |text: &str| headline(text, 80));
        DeviceInfo {
            device_id: proof.id.clone(),
            display_name: client.display_name.as_deref().map(short),
            platform: short(&client.platform),
            client_id: short(&client.id),
            scopes,
            remote_ip: self.caller.ip.to_string(),
        }
    }
}
