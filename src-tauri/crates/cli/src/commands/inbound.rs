//! Messages from channels, and system notices.

use creel_gateway::protocol::*;
use creel_gateway::{ApiError, Connection, methods};

use super::Result;
use crate::args::Inbound;
use crate::output::{Output, note, print, print_json};

/// Only a reply that is to be sent goes to stdout, so a script can pass that on as it is.
pub async fn hand_over(door: &Connection, args: Inbound, output: Output) -> Result {
    let params = InboundParams {
        channel: args.channel,
        account_id: args.account,
        peer_id: args.peer,
        sender_name: args.name,
        group_id: args.group,
        thread_id: args.thread,
        topic_id: args.topic,
        agent_id: args.agent,
        message: args.message,
        ..Default::default()
    };
    let reply = door.call::<methods::ChatInbound>(params).await?;
    match (reply.status, &reply.text) {
        (ReplyStatus::Error | ReplyStatus::Aborted, _) => {
            return Err(ApiError::unavailable(format!(
                "{} The message is stored.",
                reply.error.as_deref().unwrap_or("Stopped.")
            )));
        }
        _ if output.json => print_json(&reply),
        (_, Some(text)) => print(&format!("{text}\n")),
        (ReplyStatus::Blocked, _) => note("The reply is stored, and the send policy keeps it from going out."),
        _ => note("The agent chose to say nothing."),
    }
    door.settle().await;
    Ok(())
}

pub async fn wake(door: &Connection, text: String, later: bool, agent_id: Option<String>, output: Output) -> Result {
    let mode = Some(if later { WakeMode::NextHeartbeat } else { WakeMode::Now });
    output.result(&door.call::<methods::Wake>(WakeParams { text, mode, agent_id }).await?, |done| {
        format!("Queued for {}", done.session_key)
    });
    door.settle().await;
    Ok(())
}
