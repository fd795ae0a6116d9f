use std::sync::Arc;

use creel_config::Thinking;
use creel_session::text::headline;
use creel_session::{AgentId, new_id};
use creel_store::Store;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::outbound::web_address;
use crate::protocol::*;
use crate::schedule::Start;
use crate::wake::check_notice;

/// A time that passed while the form was being sent still counts.
const GRACE_MS: i64 = 60_000;
const PREVIEWED: usize = 5;
const SUMMARY_CHARS: usize = 300;
const MAX_MESSAGE_BYTES: usize = 256 << 10;

pub async fn list(gateway: Arc<Gateway>, _: Empty) -> Result<JobList> {
    let mut jobs: Vec<_> = gateway.blocking(Gateway::jobs).await?.into_iter().map(|(_, job)| job).collect();
    jobs.sort_by_key(|job| (job.state.next_run_at_ms.unwrap_or(i64::MAX), job.created_at_ms));
    Ok(JobList { total: jobs.len(), jobs })
}

/// For a client that may not change jobs: a webhook's address is often its only key.
pub(crate) async fn list_without_addresses(gateway: Arc<Gateway>, params: Empty) -> Result<JobList> {
    let mut listed = list(gateway, params).await?;
    listed.jobs.iter_mut().for_each(|job| job.delivery.to = None);
    Ok(listed)
}

pub async fn status(gateway: Arc<Gateway>, _: Empty) -> Result<SchedulerStatus> {
    let read = |gateway: &Gateway| {
        let (jobs, enabled) = (gateway.jobs()?, gateway.settings.current().cron.enabled);
        Ok(SchedulerStatus {
            enabled,
            running: gateway.url.get().is_some(),
            jobs: jobs.len(),
            next_wake_at_ms: jobs.iter().filter_map(|(_, job)| job.state.next_run_at_ms).min().filter(|_| enabled),
            time_zone: gateway.clock.zone().iana_name().unwrap_or("UTC").into(),
            heartbeats: gateway.agents().iter().map(|agent| gateway.heartbeat_status(agent)).collect::<Result<_>>()?,
        })
    };
    gateway.blocking(read).await
}

pub async fn preview(gateway: Arc<Gateway>, params: SchedulePreviewParams) -> Result<SchedulePreview> {
    let (zone, mut times) = (gateway.clock.zone(), Vec::new());
    let mut next = params.schedule.next_after(gateway.clock.now(), &zone)?;
    while let Some(time) = next.filter(|_| times.len() < PREVIEWED) {
        times.push(time);
        next = params.schedule.next_after(time, &zone)?;
    }
    Ok(SchedulePreview { times })
}

/// By its id, or by a name that only it has.
async fn find(gateway: &Arc<Gateway>, id: &str) -> Result<Option<(Arc<Store>, Job)>> {
    let (by_id, others): (Vec<_>, Vec<_>) =
        gateway.blocking(Gateway::jobs).await?.into_iter().partition(|(_, job)| job.id == id);
    let named: Vec<_> = others.into_iter().filter(|(_, job)| job.name == id).collect();
    Ok(by_id.into_iter().next().or(<[_; 1]>::try_from(named).ok().map(|[only]| only)))
}

fn no_job(id: &str) -> ApiError {
    ApiError::invalid(format!("There is no job {id}. `creel cron list` lists them."))
}

pub async fn add(gateway: Arc<Gateway>, mut fields: JobFields) -> Result<Job> {
    let (Some(name), Some(schedule), Some(payload)) =
        (fields.name.clone(), fields.schedule.clone(), fields.payload.clone())
    else {
        return Err(ApiError::invalid("A job needs a name, a schedule and a payload."));
    };
    let id = fields.id.take().unwrap_or_else(new_id);
    if AgentId::parse(&id).is_err() || find(&gateway, &id).await?.is_some_and(|(_, job)| job.id == id) {
        return Err(ApiError::invalid(
            "That id is taken, or is not up to 64 letters, digits, '-' and '_'. Leave it out.",
        ));
    }
    let (agent, now) = (gateway.known_agent(fields.agent_id.as_deref())?, gateway.clock.now());
    let blank = Job {
        id,
        agent_id: agent.to_string(),
        name,
        description: None,
        enabled: false,
        delete_after_run: false,
        created_at_ms: now,
        updated_at_ms: now,
        schedule,
        session_target: SessionTarget::Isolated,
        wake_mode: WakeMode::Now,
        payload,
        delivery: Delivery::default(),
        state: JobState::default(),
        next_run_at_ms: None,
    };
    let mut job = changed(&gateway, blank, JobFields { enabled: fields.enabled.or(Some(true)), ..fields })?;
    let added = gateway.store_for_writing(&agent)?.write(move |writer| {
        // One that was removed and is added again still has its history.
        if let Some(last) = writer.job_runs::<JobRun>(&job.id, 0, 1)?.0.pop() {
            (job.state.last_run_at_ms, job.state.last_status, job.state.last_error) =
                (Some(last.run_at_ms), Some(last.status), last.error);
        }
        writer.put_job(&job.id, &job).map(|()| job)
    });
    let job = added.await?;
    gateway.job_changed(&job.id, "added");
    Ok(gateway.job_now(job))
}

pub async fn update(gateway: Arc<Gateway>, params: UpdateJobParams) -> Result<Job> {
    let (store, job) = find(&gateway, &params.id).await?.ok_or_else(|| no_job(&params.id))?;
    if params.patch.agent_id.as_ref().is_some_and(|agent| !agent.eq_ignore_ascii_case(&job.agent_id)) {
        return Err(ApiError::invalid("A job stays with its agent. Add it to the other one, and remove this."));
    }
    let owner = gateway.clone();
    // Within the write, so that a run which starts meanwhile is not forgotten and run again.
    let updated = store.write(move |writer| {
        let job =
            writer.job(&job.id)?.ok_or_else(|| no_job(&job.id)).and_then(|job| changed(&owner, job, params.patch));
        job.iter().try_for_each(|job| writer.put_job(&job.id, job)).map(|()| job)
    });
    let job = updated.await??;
    gateway.job_changed(&job.id, "updated");
    Ok(gateway.job_now(job))
}

fn changed(gateway: &Gateway, old: Job, fields: JobFields) -> Result<Job> {
    let (now, zone) = (gateway.clock.now(), gateway.clock.zone());
    let schedule = match (fields.schedule, &old.schedule) {
        (
            Some(Schedule::Every { every_ms, anchor_ms: None }),
            Schedule::Every { every_ms: was, anchor_ms: Some(_) },
        ) if every_ms == *was => None,
        (Some(Schedule::Every { every_ms, anchor_ms }), _) => {
            Some(Schedule::Every { every_ms, anchor_ms: anchor_ms.or(Some(now)) })
        }
        (schedule, _) => schedule,
    };
    let (schedule, payload) = (schedule.unwrap_or(old.schedule.clone()), fields.payload.unwrap_or(old.payload));
    let session_target =
        if matches!(payload, JobPayload::SystemEvent { .. }) { SessionTarget::Main } else { SessionTarget::Isolated };
    if fields.session_target.is_some_and(|target| target != session_target) {
        return Err(ApiError::invalid(
            "A systemEvent goes with the sessionTarget main, and an agentTurn with isolated.",
        ));
    }
    let mut job = Job {
        name: headline(&fields.name.unwrap_or(old.name), 200),
        description: fields.description.or(old.description).filter(|text| !text.is_empty()),
        enabled: fields.enabled.unwrap_or(old.enabled),
        delete_after_run: fields.delete_after_run.unwrap_or(old.delete_after_run),
        wake_mode: fields.wake_mode.unwrap_or(old.wake_mode),
        delivery: fields.delivery.unwrap_or(old.delivery),
        updated_at_ms: now,
        schedule,
        session_target,
        payload,
        ..old
    };
    check(gateway, &job)?;
    // Times that passed while it was paused, or under another schedule, are not made up for.
    if job.schedule != old.schedule || !old.enabled {
        job.state.served_until_ms = if job.runs_once() { now - GRACE_MS } else { now };
        if job.schedule.next_after(job.state.served_until_ms, &zone)?.is_none() && job.enabled {
            return Err(ApiError::invalid("That time has passed, or never comes. Choose one in the future."));
        }
    }
    Ok(job)
}

fn check(gateway: &Gateway, job: &Job) -> Result<()> {
    if job.name.is_empty() {
        return Err(ApiError::invalid("The job's name is empty. Give it one."));
    }
    match &job.payload {
        JobPayload::SystemEvent { text } => check_notice(text)?,
        JobPayload::AgentTurn { message, .. } if message.trim().is_empty() || message.len() > MAX_MESSAGE_BYTES => {
            return Err(ApiError::invalid("A job's message needs some text, and at most 256 KB of it."));
        }
        JobPayload::AgentTurn { model, thinking, .. } => {
            _ = check_choices(gateway, model.as_deref(), thinking.as_deref())?
        }
    }
    match (job.delivery.mode, job.delivery.channel.as_deref(), job.delivery.to.as_deref()) {
        (DeliveryMode::Webhook, _, to) => web_address(to.unwrap_or_default()).map(drop),
        (DeliveryMode::Announce, Some(channel), None) if channel != "last" => {
            Err(ApiError::invalid(format!("A delivery to {channel} needs `to`: the id of a person or a group.")))
        }
        _ => Ok(()),
    }
}

/// Of a model and a thinking level for one run.
pub(super) fn check_choices(
    gateway: &Gateway,
    model: Option<&str>,
    thinking: Option<&str>,
) -> Result<Option<Thinking>> {
    model.map(|name| gateway.settings.current().model_named(name)).transpose().map_err(ApiError::invalid)?;
    thinking.map(crate::chat_settings::thinking_level).transpose()
}

pub async fn remove(gateway: Arc<Gateway>, params: JobIdParams) -> Result<JobRemoved> {
    let Some((store, job)) = find(&gateway, &params.id).await? else {
        return Ok(JobRemoved { ok: true, removed: false, job: None });
    };
    let id = job.id.clone();
    store.write(move |writer| writer.remove_job(&id)).await?;
    gateway.job_changed(&job.id, "removed");
    Ok(JobRemoved { ok: true, removed: true, job: Some(job) })
}

pub async fn run(gateway: Arc<Gateway>, params: RunJobParams) -> Result<JobStarted> {
    let (store, job) = find(&gateway, &params.id).await?.ok_or_else(|| no_job(&params.id))?;
    let (start, tasks) =
        (if params.mode.as_deref() == Some("due") { Start::OnTime } else { Start::Forced }, gateway.tasks.clone());
    let run_id = tasks.spawn(async move { gateway.start_job(store, job, start).await }).await??;
    Ok(JobStarted { ok: true, enqueued: run_id.is_some(), run_id })
}

pub async fn runs(gateway: Arc<Gateway>, params: JobRunsParams) -> Result<JobRuns> {
    let id = find(&gateway, &params.id).await?.map_or(params.id, |(_, job)| job.id);
    let (offset, limit) = (params.offset.unwrap_or(0), params.limit.unwrap_or(50).clamp(1, 200));
    let read = move |gateway: &Gateway| {
        for store in gateway.stores_of(None)? {
            let (mut entries, total) = store.read(|reader| reader.job_runs::<JobRun>(&id, offset, limit))?;
            if total > 0 {
                for run in &mut entries {
                    run.ts = Some(run.run_at_ms + run.duration_ms.unwrap_or(0));
                    add_reply(&store, run)?;
                }
                return Ok(JobRuns { has_more: offset.saturating_add(entries.len()) < total, entries, total });
            }
        }
        Ok(JobRuns { entries: Vec::new(), total: 0, has_more: false })
    };
    gateway.blocking(read).await
}

/// The record holds no copy of the reply, so that deleting the run's chat for good leaves none.
fn add_reply(store: &Store, run: &mut JobRun) -> Result<()> {
    let Some(id) = &run.session_id else { return Ok(()) };
    let transcript = store.read(|reader| reader.transcript_of_session(id))?;
    let reply = transcript
        .as_ref()
        .and_then(|found| store.read(|reader| reader.reply_to(found.id, &creel_agent::event_id(&run.run_id))).ok()?);
    run.summary = reply.filter(|reply| reply.is_shown()).map(|reply| headline(&reply.text(), SUMMARY_CHARS));
    (run.session_key, run.session_id) = transcript.map(|found| (found.key.to_string(), found.session_id)).unzip();
    Ok(())
}
