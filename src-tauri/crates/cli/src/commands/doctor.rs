//! Health, migration in place, and the ways back.

use creel_gateway::protocol::*;
use creel_gateway::{ApiError, Connection, methods};
use indicatif::DecimalBytes;

use super::import::with_progress;
use super::{Result, absolute, report};
use crate::args::{Backups as BackupAction, Doctor, DoctorAction, DoctorMode, Export};
use crate::output::{Output, counted, local_time, table};

pub async fn run(door: &Connection, args: Doctor, output: Output) -> Result {
    if let Some(DoctorAction::Runs { dir }) = args.action {
        output
            .result(&door.call::<methods::MigrationRuns>(RunsParams { dir: dir.map(absolute) }).await?, runs_in_words);
        return Ok(());
    }
    let Some(mode) = args.session_sqlite else { return check(door, &args, output).await };
    let store = args.session_sqlite_store.map(absolute);
    let all_agents = Some(args.session_sqlite_all_agents || args.run.is_some() && args.session_sqlite_agent.is_none());
    let scope = ScopeParams { agent: args.session_sqlite_agent, all_agents, store };
    let look = |mode| with_progress::<methods::MigrationCheck>(door, CheckParams { mode, scope: scope.clone() });
    let report = match mode {
        DoctorMode::Inspect => look(CheckMode::Inspect).await,
        DoctorMode::DryRun => look(CheckMode::DryRun).await,
        DoctorMode::Import if args.dry_run => look(CheckMode::DryRun).await,
        DoctorMode::Validate => look(CheckMode::Validate).await,
        DoctorMode::Import => with_progress::<methods::ImportInPlace>(door, scope).await,
        DoctorMode::Restore => {
            let params =
                RestoreParams { dir: args.dir.map(absolute), run_id: args.run, dry_run: Some(args.dry_run), scope };
            door.call::<methods::MigrationRestore>(params).await
        }
        _ if args.dry_run => Err(ApiError::invalid(
            "--dry-run goes with the modes import and restore. Plain `creel doctor` changes nothing.",
        )),
        DoctorMode::Compact => door.call::<methods::StoreVacuum>(scope).await,
        DoctorMode::Recover => {
            door.call::<methods::MigrationRecover>(RecoverParams { issue_report: Some(args.issue_report), scope }).await
        }
    }?;
    output.result(&report, |report| report::in_words(report, args.dry_run));
    output.fail_if(matches!(mode, DoctorMode::Validate) && report.totals.issues > 0)
}

async fn check(door: &Connection, args: &Doctor, output: Output) -> Result {
    if args.rebuild_index {
        door.call::<methods::StoreRebuild>(Empty {}).await?;
    }
    let checkup = match args.fix {
        true => with_progress::<methods::DoctorFix>(door, Empty {}).await?,
        false => door.call::<methods::DoctorCheck>(Empty {}).await?,
    };
    output.result(&checkup, |checkup| {
        let finding = |finding: &Finding| {
            let mark = match finding.level {
                Level::Ok => "ok     ",
                Level::Warning => "warning",
                Level::Error => "ERROR  ",
            };
            let remedy = finding.remedy.as_ref().map(|remedy| format!("         {remedy}\n")).unwrap_or_default();
            format!("{mark}  {}\n{remedy}", finding.title)
        };
        let fixes = checkup.fixes.iter().map(|fix| format!("fixed    {fix}\n"));
        let problems = checkup.import.iter().map(report::problems);
        fixes.chain(checkup.findings.iter().map(finding)).chain(problems).collect()
    });
    output.fail_if(!checkup.ok)
}

fn runs_in_words(found: &Runs) -> String {
    let line = |run: &RunSummary| {
        [run.run_id.clone(), run.by.clone(), run.status.clone(), counted(run.files, "file"), run.dir.clone()]
    };
    match found.runs.len() {
        0 => "No import in place has run here.".into(),
        _ => table(&found.runs.iter().map(line).collect::<Vec<_>>()),
    }
}

pub async fn export(door: &Connection, args: Export, output: Output) -> Result {
    let markdown = Some(args.markdown || args.to.ends_with(".md"));
    let keys = Some([args.keys, args.key].concat());
    output.result(
        &door.call::<methods::ExportRun>(ExportParams { to: absolute(args.to), keys, markdown }).await?,
        |done| format!("Wrote {} ({}) to {}", counted(done.sessions.len(), "chat"), DecimalBytes(done.bytes), done.to),
    );
    Ok(())
}

pub async fn backup(door: &Connection, action: BackupAction, output: Output) -> Result {
    let line = |backup: &Backup| {
        let size = format!("{}, {}", counted(backup.sessions, "chat"), DecimalBytes(backup.bytes));
        format!("{}  {size}  {}\n", local_time(backup.created_at), backup.path)
    };
    match action {
        BackupAction::Create { to } => {
            output.result(&door.call::<methods::BackupCreate>(BackupParams { to: to.map(absolute) }).await?, line)
        }
        BackupAction::List => {
            output.result(&door.call::<methods::BackupList>(Empty {}).await?, |found| match found.backups.len() {
                0 => "No backups in the state folder. `creel backup create` makes one.".into(),
                _ => found.backups.iter().map(line).collect(),
            })
        }
        BackupAction::Restore { from, dry_run } => {
            let params = BackupRestoreParams { from: absolute(from), dry_run: Some(dry_run) };
            output.result(&door.call::<methods::BackupRestore>(params).await?, |done| match &done.previous {
                Some(previous) => format!("Restored {}To undo this, restore {}", line(&done.restored), previous.path),
                None => format!("This backup is whole, and can be restored: {}", line(&done.restored)),
            });
        }
    }
    Ok(())
}
