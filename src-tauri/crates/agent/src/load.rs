//! Reads what the next request would hold, and measures it.

use creel_context::recall::Block;
use creel_context::{Assembled, Backlog, Conversation, Ledger, Size, cap_tool_results, prune};
use creel_models::{ToolSpec, Window};
use creel_session::text::abridge;
use creel_session::{Entry, Event, Message, OWN_FIELD, tokens};
use creel_store::{Context, Row, Said};
use serde_json::{Map, Value, json};

use crate::chat::{AgentError, Chat, blocking};
use crate::pins;

/// Own fields of an entry: up to which event a provider has refused reasoning, and pictures.
pub(crate) const REASONING_REFUSED: &str = "reasoningRefusedAt";
pub(crate) const IMAGES_REFUSED: &str = "imagesRefused";
/// An own field of the entry of a subagent that does without `AGENTS.md`.
pub const LIGHT: &str = "lightContext";
/// It holds no date or other changing text, so that providers' caches hit.
const SYSTEM_PROMPT: &str = include_str!("prompts/system.md").trim_ascii_end();
/// More than any summariser is given, and little enough to hold in memory.
const MIN_LOADED_TOKENS: u64 = 1_000_000;
/// Below this the tools would leave no room to talk.
const SMALLEST_WINDOW_WITH_TOOLS: u64 = 2500;
/// What a provider's template puts around each tool.
const PER_TOOL: u64 = 24;
/// A ledger that no checkpoint carries is started from so much of the past.
const BACKLOG_TOKENS: u64 = 200_000;
/// No tokenizer counts more than this times the estimate.
const MAX_RATIO: f64 = 2.0;

pub(crate) struct Loaded {
    pub row: Row,
    pub entry: Entry,
    pub conversation: Conversation,
    pub pins: Vec<Said>,
    pub system_prompt: String,
    pub tools: Vec<ToolSpec>,
    /// `AGENTS.md` in full.
    pub instructions: String,
    /// The estimate for the system prompt and the tools.
    pub fixed: u64,
    /// How much more the provider counts than the estimate.
    pub ratio: f64,
    pub size: Size,
    /// How many replies since the last compaction have a report.
    pub reports: usize,
    /// How many of the messages came before this turn.
    pub history: usize,
    /// This turn's own messages take more than an engine can leave for them.
    pub is_long_turn: bool,
    pub assembled: Assembled,
    /// The size before the engine had its say.
    pub unassembled: Size,
}

pub fn tool_tokens(tools: &[ToolSpec]) -> u64 {
    tools
        .iter()
        .map(|tool| PER_TOOL + tokens::estimate(&tool.description) + tokens::estimate_json(&tool.parameters))
        .sum()
}

impl Loaded {
    pub fn grow(&mut self, estimated: u64, measured: u64) {
        self.size.estimated += estimated;
        self.size.measured += measured;
    }

    pub fn own(&self, name: &str) -> &Value {
        self.entry.own(name)
    }

    /// From a history in which an engine has left no trace of where the refusal came.
    pub fn leave_out_refused(&self, history: &mut [Message]) {
        let images_over = self.own(IMAGES_REFUSED)["over"].as_u64().map(|over| over as usize);
        history.iter_mut().for_each(|message| leave_out(message, !self.own(REASONING_REFUSED).is_null(), images_over));
    }

    pub fn instructions_limit(window: Window) -> u64 {
        window.tokens / 4
    }

    /// `fit` counts by estimate, so a limit in the provider's tokens has to be converted.
    pub fn room_for_messages(&self, limit: u64) -> u64 {
        ((limit as f64 / self.ratio) as u64).saturating_sub(self.fixed)
    }
}

impl Chat<'_> {
    /// For the model with this id and window.
    pub(crate) async fn load(&self, model: &str, window: Window) -> Result<Loaded, AgentError> {
        self.load_omitting(model, window, &Map::new()).await
    }

    /// `omitted` adds to what the entry says to leave out.
    pub(crate) async fn load_omitting(
        &self,
        model: &str,
        window: Window,
        omitted: &Map<String, Value>,
    ) -> Result<Loaded, AgentError> {
        let (store, key, workspace) = (self.store.clone(), self.key.clone(), self.workspace.clone());
        let defaults = &self.settings.agents.defaults;
        let needs_bytes = defaults.compaction.max_active_transcript_bytes.0 > 0;
        let (model_id, may_be_unstarted) = (model.to_owned(), self.run_id.is_empty());
        let read = move || {
            let stored = store.read(|reader| {
                let Some(row) = reader.row(&key)?.or(may_be_unstarted.then(|| Row::unstarted(&key))) else {
                    return Ok(None);
                };
                let bytes = if needs_bytes { reader.transcript_bytes(row.transcript)? } else { 0 };
                let context = reader.context(row.transcript, MIN_LOADED_TOKENS.max(2 * window.tokens))?;
                let entry = reader.entry(&key)?.unwrap_or_default();
                let calibration = entry.own("calibration");
                // An imported chat has only another program's reports to go by.
                let ratio = match calibration["ratio"].as_f64().filter(|_| calibration["model"] == *model_id) {
                    None if row.outline.model.as_ref() == Some(&model_id) => reader.meter(row.transcript)?.ratio,
                    ratio => ratio.unwrap_or(1.0),
                };
                Ok(Some((pins::pinned(reader, &row, &entry)?, ratio, entry, context, bytes, row)))
            });
            Ok::<_, AgentError>((stored?.ok_or(AgentError::NoSession(key))?, workspace.instructions()))
        };
        let ((pins, ratio, mut entry, context, transcript_bytes, row), instructions) = blocking(read).await??;
        let instructions = if *entry.own(LIGHT) == true { String::new() } else { instructions };
        omitted.iter().for_each(|(name, value)| entry.remember(name, value.clone()));

        let mut system_prompt = match abridge(instructions.trim(), Loaded::instructions_limit(window)) {
            shown if shown.is_empty() => SYSTEM_PROMPT.into(),
            shown => format!("{SYSTEM_PROMPT}\n\n# AGENTS.md\n\n{shown}"),
        };
        let mut tools = if window.tokens < SMALLEST_WINDOW_WITH_TOOLS { Vec::new() } else { self.tools().await };
        system_prompt.extend(self.fit_tools(&mut tools, window));
        let fixed = tokens::estimate(&system_prompt) + tool_tokens(&tools);
        let size = Size { context_bytes: context.bytes, transcript_bytes, ..Size::default() };
        let conversation = Conversation::default();
        let mut loaded = Loaded {
            row,
            entry,
            conversation,
            pins,
            system_prompt,
            tools,
            instructions,
            fixed,
            ratio: ratio.clamp(1.0, MAX_RATIO),
            size,
            reports: 0,
            history: 0,
            is_long_turn: false,
            assembled: Assembled::default(),
            unassembled: size,
        };

        // Another program's report includes its own, far larger, system prompt.
        let own_report = |(_, event): &(String, Event)| {
            let estimate = event.body()[OWN_FIELD]["estimate"].as_u64().filter(|_| event.body()["model"] == model)?;
            Some((event.reported_tokens()?, estimate))
        };
        let reports: Vec<_> = context.events[context.kept..].iter().filter_map(own_report).collect();
        let since_report = context.events.iter().rev().take_while(|event| own_report(event).is_none());
        let since_report: u64 = since_report.map(|(_, event)| event.tokens()).sum();
        loaded.conversation = conversation_of(context, &loaded);
        let compacted_pins = loaded.pins.iter().filter(|said| !loaded.conversation.ids.contains(&said.id));
        loaded.conversation.pinned = pins::quoted(compacted_pins, window.tokens);
        cap_tool_results(&mut loaded.conversation.messages, window.tokens);
        prune(&mut loaded.conversation.messages, &defaults.context_pruning, window.tokens);

        let estimated = fixed + loaded.conversation.tokens();
        let scaled = |tokens: f64| tokens * loaded.ratio;
        let outline = &loaded.row.outline;
        let measured = match reports.last() {
            // The store's meter has counted what came since. That leaves what was shortened or edited.
            Some(&(_, then)) if outline.estimated_tokens == since_report => {
                outline.tokens as f64 + scaled(estimated as f64 - (then + since_report) as f64)
            }
            Some(&(reported, then)) => reported as f64 + scaled(estimated as f64 - then as f64),
            None => scaled(estimated as f64),
        };
        // A server that quietly drops the start of a long prompt reports only what it kept.
        loaded.size.measured = (measured as u64).max(estimated * 2 / 3);
        loaded.size.estimated = estimated;
        loaded.reports = reports.len();
        let budget = self.planner(window).budget;
        let is_lean = |estimate: u64| estimate <= fixed + budget.checkpoint + 2 * budget.keep_recent;
        loaded.size.stayed_full = loaded.conversation.checkpoint.is_some()
            && reports
                .first()
                .is_some_and(|&(reported, then)| reported > budget.threshold() && is_lean(then) && reported > 2 * then)
            && is_lean(estimated);
        Ok(loaded)
    }

    /// Reads behind a checkpoint that another program wrote, so that the ledger knows its names too.
    pub(crate) fn start_backlog(&self, loaded: &mut Loaded) {
        let conversation = &mut loaded.conversation;
        if conversation.checkpoint.as_ref().is_some_and(|checkpoint| Ledger::carried_by(checkpoint).is_none()) {
            let (store, transcript, first) =
                (self.store.clone(), loaded.row.transcript, conversation.ids.first().cloned());
            let read = move || {
                let events = store.read(|reader| reader.before_context(transcript, first.as_deref(), BACKLOG_TOKENS));
                let events =
                    events.inspect_err(|error| tracing::warn!("the ledger starts without the older messages: {error}"));
                events.into_iter().flatten().filter_map(Event::into_message).collect()
            };
            conversation.backlog = Some(Backlog::start(&self.settings.agents.defaults.compaction, read));
        }
    }
}

/// Leaves out what a provider has refused, and reasoning that was signed for a longer history.
fn conversation_of(context: Context, loaded: &Loaded) -> Conversation {
    let end_at = |id: &Value| context.events.iter().position(|(known, _)| id == known).map_or(0, |at| at + 1);
    let reasoning_end = end_at(loaded.own(REASONING_REFUSED)).max(context.kept);
    let refused = loaded.own(IMAGES_REFUSED);
    let (images_end, largest) = (end_at(&refused["at"]), refused["over"].as_u64().unwrap_or(0) as usize);

    let mut conversation =
        Conversation { checkpoint: context.checkpoint, left_out: context.left_out, ..Default::default() };
    for (at, (id, event)) in context.events.into_iter().enumerate() {
        if let Some(block) = Block::stored_in(&event) {
            conversation.add_recalled(block.message());
            continue;
        }
        let Some(mut message): Option<Message> = event.into_message() else { continue };
        leave_out(&mut message, at < reasoning_end, (at < images_end).then_some(largest));
        conversation.ids.push(id);
        conversation.messages.push(message);
    }
    conversation
}

fn leave_out(message: &mut Message, reasoning: bool, images_over: Option<usize>) {
    let Some(blocks) = message.0.get_mut("content").and_then(Value::as_array_mut) else { return };
    blocks.retain(|block| !reasoning || block["type"] != "thinking");
    for block in blocks.iter_mut().filter(|block| block.is_object()) {
        if reasoning && block.get("thoughtSignature").is_some() {
            block["thoughtSignature"] = Value::Null;
        }
        if block["type"] == "image"
            && block["data"].as_str().zip(images_over).is_some_and(|(data, over)| data.len() > over)
        {
            *block = json!({"type": "text", "text": "[An image was left out, because the provider refused it.]"});
        }
    }
}
