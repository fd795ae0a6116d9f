//! Runs the doctor's cleanup: on request, and in the background after writes.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use creel_doctor::{CleanupAction, Doctor, DoctorError, Occasion, StoreCleanup, Upkeep};
use creel_session::AgentId;
use parking_lot::Mutex;

use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::{CleanupParams, GatewayEvent};

/// After a pass it rests this many times as long, so that it costs a busy gateway a hundredth of a core.
const REST_FACTOR: u32 = 100;
const LONGEST_REST: Duration = Duration::from_secs(60);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(crate) struct Maintenance(Mutex<State>);

#[derive(Default)]
struct State {
    written: BTreeSet<AgentId>,
    is_active: bool,
    rests_until: Option<Instant>,
    /// What was last logged, so that it is not logged after every turn.
    warning: Option<String>,
}

impl Gateway {
    pub(crate) async fn clean(
        self: &Arc<Self>,
        agent: AgentId,
        params: CleanupParams,
        occasion: Occasion,
    ) -> Result<StoreCleanup> {
        let gateway = self.clone();
        let clean = move |doctor: &Doctor| {
            let upkeep = Upkeep {
                settings: &gateway.settings.current(),
                occasion,
                dry_run: params.dry_run == Some(true),
                enforce: params.enforce == Some(true),
                is_running: &|key| gateway.lanes.is_busy(key),
                hold: &|key| gateway.lanes.hold(key).map(|ticket| Box::new(ticket) as Box<dyn Any>),
            };
            let cleaned: Result<_, DoctorError> = match &params.store {
                Some(index) => doctor.clean_legacy(index, &upkeep),
                None => doctor.clean(&agent, &upkeep),
            };
            cleaned
                .iter()
                .filter(|cleaned| cleaned.applied && params.store.is_none())
                .for_each(|cleaned| gateway.forget_destroyed(cleaned));
            if cleaned.as_ref().map_or(true, |cleaned| cleaned.applied && cleaned.would_mutate) {
                gateway.emit(GatewayEvent::list_again("cleanup", gateway.clock.now()));
            }
            cleaned
        };
        let cleaned = self.run_job(clean, false).await?;
        let removed = cleaned.items.iter().filter(|item| cleaned.applied && item.action == CleanupAction::Remove);
        let removed = removed.filter_map(|item| self.key(item.key.as_ref()?).ok().zip(item.session_id.clone()));
        self.sessions_removed(removed.collect(), "swept");
        Ok(cleaned)
    }

    /// A chat's own notes go with its last session, or the next chat under its key would find them.
    fn forget_destroyed(&self, cleaned: &StoreCleanup) {
        let destroyed = cleaned.items.iter().filter(|item| item.action == CleanupAction::Destroy);
        destroyed.clone().next().into_iter().for_each(|_| self.plugins.forget_copies());
        for key in destroyed.filter_map(|item| self.key(item.key.as_ref()?).ok()) {
            let left = self
                .stores
                .get_or_create(key.agent())
                .and_then(|store| store.read(|reader| reader.transcripts_of_key(&key)));
            if left.is_ok_and(|left| left.is_empty()) {
                let workspace = creel_agent::Workspace::of(&key, &self.settings.current(), self.stores.state_dir());
                workspace
                    .forget_notes(&[], true)
                    .unwrap_or_else(|error| tracing::warn!(%key, "its notes were not removed: {error}"));
            }
        }
    }

    /// Only writes lead to a cleanup that nobody asked for.
    pub(crate) fn wrote(self: &Arc<Self>, agent: &AgentId) {
        let mut state = self.maintenance.0.lock();
        state.written.insert(agent.clone());
        if !std::mem::replace(&mut state.is_active, true) {
            self.tasks.spawn(maintain(self.clone()));
        }
    }
}

async fn maintain(gateway: Arc<Gateway>) {
    let state = &gateway.maintenance.0;
    loop {
        let rest = state.lock().rests_until.map(|until| until.saturating_duration_since(Instant::now()));
        // A command that is only waiting to exit does not wait for a rest.
        let rest = rest.filter(|_| gateway.url.get().is_some()).unwrap_or_default();
        let is_open = gateway.closing.run_until_cancelled(tokio::time::sleep(rest)).await.is_some();
        let agent = {
            let mut state = state.lock();
            let agent = state.written.pop_first().filter(|_| is_open);
            state.is_active = agent.is_some();
            agent
        };
        let Some(agent) = agent else { return };

        let began = Instant::now();
        let cleaned = gateway.clean(agent, CleanupParams::default(), Occasion::Write).await;
        let rest = if cleaned.is_ok() { (began.elapsed() * REST_FACTOR).min(LONGEST_REST) } else { REST_AFTER_FAILURE };
        let warning = cleaned.map_or_else(|error| Some(format!("maintenance failed: {error}")), tell);
        let mut state = state.lock();
        warning
            .iter()
            .filter(|&warning| state.warning.as_ref() != Some(warning))
            .for_each(|warning| tracing::warn!("{warning}"));
        (state.rests_until, state.warning) = (Some(Instant::now() + rest), warning);
    }
}

/// Logs what was done, and returns what is worth a warning.
fn tell(cleaned: StoreCleanup) -> Option<String> {
    let (agent, steps) = (&cleaned.agent_id, cleaned.items.len());
    if steps > 0 && !cleaned.applied {
        return Some(format!(
            "maintenance of agent {agent} is in warn mode; `creel sessions cleanup --dry-run` lists what it would remove"
        ));
    }
    if steps > 0 {
        tracing::info!(agent, steps, removed = cleaned.before_count - cleaned.after_count, "maintenance complete");
    }
    cleaned.disk_budget?.warning
}
