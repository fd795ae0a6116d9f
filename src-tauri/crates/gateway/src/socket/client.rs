//! Calls a gateway in another process.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::sync::{broadcast, mpsc, oneshot};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

use super::PROTOCOL;
use super::frames::{Request, Response};
use crate::error::{ApiError, Result};
use crate::gateway::EVENT_BACKLOG;
use crate::ownership::Address;
use crate::protocol::GatewayEvent;
use crate::table::{Method, methods};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

type Answer = oneshot::Sender<Result<Box<RawValue>>>;

pub(crate) struct Client {
    calls: mpsc::Sender<(String, Value, Answer)>,
    /// Kept only to subscribe from; it ends when the connection does.
    events: broadcast::WeakSender<Arc<GatewayEvent>>,
}

fn gone() -> ApiError {
    ApiError::unavailable("The connection to the gateway was lost. Try again.")
}

impl Client {
    pub async fn connect(address: &Address) -> Result<Self> {
        let silent = |cause: String| {
            let Address { pid, port, .. } = address;
            ApiError::unavailable(format!(
                "The gateway that owns this state folder (process {pid}, port {port}) does not answer: {cause}. Stop it and try again."
            ))
        };
        let connecting = async {
            let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
            let url = format!("ws://127.0.0.1:{}", address.port);
            let (socket, _) =
                connect_async_with_config(url, Some(config), true).await.map_err(|error| silent(error.to_string()))?;
            let ((calls, queue), events) = (mpsc::channel(64), broadcast::Sender::new(EVENT_BACKLOG));
            let client = Self { calls, events: events.downgrade() };
            tokio::spawn(pump(socket, queue, events));
            let hello = json!({
                "minProtocol": PROTOCOL,
                "maxProtocol": PROTOCOL,
                "client": {"id": "cli", "mode": "cli", "version": env!("CARGO_PKG_VERSION"), "platform": std::env::consts::OS},
                "role": "operator",
                "auth": {"token": address.token},
            });
            client.call("connect", hello).await?;
            client.call(methods::SessionsSubscribe::NAME, Value::Null).await?;
            Ok(client)
        };
        tokio::time::timeout(CONNECT_TIMEOUT, connecting).await.map_err(|_| silent("timed out".into()))?
    }

    pub async fn call(&self, method: &str, params: Value) -> Result<Box<RawValue>> {
        let (answer, answered) = oneshot::channel();
        self.calls.send((method.into(), params, answer)).await.map_err(|_| gone())?;
        answered.await.map_err(|_| gone())?
    }

    pub fn events(&self) -> broadcast::Receiver<Arc<GatewayEvent>> {
        self.events.upgrade().unwrap_or_else(|| broadcast::Sender::new(1)).subscribe()
    }
}

async fn pump(
    mut socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    mut calls: mpsc::Receiver<(String, Value, Answer)>,
    events: broadcast::Sender<Arc<GatewayEvent>>,
) -> Option<()> {
    let (mut waiting, mut next_id) = (HashMap::<String, Answer>::new(), 0u64);
    loop {
        tokio::select! {
            call = calls.recv() => {
                let (method, params, answer) = call?;
                next_id += 1;
                waiting.insert(next_id.to_string(), answer);
                let request = serde_json::to_string(&Request { id: next_id.to_string().into(), method, params }).ok()?;
                socket.send(Message::text(request)).await.ok()?;
            }
            frame = socket.next() => {
                let Message::Text(text) = frame?.ok()? else { continue };
                if let Ok(response) = serde_json::from_str::<Response>(&text) {
                    if let Some(answer) = response.id.as_str().and_then(|id| waiting.remove(id)) {
                        _ = answer.send(response.into_result());
                    }
                } else if let Ok(event) = serde_json::from_str(&text) {
                    _ = events.send(event);
                }
            }
        }
    }
}
