//! One run of one job, and its record.

use std::sync::Arc;
use std::time::Duration;

use creel_agent::{Arrival, Renewal, Trigger};
use creel_config::Thinking;
use creel_session::{SessionKey, new_id};
use creel_store::{JobRunId, Store, StoreError, Writer};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::outbound::{Outlet, web_address};
use crate::protocol::*;
use crate::runs::Manner;
use crate::submit::{Said, Submission};

const USUAL_TIMEOUT_SECONDS: u64 = 3600;
/// Later than this, a time counts as missed.
const GRACE_MS: i64 = 300_000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Start {
    OnTime,
    /// Leaves its schedule as it is.
    Forced,
}

/// Marks a job as running for as long as it is kept.
struct Slot(Arc<Gateway>, String);

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.scheduler.running.lock().remove(&self.1);
        self.0.job_changed(&self.1, "finished");
    }
}

impl Gateway {
    /// Returns the run's id, unless it was skipped. Its time is marked as served on disk before it
    /// starts, so no crash makes it run twice.
    pub(crate) async fn start_job(
        self: &Arc<Self>,
        store: Arc<Store>,
        job: Job,
        start: Start,
    ) -> Result<Option<String>> {
        let (now, zone, id) = (self.clock.now(), self.clock.zone(), job.id.clone());
        let is_free = {
            let mut running = self.scheduler.running.lock();
            !running.contains_key(&id) && running.insert(id.clone(), now).is_none()
        };
        if !is_free && start == Start::Forced {
            return Ok(None);
        }
        let slot = is_free.then(|| Slot(self.clone(), id.clone()));
        // Of several times that have passed, the last one counts.
        let is_missed = start == Start::OnTime
            && self.settings.current().cron.skip_missed_jobs
            && !job.runs_once()
            && job.schedule.next_after(now - GRACE_MS, &zone)?.is_none_or(|next| next > now);
        let skipped = match (is_free, is_missed) {
            (false, _) => Some("The last run was still going."),
            (_, true) => Some("Its time passed while Creel was not running."),
            _ => None,
        };

        let run = JobRun::new(&id, now, skipped);
        let begun = store.write({
            let run = run.clone();
            move |writer| {
                let is_due = |job: &Job| start == Start::Forced || job.next_time(&zone).is_some_and(|at| at <= now);
                let Some(mut job) = writer.job::<Job>(&run.job_id)?.filter(is_due) else { return Ok(None) };
                if start == Start::OnTime {
                    (job.state.served_until_ms, job.enabled) = (now, !job.runs_once());
                }
                if is_free {
                    (job.state.last_run_at_ms, job.state.last_status) = (Some(now), Some(run.status));
                }
                writer.put_job(&job.id, &job)?;
                Ok(Some((writer.put_job_run(None, &run)?, job)))
            }
        });
        let (begun, run_id) = (begun.await?, run.run_id.clone());
        self.job_changed(&id, if skipped.is_some() { "updated" } else { "started" });
        let Some(((record, job), slot)) = begun.zip(slot).filter(|_| skipped.is_none()) else { return Ok(None) };
        self.tasks.spawn(carry_out(slot, store, job, record, run));
        Ok(Some(run_id))
    }

    fn outlet_of(&self, job: &Job, main: &SessionKey) -> Result<Option<Outlet>> {
        let Delivery { mode, channel, to, account_id } = &job.delivery;
        Ok(match mode {
            DeliveryMode::None => None,
            DeliveryMode::Webhook => {
                Some(Outlet { url: Some(web_address(to.as_deref().unwrap_or_default())?), ..Outlet::default() })
            }
            DeliveryMode::Announce => {
                Some(self.outlet(main, channel.as_deref().unwrap_or("last"), to.as_deref(), account_id.as_deref())?)
            }
        })
    }

    async fn perform(self: &Arc<Self>, store: &Store, job: &Job, record: JobRunId, run: &mut JobRun) -> Result<()> {
        let main = self.main_key(store.agent());
        let outlet = self.outlet_of(job, &main);
        let reply_to = outlet.clone().ok().flatten();
        let (turn, seconds) = match job.payload.clone() {
            JobPayload::SystemEvent { text } => {
                self.notify(&main, text).await?;
                run.session_key = Some(main.to_string());
                if job.wake_mode == WakeMode::NextHeartbeat {
                    return Ok(());
                }
                (self.wake(&main, Manner { trigger: Trigger::Reminder, reply_to, ..Manner::default() })?, None)
            }
            JobPayload::AgentTurn { message, model, thinking, timeout_seconds } => {
                let key = SessionKey::within(store.agent(), &format!("cron:{}", job.id));
                let submission = Submission {
                    said: Said::plain(format!("[Scheduled job “{}”, {}] {message}", job.name, self.clock.local_time())),
                    arrival: Arrival {
                        renewal: Renewal::CronRun,
                        fields: vec![("displayName", job.name.as_str().into())],
                        ..Default::default()
                    },
                    manner: Manner {
                        model,
                        thinking: thinking.as_deref().and_then(Thinking::parse),
                        reply_to,
                        ..Manner::default()
                    },
                    lineage: None,
                };
                let mut accepted = self.submit(&key, &run.run_id, submission)?;
                (run.session_key, run.session_id) = (Some(key.to_string()), accepted.stored().await?.1);
                // The run before this one has a new row.
                self.emit(GatewayEvent::list_again("cron", self.clock.now()));
                let so_far = run.clone();
                store.write(move |writer| writer.put_job_run(Some(record), &so_far)).await?;
                (accepted.run, timeout_seconds)
            }
        };

        let seconds = seconds.filter(|&seconds| seconds > 0).unwrap_or(USUAL_TIMEOUT_SECONDS);
        let Some(ended) = turn.outcome_within(Duration::from_secs(seconds)).await else { return Ok(()) };
        if matches!(job.payload, JobPayload::AgentTurn { .. }) {
            run.session_id = Some(ended.row.session_id.clone());
        }
        match ended.state {
            ChatState::Error => Err(ApiError::unavailable(ended.error.unwrap_or_default())),
            ChatState::Aborted => {
                Err(ApiError::unavailable(format!("It was stopped, or took longer than its {seconds} seconds.")))
            }
            _ => {
                let posted = self.forward(&turn, outlet?).await;
                run.delivered = Some(matches!(posted, Some(Ok(()))));
                posted.unwrap_or(Ok(()))
            }
        }
    }
}

async fn carry_out(slot: Slot, store: Arc<Store>, job: Job, record: JobRunId, mut run: JobRun) {
    let gateway = &slot.0;
    run.error = gateway.perform(&store, &job, record, &mut run).await.err().map(|error| error.message);
    run.status = if run.error.is_some() { JobStatus::Error } else { JobStatus::Ok };
    run.duration_ms = Some((gateway.clock.now() - run.run_at_ms).max(0));
    if let Err(error) = store.write(move |writer| finish(writer, record, run)).await {
        tracing::warn!(job = job.id, "a job's run could not be recorded: {error}");
    }
}

fn finish(writer: &Writer, record: JobRunId, run: JobRun) -> Result<(), StoreError> {
    writer.put_job_run(Some(record), &run)?;
    let Some(mut job) = writer.job::<Job>(&run.job_id)? else { return Ok(()) };
    if job.runs_once() && job.delete_after_run && !job.enabled && run.error.is_none() {
        return writer.remove_job(&job.id);
    }
    let state = &mut job.state;
    state.consecutive_errors = if run.error.is_some() { state.consecutive_errors + 1 } else { 0 };
    (state.last_status, state.last_error, state.last_duration_ms) = (Some(run.status), run.error, run.duration_ms);
    writer.put_job(&job.id, &job)
}

impl JobRun {
    fn new(job_id: &str, now: i64, skipped_because: Option<&str>) -> Self {
        Self {
            job_id: job_id.into(),
            run_id: new_id(),
            status: if skipped_because.is_some() { JobStatus::Skipped } else { JobStatus::Running },
            run_at_ms: now,
            ts: None,
            duration_ms: None,
            error: skipped_because.map(str::to_owned),
            summary: None,
            session_key: None,
            session_id: None,
            delivered: None,
        }
    }
}
