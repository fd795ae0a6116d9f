//! Codex's own threads. Each of these starts Codex if it is not running.

use std::sync::Arc;

use creel_runners::Codex;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

async fn codex(gateway: &Arc<Gateway>) -> Result<Codex> {
    gateway.codex(&gateway.default_agent()).await
}

pub async fn status(gateway: Arc<Gateway>, _: Empty) -> Result<CodexAccount> {
    Ok(codex(&gateway).await?.account().await?)
}

pub async fn list(gateway: Arc<Gateway>, query: ThreadQuery) -> Result<CodexThreads> {
    Ok(codex(&gateway).await?.threads(query).await?)
}

pub async fn archive(gateway: Arc<Gateway>, params: ArchiveThreadParams) -> Result<Done> {
    if !params.confirm_no_other_runner {
        return Err(ApiError::invalid(
            "The thread was not archived: Creel cannot see whether another Codex is using it. Make sure that none is, and confirm that with confirmNoOtherRunner, or --confirm-no-other-runner.",
        ));
    }
    codex(&gateway).await?.archive(&params.thread_id).await?;
    Ok(Done { ok: true })
}

pub async fn unarchive(gateway: Arc<Gateway>, params: ThreadParams) -> Result<Done> {
    codex(&gateway).await?.unarchive(&params.thread_id).await?;
    Ok(Done { ok: true })
}

pub async fn pin(gateway: Arc<Gateway>, params: PinThreadParams) -> Result<Done> {
    codex(&gateway).await?.pin(&params.thread_id, params.pinned.then(|| gateway.clock.now())).await?;
    Ok(Done { ok: true })
}
