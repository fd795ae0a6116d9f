//! Commands that wait for the model. Ctrl+C stops the model and keeps what it has said.

use std::io::IsTerminal;

use creel_gateway::protocol::*;
use creel_gateway::{ApiError, Connection, methods};
use creel_session::text::{grouped, headline};
use creel_session::{Message, new_id};

use super::Result;
use crate::output::{Output, note, print, print_json};

async fn stop(door: &Connection, key: &str, run_id: Option<String>) {
    _ = door.call::<methods::ChatAbort>(AbortParams { session_key: key.into(), run_id }).await;
}

/// One message, and its reply as it is written.
pub async fn converse(door: &Connection, key: &str, message: String, output: Output) -> Result {
    let (mut events, run_id) = (door.events(), new_id());
    // Whoever names a chat means the one that they have seen.
    let session_id =
        door.call::<methods::SessionsDescribe>(KeyParams { key: key.into() }).await?.session.map(|row| row.session_id);
    let params = SendParams {
        session_key: key.into(),
        message,
        idempotency_key: Some(run_id.clone()),

        session_id,
        ..Default::default()
    };
    door.call::<methods::ChatSend>(params).await?;
    let ended = loop {
        let event = tokio::select! {
            event = events.next() => event.ok_or_else(|| ApiError::unavailable("The gateway stopped. Your message is stored."))?,
            _ = tokio::signal::ctrl_c() => {
                stop(door, key, Some(run_id.clone())).await;
                continue;
            }
        };
        match &*event {
            GatewayEvent::Chat(chat)
                if chat.run_id == run_id && !matches!(chat.state, ChatState::Status | ChatState::Delta) =>
            {
                break chat.clone();
            }
            GatewayEvent::Chat(chat) if chat.run_id == run_id && !output.json => {
                print(chat.delta_text.as_deref().unwrap_or_default())
            }
            GatewayEvent::SessionOperation(operation) if operation.session_key.ends_with(key) => {
                show_step(operation, output)
            }
            GatewayEvent::Agent(AgentEvent { run_id: run, data, .. }) if *run == run_id && !output.json => {
                data.args
                    .iter()
                    .for_each(|arguments| note(&format!("→ {} {}", data.name, headline(&arguments.to_string(), 100))));
            }
            GatewayEvent::ApprovalRequested(approval) if approval.request.run_id == run_id => ask(door, approval).await,
            _ => {}
        }
    };
    if let Some(message) = ended.message.clone().filter(|_| !output.json) {
        // A command's reply comes whole.
        let is_streamed = message["provider"] != "creel";
        print(&(if is_streamed { String::new() } else { Message(message).text() } + "\n"));
    }
    match ended.state {
        ChatState::Final if output.json => print_json(&ended),
        ChatState::Final => {}
        _ => {
            return Err(ApiError::unavailable(format!(
                "{} Your message is stored.",
                ended.error_message.as_deref().unwrap_or("Stopped.")
            )));
        }
    }
    Ok(())
}

pub async fn send(door: &Connection, key: String, message: String, output: Output) -> Result {
    converse(door, &key, message, output).await?;
    let mut events = door.events();
    // A reply that filled the chat is followed by a compaction.
    let mut settled = std::pin::pin!(door.settle());
    loop {
        tokio::select! {
            biased;
            Some(event) = events.next() => if let GatewayEvent::SessionOperation(operation) = &*event {
                show_step(operation, output);
            },
            () = &mut settled => return Ok(()),
            _ = tokio::signal::ctrl_c() => return Ok(()),
        }
    }
}

/// With no terminal to ask on, a running gateway's window can still answer. Otherwise it is a no.
async fn ask(door: &Connection, approval: &Approval) {
    note(&format!("The model wants to run this in {}:\n\n{}\n", approval.request.cwd, approval.request.command));
    let mut answer = String::new();
    if std::io::stdin().is_terminal() {
        note("Run it? [y/N]");
        _ = std::io::stdin().read_line(&mut answer);
    } else if door.is_attached() {
        return note("Waiting for an answer in the window.");
    }
    let decision = if matches!(answer.trim(), "y" | "Y" | "yes") { Decision::AllowOnce } else { Decision::Deny };
    _ = door.call::<methods::ApprovalResolve>(ResolveParams { id: approval.id.clone(), decision }).await;
}

fn show_step(operation: &SessionOperation, output: Output) {
    if let Some((step, steps)) = operation.step.zip(operation.steps).filter(|_| !output.json) {
        note(&format!("Compacting, step {step} of {steps}…"));
    }
    if let Some(error) = &operation.error_message {
        note(&format!("The compaction failed: {error}"));
    }
}

pub async fn compact(
    door: &Connection,
    key: String,
    keep_recent: bool,
    max_lines: Option<usize>,
    instructions: Option<String>,
    output: Output,
) -> Result {
    let params = CompactParams { key: key.clone(), instructions, keep_recent: keep_recent.then_some(true), max_lines };
    let (mut events, mut compaction) = (door.events(), std::pin::pin!(door.call::<methods::SessionsCompact>(params)));
    let compacted = loop {
        tokio::select! {
            compacted = &mut compaction => break compacted?,
            Some(event) = events.next() => match &*event {
                GatewayEvent::SessionOperation(step) if step.step.is_some() && step.session_key.ends_with(&key) => show_step(step, output),
                _ => {}
            },
            _ = tokio::signal::ctrl_c() => stop(door, &key, None).await,
        }
    };
    output.result(&compacted, |compacted| match &compacted.result {
        Some(result) => {
            let (before, after) = (grouped(result.tokens_before), grouped(result.tokens_after));
            let how = result
                .without_model
                .as_ref()
                .map(|why| format!("\nThe checkpoint was made without a model. {why}"))
                .unwrap_or_default();
            format!(
                "Compacted from {before} to about {after} tokens. Every message is still stored.{how}\n\n{}",
                result.summary
            )
        }
        None => compacted.reason.clone().unwrap_or_default(),
    });
    Ok(())
}
