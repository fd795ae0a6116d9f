use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use creel_agent::Toolbox;
use creel_models::{ToolSpec, own_arguments};
use futures_util::future::join_all;
use serde_json::Value;

use super::names::{Named, catalogue};
use crate::gateway::Gateway;

/// How long after a server's first start a turn still waits for its tools.
const FIRST_WAIT: Duration = Duration::from_secs(5);

/// What one run may use.
pub(crate) struct McpTools {
    gateway: Arc<Gateway>,
    offered: OnceLock<Vec<Named>>,
}

impl McpTools {
    pub fn new(gateway: Arc<Gateway>) -> Self {
        Self { gateway, offered: OnceLock::new() }
    }
}

#[async_trait]
impl Toolbox for McpTools {
    async fn tools(&self) -> Vec<ToolSpec> {
        let servers = self.gateway.mcp_servers();
        join_all(servers.iter().map(|server| server.wake(&self.gateway, FIRST_WAIT))).await;
        self.offered.get_or_init(|| catalogue(&servers)).iter().map(Named::spec).collect()
    }

    async fn call(&self, _: &str, name: &str, arguments: &Value) -> Result<Vec<Value>, String> {
        let gone = || format!("The owner has taken the tool {name} away.");
        let Named { server, tool, .. } =
            self.offered.get().into_iter().flatten().find(|named| named.name == name).ok_or_else(gone)?;
        // Its settings may have changed since the run began.
        let now = self.gateway.mcp_servers().into_iter().find(|now| now.name == server.name);
        let server = now.filter(|server| server.allows(&tool.spec.name)).ok_or_else(gone)?;
        server.call(&self.gateway, &tool.spec.name, own_arguments(&tool.schema, arguments)?).await
    }
}
