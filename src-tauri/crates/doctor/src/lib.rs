//! Reads OpenClaw's formats into the store. Damage never stops an import: whatever is readable is
//! taken, and the rest is reported.

mod detect;
mod error;
mod import;
mod liveness;
mod manifest;
mod report;
mod samples;
mod source;

pub use detect::{FoundSource, detect};
pub use error::DoctorError;
pub use import::{ImportProgress, ImportStage, Importer, Scope};
pub use report::{Issue, MigrationRun, Report, TargetReport, Totals};
pub use source::layout::has_legacy_files;
