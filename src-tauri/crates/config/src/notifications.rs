//! `creel.notifications`: what the desktop app tells of.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Notifications {
    pub failed_compaction: bool,
    pub quarantined_engine: bool,
    pub finished_migration: bool,
    pub large_store: bool,
}

impl Default for Notifications {
    fn default() -> Self {
        Self { failed_compaction: true, quarantined_engine: true, finished_migration: true, large_store: true }
    }
}
