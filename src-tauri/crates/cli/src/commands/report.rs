//! The doctor's report in words.

use creel_gateway::protocol::{Issue, Report, RestoreReport, TargetReport};
use indicatif::DecimalBytes;

use crate::output::counted;

pub fn in_words(report: &Report, dry_run: bool) -> String {
    let totals = &report.totals;
    let added = format!(
        "{} and {}",
        counted(totals.imported_entries, "new chat"),
        counted(totals.imported_transcript_events, "event")
    );
    let has_news = totals.imported_entries + totals.imported_transcript_events > 0;
    let mut words = match report.mode.as_str() {
        "import" | "dry-run" if !has_news => "Nothing new to import.\n".into(),
        "import" => format!("Imported {added}.\n"),
        "dry-run" => format!("An import would add {added}. Nothing was changed.\n"),
        "validate" => format!(
            "SQLite has {} and {}.\n",
            counted(totals.validated_entries, "listed chat"),
            counted(totals.validated_transcript_events, "event")
        ),
        _ => report.targets.iter().map(|target| target_in_words(&report.mode, target, dry_run)).collect::<String>(),
    };
    if words.is_empty() {
        words = format!("There is nothing to {}.\n", report.mode);
    }
    if let Some(run) = &report.migration_run {
        let moved = counted(totals.archived_transcript_files + totals.archived_unreferenced_jsonl_files, "file");
        words += &format!("Moved {moved} to the import archive, as listed in {}\n", run.manifest_path);
        words += "`creel doctor --session-sqlite restore --session-sqlite-all-agents` moves them back.\n";
    }
    words
        .extend(report.issue_report_path.iter().map(|path| format!("A report that is safe to publish is in {path}\n")));
    words + &problems(report)
}

pub fn problems(report: &Report) -> String {
    let list = |heading: String, issues: fn(&TargetReport) -> &Vec<Issue>| {
        let line = |issue: &Issue| {
            let line = issue.line.map(|line| format!(":{line}")).unwrap_or_default();
            format!("  {}{line}\n    {}\n", issue.file, issue.message)
        };
        let lines: String = report.targets.iter().flat_map(issues).map(line).collect();
        if lines.is_empty() { lines } else { format!("\n{heading}:\n{lines}") }
    };
    list(counted(report.totals.issues, "problem"), |target| &target.issues)
        + &list("Notes".into(), |target| &target.remarks)
}

fn target_in_words(mode: &str, target: &TargetReport, dry_run: bool) -> String {
    let inspected = (mode == "inspect").then(|| {
        let files =
            counted(target.referenced_transcript_files + target.unreferenced_jsonl_files.len(), "transcript file");
        format!(
            "{} in SQLite; {} and {files} in OpenClaw's form.\n",
            counted(target.sqlite_entries, "chat"),
            counted(target.legacy_entries, "row")
        )
    });
    let vacuumed = target.compact.as_ref().map(|done| {
        format!(
            "gave back {}; the store is now {}.\n",
            DecimalBytes(done.reclaimed_bytes),
            DecimalBytes(done.after.db_bytes)
        )
    });
    let restored = target.restore.as_ref().map(|restore| restore_in_words(restore, dry_run));
    let salvaged = target.salvage.as_ref().map(|salvage| format!("{salvage}\n"));
    [inspected, vacuumed, restored, salvaged]
        .into_iter()
        .flatten()
        .map(|words| format!("{}: {words}", target.agent_id))
        .collect()
}

fn restore_in_words(restore: &RestoreReport, dry_run: bool) -> String {
    let (verb, moved) = (if dry_run { "would move" } else { "moved" }, counted(restore.restored_files.len(), "file"));
    let mut words = format!("{verb} {moved} back; {} already in place.\n", restore.skipped_files.len());
    words.extend(
        restore
            .conflicts
            .iter()
            .map(|conflict| format!("  Conflict: {}\n    {}\n", conflict.source_path, conflict.reason)),
    );
    if !restore.sqlite_only_sessions.is_empty() {
        words += "  These chats have words that are only in SQLite. `creel export --to DIR KEY…` writes them out:\n";
        words.extend(restore.sqlite_only_sessions.iter().map(|chat| {
            format!(
                "    {}{}\n",
                chat.key,
                if chat.in_open_claw { "  (in OpenClaw's database; import it first)" } else { "" }
            )
        }));
    }
    words
}
