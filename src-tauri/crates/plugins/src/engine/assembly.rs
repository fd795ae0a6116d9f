//! The history as the engine wants it sent.

use creel_context::{Assembled, Conversation, Turn};
use creel_models::Projection;
use creel_session::{Event, Message};
use serde_json::{Value, json};

use super::PluginEngine;
use crate::transcript::message_of;

/// The engine is asked once in a turn, unless the history or the room for it changes.
pub(super) struct Assembly {
    /// The first and last ids of the history, and the model.
    basis: Value,
    room: u64,
    tokens: u64,
    assembled: Assembled,
}

/// Roles that no provider knows are told as Creel's own are.
fn as_message(mut message: Value) -> Option<Message> {
    if message["content"].is_string() {
        message["content"] = json!([{"type": "text", "text": message["content"]}]);
    }
    let event = match message["role"].as_str()? {
        "user" | "assistant" | "toolResult" => return Some(Message(message)),
        "compactionSummary" => json!({"type": "compaction", "summary": message["summary"]}),
        "branchSummary" => json!({"type": "branch_summary", "summary": message["summary"]}),
        _ => json!({"type": "message", "message": message}),
    };
    Event(event).into_message()
}

impl PluginEngine {
    pub(super) async fn assemble_history(
        &self,
        conversation: &Conversation,
        count: usize,
        turn: &Turn<'_>,
    ) -> Option<Assembled> {
        (!self.is_quarantined()).then_some(())?;
        let (history, pending) = conversation.messages.split_at(count);
        let fence = conversation.ids.get(count).filter(|id| !id.is_empty()).cloned();
        let room = turn.room;
        let ids = &conversation.ids[..count];
        let basis = json!([
            ids.first(),
            ids.last(),
            conversation.checkpoint.as_ref().map(Event::written_id),
            turn.model.map(|model| &model.id)
        ]);
        if let Some(last) = self.assembly.lock().as_ref().filter(|last| last.basis == basis)
            && (last.tokens <= room || last.tokens > last.room || !self.is_usable())
        {
            return Some(last.assembled.clone());
        }
        let fence = self.prompt_id.lock().clone().or(fence);
        self.prompt_id.lock().clone_from(&fence);
        let session_id = self.meet(turn, fence.clone()).await?;
        turn.runner.offers("assemble-before-prompt").then_some(())?;

        let summary = conversation.checkpoint.clone().and_then(message_of);
        let more = json!({
            "prompt": pending.first().map(Message::text).unwrap_or_default(),
            "tokenBudget": room,
            "availableTools": turn.tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
            "model": turn.model.map(|model| &model.id),
        });
        let given = || summary.iter().chain(history.iter().map(|message| &message.0));
        let mut call = self.call_of("assemble", self.params(&session_id, turn, more), 1, fence);
        (call.messages, call.memory_prompt) = (Some(given().collect()), turn.memory_prompt);
        let mut result = self.call(call).await?;

        let messages = result["messages"].as_array_mut().map(std::mem::take)?;
        let changed = (!messages.iter().eq(given())).then(|| {
            let pinned =
                Some(&conversation.pinned).filter(|pinned| !pinned.is_empty()).map(|pinned| Message::user(pinned));
            pinned.into_iter().chain(messages.into_iter().filter_map(as_message)).collect::<Vec<_>>()
        });
        let (wish, text) = (&result["contextProjection"], |value: &Value| value.as_str().map(str::to_owned));
        let projection = Projection {
            engine: self.instance.id.clone(),
            thread_bootstrap: wish["mode"] == "thread_bootstrap",
            epoch: text(&wish["epoch"]),
            fingerprint: text(&wish["fingerprint"]),
        };
        let tokens = changed.as_deref().unwrap_or(history).iter().map(Message::tokens).sum();
        let assembled = Assembled {
            history: changed,
            system_prompt_addition: text(&result["systemPromptAddition"])
                .filter(|addition| !addition.trim().is_empty()),
            may_hide_overflow: result["promptAuthority"] == "preassembly_may_overflow",
            projection: Some(projection),
        };
        *self.assembly.lock() = Some(Assembly { basis, room, tokens, assembled: assembled.clone() });
        Some(assembled)
    }
}
