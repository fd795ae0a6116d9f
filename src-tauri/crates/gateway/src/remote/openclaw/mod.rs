//! Speaks our method table to OpenClaw, which refuses parameters that it does not know and answers
//! in shapes of its own.

mod changes;
mod cron;
mod events;
mod history;
mod list;
mod mirror;
mod rows;
mod runs;
mod search;

use std::sync::Arc;

use creel_session::{AgentId, SessionKey};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::sync::broadcast;

use self::events::ForeignEvent;
use self::mirror::Mirror;
use self::runs::Runs;
use super::host::Host;
use crate::error::{ApiError, Result};
use crate::gateway::EVENT_BACKLOG;
use crate::protocol::GatewayEvent;
use crate::socket::{Client, Greeted, subscribe_to};
use crate::table::{self, Method, methods};

/// What is missing from methods that otherwise work.
pub(super) const PARTS: &[&str] = &[
    "cron.status#heartbeats",
    "cron.update#edit",
    "sessions.compact#options",
    "sessions.list#size",
    "sessions.rewind#summarize",
    "status#sizes",
];

pub(super) struct OpenClaw {
    client: Client<ForeignEvent>,
    host: Host,
    default_agent: AgentId,
    main_key: String,
    events: broadcast::WeakSender<Arc<GatewayEvent>>,
    runs: parking_lot::Mutex<Runs>,
    /// Of the chats that were read last, the latest at the end.
    mirrors: tokio::sync::Mutex<Vec<Mirror>>,
}

macro_rules! adapted {
    ($($marker:ident = $adapter:ident;)*) => {
        const ADAPTED: &[&str] = &[$(methods::$marker::NAME),*];

        impl OpenClaw {
            /// A method with no adapter is passed on.
            pub async fn call(&self, method: &str, params: Value) -> Result<Box<RawValue>> {
                match method {
                    $(methods::$marker::NAME => {
                        let params: <methods::$marker as Method>::Params = table::parse(method, params)?;
                        let result: <methods::$marker as Method>::Result = self.$adapter(params).await?;
                        Ok(to_raw_value(&result)?)
                    })*
                    _ => Ok(to_raw_value(&self.ask(method, params).await?)?),
                }
            }
        }
    };
}

adapted! {
    Health = health;
    Status = status;
    AgentsList = agents;
    ModelsList = models;
    CommandsList = commands;
    SessionsList = list;
    SessionsDescribe = describe;
    SessionsSearch = search;
    SessionsCreate = create;
    SessionsPatch = patch;
    SessionsReset = reset;
    SessionsDelete = delete;
    SessionsCompact = compact;
    SessionsRewind = rewind;
    SessionsFork = fork;
    BranchesList = branches;
    BranchesSwitch = switch_branch;
    ChatHistory = history;
    ChatSend = send;
    ChatAbort = abort;
    ApprovalList = approvals;
    ApprovalResolve = resolve_approval;
    CronList = jobs;
    CronStatus = scheduler;
    CronUpdate = update_job;
    CronRun = run_job;
    CronRuns = job_runs;
}

/// Ours are in OpenClaw's own form, so they are passed on as they are.
const SAME: &str = "sessions.subscribe sessions.unsubscribe sessions.messages.subscribe sessions.messages.unsubscribe \
    sessions.preview sessions.compaction.list sessions.compaction.get sessions.compaction.branch \
    sessions.compaction.restore agent.wait question.list plugin.approval.list logs.tail config.get config.patch";
/// The same, though OpenClaw does not announce them.
const UNANNOUNCED: &[&str] = &["sessions.resolve", "sessions.usage", "chat.inject"];

/// Why a method of our table, or one of `PARTS`, cannot be used on this release.
pub(super) fn lacks(method: &str, is_offered: bool, version: &str) -> Option<String> {
    let is_spoken = ADAPTED.contains(&method) || SAME.split(' ').any(|same| same == method);
    if (is_offered && is_spoken) || UNANNOUNCED.contains(&method) {
        return None;
    }
    let reason = match (method.split('.').next().unwrap_or_default(), method) {
        (_, "sessions.compact#options") => "compacts in its own way, and takes no options",
        (_, "sessions.list#size" | "status#sizes" | "storage.usage") => "does not report the sizes of its chats",
        (_, "sessions.rewind#summarize") => "cannot summarise a branch that is left",
        (_, "sessions.rewind" | "sessions.fork" | "sessions.branches.list" | "sessions.branches.switch") => {
            "cannot rewind, or fork at a message. Release 2026.9.6 can"
        }
        (_, "sessions.restore" | "sessions.removed") => "cannot bring back a deleted chat",
        (_, "sessions.earlier" | "sessions.resume") => "does not list or resume a chat's earlier sessions",
        (_, "cron.status#heartbeats") => "does not report when its heartbeats are due",
        ("cron", _) => "has jobs with fields that Creel would lose. Add, edit and remove them with `openclaw cron`",
        ("device", _) => "keeps its own devices. Use `openclaw devices` on that host",
        (_, "sessions.destroy") => "keeps an archive of each chat that it deletes",
        ("context" | "compaction", _) => "does not show or change what its model is sent",
        (_, "overview") => "keeps its own account of usage and health. Its Control UI shows them",
        (_, "chat.retry") => "cannot repeat a turn. Send the message again",
        ("settings" | "models" | "auth" | "embeddings", _) => "keeps its own settings. Change them on that host",
        ("import" | "export" | "migration", _) => {
            "is read live, with no import or export. To copy its chats, run `creel import` on that host"
        }
        ("doctor" | "store" | "backup", _) => "checks its own store. Run `openclaw doctor` on that host",
        _ if is_offered => &format!("has {method} in a form that Creel does not use. Use `openclaw` on that host"),
        _ => &format!("has no {method}"),
    };
    Some(format!("OpenClaw {version} {reason}."))
}

impl OpenClaw {
    pub async fn start(greeted: Greeted, host: Host) -> Result<Arc<Self>> {
        let defaults = greeted.hello["snapshot"]["sessionDefaults"].clone();
        let (client, events) = (greeted.subscribe().await?, broadcast::Sender::new(EVENT_BACKLOG));
        let theirs = client.events();
        let openclaw = Arc::new(Self {
            client,
            host,
            default_agent: AgentId::parse(text(&defaults["defaultAgentId"])).unwrap_or_default(),
            main_key: defaults["mainKey"].as_str().unwrap_or("main").into(),
            events: events.downgrade(),
            runs: Default::default(),
            mirrors: Default::default(),
        });
        tokio::spawn(events::relay(Arc::downgrade(&openclaw), theirs, events));
        Ok(openclaw)
    }

    pub fn events(&self) -> broadcast::Receiver<Arc<GatewayEvent>> {
        subscribe_to(&self.events)
    }

    /// Parameters that are null are left out, since OpenClaw refuses most of them.
    async fn ask(&self, method: &str, params: impl Serialize) -> Result<Value> {
        let mut params = json!(params);
        params.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        self.ask_exactly(method, params).await
    }

    async fn ask_exactly(&self, method: &str, params: Value) -> Result<Value> {
        let answer = self.client.call(method, params).await?;
        serde_json::from_str(answer.get()).map_err(|error| self.unexpected(error))
    }

    fn read<T: DeserializeOwned>(&self, answer: Value) -> Result<T> {
        serde_json::from_value(answer).map_err(|error| self.unexpected(error))
    }

    fn unexpected(&self, error: serde_json::Error) -> ApiError {
        let software = self.host.software();
        ApiError::unavailable(format!(
            "{software} answered in a form that Creel does not know ({error}). Update Creel."
        ))
    }

    fn key(&self, key: &str) -> Result<SessionKey> {
        Ok(SessionKey::parse(key, &self.default_agent)?)
    }

    /// From 2026.9, search takes a scope, and archiving must name the session.
    fn is_recent(&self) -> bool {
        let numbers: Vec<u32> = self.host.version.split('.').map_while(|part| part.parse().ok()).collect();
        numbers[..] >= [2026, 9][..]
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// `answer`, with `defaults` for the fields that it does not have.
fn completed(answer: &Value, mut defaults: Value) -> Value {
    for (name, value) in answer.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        defaults[name] = value.clone();
    }
    defaults
}
