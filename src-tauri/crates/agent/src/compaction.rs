//! Carries out the planner's decisions: flush, summarise, commit.

use creel_context::{Checkpoint, CompactRequest, Moment, Plan, Reason, sections};
use creel_models::{Model, Window};
use creel_session::text::grouped;
use creel_session::{Event, new_id};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::chat::{AgentError, Chat, CompactionStage, Pick, Seat};
use crate::load::Loaded;
use crate::turn::Answered;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CompactionResult {
    pub summary: String,
    /// The compaction's own id when it keeps no earlier message.
    pub first_kept_entry_id: String,
    pub tokens_before: u64,
    pub tokens_after: u64,
    /// Why the checkpoint was made without a model, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without_model: Option<String>,
}

struct Job<'a> {
    loaded: &'a Loaded,
    window: Window,
    plan: Plan,
    model: Result<&'a dyn Model, &'a str>,
    instructions: Option<&'a str>,
    precedes_a_turn: bool,
}

impl Chat<'_> {
    /// `None` when there is nothing to compact. With no model, the chat has `window`.
    pub async fn compact(
        &self,
        keep_recent: bool,
        instructions: Option<&str>,
        window: Window,
    ) -> Result<Option<CompactionResult>, AgentError> {
        let seat = match self.seat(Pick::InChain(0)).await {
            Some(Err(AgentError::Cancelled)) => return Err(AgentError::Cancelled),
            seat => seat.unwrap_or(Err(AgentError::EmptyReply)).map_err(|error| error.to_string()),
        };
        let (id, window) = seat.as_ref().map_or(("", window), |seat| (&seat.model.info().id, seat.window));
        let loaded = self.load(id, window).await?;
        let Some(plan) = self.planner(window).plan(Moment::Manual { keep_recent }, loaded.size) else {
            return Ok(None);
        };
        let model = seat.as_ref().map(|seat| &*seat.model).map_err(String::as_str);
        self.carry_out(Job { loaded: &loaded, window, plan, model, instructions, precedes_a_turn: false }).await
    }

    /// The flush and the compaction that a full chat needs after its reply has been delivered.
    pub async fn tidy(&self, answered: Answered) -> Result<(), AgentError> {
        let Some(seat) = answered.untidy.filter(|seat| !seat.is_stand_in) else { return Ok(()) };
        let loaded = self.load(&seat.model.info().id, seat.window).await?;
        if loaded.size.stayed_full && loaded.reports == 1 {
            let (whole, messages) = (loaded.size.measured, loaded.conversation.tokens());
            let sizes = format!(
                "The request is still {} of {} tokens after compaction, and only about {} are messages",
                grouped(whole),
                grouped(seat.window.tokens),
                grouped(messages)
            );
            let remedy = "Compacting again would not help, so it is paused. Shorten AGENTS.md, or raise the model's contextWindow.";
            return self
                .notice(&format!(
                    "{sizes}; the rest is the system prompt, the tools and what the server adds. {remedy}"
                ))
                .await;
        }
        if !self.compact_if_due(&seat, &loaded, Moment::AfterTurn).await?
            && self.planner(seat.window).wants_flush(loaded.size)
        {
            self.flush_once(&seat).await?;
        }
        Ok(())
    }

    /// Returns whether it compacted.
    pub(crate) async fn compact_if_due(
        &self,
        seat: &Seat,
        loaded: &Loaded,
        moment: Moment,
    ) -> Result<bool, AgentError> {
        let Some(plan) = self.planner(seat.window).plan(moment, loaded.size).filter(|_| !seat.is_stand_in) else {
            return Ok(false);
        };
        self.flush_once(seat).await?;
        tracing::info!(key = %self.key, reason = plan.reason.name(), "embedded run auto-compaction start");
        let precedes_a_turn = moment != Moment::AfterTurn;
        let job =
            Job { loaded, window: seat.window, plan, model: Ok(&*seat.model), instructions: None, precedes_a_turn };
        let compacted = self.carry_out(job).await?.is_some();
        tracing::info!(key = %self.key, compacted, "embedded run auto-compaction complete");

        let level =
            loaded.row.listing.verbose_level.as_ref().or(self.settings.agents.defaults.verbose_default.as_ref());
        if compacted && level.is_some_and(|level| level != "off") {
            let count = loaded.entry.count("compactionCount").unwrap_or(0) + 1;
            self.host.announce(self.say(&format!("🧹 Auto-compaction complete (count {count}).")).await?);
        }
        Ok(compacted)
    }

    async fn carry_out(&self, job: Job<'_>) -> Result<Option<CompactionResult>, AgentError> {
        self.host.compaction(CompactionStage::Started);
        let compacted = match self.summarise(&job).await {
            Ok(Some(checkpoint)) => self.commit(&job, checkpoint).await.map(Some),
            other => other.map(|_| None),
        };
        self.host.compaction(CompactionStage::Ended(compacted.as_ref().err()));
        compacted
    }

    async fn summarise(&self, job: &Job<'_>) -> Result<Option<Checkpoint>, AgentError> {
        let planner = self.planner(job.window);
        let request = CompactRequest {
            conversation: &job.loaded.conversation,
            budget: planner.budget,
            keep: job.plan.keep,
            instructions: job.instructions,
            settings: planner.settings,
            standing_rules: &sections(&job.loaded.instructions, &planner.settings.post_compaction_sections),
            model: job.model,
            precedes_a_turn: job.precedes_a_turn,
            progress: &|step, steps| self.host.compaction(CompactionStage::Step { step, steps }),
        };
        Ok(self.cancel.run_until_cancelled(self.engine.compact(request)).await.ok_or(AgentError::Cancelled)??)
    }

    async fn commit(&self, job: &Job<'_>, checkpoint: Checkpoint) -> Result<CompactionResult, AgentError> {
        let (id, now, loaded) = (new_id(), self.clock.now(), job.loaded);
        let conversation = &loaded.conversation;
        let cut = conversation.ids.iter().rposition(|id| Some(id) == checkpoint.first_kept_id.as_ref());
        let kept = conversation.messages[cut.unwrap_or(conversation.ids.len())..].iter();
        let mut result = CompactionResult {
            summary: checkpoint.summary,
            first_kept_entry_id: checkpoint.first_kept_id.unwrap_or_else(|| id.clone()),
            tokens_before: if job.plan.reason == Reason::Overflow {
                loaded.size.measured
            } else {
                loaded.row.outline.tokens
            },
            tokens_after: kept.map(|message| message.tokens()).sum(),
            without_model: checkpoint.without_model,
        };
        let mut event = Event::new("compaction", &id, now, json!(result));
        result.tokens_after += event.tokens();
        event.0["tokensAfter"] = result.tokens_after.into();
        event.0["details"] = json!({"reason": job.plan.reason.name(), "engine": self.engine.info().id});
        if let Some(why) = &result.without_model {
            tracing::warn!(key = %self.key, "the checkpoint was made without a model: {why}");
        }

        let truncates = self.settings.agents.defaults.compaction.truncate_after_compaction;
        let cwd = self.workspace.root().display().to_string();
        self.write(move |writer, row| {
            let outline = writer.append(row.transcript, event)?;
            let row = writer.update_entry(&row, |entry| {
                entry.set("updatedAt", now);
                entry.set("totalTokens", outline.tokens);
                entry.set("compactionCount", entry.count("compactionCount").unwrap_or(0) + 1);
            })?;
            if truncates { writer.continue_in_successor(&row, now, &cwd) } else { Ok(row) }
        })
        .await?;
        Ok(result)
    }
}
