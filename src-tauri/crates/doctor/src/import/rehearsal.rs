//! Looking before, or after, an import. Nothing here stores or moves anything.

use creel_store::{Loader, RowFilter};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::rows::RowImport;
use super::{Doctor, Scope, Target};
use crate::error::Result;
use crate::report::{Issue, Report};
use crate::source::Source;
use crate::source::layout::expand;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum CheckMode {
    /// Counts both stores.
    Inspect,
    /// Reads the files, and counts what an import would add.
    DryRun,
    /// Reports whatever the files have that SQLite lacks.
    Validate,
}

impl Doctor<'_> {
    /// What `copy` would do.
    pub fn preview(&self, from: &str) -> Result<Report> {
        self.rehearse(Source::find(&expand(from))?, CheckMode::DryRun)
    }

    /// For the legacy files inside the state directory.
    pub fn check(&self, mode: CheckMode, scope: &Scope) -> Result<Report> {
        let mut report = self.rehearse(scope.survey(self.stores.state_dir())?, mode)?;
        let is_listed = |report: &Report, agent: &str| report.targets.iter().any(|target| target.agent_id == agent);
        for agent in self.stores.agents().into_iter().filter(|agent| scope.covers(agent)) {
            if mode == CheckMode::Inspect && !is_listed(&report, agent.as_str()) {
                let mut target = self.blank_target(&agent);
                target.sqlite_entries =
                    self.stores.get_or_create(&agent)?.read(|reader| reader.count_rows(RowFilter::default()))?;
                report.targets.push(target);
            }
        }
        Ok(Report::new(&report.mode, report.targets))
    }

    fn rehearse(&self, sources: Vec<Source>, mode: CheckMode) -> Result<Report> {
        let mut targets = self.targets(sources);
        let meter = self.meter(&targets);
        for target in &mut targets {
            let store = self.stores.get(&target.source.agent)?;
            let store = store.as_deref();
            let rows = store.map(|store| store.read(|reader| reader.count_rows(RowFilter::default())));
            target.report.sqlite_entries = rows.transpose()?.unwrap_or(0);
            if mode == CheckMode::Inspect {
                continue;
            }
            let damage_from = target.report.issues.len();
            target.load_transcripts(store, Loader::rehearsal(), &meter, mode == CheckMode::DryRun)?;
            let rows = RowImport::of(&mut target.source, "".as_ref());
            let placed =
                store.map_or_else(|| rows.rehearse(None), |store| store.read(|reader| rows.rehearse(Some(reader))))?;
            if mode == CheckMode::DryRun {
                target.count_rows(placed);
            } else {
                target.report.remarks = target.report.issues.split_off(damage_from);
                target.report.validated_entries = placed.present - placed.added.len();
                let absent = |key| {
                    Issue::new(
                        "entry_not_imported",
                        &target.source.index_path,
                        "SQLite lacks this row. Import again to add it.",
                    )
                    .about(key)
                };
                target.report.issues.extend(placed.added.iter().map(absent));
                target.validate(store)?;
            }
        }
        let mode = serde_json::json!(mode);
        Ok(Report::new(mode.as_str().unwrap_or_default(), targets.into_iter().map(|target| target.report).collect()))
    }
}

impl Target {
    /// Whatever a rehearsal would add is missing. What is stored must also still unpack.
    fn validate(&mut self, store: Option<&creel_store::Store>) -> Result<()> {
        (self.report.imported_transcripts, self.report.imported_transcript_events) = (0, 0);
        let missing: foldhash::HashMap<_, _> =
            self.loaded.iter().map(|(id, loaded)| (id, loaded.added.len())).collect();
        for transcript in &self.source.transcripts {
            if let Some((count, part)) =
                missing.get(&transcript.session_id).filter(|&&count| count > 0).zip(transcript.parts.first())
            {
                let message = format!("SQLite lacks {count} of this transcript's events. Import again to add them.");
                let issue = Issue::new("events_not_imported", &part.path, message);
                self.report.issues.push(issue.about(transcript.key_or_recovered(&self.source.agent)));
            }
            let Some(store) = store else { continue };
            self.report.validated_transcript_events += store.read(|reader| {
                let Some(origin) = reader.transcript_origin(&transcript.session_id)? else { return Ok(0) };
                let events = reader.transcript(origin.transcript)?.outline.events;
                reader.each_line(origin.transcript, 0..events, |_| Ok(())).map(|()| events as usize)
            })?;
        }
        Ok(())
    }
}
