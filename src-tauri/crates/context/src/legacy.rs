use async_trait::async_trait;
use creel_models::ModelError;
use creel_session::Event;

use crate::budget::Budget;
use crate::cut::first_kept;
use crate::engine::{Assembled, Checkpoint, CompactRequest, ContextEngine, Conversation, EngineInfo};
use crate::summariser::summarise;

/// The default engine: the last summary and everything after its cut, as they are.
pub struct Legacy;

#[async_trait]
impl ContextEngine for Legacy {
    fn info(&self) -> EngineInfo {
        EngineInfo { id: "legacy", owns_compaction: false }
    }

    async fn assemble(&self, conversation: Conversation, _: Budget) -> Assembled {
        let estimated_tokens = conversation.tokens();
        let summary = conversation.checkpoint.and_then(Event::into_message);
        let messages = summary.into_iter().chain(conversation.messages).collect();
        Assembled { messages, estimated_tokens, system_prompt_addition: None }
    }

    async fn compact(&self, request: CompactRequest<'_>) -> Result<Option<Checkpoint>, ModelError> {
        let conversation = request.conversation;
        let cut = first_kept(&conversation.messages, request.keep);
        // A summary written for a larger window can be too long by itself.
        let oversized =
            conversation.checkpoint.as_ref().is_some_and(|old| old.tokens() > 2 * request.budget.checkpoint);
        if cut == 0 && !oversized {
            return Ok(None);
        }
        let summary = summarise(&request, &conversation.messages[..cut]).await?;
        Ok(Some(Checkpoint { summary, first_kept_id: conversation.ids.get(cut).cloned() }))
    }
}
