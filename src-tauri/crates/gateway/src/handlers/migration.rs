//! The ways back: restoring originals, recovering from a failed run, and exporting.

use std::sync::Arc;

use creel_doctor::RestoreRequest;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

pub async fn check(gateway: Arc<Gateway>, params: CheckParams) -> Result<Report> {
    let scope = gateway.scope(&params.scope)?;
    gateway.doctor(move |doctor| doctor.check(params.mode, &scope)).await
}

pub async fn runs(gateway: Arc<Gateway>, params: RunsParams) -> Result<Runs> {
    let work = move |gateway: &Gateway| {
        let dirs = match params.dir.as_deref().map(creel_doctor::expand) {
            Some(dir) if !dir.is_dir() => return Err(creel_doctor::DoctorError::Missing(dir).into()),
            Some(dir) => vec![dir],
            None => [gateway.stores.state_dir().to_owned()].into_iter().chain(creel_doctor::usual_places()).collect(),
        };
        Ok(Runs { runs: creel_doctor::runs(&dirs) })
    };
    gateway.blocking(work).await
}

pub async fn restore(gateway: Arc<Gateway>, params: RestoreParams) -> Result<Report> {
    let (scope, dry_run) = (gateway.scope(&params.scope)?, params.dry_run == Some(true));
    gateway
        .doctor(move |doctor| {
            doctor.restore(&RestoreRequest {
                dir: params.dir.as_deref(),
                run_id: params.run_id.as_deref(),
                scope: &scope,
                dry_run,
            })
        })
        .await
}

pub async fn recover(gateway: Arc<Gateway>, params: RecoverParams) -> Result<Report> {
    let scope = gateway.scope(&params.scope)?;
    gateway.change_stores(move |doctor| doctor.recover(&scope, params.issue_report == Some(true))).await
}

pub async fn export(gateway: Arc<Gateway>, params: ExportParams) -> Result<Exported> {
    if params.to.trim().is_empty() {
        return Err(ApiError::invalid("The export has no destination. Name a folder."));
    }
    let keys = params.keys.iter().flatten().map(|key| gateway.key(key)).collect::<Result<Vec<_>>>()?;
    match (params.markdown == Some(true), keys.first().cloned().filter(|_| keys.len() == 1)) {
        (false, _) => gateway.doctor(move |doctor| doctor.export(&params.to, &keys)).await,
        (true, Some(key)) => gateway.doctor(move |doctor| doctor.export_markdown(&params.to, &key)).await,
        (true, None) => Err(ApiError::invalid("Markdown is written for one chat at a time. Name exactly one key.")),
    }
}
