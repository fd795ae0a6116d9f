//! The moments of a turn at which plugins' hooks are called.

use creel_models::Window;
use creel_plugins::Interception;
use creel_session::Message;
use serde_json::{Value, json};

use crate::chat::{AgentError, Chat};
use crate::compaction::CompactionResult;
use crate::load::Loaded;
use crate::tools::Call;
use crate::turn::Outcome;

impl Chat<'_> {
    async fn fire(&self, hook: &str, event: impl Fn() -> Value) {
        self.cancel.run_until_cancelled(self.plugins.fire(hook, event)).await;
    }

    /// What they add is sent, and not stored.
    pub(crate) async fn let_hooks_change_prompt(&self, loaded: &mut Loaded, window: Window) -> Result<(), AgentError> {
        if !self.plugins.has_plugins() {
            return Ok(());
        }
        let at = loaded.prompt_at();
        let (history, pending) = loaded.conversation.messages.split_at_mut(at.unwrap_or(0));
        let mut prompt = pending.first_mut().filter(|_| at.is_some());
        let (text, before) = prompt.as_ref().map(|prompt| (prompt.text(), prompt.tokens())).unwrap_or_default();
        let changes = self.cancel.run_until_cancelled(self.plugins.prompt_changes(history, &text)).await;
        let mut system_prompt = loaded.system_prompt.clone();
        changes.ok_or(AgentError::Cancelled)?.apply(
            &mut system_prompt,
            prompt.as_deref_mut(),
            Loaded::instructions_limit(window),
        );
        let grown = prompt.map_or(0, |prompt| prompt.tokens().saturating_sub(before));
        loaded.grow(grown, (grown as f64 * loaded.ratio) as u64);
        loaded.replace_system_prompt(system_prompt);
        Ok(())
    }

    pub(crate) async fn use_tool_with_hooks(&self, call: Call<'_>) -> Message {
        let began = self.clock.now();
        let asked = self.cancel.run_until_cancelled(self.plugins.before_tool(call.id, call.name, call.arguments)).await;
        let arguments = match &asked {
            Some(Interception::Blocked(reason)) => return call.result(Err(reason.clone()), self.clock.now()),
            Some(Interception::Allowed(arguments)) => arguments,
            None => call.arguments,
        };
        let result = self.use_tool(Call { arguments, ..call }).await;
        let (error, result) = (result.as_ref().err().cloned(), call.result(result, self.clock.now()));
        let event = || {
            json!({
                "toolName": call.name,
                "toolCallId": call.id,
                "params": arguments,
                "result": {"content": result.0["content"]},
                "error": error,
                "durationMs": self.clock.now() - began,
            })
        };
        self.fire("after_tool_call", event).await;
        result
    }

    pub(crate) async fn tell_hooks_of_end(&self, failure: Option<&str>) -> Result<(), AgentError> {
        if self.plugins.listens_to("agent_end") {
            let messages = self.load("", Window::or_unknown(None)).await?.take_messages();
            self.plugins
                .fire("agent_end", || json!({"messages": messages, "success": failure.is_none(), "error": failure}))
                .await;
        }
        Ok(())
    }

    pub(crate) async fn before_compaction(&self, loaded: &Loaded) {
        let (messages, tokens) = (loaded.conversation.messages.len(), loaded.size.measured);
        self.fire("before_compaction", || json!({"messageCount": messages, "tokenCount": tokens})).await;
    }

    pub(crate) async fn after_compaction(&self, loaded: &Loaded, result: &CompactionResult) {
        let conversation = &loaded.conversation;
        let compacted = match result.first_kept_entry_id.as_str() {
            "" => 0,
            id => conversation.cut_at(Some(id)),
        };
        let (left, tokens, key) = (conversation.messages.len() - compacted, result.tokens_after, self.key.as_str());
        let event =
            || json!({"messageCount": left, "tokenCount": tokens, "compactedCount": compacted, "sessionFile": key});
        self.fire("after_compaction", event).await;
    }
}

impl Outcome {
    pub(crate) fn failure(&self) -> Option<String> {
        match self {
            Self::Finished => None,
            Self::Stopped => Some(AgentError::Cancelled.to_string()),
            Self::Failed(error) => Some(error.to_string()),
        }
    }
}
