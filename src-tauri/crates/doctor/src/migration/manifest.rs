//! Manifests in OpenClaw's shape. Creel writes version 2, and reads version 3 as well.

use std::path::{Path, PathBuf};

use creel_config::{private, read_text};
use creel_session::iso_time;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::error::{Result, at};
use crate::report::Issue;
use crate::source::file_name;
use crate::source::layout::entries;

pub const ARCHIVE_DIR: &str = "session-sqlite-import-archive";
const RUNS_DIR: &str = "session-sqlite-migration-runs";

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Manifest {
    #[serde(skip)]
    pub path: PathBuf,
    pub run_id: String,
    pub started_at: String,
    pub targets: Vec<ManifestTarget>,
    /// `manifestVersion`, the writer's version, `completedAt`, `failedAt` and `restore`.
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ManifestTarget {
    pub agent_id: String,
    pub store_path: String,
    pub sqlite_path: String,
    pub issues: Vec<Value>,
    pub planned_moves: Vec<Move>,
    pub completed_moves: Vec<Move>,
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Move {
    pub kind: String,
    pub source_path: String,
    pub archive_path: String,
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

impl Manifest {
    pub fn new(state_dir: &Path, started: i64, targets: Vec<ManifestTarget>) -> Self {
        let run_id = format!("session-sqlite-{started}-{}", &creel_session::new_id()[..8]);
        let version = json!(env!("CARGO_PKG_VERSION"));
        let more = Map::from_iter([("manifestVersion".into(), 2.into()), ("creelVersion".into(), version)]);
        let path = state_dir.join(RUNS_DIR).join(format!("{run_id}.json"));
        Self { path, run_id, started_at: iso_time(started), targets, more }
    }

    /// Newest first, and an issue for each that cannot be read.
    pub fn all(state_dir: &Path) -> (Vec<Self>, Vec<Issue>) {
        let (mut manifests, mut issues) = (Vec::new(), Vec::new());
        let is_manifest = |path: &PathBuf| {
            let name = file_name(path);
            name.ends_with(".json") && !name.ends_with(".failure.json") && !name.starts_with('.')
        };
        for path in entries(&state_dir.join(RUNS_DIR)).unwrap_or_default().into_iter().filter(is_manifest) {
            match read_text(&path).and_then(|text| Ok(serde_json::from_str::<Self>(&text)?)) {
                Ok(manifest) => manifests.push(Self { path, ..manifest }),
                Err(error) => {
                    let message = format!("The manifest cannot be read ({error}). Its files are in {ARCHIVE_DIR}.");
                    issues.push(Issue::new("manifest_unreadable", &path, message));
                }
            }
        }
        manifests.sort_by(|a, b| b.started_at.cmp(&a.started_at));
        (manifests, issues)
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.more.get(field)?.as_str()
    }

    pub fn has_failed(&self) -> bool {
        self.text("completedAt").is_none() || self.text("failedAt").is_some()
    }

    pub fn restore_status(&self) -> Option<&str> {
        self.more.get("restore")?["status"].as_str()
    }

    pub fn complete(&mut self, now: i64) -> Result<()> {
        self.more.insert("completedAt".into(), iso_time(now).into());
        self.save()
    }

    pub fn save(&self) -> Result<()> {
        let json = serde_json::to_vec_pretty(self).map_err(std::io::Error::from);
        json.and_then(|json| private::write(&self.path, &json)).map_err(at(&self.path))
    }
}

impl ManifestTarget {
    /// A run that was killed has moved more than it says, so the planned moves count too.
    pub fn moves(&self) -> impl Iterator<Item = &Move> {
        let mut seen = foldhash::HashSet::default();
        self.planned_moves.iter().chain(&self.completed_moves).filter(move |step| seen.insert(&step.archive_path))
    }

    /// Where a path of the manifest is now. The manifest's paths are absolute, and the directory
    /// may since have been moved, copied or carried to another system. `None` if the path leads
    /// out of `state_dir`: a copy must never touch its original.
    pub fn rebase(&self, written: &str, state_dir: &Path) -> Option<PathBuf> {
        fn steps(path: &str) -> Vec<&str> {
            path.split(['/', '\\']).filter(|step| !step.is_empty()).collect()
        }
        let old_root = [&self.sqlite_path, &self.store_path].into_iter().find_map(|path| {
            let steps = steps(path);
            let depth = steps.len().checked_sub(4).filter(|&depth| steps[depth] == "agents")?;
            Some(steps[..depth].to_vec())
        })?;
        let written = steps(written);
        let within = written.strip_prefix(&*old_root)?;
        let is_plain =
            |step: &&str| matches!(Path::new(step).components().next(), Some(std::path::Component::Normal(_)));
        within.iter().all(is_plain).then(|| within.iter().fold(state_dir.to_owned(), |path, step| path.join(step)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_follow_their_directory_and_never_leave_it() {
        let sqlite_path = r"C:\Users\a\.openclaw\agents\main\agent\x.sqlite".into();
        let target = ManifestTarget { sqlite_path, ..Default::default() };
        let rebase = |written| target.rebase(written, Path::new("/here"));
        assert_eq!(
            rebase(r"C:\Users\a\.openclaw\agents\main\sessions\s.jsonl").unwrap(),
            Path::new("/here/agents/main/sessions/s.jsonl")
        );
        assert_eq!(rebase(r"C:\Users\a\.openclaw\..\.ssh\config"), None);
        assert_eq!(rebase(r"C:\Users\b\s.jsonl"), None);
    }
}
