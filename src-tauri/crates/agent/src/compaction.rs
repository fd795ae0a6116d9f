//! Carries out the planner's decisions: flush, summarise, commit.

use creel_context::{
    Checkpoint, CompactRequest, Compacted, ContextEngine, Elsewhere, Keep, Legacy, Moment, Plan, Reason, sections,
};
use creel_models::{Model, Runner, Window};
use creel_session::text::grouped;
use creel_session::{Event, new_id};
use creel_store::{EngineCompactions, Row};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::chat::{AgentError, Chat, CompactionStage, Pick, Seat, remark};
use crate::load::Loaded;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CompactionResult {
    pub summary: String,
    /// The compaction's own id when it keeps no earlier message. Empty when an engine keeps the compaction.
    pub first_kept_entry_id: String,
    pub tokens_before: u64,
    pub tokens_after: u64,
    /// Why the checkpoint was made without a model, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without_model: Option<String>,
}

pub enum Compaction {
    Done(CompactionResult),
    /// With the engine's reason, if it has one.
    Skipped(Option<String>),
}

struct Job<'a> {
    loaded: &'a mut Loaded,
    window: Window,
    plan: Plan,
    model: Result<&'a dyn Model, &'a str>,
    instructions: Option<&'a str>,
    precedes_a_turn: bool,
    engine: &'a dyn ContextEngine,
}

/// What a compaction on request works with.
struct Requested {
    seat: Result<Seat, String>,
    window: Window,
    loaded: Loaded,
}

impl Requested {
    fn job<'a>(
        &'a mut self,
        chat: &Chat,
        keep_recent: bool,
        instructions: Option<&'a str>,
        engine: &'a dyn ContextEngine,
    ) -> Job<'a> {
        let plan = chat.planner(self.window).manual(keep_recent, self.loaded.size);
        let model = self.seat.as_ref().map(|seat| &*seat.model).map_err(String::as_str);
        Job { loaded: &mut self.loaded, window: self.window, plan, model, instructions, precedes_a_turn: false, engine }
    }
}

impl Chat<'_> {
    /// With no model, the chat has `window`. `keep_last`, a number of messages, overrules `keep_recent`.
    pub async fn compact(
        &self,
        keep_recent: bool,
        keep_last: Option<usize>,
        instructions: Option<&str>,
        window: Window,
    ) -> Result<Compaction, AgentError> {
        let engine = self.engine().info();
        if keep_last.is_some() && engine.owns_compaction {
            return Err(AgentError::Engine(format!(
                "The engine {} chooses what to keep. Leave out maxLines.",
                engine.id
            )));
        }
        self.announcing(async {
            let mut requested = self.requested(window).await?;
            let runner = requested.seat.as_ref().map_or(Runner::EMBEDDED, |seat| seat.model.runner());
            if let Some(refusal) = self.engine().refusal("manual-compact", runner) {
                return Err(AgentError::Engine(refusal));
            }
            let mut job = requested.job(self, keep_recent, instructions, self.engine());
            job.plan.keep = keep_last.map_or(job.plan.keep, Keep::Last);
            let compaction = self.carry_out(job).await?;
            let Ok(seat) = &requested.seat else { return Ok(compaction) };
            self.compact_thread(seat, compaction).await
        })
        .await
    }

    async fn requested(&self, window: Window) -> Result<Requested, AgentError> {
        let seat = match self.seat(Pick::InChain(0)).await {
            Some(Err(AgentError::Cancelled)) => return Err(AgentError::Cancelled),
            seat => seat.unwrap_or(Err(AgentError::EmptyReply)).map_err(|error| error.to_string()),
        };
        let (id, window) = seat.as_ref().map_or(("", window), |seat| (&seat.model.info().id, seat.window));
        Ok(Requested { loaded: self.load(id, window).await?, seat, window })
    }

    /// By the built-in summariser, because an engine has no way to show a compaction without making it.
    pub(crate) async fn summarise_on_request(
        &self,
        keep_recent: bool,
        instructions: Option<&str>,
        window: Window,
    ) -> Result<Option<(Loaded, Checkpoint)>, AgentError> {
        let engine = self.engine().info();
        if engine.owns_compaction {
            return Err(AgentError::Engine(format!(
                "The engine {} compacts in its own store, so there is no preview. Compact without one.",
                engine.id
            )));
        }
        let mut requested = self.requested(window).await?;
        Ok(match self.summarise(&mut requested.job(self, keep_recent, instructions, &Legacy)).await? {
            Compacted::Checkpoint(checkpoint) => Some((requested.loaded, checkpoint)),
            _ => None,
        })
    }

    /// The built-in compaction, which the engine has asked for after a turn.
    pub(crate) async fn compact_for_engine(&self, seat: &Seat) -> Result<(), AgentError> {
        let mut requested = self.requested(seat.window).await?;
        let mut job = requested.job(self, true, None, &Legacy);
        job.plan.reason = Reason::Threshold;
        self.announcing(self.carry_out(job)).await.map(drop)
    }

    pub(crate) fn plan(&self, loaded: &Loaded, window: Window, moment: Moment) -> Option<Plan> {
        let (mut planner, mut size) = (self.planner(window), loaded.size);
        if loaded.assembled.may_hide_overflow {
            planner.engine_owns_compaction = false;
            size = std::cmp::max_by_key(loaded.unassembled, size, |size| size.measured);
        }
        planner.plan(moment, size)
    }

    /// The flush and the compaction that a full chat needs after its reply has been delivered.
    pub(crate) async fn relieve(&self, seat: &Seat) -> Result<(), AgentError> {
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
        if !self.compact_if_due(seat, &mut loaded, Moment::AfterTurn).await?
            && self.planner(seat.window).wants_flush(loaded.size)
        {
            self.flush_once(seat).await?;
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
        let Some(plan) = self.plan(loaded, seat.window, moment).filter(|_| !seat.is_stand_in) else {
            return Ok(false);
        };
        self.flush_once(seat).await?;
        tracing::info!(key = %self.key, reason = plan.reason.name(), "embedded run auto-compaction start");
        let precedes_a_turn = moment != Moment::AfterTurn;
        let (model, engine) = (Ok(&*seat.model), self.engine());
        let job = Job { loaded, window: seat.window, plan, model, instructions: None, precedes_a_turn, engine };
        let compacted = match self.announcing(self.carry_out(job)).await {
            // Clients have heard of it, and the request can still be shortened.
            Err(AgentError::Engine(_)) => false,
            compaction => matches!(compaction?, Compaction::Done(_)),
        };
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

    fn turn_of<'a>(&'a self, job: &Job<'a>) -> creel_context::Turn<'a> {
        let (model, runner) = job.model.ok().map(|model| (model.info(), model.runner())).unzip();
        self.turn(model, runner.unwrap_or(Runner::EMBEDDED), job.window, job.loaded.size.measured)
    }

    async fn carry_out(&self, mut job: Job<'_>) -> Result<Compaction, AgentError> {
        self.before_compaction(job.loaded).await;
        let result = match self.summarise(&mut job).await? {
            Compacted::Checkpoint(checkpoint) => self.commit(job.loaded, job.plan.reason, checkpoint).await?,
            Compacted::Elsewhere(elsewhere) => self.note_elsewhere(job.loaded, elsewhere).await?,
            Compacted::Nothing(reason) => return Ok(Compaction::Skipped(reason)),
            Compacted::Failed(cause) => return Err(AgentError::Engine(cause)),
        };
        self.cancel.run_until_cancelled(job.engine.after_compaction(&self.turn_of(&job))).await;
        self.after_compaction(job.loaded, &result).await;
        Ok(Compaction::Done(result))
    }

    async fn summarise(&self, job: &mut Job<'_>) -> Result<Compacted, AgentError> {
        self.start_backlog(job.loaded);
        let planner = self.planner(job.window);
        let request = CompactRequest {
            conversation: &job.loaded.conversation,
            budget: planner.budget,
            reason: job.plan.reason,
            keep: job.plan.keep,
            instructions: job.instructions,
            settings: planner.settings,
            standing_rules: &sections(&job.loaded.instructions, &planner.settings.post_compaction_sections),
            model: job.model,
            source: self.plugins.may_summarise().then_some(self.plugins as _),
            precedes_a_turn: job.precedes_a_turn,
            progress: &|step, steps| self.host.compaction(CompactionStage::Step { step, steps }),
        };
        let compacted = self.cancel.run_until_cancelled(job.engine.compact(request, &self.turn_of(job))).await;
        Ok(compacted.ok_or(AgentError::Cancelled)??)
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
            json!({"reason": reason.name(), "engine": self.engine().info().id, "ledger": checkpoint.ledger});
        event.0["details"]["fixedTokens"] = fixed.into();
        Ok((result, event))
    }

    pub(crate) async fn commit(
        &self,
        loaded: &Loaded,
        reason: Reason,
        checkpoint: Checkpoint,
    ) -> Result<CompactionResult, AgentError> {
        let successor = checkpoint.successor.clone();
        let (result, event) = self.compaction_event(loaded, reason, checkpoint)?;
        if let Some(why) = &result.without_model {
            tracing::warn!(key = %self.key, "the checkpoint was made without a model: {why}");
        }

        let truncates = self.settings.agents.defaults.compaction.truncate_after_compaction;
        self.store_compaction(event, truncates, successor).await.map(|_| result)
    }

    /// The history only says that it happened.
    async fn note_elsewhere(&self, loaded: &Loaded, elsewhere: Elsewhere) -> Result<CompactionResult, AgentError> {
        let tokens_before = elsewhere.tokens_before.unwrap_or(loaded.size.measured);
        let after = elsewhere
            .tokens_after
            .map(|after| format!(", from {} to {} tokens", grouped(tokens_before), grouped(after)));
        let text =
            format!("The engine {} compacted the context{}.", self.engine().info().id, after.unwrap_or_default());
        let event = Event::new("custom_message", &new_id(), self.clock.now(), remark(&text));
        let row = self.store_compaction(event, false, elsewhere.successor).await?;
        let count = row.listing.engine_compactions.map_or(1, |earlier| earlier.count + 1);
        let noted = EngineCompactions { count, tokens_after: elsewhere.tokens_after, events: row.outline.events };
        self.update_entry(move |entry| entry.remember(EngineCompactions::FIELD, json!(noted))).await?;
        let (summary, tokens_after) = (elsewhere.summary, elsewhere.tokens_after.unwrap_or(tokens_before));
        Ok(CompactionResult {
            summary,
            first_kept_entry_id: String::new(),
            tokens_before,
            tokens_after,
            without_model: None,
        })
    }

    async fn store_compaction(
        &self,
        event: Event,
        truncates: bool,
        successor: Option<String>,
    ) -> Result<Row, AgentError> {
        let (now, cwd) = (self.clock.now(), self.workspace.root().display().to_string());
        self.write(move |writer, row| {
            let outline = writer.append(row.transcript, event)?;
            let row = writer.update_entry(&row, |entry| {
                entry.set("updatedAt", now);
                entry.set("totalTokens", outline.tokens);
                entry.set("compactionCount", entry.count("compactionCount").unwrap_or(0) + 1);
            })?;
            if truncates || successor.is_some() {
                writer.continue_in_successor(&row, successor, now, &cwd)
            } else {
                Ok(row)
            }
        })
        .await
    }
}
