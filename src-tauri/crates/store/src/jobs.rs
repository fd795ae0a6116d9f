//! Cron jobs and the history of their runs. The scheduler gives them their shape.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::{Reader, Writer};
use crate::error::Result;

const KEPT_RUNS: u32 = 2000;
const LOST_RUNS_STAY_MS: i64 = 24 * 3_600_000;

pub type JobRunId = i64;

impl Reader<'_> {
    fn documents<T: DeserializeOwned>(self, query: &str, parameters: impl rusqlite::Params) -> Result<Vec<T>> {
        let mut select = self.sql.prepare_cached(query)?;
        select.query_and_then(parameters, |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))?.collect()
    }

    pub fn jobs<T: DeserializeOwned>(self) -> Result<Vec<T>> {
        self.documents("SELECT data FROM jobs", [])
    }

    pub fn job<T: DeserializeOwned>(self, id: &str) -> Result<Option<T>> {
        Ok(self.documents("SELECT data FROM jobs WHERE id = ?", [id])?.pop())
    }

    /// A page of them, newest first, and how many there are.
    pub fn job_runs<T: DeserializeOwned>(self, job_id: &str, offset: usize, limit: usize) -> Result<(Vec<T>, usize)> {
        let page = "SELECT json_set(data, '$.status', status) FROM job_runs WHERE job_id = ? ORDER BY id DESC LIMIT ? OFFSET ?";
        let total: u32 =
            self.sql.query_row("SELECT count(*) FROM job_runs WHERE job_id = ?", [job_id], |row| row.get(0))?;
        Ok((self.documents(page, params![job_id, limit as i64, offset.min(total as usize) as i64])?, total as usize))
    }

    /// Whether `tidy_runs` would change anything.
    pub fn has_untidy_runs(self, now: i64, is_new_owner: bool) -> Result<bool> {
        let mut select = self.sql.prepare_cached(
            "SELECT 1 FROM job_runs WHERE status IN ('running', 'lost') AND iif(status = 'lost', run_at < ?, ?) LIMIT 1",
        )?;
        Ok(select.exists(params![now - LOST_RUNS_STAY_MS, is_new_owner])?)
    }
}

impl Writer<'_> {
    pub fn put_job(&self, id: &str, job: &impl Serialize) -> Result<()> {
        let mut insert = self.sql.prepare_cached("INSERT OR REPLACE INTO jobs VALUES (?, ?)")?;
        insert.execute([id, &serde_json::to_string(job)?])?;
        Ok(())
    }

    /// Its history stays, for an undo.
    pub fn remove_job(&self, id: &str) -> Result<()> {
        Ok(self.sql.execute("DELETE FROM jobs WHERE id = ?", [id]).map(drop)?)
    }

    /// Adds a run, or replaces the one with `id`. It has the fields `jobId`, `status` and `runAtMs`.
    pub fn put_job_run(&self, id: Option<JobRunId>, run: &impl Serialize) -> Result<JobRunId> {
        let run = serde_json::to_string(run)?;
        let mut insert = self.sql.prepare_cached(
            "INSERT OR REPLACE INTO job_runs VALUES (?1, ?2 ->> 'jobId', ?2 ->> 'status', ?2 ->> 'runAtMs', ?2)",
        )?;
        let id = insert.insert(params![id, run])?;
        let mut trim = self.sql.prepare_cached(
            "DELETE FROM job_runs WHERE id IN (SELECT id FROM job_runs
             WHERE job_id = ?1 ->> 'jobId' AND status NOT IN ('running', 'lost') ORDER BY id DESC LIMIT -1 OFFSET ?2)",
        )?;
        trim.execute(params![run, KEPT_RUNS])?;
        Ok(id)
    }

    /// Forgets lost runs after a day. For a new owner of the store, whatever was running died with the last.
    pub fn tidy_runs(&self, now: i64, is_new_owner: bool) -> Result<()> {
        self.sql.execute("UPDATE job_runs SET status = 'lost' WHERE status = 'running' AND ?", [is_new_owner])?;
        self.sql.execute("DELETE FROM job_runs WHERE status = 'lost' AND run_at < ?", [now - LOST_RUNS_STAY_MS])?;
        Ok(())
    }
}
