use std::sync::Arc;

use creel_doctor::Occasion;

use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::{Cleanup, CleanupParams};

pub async fn run(gateway: Arc<Gateway>, params: CleanupParams) -> Result<Cleanup> {
    let agents = match params.all_agents {
        Some(true) if params.store.is_none() => gateway.stores.agents(),
        _ => vec![gateway.agent_or_default(params.agent.as_deref())?],
    };
    let mut stores = Vec::new();
    for agent in agents {
        stores.push(gateway.clean(agent, params.clone(), Occasion::Asked).await?);
    }
    Ok(Cleanup { only: stores.first().filter(|_| params.all_agents != Some(true)).cloned(), stores })
}
