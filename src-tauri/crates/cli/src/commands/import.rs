use creel_gateway::protocol::{ImportParams, ImportProgress, ImportStage, InPlaceParams, Issue, Report};
use creel_gateway::{Connection, Empty, GatewayEvent, Method, methods};
use indicatif::{ProgressBar, ProgressStyle};

use super::Result;
use crate::args::{Doctor, DoctorMode};
use crate::output::{Output, counted};

/// With no folder, adds the samples.
pub async fn copy(door: &Connection, from: Option<String>, output: Output) -> Result {
    let Some(from) = from else { return run::<methods::ImportSamples>(door, Empty {}, output).await };
    // A running gateway has another working directory.
    let absolute = std::path::absolute(&from).ok().filter(|_| !from.starts_with('~'));
    let from = absolute.map_or(from, |path| path.to_string_lossy().into());
    run::<methods::ImportRun>(door, ImportParams { from }, output).await
}

pub async fn in_place(door: &Connection, args: Doctor, output: Output) -> Result {
    let DoctorMode::Import = args.session_sqlite;
    let params = InPlaceParams { agent: args.session_sqlite_agent, all_agents: Some(args.session_sqlite_all_agents) };
    run::<methods::ImportInPlace>(door, params, output).await
}

/// Draws a bar on a terminal, and turns Ctrl+C into an orderly cancel.
async fn run<M: Method<Result = Report>>(door: &Connection, params: M::Params, output: Output) -> Result {
    let style = ProgressStyle::with_template("{msg:10} {wide_bar} {decimal_bytes}/{decimal_total_bytes}");
    let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let (mut events, mut import) = (door.events(), std::pin::pin!(door.call::<M>(params)));
    let report = loop {
        tokio::select! {
            report = &mut import => break report,
            Some(event) = events.next() => if let GatewayEvent::ImportProgress(progress) = *event {
                draw(&bar, progress);
            },
            _ = tokio::signal::ctrl_c() => drop(door.call::<methods::ImportCancel>(Empty {}).await),
        }
    };
    bar.finish_and_clear();
    output.result(&report?, in_words);
    Ok(())
}

fn draw(bar: &ProgressBar, progress: ImportProgress) {
    bar.set_length(progress.total_bytes);
    bar.set_position(progress.done_bytes);
    bar.set_message(match progress.stage {
        ImportStage::Reading => "Importing",
        ImportStage::Verifying => "Verifying",
        ImportStage::Archiving => "Archiving",
        ImportStage::Done => "Done",
    });
}

fn in_words(report: &Report) -> String {
    let totals = &report.totals;
    let mut words = match (totals.imported_entries, totals.imported_transcript_events) {
        (0, 0) => "Nothing new to import.\n".into(),
        (chats, events) => format!("Imported {} and {}.\n", counted(chats, "new chat"), counted(events, "event")),
    };
    if let Some(run) = &report.migration_run {
        let moved = counted(totals.archived_transcript_files + totals.archived_unreferenced_jsonl_files, "file");
        words += &format!("Moved {moved} to the import archive, as listed in {}\n", run.manifest_path);
    }
    let line = |issue: &Issue| {
        let line = issue.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("  {}{line}\n    {}\n", issue.file, issue.message)
    };
    if totals.issues > 0 {
        words += &format!("\n{}:\n", counted(totals.issues, "problem"));
        words.extend(report.targets.iter().flat_map(|target| &target.issues).map(line));
    }
    let remarks: String = report.targets.iter().flat_map(|target| &target.remarks).map(line).collect();
    if remarks.is_empty() { words } else { format!("{words}\nNotes:\n{remarks}") }
}
