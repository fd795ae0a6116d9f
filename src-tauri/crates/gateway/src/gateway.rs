//! What all methods share.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use creel_agent::{AgentError, Embeddings};
use creel_config::{Patience, SettingsFile};
use creel_plugins::Plugins;
use creel_session::{AgentId, Clock, SessionKey};
use creel_store::{Row, Store, Stores};
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::approvals::Approvals;
use crate::devices::Registry;
use crate::error::{ApiError, Result};
use crate::handlers::agent_runs::Endings;
use crate::handlers::attention::Witnessed;
use crate::lanes::{Lanes, Ticket};
use crate::last_lists::LastLists;
use crate::maintenance::Maintenance;
use crate::messages::Announcer;
use crate::models::Models;
use crate::plugins::Lender;
use crate::protocol::{ChatEvent, ChatState, Following, GatewayEvent, SessionsChanged};
use crate::rows::RowViews;
use crate::runs::chat_event;
use crate::schedule::Scheduler;

/// A listener that falls this far behind misses events, and slows nobody.
pub(crate) const EVENT_BACKLOG: usize = 1024;

pub struct Gateway {
    pub(crate) stores: Stores,
    pub(crate) settings: Arc<SettingsFile>,
    pub(crate) models: Models,
    pub(crate) embeddings: Arc<Embeddings>,
    pub(crate) mcp: crate::mcp::Servers,
    pub(crate) plugins: Plugins,
    pub(crate) lanes: Lanes,
    pub(crate) last_lists: LastLists,
    pub(crate) approvals: Approvals,
    pub(crate) devices: Registry,
    pub(crate) announcer: Announcer,
    pub(crate) endings: Endings,
    pub(crate) witnessed: Witnessed,
    pub(crate) scheduler: Scheduler,
    pub(crate) maintenance: Maintenance,
    pub(crate) clock: Clock,
    pub(crate) events: broadcast::Sender<Arc<GatewayEvent>>,
    /// Held by the doctor's job that is running.
    pub(crate) doctor_turn: Arc<tokio::sync::Mutex<()>>,
    pub(crate) import_cancelled: AtomicBool,
    pub(crate) last_import: parking_lot::Mutex<Option<crate::protocol::EndedImport>>,
    pub(crate) follow: parking_lot::Mutex<Option<Following>>,
    /// The followed folder, or the setting that names it, may have changed.
    pub(crate) follow_due: tokio::sync::Notify,
    /// Work that must end in order before the process does.
    pub(crate) tasks: TaskTracker,
    pub(crate) closing: CancellationToken,
    /// Set once the socket listens.
    pub(crate) url: OnceLock<String>,
    pub(crate) tls_fingerprint: OnceLock<String>,
}

impl Gateway {
    pub(crate) fn new(state_dir: &Path, clock: Clock) -> Arc<Self> {
        let closing = CancellationToken::new();
        let settings = Arc::new(SettingsFile::open(state_dir));
        let gateway = Arc::new_cyclic(|gateway| Self {
            plugins: Plugins::new(state_dir, Arc::new(Lender { gateway: gateway.clone(), settings: settings.clone() })),
            devices: Registry::default(),
            announcer: Announcer::default(),
            endings: Endings::default(),
            witnessed: Witnessed::default(),
            tls_fingerprint: OnceLock::new(),
            scheduler: Scheduler::default(),
            maintenance: Maintenance::default(),
            stores: Stores::new(state_dir),
            settings,
            models: Models::default(),
            embeddings: Embeddings::new(state_dir).into(),
            mcp: Default::default(),
            lanes: Lanes::new(closing.clone()),
            last_lists: LastLists::default(),
            approvals: Approvals::default(),
            clock,
            events: broadcast::Sender::new(EVENT_BACKLOG),
            doctor_turn: Arc::default(),
            last_import: Default::default(),
            follow: Default::default(),
            follow_due: Default::default(),
            import_cancelled: AtomicBool::new(false),
            tasks: TaskTracker::new(),
            closing,
            url: OnceLock::new(),
        });
        gateway.stores.set_patience(gateway.patience());
        gateway
    }

    /// Stops runs and imports, and returns once what they had is stored.
    pub(crate) async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        self.plugins.close().await;
        self.models.codex.close().await;
        self.stores.close();
    }

    /// Runs work that waits for the disk or the keychain.
    pub(crate) async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let gateway = self.clone();
        self.tasks.spawn_blocking(move || work(&gateway)).await?
    }

    pub(crate) fn default_agent(&self) -> AgentId {
        AgentId::from_folder(self.settings.current().agents.default_id())
    }

    pub(crate) fn agent_or_default(&self, id: Option<&str>) -> Result<AgentId> {
        Ok(id.map_or_else(|| Ok(self.default_agent()), AgentId::parse)?)
    }

    /// Those in the settings or with a store, in order.
    pub(crate) fn agents(&self) -> Vec<AgentId> {
        let settings = self.settings.current();
        let named = settings.agents.all().map(|(id, _)| AgentId::from_folder(id)).chain([self.default_agent()]);
        let all: std::collections::BTreeSet<_> = named.chain(self.stores.agents()).collect();
        all.into_iter().filter(|agent| !self.is_deleted(agent)).collect()
    }

    pub(crate) fn is_deleted(&self, agent: &AgentId) -> bool {
        let (settings, id) = (self.settings.current(), agent.as_str());
        settings.creel.deleted_agents.contains_key(id)
            && settings.agents.get(id).is_none()
            && settings.agents.default_id() != id
    }

    pub(crate) fn check_not_deleted(&self, agent: &AgentId) -> Result<()> {
        let refusal = || {
            ApiError::invalid(format!("The agent {agent} was deleted. `creel agents restore {agent}` brings it back."))
        };
        (!self.is_deleted(agent)).then_some(()).ok_or_else(refusal)
    }

    /// As `agent_or_default`, where a mistyped id must not make a new agent.
    pub(crate) fn known_agent(&self, id: Option<&str>) -> Result<AgentId> {
        let agent = self.agent_or_default(id)?;
        self.check_not_deleted(&agent)?;
        let unknown = || ApiError::invalid(format!("There is no agent {agent}. `creel agents` lists them."));
        (id.is_none() || self.agents().contains(&agent)).then(|| agent.clone()).ok_or_else(unknown)
    }

    pub(crate) fn store_for_writing(&self, agent: &AgentId) -> Result<Arc<Store>> {
        self.check_not_deleted(agent)?;
        Ok(self.stores.get_or_create(agent)?)
    }

    pub(crate) fn patience(&self) -> Patience {
        self.settings.current().session.write_lock.patience()
    }

    /// Waits for a chat's runs to end, and keeps new ones waiting for as long as the ticket is kept.
    pub(crate) async fn claim(&self, key: &SessionKey) -> Result<Ticket> {
        let (mut ticket, patience) = (self.lanes.join_anew(key)?, self.patience());
        let busy = |_| {
            ApiError::unavailable(format!(
                "Session busy: {key} is still running. Nothing was changed. Wait, or press Stop."
            ))
        };
        tokio::time::timeout(patience.acquire, ticket.turn(patience.stale)).await.map_err(busy)?;
        Ok(ticket)
    }

    pub(crate) fn key(&self, key: &str) -> Result<SessionKey> {
        let key = if key == "main" { self.settings.current().session.main_key().to_owned() } else { key.into() };
        Ok(SessionKey::parse(&key, &self.default_agent())?)
    }

    /// One agent's store if it has one, or else all that open.
    pub(crate) fn stores_of(&self, agent: Option<&str>) -> Result<Vec<Arc<Store>>> {
        Ok(match agent {
            Some(agent) => self.stores.get(&AgentId::parse(agent)?)?.into_iter().collect(),
            None => self.stores.all()?.0,
        })
    }

    pub(crate) fn row(&self, key: &SessionKey) -> Result<Option<Row>> {
        let Some(store) = self.stores.get(key.agent())? else { return Ok(None) };
        Ok(store.read(|reader| reader.row(key))?)
    }

    pub(crate) fn existing_row(&self, key: &SessionKey) -> Result<Row> {
        Ok(self.row(key)?.ok_or_else(|| AgentError::NoSession(key.clone()))?)
    }

    /// The working directory that a new transcript's header names.
    pub(crate) fn workspace(&self, key: &SessionKey) -> String {
        creel_agent::Workspace::of(key, &self.settings.current(), self.stores.state_dir()).root().display().to_string()
    }

    pub(crate) fn emit(&self, event: GatewayEvent) {
        match &event {
            GatewayEvent::Chat(chat) => self.endings.note(chat, self.clock.now()),
            GatewayEvent::SessionsChanged(_) | GatewayEvent::SettingsChanged(_) => self.last_lists.forget(),
            GatewayEvent::SessionOperation(operation) => self.witnessed.note(operation),
            _ => {}
        }
        _ = self.events.send(event.into());
    }

    pub(crate) fn row_changed(&self, reason: &str, row: &Row) {
        self.announce_messages(reason, row).unwrap_or_else(|error| tracing::warn!("{error}"));
        let session = RowViews::new(self).view(row.clone());
        let (reason, ts, session_key) = (reason.into(), self.clock.now(), Some(session.key.clone()));
        self.emit(GatewayEvent::SessionsChanged(SessionsChanged {
            reason,
            ts,
            session_key,
            session: Some(session.into()),
        }));
    }

    /// A run's turn has come.
    pub(crate) fn run_started(&self, ticket: &Ticket, reason: &str, row: &Row) {
        self.row_changed(reason, row);
        let phase = Some("starting_model".into());
        self.emit(GatewayEvent::Chat(ChatEvent { seq: 0, phase, ..chat_event(ticket, ChatState::Status) }));
    }

    pub(crate) fn row_gone(&self, key: &SessionKey) {
        let (reason, ts, session_key) = ("delete".into(), self.clock.now(), Some(key.to_string()));
        self.emit(GatewayEvent::SessionsChanged(SessionsChanged { reason, ts, session_key, session: None }));
    }

    /// Every meter may have moved with the model.
    pub(crate) fn settings_changed(&self) {
        self.models.forget_windows();
        self.mcp_servers();
        self.stores.set_patience(self.patience());
        self.plugins.follow_settings();
        self.follow_due.notify_one();
        self.scheduler.changed.notify_one();
        self.emit(GatewayEvent::SettingsChanged(Default::default()));
        self.emit(GatewayEvent::list_again("settings", self.clock.now()));
    }
}
