//! OpenClaw's formats in and out, and repairs. Damage never stops an import: whatever is readable
//! is taken, and the rest is reported.

mod backup;
mod compare;
mod detect;
mod error;
mod export;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod import;
mod liveness;
mod maintenance;
mod migration;
mod report;
mod runners;
mod samples;
mod settings;
mod source;
mod upkeep;

pub use backup::{Backup, BackupRestored, backups};
pub use detect::{FoundSource, detect, usual_places};
pub use error::DoctorError;
pub use export::Exported;
pub use import::{CheckMode, Doctor, ImportProgress, ImportStage, Scope};
pub use maintenance::{CleanupAction, CleanupItem, CleanupReason, Erasure, Occasion, StoreCleanup, Upkeep};
pub use migration::manifest::ARCHIVE_DIR;
pub use migration::{Conflict, OnlyInSqlite, RestoreReport, RestoreRequest, RunSummary, awaiting_import, runs};
pub use report::{Issue, MigrationRun, Report, TargetReport, Totals};
pub use settings::{SettingsGroup, SettingsGroupId, settings_groups};
pub use source::layout::{agents_with_legacy_files, expand, watched_folders};
pub use upkeep::{Salvage, Vacuumed};

pub fn host_name() -> String {
    sysinfo::System::host_name().unwrap_or_else(|| "this computer".into())
}
