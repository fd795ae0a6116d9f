//! The plugins that the settings ask for, kept running as those change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use creel_config::{PluginEntry, Settings};
use creel_session::{AgentId, SessionKey};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, join_all};
use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::catalogue::{Found, discover};
use crate::engine::{Instance, Quarantine};
use crate::process::{Process, Registered, Scope};
use crate::transcript::views_dir;
use crate::{Services, blocking};

type Loading = Shared<BoxFuture<'static, Result<Arc<Process>, String>>>;

/// One that is meant to run. A change of its settings, or a retry, makes a new one.
pub struct Plugin {
    pub found: Found,
    entry: PluginEntry,
    loading: Loading,
    retired: CancellationToken,
    pub(crate) engines: tokio::sync::Mutex<HashMap<(String, AgentId), Arc<Instance>>>,
    pub(crate) quarantined: Mutex<HashMap<String, Quarantine>>,
}

impl Plugin {
    pub fn id(&self) -> &str {
        &self.found.manifest.id
    }

    /// Waits for it to load. The process may have ended since.
    pub(crate) async fn loaded(&self) -> Result<Arc<Process>, String> {
        self.loading.clone().await
    }

    pub async fn provides(&self) -> Registered {
        self.loaded().await.map(|process| process.registered.lock().clone()).unwrap_or_default()
    }

    /// Why it is not running.
    pub async fn failure(&self) -> Option<String> {
        self.loaded().await.map_or_else(Some, |process| Some(format!("It has stopped: {}.", process.ending()?)))
    }

    async fn retire(&self) {
        self.retired.cancel();
        if let Ok(process) = self.loaded().await {
            process.retire().await;
        }
    }
}

#[derive(Default)]
struct State {
    /// What `found` and `running` follow.
    settings: Option<Arc<Settings>>,
    found: Vec<Found>,
    running: Vec<Arc<Plugin>>,
    /// So that it is not logged at every turn.
    missing_engine: Option<String>,
}

pub struct Plugins {
    pub(crate) state_dir: PathBuf,
    pub(crate) services: Arc<dyn Services>,
    state: Mutex<State>,
    retiring: tokio_util::task::TaskTracker,
    /// Plugins' own background services run only in a gateway that stays.
    serving: std::sync::OnceLock<tokio::runtime::Handle>,
    is_closed: AtomicBool,
}

impl Plugins {
    pub fn new(state_dir: &Path, services: Arc<dyn Services>) -> Self {
        let (retiring, serving, is_closed) = Default::default();
        Self { state_dir: state_dir.into(), services, state: Mutex::default(), retiring, serving, is_closed }
    }

    /// Starts those that are enabled, without waiting for them.
    pub fn serve(&self) {
        self.serving.get_or_init(tokio::runtime::Handle::current);
        self.forget_copies();
        self.running();
    }

    pub(crate) fn is_serving(&self) -> bool {
        self.serving.get().is_some()
    }

    /// In a command's process, the next use does this instead.
    pub fn follow_settings(&self) {
        if let Some(runtime) = self.serving.get() {
            // The thread that watches the settings has none.
            let _runtime = runtime.enter();
            self.running();
        }
    }

    /// In the order of their ids. They may still be loading.
    pub fn running(&self) -> Vec<Arc<Plugin>> {
        let (mut state, settings) = (self.state.lock(), self.services.settings());
        if !state.settings.as_ref().is_some_and(|followed| Arc::ptr_eq(followed, &settings)) {
            self.follow(&mut state, settings, |_| false);
        }
        state.running.clone()
    }

    /// Waits for them to load, and for those that take their place meanwhile.
    pub(crate) async fn loaded(&self) -> Vec<Arc<Plugin>> {
        loop {
            let running = self.running();
            join_all(running.iter().map(|plugin| plugin.loaded())).await;
            if running.iter().all(|plugin| !plugin.retired.is_cancelled()) {
                return running;
            }
        }
    }

    /// Looks at the disk again, and starts anew the plugins that `restarts` names.
    pub fn rescan(&self, restarts: impl Fn(&str) -> bool) -> (Vec<Found>, Vec<Arc<Plugin>>) {
        let mut state = self.state.lock();
        self.follow(&mut state, self.services.settings(), restarts);
        (state.found.clone(), state.running.clone())
    }

    /// Starts nothing.
    pub fn found(&self) -> Vec<Found> {
        discover(&self.state_dir, &self.services.settings().plugins, || self.services.workspaces())
    }

    pub(crate) fn found_before(&self) -> Vec<Found> {
        self.state.lock().found.clone()
    }

    pub(crate) fn log_missing_engine(&self, why: &Quarantine) {
        if why.operation == "resolve"
            && self.state.lock().missing_engine.replace(why.error.clone()).as_ref() != Some(&why.error)
        {
            tracing::warn!(operation = why.operation, "context engine quarantined: {}", why.error);
        }
    }

    /// The next look at the disk starts it again, if it is still there.
    pub async fn stop(&self, id: &str) {
        let stopped: Vec<_> = self.state.lock().running.extract_if(.., |plugin| plugin.id() == id).collect();
        join_all(stopped.iter().map(|plugin| plugin.retire())).await;
    }

    pub async fn has_compaction_provider(&self, id: &str) -> bool {
        let provided = join_all(self.running().iter().map(|plugin| plugin.provides())).await;
        provided.iter().flat_map(|own| &own.compaction_providers).any(|provider| provider.id == id)
    }

    fn follow(&self, state: &mut State, settings: Arc<Settings>, restarts: impl Fn(&str) -> bool) {
        // Plugins read these once, when they load.
        let differs = |old: &Arc<Settings>| {
            old.agents.defaults.model != settings.agents.defaults.model
                || old.plugins.node_path != settings.plugins.node_path
        };
        let restarts_all = state.settings.as_ref().is_some_and(differs);
        state.found = self.found();
        let mut old = std::mem::take(&mut state.running);
        let wanted = state.found.iter().filter(|found| found.why_off(&settings.plugins).is_none());
        for found in wanted.filter(|_| !self.is_closed.load(Ordering::Relaxed)) {
            let id = &found.manifest.id;
            let entry = PluginEntry { enabled: None, ..settings.plugins.entries.get(id).cloned().unwrap_or_default() };
            let before = old.iter().position(|plugin| plugin.id() == id).map(|at| old.swap_remove(at));
            state.running.push(match before {
                Some(same) if same.found == *found && same.entry == entry && !restarts_all && !restarts(id) => same,
                before => self.start(found.clone(), entry, before),
            });
        }
        state.running.sort_by(|a, b| a.id().cmp(b.id()));
        old.into_iter().for_each(|plugin| drop(self.retiring.spawn(async move { plugin.retire().await })));
        state.settings = Some(settings);
    }

    fn start(&self, found: Found, entry: PluginEntry, before: Option<Arc<Plugin>>) -> Arc<Plugin> {
        let (services, state_dir) = (self.services.clone(), self.state_dir.clone());
        let (own, own_entry, is_serving) = (found.clone(), entry.clone(), self.is_serving());
        let retired = CancellationToken::new();
        let stop = retired.clone();
        let load = async move {
            // Both would open the plugin's own files.
            if let Some(before) = before {
                before.retire().await;
            }
            let loaded = match own.problem {
                Some(problem) => Err(problem),
                None => Process::start(&own.manifest, &own_entry, &state_dir, services.clone(), &stop).await,
            };
            match &loaded {
                Ok(process) if is_serving => drop(tokio::spawn(start_services(process.clone()))),
                Err(cause) if !stop.is_cancelled() => tracing::warn!(plugin = own.manifest.id, "{cause}"),
                _ => {}
            }
            services.changed();
            loaded
        };
        let loading = tokio::spawn(load).map(|joined| joined.map_err(|error| error.to_string())?).boxed().shared();
        let (engines, quarantined) = Default::default();
        Arc::new(Plugin { found, entry, loading, retired, engines, quarantined })
    }

    /// Returns once the plugins that were switched off have ended.
    pub async fn settle(&self) {
        self.retiring.close();
        self.retiring.wait().await;
    }

    pub async fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        let running = std::mem::take(&mut self.state.lock().running);
        join_all(running.iter().map(|plugin| plugin.retire())).await;
        self.settle().await;
        if !running.is_empty() {
            let dir = views_dir(&self.state_dir);
            _ = blocking(|| std::fs::remove_dir_all(dir)).await;
        }
    }

    /// Removes the session files that engines were given. They are made again when one is needed.
    pub fn forget_copies(&self) {
        _ = std::fs::remove_dir_all(views_dir(&self.state_dir));
    }

    pub(crate) fn agent_dir(&self, key: &SessionKey) -> PathBuf {
        self.state_dir.join("agents").join(key.agent().as_str()).join("agent")
    }
}

async fn start_services(process: Arc<Process>) {
    let (params, limit) = (json!({}), 3 * process.usual_limit());
    if let Err(cause) = process.call::<IgnoredAny>("start", "start", &params, limit, Scope::default()).await
        && !process.is_retired()
    {
        tracing::warn!(plugin = process.id, "its services did not start: {cause}");
    }
}
