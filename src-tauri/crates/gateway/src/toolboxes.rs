//! Where a chat's tools come from, besides Creel itself.

use std::sync::Arc;

use creel_agent::{Toolbox, Toolboxes};
use creel_store::Row;

use crate::gateway::Gateway;

impl Gateway {
    pub(crate) fn toolboxes(&self, _row: &Row) -> Toolboxes {
        let boxes: Vec<Arc<dyn Toolbox>> = Vec::new();
        Toolboxes::new(boxes)
    }
}
