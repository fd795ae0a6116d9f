//! OpenClaw's clients follow a run in two streams. The second, `agent`, is made here from the first.

use std::collections::HashMap;

use creel_session::Message;
use serde_json::{Value, json};

use crate::protocol::{ChatState, GatewayEvent, OperationPhase};

/// By chat: the run that it started last, while the chat is busy.
#[derive(Default)]
pub(super) struct Echoes(HashMap<String, String>);

impl Echoes {
    /// The `agent` event that goes before `event`.
    pub fn of(&mut self, event: &GatewayEvent, now: i64) -> Option<Value> {
        let (run_id, key, seq, stream, data) = match event {
            GatewayEvent::Chat(chat) => {
                let (stream, data) = match chat.state {
                    ChatState::Status => {
                        self.0.insert(chat.session_key.clone(), chat.run_id.clone());
                        ("lifecycle", json!({"phase": "start", "startedAt": now}))
                    }
                    ChatState::Delta => {
                        ("assistant", json!({"text": Message(chat.message.clone()?).text(), "delta": chat.delta_text}))
                    }
                    _ if self.0.get(&chat.session_key) != Some(&chat.run_id) => return None,
                    ChatState::Error => {
                        ("lifecycle", json!({"phase": "error", "error": chat.error_message, "endedAt": now}))
                    }
                    state => {
                        let is_aborted = state == ChatState::Aborted;
                        (
                            "lifecycle",
                            json!({"phase": "end", "stopReason": chat.stop_reason, "aborted": is_aborted, "endedAt": now}),
                        )
                    }
                };
                (&chat.run_id, &chat.session_key, Some(chat.seq), stream, data)
            }
            GatewayEvent::SessionOperation(step) if step.phase != OperationPhase::Progress => {
                let data = json!({"phase": step.phase, "completed": step.completed});
                (self.0.get(&step.session_key)?, &step.session_key, None, "compaction", data)
            }
            GatewayEvent::SessionsChanged(changed)
                if changed.session.as_ref().is_none_or(|row| !row.has_active_run) =>
            {
                self.0.remove(changed.session_key.as_ref()?);
                return None;
            }
            _ => return None,
        };
        let payload = json!({"runId": run_id, "sessionKey": key, "seq": seq.unwrap_or(0), "ts": now, "stream": stream, "data": data});
        Some(json!({"event": "agent", "payload": payload}))
    }
}
