//! The runs of one chat take turns, in the order in which they were asked for.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use creel_agent::Draft;
use creel_session::{AgentId, SessionKey};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::error::{ApiError, Result};
use crate::protocol::InFlightRun;

const MAX_WAITING: usize = 100;

pub(crate) struct Run {
    pub id: String,
    pub cancel: CancellationToken,
    /// The reply, while it is not yet stored.
    pub draft: Mutex<Draft>,
    pub compacting: AtomicBool,
    ended: CancellationToken,
}

type ByKey = Arc<Mutex<HashMap<SessionKey, Vec<Arc<Run>>>>>;

pub(crate) struct Lanes {
    runs: ByKey,
    closing: CancellationToken,
}

/// A place in a chat's lane, given up when it is dropped.
pub(crate) struct Ticket {
    pub key: SessionKey,
    pub run: Arc<Run>,
    ahead: Vec<Arc<Run>>,
    runs: ByKey,
}

impl Lanes {
    pub fn new(closing: CancellationToken) -> Self {
        Self { runs: Arc::default(), closing }
    }

    /// `None` if this run is in the lane already.
    pub fn join(&self, key: &SessionKey, run_id: &str) -> Result<Option<Ticket>> {
        if self.closing.is_cancelled() {
            return Err(ApiError::unavailable("The gateway is stopping. Send again once it is back."));
        }
        let mut runs = self.runs.lock();
        let lane = runs.entry(key.clone()).or_default();
        if lane.iter().any(|run| run.id == run_id) {
            return Ok(None);
        }
        if lane.len() > MAX_WAITING {
            let message = format!("{MAX_WAITING} messages already wait in this chat. Wait for them, or press Stop.");
            return Err(ApiError::unavailable(message));
        }
        let (draft, compacting, ended) = Default::default();
        let run = Arc::new(Run { id: run_id.into(), cancel: self.closing.child_token(), draft, compacting, ended });
        let ahead = lane.clone();
        lane.push(run.clone());
        Ok(Some(Ticket { key: key.clone(), run, ahead, runs: self.runs.clone() }))
    }

    /// Returns the ids of the runs that it stopped.
    pub fn abort(&self, key: &SessionKey, run_id: Option<&str>) -> Vec<String> {
        let runs = self.runs.lock();
        let stopped = runs.get(key).into_iter().flatten().filter(|run| run_id.is_none_or(|id| id == run.id));
        stopped.inspect(|run| run.cancel.cancel()).map(|run| run.id.clone()).collect()
    }

    pub fn abort_agent(&self, agent: &AgentId) {
        let runs = self.runs.lock();
        runs.iter()
            .filter(|(key, _)| key.agent() == agent)
            .flat_map(|(_, lane)| lane)
            .for_each(|run| run.cancel.cancel());
    }

    pub fn is_busy(&self, key: &SessionKey) -> bool {
        self.runs.lock().contains_key(key)
    }

    pub fn busy_count(&self) -> usize {
        self.runs.lock().len()
    }

    pub fn in_flight(&self, key: &SessionKey) -> Option<InFlightRun> {
        let run = self.runs.lock().get(key)?.first()?.clone();
        let draft = run.draft.lock();
        let (step, text) = (draft.step, draft.text().to_owned());
        Some(InFlightRun { run_id: run.id.clone(), step, text, compacting: run.compacting.load(Ordering::Relaxed) })
    }
}

impl Ticket {
    pub fn must_wait(&self) -> bool {
        self.ahead.iter().any(|run| !run.ended.is_cancelled())
    }

    pub async fn turn(&mut self) {
        for run in self.ahead.drain(..) {
            run.ended.cancelled().await;
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut runs = self.runs.lock();
        if let Some(lane) = runs.get_mut(&self.key) {
            lane.retain(|run| !Arc::ptr_eq(run, &self.run));
            if lane.is_empty() {
                runs.remove(&self.key);
            }
        }
        self.run.ended.cancel();
    }
}
