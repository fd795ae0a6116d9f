//! Moves archived originals back, byte for byte. It overwrites nothing and leaves SQLite alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use creel_config::private;
use creel_session::{AgentId, iso_time};
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use super::manifest::{ARCHIVE_DIR, Manifest, ManifestTarget, Move};
use super::only_in_sqlite::{OnlyInSqlite, only_in_sqlite};
use super::pause_marker;
use crate::compare::{same_bytes, same_folder};
use crate::error::{DoctorError, Result, at};
use crate::import::{Doctor, Scope};
use crate::liveness::running_openclaw;
use crate::report::{Report, TargetReport};
use crate::source::layout::{INDEX_NAME, expand};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub run_id: String,
    /// The state folder that it ran in.
    pub dir: String,
    /// The program and version that ran it.
    pub by: String,
    pub started_at: String,
    /// `completed`, `failed` or `restored`.
    pub status: String,
    pub agents: Vec<String>,
    pub files: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Conflict {
    pub source_path: String,
    pub archive_path: String,
    pub reason: String,
}

/// In a dry run, what would happen.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RestoreReport {
    pub manifest_paths: Vec<String>,
    pub restored_files: Vec<String>,
    /// Already in place.
    pub skipped_files: Vec<String>,
    pub conflicts: Vec<Conflict>,
    /// What an OpenClaw that reads the restored files will not see.
    pub sqlite_only_sessions: Vec<OnlyInSqlite>,
}

pub struct RestoreRequest<'a> {
    /// Creel's own state directory if absent.
    pub dir: Option<&'a str>,
    /// Every run if absent.
    pub run_id: Option<&'a str>,
    pub scope: &'a Scope,
    pub dry_run: bool,
}

/// The runs in these folders, newest first.
pub fn runs(dirs: &[PathBuf]) -> Vec<RunSummary> {
    let summary = |dir: &Path, manifest: Manifest| RunSummary {
        dir: dir.display().to_string(),
        by: match manifest.text("creelVersion") {
            Some(version) => format!("Creel {version}"),
            None => format!("OpenClaw {}", manifest.text("openClawVersion").unwrap_or_default()),
        },
        status: match manifest.restore_status() {
            Some("restored") => "restored",
            _ if manifest.has_failed() => "failed",
            _ => "completed",
        }
        .into(),
        agents: manifest.targets.iter().map(|target| target.agent_id.clone()).collect(),
        files: manifest.targets.iter().flat_map(ManifestTarget::moves).count(),
        run_id: manifest.run_id,
        started_at: manifest.started_at,
    };
    let mut seen = HashSet::default();
    let dirs = dirs.iter().filter(|dir| seen.insert(dir.canonicalize().ok()));
    let mut runs: Vec<_> =
        dirs.flat_map(|dir| Manifest::all(dir).0.into_iter().map(|found| summary(dir, found))).collect();
    runs.sort_by(|a, b| b.started_at.cmp(&a.started_at));
    runs
}

enum Verdict {
    Restore { archive: PathBuf, original: PathBuf },
    Skip(PathBuf),
    Conflict(Conflict),
}

struct Restorer<'a> {
    dir: &'a Path,
    /// For each original, the archives of it that still exist, newest first.
    archives: HashMap<PathBuf, Vec<PathBuf>>,
    /// Originals that this restore has dealt with, and the archive that each came from.
    filled: HashMap<PathBuf, PathBuf>,
}

impl Restorer<'_> {
    /// A move's original and archive as they are now, if both lie inside the directory.
    fn locate(&self, target: &ManifestTarget, step: &Move) -> Option<(PathBuf, PathBuf)> {
        // A linked folder is the user's own layout, but a linked file could be anything.
        let is_plain = |path: &PathBuf| !path.is_symlink();
        let original = target.rebase(&step.source_path, self.dir).filter(is_plain)?;
        let archive = target.rebase(&step.archive_path, self.dir).filter(is_plain)?;
        archive.parent()?.ends_with(ARCHIVE_DIR).then_some((original, archive))
    }

    fn judge(&mut self, target: &ManifestTarget, step: &Move) -> Verdict {
        let conflict = |original: &Path, archive: &Path, reason: &str| {
            let (source_path, archive_path) = (original.display().to_string(), archive.display().to_string());
            Verdict::Conflict(Conflict { source_path, archive_path, reason: reason.into() })
        };
        let Some((original, own)) = self.locate(target, step) else {
            let reason = "The path leads out of the state folder or is a link, so the file was left. Move it by hand.";
            return conflict(step.source_path.as_ref(), step.archive_path.as_ref(), reason);
        };
        let filled_from = self.filled.get(&original);
        let in_place = original.exists().then_some(&original).or(filled_from);
        let own_exists = own.is_file() && filled_from != Some(&own);
        match in_place {
            Some(there) if own_exists && !same_bytes(there, &own) => {
                conflict(&original, &own, "A different file has this name now. Both were kept; compare them by hand.")
            }
            Some(_) => Verdict::Skip(original),
            None => {
                // After a restore and a second import, the file is in the later run's archive.
                let later = self.archives.get(&original).and_then(|archives| archives.first());
                let Some(archive) = Some(&own).filter(|_| own_exists).or(later).cloned() else {
                    return conflict(
                        &original,
                        &own,
                        "Neither the file nor its archive is there. `creel export` writes what SQLite has of it.",
                    );
                };
                self.filled.insert(original.clone(), archive.clone());
                Verdict::Restore { archive, original }
            }
        }
    }
}

fn move_back(archive: &Path, original: &Path) -> Result<()> {
    let folder = original.parent().unwrap_or(original);
    private::create_dir(folder).map_err(at(folder))?;
    std::fs::rename(archive, original).map_err(at(original))
}

impl Doctor<'_> {
    pub fn restore(&self, request: &RestoreRequest) -> Result<Report> {
        let dir = request.dir.map_or_else(|| self.stores.state_dir().into(), expand);
        if request.dir.is_some() && !dir.is_dir() {
            return Err(DoctorError::Missing(dir));
        }
        if let Some(process) = running_openclaw(&dir).filter(|_| !request.dry_run) {
            return Err(DoctorError::Running(process));
        }
        let (mut manifests, unreadable) = Manifest::all(&dir);
        let mut restorer = Restorer { dir: &dir, archives: HashMap::default(), filled: HashMap::default() };
        for target in manifests.iter().flat_map(|manifest| &manifest.targets) {
            for (original, archive) in
                target.moves().filter_map(|step| restorer.locate(target, step)).collect::<Vec<_>>()
            {
                restorer.archives.entry(original).or_default().extend(archive.is_file().then_some(archive));
            }
        }
        manifests.retain(|manifest| request.run_id.is_none_or(|id| id == manifest.run_id));
        if let Some(id) = request.run_id.filter(|_| manifests.is_empty()) {
            return Err(DoctorError::NoRun(id.into()));
        }

        // First, so that a start after a kill does not import again what was already moved back.
        let is_own = same_folder(&dir, self.stores.state_dir());
        let agents = manifests
            .iter()
            .flat_map(|manifest| &manifest.targets)
            .map(|target| AgentId::from_folder(&target.agent_id));
        for agent in agents.filter(|agent| is_own && !request.dry_run && request.scope.covers(agent)) {
            let note = b"Originals were restored. `creel doctor --session-sqlite import` imports them again.\n";
            private::write(&pause_marker(&dir, &agent), note).map_err(at(&dir))?;
        }
        let mut targets = BTreeMap::new();
        for manifest in &mut manifests {
            self.restore_run(manifest, &mut restorer, request, &mut targets)?;
        }
        for (agent, target) in &mut targets {
            let index = PathBuf::from(&target.store_path);
            let index = restorer.filled.get(&index).filter(|_| request.dry_run).unwrap_or(&index);
            let own = is_own.then_some(self.stores);
            target.restore.get_or_insert_default().sqlite_only_sessions = only_in_sqlite(agent, &dir, index, own);
        }
        if !unreadable.is_empty() {
            targets.entry(AgentId::default()).or_default().issues.extend(unreadable);
        }
        Ok(Report::new("restore", targets.into_values().collect()))
    }

    fn restore_run(
        &self,
        manifest: &mut Manifest,
        restorer: &mut Restorer,
        request: &RestoreRequest,
        targets: &mut BTreeMap<AgentId, TargetReport>,
    ) -> Result<()> {
        let (mut run, mut folders, mut is_whole_run) = (RestoreReport::default(), HashSet::default(), true);
        for listed in &manifest.targets {
            let agent = AgentId::from_folder(&listed.agent_id);
            if !request.scope.covers(&agent) {
                is_whole_run = false;
                continue;
            }
            let rebased = |path: &str| listed.rebase(path, restorer.dir).map(|path| path.display().to_string());
            let usual_index = || restorer.dir.join("agents").join(agent.as_str()).join("sessions").join(INDEX_NAME);
            let store_path = rebased(&listed.store_path).unwrap_or_else(|| usual_index().display().to_string());
            let sqlite_path = rebased(&listed.sqlite_path).unwrap_or_default();
            let blank = TargetReport { agent_id: agent.to_string(), store_path, sqlite_path, ..Default::default() };
            let target = targets.entry(agent).or_insert(blank).restore.get_or_insert_default();
            target.manifest_paths.push(manifest.path.display().to_string());

            for step in listed.moves() {
                let verdict = restorer.judge(listed, step);
                if let Verdict::Restore { archive, original } = &verdict
                    && !request.dry_run
                {
                    move_back(archive, original)?;
                    folders.extend([archive, original].map(|file| file.parent().unwrap_or(file).to_owned()));
                }
                run.add(&verdict);
                target.add(&verdict);
            }
        }
        if request.dry_run || (run.restored_files.is_empty() && manifest.restore_status().is_some()) {
            return Ok(());
        }
        folders.iter().try_for_each(|folder| private::sync_dir(folder).map_err(at(folder)))?;
        let status = match (run.restored_files.is_empty(), run.conflicts.is_empty()) {
            (true, false) => "conflicts",
            (_, true) if is_whole_run => "restored",
            _ => "partial",
        };
        let RestoreReport { restored_files, skipped_files, conflicts, .. } = run;
        let record = json!({
            "attemptedAt": iso_time(self.clock.now()),
            "status": status,
            "restoredFiles": restored_files,
            "skippedFiles": skipped_files,
            "conflicts": conflicts,
        });
        manifest.more.insert("restore".into(), record);
        manifest.save()
    }
}

impl RestoreReport {
    fn add(&mut self, verdict: &Verdict) {
        match verdict {
            Verdict::Restore { original, .. } => self.restored_files.push(original.display().to_string()),
            Verdict::Skip(original) => self.skipped_files.push(original.display().to_string()),
            Verdict::Conflict(conflict) => self.conflicts.push(conflict.clone()),
        }
    }
}
