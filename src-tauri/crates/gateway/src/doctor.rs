//! The doctor's jobs run one at a time, off the request path.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use creel_doctor::{Doctor, DoctorError, Scope};

use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::{EndedImport, GatewayEvent, Report, ScopeParams};

pub(crate) trait Job<T>: FnOnce(&Doctor) -> Result<T, DoctorError> + Send + 'static {}

impl<T, F: FnOnce(&Doctor) -> Result<T, DoctorError> + Send + 'static> Job<T> for F {}

impl Gateway {
    pub(crate) fn scope(&self, params: &ScopeParams) -> Result<Scope> {
        Ok(match (&params.store, params.all_agents) {
            (Some(index), _) => Scope::store(index),
            (_, Some(true)) => Scope::AllAgents,
            _ => Scope::Agents(vec![self.agent_or_default(params.agent.as_deref())?]),
        })
    }

    /// Clients see its progress, and can cancel it.
    pub(crate) async fn doctor<T: Send + 'static>(self: &Arc<Self>, job: impl Job<T>) -> Result<T> {
        self.run_job(job, true).await
    }

    /// As `doctor`, for a job after which clients must list again, however it ends.
    pub(crate) async fn change_stores<T: Send + 'static>(self: &Arc<Self>, job: impl Job<T>) -> Result<T> {
        let gateway = self.clone();
        self.doctor(move |doctor: &Doctor| {
            let result = job(doctor);
            gateway.scheduler.changed.notify_one();
            gateway.emit(GatewayEvent::list_again("import", gateway.clock.now()));
            result
        })
        .await
    }

    /// As `change_stores`, for a job whose end `status` tells of.
    pub(crate) async fn import(self: &Arc<Self>, job: impl Job<Report>) -> Result<Report> {
        let gateway = self.clone();
        self.change_stores(move |doctor: &Doctor| gateway.note_import(job(doctor))).await
    }

    pub(crate) fn note_import(&self, outcome: Result<Report, DoctorError>) -> Result<Report, DoctorError> {
        if !matches!(outcome, Err(DoctorError::Cancelled)) {
            let totals = outcome.as_ref().map(|report| report.totals.clone()).unwrap_or_default();
            *self.last_import.lock() = Some(EndedImport {
                ended_at: self.clock.now(),
                new_chats: totals.imported_entries,
                issues: totals.issues,
                error: outcome.as_ref().err().map(ToString::to_string),
            });
        }
        outcome
    }

    pub(crate) async fn run_job<T: Send + 'static>(self: &Arc<Self>, job: impl Job<T>, is_shown: bool) -> Result<T> {
        // Before the wait, so that a cancel that comes meanwhile still counts.
        if is_shown {
            self.import_cancelled.store(false, Ordering::Relaxed);
        }
        let only_job = self.doctor_turn.clone().lock_owned().await;
        self.blocking(move |gateway| {
            let _only_job = only_job;
            let progress = |progress| {
                if is_shown {
                    gateway.emit(GatewayEvent::ImportProgress(progress));
                }
            };
            let Gateway { stores, clock, .. } = gateway;
            let cancelled =
                &|| gateway.closing.is_cancelled() || (is_shown && gateway.import_cancelled.load(Ordering::Relaxed));
            Ok(job(&Doctor {
                stores,
                clock,
                progress: &progress,
                cancelled,
                release: &|agent| gateway.lanes.abort_agent(agent),
            })?)
        })
        .await
    }
}
