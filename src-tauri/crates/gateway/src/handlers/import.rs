use std::sync::Arc;
use std::sync::atomic::Ordering;

use creel_doctor::{DoctorError, Importer, Scope};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

pub async fn detect(gateway: Arc<Gateway>, params: DetectParams) -> Result<Detected> {
    gateway.blocking(move |_| Ok(Detected { sources: creel_doctor::detect(params.from.as_deref())? })).await
}

pub async fn copy(gateway: Arc<Gateway>, params: ImportParams) -> Result<Report> {
    run(gateway, move |importer| importer.copy(&params.from)).await
}

pub async fn in_place(gateway: Arc<Gateway>, params: InPlaceParams) -> Result<Report> {
    let scope = match params.all_agents {
        Some(true) => Scope::AllAgents,
        _ => Scope::Agent(gateway.agent_or_default(params.agent.as_deref())?),
    };
    run(gateway, move |importer| importer.in_place(&scope)).await
}

pub async fn samples(gateway: Arc<Gateway>, _: Empty) -> Result<Report> {
    run(gateway, |importer| importer.samples()).await
}

pub async fn cancel(gateway: Arc<Gateway>, _: Empty) -> Result<Done> {
    gateway.import_cancelled.store(true, Ordering::Relaxed);
    Ok(Done { ok: true })
}

async fn run(
    gateway: Arc<Gateway>,
    import: impl FnOnce(&Importer) -> Result<Report, DoctorError> + Send + 'static,
) -> Result<Report> {
    let busy = |_| ApiError::unavailable("An import is already running. Wait for it, or cancel it.");
    let only_import = gateway.importing.clone().try_lock_owned().map_err(busy)?;
    gateway.import_cancelled.store(gateway.closing.is_cancelled(), Ordering::Relaxed);
    let work = move |gateway: &Gateway| {
        let progress = |progress| gateway.emit(GatewayEvent::ImportProgress(progress));
        let (stores, clock, cancelled) = (&gateway.stores, &gateway.clock, &gateway.import_cancelled);
        let report = import(&Importer { stores, clock, progress: &progress, cancelled });
        drop(only_import);
        gateway.emit(GatewayEvent::list_again("import", gateway.clock.now()));
        Ok(report?)
    };
    gateway.blocking(work).await
}
