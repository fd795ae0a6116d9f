//! OpenClaw's scheduled jobs: listed, paused and run. They have fields that ours do not, which an
//! edit from here would lose.

use serde_json::{Value, json};

use super::{OpenClaw, completed, items, text};
use crate::error::Result;
use crate::protocol::*;

const PAGE: usize = 200;

impl OpenClaw {
    fn job(&self, theirs: &Value) -> Result<Job> {
        let delivery = json!({"mode": "none"});
        let mut job = completed(
            theirs,
            json!({"agentId": self.default_agent.as_str(), "deleteAfterRun": false, "delivery": delivery}),
        );
        job["state"] = completed(&job["state"], json!({"servedUntilMs": 0, "consecutiveErrors": 0}));
        if job["sessionTarget"] != "main" {
            job["sessionTarget"] = json!(SessionTarget::Isolated);
        }
        // A script or a heartbeat is shown by the name of its kind.
        let kind = text(&theirs["payload"]["kind"]);
        if !matches!(kind, "agentTurn" | "systemEvent") {
            job["payload"] = json!({"kind": "systemEvent", "text": format!("({kind})")});
        }
        self.read(job)
    }

    /// `total` also counts jobs that start on something other than a time, which are not listed.
    pub(super) async fn jobs(&self, _: Empty) -> Result<JobList> {
        let mut list = JobList { jobs: Vec::new(), total: 0 };
        loop {
            let page =
                self.ask("cron.list", json!({"includeDisabled": true, "limit": PAGE, "offset": list.total})).await?;
            let jobs = items(&page["jobs"]);
            list.total += jobs.len();
            list.jobs.extend(jobs.iter().filter_map(|job| self.job(job).ok()));
            if jobs.is_empty() || page["hasMore"] != true {
                return Ok(list);
            }
        }
    }

    pub(super) async fn scheduler(&self, params: Empty) -> Result<SchedulerStatus> {
        let status = self.ask("cron.status", params).await?;
        self.read(completed(&status, json!({"running": true, "timeZone": "the host's time zone", "heartbeats": []})))
    }

    pub(super) async fn update_job(&self, UpdateJobParams { id, patch, .. }: UpdateJobParams) -> Result<Job> {
        let pause = json!({"enabled": patch.enabled});
        if json!(patch) != pause {
            self.host.require("cron.update#edit")?;
        }
        self.job(&self.ask("cron.update", json!({"id": id, "patch": pause})).await?)
    }

    pub(super) async fn run_job(&self, params: RunJobParams) -> Result<JobStarted> {
        let asked = json!({"id": params.id, "mode": params.mode.as_deref().unwrap_or("force")});
        self.read(completed(&self.ask("cron.run", asked).await?, json!({"enqueued": false})))
    }

    pub(super) async fn job_runs(&self, params: JobRunsParams) -> Result<JobRuns> {
        let mut runs =
            self.ask("cron.runs", json!({"id": params.id, "limit": params.limit, "offset": params.offset})).await?;
        let run =
            |run: &Value| completed(run, json!({"runId": run["ts"].to_string(), "runAtMs": run["ts"], "status": "ok"}));
        runs["entries"] = items(&runs["entries"]).iter().map(run).collect();
        self.read(runs)
    }
}
