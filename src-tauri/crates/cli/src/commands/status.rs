use creel_gateway::protocol::{AgentList, SessionRow, Status};
use creel_gateway::remote::Product;
use creel_gateway::{Connection, Empty, methods};
use creel_session::text::grouped;
use indicatif::DecimalBytes;

use super::Result;
use super::sessions::meter;
use crate::output::{Output, counted, local_time, table};

/// In the shape of OpenClaw's command.
#[derive(serde::Serialize)]
struct Shown {
    #[serde(flatten)]
    status: Status,
    agents: AgentList,
    os: serde_json::Value,
}

pub async fn show(door: &Connection, output: Output) -> Result {
    let (status, agents) =
        (door.call::<methods::Status>(Empty {}).await?, door.call::<methods::AgentsList>(Empty {}).await?);
    let os = serde_json::json!({"platform": std::env::consts::OS, "arch": std::env::consts::ARCH});
    output.result(&Shown { status, agents, os }, |shown| words(&shown.status, door));
    Ok(())
}

fn words(status: &Status, door: &Connection) -> String {
    let product = door.remote_host().map_or(Product::Creel, |host| host.product);
    let size = if door.lacks("status#sizes").is_some() {
        String::new()
    } else {
        format!(", {}", DecimalBytes(status.store_bytes))
    };
    let defaults = &status.sessions.defaults;
    let model = match defaults.model_provider.as_ref().zip(defaults.model.as_ref()) {
        Some((provider, id)) => format!("{provider}/{id}, {} tokens", grouped(defaults.context_tokens)),
        None => "none; connect one with `creel models connect`".into(),
    };
    let mut lines = vec![
        [format!("{product:?}"), status.runtime_version.clone()],
        ["State".into(), status.state_dir.clone()],
        ["Gateway".into(), status.gateway.url.as_ref().map_or("not running".into(), |url| format!("running at {url}"))],
        ["Model".into(), model],
        ["Store".into(), counted(status.sessions.count, "chat") + &size],
    ];
    lines.extend(
        status
            .sessions
            .notable
            .fullest
            .first()
            .map(|row| ["Fullest".into(), format!("{}  {}", meter(row).trim_start(), row.title)]),
    );
    if let Some(SessionRow { compacted_at: Some(at), title, .. }) = &status.sessions.notable.last_compacted {
        lines.push(["Compacted".into(), format!("{}  {title}", local_time(*at))]);
    }
    lines.extend(
        status
            .following
            .iter()
            .map(|follow| ["Following".into(), follow.problem.clone().unwrap_or(follow.from.clone())]),
    );
    lines.extend(status.gateway.tls_fingerprint.iter().map(|fingerprint| ["Certificate".into(), fingerprint.clone()]));
    lines.extend(status.problems.iter().map(|problem| ["Problem".into(), problem.clone()]));
    table(&lines)
}
