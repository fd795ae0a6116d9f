//! Finds the quotes for a new message. A turn stores them, so that later requests repeat them unchanged.

use std::collections::HashSet;
use std::sync::Arc;

use creel_context::Conversation;
use creel_context::recall::{Block, Query, is_recalled, quoted_in};
use creel_models::Window;
use creel_session::{Clock, Role, SessionKey, tokens};
use creel_store::{Store, StoreError, TranscriptId};

use crate::chat::{AgentError, Chat, blocking};
use crate::load::Loaded;
use crate::meaning::Embeddings;

/// All that recall needs, for a thread that may wait for the disk.
pub(crate) struct Recaller {
    store: Arc<Store>,
    key: SessionKey,
    transcript: TranscriptId,
    clock: Clock,
    pins: Vec<String>,
    embeddings: Arc<Embeddings>,
    embedding_model: Option<String>,
    /// It waits until every message has its vector.
    is_patient: bool,
}

impl Recaller {
    /// For the last message, from what comes before the message at `first_kept`.
    pub fn block(
        &self,
        conversation: &Conversation,
        first_kept: usize,
        room: u64,
        count: &dyn Fn(&str) -> u64,
    ) -> Result<Option<Block>, StoreError> {
        let (kept, ids) = (&conversation.messages[first_kept..], &conversation.ids[first_kept..]);
        let shown: HashSet<_> = quoted_in(kept).chain(ids.iter().chain(&self.pins).map(String::as_str)).collect();
        self.store.read(|reader| {
            let reach = reader.reach(&self.key, self.transcript, ids.first().map(String::as_str))?;
            let Some(message) = kept.last().filter(|_| reach.places() > 0) else { return Ok(None) };
            let model = self.embeddings.meaning(self.embedding_model.as_deref());
            let vectors =
                model.as_ref().map(|model| model.vectors(&self.store, &reach, self.is_patient)).transpose()?;
            let cosines = model.zip(vectors).map(|(model, vectors)| move |text: &str| model.cosines(text, &vectors));
            let query = Query {
                message: &message.text(),
                reach: &reach,
                clock: &self.clock,
                meaning: cosines.as_ref().map(|cosines| cosines as _),
            };
            query.block(room, count, &|id| shown.contains(id))
        })
    }
}

impl Loaded {
    pub fn add_recalled(&mut self, block: &Block) {
        let message = block.message();
        self.grow(message.tokens(), (message.tokens() as f64 * self.ratio) as u64);
        self.conversation.add_recalled(message);
    }
}

impl Chat<'_> {
    /// `None` unless the engine recalls, and the last message is the user's and has no quotes yet.
    pub(crate) fn recaller(&self, loaded: &Loaded, is_patient: bool) -> Option<Recaller> {
        let settings = &self.settings.agents.defaults.recall;
        let (last, earlier) = loaded.conversation.messages.split_last()?;
        let is_due = last.role() == Role::User && !earlier.last().is_some_and(is_recalled) && settings.max_tokens > 0;
        (is_due && self.engine().info().recalls && loaded.row.outline.events > 0).then(|| Recaller {
            store: self.store.clone(),
            key: self.key.clone(),
            transcript: loaded.row.transcript,
            clock: self.clock.clone(),
            pins: loaded.pins.iter().map(|said| said.id.clone()).collect(),
            embeddings: self.embeddings.clone(),
            embedding_model: settings.embedding_model().map(str::to_owned),
            is_patient,
        })
    }

    /// Adds the quotes for the last message to `loaded`. They never make a request too large.
    pub(crate) async fn recall(
        &self,
        loaded: &mut Loaded,
        window: Window,
        is_patient: bool,
    ) -> Result<Option<Block>, AgentError> {
        let Some(recaller) = self.recaller(loaded, is_patient) else { return Ok(None) };
        let free = self.planner(window).budget.room().saturating_sub(loaded.size.measured);
        let room = (free.min(window.tokens / 8) as f64 / loaded.ratio) as u64;
        let room = room.min(self.settings.agents.defaults.recall.max_tokens);
        let conversation = std::mem::take(&mut loaded.conversation);
        let find = move || (recaller.block(&conversation, 0, room, &tokens::estimate), conversation);
        let block;
        (block, loaded.conversation) = blocking(find).await?;
        // A turn without quotes is better than none.
        let block = block.inspect_err(|error| tracing::warn!(key = %self.key, "recall failed: {error}")).ok().flatten();
        block.iter().for_each(|block| loaded.add_recalled(block));
        Ok(block)
    }
}
