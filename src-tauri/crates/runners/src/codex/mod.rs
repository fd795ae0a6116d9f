//! Codex, through `codex app-server`.

mod approvals;
mod items;
mod model;
mod server;
mod terms;
mod threads;
mod turn;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use creel_config::AppServer;
use creel_models::ModelError;
use parking_lot::Mutex;

pub use self::model::CodexModel;
use self::server::Server;
pub use self::terms::Route;
pub use self::threads::{CodexAccount, CodexThread, CodexThreads, ThreadQuery};
use crate::program::Program;

/// A server that goes unused for this long, up to twice, is ended.
const IDLE: Duration = Duration::from_secs(300);

type Result<T> = std::result::Result<T, ModelError>;

#[derive(Clone, PartialEq)]
pub struct Launch {
    pub program: Program,
    pub settings: AppServer,
    /// Creel's own folder for Codex. The server starts there, away from any project's settings.
    pub folder: PathBuf,
}

type ByHome = HashMap<Option<OsString>, (Arc<Server>, bool)>;

/// The servers that are running, one for each Codex home.
#[derive(Default)]
pub struct Servers {
    running: tokio::sync::Mutex<ByHome>,
    /// By model, as Codex has stated them.
    windows: Mutex<HashMap<String, u64>>,
}

impl Servers {
    pub fn window_of(&self, model: &str) -> Option<u64> {
        self.windows.lock().get(model).copied()
    }

    pub async fn close(&self) {
        for (_, (server, _)) in self.running.lock().await.drain() {
            server.peer.kill().await;
        }
    }

    async fn end_when_idle(self: Arc<Self>) {
        loop {
            tokio::time::sleep(IDLE).await;
            let mut running = self.running.lock().await;
            running.retain(|_, (server, was_used)| std::mem::take(was_used) || Arc::strong_count(server) > 1);
            if running.is_empty() {
                return;
            }
        }
    }
}

/// One Codex, which need not be running.
#[derive(Clone)]
pub struct Codex {
    pub servers: Arc<Servers>,
    pub launch: Launch,
}

impl Codex {
    pub const COMMAND: &str = "codex";

    pub fn not_installed(command: &str) -> String {
        format!("Codex is not installed: there is no program {command}. {}", server::INSTALL)
    }

    async fn server(&self) -> Result<Arc<Server>> {
        let (mut running, home) = (self.servers.running.lock().await, self.launch.program.env.get("CODEX_HOME"));
        let is_usable = |server: &Server| server.peer.ended().is_none() && server.is_started_by(&self.launch);
        let server = match running.get(&home.cloned()).filter(|(server, _)| is_usable(server)) {
            Some((server, _)) => server.clone(),
            None => Server::start(&self.launch).await?,
        };
        if running.is_empty() {
            tokio::spawn(self.servers.clone().end_when_idle());
        }
        running.insert(home.cloned(), (server.clone(), true));
        Ok(server)
    }
}

fn failure(text: impl Into<String>) -> ModelError {
    ModelError::Runner(text.into())
}
