//! Starts jobs and heartbeats when the wall clock says so. Timers do not count sleep or clock
//! changes, so none is trusted for long.

mod heartbeat;
mod run;
mod timing;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use creel_session::AgentId;
use creel_store::Store;
use parking_lot::Mutex;
use tokio::sync::Notify;

use self::heartbeat::Pulse;
pub(crate) use self::run::Start;
use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::{CronEvent, GatewayEvent, Job, JobStatus};

/// A clock that goes back further than this was wrong before. A smaller step is a correction, across
/// which nothing may run twice.
const LARGEST_CORRECTION_MS: i64 = 3 * 3_600_000;
/// A job that a full disk keeps from starting stays due.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(crate) struct Scheduler {
    /// A job or a setting has changed, or a run has ended.
    pub changed: Notify,
    /// By job id: when its run began.
    running: Mutex<HashMap<String, i64>>,
    pulses: Mutex<HashMap<AgentId, Pulse>>,
}

impl Gateway {
    /// With their state as it is now. A deleted agent's are left out.
    pub(crate) fn jobs(&self) -> Result<Vec<(Arc<Store>, Job)>> {
        let mut jobs = Vec::new();
        for store in self.stores.all()?.0.into_iter().filter(|store| !self.is_deleted(store.agent())) {
            // One damaged store must not stop the other agents' jobs.
            let found = store.read(|reader| reader.jobs()).unwrap_or_default();
            jobs.extend(found.into_iter().map(|job| (store.clone(), self.job_now(job))));
        }
        Ok(jobs)
    }

    pub(crate) fn job_now(&self, mut job: Job) -> Job {
        job.state.next_run_at_ms = job.next_time(&self.clock.zone());
        job.next_run_at_ms = job.state.next_run_at_ms;
        job.state.running_at_ms = self.scheduler.running.lock().get(&job.id).copied();
        if job.state.last_status == Some(JobStatus::Running) && job.state.running_at_ms.is_none() {
            job.state.last_status = Some(JobStatus::Lost);
        }
        job
    }

    pub(crate) fn job_changed(&self, id: &str, action: &str) {
        self.scheduler.changed.notify_one();
        self.emit(GatewayEvent::Cron(CronEvent { job_id: id.into(), action: action.into() }));
    }

    pub(crate) fn tidy_job_runs(&self, is_new_owner: bool) -> Result<()> {
        let now = self.clock.now();
        for store in self.stores.all()?.0 {
            if store.read(|reader| reader.has_untidy_runs(now, is_new_owner)).unwrap_or(false) {
                store.write(move |writer| writer.tidy_runs(now, is_new_owner)).wait()?;
            }
        }
        Ok(())
    }

    /// Starts what is due. Returns when the next job is, or `None` if there is no job at all.
    async fn serve_jobs(self: &Arc<Self>) -> Result<Option<i64>> {
        let mut jobs = self.blocking(|gateway| gateway.tidy_job_runs(false).and(gateway.jobs())).await?;
        let (settings, now) = (self.settings.current(), self.clock.now());
        let (mut next, mut failure) = (jobs.first().map(|_| i64::MAX), None);
        jobs.retain(|(_, job)| settings.cron.enabled && job.enabled);
        jobs.sort_by_key(|(_, job)| job.state.next_run_at_ms);
        for (store, job) in jobs {
            let has_room = job.state.running_at_ms.is_some()
                || self.scheduler.running.lock().len() < settings.cron.max_concurrent_runs.max(1);
            let served = match job.state.next_run_at_ms {
                _ if job.state.served_until_ms - now > LARGEST_CORRECTION_MS => {
                    self.trust_clock(&store, job.id, now).await
                }
                Some(at) if at <= now && has_room => self.start_job(store, job, Start::OnTime).await.map(drop),
                at => {
                    next = next.min(at.filter(|&at| at > now).or(next));
                    Ok(())
                }
            };
            failure = served.err().or(failure);
        }
        failure.map_or(Ok(next), Err)
    }

    async fn trust_clock(&self, store: &Store, id: String, now: i64) -> Result<()> {
        let set_back = store.write(move |writer| {
            let Some(mut job) = writer.job::<Job>(&id)? else { return Ok(id) };
            job.state.served_until_ms = now;
            writer.put_job(&id, &job).map(|()| id)
        });
        self.job_changed(&set_back.await?, "updated");
        Ok(())
    }
}

/// Runs until the gateway closes.
pub(crate) async fn serve(gateway: Arc<Gateway>) {
    loop {
        let next_job = match gateway.serve_jobs().await {
            Ok(next) => next,
            Err(error) => {
                tracing::warn!("a job could not be started: {error}");
                tokio::time::sleep(REST_AFTER_FAILURE).await;
                Some(0)
            }
        };
        let changed = gateway.scheduler.changed.notified();
        match next_job.into_iter().chain(gateway.serve_heartbeats()).min() {
            Some(next) => {
                let wait = Duration::from_millis(next.saturating_sub(gateway.clock.now()).max(1) as u64);
                _ = tokio::time::timeout(wait.min(gateway.clock.steady_for), changed).await;
            }
            None => changed.await,
        }
    }
}
