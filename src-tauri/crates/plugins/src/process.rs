//! One plugin's Node process: loading it, calling it within a time limit, and ending it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use creel_config::PluginEntry;
use creel_rpc::{Incoming, Peer, RpcError};
use creel_session::SessionKey;
use parking_lot::Mutex;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::catalogue::Manifest;
use crate::node::Node;
use crate::{Services, options};

/// The contract that the host follows. Plugins compare it with what they need.
const OPENCLAW_VERSION: &str = "2026.9.6";
const TO_STOP: Duration = Duration::from_secs(5);
/// A process that answers nothing for this long after a timeout is stuck in a loop.
const TO_SHOW_LIFE: Duration = Duration::from_secs(1);
const TIMEOUTS_IN_A_ROW: u32 = 3;
/// Waiting for a model does not count against a limit, but no call goes on beyond this many times it.
const LONGEST_WAIT: u32 = 30;

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(rename = "PluginProvides")]
pub struct Registered {
    pub engines: Vec<String>,
    pub compaction_providers: Vec<CompactionProvider>,
    pub tools: Vec<String>,
    pub commands: Vec<PluginCommand>,
    pub hooks: Vec<String>,
    /// It writes the system prompt's section on memory.
    pub memory: bool,
    /// What it asked for, and Creel does not have.
    pub unsupported: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct CompactionProvider {
    pub id: String,
    pub label: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct PluginCommand {
    pub name: String,
    pub description: Option<String>,
    pub accepts_args: Option<bool>,
}

/// A plugin's wish for the built-in compaction: its instructions, and where the result goes.
pub(crate) type Delegation = (Option<String>, oneshot::Sender<Value>);

/// What a call is about, for when the plugin calls back during it.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub chat: Option<SessionKey>,
    /// The id of the turn's prompt. The transcript is read only up to it.
    pub fence: Option<String>,
    pub delegate: Option<mpsc::UnboundedSender<Delegation>>,
}

struct Open {
    scope: Scope,
    deadline: Instant,
}

/// The plugin's own requests that wait for a model. Any of its calls may stand in line behind one.
#[derive(Default)]
struct Waits {
    count: u32,
    last_ended: Option<Instant>,
}

pub(crate) struct Process {
    pub id: String,
    pub entry: PluginEntry,
    pub services: Arc<dyn Services>,
    pub registered: Mutex<Registered>,
    pub peer: Peer,
    open: Mutex<HashMap<u64, Open>>,
    waits: Mutex<Waits>,
    /// By operation, in a row.
    timeouts: Mutex<HashMap<String, u32>>,
    /// Why it was ended, or else the last error that it printed.
    last_words: Mutex<Option<String>>,
    is_retired: AtomicBool,
}

/// Tells the plugin if nobody waits for a call any more.
struct Waiting<'a>(&'a Process, u64, bool);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let Self(process, id, is_answered) = *self;
        process.open.lock().remove(&id);
        if !is_answered {
            process.peer.notify("cancel", json!({"id": id}));
        }
    }
}

/// Holds the calls' clocks for as long as it is kept.
pub(crate) struct Paused<'a>(&'a Process);

impl Drop for Paused<'_> {
    fn drop(&mut self) {
        let mut waits = self.0.waits.lock();
        *waits = Waits { count: waits.count - 1, last_ended: Some(Instant::now()) };
    }
}

impl Process {
    pub async fn start(
        manifest: &Manifest,
        entry: &PluginEntry,
        state_dir: &Path,
        services: Arc<dyn Services>,
        stop: &CancellationToken,
    ) -> Result<Arc<Self>, String> {
        let (settings, id, mut options) = (services.settings(), manifest.id.clone(), entry.config.clone());
        let mut command = Node::find(&settings)?.host(state_dir)?;
        options::reveal(&mut options, &*services).await?;
        let options = options::check_options(manifest, options).map_err(|fault| fault.in_words(&id))?;
        for (name, value) in &entry.env {
            command.env(name, options::filled(&services.reveal(value.clone()).await?));
        }
        let mut config = services.shared_settings();
        config["plugins"]["entries"][&id]["config"] = options.clone();
        if let Ok(model) = settings.model_of_agent(settings.agents.default_id())
            && config["agents"]["defaults"]["model"].is_null()
        {
            config["agents"]["defaults"]["model"] = json!({"primary": format!("{}/{}", model.provider, model.id)});
        }
        let params = json!({
            "id": id,
            "root": manifest.root,
            "entries": manifest.entries,
            "manifest": manifest.written,
            "config": config,
            "pluginConfig": options,
            "stateDir": state_dir,
            "workspaceDir": services.workspaces().first(),
            "version": OPENCLAW_VERSION,
        });

        let (peer, incoming) = Peer::spawn(&mut command).map_err(|error| format!("Node cannot be run: {error}."))?;
        let process = Arc::new(Self {
            id,
            entry: entry.clone(),
            services,
            registered: Mutex::default(),
            peer,
            open: Mutex::default(),
            waits: Mutex::default(),
            timeouts: Mutex::default(),
            last_words: Mutex::default(),
            is_retired: AtomicBool::new(false),
        });
        tokio::spawn(listen(Arc::downgrade(&process), incoming));
        // TypeScript is compiled on its first load.
        let limit =
            settings.plugins.timeout().max(Duration::from_secs(10)) * if manifest.has_typescript() { 6 } else { 1 };
        let load = process.call("load", "load", &params, limit, Scope::default());
        let Some(loaded) = stop.run_until_cancelled(load).await else {
            process.is_retired.store(true, Ordering::Relaxed);
            process.peer.kill().await;
            return Err("It was stopped as it loaded.".into());
        };
        *process.registered.lock() = loaded.map_err(|cause| format!("It does not load: {cause}"))?;
        Ok(process)
    }

    pub fn usual_limit(&self) -> Duration {
        self.services.settings().plugins.timeout()
    }

    /// The error says what the plugin did, as a clause.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        operation: &str,
        params: &(impl Serialize + Sync),
        limit: Duration,
        scope: Scope,
    ) -> Result<T, String> {
        let began = Instant::now();
        let mut call = {
            let mut open = self.open.lock();
            let call = self.peer.send(method, params);
            open.insert(call.id, Open { scope, deadline: began + limit });
            call
        };
        let mut waiting = Waiting(self, call.id, false);
        loop {
            let deadline = self.deadline_of(call.id, limit).min(began + limit * LONGEST_WAIT);
            if deadline <= Instant::now() {
                drop(waiting);
                return Err(self.timed_out(operation, began.elapsed()).await);
            }
            if let Ok(answer) = tokio::time::timeout_at(deadline, call.answer()).await {
                waiting.2 = true;
                self.timeouts.lock().remove(operation);
                return answer.map_err(|error| match error {
                    RpcError::Ended(_) => self.ending().unwrap_or_default(),
                    error => error.to_string(),
                });
            }
        }
    }

    /// Node does one thing at a time, so an earlier call may use all of its own limit first.
    fn deadline_of(&self, id: u64, limit: Duration) -> Instant {
        let (open, waits) = (self.open.lock(), self.waits.lock());
        let resumed = if waits.count > 0 { Some(Instant::now()) } else { waits.last_ended };
        let earlier = open.iter().filter(|(other, _)| **other <= id).map(|(_, open)| open.deadline);
        earlier.chain(resumed.map(|resumed| resumed + limit)).max().unwrap_or_else(Instant::now)
    }

    async fn timed_out(&self, operation: &str, waited: Duration) -> String {
        let cause = format!("it gave no answer in {} s", waited.as_secs());
        let in_a_row = *self.timeouts.lock().entry(operation.into()).and_modify(|count| *count += 1).or_insert(1);
        let is_stuck = timeout(TO_SHOW_LIFE, self.peer.request::<IgnoredAny>("ping", &json!({}))).await.is_err();
        if is_stuck || in_a_row >= TIMEOUTS_IN_A_ROW {
            *self.last_words.lock() = Some(format!("in {operation}, {cause}"));
            self.peer.kill().await;
        }
        cause
    }

    pub fn scope_of(&self, call: Option<u64>) -> Scope {
        self.open.lock().get(&call.unwrap_or(0)).map(|open| open.scope.clone()).unwrap_or_default()
    }

    pub fn pause(&self) -> Paused<'_> {
        self.waits.lock().count += 1;
        Paused(self)
    }

    /// How it ended, if it has.
    pub fn ending(&self) -> Option<String> {
        let words = self.last_words.lock().as_ref().map(|words| format!(" ({words})")).unwrap_or_default();
        self.peer.ended().map(|how| format!("its process {how}{words}"))
    }

    /// It was ended on purpose, so a call that failed is not its fault.
    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Ordering::Relaxed)
    }

    pub async fn retire(&self) {
        self.is_retired.store(true, Ordering::Relaxed);
        _ = timeout(TO_STOP, self.peer.request::<IgnoredAny>("stop", &json!({}))).await;
        self.peer.kill().await;
    }

    fn notice(&self, method: &str, params: &Value, answering: &mut HashMap<Value, AbortHandle>) {
        let (plugin, message) = (self.id.as_str(), params["message"].as_str().unwrap_or_default());
        match (method, params["level"].as_str()) {
            ("log", Some("error" | "warn")) => tracing::warn!(plugin, "{}", message.escape_debug()),
            ("log", Some("debug" | "trace")) => {}
            ("log", _) => tracing::info!(plugin, "{}", message.escape_debug()),
            ("cancel", _) => answering.remove(&params["id"]).iter().for_each(AbortHandle::abort),
            ("unsupported", _) => {
                let unsupported = &mut self.registered.lock().unsupported;
                let member = params["member"].as_str().filter(|member| unsupported.iter().all(|known| known != member));
                unsupported.extend(member.map(str::to_owned));
            }
            _ => {}
        }
    }
}

async fn listen(process: Weak<Process>, mut incoming: mpsc::Receiver<Incoming>) {
    let mut answering = HashMap::<Value, AbortHandle>::new();
    while let Some((message, process)) = incoming.recv().await.zip(process.upgrade()) {
        match message {
            Incoming::Request { id, method, params } => {
                answering.retain(|_, task| !task.is_finished());
                let (key, answer) = (id.clone(), async move { process.answer(id, &method, params).await });
                answering.insert(key, tokio::spawn(answer).abort_handle());
            }
            Incoming::Notification { method, params } => process.notice(&method, &params, &mut answering),
            Incoming::Remark(line) => {
                tracing::info!(plugin = process.id, "{}", line.escape_debug());
                if line.split_once(':').is_some_and(|(kind, _)| kind.contains("Error") && !kind.starts_with(' ')) {
                    *process.last_words.lock() = Some(line);
                }
            }
        }
    }
    answering.values().for_each(AbortHandle::abort);
    if let Some(process) = process.upgrade().filter(|process| !process.is_retired()) {
        tracing::warn!(plugin = process.id, "{}", process.ending().unwrap_or_default());
        process.services.changed();
    }
}
