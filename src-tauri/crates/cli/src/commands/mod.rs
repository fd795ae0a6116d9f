mod config;
mod doctor;
mod gateway;
mod history;
mod import;
mod models;
mod report;
mod sessions;
mod status;
mod turns;

use std::path::Path;

use creel_gateway::{ApiError, Connection};

use crate::args::{Backups, Command, DoctorMode, Gateway, Models, SessionsAction};
use crate::output::Output;

type Result<T = ()> = std::result::Result<T, ApiError>;

pub async fn run(state_dir: &Path, command: Command, output: Output) -> Result {
    if let Command::Gateway(Gateway::Run { port, token }) = command {
        return gateway::serve(state_dir, port, token).await;
    }
    let door = match command.is_long_lived() {
        true => Connection::host(state_dir).await?,
        false => Connection::open(state_dir, writes(&command)).await?,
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
        Command::Sessions(sessions) => {
            matches!(sessions.action, Some(SessionsAction::Send { .. } | SessionsAction::Compact { .. }))
        }
        Command::Gateway(Gateway::Call { method, .. }) => creel_gateway::writes(method),
        _ => false,
    }
}

async fn dispatch(door: &Connection, command: Command, output: Output) -> Result {
    match command {
        Command::Config { action } => config::run(door, action, output).await,
        Command::Status => status::show(door, output).await,
        Command::Import(import) => import::run(door, import, output).await,
        Command::Export(export) => doctor::export(door, export, output).await,
        Command::Backup(action) => doctor::backup(door, action, output).await,
        Command::Doctor(doctor) => doctor::run(door, doctor, output).await,
        Command::Models(action) => models::run(door, action, output).await,
        Command::Gateway(Gateway::Call { method, params }) => gateway::call(door, &method, &params).await,
        Command::Gateway(Gateway::Run { .. }) => Ok(()),
        Command::Sessions(sessions) => match sessions.action.unwrap_or(SessionsAction::List(sessions.list)) {
            SessionsAction::List(list) => sessions::list(door, list, output).await,
            SessionsAction::Search { words, limit, agent } => {
                sessions::search(door, words.join(" "), limit, agent, output).await
            }
            SessionsAction::Cleanup { dry_run, agents } => sessions::cleanup(door, dry_run, agents, output).await,
            SessionsAction::History { key, session_id } => history::show(door, key, session_id, output).await,
            SessionsAction::Send { key, message } => turns::send(door, key, message, output).await,
            SessionsAction::Compact { key, keep_recent, instructions } => {
                turns::compact(door, key, keep_recent, instructions, output).await
            }
        },
    }
}
