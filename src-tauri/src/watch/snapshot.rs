//! The shown host at one moment.

use creel_gateway::protocol::{KeyParams, SessionKeyParams, SessionOperation, Status};
use creel_gateway::remote::{LinkState, Obstacle, Product};
use creel_gateway::{ApiError, Connection, Empty, methods};
use tauri::{AppHandle, Manager};

use super::Heard;
use crate::gateway::Gateway;
use crate::remote::Remote;
use crate::window::Place;

pub struct Snapshot {
    pub host: String,
    pub gateway: Result<Running, Trouble>,
}

pub enum Trouble {
    Starting,
    /// A remote host. With no obstacle, the first attempt is under way.
    Unconnected(Option<Obstacle>),
    Stopped(ApiError),
}

pub struct Running {
    pub status: Status,
    /// It runs in this process.
    pub is_own: bool,
    pub is_creel: bool,
    pub is_importing: bool,
    /// Until the chat is compacted after all, or opened from the tray or a notification.
    pub failed_compactions: Vec<Concern>,
    pub quarantine: Option<Concern>,
    pub approvals: Vec<Concern>,
}

/// Something that needs the user.
#[derive(Clone)]
pub struct Concern {
    pub headline: String,
    pub cause: String,
    pub place: Place,
    /// The snapshot before this one did not have it.
    pub is_new: bool,
}

/// `None` while this computer's gateway has yet to start.
pub(super) async fn shown_connection(app: &AppHandle) -> Option<Result<Connection, ApiError>> {
    match app.state::<Remote>().connection() {
        None => app.state::<Gateway>().current().await,
        remote => remote,
    }
}

impl Snapshot {
    pub(super) async fn take(app: &AppHandle, heard: Heard, last: Option<Self>) -> Self {
        let (remote, host) = (app.state::<Remote>(), app.state::<Remote>().host_name());
        if let Some(LinkState { host: None, obstacle }) = remote.view().map(|view| view.state) {
            return Self { host, gateway: Err(Trouble::Unconnected(obstacle)) };
        }
        let last = last.filter(|last| last.host == host).and_then(|last| last.gateway.ok());
        let Some(connection) = shown_connection(app).await else {
            return Self { host, gateway: Err(Trouble::Starting) };
        };
        let read = async { Running::read(&connection?, heard, last).await };
        Self { gateway: read.await.map_err(Trouble::Stopped), host }
    }
}

impl Running {
    async fn read(connection: &Connection, heard: Heard, last: Option<Self>) -> Result<Self, ApiError> {
        let status = connection.call::<methods::Status>(Empty {}).await?;
        let (mut failed_compactions, known) =
            last.map(|last| (last.failed_compactions, last.quarantine)).unwrap_or_default();
        let quarantine =
            heard.quarantine.map(|now| Concern { is_new: known.is_none_or(|known| known.cause != now.cause), ..now });
        failed_compactions.retain(|failure| !heard.visited.contains(&failure.place));
        failed_compactions.iter_mut().for_each(|failure| failure.is_new = false);
        for ended in heard.compactions {
            let place = Place::Chat(ended.session_key.clone());
            let earlier = failed_compactions.iter().position(|failure| failure.place == place);
            let earlier = earlier.map(|at| failed_compactions.remove(at));
            let failure = failure_of(connection, ended, status.sessions.defaults.model.is_some()).await;
            // A chat that fails in the same way at every turn is told of once.
            failed_compactions.extend(failure.map(|now| earlier.filter(|was| was.cause == now.cause).unwrap_or(now)));
        }
        Ok(Self {
            status,
            is_own: !connection.is_attached(),
            is_creel: connection.remote_host().is_none_or(|host| host.product == Product::Creel),
            is_importing: heard.is_importing,
            failed_compactions,
            quarantine,
            approvals: approvals(connection).await,
        })
    }

    pub fn concerns(&self) -> impl Iterator<Item = &Concern> {
        self.approvals.iter().chain(&self.quarantine).chain(self.failed_compactions.iter().rev())
    }
}

async fn concern_in(connection: &Connection, key: String, what: &str, cause: String) -> Concern {
    let described = connection.call::<methods::SessionsDescribe>(KeyParams { key: key.clone() }).await;
    let title = described.ok().and_then(|described| described.session).map_or_else(|| key.clone(), |row| row.title);
    Concern { headline: format!("{what}: {title}"), cause, place: Place::Chat(key), is_new: true }
}

/// When a model fails, the compaction goes on without it, and that is a failure to tell of too.
async fn failure_of(connection: &Connection, ended: SessionOperation, has_model: bool) -> Option<Concern> {
    /// A checkpoint that is older than this is not the work of the compaction that has just ended.
    const COMMIT_MS: i64 = 30_000;
    let SessionOperation { session_key, error_message, completed, ts, .. } = ended;
    if let Some(cause) = error_message {
        return Some(concern_in(connection, session_key, "Compaction failed", cause).await);
    }
    if !has_model || completed != Some(true) {
        return None;
    }
    let listed = connection.call::<methods::CompactionList>(SessionKeyParams { session_key: session_key.clone() });
    let made = listed.await.ok()?.compactions.into_iter().next().filter(|made| ts - made.timestamp < COMMIT_MS)?;
    Some(concern_in(connection, session_key, "Compacted without a summary", made.without_model?).await)
}

/// None, for a device that may not see them.
async fn approvals(connection: &Connection) -> Vec<Concern> {
    let mut waiting = Vec::new();
    for approval in connection.call::<methods::ApprovalList>(Empty {}).await.unwrap_or_default() {
        let request = approval.request;
        waiting.push(concern_in(connection, request.session_key, "Waiting for your approval", request.command).await);
    }
    waiting
}
