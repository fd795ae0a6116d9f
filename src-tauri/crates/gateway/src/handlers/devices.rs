use std::sync::Arc;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;
use crate::socket::scopes::common;

/// Of a device's id, so many characters are enough to name it.
const SHORTEST_ID: usize = 8;

pub async fn list(gateway: Arc<Gateway>, _: Empty) -> Result<Devices> {
    let paired = gateway.blocking(Gateway::paired).await?.into_iter().map(|paired| PairedDevice {
        connected: gateway.devices.connected.lock().contains_key(&paired.device.device_id),
        approved_at_ms: paired.approved_at_ms,
        revoked_at_ms: paired.revoked_at_ms,
        device: paired.device,
    });
    Ok(Devices { pending: gateway.pending_devices(), paired: paired.collect() })
}

fn resolved(gateway: &Gateway, request_id: Option<String>, device_id: String, decision: &str) -> PairingResolved {
    tracing::info!(device = device_id, "a device was {decision}");
    let resolved = PairingResolved { request_id, device_id, decision: decision.into() };
    gateway.emit(GatewayEvent::PairingResolved(resolved.clone()));
    resolved
}

pub async fn approve(gateway: Arc<Gateway>, params: PairingParams) -> Result<PairingResolved> {
    let mut device = gateway.take_request(&params.request_id)?.device;
    if let Some(limit) = &params.scopes {
        device.scopes = common(&device.scopes, limit);
    }
    let paired = gateway.blocking(|gateway| gateway.pair(device)).await?;
    Ok(resolved(&gateway, Some(params.request_id), paired.device.device_id, "approved"))
}

pub async fn reject(gateway: Arc<Gateway>, params: PairingParams) -> Result<PairingResolved> {
    let device_id = gateway.take_request(&params.request_id)?.device.device_id;
    gateway.devices.rejected.lock().insert(device_id.clone());
    Ok(resolved(&gateway, Some(params.request_id), device_id, "rejected"))
}

async fn shut_out(gateway: Arc<Gateway>, id: String, forgets: bool) -> Result<PairingResolved> {
    let work = move |gateway: &Gateway| {
        gateway.change_paired(|paired| {
            let named =
                (0..paired.len()).filter(|&at| id.len() >= SHORTEST_ID && paired[at].device.device_id.starts_with(&id));
            let [at] = named.collect::<Vec<_>>()[..] else {
                return Err(ApiError::invalid("No one device has that id. `creel devices` lists them."));
            };
            paired[at].revoked_at_ms = Some(gateway.clock.now());
            Ok(if forgets { paired.remove(at) } else { paired[at].clone() }.device.device_id)
        })
    };
    Ok(resolved(&gateway, None, gateway.blocking(work).await?, "revoked"))
}

pub async fn revoke(gateway: Arc<Gateway>, params: DeviceParams) -> Result<PairingResolved> {
    shut_out(gateway, params.device_id, false).await
}

pub async fn remove(gateway: Arc<Gateway>, params: DeviceParams) -> Result<PairingResolved> {
    shut_out(gateway, params.device_id, true).await
}

pub async fn web_link(gateway: Arc<Gateway>, _: Empty) -> Result<WebLink> {
    let url = gateway
        .url
        .get()
        .ok_or_else(|| ApiError::unavailable("No gateway is running. Open the app, or start `creel gateway run`."))?;
    Ok(WebLink { url: format!("{}/#token={}", url.replacen("ws", "http", 1), gateway.new_code()) })
}
