//! Tools that come from other programs.

use std::sync::Arc;

use async_trait::async_trait;
use creel_models::ToolSpec;
use serde_json::Value;
use tokio::sync::OnceCell;

#[async_trait]
pub trait Toolbox: Send + Sync {
    /// In the same order each time, so that providers' caches hit.
    async fn tools(&self) -> Vec<ToolSpec>;

    /// The result's blocks, or what went wrong. Dropping the future stops the call.
    async fn call(&self, id: &str, name: &str, arguments: &Value) -> Result<Vec<Value>, String>;
}

/// Those of one run, each asked once.
#[derive(Default)]
pub struct Toolboxes {
    boxes: Vec<Arc<dyn Toolbox>>,
    offered: OnceCell<Vec<(usize, ToolSpec)>>,
}

impl Toolboxes {
    pub fn new(boxes: Vec<Arc<dyn Toolbox>>) -> Self {
        Self { boxes, offered: OnceCell::new() }
    }

    async fn offered(&self) -> &[(usize, ToolSpec)] {
        let ask = || async {
            let mut offered = Vec::new();
            for (at, toolbox) in self.boxes.iter().enumerate() {
                offered.extend(toolbox.tools().await.into_iter().map(|tool| (at, tool)));
            }
            offered
        };
        self.offered.get_or_init(ask).await
    }

    /// The first tool of a name keeps it.
    pub(super) async fn add_to(&self, tools: &mut Vec<ToolSpec>) {
        for (_, tool) in self.offered().await {
            if tools.iter().all(|known| known.name != tool.name) {
                tools.push(tool.clone());
            }
        }
    }

    pub(super) async fn holding(&self, name: &str) -> Option<&dyn Toolbox> {
        self.offered().await.iter().find(|(_, tool)| tool.name == name).map(|(at, _)| &*self.boxes[*at])
    }
}
