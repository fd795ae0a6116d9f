//! What a chat does for a runner that has a thread and tools of its own.

use std::path::Path;

use async_trait::async_trait;
use creel_models::{Bound, Model, Purpose, Runner, ToolOutcome, Turn, TurnHost};
use creel_session::{Entry, Event, Message, OWN_FIELD, id_hash};
use serde_json::{Value, json};

use crate::chat::{AgentError, Chat, Seat, Trigger};
use crate::compaction::Compaction;
use crate::load::Loaded;
use crate::tools::Call;

/// An own field of an entry: the runner's thread, and the last run that it took.
const THREAD: &str = "thread";

/// Where a runner has a copy of this session, if one has.
pub fn runners_copy(entry: &Entry) -> Option<&str> {
    entry.own(THREAD)["thread"]["place"].as_str()
}

struct Attendant<'a> {
    chat: &'a Chat<'a>,
    purpose: Purpose,
    beginning: Value,
}

/// Where the context starts. A thread that began elsewhere holds something else.
fn beginning(loaded: &Loaded) -> Value {
    let summary = loaded.conversation.checkpoint.as_ref().map(Event::text);
    json!([loaded.row.session_id, summary.map(|summary| id_hash(&summary).to_string())])
}

impl Chat<'_> {
    /// A CLI back end has tools that Creel can neither see nor take away.
    pub(crate) fn admit(&self, model: Box<dyn Model>) -> Result<Box<dyn Model>, String> {
        if model.runner() == Runner::CLI && !self.workspace.allows_shell() {
            return Err("A CLI back end can run commands, so it serves only the owner's chats that have a shell. Give this chat another model, or add a fallback.".into());
        }
        Ok(model)
    }

    /// `None` for the embedded runner, which needs none of it.
    pub(crate) fn runners_turn(&self, seat: &Seat, loaded: &Loaded, is_flush: bool) -> Option<Turn<'_>> {
        if seat.model.runner() == Runner::EMBEDDED {
            return None;
        }
        let purpose = match self.trigger {
            _ if is_flush => Purpose::Flush,
            Trigger::Heartbeat => Purpose::Heartbeat,
            _ => Purpose::Reply,
        };
        let (folder, has_shell) = (self.workspace.root(), self.workspace.allows_shell() && !is_flush);
        if has_shell {
            // If it cannot be made, the runner says so.
            _ = creel_config::private::create_dir(folder);
        }
        let host = Box::new(Attendant { chat: self, purpose, beginning: beginning(loaded) });
        Some(Turn { key: self.key.as_str(), purpose, folder, has_shell, bound: self.bound(loaded), host })
    }

    /// After a rewind, the thread's last reply is no longer part of the chat. A run that asks for a
    /// thread a second time has had its first refused.
    fn bound(&self, loaded: &Loaded) -> Option<Bound> {
        let kept = loaded.own(THREAD);
        let run_id =
            kept["runId"].as_str().filter(|&id| id != self.run_id && kept["beginning"] == beginning(loaded))?;
        let is_its_reply =
            |message: &Message| message.0[OWN_FIELD]["runId"] == run_id && message.0["role"] == "assistant";
        loaded.conversation.messages.iter().rev().any(is_its_reply).then(|| Bound {
            thread: kept["thread"].clone(),
            run_id: run_id.into(),
            tokens: loaded.row.outline.tokens,
        })
    }

    /// A new checkpoint ends the thread. Where there is none, the runner has to make room by itself.
    pub(crate) async fn compact_thread(&self, seat: &Seat, compaction: Compaction) -> Result<Compaction, AgentError> {
        if seat.model.runner() != Runner::CODEX {
            return Ok(compaction);
        }
        let loaded = self.load(&seat.model.info().id, seat.window).await?;
        let Some(turn) = self.runners_turn(seat, &loaded, false) else { return Ok(compaction) };
        let compacted = self.cancel.run_until_cancelled(seat.model.compact_thread(&turn)).await;
        Ok(match (compacted.ok_or(AgentError::Cancelled)??, compaction) {
            (true, Compaction::Skipped(_)) => Compaction::Skipped(Some(format!(
                "{} compacted its own thread. The meter follows with the next reply.",
                seat.model.runner().label
            ))),
            (_, compaction) => compaction,
        })
    }
}

#[async_trait]
impl TurnHost for Attendant<'_> {
    async fn approve(&self, action: &str, cwd: &Path) -> bool {
        self.chat.host.approve(action, cwd).await
    }

    async fn use_tool(&self, id: &str, name: &str, arguments: &Value) -> ToolOutcome {
        let call = Call { id, name, arguments };
        if self.purpose == Purpose::Flush {
            return self.chat.use_tool_in_flush(call).await;
        }
        let result = self.chat.use_tool_with_hooks(call).await;
        match result.0["content"].as_array().filter(|_| result.0["isError"] != true) {
            Some(blocks) => Ok(blocks.clone()),
            None => Err(result.text()),
        }
    }

    async fn bind(&self, thread: Value) {
        let kept = json!({"thread": thread, "runId": self.chat.run_id, "beginning": self.beginning});
        // Without it, the next turn starts a new thread.
        _ = self.chat.update_entry(|entry| entry.remember(THREAD, kept)).await;
    }
}
