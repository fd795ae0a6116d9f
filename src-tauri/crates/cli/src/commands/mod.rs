mod agents;
mod chat;
mod cleanup;
mod config;
mod connections;
mod context;
mod cron;
mod devices;
mod doctor;
mod gateway;
mod history;
mod import;
mod inbound;
mod logs;
mod marks;
mod mcp;
mod mcp_servers;
mod models;
mod moves;
mod overview;
mod plugins;
mod remote;
mod removal;
mod report;
mod runners;
mod sessions;
mod status;
mod turns;

use std::path::Path;
use std::time::Duration;

use creel_gateway::{ApiError, Connection, Listen};

use crate::args::*;
use crate::output::Output;

type Result<T = ()> = std::result::Result<T, ApiError>;

pub async fn run(state_dir: &Path, reach: Reach, command: Command, output: Output) -> Result {
    if let Command::Connections { action } = command {
        return connections::run(state_dir, action.unwrap_or(ConnectionsAction::List), reach, output).await;
    }
    if let Some(door) = remote::open(state_dir, reach, &command).await? {
        return dispatch(&door, command, output).await;
    }
    if let Command::Gateway(Gateway::Run { port, token, bind }) = command {
        return gateway::serve(state_dir, Listen { port, token, bind }).await;
    }
    let door = match &command {
        _ if command.is_long_lived() => Connection::host(state_dir).await?,
        Command::Sessions(Sessions { action: Some(SessionsAction::Cleanup(cleanup)), .. })
            if cleanup.store.is_some() || cleanup.dry_run =>
        {
            // A gateway that answers knows which chats are running. None is needed.
            let asked = tokio::time::timeout(
                Duration::from_secs(u64::from(cleanup.store.is_none())),
                Connection::open(state_dir, false),
            );
            asked.await.ok().and_then(|door| door.ok()).unwrap_or_else(|| Connection::local(state_dir))
        }
        // These outlast any one gateway.
        Command::Mcp(Mcp { action: None, .. }) | Command::Logs(_) => Connection::local(state_dir),
        _ => Connection::open(state_dir, writes(&command)).await?,
    };
    let result = dispatch(&door, command, output).await;
    door.close().await;
    result
}

/// A running gateway has another working directory.
fn absolute(path: String) -> String {
    let absolute = std::path::absolute(&path).ok().filter(|_| !path.starts_with('~'));
    absolute.map_or(path, |path| path.to_string_lossy().into())
}

/// A word that the arguments have checked, as the protocol's type for it.
fn choice<T: serde::de::DeserializeOwned>(word: Option<String>) -> Option<T> {
    serde_json::from_value(word?.into()).ok()
}

fn writes(command: &Command) -> bool {
    match command {
        Command::Models(Models::List) => false,
        Command::Models(_) | Command::Config { action: Some(_) } | Command::Backup(Backups::Restore { .. }) => true,
        Command::Import(import) => !import.dry_run,
        Command::Doctor(doctor) => match doctor.session_sqlite {
            Some(DoctorMode::Inspect | DoctorMode::DryRun | DoctorMode::Validate) => false,
            Some(_) => !doctor.dry_run,
            None => doctor.fix || doctor.rebuild_index,
        },
        Command::Sessions(Sessions { action: Some(action), .. }) => match action {
            SessionsAction::Send { .. }
            | SessionsAction::Compact { .. }
            | SessionsAction::Cleanup(_)
            | SessionsAction::Mark(_) => true,
            SessionsAction::Move(action) => {
                !matches!(action, Move::Earlier { .. } | Move::Branches { switch: None, .. })
            }
            SessionsAction::Context(action) => action.writes(),
            SessionsAction::Removal(action) => !matches!(action, Removal::Removed { .. }),
            _ => false,
        },
        Command::Agents { action } => !matches!(action, None | Some(AgentsAction::List)),
        Command::Cron { action } => {
            !matches!(action, None | Some(CronAction::List | CronAction::Status | CronAction::Runs { .. }))
        }
        Command::Devices { action } => !matches!(action, None | Some(DevicesAction::List)),
        Command::Plugins { action } => action.as_ref().is_some_and(PluginsAction::writes),
        Command::Embeddings { action } => action.is_some(),
        Command::Runners { action } => matches!(action, Some(RunnersAction::Use { .. })),
        Command::Codex { action } => matches!(action, Some(CodexAction::Pin { .. } | CodexAction::Unpin { .. })),
        Command::Mcp(Mcp { action: Some(action), .. }) => action.writes(),
        Command::Inbound(_) | Command::Wake { .. } => true,
        Command::Gateway(Gateway::Call { method, .. }) => creel_gateway::writes(method),
        _ => false,
    }
}

async fn dispatch(door: &Connection, command: Command, output: Output) -> Result {
    match command {
        Command::Config { action } => config::run(door, action, output).await,
        Command::Agents { action } => agents::run(door, action.unwrap_or(AgentsAction::List), output).await,
        Command::Cron { action } => cron::run(door, action.unwrap_or(CronAction::List), output).await,
        Command::Inbound(message) => inbound::hand_over(door, message, output).await,
        Command::Wake { text, later, agent } => inbound::wake(door, text, later, agent, output).await,
        Command::Embeddings { action } => context::embeddings(door, action, output).await,
        Command::Plugins { action } => plugins::run(door, action.unwrap_or(PluginsAction::List), output).await,
        Command::Runners { action } => runners::run(door, action.unwrap_or(RunnersAction::List), output).await,
        Command::Codex { action } => runners::codex(door, action.unwrap_or(CodexAction::Status), output).await,
        Command::Storage => cleanup::usage(door, output).await,
        Command::Chat { key } => chat::run(door, key, output).await,
        Command::Devices { action } => devices::run(door, action.unwrap_or(DevicesAction::List), output).await,
        Command::Dashboard => devices::dashboard(door, output).await,
        Command::Logs(args) => logs::show(door, args, output).await,
        Command::Mcp(Mcp { action: None, agent }) => mcp::serve(door, agent).await,
        Command::Mcp(Mcp { action: Some(action), .. }) => mcp_servers::run(door, action, output).await,
        Command::Status => status::show(door, output).await,
        Command::Overview { days } => overview::show(door, days, output).await,
        Command::Import(import) => import::run(door, import, output).await,
        Command::Export(export) => doctor::export(door, export, output).await,
        Command::Backup(action) => doctor::backup(door, action, output).await,
        Command::Doctor(doctor) => doctor::run(door, doctor, output).await,
        Command::Models(action) => models::run(door, action, output).await,
        Command::Gateway(Gateway::Call { method, params }) => gateway::call(door, &method, &params).await,
        Command::Gateway(Gateway::Run { .. }) | Command::Completions { .. } | Command::Connections { .. } => Ok(()),
        Command::Sessions(sessions) => match sessions.action.unwrap_or(SessionsAction::List(sessions.list)) {
            SessionsAction::List(list) => sessions::list(door, list, output).await,
            SessionsAction::Search { words, limit, agent } => {
                sessions::search(door, words.join(" "), limit, agent, output).await
            }
            SessionsAction::Cleanup(args) => cleanup::run(door, args, output).await,
            SessionsAction::Context(action) => context::run(door, action, output).await,
            SessionsAction::Mark(action) => marks::run(door, action, output).await,
            SessionsAction::Move(action) => moves::run(door, action, output).await,
            SessionsAction::Removal(action) => removal::run(door, action, output).await,
            SessionsAction::History { key, session_id } => history::show(door, key, session_id, output).await,
            SessionsAction::Send { key, message } => turns::send(door, key, message, output).await,
            SessionsAction::Compact { key, keep_recent, max_lines, instructions } => {
                turns::compact(door, key, keep_recent, max_lines, instructions, output).await
            }
        },
    }
}
