//! Which devices may connect, and which wait for the owner's yes.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use creel_config::private;
use creel_session::new_id;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

const FILE_NAME: &str = "devices.json";
const MAX_PENDING: usize = 32;
/// For a request that its device does not renew, and for a link's code.
const LIFE_MS: i64 = 300_000;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Paired {
    #[serde(flatten)]
    pub device: DeviceInfo,
    pub approved_at_ms: i64,
    pub revoked_at_ms: Option<i64>,
    /// It opens nothing without the device's own key.
    pub token: String,
}

#[derive(Default)]
pub(crate) struct Registry {
    /// Held while the file is read and written.
    file: Mutex<()>,
    pending: Mutex<Vec<PairingRequest>>,
    /// Devices that have not yet been told that they were turned away.
    pub rejected: Mutex<HashSet<String>>,
    /// One-time codes, and when each was made.
    codes: Mutex<HashMap<String, i64>>,
    /// By device: how many connections it has.
    pub connected: Mutex<HashMap<String, usize>>,
}

impl Gateway {
    fn devices_path(&self) -> PathBuf {
        self.stores.state_dir().join(FILE_NAME)
    }

    fn unusable(&self, cause: impl std::fmt::Display) -> ApiError {
        ApiError::unavailable(format!(
            "{} cannot be used ({cause}). Remove it, and pair the devices again.",
            self.devices_path().display()
        ))
    }

    pub(crate) fn paired(&self) -> Result<Vec<Paired>> {
        match std::fs::read(self.devices_path()) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
            read => serde_json::from_slice(&read.map_err(|error| self.unusable(error))?)
                .map_err(|_| self.unusable("it is damaged")),
        }
    }

    pub(crate) fn change_paired<T>(&self, change: impl FnOnce(&mut Vec<Paired>) -> Result<T>) -> Result<T> {
        let _only = self.devices.file.lock();
        let mut paired = self.paired()?;
        let result = change(&mut paired)?;
        private::write(&self.devices_path(), &serde_json::to_vec_pretty(&paired)?)
            .map_err(|error| self.unusable(error))?;
        Ok(result)
    }

    pub(crate) fn pair(&self, device: DeviceInfo) -> Result<Paired> {
        self.change_paired(|paired| {
            let old = paired.extract_if(.., |known| known.device.device_id == device.device_id).next();
            let token = old.filter(|old| old.revoked_at_ms.is_none()).map_or_else(new_id, |old| old.token);
            let new = Paired { device, approved_at_ms: self.clock.now(), revoked_at_ms: None, token };
            paired.push(new.clone());
            Ok(new)
        })
    }

    pub(crate) fn pending_devices(&self) -> Vec<PairingRequest> {
        let (mut pending, now) = (self.devices.pending.lock(), self.clock.now());
        pending.retain(|request| now - request.ts < LIFE_MS);
        pending.clone()
    }

    /// Returns the request's id. It stays the same only while the device asks for the same, so that
    /// an approval grants what the owner saw.
    pub(crate) fn request_pairing(&self, device: DeviceInfo) -> String {
        let (mut pending, ts) = (self.devices.pending.lock(), self.clock.now());
        let old = pending.extract_if(.., |request| request.device.device_id == device.device_id).next();
        let known =
            old.filter(|old| old.device.scopes == device.scopes && ts - old.ts < LIFE_MS).map(|old| old.request_id);
        let request = PairingRequest { request_id: known.clone().unwrap_or_else(new_id), ts, device };
        if known.is_none() {
            tracing::info!(
                from = request.device.remote_ip,
                "a device asks to be paired: `creel devices approve {}`",
                request.request_id
            );
            self.emit(GatewayEvent::PairingRequested(request.clone()));
        }
        pending.push(request.clone());
        let excess = pending.len().saturating_sub(MAX_PENDING);
        pending.drain(..excess);
        request.request_id
    }

    pub(crate) fn take_request(&self, request_id: &str) -> Result<PairingRequest> {
        self.pending_devices();
        let request = self.devices.pending.lock().extract_if(.., |request| request.request_id == request_id).next();
        request.ok_or_else(|| ApiError::invalid("No such request is waiting. `creel devices` lists those that are."))
    }

    pub(crate) fn new_code(&self) -> String {
        let (code, now, mut codes) = (new_id(), self.clock.now(), self.devices.codes.lock());
        codes.retain(|_, made| now - *made < LIFE_MS);
        codes.insert(code.clone(), now);
        code
    }

    pub(crate) fn has_code(&self, code: &str) -> bool {
        self.devices.codes.lock().get(code).is_some_and(|made| self.clock.now() - made < LIFE_MS)
    }

    pub(crate) fn spend_code(&self, code: &str) {
        self.devices.codes.lock().remove(code);
    }
}
