//! The method table and its events. The window, the socket and the CLI are thin doors to it.

mod approvals;
mod chat_settings;
mod commands;
mod connection;
mod devices;
mod doctor;
mod error;
mod follow;
mod forks;
mod gateway;
mod handlers;
mod lanes;
mod last_lists;
mod log;
mod maintenance;
mod mcp;
mod messages;
mod models;
mod onlooker;
mod outbound;
mod ownership;
mod plugins;
pub mod protocol;
pub mod remote;
mod rows;
mod runners;
mod runs;
mod schedule;
mod serving;
mod socket;
mod subagents;
mod submit;
mod table;
mod toolboxes;
mod wake;

use std::path::PathBuf;

pub use connection::{Connection, Events};
pub use error::{ApiError, Cause, ErrorCode};
pub use log::log_to_stderr;
pub use protocol::{Empty, GatewayEvent};
pub use serving::Listen;
#[cfg(any(test, fuzzing))]
pub use socket::fuzz;
pub use socket::serve_pages;
pub use table::{Method, methods, typescript, writes};

/// The flag, else `CREEL_STATE_DIR`, else `~/.creel`.
pub fn state_dir(flag: Option<PathBuf>) -> Result<PathBuf, ApiError> {
    let from_environment = || std::env::var_os("CREEL_STATE_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let dir = flag.or_else(from_environment).unwrap_or_else(|| "~/.creel".into());
    let unplaced = || ApiError::invalid("There is no home folder for Creel's state. Pass --state-dir.");
    let dir = match dir.strip_prefix("~") {
        Ok(rest) => std::env::home_dir().ok_or_else(unplaced)?.join(rest),
        Err(_) => dir,
    };
    if dir.is_file() {
        return Err(ApiError::invalid(format!("{} is a file. The state directory must be a folder.", dir.display())));
    }
    std::path::absolute(dir).map_err(|_| ApiError::invalid("The state directory's path is empty. Name a folder."))
}

/// The system's, unless `CREEL_CLOCK_FILE` names a file that holds the time in epoch milliseconds.
fn clock() -> creel_session::Clock {
    let system = creel_session::Clock::system();
    let Some(path) = std::env::var_os("CREEL_CLOCK_FILE") else { return system };
    let read = move || {
        std::fs::read_to_string(&path).ok().and_then(|text| text.trim().parse().ok()).unwrap_or_else(|| system.now())
    };
    let mut clock = creel_session::Clock::new(read, jiff::tz::TimeZone::system);
    clock.steady_for = std::time::Duration::from_millis(20);
    clock
}

/// Returns on Ctrl+C, or when the system asks the process to end.
pub async fn asked_to_stop() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        };
    }
    _ = tokio::signal::ctrl_c().await;
}
