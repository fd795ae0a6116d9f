//! A gateway on another host, Creel's or OpenClaw's, behind the same door as our own.

mod address;
mod dial;
mod host;
mod identity;
mod link;
mod obstacle;
mod openclaw;
mod saved;
mod transport;

use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::broadcast::Receiver;

pub use self::address::Target;
pub use self::host::{Host, Product};
pub use self::link::{Link, LinkEvent, LinkState, RemoteView};
pub use self::obstacle::{Obstacle, ObstacleKind};
use self::openclaw::OpenClaw;
pub use self::saved::{ConnectionInfo, NewConnection, Remotes};
use crate::error::Result;
use crate::protocol::GatewayEvent;
use crate::socket::Client;

pub(crate) struct Remote {
    pub host: Host,
    speaker: Speaker,
}

enum Speaker {
    Creel(Client),
    OpenClaw(Arc<OpenClaw>),
}

impl Remote {
    pub async fn call(&self, method: &str, params: Value) -> Result<Box<RawValue>> {
        self.host.require(method)?;
        let params = if params.is_null() { Value::Object(Default::default()) } else { params };
        let answer = match &self.speaker {
            Speaker::Creel(client) => client.call(method, params).await,
            Speaker::OpenClaw(openclaw) => Box::pin(openclaw.call(method, params)).await,
        };
        answer.map_err(|error| self.host.explain(error))
    }

    pub fn events(&self) -> Receiver<Arc<GatewayEvent>> {
        match &self.speaker {
            Speaker::Creel(client) => client.events(),
            Speaker::OpenClaw(openclaw) => openclaw.events(),
        }
    }
}
