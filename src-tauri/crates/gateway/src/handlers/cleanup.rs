//! Counts what the retention settings cover. Nothing here removes anything.

use std::sync::Arc;

use creel_config::{MaintenanceMode, Retention, Settings};
use creel_session::Kind;
use creel_store::{Row, RowFilter};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::{Cleanup, CleanupParams, StoreCleanup};

const DEFAULT_AGE: Retention = Retention::hours(30 * 24);
const DEFAULT_RUN_AGE: Retention = Retention::hours(24);
const DEFAULT_MAX_ENTRIES: usize = 5000;

pub async fn preview(gateway: Arc<Gateway>, params: CleanupParams) -> Result<Cleanup> {
    if params.dry_run != Some(true) {
        return Err(ApiError::invalid(
            "Creel removes no sessions. Use --dry-run to count what the retention settings cover.",
        ));
    }
    gateway.blocking(move |gateway| count(gateway, &params)).await
}

fn count(gateway: &Gateway, params: &CleanupParams) -> Result<Cleanup> {
    let (settings, now) = (gateway.settings.current(), gateway.clock.now());
    let agents = match params.all_agents {
        Some(true) => gateway.stores.agents(),
        _ => vec![gateway.agent_or_default(params.agent.as_deref())?],
    };
    let stores = agents.into_iter().map(|agent| {
        let store = gateway.stores.get(&agent)?;
        let rows = store.map(|store| store.read(|reader| reader.rows(RowFilter::default(), usize::MAX)));
        let rows = rows.transpose()?.unwrap_or_default();
        let idle: Vec<_> = rows.iter().filter(|row| !row.pinned && !gateway.lanes.is_busy(&row.key)).collect();
        let (pruned, capped) = covered(&idle, rows.len(), &settings, now);
        Ok(StoreCleanup {
            store_path: gateway.stores.path_of(&agent).display().to_string(),
            agent_id: agent.to_string(),
            mode: if settings.session.maintenance.mode == MaintenanceMode::Warn { "warn" } else { "enforce" }.into(),
            dry_run: true,
            before_count: rows.len(),
            after_count: rows.len() - pruned - capped,
            pruned,
            capped,
            would_mutate: pruned + capped > 0,
        })
    });
    Ok(Cleanup { stores: stores.collect::<Result<_>>()? })
}

/// How many of the idle rows are past their age, and how many more are over the cap. A limit that
/// the user did not set covers only sessions that no person started.
fn covered(idle: &[&Row], total: usize, settings: &Settings, now: i64) -> (usize, usize) {
    let maintenance = &settings.session.maintenance;
    let is_covered = |row: &Row, is_set: bool| {
        let rest = row.key.rest();
        let is_synthetic = matches!(row.key.kind(), Kind::Cron | Kind::Hook | Kind::Subagent)
            || ["acp:", "node:", "explicit:model-run-"].iter().any(|start| rest.starts_with(start))
            || rest.rsplit(':').next() == Some("heartbeat");
        let is_shared = row.key.kind() == Kind::Group || rest.contains(":thread:") || rest.contains(":topic:");
        is_synthetic || (is_set && !is_shared && rest != settings.session.main_key())
    };
    let is_expired = |row: &Row| {
        let age = now.saturating_sub(row.updated_at);
        if row.key.kind() == Kind::Cron && row.key.rest().contains(":run:") {
            return settings.cron.session_retention.unwrap_or(DEFAULT_RUN_AGE).is_over(age);
        }
        is_covered(row, maintenance.prune_after.is_some())
            && maintenance.prune_after.unwrap_or(DEFAULT_AGE).is_over(age)
    };
    let pruned = idle.iter().filter(|row| is_expired(row)).count();
    let cappable =
        idle.iter().filter(|row| !is_expired(row) && is_covered(row, maintenance.max_entries.is_some())).count();
    (pruned, cappable.min((total - pruned).saturating_sub(maintenance.max_entries.unwrap_or(DEFAULT_MAX_ENTRIES))))
}
