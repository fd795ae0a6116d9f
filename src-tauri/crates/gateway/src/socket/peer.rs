//! One client's connection.

use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde::Serialize;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tokio::time::{Instant, interval_at, timeout};

use super::frames::{EventFrame, Request, Response};
use super::server::Server;
use super::{MAX_FRAME_BYTES, PROTOCOL};
use crate::error::{ApiError, Cause};
use crate::protocol::GatewayEvent;
use crate::table::{self, Method, methods};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const SEND_TIMEOUT: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_secs(30);
/// Past this many unanswered requests, the connection is not read.
const MAX_IN_FLIGHT: usize = 64;

/// Why a connection ends, if there is anyone left to tell.
type Ended = Option<(u16, &'static str)>;

pub(super) struct Peer {
    server: Server,
    socket: WebSocket,
    events_sent: u64,
    wants_sessions: bool,
}

impl Peer {
    pub fn new(server: Server, socket: WebSocket) -> Self {
        Self { server, socket, events_sent: 0, wants_sessions: false }
    }

    pub async fn serve(mut self) {
        if let Err(Some((code, reason))) = self.converse().await {
            let close = Message::Close(Some(CloseFrame { code, reason: reason.into() }));
            _ = timeout(HANDSHAKE_TIMEOUT, self.socket.send(close)).await;
        }
    }

    async fn converse(&mut self) -> Result<(), Ended> {
        let (gateway, stopped) = (self.server.gateway.clone(), self.server.stopped.clone());
        let challenge = json!({"nonce": creel_session::new_id(), "ts": gateway.clock.now()});
        self.send(&EventFrame { event: json!({"event": "connect.challenge", "payload": challenge}), seq: None })
            .await?;
        let first = timeout(HANDSHAKE_TIMEOUT, next_text(&mut self.socket)).await;
        let first = first.map_err(|_| Some((close_code::POLICY, "no connect request")))??;
        let mut events = gateway.events.subscribe();
        self.admit(&first).await?;

        let mut in_flight = FuturesUnordered::new();
        let mut ticks = interval_at(Instant::now() + TICK, TICK);
        loop {
            tokio::select! {
                // Answers go first, so that a run is acknowledged before its events arrive.
                biased;
                Some(response) = in_flight.next() => self.send(&response).await?,
                event = events.recv() => {
                    let event = event.map_err(|_| Some((close_code::POLICY, "too slow to follow the events")))?;
                    let is_about_sessions = matches!(*event, GatewayEvent::SessionsChanged(_) | GatewayEvent::SessionOperation(_));
                    if self.wants_sessions || !is_about_sessions {
                        self.send_event(&*event).await?;
                    }
                }
                () = stopped.cancelled() => return Err(Some((close_code::RESTART, "the gateway is stopping"))),
                text = next_text(&mut self.socket), if in_flight.len() < MAX_IN_FLIGHT => match parse(&text?) {
                    Ok(Request { id, method, params }) => {
                        self.wants_sessions |= method == methods::SessionsSubscribe::NAME;
                        let gateway = gateway.clone();
                        in_flight.push(async move { Response::new(id, table::dispatch(gateway, &method, params).await) });
                    }
                    Err(refusal) => self.send(&refusal).await?,
                },
                _ = ticks.tick() => self.send_event(json!({"event": "tick", "payload": {"ts": gateway.clock.now()}})).await?,
            }
        }
    }

    async fn admit(&mut self, text: &str) -> Result<(), Ended> {
        let request = parse(text).map_err(|_| Some((close_code::POLICY, "expected a connect request")))?;
        let version = |field| request.params[field].as_u64().unwrap_or(0);
        let token = request.params["auth"]["token"].as_str().unwrap_or_default();
        let (refusal, code) = if request.method != "connect" {
            (ApiError::invalid("The first request must be connect."), close_code::POLICY)
        } else if !(version("minProtocol")..=version("maxProtocol")).contains(&PROTOCOL.into()) {
            let message = format!("This gateway speaks protocol {PROTOCOL} only.");
            (ApiError::invalid(message).because(Cause::ProtocolMismatch), close_code::PROTOCOL)
        } else if !bool::from(token.as_bytes().ct_eq(self.server.token.as_bytes())) {
            let message = "The token is missing or wrong. This gateway's is in gateway.json, in its state folder.";
            (ApiError::invalid(message).because(Cause::AuthTokenMismatch), close_code::POLICY)
        } else {
            return self.send(&Response::new(request.id, to_raw_value(&self.hello()).map_err(Into::into))).await;
        };
        self.send(&Response::new(request.id, Err(refusal))).await?;
        Err(Some((code, "connect refused")))
    }

    fn hello(&self) -> Value {
        let gateway = &self.server.gateway;
        let (agent, settings) = (gateway.default_agent(), gateway.settings.current());
        let main_key = settings.session.main_key();
        json!({
            "type": "hello-ok",
            "protocol": PROTOCOL,
            "server": {"version": env!("CARGO_PKG_VERSION"), "connId": creel_session::new_id()},
            "features": {"methods": table::NAMES, "events": ([&GatewayEvent::NAMES[..], &["tick"]].concat())},
            "snapshot": {"sessionDefaults": {
                "defaultAgentId": agent.as_str(),
                "mainKey": main_key,
                "mainSessionKey": format!("agent:{agent}:{main_key}"),
            }},
            "auth": {"role": "operator", "scopes": ["operator.admin", "operator.read", "operator.write"]},
            "policy": {"maxPayload": MAX_FRAME_BYTES, "maxBufferedBytes": 2 * MAX_FRAME_BYTES, "tickIntervalMs": TICK.as_millis()},
        })
    }

    async fn send_event(&mut self, event: impl Serialize + Sync) -> Result<(), Ended> {
        self.events_sent += 1;
        self.send(&EventFrame { event, seq: Some(self.events_sent) }).await
    }

    async fn send(&mut self, frame: &(impl Serialize + Sync)) -> Result<(), Ended> {
        let text = serde_json::to_string(frame).map_err(|_| Some((close_code::ERROR, "internal error")))?;
        timeout(SEND_TIMEOUT, self.socket.send(Message::text(text))).await.ok().and_then(Result::ok).ok_or(None)
    }
}

async fn next_text(socket: &mut WebSocket) -> Result<axum::extract::ws::Utf8Bytes, Ended> {
    loop {
        match socket.recv().await {
            Some(Ok(Message::Text(text))) => return Ok(text),
            Some(Ok(Message::Binary(_))) => return Err(Some((close_code::UNSUPPORTED, "frames must be JSON text"))),
            Some(Err(_)) => return Err(Some((close_code::SIZE, "the frame is malformed or over 25 MiB"))),
            Some(Ok(_)) => {}
            None => return Err(None),
        }
    }
}

/// A frame that is no request still gets an answer, under its id if that much can be read.
fn parse(text: &str) -> Result<Request, Box<Response>> {
    #[derive(serde::Deserialize)]
    struct OnlyId {
        id: Value,
    }
    serde_json::from_str(text).map_err(|error| {
        let id = serde_json::from_str::<OnlyId>(text).map_or(Value::Null, |frame| frame.id);
        Response::new(id, Err(ApiError::invalid(format!("The frame is not a request: {error}.")))).into()
    })
}
