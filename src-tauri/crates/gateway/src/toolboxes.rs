//! Where a chat's tools come from, besides Creel itself.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use creel_agent::{Toolbox, Toolboxes};
use creel_models::{ToolSpec, own_arguments};
use creel_plugins::Visit;
use serde_json::Value;

use crate::gateway::Gateway;
use crate::mcp::McpTools;

impl Gateway {
    pub(crate) fn toolboxes(self: &Arc<Self>, plugins: &Arc<Visit>) -> Toolboxes {
        let of_plugins = PluginTools { visit: plugins.clone(), offered: OnceLock::new() };
        Toolboxes::new(vec![Arc::new(of_plugins), Arc::new(McpTools::new(self.clone()))])
    }
}

/// Providers take no other characters in a name, and no more of them.
fn sent_name(own: &str) -> String {
    own.chars().take(64).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

struct PluginTools {
    visit: Arc<Visit>,
    /// With each one's plugin.
    offered: OnceLock<Vec<(String, ToolSpec)>>,
}

#[async_trait]
impl Toolbox for PluginTools {
    async fn tools(&self) -> Vec<ToolSpec> {
        let offered = self.visit.tools().await;
        self.offered
            .get_or_init(|| offered)
            .iter()
            .map(|(_, tool)| ToolSpec::foreign(sent_name(&tool.name), &tool.description, &tool.parameters))
            .collect()
    }

    async fn call(&self, id: &str, name: &str, arguments: &Value) -> Result<Vec<Value>, String> {
        let offered = self.offered.get().into_iter().flatten().find(|(_, tool)| sent_name(&tool.name) == name);
        let (plugin, tool) = offered.ok_or("No plugin has that tool.")?;
        self.visit.call_tool(plugin, &tool.name, id, own_arguments(&tool.parameters, arguments)?.into()).await
    }
}
