//! Stays connected to a saved gateway for as long as that can work without the user.

use std::sync::Arc;
use std::time::{Duration, Instant};

use creel_session::Clock;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;
use ts_rs::TS;

use super::address::Target;
use super::host::Host;
use super::obstacle::{Obstacle, ObstacleKind};
use super::saved::Remotes;
use crate::Connection;
use crate::error::{ApiError, Result};
use crate::protocol::GatewayEvent;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
const APPROVAL_PAUSE: Duration = Duration::from_secs(2);

/// With neither a host nor an obstacle, the first attempt is under way.
#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct LinkState {
    pub host: Option<Host>,
    pub obstacle: Option<Obstacle>,
}

impl LinkState {
    pub fn of(outcome: &Result<Connection, Obstacle>) -> Self {
        let host = outcome.as_ref().ok().and_then(Connection::remote_host);
        Self { host: host.cloned(), obstacle: outcome.as_ref().err().cloned() }
    }
}

/// The saved connection that the app shows.
#[derive(Clone, Debug, Serialize, TS)]
pub struct RemoteView {
    pub name: String,
    /// Such as `example.org:18790`.
    pub address: String,
    #[serde(flatten)]
    pub state: LinkState,
}

pub enum LinkEvent<'a> {
    StateChanged,
    Gateway(&'a GatewayEvent),
}

#[derive(Default)]
struct Shared {
    outcome: Mutex<Option<Result<Connection, Obstacle>>>,
    asked_again: Notify,
}

/// Dropping it hangs up.
pub struct Link {
    name: String,
    address: String,
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

impl Link {
    pub fn start(
        remotes: Remotes,
        (name, target): (String, Target),
        tell: impl Fn(LinkEvent) + Send + Sync + 'static,
    ) -> Self {
        let shared = Arc::<Shared>::default();
        let task = tokio::spawn(stay_connected(remotes, (name.clone(), target.host()), shared.clone(), tell));
        Self { name, address: target.host(), shared, _task: AbortOnDropHandle::new(task) }
    }

    pub fn view(&self) -> RemoteView {
        let state = self.shared.outcome.lock().as_ref().map(LinkState::of).unwrap_or_default();
        RemoteView { name: self.name.clone(), address: self.address.clone(), state }
    }

    pub fn connection(&self) -> Result<Connection> {
        let connecting = || ApiError::unavailable(format!("Still connecting to {}.", self.name));
        Ok(self.shared.outcome.lock().clone().ok_or_else(connecting)??)
    }

    /// Cuts a pause short, or starts again after a refusal.
    pub fn try_now(&self) {
        self.shared.asked_again.notify_one();
    }
}

async fn stay_connected(
    remotes: Remotes,
    (name, address): (String, String),
    shared: Arc<Shared>,
    tell: impl Fn(LinkEvent),
) {
    let report = |outcome| {
        *shared.outcome.lock() = outcome;
        tell(LinkEvent::StateChanged);
    };
    let (mut pause, mut request) = (FIRST_PAUSE, None);
    loop {
        let outcome = match remotes.check_still_at(&name, &address) {
            Ok(()) => remotes.connect(&name, None).await,
            Err(moved) => Err(Obstacle::new(ObstacleKind::Refused, moved.message)),
        };
        let mut obstacle = match outcome {
            Err(obstacle) => obstacle,
            Ok(connection) => {
                let (mut events, since) = (connection.events(), Instant::now());
                report(Some(Ok(connection)));
                tell(LinkEvent::Gateway(&GatewayEvent::list_again("connected", Clock::system().now())));
                while let Some(event) = events.next().await {
                    tell(LinkEvent::Gateway(&event));
                }
                // A host that hangs up at once is backed away from, like one that does not answer.
                if since.elapsed() > LONGEST_PAUSE {
                    pause = FIRST_PAUSE;
                }
                Obstacle::new(ObstacleKind::Unreachable, format!("The connection to {name} was lost."))
            }
        };
        // A new request means that the last was turned down, and asking on would pester the owner.
        let earlier = std::mem::replace(&mut request, obstacle.request_id.clone());
        if earlier.is_some() && request.is_some() && earlier != request {
            let message = format!("{name} turned this device down, or the request ran out. Try again to ask anew.");
            (obstacle, request) = (Obstacle::new(ObstacleKind::Refused, message), None);
        }
        let wait = match obstacle.kind {
            ObstacleKind::Unreachable => {
                pause = LONGEST_PAUSE.min(pause * 2);
                pause
            }
            ObstacleKind::Unapproved => APPROVAL_PAUSE,
            _ => Duration::MAX,
        };
        report(Some(Err(obstacle)));
        if tokio::time::timeout(wait, shared.asked_again.notified()).await.is_ok() {
            pause = FIRST_PAUSE;
            if wait == Duration::MAX {
                report(None);
            }
        }
    }
}
