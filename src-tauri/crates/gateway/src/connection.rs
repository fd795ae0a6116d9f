//! A door to the method table: into this process's own gateway, into the one that already owns the
//! state directory, or into one on another host.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use creel_session::Clock;
use parking_lot::Mutex;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::ownership::{Address, Ownership};
use crate::protocol::GatewayEvent;
use crate::remote::{Host, Remote};
use crate::serving::{Listen, Serving};
use crate::socket::Client;
use crate::table::{self, Method};

/// How long to wait for another command that is writing.
const OWNER_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Connection(Arc<Door>);

enum Door {
    Own(Arc<Gateway>, Mutex<Held>),
    Attached(Client),
    Remote(Remote),
}

/// Released in this order.
#[derive(Default)]
struct Held {
    _serving: Option<Serving>,
    _ownership: Option<Ownership>,
}

enum Owner {
    Us(Ownership),
    Gateway(Address),
}

async fn find_owner(state_dir: &Path) -> Result<Owner> {
    let began = Instant::now();
    while began.elapsed() < OWNER_PATIENCE {
        if let Some(ownership) = Ownership::try_take(state_dir)? {
            return Ok(Owner::Us(ownership));
        }
        if let Some(address) = Address::of_owner(state_dir) {
            return Ok(Owner::Gateway(address));
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Err(ApiError::unavailable(format!(
        "Another Creel command is writing to {}. Try again when it has finished.",
        state_dir.display()
    )))
}

async fn take_over(state_dir: &Path) -> Arc<Gateway> {
    let gateway = Gateway::new(state_dir, crate::clock());
    if let Err(error) = gateway.blocking(|gateway| gateway.admit_leftovers().and(gateway.tidy_job_runs(true))).await {
        tracing::warn!("{error}");
    }
    gateway
}

impl Connection {
    fn own(gateway: Arc<Gateway>, held: Held) -> Self {
        Self(Door::Own(gateway, held.into()).into())
    }

    async fn attach(address: &Address) -> Result<Self> {
        Ok(Self(Door::Attached(Client::connect(address).await?).into()))
    }

    pub(crate) fn remote(remote: Remote) -> Self {
        Self(Door::Remote(remote).into())
    }

    /// Reads the files, whether or not a gateway is running.
    pub fn local(state_dir: &Path) -> Self {
        Self::own(Gateway::new(state_dir, crate::clock()), Held::default())
    }

    /// For one command: uses the running gateway if there is one, and the files if not.
    pub async fn open(state_dir: &Path, writes: bool) -> Result<Self> {
        if !writes {
            return match Address::of_owner(state_dir) {
                Some(address) => Self::attach(&address).await,
                None => Ok(Self::local(state_dir)),
            };
        }
        match find_owner(state_dir).await? {
            Owner::Gateway(address) => Self::attach(&address).await,
            Owner::Us(ownership) => {
                Ok(Self::own(take_over(state_dir).await, Held { _ownership: Some(ownership), ..Held::default() }))
            }
        }
    }

    /// For the app: starts a gateway in this process, unless one is running already.
    pub async fn host(state_dir: &Path) -> Result<Self> {
        match find_owner(state_dir).await? {
            Owner::Gateway(address) => Self::attach(&address).await,
            Owner::Us(ownership) => Self::listen(state_dir, ownership, Listen::default(), true).await,
        }
    }

    /// Starts a gateway in this process.
    pub async fn serve(state_dir: &Path, listen: Listen) -> Result<Self> {
        match find_owner(state_dir).await? {
            Owner::Us(ownership) => Self::listen(state_dir, ownership, listen, false).await,
            Owner::Gateway(Address { pid, port, .. }) => Err(ApiError::unavailable(format!(
                "A gateway already owns {} (process {pid}, port {port}). Use that one, or stop it first.",
                state_dir.display()
            ))),
        }
    }

    async fn listen(state_dir: &Path, ownership: Ownership, listen: Listen, any_port: bool) -> Result<Self> {
        let gateway = take_over(state_dir).await;
        let serving = Serving::start(&gateway, &ownership, listen, any_port).await?;
        Ok(Self::own(gateway, Held { _serving: Some(serving), _ownership: Some(ownership) }))
    }

    pub async fn call<M: Method>(&self, params: M::Params) -> Result<M::Result> {
        match &*self.0 {
            Door::Own(gateway, _) => M::run(gateway.clone(), params).await,
            _ => Ok(serde_json::from_str(self.call_json(M::NAME, serde_json::to_value(params)?).await?.get())?),
        }
    }

    pub async fn call_json(&self, method: &str, params: Value) -> Result<Box<RawValue>> {
        match &*self.0 {
            Door::Own(gateway, _) => table::dispatch(gateway.clone(), method, params).await,
            Door::Attached(client) => client.call(method, params).await,
            Door::Remote(remote) => remote.call(method, params).await,
        }
    }

    /// The gateway is another process's.
    pub fn is_attached(&self) -> bool {
        !matches!(*self.0, Door::Own(..))
    }

    /// `None` for this computer's own state.
    pub fn remote_host(&self) -> Option<&Host> {
        if let Door::Remote(remote) = &*self.0 { Some(&remote.host) } else { None }
    }

    /// Why a remote host cannot do this, if it cannot.
    pub fn lacks(&self, ability: &str) -> Option<&str> {
        self.remote_host()?.lacks.get(ability).map(String::as_str)
    }

    pub fn events(&self) -> Events {
        Events(match &*self.0 {
            Door::Own(gateway, _) => gateway.events.subscribe(),
            Door::Attached(client) => client.events(),
            Door::Remote(remote) => remote.events(),
        })
    }

    /// Frees what this process keeps only to answer sooner.
    pub fn rest(&self) {
        if let Door::Own(gateway, _) = &*self.0 {
            gateway.last_lists.forget();
            gateway.stores.rest();
        }
    }

    /// Returns once this process has no run left. Another process's gateway finishes its own.
    pub async fn settle(&self) {
        if let Door::Own(gateway, _) = &*self.0 {
            gateway.tasks.close();
            gateway.tasks.wait().await;
        }
    }

    /// Keeps this process's gateway running until the process is asked to stop. Returns at once if
    /// the gateway is another's.
    pub async fn stay_until_stopped(&self) {
        if !self.is_attached() {
            crate::asked_to_stop().await;
        }
    }

    /// Stops this process's gateway. Replies under way are stored as far as they got.
    pub async fn close(&self) {
        if let Door::Own(gateway, held) = &*self.0 {
            gateway.close().await;
            *held.lock() = Held::default();
        }
    }
}

pub struct Events(Receiver<Arc<GatewayEvent>>);

impl Events {
    /// `None` once the gateway is gone. Whoever falls behind is told to list again.
    pub async fn next(&mut self) -> Option<Arc<GatewayEvent>> {
        match self.0.recv().await {
            Ok(event) => Some(event),
            Err(RecvError::Lagged(_)) => Some(GatewayEvent::list_again("missed", Clock::system().now()).into()),
            Err(RecvError::Closed) => None,
        }
    }
}
