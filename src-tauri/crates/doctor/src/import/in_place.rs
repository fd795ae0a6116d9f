//! Importing the legacy files inside the state directory, and then moving them out of the way.

use std::path::{Path, PathBuf};

use creel_config::private;
use creel_session::AgentId;
use foldhash::HashSet;

use super::{Doctor, ImportStage, Scope, Target};
use crate::error::{DoctorError, Result, at};
use crate::liveness::running_openclaw;
use crate::migration::manifest::{ARCHIVE_DIR, Manifest, ManifestTarget, Move};
use crate::migration::pause_marker;
use crate::report::{Issue, MigrationRun, Report};
use crate::source::{Content, file_name, stamp};

/// Leaves room in a 255-byte name for the original name and the time.
const MAX_PREFIX_BYTES: usize = 100;
const UNREFERENCED: &str = "unreferenced-jsonl";

impl Doctor<'_> {
    /// Imports, verifies, writes a manifest, and only then moves the originals.
    pub fn in_place(&self, scope: &Scope) -> Result<Report> {
        let state_dir = self.stores.state_dir();
        if let Some(process) = running_openclaw(state_dir) {
            return Err(DoctorError::Running(process));
        }
        let started = self.clock.now();
        let mut targets = self.targets(scope.survey(state_dir)?);
        let meter = self.meter(&targets);
        self.import(&mut targets, &dunce::canonicalize(state_dir).map_err(at(state_dir))?, &meter, false)?;

        meter.enter(ImportStage::Archiving);
        let planned: Vec<_> = targets.iter_mut().map(|target| target.plan_moves(state_dir, started)).collect();
        let mut manifest = Manifest::new(state_dir, started, planned);
        let has_work = manifest.targets.iter().any(|target| !target.planned_moves.is_empty());
        if has_work {
            manifest.save()?;
            for (target, listed) in targets.iter_mut().zip(&mut manifest.targets) {
                target.move_files(listed)?;
            }
            manifest.complete(self.clock.now())?;
        }
        // This run has finished whatever an interrupted one left.
        let is_ours = |run: &Manifest| run.text("creelVersion").is_some() && run.restore_status().is_none();
        let is_covered =
            |run: &Manifest| run.targets.iter().all(|target| scope.covers(&AgentId::from_folder(&target.agent_id)));
        for mut run in
            Manifest::all(state_dir).0.into_iter().filter(|run| run.has_failed() && is_ours(run) && is_covered(run))
        {
            run.complete(self.clock.now())?;
        }
        targets.iter().for_each(|target| _ = std::fs::remove_file(pause_marker(state_dir, &target.source.agent)));

        let mut report = Report::new("import", targets.into_iter().map(|target| target.report).collect());
        let manifest_path = manifest.path.display().to_string();
        report.migration_run = has_work.then_some(MigrationRun { run_id: manifest.run_id, manifest_path });
        Ok(report)
    }
}

impl Target {
    /// Reset and delete archives stay where they are, and so does `sessions.json`.
    fn plan_moves(&mut self, state_dir: &Path, now: i64) -> ManifestTarget {
        let archive_dir = state_dir.join("agents").join(self.source.agent.as_str()).join(ARCHIVE_DIR);
        let (mut planned, mut taken) = (Vec::new(), HashSet::<PathBuf>::default());
        let mut plan = |kind: &str, path: &Path, key: Option<String>| {
            if !path.starts_with(state_dir)
                || path.components().any(|step| step.as_os_str() == "..")
                || !taken.insert(path.into())
            {
                return;
            }
            let prefix =
                key.as_deref().unwrap_or("archive-tier").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            let prefix = creel_session::text::prefix(&prefix, MAX_PREFIX_BYTES);
            let names = (now..).map(|time| archive_dir.join(format!("{prefix}.{}.imported-{time}", file_name(path))));
            let archive_path =
                names.into_iter().find(|name| !name.exists() && taken.insert(name.clone())).unwrap_or_default();
            let (source_path, archive_path) = (path.display().to_string(), archive_path.display().to_string());
            let more = key.map(|key| ("sessionKey".into(), key.into())).into_iter().collect();
            planned.push(Move { kind: kind.into(), source_path, archive_path, more });
        };

        for transcript in &self.source.transcripts {
            let kind = if transcript.unlisted { UNREFERENCED } else { "transcript" };
            let files = transcript.parts.iter().filter(|part| part.content == Content::File { live: true });
            for part in files.filter(|part| !self.unread.contains(&part.path)) {
                if stamp(&part.path).is_ok_and(|(_, now)| now == part.fingerprint) {
                    plan(kind, &part.path, transcript.key.as_ref().map(ToString::to_string));
                } else {
                    let message =
                        "The file changed during the import, so it stays in place. Import again to add the rest.";
                    self.report.issues.push(Issue::new("file_changed", &part.path, message));
                }
            }
        }
        self.source.sidecars.iter().for_each(|sidecar| plan("trajectory", sidecar, None));
        ManifestTarget {
            agent_id: self.report.agent_id.clone(),
            store_path: self.report.store_path.clone(),
            sqlite_path: self.report.sqlite_path.clone(),
            more: [("validationBeforeArchive".into(), "passed".into())].into_iter().collect(),
            issues: self.report.issues.iter().map(|issue| serde_json::json!(issue)).collect(),
            planned_moves: planned,
            completed_moves: Vec::new(),
        }
    }

    fn move_files(&mut self, listed: &mut ManifestTarget) -> Result<()> {
        let mut folders = HashSet::default();
        for planned in &listed.planned_moves {
            let (original, archive) = (Path::new(&planned.source_path), Path::new(&planned.archive_path));
            let archive_dir = archive.parent().unwrap_or(archive);
            if folders.insert(archive_dir) {
                private::create_dir(archive_dir).map_err(at(archive_dir))?;
            }
            if let Err(error) = std::fs::rename(original, archive) {
                let message = format!(
                    "The file was imported but cannot be moved to the archive ({error}), so it stays in place."
                );
                Issue::new("file_not_moved", original, message).add_to(&mut self.report.issues);
                continue;
            }
            folders.extend(original.parent());
            listed.completed_moves.push(planned.clone());
            let archived = match &*planned.kind {
                UNREFERENCED => &mut self.report.archived_unreferenced_jsonl_files,
                _ => &mut self.report.archived_transcript_files,
            };
            archived.push(planned.archive_path.clone());
        }
        folders.into_iter().try_for_each(|folder| private::sync_dir(folder).map_err(at(folder)))
    }
}
