//! Undoes a failed run, salvages corrupt stores, and writes a report that is safe to publish.

use std::collections::BTreeMap;
use std::fmt::Write;

use creel_config::private;
use creel_store::Condition;
use serde_json::{Value, json};

use super::manifest::Manifest;
use super::restore::RestoreRequest;
use crate::error::{Result, at};
use crate::import::{Doctor, Scope};
use crate::report::{Report, TargetReport};

impl Doctor<'_> {
    /// Only the latest run counts: a later import has finished whatever an earlier one left.
    pub fn recover(&self, scope: &Scope, write_issue_report: bool) -> Result<Report> {
        let state_dir = self.stores.state_dir();
        let latest = Manifest::all(state_dir).0.into_iter().next();
        let failed = latest.as_ref().filter(|run| run.has_failed());
        let restore = |run: &Manifest| {
            self.restore(&RestoreRequest { dir: None, run_id: Some(&run.run_id), scope, dry_run: false })
        };
        let mut targets = failed.map(restore).transpose()?.map(|report| report.targets).unwrap_or_default();

        for agent in self.stores.agents().into_iter().filter(|agent| scope.covers(agent)) {
            if !targets.iter().any(|target| target.agent_id == agent.as_str()) {
                targets.push(self.blank_target(&agent));
            }
            if let Condition::Corrupt(_) = self.condition(&agent)? {
                let salvage = Some(self.salvage(&agent)?);
                targets
                    .iter_mut()
                    .filter(|target| target.agent_id == agent.as_str())
                    .for_each(|target| target.salvage = salvage.clone());
            }
        }

        let mut report = Report::new("recover", targets);
        if write_issue_report {
            let facts = facts(latest.as_ref(), &report.targets);
            let beside = latest.map_or_else(|| state_dir.join("recover.json"), |run| run.path);
            let (json_path, markdown_path) =
                (beside.with_extension("failure.json"), beside.with_extension("failure.md"));
            private::write(&json_path, format!("{facts:#}\n").as_bytes()).map_err(at(&json_path))?;
            private::write(&markdown_path, markdown(&facts).as_bytes()).map_err(at(&markdown_path))?;
            report.issue_report_path = Some(markdown_path.display().to_string());
        }
        Ok(report)
    }
}

/// Built from numbers and fixed words alone. Nothing that a person wrote or named is read, so
/// there is nothing to redact.
fn facts(run: Option<&Manifest>, targets: &[TargetReport]) -> Value {
    let mut issues = BTreeMap::<&str, usize>::new();
    let listed = run.into_iter().flat_map(|run| &run.targets);
    for issue in listed.clone().flat_map(|target| &target.issues) {
        let known = crate::report::ISSUE_CODES.iter().find(|code| issue["code"] == **code);
        *issues.entry(known.unwrap_or(&"other")).or_default() += 1;
    }
    let restores = || targets.iter().filter_map(|target| target.restore.as_ref());
    let salvages = || targets.iter().filter_map(|target| target.salvage.as_ref());
    json!({
        "creelVersion": env!("CARGO_PKG_VERSION"),
        "platform": format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        "lastRun": run.map_or("none", |run| if run.has_failed() { "failed" } else { "completed" }),
        "runBy": run.map(|run| if run.text("creelVersion").is_some() { "Creel" } else { "OpenClaw" }),
        "manifestVersion": run.and_then(|run| run.more.get("manifestVersion")?.as_u64()),
        "agents": targets.len(),
        "plannedMoves": listed.clone().map(|target| target.planned_moves.len()).sum::<usize>(),
        "completedMoves": listed.map(|target| target.completed_moves.len()).sum::<usize>(),
        "issues": issues,
        "restoredFiles": restores().map(|restore| restore.restored_files.len()).sum::<usize>(),
        "conflicts": restores().map(|restore| restore.conflicts.len()).sum::<usize>(),
        "corruptStores": salvages().count(),
        "salvagedEvents": salvages().map(|salvage| salvage.salvaged.events).sum::<usize>(),
        "lostEvents": salvages().map(|salvage| salvage.salvaged.lost_events).sum::<usize>(),
    })
}

fn markdown(facts: &Value) -> String {
    let mut text = String::from(
        "# Recovery report\n\nIt holds no message text, keys, names or paths.\n\n| Fact | Value |\n|---|---|\n",
    );
    for (name, value) in facts.as_object().into_iter().flatten() {
        _ = writeln!(text, "| {name} | `{value}` |");
    }
    text
}
