//! The one importer, behind both ways in: by copy, and in place.

mod identity;
mod in_place;
mod progress;
mod rehearsal;
mod relation;
mod removed;
mod rows;
mod scope;
mod transcript;

use std::path::{Path, PathBuf};

use creel_session::{AgentId, Clock};
use creel_store::{Loaded, Loader, RowFilter, Store, Stores};

use self::progress::Meter;
pub use self::progress::{ImportProgress, ImportStage};
pub use self::rehearsal::CheckMode;
use self::rows::{RowImport, RowsPlaced};
pub use self::scope::Scope;
use self::transcript::TranscriptImport;
use crate::error::{DoctorError, Result, at};
use crate::report::{Report, TargetReport};
use crate::source::layout::expand;
use crate::source::{Content, Source};

/// Its methods block, and two must not run at once on the same stores.
pub struct Doctor<'a> {
    pub stores: &'a Stores,
    pub clock: &'a Clock,
    pub progress: &'a dyn Fn(ImportProgress),
    pub cancelled: &'a dyn Fn() -> bool,
    /// Asks whoever is using an agent's store to let go, before the file is replaced.
    pub release: &'a dyn Fn(&AgentId),
}

/// One agent's import, as far as it has come.
struct Target {
    source: Source,
    report: TargetReport,
    /// By the source's session id.
    loaded: Vec<(String, Loaded)>,
    /// Files that could not be read to their end.
    unread: Vec<PathBuf>,
}

impl Doctor<'_> {
    /// Copies all that `from` holds, and changes nothing there.
    pub fn copy(&self, from: &str) -> Result<Report> {
        let from = expand(from);
        let from = std::path::absolute(&from).map_err(|_| DoctorError::Missing(from))?;
        let mut targets = self.targets(Source::find(&from)?);
        let meter = self.meter(&targets);
        self.import(&mut targets, &dunce::canonicalize(&from).map_err(at(&from))?, &meter, true)?;
        Ok(Report::new("import", targets.into_iter().map(|target| target.report).collect()))
    }

    fn targets(&self, sources: Vec<Source>) -> Vec<Target> {
        let target = |mut source: Source| {
            let files = |unlisted: bool| {
                let transcripts = source.transcripts.iter().filter(move |transcript| transcript.unlisted == unlisted);
                transcripts
                    .flat_map(|transcript| &transcript.parts)
                    .filter(|part| part.content == Content::File { live: true })
            };
            let report = TargetReport {
                agent_id: source.agent.to_string(),
                store_path: source.index_path.display().to_string(),
                sqlite_path: self.stores.path_of(&source.agent).display().to_string(),
                legacy_entries: source.rows.len(),
                referenced_transcript_files: files(false).count(),
                unreferenced_jsonl_files: files(true).map(|part| part.path.display().to_string()).collect(),
                issues: std::mem::take(&mut source.issues),
                ..Default::default()
            };
            Target { source, report, loaded: Vec::new(), unread: Vec::new() }
        };
        sources.into_iter().map(target).collect()
    }

    fn meter(&self, targets: &[Target]) -> Meter<'_> {
        let transcripts = || targets.iter().flat_map(|target| &target.source.transcripts);
        Meter::start(
            transcripts().map(|transcript| transcript.bytes()).sum(),
            transcripts().count(),
            self.progress,
            self.cancelled,
        )
    }

    fn import(&self, targets: &mut [Target], origin: &Path, meter: &Meter, trust_fingerprints: bool) -> Result<()> {
        for target in targets.iter_mut().filter(|target| !target.source.transcripts.is_empty()) {
            let store = self.stores.get_or_create(&target.source.agent)?;
            let loaded = target.load_transcripts(Some(&store), Loader::new(&store), meter, trust_fingerprints);
            let rows = RowImport::of(&mut target.source, origin);
            let placed = store.write(move |writer| rows.run(writer)).wait();
            loaded?;
            target.count_rows(placed?);
        }
        meter.enter(ImportStage::Verifying);
        targets.iter_mut().try_for_each(|target| target.verify(self.stores))
    }
}

impl Target {
    fn load_transcripts(
        &mut self,
        store: Option<&Store>,
        mut loader: Loader,
        meter: &Meter,
        trust_fingerprints: bool,
    ) -> Result<()> {
        let buried = &store.map(|store| self.pass_over_removed(store)).transpose()?.unwrap_or_default();
        for transcript in &self.source.transcripts {
            meter.check_cancelled()?;
            let (source, issues, unread) = (&self.source, &mut self.report.issues, &mut self.unread);
            match (TranscriptImport {
                store,
                buried,
                remarks: &mut self.report.remarks,
                source,
                transcript,
                meter,
                issues,
                unread,
            })
            .run(&mut loader, trust_fingerprints)?
            {
                Some(loaded) => {
                    self.report.imported_transcripts += usize::from(!loaded.added.is_empty());
                    self.report.imported_transcript_events += loaded.added.len();
                    self.loaded.push((transcript.session_id.clone(), loaded));
                }
                None => meter.part_done(transcript.bytes()),
            }
            meter.transcript_done();
        }
        Ok(loader.finish()?)
    }

    fn count_rows(&mut self, placed: RowsPlaced) {
        self.report.imported_entries = placed.added.len();
        self.report.updated_entries = placed.updated;
        self.report.validated_entries = placed.present;
        self.report.issues.extend(placed.issues);
        self.report.remarks.extend(placed.remarks);
    }

    /// Reads back from the disk all that this run added.
    fn verify(&mut self, stores: &Stores) -> Result<()> {
        let Some(store) = stores.get(&self.source.agent)? else { return Ok(()) };
        for (session_id, loaded) in &self.loaded {
            let is_whole = store.read(|reader| match reader.transcript_origin(session_id)? {
                Some(origin) => reader.holds(origin.transcript, loaded),
                None => Ok(false),
            });
            if !is_whole? {
                return Err(DoctorError::Unverified(session_id.clone()));
            }
            self.report.validated_transcript_events += loaded.added.len();
        }
        self.report.sqlite_entries = store.read(|reader| reader.count_rows(RowFilter::default()))?;
        Ok(())
    }
}
