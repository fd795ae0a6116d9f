use creel_context::{Checkpoint, CompactRequest, Keep};
use creel_session::{Event, new_id};
use creel_store::Row;
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::chat::{AgentError, Chat, CompactionStage, Loaded};

#[derive(Clone, Copy, Debug)]
pub enum Trigger<'a> {
    Manual {
        keep_recent: bool,
        instructions: Option<&'a str>,
    },
    Threshold,
    /// The provider refused the request as too large, whatever the meter says.
    Overflow,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompactionResult {
    pub summary: String,
    /// The compaction's own id when it keeps no earlier message.
    pub first_kept_entry_id: String,
    pub tokens_before: u64,
    pub tokens_after: u64,
}

impl Chat<'_> {
    /// `None` when there is nothing to compact. A failure changes nothing.
    pub async fn compact(&self, trigger: Trigger<'_>) -> Result<Option<CompactionResult>, AgentError> {
        self.compact_loaded(&self.load().await?, trigger).await
    }

    pub(crate) async fn compact_loaded(
        &self,
        loaded: &Loaded,
        trigger: Trigger<'_>,
    ) -> Result<Option<CompactionResult>, AgentError> {
        let is_automatic = !matches!(trigger, Trigger::Manual { .. });
        if is_automatic {
            tracing::info!(key = %self.key, "embedded run auto-compaction start");
        }
        self.observer.compaction(CompactionStage::Started);
        let compacted = match self.summarise(loaded, trigger).await {
            Ok(Some(checkpoint)) => self.commit(loaded, checkpoint, trigger).await.map(Some),
            other => other.map(|_| None),
        };
        let row = compacted.as_ref().map(|done| done.as_ref().map_or(&loaded.row, |(row, _)| row));
        self.observer.compaction(CompactionStage::Ended(row));
        if is_automatic && compacted.is_ok() {
            tracing::info!(key = %self.key, "embedded run auto-compaction complete");
        }
        Ok(compacted?.map(|(_, result)| result))
    }

    async fn summarise(&self, loaded: &Loaded, trigger: Trigger<'_>) -> Result<Option<Checkpoint>, AgentError> {
        // The cut is made by estimate. Where the provider counts more, the tail must be shorter.
        let tail = self.budget.keep_recent.saturating_mul(loaded.estimated) / loaded.measured.max(loaded.estimated);
        let (keep, instructions) = match trigger {
            Trigger::Manual { keep_recent: true, instructions } => (Keep::Recent(tail), instructions),
            Trigger::Manual { keep_recent: false, instructions } => (Keep::Nothing, instructions),
            Trigger::Threshold => (Keep::Recent(tail), None),
            Trigger::Overflow => (Keep::Recent(tail.min(loaded.estimated / 4)), None),
        };
        let request = CompactRequest {
            conversation: &loaded.conversation,
            budget: self.budget,
            keep,
            instructions,
            model: self.model,
            progress: &|step, steps| self.observer.compaction(CompactionStage::Step { step, steps }),
        };
        Ok(self.cancel.run_until_cancelled(self.engine.compact(request)).await.ok_or(AgentError::Cancelled)??)
    }

    async fn commit(
        &self,
        loaded: &Loaded,
        checkpoint: Checkpoint,
        trigger: Trigger<'_>,
    ) -> Result<(Row, CompactionResult), AgentError> {
        let (id, now, row) = (new_id(), self.clock.now(), loaded.row.clone());
        let conversation = &loaded.conversation;
        let cut = conversation.ids.iter().rposition(|id| Some(id) == checkpoint.first_kept_id.as_ref());
        let kept = conversation.messages[cut.unwrap_or(conversation.ids.len())..].iter();
        let mut result = CompactionResult {
            summary: checkpoint.summary,
            first_kept_entry_id: checkpoint.first_kept_id.unwrap_or_else(|| id.clone()),
            tokens_before: row.outline.tokens,
            tokens_after: kept.map(|message| message.tokens()).sum(),
        };
        let mut event = Event::new("compaction", &id, now, json!(result));
        result.tokens_after += event.tokens();
        event.0["tokensAfter"] = result.tokens_after.into();
        let reason = match trigger {
            Trigger::Manual { .. } => "manual",
            Trigger::Threshold => "threshold",
            Trigger::Overflow => "overflow",
        };
        event.0["details"] = json!({"reason": reason, "engine": self.engine.info().id});

        let stored = self.store.write(move |writer| {
            let outline = writer.append(row.transcript, event)?;
            writer.update_entry(&row, |entry| {
                entry.set("updatedAt", now);
                entry.set("totalTokens", outline.tokens);
                entry.set("compactionCount", entry.count("compactionCount").unwrap_or(0) + 1);
            })
        });
        Ok((stored.await?, result))
    }
}
