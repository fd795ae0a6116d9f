//! One `codex app-server`, and who listens to which of its threads.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use creel_models::ModelError;
use creel_rpc::{Incoming, Peer, RpcError};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc};

use super::{Codex, Launch, Result, failure};

const USUAL_TIMEOUT_MS: u64 = 60_000;
pub(super) const INSTALL: &str = "Install it with `npm install -g @openai/codex` and sign in with `codex login`, or give its path in plugins.entries.codex.config.appServer.command.";

pub(super) struct Event {
    pub method: String,
    pub params: Value,
    /// The id, if Codex waits for an answer.
    pub question: Option<Value>,
}

pub(super) struct Server {
    pub peer: Peer,
    /// The answer to `initialize`.
    greeting: OnceLock<Value>,
    launch: Launch,
    listeners: Mutex<HashMap<String, mpsc::UnboundedSender<Event>>>,
    released: Notify,
    last_remark: Mutex<String>,
}

/// The sole right to one thread, and its events.
pub(super) struct Claim {
    pub server: Arc<Server>,
    pub thread: String,
    pub events: mpsc::UnboundedReceiver<Event>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.server.listeners.lock().remove(&self.thread);
        self.server.released.notify_waiters();
    }
}

impl Server {
    pub async fn start(launch: &Launch) -> Result<Arc<Self>> {
        let Launch { program, settings, folder } = launch;
        let missing = || failure(Codex::not_installed(&program.command));
        let unstarted = |error| failure(format!("Codex could not be started ({error}). {INSTALL}"));
        let mut command = program.command().ok_or_else(missing)?;
        creel_config::private::create_dir(folder).map_err(unstarted)?;
        command.args(settings.args.as_deref().unwrap_or(&["app-server".into()])).current_dir(folder);
        let (peer, incoming) = Peer::spawn(&mut command).map_err(unstarted)?;
        let server = Arc::new(Self {
            peer,
            greeting: OnceLock::new(),
            launch: launch.clone(),
            listeners: Mutex::default(),
            released: Notify::new(),
            last_remark: Mutex::default(),
        });
        tokio::spawn(Self::route(Arc::downgrade(&server), incoming));
        let client = json!({"name": "creel", "title": "Creel", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"clientInfo": client, "capabilities": {"experimentalApi": true}});
        _ = server.greeting.set(server.call("initialize", hello).await?);
        server.peer.notify("initialized", json!({}));
        Ok(server)
    }

    pub fn greeted_with(&self, field: &str) -> &str {
        self.greeting.get().and_then(|greeting| greeting[field].as_str()).unwrap_or_default()
    }

    pub fn is_started_by(&self, launch: &Launch) -> bool {
        (&self.launch.program, &self.launch.settings.args) == (&launch.program, &launch.settings.args)
    }

    async fn route(server: Weak<Self>, mut incoming: mpsc::Receiver<Incoming>) {
        while let Some((message, server)) = incoming.recv().await.zip(server.upgrade()) {
            let event = match message {
                Incoming::Request { id, method, params } => Event { method, params, question: Some(id) },
                Incoming::Notification { method, params } => Event { method, params, question: None },
                Incoming::Remark(line) if line.is_empty() => continue,
                Incoming::Remark(line) => {
                    *server.last_remark.lock() = line;
                    continue;
                }
            };
            let listener = event.params["threadId"].as_str().and_then(|id| server.listeners.lock().get(id).cloned());
            let unheard = match listener {
                Some(listener) => listener.send(event).err().map(|unsent| unsent.0),
                None => Some(event),
            };
            if let Some(id) = unheard.and_then(|event| event.question) {
                server.peer.respond(id, Err("Nobody is there to answer.".into()));
            }
        }
        if let Some(server) = server.upgrade() {
            server.listeners.lock().clear();
            server.released.notify_waiters();
        }
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.launch.settings.request_timeout_ms.unwrap_or(USUAL_TIMEOUT_MS))
    }

    /// The inner error is Codex's refusal.
    pub async fn ask(&self, method: &str, params: Value) -> Result<std::result::Result<Value, String>> {
        match tokio::time::timeout(self.timeout(), self.peer.request(method, &params)).await {
            Ok(Ok(answer)) => Ok(Ok(answer)),
            Ok(Err(RpcError::Refused { message, .. })) => Ok(Err(self.quote(&message))),
            Ok(Err(_)) => Err(self.ending()),
            Err(_) => {
                // A hung server would fail every later turn too, but other chats' turns may be alive.
                let is_alone = self.listeners.lock().keys().all(|thread| params["threadId"] == **thread);
                if is_alone {
                    self.peer.kill().await;
                }
                Err(failure(format!("Codex did not answer {method} in {:?}. Retry.", self.timeout())))
            }
        }
    }

    pub async fn call(&self, method: &str, params: Value) -> Result<Value> {
        self.ask(method, params).await?.map_err(|why| failure(format!("Codex refused {method} ({why}).")))
    }

    pub fn quote(&self, said: &str) -> String {
        self.launch.program.quote(said)
    }

    pub fn ending(&self) -> ModelError {
        let how = self.peer.ended().unwrap_or("ended".into());
        let said = Some(self.quote(&self.last_remark.lock())).filter(|said| !said.is_empty());
        let said = said.map(|said| format!(" Its last words: {said}")).unwrap_or_default();
        failure(format!(
            "Codex {how}. Retry to start it again, or update it with `npm install -g @openai/codex`.{said}"
        ))
    }

    pub fn try_claim(self: &Arc<Self>, thread: &str) -> Option<Claim> {
        let (mut listeners, (listener, events)) = (self.listeners.lock(), mpsc::unbounded_channel());
        if listeners.contains_key(thread) {
            return None;
        }
        listeners.insert(thread.into(), listener);
        Some(Claim { server: self.clone(), thread: thread.into(), events })
    }

    /// Waits for a stopped turn to end, which would otherwise take the next message as its own.
    pub async fn claim(self: &Arc<Self>, thread: &str) -> Claim {
        loop {
            let released = self.released.notified();
            match self.try_claim(thread) {
                Some(claim) => return claim,
                None => released.await,
            }
        }
    }
}
