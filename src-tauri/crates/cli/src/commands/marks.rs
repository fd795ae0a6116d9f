//! Changes to a chat's name, marks and own settings.

use creel_gateway::protocol::{KeyParams, PatchParams};
use creel_gateway::{ApiError, Connection, methods};
use serde_json::json;

use super::Result;
use crate::args::{Keys, Mark};
use crate::output::Output;

pub async fn run(door: &Connection, action: Mark, output: Output) -> Result {
    let none = PatchParams::default();
    let (keys, patch, verb) = match action {
        Mark::Rename { key, name } => (vec![key], PatchParams { label: Some(name), ..none }, "Renamed"),
        Mark::Pin(Keys { keys }) => (keys, PatchParams { pinned: Some(true), ..none }, "Pinned"),
        Mark::Unpin(Keys { keys }) => (keys, PatchParams { pinned: Some(false), ..none }, "Unpinned"),
        Mark::Archive(Keys { keys }) => (keys, PatchParams { archived: Some(true), ..none }, "Archived"),
        Mark::Unarchive(Keys { keys }) => (keys, PatchParams { archived: Some(false), ..none }, "Unarchived"),
        Mark::Read(Keys { keys }) => (keys, PatchParams { unread: Some(false), ..none }, "Marked as read:"),
        Mark::Unread(Keys { keys }) => (keys, PatchParams { unread: Some(true), ..none }, "Marked as unread:"),
        Mark::Set { key, model, auth_profile, thinking, verbose, reasoning, elevated, send_policy } => {
            let levels = PatchParams {
                thinking_level: thinking,
                verbose_level: verbose,
                reasoning_level: reasoning,
                elevated_level: elevated,
                ..none
            };
            (vec![key], PatchParams { model, auth_profile, send_policy, ..levels }, "Changed")
        }
    };
    check_exist(door, &keys).await?;
    let mut results = Vec::new();
    for key in keys {
        results.push(door.call::<methods::SessionsPatch>(PatchParams { key, ..patch.clone() }).await?);
    }
    let words = results.iter().map(|done| format!("{verb} {} ({})\n", done.key, done.session.title)).collect();
    output.result(&json!({"ok": true, "results": results}), |_| words);
    Ok(())
}

/// Before any is changed, so that one mistyped key changes nothing.
pub async fn check_exist(door: &Connection, keys: &[String]) -> Result {
    for key in keys {
        if door.call::<methods::SessionsDescribe>(KeyParams { key: key.clone() }).await?.session.is_none() {
            return Err(ApiError::invalid(format!(
                "There is no chat with the key {key}. `creel sessions` lists the keys."
            )));
        }
    }
    Ok(())
}
