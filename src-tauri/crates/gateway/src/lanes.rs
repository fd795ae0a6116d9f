//! The runs of one chat take turns, in the order in which they were asked for.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use creel_agent::Draft;
use creel_session::{AgentId, Event, Message, SessionKey, new_id};
use creel_store::Row;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::error::{ApiError, Result};
use crate::protocol::{ChatState, InFlightRun};

const MAX_WAITING: usize = 100;

/// How a run ended.
#[derive(Clone)]
pub(crate) struct Ended {
    pub state: ChatState,
    pub reply: Option<Value>,
    pub error: Option<String>,
    pub row: Row,
}

pub(crate) struct Run {
    pub id: String,
    pub cancel: CancellationToken,
    /// The reply, while it is not yet stored.
    pub draft: Mutex<Draft>,
    pub compacting: AtomicBool,
    /// The chat that started it as a subagent.
    pub parent: OnceLock<SessionKey>,
    /// Its message is on disk, or it has none.
    pub started: CancellationToken,
    last_sign_of_life: Mutex<Instant>,
    outcome: OnceLock<Ended>,
    /// Comes before the tidying that may follow a reply.
    answered: CancellationToken,
    left: CancellationToken,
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

impl Ended {
    /// For a run that is over, from the reply that it left.
    pub fn as_stored(row: Row, reply: Option<Event>) -> Self {
        let body = reply.as_ref().map_or(&Value::Null, Event::body);
        let (state, error) = match body["stopReason"].as_str() {
            Some("aborted") => (ChatState::Aborted, None),
            None | Some("error" | "toolUse") => (
                ChatState::Error,
                Some(body["errorMessage"].as_str().unwrap_or("The message is stored, and got no reply.").into()),
            ),
            Some(_) => (ChatState::Final, None),
        };
        Self { state, error, row, reply: reply.filter(Event::is_shown).map(|reply| reply.body().clone()) }
    }

    pub fn text(&self) -> String {
        self.reply.clone().map(|reply| Message(reply).text()).unwrap_or_default()
    }
}

impl Run {
    pub fn shows_life(&self) {
        *self.last_sign_of_life.lock() = Instant::now();
    }

    pub fn end(&self, ended: Ended) {
        _ = self.outcome.set(ended);
        self.answered.cancel();
    }

    /// `None` if it never came to a turn.
    pub async fn outcome(&self) -> Option<Ended> {
        self.answered.cancelled().await;
        self.outcome.get().cloned()
    }

    /// Stops it if it takes longer.
    pub async fn outcome_within(&self, limit: Duration) -> Option<Ended> {
        if timeout(limit, self.answered.cancelled()).await.is_err() {
            self.cancel.cancel();
        }
        self.outcome().await
    }
}

impl Lanes {
    pub fn new(closing: CancellationToken) -> Self {
        Self { runs: Arc::default(), closing }
    }

    /// A ticket, or the run of this id that is in the lane already.
    pub fn join(&self, key: &SessionKey, run_id: &str) -> Result<Result<Ticket, Arc<Run>>> {
        if self.closing.is_cancelled() {
            return Err(ApiError::unavailable("The gateway is stopping. Send again once it is back."));
        }
        let mut runs = self.runs.lock();
        let lane = runs.entry(key.clone()).or_default();
        if let Some(run) = lane.iter().find(|run| run.id == run_id) {
            return Ok(Err(run.clone()));
        }
        if lane.len() > MAX_WAITING {
            let message = format!("{MAX_WAITING} messages already wait in this chat. Wait for them, or press Stop.");
            return Err(ApiError::unavailable(message));
        }
        let (draft, compacting, parent, started, outcome, answered, left) = Default::default();
        let (id, cancel, last_sign_of_life) = (run_id.into(), self.closing.child_token(), Instant::now().into());
        let run = Arc::new(Run {
            id,
            cancel,
            draft,
            compacting,
            parent,
            started,
            last_sign_of_life,
            outcome,
            answered,
            left,
        });
        let ahead = lane.clone();
        lane.push(run.clone());
        Ok(Ok(Ticket { key: key.clone(), run, ahead, runs: self.runs.clone() }))
    }

    /// For work that has no message.
    pub fn join_anew(&self, key: &SessionKey) -> Result<Ticket> {
        let ticket =
            self.join(key, &new_id())?.map_err(|_| ApiError::unavailable("The run id is in use. Try again."))?;
        ticket.run.started.cancel();
        Ok(ticket)
    }

    /// The lane, if it is free.
    pub fn hold(&self, key: &SessionKey) -> Option<Ticket> {
        self.join_anew(key).ok().filter(|ticket| !ticket.must_wait())
    }

    /// Returns the ids of the runs that it stopped. With no id, the chat's subagents stop too.
    pub fn abort(&self, key: &SessionKey, run_id: Option<&str>) -> Vec<String> {
        let runs = self.runs.lock();
        let own = runs.get(key).into_iter().flatten().filter(|run| run_id.is_none_or(|id| id == run.id));
        let children = runs.values().flatten().filter(|run| run_id.is_none() && run.parent.get() == Some(key));
        own.chain(children).inspect(|run| run.cancel.cancel()).map(|run| run.id.clone()).collect()
    }

    pub fn abort_agent(&self, agent: &AgentId) {
        let runs = self.runs.lock();
        runs.iter()
            .filter(|(key, _)| key.agent() == agent)
            .flat_map(|(_, lane)| lane)
            .for_each(|run| run.cancel.cancel());
    }

    pub fn children_of(&self, key: &SessionKey) -> usize {
        self.runs.lock().values().flatten().filter(|run| run.parent.get() == Some(key)).count()
    }

    pub fn is_busy(&self, key: &SessionKey) -> bool {
        self.runs.lock().contains_key(key)
    }

    pub fn busy_keys(&self) -> Vec<SessionKey> {
        self.runs.lock().keys().cloned().collect()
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
        self.ahead.iter().any(|run| !run.left.is_cancelled())
    }

    /// Messages reach the disk in order, and none before a thread's first has given the chat its start.
    pub async fn wait_for_start(&self) {
        for run in &self.ahead {
            run.started.cancelled().await;
        }
    }

    /// Stops a run ahead that has shown no sign of life for as long as `stale`.
    pub async fn turn(&mut self, stale: Duration) {
        for run in std::mem::take(&mut self.ahead) {
            let deadline = || *run.last_sign_of_life.lock() + stale;
            while timeout_at(deadline(), run.left.cancelled()).await.is_err() {
                if deadline() <= Instant::now() {
                    tracing::warn!(key = %self.key, "a run showed no sign of life, and was stopped for the next");
                    run.cancel.cancel();
                    run.left.cancelled().await;
                }
            }
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut runs = self.runs.lock();
        if let Some(lane) = runs.get_mut(&self.key) {
            let was_first = lane.first().is_some_and(|first| Arc::ptr_eq(first, &self.run));
            lane.retain(|run| !Arc::ptr_eq(run, &self.run));
            match lane.first() {
                Some(next) if was_first => next.shows_life(),
                Some(_) => {}
                None => drop(runs.remove(&self.key)),
            }
        }
        [&self.run.started, &self.run.answered, &self.run.left].into_iter().for_each(CancellationToken::cancel);
    }
}
