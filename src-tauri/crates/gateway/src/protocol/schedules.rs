//! Cron jobs, their runs, and heartbeats.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Schedule {
    /// Once. ISO 8601; without an offset it is in `tz`, else the host's zone.
    At {
        at: String,
        #[ts(optional)]
        tz: Option<String>,
    },
    /// At least a second, counted from `anchorMs`, which is when the job was made if absent.
    Every {
        every_ms: i64,
        #[ts(optional)]
        anchor_ms: Option<i64>,
    },
    /// Five fields, or six with seconds. `tz` is an IANA name; the host's zone if absent.
    Cron {
        expr: String,
        #[ts(optional)]
        tz: Option<String>,
    },
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum JobPayload {
    /// A turn in a fresh session of the job's own.
    AgentTurn {
        message: String,
        #[ts(optional)]
        model: Option<String>,
        #[ts(optional)]
        thinking: Option<String>,
        /// An hour if absent.
        #[ts(optional)]
        timeout_seconds: Option<u64>,
    },
    /// A notice for the main chat.
    SystemEvent { text: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SessionTarget {
    /// Goes with `systemEvent`.
    Main,
    /// Goes with `agentTurn`.
    Isolated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum WakeMode {
    #[default]
    Now,
    /// The notice waits for the next heartbeat or message.
    NextHeartbeat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryMode {
    #[default]
    None,
    /// To `to` on `channel`. The channel `last` is wherever the main chat was last written from.
    Announce,
    /// Posted to the address in `to`.
    Webhook,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Delivery {
    pub mode: DeliveryMode,
    pub channel: Option<String>,
    pub to: Option<String>,
    pub account_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    Running,
    Ok,
    Error,
    /// Its time passed during sleep under `cron.skipMissedJobs`, or its last run was still going.
    Skipped,
    /// The gateway ended while it ran.
    Lost,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct JobState {
    /// Absent when it is paused or will not run again.
    pub next_run_at_ms: Option<i64>,
    /// Every time up to this has been dealt with.
    pub served_until_ms: i64,
    pub running_at_ms: Option<i64>,
    pub last_run_at_ms: Option<i64>,
    pub last_status: Option<JobStatus>,
    pub last_error: Option<String>,
    pub last_duration_ms: Option<i64>,
    pub consecutive_errors: u32,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Job {
    pub id: String,
    pub agent_id: String,
    pub name: String,
    pub description: Option<String>,
    pub enabled: bool,
    pub delete_after_run: bool,
    pub created_at_ms: i64,
    pub updated_at_ms: i64,
    pub schedule: Schedule,
    pub session_target: SessionTarget,
    pub wake_mode: WakeMode,
    pub payload: JobPayload,
    pub delivery: Delivery,
    pub state: JobState,
    /// As in `state`.
    pub next_run_at_ms: Option<i64>,
}

/// A new job needs `name`, `schedule` and `payload`. A change names only what changes.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct JobFields {
    /// For a new job only. Adding a removed job again, with its id, undoes the removal.
    pub id: Option<String>,
    pub agent_id: Option<String>,
    pub name: Option<String>,
    pub description: Option<String>,
    pub enabled: Option<bool>,
    /// Removes an `at` job once it has succeeded. Otherwise it stays, paused.
    pub delete_after_run: Option<bool>,
    pub schedule: Option<Schedule>,
    /// Follows from the payload if absent.
    pub session_target: Option<SessionTarget>,
    pub wake_mode: Option<WakeMode>,
    pub payload: Option<JobPayload>,
    pub delivery: Option<Delivery>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct UpdateJobParams {
    #[serde(alias = "jobId")]
    pub id: String,
    pub patch: JobFields,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct JobIdParams {
    #[serde(alias = "jobId")]
    pub id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct JobRemoved {
    pub ok: bool,
    pub removed: bool,
    pub job: Option<Job>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct JobList {
    /// Soonest first, and paused ones last.
    pub jobs: Vec<Job>,
    pub total: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RunJobParams {
    #[serde(alias = "jobId")]
    pub id: String,
    /// `due` runs it only if its time has come. Otherwise it runs now, even when paused.
    pub mode: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct JobStarted {
    pub ok: bool,
    pub enqueued: bool,
    pub run_id: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct JobRunsParams {
    #[serde(alias = "jobId")]
    pub id: String,
    /// 50 if absent, and at most 200.
    pub limit: Option<usize>,
    pub offset: Option<usize>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct JobRun {
    pub job_id: String,
    pub run_id: String,
    pub status: JobStatus,
    pub run_at_ms: i64,
    /// When it ended, or else when it began.
    pub ts: Option<i64>,
    pub duration_ms: Option<i64>,
    pub error: Option<String>,
    /// The start of the reply.
    pub summary: Option<String>,
    /// With `sessionId`, this opens the run in `chat.history`, also after it was removed.
    pub session_key: Option<String>,
    pub session_id: Option<String>,
    pub delivered: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct JobRuns {
    /// Newest first.
    pub entries: Vec<JobRun>,
    pub total: usize,
    pub has_more: bool,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct HeartbeatStatus {
    pub agent_id: String,
    pub session_key: String,
    /// Absent when heartbeats are off.
    pub every_ms: Option<i64>,
    pub next_at_ms: Option<i64>,
    pub last_at_ms: Option<i64>,
    /// Notices that wait for the main chat's next turn.
    pub notices: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SchedulerStatus {
    /// `cron.enabled`.
    pub enabled: bool,
    /// False when no gateway is running, so that nothing starts by itself.
    pub running: bool,
    pub jobs: usize,
    pub next_wake_at_ms: Option<i64>,
    /// The host's.
    pub time_zone: String,
    pub heartbeats: Vec<HeartbeatStatus>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SchedulePreviewParams {
    pub schedule: Schedule,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SchedulePreview {
    /// The next five times, or fewer.
    pub times: Vec<i64>,
}

/// `action` is `added`, `updated`, `removed`, `started` or `finished`.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CronEvent {
    pub job_id: String,
    pub action: String,
}
