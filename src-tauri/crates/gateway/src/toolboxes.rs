//! Where a chat's tools come from, besides Creel itself.

use std::sync::Arc;

use creel_agent::{Toolbox, Toolboxes};
use creel_store::Row;

use crate::gateway::Gateway;
use crate::mcp::McpTools;

impl Gateway {
    pub(crate) fn toolboxes(self: &Arc<Self>, _row: &Row) -> Toolboxes {
        let boxes: Vec<Arc<dyn Toolbox>> = vec![Arc::new(McpTools::new(self.clone()))];
        Toolboxes::new(boxes)
    }
}
