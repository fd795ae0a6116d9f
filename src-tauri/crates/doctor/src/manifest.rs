//! The record of an import in place, in OpenClaw's own shape (version 2).

use std::path::{Path, PathBuf};

use creel_config::private;
use creel_session::iso_time;
use serde::Serialize;

use crate::error::{Result, at};
use crate::report::Issue;

pub(crate) const ARCHIVE_DIR: &str = "session-sqlite-import-archive";
const RUNS_DIR: &str = "session-sqlite-migration-runs";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Manifest {
    manifest_version: u32,
    creel_version: String,
    pub run_id: String,
    started_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<String>,
    pub targets: Vec<ManifestTarget>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ManifestTarget {
    pub agent_id: String,
    pub store_path: String,
    pub sqlite_path: String,
    pub validation_before_archive: String,
    pub issues: Vec<Issue>,
    pub planned_moves: Vec<Move>,
    pub completed_moves: Vec<Move>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum MoveKind {
    Transcript,
    Trajectory,
    UnreferencedJsonl,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Move {
    pub kind: MoveKind,
    pub source_path: PathBuf,
    pub archive_path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_key: Option<String>,
}

impl Manifest {
    pub fn new(run_id: String, started: i64, targets: Vec<ManifestTarget>) -> Self {
        let creel_version = env!("CARGO_PKG_VERSION").into();
        Self { manifest_version: 2, creel_version, run_id, started_at: iso_time(started), completed_at: None, targets }
    }

    pub fn path(&self, state_dir: &Path) -> PathBuf {
        state_dir.join(RUNS_DIR).join(format!("{}.json", self.run_id))
    }

    pub fn save(&self, state_dir: &Path) -> Result<()> {
        let path = self.path(state_dir);
        let json = serde_json::to_vec_pretty(self).map_err(std::io::Error::from);
        json.and_then(|json| private::write(&path, &json)).map_err(at(&path))
    }
}
