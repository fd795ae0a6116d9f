//! The record of each import in place, and the way back from it.

pub(crate) mod manifest;
mod only_in_sqlite;
mod recover;
mod restore;

use std::path::{Path, PathBuf};

use creel_session::AgentId;

pub use self::only_in_sqlite::OnlyInSqlite;
pub use self::restore::{Conflict, RestoreReport, RestoreRequest, RunSummary, runs};

/// While this file is there, the agent's legacy files wait until the user asks for an import.
pub(crate) fn pause_marker(state_dir: &Path, agent: &AgentId) -> PathBuf {
    state_dir.join("agents").join(agent.as_str()).join("import-paused")
}

/// The agents whose legacy files a gateway should import as it starts.
pub fn awaiting_import(state_dir: &Path) -> Vec<AgentId> {
    let mut agents = crate::source::layout::agents_with_legacy_files(state_dir);
    agents.retain(|agent| !pause_marker(state_dir, agent).exists());
    agents
}
