//! Importing the legacy files inside the state directory, and then moving them out of the way.

use std::path::{Path, PathBuf};

use creel_config::private;
use creel_session::{AgentId, iso_time, new_id};
use foldhash::HashSet;

use super::{ImportStage, Importer, Target};
use crate::error::{DoctorError, Result, at};
use crate::liveness::running_openclaw;
use crate::manifest::{ARCHIVE_DIR, Manifest, ManifestTarget, Move, MoveKind};
use crate::report::{Issue, MigrationRun, Report};
use crate::source::layout::agents_in;
use crate::source::{Content, Source, file_name, stamp};

/// Leaves room in a 255-byte name for the original name and the time.
const MAX_PREFIX_BYTES: usize = 100;

#[derive(Clone, Debug)]
pub enum Scope {
    AllAgents,
    Agent(AgentId),
}

impl Importer<'_> {
    /// Imports, verifies, writes a manifest, and only then moves the originals.
    pub fn in_place(&self, scope: &Scope) -> Result<Report> {
        let state_dir = self.stores.state_dir();
        if let Some(process) = running_openclaw(state_dir) {
            return Err(DoctorError::Running(process));
        }
        let mut agents = agents_in(state_dir, false)?;
        if let Scope::Agent(agent) = scope {
            agents.retain(|paths| paths.agent == *agent);
        }
        let started = self.clock.now();
        let mut targets = self.targets(agents.iter().map(Source::survey).collect());
        let meter = self.meter(&targets);
        self.import(&mut targets, &state_dir.canonicalize().map_err(at(state_dir))?, &meter, false)?;

        meter.enter(ImportStage::Archiving);
        let planned: Vec<_> = targets.iter_mut().map(|target| target.plan_moves(state_dir, started)).collect();
        let mut manifest = Manifest::new(format!("session-sqlite-{started}-{}", &new_id()[..8]), started, planned);
        let has_work = manifest.targets.iter().any(|target| !target.planned_moves.is_empty());
        if has_work {
            manifest.save(state_dir)?;
            for (target, listed) in targets.iter_mut().zip(&mut manifest.targets) {
                target.move_files(listed)?;
            }
            manifest.completed_at = Some(iso_time(self.clock.now()));
            manifest.save(state_dir)?;
        }

        let mut report = Report::new("import", targets.into_iter().map(|target| target.report).collect());
        let manifest_path = manifest.path(state_dir).display().to_string();
        report.migration_run = has_work.then_some(MigrationRun { run_id: manifest.run_id, manifest_path });
        Ok(report)
    }
}

impl Target {
    /// Reset and delete archives stay where they are, and so does `sessions.json`.
    fn plan_moves(&mut self, state_dir: &Path, now: i64) -> ManifestTarget {
        let archive_dir = state_dir.join("agents").join(self.source.agent.as_str()).join(ARCHIVE_DIR);
        let (mut planned, mut taken) = (Vec::new(), HashSet::<PathBuf>::default());
        let mut plan = |kind, path: &Path, key: Option<String>| {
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
            planned.push(Move { kind, source_path: path.into(), archive_path, session_key: key });
        };

        for transcript in &self.source.transcripts {
            let kind = if transcript.unlisted { MoveKind::UnreferencedJsonl } else { MoveKind::Transcript };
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
        self.source.sidecars.iter().for_each(|sidecar| plan(MoveKind::Trajectory, sidecar, None));
        ManifestTarget {
            agent_id: self.report.agent_id.clone(),
            store_path: self.report.store_path.clone(),
            sqlite_path: self.report.sqlite_path.clone(),
            validation_before_archive: "passed".into(),
            issues: self.report.issues.clone(),
            planned_moves: planned,
            completed_moves: Vec::new(),
        }
    }

    fn move_files(&mut self, listed: &mut ManifestTarget) -> Result<()> {
        let mut folders = HashSet::default();
        for planned in &listed.planned_moves {
            let archive_dir = planned.archive_path.parent().unwrap_or(&planned.archive_path);
            if folders.insert(archive_dir) {
                private::create_dir(archive_dir).map_err(at(archive_dir))?;
            }
            if let Err(error) = std::fs::rename(&planned.source_path, &planned.archive_path) {
                let message = format!(
                    "The file was imported but cannot be moved to the archive ({error}), so it stays in place."
                );
                Issue::new("file_not_moved", &planned.source_path, message).add_to(&mut self.report.issues);
                continue;
            }
            folders.extend(planned.source_path.parent());
            listed.completed_moves.push(planned.clone());
            let archived = match planned.kind {
                MoveKind::UnreferencedJsonl => &mut self.report.archived_unreferenced_jsonl_files,
                _ => &mut self.report.archived_transcript_files,
            };
            archived.push(planned.archive_path.display().to_string());
        }
        folders.into_iter().try_for_each(|folder| private::sync_dir(folder).map_err(at(folder)))
    }
}
