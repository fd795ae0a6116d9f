//! Resets, earlier sessions, rewinds, forks and branches.

use creel_gateway::protocol::*;
use creel_gateway::{Connection, methods};

use super::Result;
use super::marks::check_exist;
use crate::args::Move;
use crate::output::{Output, counted, local_time, table};

pub async fn run(door: &Connection, action: Move, output: Output) -> Result {
    match action {
        Move::Reset { key } => {
            output.result(&door.call::<methods::SessionsReset>(ResetParams { key, reason: None }).await?, |done| {
                let way_back = format!("`creel sessions earlier {}` lists the old one.", done.key);
                format!("Started a new session. {}", door.lacks("sessions.earlier").unwrap_or(&way_back))
            })
        }
        Move::Earlier { key } => {
            let found = door.call::<methods::SessionsEarlier>(KeyParams { key: key.clone() }).await?;
            if found.sessions.is_empty() {
                check_exist(door, &[key]).await?;
            }
            output.result(&found, earlier_in_words);
        }
        Move::Resume { key, session_id, message_id } => {
            let done = door.call::<methods::SessionsResume>(ResumeParams { key, session_id, message_id }).await?;
            output.result(&done, |done| format!("{} now goes on with session {}.", done.key, done.session_id));
        }
        Move::Rewind { key, message, summarize } => {
            let params = RewindParams { session_key: key.clone(), entry_id: message, summarize: Some(summarize) };
            output.result(&door.call::<methods::SessionsRewind>(params).await?, |done| moved_in_words(&key, done));
        }
        Move::Branches { key, switch: Some(leaf_entry_id), summarize } => {
            let params = SwitchParams { session_key: key.clone(), leaf_entry_id, summarize: Some(summarize) };
            output.result(&door.call::<methods::BranchesSwitch>(params).await?, |done| moved_in_words(&key, done));
        }
        Move::Branches { key, .. } => {
            check_exist(door, std::slice::from_ref(&key)).await?;
            output.result(
                &door.call::<methods::BranchesList>(SessionKeyParams { session_key: key }).await?,
                branches_in_words,
            );
        }
        Move::Fork { key, message: Some(entry_id), session_id } => {
            let done =
                door.call::<methods::SessionsFork>(ForkParams { session_key: key, entry_id, session_id }).await?;
            output.result(&done, |done| format!("Forked as {}{}", done.session_key, taken_back(&done.editor_text)));
        }
        Move::Fork { key, .. } => {
            let params = CreateParams { parent_session_key: Some(key), fork: Some(true), ..Default::default() };
            output.result(&door.call::<methods::SessionsCreate>(params).await?, |done| {
                match done.entry["forkedFromParent"] == true {
                    true => format!("Forked as {}", done.key),
                    false => format!(
                        "Started {} empty: its parent's context is above 100,000 tokens. Compact that first.",
                        done.key
                    ),
                }
            });
        }
    }
    Ok(())
}

fn taken_back(text: &Option<String>) -> String {
    text.as_ref().map(|text| format!("\n\nYour message was:\n{text}")).unwrap_or_default()
}

fn moved_in_words(key: &str, done: &Rewound) -> String {
    let undo = done
        .previous_leaf_entry_id
        .as_ref()
        .map(|leaf| format!(" `creel sessions branches {key} --switch {leaf}` undoes it."));
    format!("Moved.{}{}", undo.unwrap_or_default(), taken_back(&done.editor_text))
}

fn earlier_in_words(found: &EarlierSessions) -> String {
    let line = |session: &EarlierSession| {
        let part = session.message_id.as_ref().map(|id| format!(" --message-id {id}")).unwrap_or_default();
        let messages = counted(session.message_count as usize, "message");
        [
            session.session_id.clone() + &part,
            local_time(session.last_message_at),
            messages,
            session.title.clone().unwrap_or_default(),
        ]
    };
    if found.sessions.is_empty() {
        "This chat has no earlier session.".into()
    } else {
        table(&found.sessions.iter().map(line).collect::<Vec<_>>())
    }
}

fn branches_in_words(found: &Branches) -> String {
    let line = |branch: &Branch| {
        let leaf = format!("{} {}", if branch.active { "*" } else { " " }, branch.leaf_entry_id);
        [leaf, counted(branch.message_count as usize, "message"), branch.headline.clone()]
    };
    if found.branches.is_empty() {
        "Nothing has been said yet.".into()
    } else {
        table(&found.branches.iter().map(line).collect::<Vec<_>>())
    }
}
