use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::migration::RestoreReport;
use crate::upkeep::{Salvage, Vacuumed};

/// Enough to show the pattern in a file that is damaged throughout.
const MAX_ISSUES_PER_FILE: usize = 50;

pub(crate) const ISSUE_CODES: [&str; 19] = [
    "cold_archive_differs",
    "damaged_index",
    "damaged_line",
    "damaged_row",
    "database_unreadable",
    "entry_not_imported",
    "deleted_for_good",
    "events_not_imported",
    "file_changed",
    "file_not_moved",
    "file_unreadable",
    "header_missing",
    "invalid_text",
    "key_taken",
    "line_too_long",
    "link_mended",
    "manifest_unreadable",
    "transcript_missing",
    "transcript_unlisted",
];

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Issue {
    pub code: String,
    /// What is wrong and what was done about it. It never quotes a message.
    pub message: String,
    pub file: String,
    /// In a database, the event's place in its transcript, from 1.
    pub line: Option<u32>,
    pub session_key: Option<String>,
}

impl Issue {
    pub(crate) fn new(code: &str, file: &Path, message: impl Into<String>) -> Self {
        debug_assert!(ISSUE_CODES.contains(&code), "{code}");
        Self {
            code: code.into(),
            message: message.into(),
            file: file.display().to_string(),
            line: None,
            session_key: None,
        }
    }

    pub(crate) fn unreadable(file: &Path, cause: impl std::fmt::Display) -> Self {
        let message = format!(
            "The file cannot be read to its end ({cause}). Whatever came before was imported, and the file is unchanged."
        );
        Self::new("file_unreadable", file, message)
    }

    pub(crate) fn on_line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn about(self, key: impl ToString) -> Self {
        Self { session_key: Some(key.to_string()), ..self }
    }

    /// Adds it to `issues`, unless its file already has too many in a row.
    pub(crate) fn add_to(mut self, issues: &mut Vec<Self>) {
        let earlier = issues.iter().rev().take_while(|issue| issue.file == self.file).count();
        if earlier == MAX_ISSUES_PER_FILE {
            self.message += " Later trouble in this file is not listed.";
        }
        if earlier <= MAX_ISSUES_PER_FILE {
            issues.push(self);
        }
    }
}

/// One agent's part of a report. `imported…` counts only what this run added.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TargetReport {
    pub agent_id: String,
    pub store_path: String,
    pub sqlite_path: String,
    pub legacy_entries: usize,
    pub sqlite_entries: usize,
    pub referenced_transcript_files: usize,
    pub imported_entries: usize,
    pub updated_entries: usize,
    pub imported_transcripts: usize,
    pub imported_transcript_events: usize,
    pub validated_entries: usize,
    pub validated_transcript_events: usize,
    /// Something was unreadable, missing or had to be guessed.
    pub issues: Vec<Issue>,
    /// Worth knowing, with nothing to do.
    pub remarks: Vec<Issue>,
    pub unreferenced_jsonl_files: Vec<String>,
    pub archived_transcript_files: Vec<String>,
    pub archived_unreferenced_jsonl_files: Vec<String>,
    pub restore: Option<RestoreReport>,
    pub compact: Option<Vacuumed>,
    pub salvage: Option<Salvage>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub targets: usize,
    pub legacy_entries: usize,
    pub sqlite_entries: usize,
    pub imported_entries: usize,
    pub updated_entries: usize,
    pub imported_transcripts: usize,
    pub imported_transcript_events: usize,
    pub validated_entries: usize,
    pub validated_transcript_events: usize,
    pub issues: usize,
    pub unreferenced_jsonl_files: usize,
    pub archived_transcript_files: usize,
    pub archived_unreferenced_jsonl_files: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MigrationRun {
    pub run_id: String,
    pub manifest_path: String,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Report {
    pub mode: String,
    pub targets: Vec<TargetReport>,
    pub totals: Totals,
    pub migration_run: Option<MigrationRun>,
    pub issue_report_path: Option<String>,
}

impl Report {
    pub(crate) fn new(mode: &str, targets: Vec<TargetReport>) -> Self {
        let sum = |count: fn(&TargetReport) -> usize| targets.iter().map(count).sum();
        let totals = Totals {
            targets: targets.len(),
            legacy_entries: sum(|target| target.legacy_entries),
            sqlite_entries: sum(|target| target.sqlite_entries),
            imported_entries: sum(|target| target.imported_entries),
            updated_entries: sum(|target| target.updated_entries),
            imported_transcripts: sum(|target| target.imported_transcripts),
            imported_transcript_events: sum(|target| target.imported_transcript_events),
            validated_entries: sum(|target| target.validated_entries),
            validated_transcript_events: sum(|target| target.validated_transcript_events),
            issues: sum(|target| target.issues.len()),
            unreferenced_jsonl_files: sum(|target| target.unreferenced_jsonl_files.len()),
            archived_transcript_files: sum(|target| target.archived_transcript_files.len()),
            archived_unreferenced_jsonl_files: sum(|target| target.archived_unreferenced_jsonl_files.len()),
        };
        Self { mode: mode.into(), targets, totals, migration_run: None, issue_report_path: None }
    }
}
