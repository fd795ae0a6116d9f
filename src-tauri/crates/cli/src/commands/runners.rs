use creel_gateway::protocol::*;
use creel_gateway::{Connection, methods};

use super::Result;
use crate::args::{CodexAction, RunnersAction};
use crate::output::{Output, local_time, table};

pub async fn run(door: &Connection, action: RunnersAction, output: Output) -> Result {
    let list = match action {
        RunnersAction::List => door.call::<methods::RunnersList>(Empty {}).await,
        RunnersAction::Use { model } => door.call::<methods::RunnersUse>(UseRunnerParams { model }).await,
    };
    output.result(&list?, |list| list.runners.iter().map(|runner| described(runner, list)).collect());
    Ok(())
}

fn described(runner: &RunnerInfo, list: &RunnerList) -> String {
    let active = list.model.as_ref().filter(|_| runner.active).map(|model| format!(", answers with {model}"));
    let facts = [
        Some(format!("Offers: {}", runner.capabilities.join(", "))),
        (!runner.models.is_empty()).then(|| format!("Models: {}", runner.models.join(", "))),
        runner.problem.clone(),
    ];
    let facts: String = facts.into_iter().flatten().map(|fact| format!("  {fact}\n")).collect();
    format!("{} ({}{})\n{facts}", runner.id, runner.label, active.unwrap_or_default())
}

pub async fn codex(door: &Connection, action: CodexAction, output: Output) -> Result {
    let pin = |thread_id, pinned| door.call::<methods::CodexPin>(PinThreadParams { thread_id, pinned });
    let (done, words) = match action {
        CodexAction::Status => {
            output.result(&door.call::<methods::CodexStatus>(Empty {}).await?, account);
            return Ok(());
        }
        CodexAction::Threads { archived, search, limit, cursor } => {
            let query = ThreadQuery { archived: Some(archived), search, cursor, limit };
            output.result(&door.call::<methods::CodexList>(query).await?, listed);
            return Ok(());
        }
        CodexAction::Archive { thread_id, confirm_no_other_runner } => {
            let params = ArchiveThreadParams { thread_id, confirm_no_other_runner };
            (door.call::<methods::CodexArchive>(params).await, "Archived. `creel codex unarchive` brings it back.")
        }
        CodexAction::Unarchive { thread_id } => {
            (door.call::<methods::CodexUnarchive>(ThreadParams { thread_id }).await, "Unarchived.")
        }
        CodexAction::Pin { thread_id } => (pin(thread_id, true).await, "Pinned."),
        CodexAction::Unpin { thread_id } => (pin(thread_id, false).await, "Unpinned."),
    };
    output.result(&done?, |_| words.into());
    Ok(())
}

fn account(account: &CodexAccount) -> String {
    let signed = account.how_to_sign_in.as_ref().map(|remedy| format!("It is not signed in. {remedy}\n"));
    format!(
        "Codex {}, in {}\n{}Models: {}\n`creel runners use codex/MODEL` lets it answer.",
        account.version,
        account.home,
        signed.unwrap_or_default(),
        account.models.join(", ")
    )
}

fn listed(page: &CodexThreads) -> String {
    if page.threads.is_empty() {
        return "No threads.".into();
    }
    let line = |thread: &CodexThread| {
        let state = format!("{}{}", thread.status, if thread.pinned { ", pinned" } else { "" });
        [thread.thread_id.clone(), local_time(thread.updated_at), state, format!("{:.60}", thread.title)]
    };
    let heading = ["THREAD", "UPDATED", "STATE", "TITLE"].map(String::from);
    let more = page.next_cursor.as_ref().map(|cursor| format!("For more, add: --cursor '{cursor}'"));
    table(&[heading].into_iter().chain(page.threads.iter().map(line)).collect::<Vec<_>>()) + &more.unwrap_or_default()
}
