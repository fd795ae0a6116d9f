//! Disk use, and the cleanup that keeps it in bounds.

use creel_gateway::protocol::*;
use creel_gateway::{Connection, methods};
use creel_session::text::headline;
use indicatif::DecimalBytes;

use super::{Result, absolute};
use crate::args;
use crate::output::{Output, counted, table};

pub async fn run(door: &Connection, args: args::Cleanup, output: Output) -> Result {
    let params = CleanupParams {
        agent: args.agents.agent,
        all_agents: Some(args.agents.all_agents),
        store: args.store.map(absolute),
        dry_run: Some(args.dry_run),
        enforce: Some(args.enforce),
    };
    let cleanup = door.call::<methods::SessionsCleanup>(params).await?;
    match cleanup.stores.first() {
        Some(only) if !args.agents.all_agents => output.result(only, in_words),
        _ => output.result(&cleanup, |cleanup| cleanup.stores.iter().map(in_words).collect()),
    }
    Ok(())
}

fn in_words(store: &StoreCleanup) -> String {
    let line = |item: &CleanupItem| {
        let action = match item.action {
            CleanupAction::Remove => "  remove",
            CleanupAction::Archive => "  compress",
            CleanupAction::Destroy => "  DESTROY",
        };
        let why = match item.reason {
            CleanupReason::Probe => "an old probe",
            CleanupReason::Age => "past its age",
            CleanupReason::CronRun => "an old cron run",
            CleanupReason::Cap => "over the cap",
            CleanupReason::Unreferenced => "unreferenced",
            CleanupReason::Retention => "an old archive",
            CleanupReason::Budget => "over the budget",
        };
        let what = item.key.clone().or(item.file.clone()).unwrap_or_default();
        [action.into(), why.into(), what, headline(item.title.as_deref().unwrap_or_default(), 40)]
    };
    let outcome = match (store.would_mutate, store.applied, store.dry_run) {
        (false, ..) => "Nothing to clean up.",
        (_, true, _) if store.archived == 0 => "Done.",
        (_, true, _) => "`creel sessions restore KEY` brings back a chat that was removed.",
        (.., true) => "Nothing was changed; --enforce takes these steps.",
        _ => "Nothing was changed, because the mode is warn; --enforce takes these steps.",
    };
    let warning = store.disk_budget.as_ref().and_then(|budget| budget.warning.clone()).map(|warning| warning + "\n");
    format!(
        "{}: {}, {} afterwards.\n{}{outcome}\n{}",
        store.agent_id,
        counted(store.before_count, "chat"),
        store.after_count,
        table(&store.items.iter().map(line).collect::<Vec<_>>()),
        warning.unwrap_or_default()
    )
}

pub async fn usage(door: &Connection, output: Output) -> Result {
    let of_agent = |agent: &AgentUsage| {
        let parts = [
            (agent.chat_bytes, "chats"),
            (agent.index_bytes, "index"),
            (agent.slack_bytes, "log and unused"),
            (agent.archive_bytes, "removed chats"),
            (agent.original_bytes, "imported originals"),
            (agent.other_bytes, "other"),
        ];
        let parts = parts
            .iter()
            .filter(|(bytes, _)| *bytes > 0)
            .map(|(bytes, name)| format!("{name} {}", DecimalBytes(*bytes)));
        let chats = agent
            .largest
            .iter()
            .map(|chat| [format!("  {}", DecimalBytes(chat.bytes)), chat.key.clone(), headline(&chat.title, 40)]);
        let (total, parts) = (DecimalBytes(agent.total_bytes), parts.collect::<Vec<_>>().join(", "));
        format!("{}: {total} ({parts})\n{}\n", agent.agent_id, table(&chats.collect::<Vec<_>>()))
    };
    output.result(&door.call::<methods::StorageUsage>(UsageParams::default()).await?, |usage| {
        let agents: String = usage.agents.iter().map(of_agent).collect();
        format!(
            "{agents}{} in all, of which {} is backups.",
            DecimalBytes(usage.total_bytes),
            DecimalBytes(usage.backup_bytes)
        )
    });
    Ok(())
}
