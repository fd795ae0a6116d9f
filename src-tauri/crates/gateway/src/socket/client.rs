//! Calls a gateway in another process.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use creel_session::text::mend_surrogates;
use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::{broadcast, mpsc, oneshot};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use super::PROTOCOL;
use super::device::{ClientInfo, Connect, Credentials};
use crate::error::{ApiError, Cause, ErrorCode, Result};
use crate::gateway::EVENT_BACKLOG;
use crate::ownership::Address;
use crate::protocol::GatewayEvent;
use crate::table::{Method, methods};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 256 << 20;
const DEFAULT_TICK_MS: u64 = 30_000;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

type Socket = WebSocketStream<Box<dyn Stream>>;
type Answer = oneshot::Sender<Result<Box<RawValue>>>;

#[derive(Deserialize)]
pub(crate) struct Challenge {
    pub nonce: String,
    pub ts: i64,
}

/// Any frame of a server's, read so that codes and fields that are new to us do no harm.
#[derive(Deserialize)]
struct Frame {
    id: Option<String>,
    payload: Option<Box<RawValue>>,
    error: Option<Value>,
}

pub(crate) enum NotGreeted {
    /// Why nothing that speaks the protocol answered.
    Silent(String),
    /// The server's error, as it was sent.
    Refused(Value),
}

/// `E` is what the server's events are read as. Those that do not fit it are dropped.
pub(crate) struct Client<E = GatewayEvent> {
    calls: mpsc::Sender<(String, Value, Answer)>,
    /// Kept only to subscribe from; it ends when the connection does.
    events: broadcast::WeakSender<Arc<E>>,
}

fn gone() -> ApiError {
    ApiError::unavailable("The connection to the gateway was lost. Try again.")
}

pub(crate) fn read_error(error: &Value) -> ApiError {
    ApiError {
        code: ErrorCode::deserialize(&error["code"]).unwrap_or(ErrorCode::Unavailable),
        message: error["message"].as_str().unwrap_or("The gateway refused, and gave no reason.").into(),
        details: Deserialize::deserialize(&error["details"]).unwrap_or_default(),
    }
}

pub(crate) fn introduction(id: &str, mode: &str, token: &str) -> Connect {
    let (version, platform) = (env!("CARGO_PKG_VERSION").into(), std::env::consts::OS.into());
    Connect {
        min_protocol: PROTOCOL,
        max_protocol: PROTOCOL,
        client: ClientInfo { id: id.into(), mode: mode.into(), version, platform, ..Default::default() },
        role: Some("operator".into()),
        scopes: Some(["operator.admin", "operator.read", "operator.write"].map(String::from).into()),
        caps: vec!["tool-events".into()],
        auth: Credentials { token: Some(token.into()), ..Default::default() },
        ..Default::default()
    }
}

fn request(id: &str, method: &str, params: impl serde::Serialize) -> Message {
    Message::text(json!({"type": "req", "id": id, "method": method, "params": params}).to_string())
}

/// A socket that has been let in.
pub(crate) struct Greeted {
    socket: Socket,
    pub hello: Value,
}

impl Greeted {
    pub async fn over(
        stream: Box<dyn Stream>,
        url: &str,
        answer: impl FnOnce(Challenge) -> Connect,
    ) -> Result<Self, NotGreeted> {
        let silent = |cause: &dyn ToString| NotGreeted::Silent(cause.to_string());
        let limit = Some(MAX_ANSWER_BYTES);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let (mut socket, _) = client_async_with_config(url, stream, Some(config)).await.map_err(|e| silent(&e))?;
        let payload = |frame: Frame| frame.payload.unwrap_or_default();

        let challenge = payload(next_frame(&mut socket).await?);
        let challenge = serde_json::from_str(challenge.get()).map_err(|_| silent(&"it is not a gateway"))?;
        socket.send(request("0", "connect", answer(challenge))).await.map_err(|error| silent(&error))?;
        loop {
            let frame = next_frame(&mut socket).await?;
            if let Some(error) = frame.error {
                return Err(NotGreeted::Refused(error));
            } else if frame.id.is_some() {
                let hello = serde_json::from_str(payload(frame).get()).map_err(|error| silent(&error))?;
                return Ok(Self { socket, hello });
            }
        }
    }

    pub async fn subscribe<E: DeserializeOwned + Send + Sync + 'static>(self) -> Result<Client<E>> {
        let tick = self.hello["policy"]["tickIntervalMs"].as_u64().unwrap_or(DEFAULT_TICK_MS);
        // The gateway is gone once two ticks are missing, with half an interval of grace.
        let patience = Duration::from_millis(tick.clamp(100, 10 * DEFAULT_TICK_MS) * 5 / 2);
        let ((calls, queue), events) = (mpsc::channel(64), broadcast::Sender::new(EVENT_BACKLOG));
        let client = Client { calls, events: events.downgrade() };
        tokio::spawn(pump(self.socket, queue, events, patience));
        client.call(methods::SessionsSubscribe::NAME, json!({})).await?;
        Ok(client)
    }
}

async fn next_frame(socket: &mut Socket) -> Result<Frame, NotGreeted> {
    while let Some(Ok(message)) = socket.next().await {
        if let Message::Text(text) = message {
            return serde_json::from_str(&text).map_err(|_| NotGreeted::Silent("it is not a gateway".into()));
        }
    }
    Err(NotGreeted::Silent("it closed the connection".into()))
}

impl Client {
    /// To the gateway that owns a state directory.
    pub async fn connect(Address { pid, port, token, .. }: &Address) -> Result<Self> {
        let owner = format!("The gateway that owns this state folder (process {pid}, port {port})");
        let silent =
            |cause: String| ApiError::unavailable(format!("{owner} does not answer: {cause}. Stop it and try again."));
        let connecting = async {
            let stream = TcpStream::connect(("127.0.0.1", *port)).await.map_err(|error| silent(error.to_string()))?;
            _ = stream.set_nodelay(true);
            let url = format!("ws://127.0.0.1:{port}");
            match Greeted::over(Box::new(stream), &url, |_| introduction("cli", "cli", token)).await {
                Ok(greeted) => greeted.subscribe().await,
                Err(NotGreeted::Silent(cause)) => Err(silent(cause)),
                Err(NotGreeted::Refused(error)) if error["details"]["code"] == json!(Cause::AuthTokenMismatch) => {
                    let message = format!(
                        "{owner} has another token than gateway.json. Stop that process, and Creel starts a new gateway."
                    );
                    Err(ApiError::unavailable(message).because(Cause::AuthTokenMismatch))
                }
                Err(NotGreeted::Refused(error)) => Err(read_error(&error)),
            }
        };
        timeout(CONNECT_TIMEOUT, connecting).await.map_err(|_| silent("timed out".into()))?
    }
}

impl<E> Client<E> {
    pub async fn call(&self, method: &str, params: Value) -> Result<Box<RawValue>> {
        let (answer, answered) = oneshot::channel();
        self.calls.send((method.into(), params, answer)).await.map_err(|_| gone())?;
        answered.await.map_err(|_| gone())?
    }

    pub fn events(&self) -> broadcast::Receiver<Arc<E>> {
        subscribe_to(&self.events)
    }
}

/// A receiver that is closed at once if the sender is gone.
pub(crate) fn subscribe_to<T: Clone>(sender: &broadcast::WeakSender<T>) -> broadcast::Receiver<T> {
    sender.upgrade().unwrap_or_else(|| broadcast::Sender::new(1)).subscribe()
}

/// Ends when the client is dropped, the socket closes, or the server has been silent for `patience`.
async fn pump<E: DeserializeOwned>(
    mut socket: Socket,
    mut calls: mpsc::Receiver<(String, Value, Answer)>,
    events: broadcast::Sender<Arc<E>>,
    patience: Duration,
) -> Option<()> {
    let (mut waiting, mut next_id, mut heard) = (HashMap::<String, Answer>::new(), 0u64, Instant::now());
    loop {
        tokio::select! {
            // After a pause of our own, what arrived meanwhile shows that the server is alive.
            biased;
            call = calls.recv() => {
                let (method, params, answer) = call?;
                next_id += 1;
                waiting.insert(next_id.to_string(), answer);
                timeout(patience, socket.send(request(&next_id.to_string(), &method, params))).await.ok()?.ok()?;
            }
            message = socket.next() => {
                heard = Instant::now();
                let Message::Text(text) = message?.ok()? else { continue };
                let text = mend_surrogates(&text);
                match serde_json::from_str(&text) {
                    Ok(Frame { id: Some(id), payload, error }) => if let Some(answer) = waiting.remove(&id) {
                        _ = answer.send(error.map_or_else(|| Ok(payload.unwrap_or_default()), |error| Err(read_error(&error))));
                    },
                    _ => if let Ok(event) = serde_json::from_str(&text) {
                        _ = events.send(event);
                    },
                }
            }
            () = sleep_until(heard + patience) => return None,
        }
    }
}
