//! The record of each import in place, and the way back from it.

pub(crate) mod manifest;
mod only_in_sqlite;
mod recover;
mod restore;

use std::path::{Path, PathBuf};

pub use self::only_in_sqlite::OnlyInSqlite;
pub use self::restore::{Conflict, RestoreReport, RestoreRequest, RunSummary, runs};

/// While this file is there, legacy files wait until the user asks for an import.
pub(crate) fn pause_marker(state_dir: &Path) -> PathBuf {
    state_dir.join("import-paused")
}

/// Whether the state directory holds legacy files that its gateway should import as it starts.
pub fn awaits_import(state_dir: &Path) -> bool {
    !pause_marker(state_dir).exists() && crate::source::layout::has_legacy_files(state_dir)
}
