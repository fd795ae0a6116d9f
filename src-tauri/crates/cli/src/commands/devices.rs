use creel_gateway::protocol::*;
use creel_gateway::{Connection, methods};

use super::Result;
use crate::args::DevicesAction;
use crate::output::{Output, local_time, table};

pub async fn run(door: &Connection, action: DevicesAction, output: Output) -> Result {
    let done = match action {
        DevicesAction::List => {
            output.result(&door.call::<methods::DevicesList>(Empty {}).await?, listed);
            return Ok(());
        }
        DevicesAction::Approve { request_id, read_only } => {
            let scopes = read_only.then(|| vec!["operator.read".into()]);
            door.call::<methods::DeviceApprove>(PairingParams { request_id, scopes }).await
        }
        DevicesAction::Reject { request_id } => {
            door.call::<methods::DeviceReject>(PairingParams { request_id, scopes: None }).await
        }
        DevicesAction::Revoke { device_id } => door.call::<methods::DeviceRevoke>(DeviceParams { device_id }).await,
        DevicesAction::Remove { device_id } => door.call::<methods::DeviceRemove>(DeviceParams { device_id }).await,
    }?;
    output.result(&done, |done| format!("The device {:.16} is {}.", done.device_id, done.decision));
    Ok(())
}

fn listed(devices: &Devices) -> String {
    let line = |device: &DeviceInfo, state: String| {
        let name =
            device.display_name.clone().unwrap_or_else(|| format!("{} on {}", device.client_id, device.platform));
        [
            format!("{:.16}", device.device_id),
            name,
            device.remote_ip.clone(),
            device.scopes.join(",").replace("operator.", ""),
            state,
        ]
    };
    let waiting = devices
        .pending
        .iter()
        .map(|request| line(&request.device, format!("waits: creel devices approve {}", request.request_id)));
    let paired = devices.paired.iter().map(|paired| match (paired.revoked_at_ms, paired.connected) {
        (Some(at), _) => line(&paired.device, format!("revoked {}", local_time(at))),
        (_, true) => line(&paired.device, "connected".into()),
        _ => line(&paired.device, format!("paired {}", local_time(paired.approved_at_ms))),
    });
    let lines: Vec<_> = [["DEVICE", "NAME", "FROM", "SCOPES", "STATE"].map(String::from)]
        .into_iter()
        .chain(waiting)
        .chain(paired)
        .collect();
    if lines.len() == 1 { "No device is paired, and none waits.".into() } else { table(&lines) }
}

pub async fn dashboard(door: &Connection, output: Output) -> Result {
    let mut link = door.call::<methods::WebLink>(Empty {}).await?;
    // The host knows only its own name for itself, which here would be this computer.
    if let Some((host, (_, code))) = door.remote_host().zip(link.url.split_once('#')) {
        link.url = format!("{}/#{code}", host.url.replacen("ws", "http", 1).trim_end_matches('/'));
    }
    output.result(&link, |link| link.url.clone());
    Ok(())
}
