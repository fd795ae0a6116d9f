//! One client's connection.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, SinkExt, StreamExt};
use serde::Serialize;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::{Instant, interval_at, timeout};

use super::admission::{Applicant, Pass, note_wrong_token};
use super::echoes::Echoes;
use super::frames::{EventFrame, Request, Response};
use super::listener::Caller;
use super::seats::Seat;
use super::server::Server;
use super::{MAX_FRAME_BYTES, PROTOCOL, scopes};
use crate::error::{ApiError, Cause};
use crate::handlers::{agent_runs, cron};
use crate::messages::Listening;
use crate::protocol::GatewayEvent;
use crate::table::{self, Method, methods};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const SEND_TIMEOUT: Duration = Duration::from_secs(30);
const LINGER: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_secs(30);
/// Past this many unanswered requests, the connection is not read.
const MAX_IN_FLIGHT: usize = 64;
const MAX_WATCHED: usize = 1000;

/// Why a connection ends, if there is anyone left to tell.
type Ended = Option<(u16, &'static str)>;

/// A response, and another to come under the same id.
struct Answer(Response, Option<BoxFuture<'static, Answer>>);

pub(super) struct Peer {
    server: Server,
    socket: WebSocket,
    pass: Pass,
    events_sent: u64,
    echoes: Echoes,
    wants_sessions: bool,
    /// The keys of the chats whose messages it wants, without wanting all.
    watched: HashSet<String>,
    listening: Option<Listening>,
}

impl Peer {
    pub fn new(server: Server, socket: WebSocket) -> Self {
        let (pass, echoes, watched) = Default::default();
        Self { server, socket, pass, events_sent: 0, echoes, wants_sessions: false, watched, listening: None }
    }

    pub async fn serve(mut self, caller: Caller, seat: Arc<Seat>) {
        if let Err(Some((code, reason))) = self.converse(caller, seat).await {
            let close = Message::Close(Some(CloseFrame { code, reason: reason.into() }));
            _ = timeout(HANDSHAKE_TIMEOUT, self.socket.send(close)).await;
            if code == close_code::SIZE {
                // Dropped with a frame unread, the socket would be reset before the client has read why.
                tokio::time::sleep(LINGER).await;
            }
        }
        let mut connected = self.server.gateway.devices.connected.lock();
        self.pass.device_id.and_then(|id| connected.get_mut(&id)).into_iter().for_each(|count| *count -= 1);
        connected.retain(|_, count| *count > 0);
    }

    async fn converse(&mut self, caller: Caller, seat: Arc<Seat>) -> Result<(), Ended> {
        let (gateway, stopped) = (self.server.gateway.clone(), self.server.stopped.clone());
        let stranger = OptionFuture::from(self.server.doorway(caller).map(Semaphore::acquire_owned));
        let stranger = timeout(HANDSHAKE_TIMEOUT, stranger)
            .await
            .map_err(|_| Some((close_code::AGAIN, "too many are connecting")))?;
        let nonce = creel_session::new_id();
        let challenge = json!({"nonce": nonce, "ts": gateway.clock.now()});
        self.send(&EventFrame { event: json!({"event": "connect.challenge", "payload": challenge}), seq: None })
            .await?;
        let first = timeout(HANDSHAKE_TIMEOUT, next_text(&mut self.socket)).await;
        let first = first.map_err(|_| Some((close_code::POLICY, "no connect request")))??;
        let mut events = gateway.events.subscribe();
        self.admit(&first, caller, nonce).await?;
        drop((seat, stranger, first));

        let mut in_flight = FuturesUnordered::new();
        let mut ticks = interval_at(Instant::now() + TICK, TICK);
        loop {
            tokio::select! {
                // Answers go first, so that a run is acknowledged before its events arrive.
                biased;
                Some(Answer(response, more)) = in_flight.next() => {
                    in_flight.extend(more);
                    self.send(&response).await?;
                }
                event = events.recv() => {
                    self.pass_on(&*event.map_err(|_| Some((close_code::POLICY, "too slow to follow the events")))?).await?;
                    if events.is_empty() {
                        sent(self.socket.flush()).await?;
                    }
                }
                () = stopped.cancelled() => return Err(Some((close_code::RESTART, "the gateway is stopping"))),
                _ = ticks.tick() => {
                    self.queue_event(json!({"event": "tick", "payload": {"ts": gateway.clock.now()}})).await?;
                    sent(self.socket.flush()).await?;
                }
                text = next_text(&mut self.socket), if in_flight.len() < MAX_IN_FLIGHT => match Request::parse(&text?) {
                    Ok(request) => in_flight.push(self.start(request)),
                    Err(refusal) => self.send(&refusal).await?,
                },
            }
        }
    }

    fn start(&mut self, Request { id, method, params }: Request) -> BoxFuture<'static, Answer> {
        if let Err(refusal) = scopes::check(&self.pass.scopes, &method, &params) {
            return std::future::ready(Answer(Response::new(id, Err(refusal)), None)).boxed();
        }
        self.note_subscription(&method, &params);
        let (gateway, writes) = (self.server.gateway.clone(), table::writes(&method));
        let hides_addresses = method == methods::CronList::NAME && !scopes::allows(&self.pass.scopes, scopes::ADMIN);
        let mut answer = async move {
            if hides_addresses {
                let jobs = async { cron::list_without_addresses(gateway, table::parse(&method, params)?).await }.await;
                return Answer(Response::new(id, jobs.and_then(|jobs| Ok(to_raw_value(&jobs)?))), None);
            }
            if method != methods::Agent::NAME {
                return Answer(Response::new(id, table::dispatch(gateway, &method, params).await), None);
            }
            let started = async { agent_runs::start(gateway, table::parse(&method, params)?).await };
            match started.await {
                Ok((accepted, finished)) => {
                    let again = id.clone();
                    let last = finished.map(|result| {
                        Answer(Response::new(again, result.and_then(|done| Ok(to_raw_value(&done)?))), None)
                    });
                    Answer(Response::new(id, to_raw_value(&accepted).map_err(Into::into)), Some(last.boxed()))
                }
                Err(error) => Answer(Response::new(id, Err(error)), None),
            }
        }
        .boxed();
        if !writes {
            return answer;
        }
        // A write starts here, to keep its place in line. It goes on by itself, so that a client
        // which stops reading or goes away holds no chat.
        match (&mut answer).now_or_never() {
            Some(answer) => std::future::ready(answer).boxed(),
            None => {
                let failed =
                    |error: tokio::task::JoinError| Answer(Response::new(Value::Null, Err(error.into())), None);
                tokio::spawn(answer).map(move |answer| answer.unwrap_or_else(failed)).boxed()
            }
        }
    }

    fn note_subscription(&mut self, method: &str, params: &Value) {
        let key = || Some(self.server.gateway.key(params["key"].as_str()?).ok()?.to_string());
        match method {
            methods::SessionsSubscribe::NAME => self.wants_sessions = true,
            methods::SessionsUnsubscribe::NAME => self.wants_sessions = false,
            methods::MessagesSubscribe::NAME if self.watched.len() < MAX_WATCHED => {
                let key = key();
                self.watched.extend(key);
            }
            methods::MessagesUnsubscribe::NAME => _ = key().map(|key| self.watched.remove(&key)),
            _ => return,
        }
        self.listening =
            (self.wants_sessions || !self.watched.is_empty()).then(|| self.server.gateway.listen_to_messages());
    }

    async fn pass_on(&mut self, event: &GatewayEvent) -> Result<(), Ended> {
        let is_wanted = match event {
            GatewayEvent::PairingResolved(device)
                if device.decision == "revoked" && self.pass.device_id.as_ref() == Some(&device.device_id) =>
            {
                return Err(Some((close_code::POLICY, "this device was revoked")));
            }
            GatewayEvent::SessionsChanged(_) => self.wants_sessions,
            GatewayEvent::SessionOperation(step) => self.wants_sessions || self.watched.contains(&step.session_key),
            GatewayEvent::SessionMessage(stored) => self.wants_sessions || self.watched.contains(&stored.session_key),
            _ => true,
        };
        if !scopes::may_see(&self.pass.scopes, event) {
            return Ok(());
        }
        if let Some(echo) = self.echoes.of(event, self.server.gateway.clock.now()) {
            self.queue_event(echo).await?;
        }
        if is_wanted { self.queue_event(event).await } else { Ok(()) }
    }

    async fn admit(&mut self, text: &str, caller: Caller, nonce: String) -> Result<(), Ended> {
        let request = Request::parse(text).map_err(|_| Some((close_code::POLICY, "expected a connect request")))?;
        let (gateway, token) = (self.server.gateway.clone(), self.server.token.clone());
        let admitted = async {
            if request.method != "connect" {
                return Err(ApiError::invalid("The first request must be connect."));
            }
            let applicant = Applicant { connect: table::parse("connect", request.params)?, caller, nonce };
            gateway.blocking(move |gateway| applicant.admit(gateway, &token)).await
        };
        let refusal = match admitted.await {
            Ok(pass) => {
                pass.device_id
                    .iter()
                    .for_each(|id| *gateway.devices.connected.lock().entry(id.clone()).or_default() += 1);
                self.pass = pass;
                return self.send(&Response::new(request.id, to_raw_value(&self.hello()).map_err(Into::into))).await;
            }
            Err(refusal) => refusal,
        };
        let cause = refusal.details.as_ref().map(|details| details.code);
        if cause == Some(Cause::AuthTokenMismatch) {
            note_wrong_token(caller).await;
        }
        self.send(&Response::new(request.id, Err(refusal))).await?;
        Err(Some(match cause {
            Some(Cause::ProtocolMismatch) => (close_code::PROTOCOL, "protocol mismatch"),
            Some(Cause::PairingRequired) => (close_code::POLICY, "pairing required"),
            _ => (close_code::POLICY, "connect refused"),
        }))
    }

    fn hello(&self) -> Value {
        let gateway = &self.server.gateway;
        let (agent, settings) = (gateway.default_agent(), gateway.settings.current());
        let main_key = settings.session.main_key();
        let mut auth = json!({"role": "operator", "scopes": self.pass.scopes});
        self.pass.device_token.iter().for_each(|token| auth["deviceToken"] = token.as_str().into());
        json!({
            "type": "hello-ok",
            "protocol": PROTOCOL,
            "server": {"product": "creel", "version": env!("CARGO_PKG_VERSION"), "connId": creel_session::new_id()},
            "features": {
                "methods": table::NAMES,
                "forbidden": scopes::forbidden(&self.pass.scopes),
                "events": ([&GatewayEvent::NAMES[..], &["tick"]].concat()),
                "capabilities": [],
            },
            "snapshot": {
                "sessionDefaults": {"defaultAgentId": agent.as_str(), "mainKey": main_key, "mainSessionKey": format!("agent:{agent}:{main_key}")},
                "health": {"ok": true},
                "presence": [],
                "uptimeMs": (gateway.clock.now() - self.server.started_at).max(0),
                "stateDir": scopes::allows(&self.pass.scopes, scopes::READ).then(|| gateway.stores.state_dir().display().to_string()),
            },
            "auth": auth,
            "policy": {"maxPayload": MAX_FRAME_BYTES, "maxBufferedBytes": 2 * MAX_FRAME_BYTES, "tickIntervalMs": TICK.as_millis()},
        })
    }

    /// It leaves with the next flush, so that a burst of events is one write.
    async fn queue_event(&mut self, event: impl Serialize + Sync) -> Result<(), Ended> {
        self.events_sent += 1;
        sent(self.socket.feed(frame_text(&EventFrame { event, seq: Some(self.events_sent) })?)).await
    }

    async fn send(&mut self, frame: &(impl Serialize + Sync)) -> Result<(), Ended> {
        sent(self.socket.send(frame_text(frame)?)).await
    }
}

async fn sent(sending: impl Future<Output = Result<(), axum::Error>>) -> Result<(), Ended> {
    timeout(SEND_TIMEOUT, sending).await.ok().and_then(Result::ok).ok_or(None)
}

fn frame_text(frame: &impl Serialize) -> Result<Message, Ended> {
    serde_json::to_string(frame).map(Message::text).map_err(|_| Some((close_code::ERROR, "internal error")))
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
