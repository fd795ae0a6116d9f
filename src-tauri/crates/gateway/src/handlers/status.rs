use std::sync::Arc;

use creel_session::AgentId;

use super::list::read_list;
use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;

const RECENT: usize = 10;

pub async fn health(gateway: Arc<Gateway>, _: Empty) -> Result<Health> {
    let AgentList { default_id, agents, .. } = super::agents::list(gateway.clone(), Empty {}).await?;
    // Health is also asked of a gateway whose store is damaged.
    let sessions = gateway.blocking(|gateway| Ok(sessions_of(gateway, &gateway.default_agent()))).await?;
    Ok(Health { ok: true, ts: gateway.clock.now(), default_agent_id: default_id, agents, sessions })
}

fn sessions_of(gateway: &Gateway, agent: &AgentId) -> AgentSessions {
    let count = || gateway.stores.get(agent).ok()??.read(|reader| reader.count_rows(Default::default())).ok();
    AgentSessions {
        agent_id: agent.to_string(),
        path: gateway.stores.path_of(agent).display().to_string(),
        count: count().unwrap_or(0),
    }
}

pub async fn status(gateway: Arc<Gateway>, _: Empty) -> Result<Status> {
    gateway.blocking(read_status).await
}

fn read_status(gateway: &Gateway) -> Result<Status> {
    let (stores, failures) = gateway.stores.all()?;
    let every = ListParams { archived: Some(Archived::Either(Every::All)), ..Default::default() };
    let SessionList { mut sessions, defaults, count, .. } = read_list(gateway, &every)?;
    let notable = NotableChats::among(&sessions);
    sessions.sort_by_key(|row| std::cmp::Reverse(row.updated_at));
    sessions.truncate(RECENT);

    let recent = sessions.into_iter().map(|row| RecentSession {
        percent_used: row.percent_used(),
        remaining_tokens: row.context_tokens.saturating_sub(row.total_tokens),
        row,
    });
    let by_agent = gateway.agents().iter().map(|agent| sessions_of(gateway, agent)).collect();
    let url = gateway.url.get().cloned();
    let problems = gateway.settings.problem().map(|problem| problem.to_string()).into_iter();
    let problems = problems.chain(gateway.settings.current().obsolete_keys().into_iter().map(|key| key.hint()));
    Ok(Status {
        runtime_version: env!("CARGO_PKG_VERSION").into(),
        state_dir: gateway.stores.state_dir().display().to_string(),
        gateway: GatewayInfo {
            mode: "local".into(),
            reachable: url.is_some(),
            url,
            tls_fingerprint: gateway.tls_fingerprint.get().cloned(),
        },
        sessions: SessionsStatus { count, defaults, by_agent, recent: recent.collect(), notable },
        store_bytes: stores.iter().map(|store| store.bytes_on_disk()).sum(),
        following: gateway.follow.lock().clone(),
        last_import: gateway.last_import.lock().clone(),
        active_runs: gateway.lanes.busy_count(),
        problems: problems.chain(failures.iter().map(ToString::to_string)).collect(),
    })
}
