//! Deleting chats, for now or for good, and restoring them.

use creel_gateway::protocol::*;
use creel_gateway::{ApiError, Connection, methods};
use creel_session::text::headline;
use indicatif::DecimalBytes;
use serde_json::json;

use super::Result;
use super::marks::check_exist;
use crate::args::Removal;
use crate::output::{Output, counted, local_time, table};

pub async fn run(door: &Connection, action: Removal, output: Output) -> Result {
    match action {
        Removal::Delete { keys, for_good: true, session_id, yes, dry_run } => {
            let targets =
                keys.keys.into_iter().map(|key| DestroyTarget { key, session_id: session_id.clone() }).collect();
            let done = door
                .call::<methods::SessionsDestroy>(DestroyParams { targets, dry_run: Some(dry_run || !yes) })
                .await?;
            if !dry_run && !yes {
                return Err(ApiError::invalid(format!(
                    "{}This cannot be undone. Add --yes to go ahead.",
                    destroyed_in_words(&done)
                )));
            }
            output.result(&done, destroyed_in_words);
        }
        Removal::Delete { keys, dry_run, yes, .. } => match door.lacks("sessions.restore") {
            Some(no_undo) if !dry_run && !yes => {
                return Err(ApiError::invalid(format!("{no_undo} Add --yes to go ahead.")));
            }
            _ => delete(door, keys.keys, dry_run, output).await?,
        },
        Removal::Removed { agent, limit } => {
            let params = RemovedParams { agent_id: agent, limit: Some(limit), offset: None };
            output.result(&door.call::<methods::SessionsRemoved>(params).await?, removed_in_words);
        }
        Removal::Restore { key, session_id } => {
            output.result(&door.call::<methods::SessionsRestore>(UndeleteParams { key, session_id }).await?, |done| {
                match done.as_earlier_session {
                    true => format!(
                        "{0} has a new chat by now, so this is back among `creel sessions earlier {0}`.",
                        done.key
                    ),
                    false => format!("Restored {}", done.key),
                }
            })
        }
    }
    Ok(())
}

async fn delete(door: &Connection, keys: Vec<String>, dry_run: bool, output: Output) -> Result {
    check_exist(door, &keys).await?;
    let mut results = Vec::new();
    // A refusal comes before anything is deleted.
    for is_rehearsal in [true].into_iter().chain((!dry_run).then_some(false)) {
        results.clear();
        for key in keys.iter().cloned() {
            results
                .push(door.call::<methods::SessionsDelete>(DeleteParams { key, dry_run: Some(is_rehearsal) }).await?);
        }
    }
    let line = |done: &Deleted| {
        let children = Some(done.children.len())
            .filter(|&count| count > 0)
            .map(|count| format!(", with {}", counted(count, "chat") + " under it"));
        format!("{} {}{}\n", if dry_run { "Would delete" } else { "Deleted" }, done.key, children.unwrap_or_default())
    };
    let words = results.iter().map(line).collect::<String>()
        + door
            .lacks("sessions.restore")
            .unwrap_or("A deleted chat stays searchable, and `creel sessions restore KEY` brings it back.");
    let status = if dry_run { "would_delete" } else { "deleted" };
    let with_status = results.iter().map(|done| json!(done)).map(|mut done| {
        done["status"] = status.into();
        done
    });
    output.result(
        &json!({"ok": true, "operation": "delete", "dryRun": dry_run, "results": with_status.collect::<Vec<_>>()}),
        |_| words,
    );
    Ok(())
}

fn destroyed_in_words(done: &Destroyed) -> String {
    let list = |heading: &str, items: &[String]| {
        let lines: String = items.iter().map(|item| format!("  {item}\n")).collect();
        if lines.is_empty() { lines } else { format!("{heading}:\n{lines}") }
    };
    let counts = [(done.sessions, "session"), (done.messages as usize, "message"), (done.notes, "memory note")];
    let counts = counts.map(|(count, noun)| counted(count, noun)).join(", ");
    list(&format!("{} {counts}, of", if done.dry_run { "Would destroy" } else { "Destroyed" }), &done.keys)
        + &list("Also in these backups", &done.backups)
        + &list("These originals still hold the text", &done.originals)
        + &list("These chats have a copy", &done.forks)
}

fn removed_in_words(found: &RemovedList) -> String {
    let line = |chat: &RemovedChat| {
        let size = DecimalBytes(chat.size_bytes).to_string();
        [
            chat.key.clone(),
            local_time(chat.removed_at),
            chat.reason.clone(),
            size,
            chat.session_id.clone(),
            headline(&chat.title, 40),
        ]
    };
    if found.removed.is_empty() {
        return "No chat has been removed.".into();
    }
    let header = ["KEY", "REMOVED", "WHY", "SIZE", "SESSION", "TITLE"].map(String::from);
    let more = if found.removed.len() < found.total_count { "--limit all lists the rest." } else { "" };
    table(&[header].into_iter().chain(found.removed.iter().map(line)).collect::<Vec<_>>()) + more
}
