//! What all methods share.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use creel_config::SettingsFile;
use creel_session::{AgentId, Clock, SessionKey};
use creel_store::{Row, Store, Stores};
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::approvals::Approvals;
use crate::error::Result;
use crate::lanes::Lanes;
use crate::models::Models;
use crate::protocol::{Following, GatewayEvent, SessionsChanged};
use crate::rows::RowViews;

/// A listener that falls this far behind misses events, and slows nobody.
pub(crate) const EVENT_BACKLOG: usize = 1024;

pub struct Gateway {
    pub(crate) stores: Stores,
    pub(crate) settings: Arc<SettingsFile>,
    pub(crate) models: Models,
    pub(crate) lanes: Lanes,
    pub(crate) approvals: Approvals,
    pub(crate) clock: Clock,
    pub(crate) events: broadcast::Sender<Arc<GatewayEvent>>,
    /// Held by the doctor's job that is running.
    pub(crate) doctor_turn: Arc<tokio::sync::Mutex<()>>,
    pub(crate) import_cancelled: AtomicBool,
    pub(crate) follow: parking_lot::Mutex<Option<Following>>,
    /// The followed folder, or the setting that names it, may have changed.
    pub(crate) follow_due: tokio::sync::Notify,
    /// Work that must end in order before the process does.
    pub(crate) tasks: TaskTracker,
    pub(crate) closing: CancellationToken,
    /// Set once the socket listens.
    pub(crate) url: OnceLock<String>,
}

impl Gateway {
    pub(crate) fn new(state_dir: &Path, clock: Clock) -> Arc<Self> {
        let closing = CancellationToken::new();
        Arc::new(Self {
            stores: Stores::new(state_dir),
            settings: SettingsFile::open(state_dir).into(),
            models: Models::default(),
            lanes: Lanes::new(closing.clone()),
            approvals: Approvals::default(),
            clock,
            events: broadcast::Sender::new(EVENT_BACKLOG),
            doctor_turn: Arc::default(),
            follow: Default::default(),
            follow_due: Default::default(),
            import_cancelled: AtomicBool::new(false),
            tasks: TaskTracker::new(),
            closing,
            url: OnceLock::new(),
        })
    }

    /// Stops runs and imports, and returns once what they had is stored.
    pub(crate) async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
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

    /// The working directory that a new transcript's header names.
    pub(crate) fn workspace(&self, key: &SessionKey) -> String {
        creel_agent::Workspace::of(key, &self.settings.current(), self.stores.state_dir()).root().display().to_string()
    }

    pub(crate) fn emit(&self, event: GatewayEvent) {
        _ = self.events.send(event.into());
    }

    pub(crate) fn row_changed(&self, reason: &str, row: &Row) {
        let session = RowViews::new(self).view(row.clone());
        let (reason, ts, session_key) = (reason.into(), self.clock.now(), Some(session.key.clone()));
        self.emit(GatewayEvent::SessionsChanged(SessionsChanged { reason, ts, session_key, session: Some(session) }));
    }

    /// Every meter may have moved with the model.
    pub(crate) fn settings_changed(&self) {
        self.models.forget_windows();
        self.follow_due.notify_one();
        self.emit(GatewayEvent::SettingsChanged(Default::default()));
        self.emit(GatewayEvent::list_again("settings", self.clock.now()));
    }
}
