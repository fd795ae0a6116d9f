//! OpenClaw's events, as ours.

use std::sync::{Arc, Weak};

use creel_session::{Clock, Message};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::broadcast::{Receiver, Sender};

use super::runs::Delta;
use super::{OpenClaw, completed, text};
use crate::protocol::*;

#[derive(Deserialize)]
pub(super) struct ForeignEvent {
    event: String,
    payload: Value,
}

/// Ends with the connection, and `ours` with it.
pub(super) async fn relay(
    openclaw: Weak<OpenClaw>,
    mut theirs: Receiver<Arc<ForeignEvent>>,
    ours: Sender<Arc<GatewayEvent>>,
) {
    loop {
        let events = match (theirs.recv().await, openclaw.upgrade()) {
            (Ok(event), Some(openclaw)) => openclaw.translate(&event).await,
            (Err(RecvError::Lagged(_)), _) => vec![GatewayEvent::list_again("missed", Clock::system().now())],
            _ => return,
        };
        events.into_iter().for_each(|event| _ = ours.send(event.into()));
    }
}

/// `None` for an event, or a kind of it, that we have no use for.
fn event(name: &str, payload: Value) -> Option<GatewayEvent> {
    serde_json::from_value(json!({"event": name, "payload": payload})).ok()
}

impl OpenClaw {
    async fn translate(&self, ForeignEvent { event: name, payload }: &ForeignEvent) -> Vec<GatewayEvent> {
        let agent = self.key(text(&payload["sessionKey"])).ok().map(|key| key.agent().to_string());
        let payload = completed(payload, json!({"agentId": agent, "seq": 0, "ts": Clock::system().now()}));
        let translated = match name.as_str() {
            "chat" => return self.chat_events(payload),
            "sessions.changed" | "session.message" => event("sessions.changed", self.change(&payload).await),
            "exec.approval.requested" => self.approval(&payload).ok().map(GatewayEvent::ApprovalRequested),
            "exec.approval.resolved" => {
                let decision = if payload["decision"] == "deny" { Decision::Deny } else { Decision::AllowOnce };
                event(name, json!({"id": payload["id"], "decision": decision}))
            }
            "session.operation" if payload["completed"] == false => {
                event(name, completed(&payload, json!({"errorMessage": payload["reason"]})))
            }
            "agent" | "session.operation" | "cron" => event(name, payload),
            _ => None,
        };
        translated.into_iter().collect()
    }

    async fn change(&self, payload: &Value) -> Value {
        let reason = match payload["reason"].as_str().unwrap_or("message") {
            "new" => "reset",
            "branch-switch" => "rewind",
            reason => reason,
        };
        let (key, mut session) = (payload["sessionKey"].as_str(), self.row(&payload["session"]));
        // To our clients a change with no row means that the chat is gone.
        if let Some(key) = key.filter(|_| session.is_none() && reason != "delete") {
            session = self.describe(KeyParams { key: key.into() }).await.ok().and_then(|described| described.session);
        }
        json!({"reason": reason, "ts": payload["ts"], "sessionKey": key, "session": session})
    }

    /// A quick reply and a command's answer come with no delta, so any words that are new get one.
    fn chat_events(&self, payload: Value) -> Vec<GatewayEvent> {
        let Some(GatewayEvent::Chat(chat)) = event("chat", payload) else { return Vec::new() };
        let mut runs = self.runs.lock();
        let delta = chat.message.clone().and_then(|message| runs.streamed(&chat.run_id, Message(message).text()));
        let delta = delta.map(|Delta { step, added, step_text }| ChatEvent {
            state: ChatState::Delta,
            step: Some(step),
            delta_text: Some(added),
            message: Some(json!({"role": "assistant", "content": [{"type": "text", "text": step_text}]})),
            ..chat.clone()
        });
        let end = Some(chat).filter(|chat| !matches!(chat.state, ChatState::Status | ChatState::Delta));
        end.iter().for_each(|end| runs.ended(&end.run_id));
        delta.into_iter().chain(end).map(GatewayEvent::Chat).collect()
    }
}
