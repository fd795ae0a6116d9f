//! The app's connection to this computer's gateway: made on demand, and made again after a failure.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use creel_gateway::protocol::SessionsChanged;
use creel_gateway::{ApiError, Connection, Events, GatewayEvent};
use tauri::async_runtime::spawn;
use tauri::{AppHandle, Emitter, Manager};
use tokio::sync::Mutex;

use crate::remote::Remote;
use crate::watch::Watch;

enum Link {
    Starting,
    Down(ApiError),
    Up(Connection),
    Closed,
}

impl Link {
    fn connection(&self) -> Result<Connection, ApiError> {
        match self {
            Self::Up(connection) => Ok(connection.clone()),
            Self::Starting => Err(ApiError::unavailable("Creel is starting.")),
            Self::Down(cause) => Err(cause.clone()),
            Self::Closed => Err(ApiError::unavailable("Creel is quitting.")),
        }
    }
}

pub struct Gateway {
    app: AppHandle,
    /// As given. It is checked on connecting, so that a fault in it shows in the window.
    state_dir: Option<PathBuf>,
    link: Mutex<Link>,
}

impl Gateway {
    pub fn new(app: AppHandle, state_dir: Option<PathBuf>) -> Self {
        Self { app, state_dir, link: Mutex::new(Link::Starting) }
    }

    /// Hosts the gateway, or attaches to the one that owns the state, unless already connected.
    pub async fn connect(&self) -> Result<Connection, ApiError> {
        let mut link = self.link.lock().await;
        if matches!(*link, Link::Starting | Link::Down(_)) {
            *link = match self.host().await {
                Ok(connection) => {
                    spawn(relay(self.app.clone(), connection.events()));
                    Link::Up(connection)
                }
                Err(cause) => Link::Down(cause),
            };
            self.app.state::<Watch>().start_over();
        }
        link.connection()
    }

    /// The connection as it is. Merely looking must not take the state from a restarting gateway.
    /// `None` before the first attempt.
    pub async fn current(&self) -> Option<Result<Connection, ApiError>> {
        let link = self.link.lock().await;
        (!matches!(*link, Link::Starting)).then(|| link.connection())
    }

    pub fn state_dir(&self) -> Result<PathBuf, ApiError> {
        creel_gateway::state_dir(self.state_dir.clone())
    }

    pub async fn close(&self) {
        let link = std::mem::replace(&mut *self.link.lock().await, Link::Closed);
        if let Link::Up(connection) = link {
            connection.close().await;
        }
    }

    async fn host(&self) -> Result<Connection, ApiError> {
        Connection::host(&self.state_dir()?).await
    }

    fn publish_own(&self, event: &GatewayEvent) {
        if self.app.state::<Remote>().connection().is_none() {
            self.publish(event);
        }
    }

    /// An event of the host that is shown.
    pub fn publish(&self, event: &GatewayEvent) {
        self.app.state::<Watch>().note(event);
        if let Err(error) = self.app.emit("gateway-event", event) {
            tracing::warn!("an event did not reach the window: {error}");
        }
    }

    /// An open window is told to read everything again, and its first call reconnects.
    async fn mark_lost(&self) {
        let mut link = self.link.lock().await;
        if matches!(*link, Link::Up(_)) {
            *link = Link::Down(ApiError::unavailable("Open Creel to start it again."));
            self.publish_own(&GatewayEvent::SessionsChanged(SessionsChanged {
                reason: "disconnected".into(),
                ts: UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64,
                session_key: None,
                session: None,
            }));
        }
    }
}

/// Connects while the webview is still loading.
pub fn start(app: &AppHandle) {
    let app = app.clone();
    spawn(async move {
        if let Err(cause) = app.state::<Gateway>().connect().await {
            tracing::error!("the gateway did not start: {cause}");
        }
    });
}

async fn relay(app: AppHandle, mut events: Events) {
    let gateway = app.state::<Gateway>();
    while let Some(event) = events.next().await {
        gateway.publish_own(&event);
    }
    gateway.mark_lost().await;
}
