//! The user's say in a compaction: seeing it first, changing its summary, and taking it back.

use creel_context::recall::is_recalled;
use creel_context::{Checkpoint, Conversation, Reason};
use creel_models::Window;
use creel_session::{Event, Node, new_id, tokens};
use creel_store::{Row, StoreError};
use serde_json::json;

use crate::chat::{AgentError, Chat};
use crate::compaction::CompactionResult;
use crate::load::Loaded;

/// A compaction that has not been stored.
pub struct Proposal {
    pub result: CompactionResult,
    pub basis: String,
}

/// Names the context that a cut was made in, and the last message before the cut.
fn basis(loaded: &Loaded, cut: usize) -> String {
    let Conversation { checkpoint, ids, .. } = &loaded.conversation;
    let checkpoint = checkpoint.as_ref().map(|checkpoint| checkpoint.written_id());
    json!([loaded.row.session_id, checkpoint, ids[..cut].last()]).to_string()
}

impl Chat<'_> {
    /// Asks the model as `compact` does, and stores nothing.
    pub async fn propose(
        &self,
        keep_recent: bool,
        instructions: Option<&str>,
        window: Window,
    ) -> Result<Option<Proposal>, AgentError> {
        let Some((loaded, checkpoint)) =
            self.announcing(self.summarise_on_request(keep_recent, instructions, window)).await?
        else {
            return Ok(None);
        };
        let basis = basis(&loaded, loaded.conversation.cut_at(checkpoint.first_kept_id.as_deref()));
        Ok(Some(Proposal { result: self.compaction_event(&loaded, Reason::Manual, checkpoint)?.0, basis }))
    }

    /// Stores a proposal, with the summary that the user approved.
    pub async fn accept(
        &self,
        proposed: &str,
        summary: String,
        without_model: Option<String>,
        window: Window,
    ) -> Result<(), AgentError> {
        self.check_summary(&summary, window)?;
        let mut loaded = self.load("", window).await?;
        self.start_backlog(&mut loaded);
        let conversation = &loaded.conversation;
        let is_cut = |&cut: &usize| {
            !conversation.messages[..cut].last().is_some_and(is_recalled) && basis(&loaded, cut) == proposed
        };
        let cut = (0..=conversation.ids.len()).rfind(is_cut).ok_or(AgentError::StaleDraft)?;
        let given =
            Checkpoint::given(conversation, self.planner(window).settings, summary, conversation.ids.get(cut).cloned());
        self.before_compaction(&loaded).await;
        let result = self.commit(&loaded, Reason::Manual, Checkpoint { without_model, ..given }).await?;
        self.after_compaction(&loaded, &result).await;
        Ok(())
    }

    fn check_summary(&self, summary: &str, window: Window) -> Result<(), AgentError> {
        // The next compaction would summarise a longer one again at once.
        let (tokens, limit) = (tokens::estimate(summary), 2 * self.planner(window).budget.checkpoint);
        if summary.trim().is_empty() || tokens > limit {
            Err(AgentError::SummarySize { tokens, limit })
        } else {
            Ok(())
        }
    }

    /// The compaction that the context starts with, and the id of the first event that it keeps.
    fn in_force(&self, id: Option<&str>) -> Result<(Node, Event, Option<String>), AgentError> {
        let found = self.store.read(|reader| {
            let Some(Row { transcript, .. }) = reader.row(self.key)? else { return Ok(None) };
            let Some(node) = reader.compactions(transcript)?.pop() else { return Ok(None) };
            let first_kept = reader.id_at(transcript, node.first_kept.or(Some(node.seq)))?;
            Ok::<_, StoreError>(reader.events(transcript, &[node])?.pop().map(|event| (node, event, first_kept)))
        })?;
        found.filter(|(node, event, _)| id.is_none_or(|id| id == event.id_at(node.seq))).ok_or(AgentError::NotInForce)
    }

    /// The old compaction is withdrawn, and one with the same cut takes its place.
    pub async fn edit_compaction(&self, id: Option<&str>, summary: String, window: Window) -> Result<(), AgentError> {
        self.check_summary(&summary, window)?;
        let ((node, old, first_kept), now) = (self.in_force(id)?, self.clock.now());
        let (old_id, details) = (old.id_at(node.seq), &old.0["details"]);
        let grown = |after: u64| (after + tokens::estimate(&summary)).saturating_sub(tokens::estimate(&old.text()));
        let edited = json!({
            "summary": summary,
            "firstKeptEntryId": first_kept,
            "tokensBefore": old.0["tokensBefore"],
            "tokensAfter": old.0["tokensAfter"].as_u64().map(grown),
            "details": {
                "reason": "edit",
                "edits": details["edits"].as_str().unwrap_or(&old_id),
                "ledger": details["ledger"],
                "fixedTokens": details["fixedTokens"],
            },
        });
        self.write(move |writer, row| {
            writer.withdraw(row.transcript, &old_id, now)?;
            let outline = writer.append(row.transcript, Event::new("compaction", &new_id(), now, edited))?;
            writer.update_entry(&row, |entry| entry.set("totalTokens", outline.tokens))
        })
        .await
        .map(drop)
    }

    pub async fn undo_compaction(&self, id: Option<&str>) -> Result<(), AgentError> {
        let ((node, ..), now) = (self.in_force(id)?, self.clock.now());
        self.write(move |writer, row| {
            let row = writer.undo_compaction(&row, node, now)?;
            writer.update_entry(&row, |entry| {
                entry.set("compactionCount", entry.count("compactionCount").unwrap_or(1).saturating_sub(1))
            })
        })
        .await?;
        self.notice("The compaction was undone. The model sees the messages before it again.").await
    }
}
