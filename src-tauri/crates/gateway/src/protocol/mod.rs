//! Parameters, results and events, under OpenClaw's names where it has them. Unknown parameters
//! are ignored.

mod access;
mod agents;
mod chat;
mod context;
mod doctor;
mod events;
mod life;
mod mcp;
mod overview;
mod plugins;
mod routing;
mod runners;
mod schedules;
mod scripts;
mod sessions;
mod setup;
mod status;
mod storage;

pub use creel_agent::CompactionResult;
pub use creel_config::KeySource;
pub use creel_doctor::{
    Backup, BackupRestored, CheckMode, CleanupAction, CleanupItem, CleanupReason, Exported, FoundSource,
    ImportProgress, ImportStage, Issue, Report, RestoreReport, RunSummary, SettingsGroup, SettingsGroupId,
    StoreCleanup, TargetReport,
};
pub use creel_models::ModelServer;
pub use creel_store::Whereabouts;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::access::*;
pub use self::agents::*;
pub use self::chat::*;
pub use self::context::*;
pub use self::doctor::*;
pub use self::events::*;
pub use self::life::*;
pub use self::mcp::*;
pub use self::overview::*;
pub use self::plugins::*;
pub use self::routing::*;
pub use self::runners::*;
pub use self::schedules::*;
pub use self::scripts::*;
pub use self::sessions::*;
pub use self::setup::*;
pub use self::status::*;
pub use self::storage::*;

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Empty {}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct Done {
    pub ok: bool,
}
