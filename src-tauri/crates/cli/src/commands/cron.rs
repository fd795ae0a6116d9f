use creel_config::Retention;
use creel_gateway::protocol::*;
use creel_gateway::{ApiError, Connection, methods};
use creel_session::iso_time;
use creel_session::text::headline;
use serde_json::json;

use super::{Result, choice};
use crate::args::{CronAction, JobArgs};
use crate::output::{Output, counted, local_time, note, table};

const NOT_RUNNING: &str = "Nothing runs by itself until the app or `creel gateway run` does.";

pub async fn run(door: &Connection, action: CronAction, output: Output) -> Result {
    let update = |id, patch| door.call::<methods::CronUpdate>(UpdateJobParams { id, patch });
    let job = match action {
        CronAction::Add { job, agent } => {
            door.call::<methods::CronAdd>(JobFields { agent_id: agent, ..fields(door, job, None).await? }).await
        }
        CronAction::Edit { id, job } => {
            let old = update(id.clone(), JobFields::default()).await?;
            update(id, fields(door, job, Some(old)).await?).await
        }
        CronAction::Enable { id } => update(id, JobFields { enabled: Some(true), ..Default::default() }).await,
        CronAction::Disable { id } => update(id, JobFields { enabled: Some(false), ..Default::default() }).await,
        CronAction::Rm { id } => return remove(door, id, output).await,
        CronAction::Run { id } => return run_now(door, id, output).await,
        CronAction::List => {
            output.result(&door.call::<methods::CronList>(Empty {}).await?, |list| jobs_in_words(&list.jobs));
            return Ok(());
        }
        CronAction::Status => {
            output.result(&door.call::<methods::CronStatus>(Empty {}).await?, status_in_words);
            return Ok(());
        }
        CronAction::Runs { id, limit } => {
            output.result(
                &door.call::<methods::CronRuns>(JobRunsParams { id, limit: Some(limit), offset: None }).await?,
                runs_in_words,
            );
            return Ok(());
        }
    }?;
    output.result(&job, |job| jobs_in_words(std::slice::from_ref(job)));
    if job.enabled && !door.is_attached() && !output.json {
        note(NOT_RUNNING);
    }
    Ok(())
}

/// What the arguments leave out stays as it is in `old`.
async fn fields(door: &Connection, args: JobArgs, old: Option<Job>) -> Result<JobFields> {
    let (old_schedule, old_payload) = old.map(|job| (job.schedule, job.payload)).unzip();
    let tz = args.tz.or(match &old_schedule {
        Some(Schedule::At { tz, .. } | Schedule::Cron { tz, .. }) => tz.clone(),
        _ => None,
    });
    let schedule = match (args.at, args.every, args.cron, old_schedule) {
        (Some(at), ..) => Some(match Retention::millis_in(at.trim_start_matches('+')) {
            Some(delay) => Schedule::At {
                at: iso_time(door.call::<methods::Health>(Empty {}).await?.ts.saturating_add(delay)),
                tz,
            },
            None => Schedule::At { at, tz },
        }),
        (_, Some(every_ms), ..) => Some(Schedule::Every { every_ms, anchor_ms: None }),
        (_, _, Some(expr), _) | (.., Some(Schedule::Cron { expr, .. })) => Some(Schedule::Cron { expr, tz }),
        (.., Some(Schedule::At { at, .. })) => Some(Schedule::At { at, tz }),
        (.., old) => old,
    };
    let (was_message, model, thinking, timeout) = match old_payload.clone() {
        Some(JobPayload::AgentTurn { message, model, thinking, timeout_seconds }) => {
            (Some(message), model, thinking, timeout_seconds)
        }
        _ => Default::default(),
    };
    let (model, thinking, timeout_seconds) =
        (args.model.or(model), args.thinking.or(thinking), args.timeout_seconds.or(timeout));
    let turn =
        args.message.or(was_message).map(|message| JobPayload::AgentTurn { message, model, thinking, timeout_seconds });
    let payload = args.system_event.map(|text| JobPayload::SystemEvent { text }).or(turn).or(old_payload);
    if schedule.is_none() || payload.is_none() {
        return Err(ApiError::invalid(
            "A job needs --name, one of --at, --every and --cron, and --message or --system-event.",
        ));
    }
    let delivery = match (args.channel, args.webhook) {
        (channel @ Some(_), _) => {
            Some(Delivery { mode: DeliveryMode::Announce, channel, to: args.to, account_id: None })
        }
        (_, to @ Some(_)) => Some(Delivery { mode: DeliveryMode::Webhook, to, ..Default::default() }),
        _ => args.no_deliver.then(Delivery::default),
    };
    let delete_after_run = args.delete_after_run.then_some(true);
    Ok(JobFields {
        name: args.name,
        schedule,
        payload,
        delivery,
        wake_mode: choice(args.wake),
        delete_after_run,
        ..Default::default()
    })
}

async fn remove(door: &Connection, id: String, output: Output) -> Result {
    let done = door.call::<methods::CronRemove>(JobIdParams { id: id.clone() }).await?;
    let job = done
        .job
        .as_ref()
        .ok_or_else(|| ApiError::invalid(format!("There is no job {id}. `creel cron list` lists them.")))?;
    output.result(&done, |_| {
        format!(
            "Removed {}. To undo that, give this to `creel gateway call cron.add --params`:\n{}",
            job.name,
            json!(job)
        )
    });
    Ok(())
}

async fn run_now(door: &Connection, id: String, output: Output) -> Result {
    let started = door.call::<methods::CronRun>(RunJobParams { id: id.clone(), mode: None }).await?;
    door.settle().await;
    let runs = door.call::<methods::CronRuns>(JobRunsParams { id, limit: Some(1), offset: None }).await?;
    output.result(&started, |started| {
        if started.enqueued { runs_in_words(&runs) } else { "Its last run is still going.".into() }
    });
    Ok(())
}

fn word(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or("-").into()
}

fn jobs_in_words(jobs: &[Job]) -> String {
    let line = |job: &Job| {
        let zone = |tz: &Option<String>| tz.as_ref().map(|tz| format!(" {tz}")).unwrap_or_default();
        let schedule = match &job.schedule {
            Schedule::At { at, tz } => format!("at {at}{}", zone(tz)),
            Schedule::Every { every_ms, .. } => format!("every {}", word(Retention::Millis(*every_ms))),
            Schedule::Cron { expr, tz } => format!("{expr}{}", zone(tz)),
        };
        let next = job.state.next_run_at_ms.map_or("paused".into(), local_time);
        [job.id.clone(), headline(&job.name, 30), schedule, next, word(job.state.last_status)]
    };
    let header = ["ID", "NAME", "SCHEDULE", "NEXT", "LAST"].map(String::from);
    if jobs.is_empty() {
        "No jobs. `creel cron add` makes one.".into()
    } else {
        table(&[header].into_iter().chain(jobs.iter().map(line)).collect::<Vec<_>>())
    }
}

fn runs_in_words(runs: &JobRuns) -> String {
    let line = |run: &JobRun| {
        [local_time(run.run_at_ms), word(run.status), run.error.clone().or(run.summary.clone()).unwrap_or_default()]
    };
    if runs.entries.is_empty() {
        "No run is on record.".into()
    } else {
        table(&runs.entries.iter().map(line).collect::<Vec<_>>())
    }
}

fn status_in_words(status: &SchedulerStatus) -> String {
    let next = status.next_wake_at_ms.map(|at| format!(", the next at {}", local_time(at))).unwrap_or_default();
    let mut words = format!(
        "{}{next}{}\n",
        counted(status.jobs, "job"),
        if status.enabled { "" } else { "; all are paused by cron.enabled" }
    );
    for beat in &status.heartbeats {
        let every = beat
            .every_ms
            .map_or("no heartbeat".into(), |every| format!("a heartbeat every {}", word(Retention::Millis(every))));
        words += &format!("{}: {every}, {} waiting\n", beat.agent_id, counted(beat.notices.len(), "notice"));
    }
    words + if status.running { "" } else { NOT_RUNNING }
}
