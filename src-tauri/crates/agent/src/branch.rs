//! Moving to another place in the tree, with or without a summary of what is left.

use creel_context::{CompactRequest, Conversation, Keep, Reason, summarise};
use creel_session::{Event, RECALLED, new_id};
use creel_store::Row;
use serde_json::json;

use crate::chat::{AgentError, Chat, Pick};

/// Of the branch that is left, no more than this is read.
const SUMMARISED_TOKENS: u64 = 400_000;

impl Chat<'_> {
    pub async fn move_leaf(&self, row: &Row, leaf: Option<u32>, summarize: bool) -> Result<Row, AgentError> {
        let summary = if summarize { self.summarise_left(row, leaf).await? } else { None };
        let now = self.clock.now();
        self.write(move |writer, row| {
            let from_id = writer.id_at(row.transcript, row.outline.leaf)?;
            let mut outline = writer.move_leaf(row.transcript, leaf, now)?;
            if let Some(summary) = summary {
                let event =
                    Event::new("branch_summary", &new_id(), now, json!({"fromId": from_id, "summary": summary}));
                outline = writer.append(row.transcript, event)?;
            }
            writer.update_entry(&row, |entry| {
                entry.set("updatedAt", now);
                entry.set("totalTokens", outline.tokens);
            })
        })
        .await
    }

    async fn summarise_left(&self, row: &Row, leaf: Option<u32>) -> Result<Option<String>, AgentError> {
        let left = self.store.read(|reader| reader.left_by_move(row.transcript, leaf, SUMMARISED_TOKENS))?;
        let said = left.into_iter().filter(|event| event.0["customType"] != RECALLED);
        let messages: Vec<_> = said.filter_map(Event::into_message).collect();
        let conversation = Conversation { ids: vec![String::new(); messages.len()], messages, ..Default::default() };
        let seat = self.seat(Pick::InChain(0)).await.unwrap_or(Err(AgentError::EmptyReply))?;
        let planner = self.planner(seat.window);
        let request = CompactRequest {
            conversation: &conversation,
            budget: planner.budget,
            reason: Reason::Manual,
            keep: Keep::Nothing,
            instructions: None,
            settings: planner.settings,
            standing_rules: "",
            model: Ok(&*seat.model),
            source: None,
            precedes_a_turn: false,
            progress: &|_, _| {},
        };
        let made = self.cancel.run_until_cancelled(summarise(request)).await.ok_or(AgentError::Cancelled)??;
        Ok(made.map(|checkpoint| checkpoint.summary))
    }
}
