use std::cell::Cell;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::error::{DoctorError, Result};

const REPORT_EVERY: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ImportStage {
    #[default]
    Reading,
    Verifying,
    Archiving,
    Done,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ImportProgress {
    pub stage: ImportStage,
    pub done_bytes: u64,
    pub total_bytes: u64,
    pub done_transcripts: usize,
    pub total_transcripts: usize,
}

/// Counts the work done, and reports it at a rate that a screen can show. It reports `Done` when
/// dropped, however the import ended.
pub(super) struct Meter<'a> {
    progress: Cell<ImportProgress>,
    reported_at: Cell<Instant>,
    report: &'a dyn Fn(ImportProgress),
    cancelled: &'a dyn Fn() -> bool,
}

impl<'a> Meter<'a> {
    pub fn start(
        total_bytes: u64,
        total_transcripts: usize,
        report: &'a dyn Fn(ImportProgress),
        cancelled: &'a dyn Fn() -> bool,
    ) -> Self {
        let progress = ImportProgress { total_bytes, total_transcripts, ..Default::default() };
        report(progress);
        Self { progress: progress.into(), reported_at: Instant::now().into(), report, cancelled }
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if (self.cancelled)() { Err(DoctorError::Cancelled) } else { Ok(()) }
    }

    pub fn within_part(&self, bytes: u64) {
        if self.reported_at.get().elapsed() >= REPORT_EVERY {
            self.reported_at.set(Instant::now());
            let progress = self.progress.get();
            (self.report)(ImportProgress { done_bytes: progress.done_bytes + bytes, ..progress });
        }
    }

    pub fn part_done(&self, bytes: u64) {
        self.progress.update(|progress| ImportProgress { done_bytes: progress.done_bytes + bytes, ..progress });
    }

    pub fn transcript_done(&self) {
        self.progress.update(|progress| ImportProgress { done_transcripts: progress.done_transcripts + 1, ..progress });
    }

    pub fn enter(&self, stage: ImportStage) {
        self.progress.update(|progress| ImportProgress { stage, ..progress });
        (self.report)(self.progress.get());
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.enter(ImportStage::Done);
    }
}
