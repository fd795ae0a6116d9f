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
    loaded: &'a mut Loaded,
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
        self.announcing(async {
            let Some((loaded, checkpoint)) = self.summarise_on_request(keep_recent, instructions, window).await? else {
                return Ok(None);
            };
            self.commit(&loaded, Reason::Manual, checkpoint).await.map(Some)
        })
        .await
    }

    pub(crate) async fn summarise_on_request(
        &self,
        keep_recent: bool,
        instructions: Option<&str>,
        window: Window,
    ) -> Result<Option<(Loaded, Checkpoint)>, AgentError> {
        let seat = match self.seat(Pick::InChain(0)).await {
            Some(Err(AgentError::Cancelled)) => return Err(AgentError::Cancelled),
            seat => seat.unwrap_or(Err(AgentError::EmptyReply)).map_err(|error| error.to_string()),
        };
        let (id, window) = seat.as_ref().map_or(("", window), |seat| (&seat.model.info().id, seat.window));
        let mut loaded = self.load(id, window).await?;
        let Some(plan) = self.planner(window).plan(Moment::Manual { keep_recent }, loaded.size) else {
            return Ok(None);
        };
        let model = seat.as_ref().map(|seat| &*seat.model).map_err(String::as_str);
        let job = Job { loaded: &mut loaded, window, plan, model, instructions, precedes_a_turn: false };
        Ok(self.summarise(job).await?.map(|checkpoint| (loaded, checkpoint)))
    }

    /// The flush and the compaction that a full chat needs after its reply has been delivered.
    pub async fn tidy(&self, answered: Answered) -> Result<(), AgentError> {
        let Some(seat) = answered.untidy.filter(|seat| !seat.is_stand_in) else { return Ok(()) };
        let mut loaded = self.load(&seat.model.info().id, seat.window).await?;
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
        if !self.compact_if_due(&seat, &mut loaded, Moment::AfterTurn).await?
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
        loaded: &mut Loaded,
        moment: Moment,
    ) -> Result<bool, AgentError> {
        let Some(plan) = self.planner(seat.window).plan(moment, loaded.size).filter(|_| !seat.is_stand_in) else {
            return Ok(false);
        };
        self.flush_once(seat).await?;
        tracing::info!(key = %self.key, reason = plan.reason.name(), "embedded run auto-compaction start");
        let precedes_a_turn = moment != Moment::AfterTurn;
        let compact = async {
            let model = Ok(&*seat.model);
            let job = Job { loaded, window: seat.window, plan, model, instructions: None, precedes_a_turn };
            let Some(checkpoint) = self.summarise(job).await? else { return Ok(false) };
            self.commit(loaded, plan.reason, checkpoint).await.map(|_| true)
        };
        let compacted = self.announcing(compact).await?;
        tracing::info!(key = %self.key, compacted, "embedded run auto-compaction complete");

        let level =
            loaded.row.listing.verbose_level.as_ref().or(self.settings.agents.defaults.verbose_default.as_ref());
        if compacted && level.is_some_and(|level| level != "off") {
            let count = loaded.entry.count("compactionCount").unwrap_or(0) + 1;
            self.host.announce(self.say(&format!("🧹 Auto-compaction complete (count {count}).")).await?);
        }
        Ok(compacted)
    }

    /// Tells clients when `compaction` starts and how it ends.
    pub(crate) async fn announcing<T>(
        &self,
        compaction: impl Future<Output = Result<T, AgentError>>,
    ) -> Result<T, AgentError> {
        self.host.compaction(CompactionStage::Started);
        let compacted = compaction.await;
        self.host.compaction(CompactionStage::Ended(compacted.as_ref().err()));
        compacted
    }

    async fn summarise(&self, job: Job<'_>) -> Result<Option<Checkpoint>, AgentError> {
        self.load_backlog(job.loaded).await?;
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

    pub(crate) fn compaction_event(
        &self,
        loaded: &Loaded,
        reason: Reason,
        checkpoint: Checkpoint,
    ) -> Result<(CompactionResult, Event), AgentError> {
        let (id, conversation) = (new_id(), &loaded.conversation);
        let kept = &conversation.messages[conversation.cut_at(checkpoint.first_kept_id.as_deref())..];
        let mut result = CompactionResult {
            summary: checkpoint.summary,
            first_kept_entry_id: checkpoint.first_kept_id.unwrap_or_else(|| id.clone()),
            tokens_before: if reason == Reason::Overflow { loaded.size.measured } else { loaded.row.outline.tokens },
            tokens_after: kept.iter().map(|message| message.tokens()).sum(),
            without_model: checkpoint.without_model,
        };
        let mut event = Event::new("compaction", &id, self.clock.now(), json!(result));
        let meter = self.store.read(|reader| reader.meter(loaded.row.transcript))?;
        // A meter that rests on a report includes the system prompt and the tools, so it must go on doing so.
        let fixed = if loaded.row.outline.model.is_some() { meter.scaled(loaded.fixed) } else { 0 };
        result.tokens_after = fixed + meter.scaled(result.tokens_after + event.tokens());
        event.0["tokensAfter"] = result.tokens_after.into();
        event.0["details"] =
            json!({"reason": reason.name(), "engine": self.engine.info().id, "ledger": checkpoint.ledger});
        event.0["details"]["fixedTokens"] = fixed.into();
        Ok((result, event))
    }

    pub(crate) async fn commit(
        &self,
        loaded: &Loaded,
        reason: Reason,
        checkpoint: Checkpoint,
    ) -> Result<CompactionResult, AgentError> {
        let ((result, event), now) = (self.compaction_event(loaded, reason, checkpoint)?, self.clock.now());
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
