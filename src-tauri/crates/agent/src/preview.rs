//! The next request, put together by the same steps as a turn's, with nothing stored or sent.

use std::cmp::Reverse;

use creel_context::recall::{Block, is_recalled};
use creel_context::{Moment, Squeeze, Turn, exact_tokens, split_ledger};
use creel_models::{ModelInfo, Runner, as_sent};
use creel_session::meter::Growth;
use creel_session::text::headline;
use creel_session::{Event, Message, Part, Role, tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::chat::{AgentError, Chat, blocking};
use crate::inbox::due_reset;
use crate::load::{Loaded, tool_tokens};
use crate::notices::notice_events;
use crate::request::Outgoing;
use crate::trouble::Trouble;

pub const LARGEST_LISTED: usize = 10;
const HEADLINE_CHARS: usize = 120;

/// Tokens by kind. They add up to `estimatedTokens`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ContextParts {
    pub system_prompt: u64,
    /// The tools' definitions.
    pub tools: u64,
    pub summary: u64,
    /// The names in use, which follow the summary.
    pub ledger: u64,
    /// Pinned messages that a compaction would have taken out.
    pub pinned: u64,
    pub recalled: u64,
    pub user: u64,
    pub assistant: u64,
    pub tool_calls: u64,
    pub tool_results: u64,
}

/// A stored message, in a line.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct MessageBrief {
    pub message_id: String,
    /// `user`, `assistant` or `toolResult`.
    pub role: String,
    /// Of a tool result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_name: Option<String>,
    pub headline: String,
    pub tokens: u64,
}

pub struct Preview {
    pub system_prompt: String,
    pub messages: Vec<Value>,
    pub tools: Vec<String>,
    pub estimated_tokens: u64,
    pub parts: ContextParts,
    pub threshold: u64,
    pub compacts_first: bool,
    pub reset_due: Option<&'static str>,
    pub largest: Vec<MessageBrief>,
    pub pins: Vec<MessageBrief>,
    pub recalled: Option<Block>,
    pub troubles: Vec<Trouble>,
}

impl MessageBrief {
    fn of(id: &str, message: &Message) -> Self {
        let words = message.parts().find_map(|part| match part {
            Part::Text(text) if !text.trim().is_empty() => Some(headline(text, HEADLINE_CHARS)),
            Part::ToolCall { name, arguments, .. } => Some(headline(&format!("{name} {arguments}"), HEADLINE_CHARS)),
            Part::Image { .. } => Some("A picture".into()),
            _ => None,
        });
        Self {
            message_id: id.into(),
            role: message.0["role"].as_str().unwrap_or("user").into(),
            tool_name: message.0["toolName"].as_str().map(str::to_owned),
            headline: words.unwrap_or_default(),
            tokens: message.tokens(),
        }
    }

    pub fn of_event(id: &str, event: Event) -> Self {
        Self::of(id, &event.into_message().unwrap_or(Message(Value::Null)))
    }
}

impl ContextParts {
    /// `opening` is the estimate for the ledger and the pins in the first message, if that is a checkpoint.
    fn of(sent: &Outgoing, opening: Option<(u64, u64)>) -> Self {
        let mut parts = Self {
            system_prompt: tokens::estimate(&sent.system_prompt),
            tools: tool_tokens(&sent.tools),
            ..Self::default()
        };
        for (at, message) in sent.messages.iter().enumerate() {
            let size = message.tokens();
            match (opening.filter(|_| at == 0), message.role()) {
                (Some((ledger, pinned)), _) => {
                    parts.pinned = pinned.min(size);
                    parts.ledger = ledger.min(size - parts.pinned);
                    parts.summary = size - parts.pinned - parts.ledger;
                }
                (_, Role::User) if is_recalled(message) => parts.recalled += size,
                (_, Role::User) => parts.user += size,
                (_, Role::ToolResult) => parts.tool_results += size,
                (_, Role::Assistant) => {
                    let calls: u64 =
                        message.parts().filter(|part| matches!(part, Part::ToolCall { .. })).map(Part::tokens).sum();
                    parts.tool_calls += calls;
                    parts.assistant += size - calls;
                }
            }
        }
        parts
    }

    /// Each keeps its share, and the largest takes what rounding leaves.
    fn scaled_to(mut self, total: u64) -> Self {
        let Self { system_prompt, tools, summary, ledger, pinned, recalled, user, assistant, tool_calls, tool_results } =
            &mut self;
        let mut all =
            [system_prompt, tools, summary, ledger, pinned, recalled, user, assistant, tool_calls, tool_results];
        let (before, mut left) = (all.iter().map(|part| **part).sum::<u64>().max(1), total);
        for part in &mut all {
            **part = part.saturating_mul(total) / before;
            left -= **part;
        }
        all.into_iter().max_by_key(|part| **part).into_iter().for_each(|largest| *largest += left);
        self
    }
}

impl Chat<'_> {
    /// `budget` limits the messages, and takes the place of the window's limits.
    pub async fn preview(
        &self,
        model: &ModelInfo,
        message: Option<&str>,
        budget: Option<u64>,
    ) -> Result<Preview, AgentError> {
        let (window, mut loaded) = (model.window, self.load(&model.id, model.window).await?);
        let (troubles, planner) = (self.troubles_of(&loaded, window)?, self.planner(window));
        let policy = self.settings.session.reset_policy(self.key, None);
        let reset_due = due_reset(policy, &loaded.row, &loaded.entry, self.clock);
        if let Some(text) = message {
            self.add_pending(&mut loaded, text)?;
        }
        if budget.is_none() {
            self.assemble_preview(&mut loaded, model, None, message.is_some()).await?;
        }
        let compacts_first = budget.is_none() && self.plan(&loaded, window, Moment::BeforeRun).is_some();
        let recalled = match budget {
            Some(budget) => self.squeeze(&mut loaded, budget, message.is_some()).await?,
            None if message.is_some() => self.recall(&mut loaded, window, true).await?,
            None => None,
        };
        if budget.is_some() {
            self.assemble_preview(&mut loaded, model, budget, message.is_some()).await?;
        }

        let Loaded { conversation, pins, ratio, .. } = &loaded;
        let in_model_tokens =
            |brief: MessageBrief| MessageBrief { tokens: (brief.tokens as f64 * ratio) as u64, ..brief };
        let mut stored: Vec<_> = conversation
            .ids
            .iter()
            .zip(&conversation.messages)
            .filter(|(id, message)| !id.is_empty() && !is_recalled(message))
            .collect();
        stored.sort_by_cached_key(|(_, message)| Reverse(message.tokens()));
        let largest = stored
            .into_iter()
            .take(LARGEST_LISTED)
            .map(|(id, message)| in_model_tokens(MessageBrief::of(id, message)))
            .collect();
        let pins = pins.iter().map(|said| MessageBrief::of_event(&said.id, said.event.clone())).collect();
        let summary = conversation.checkpoint.as_ref().map(Event::text);
        let opening = (summary.is_some() || !conversation.pinned.is_empty()).then(|| {
            let pinned = if summary.is_some() { tokens::estimate(&conversation.pinned) } else { u64::MAX };
            (tokens::estimate(split_ledger(&summary.unwrap_or_default()).1), pinned)
        });

        let opening = opening.filter(|_| loaded.assembled.history.is_none());
        let is_unchecked = budget.is_some() || (planner.engine_owns_compaction && loaded.is_engines_to_fit());
        let sent = self.outgoing(loaded, window, if is_unchecked { u64::MAX } else { planner.budget.room() });
        Ok(Preview {
            messages: as_sent(&sent.messages, model),
            tools: sent.tools.iter().map(|tool| tool.name.clone()).collect(),
            parts: ContextParts::of(&sent, opening).scaled_to(sent.measured),
            estimated_tokens: sent.measured,
            system_prompt: sent.system_prompt,
            threshold: planner.budget.threshold(),
            compacts_first,
            reset_due,
            largest,
            pins,
            recalled,
            troubles,
        })
    }

    pub(crate) async fn assemble_preview(
        &self,
        loaded: &mut Loaded,
        model: &ModelInfo,
        budget: Option<u64>,
        has_request: bool,
    ) -> Result<(), AgentError> {
        let is_unanswered = has_request || self.store.read(|reader| reader.is_unanswered(loaded.row.transcript))?;
        loaded.history = loaded.prompt_at().filter(|_| is_unanswered).unwrap_or(loaded.conversation.messages.len());
        let turn = self.turn(Some(model), Runner::EMBEDDED, model.window, loaded.size.measured);
        let room = budget.unwrap_or(loaded.room_for_messages(turn.room));
        self.assemble(loaded, Turn { room, ..turn }).await
    }

    /// Puts the message, and the notices that wait for it, where a turn would store them. They have no ids yet.
    fn add_pending(&self, loaded: &mut Loaded, text: &str) -> Result<(), AgentError> {
        let mut asked = Message::user(text);
        asked.0["timestamp"] = self.clock.now().into();
        let (mut growth, mut plain) = (Growth::after(&Event(Value::Null)), 0);
        for event in notice_events(&loaded.entry).chain([Event(json!({"type": "message", "message": asked}))]) {
            growth.add(&event);
            plain += event.tokens();
            loaded.conversation.ids.push(String::new());
            loaded.conversation.messages.extend(event.into_message());
        }
        let counted = match loaded.reports {
            0 => (plain as f64 * loaded.ratio) as u64,
            _ => self.store.read(|reader| reader.meter(loaded.row.transcript))?.estimate(&growth).max(0) as u64,
        };
        loaded.grow(plain, counted);
        Ok(())
    }

    async fn squeeze(&self, loaded: &mut Loaded, budget: u64, has_request: bool) -> Result<Option<Block>, AgentError> {
        self.start_backlog(loaded);
        let recaller = self.recaller(loaded, true).filter(|_| has_request);
        let (mut conversation, settings) =
            (std::mem::take(&mut loaded.conversation), self.settings.agents.defaults.compaction.clone());
        let squeeze = move || {
            let recall = recaller
                .as_ref()
                .map(|recaller| |conversation: &_, cut, room| recaller.block(conversation, cut, room, &exact_tokens));
            (Squeeze { budget, settings: &settings, has_request }.apply(&mut conversation, recall), conversation)
        };
        let squeezed;
        (squeezed, loaded.conversation) = blocking(squeeze).await?;
        let block = squeezed?.ok_or(AgentError::OverBudget(budget))?;
        let estimated = loaded.fixed + loaded.conversation.tokens();
        if estimated != loaded.size.estimated {
            (loaded.size.estimated, loaded.size.measured) = (estimated, (estimated as f64 * loaded.ratio) as u64);
        }
        block.iter().for_each(|block| loaded.add_recalled(block));
        Ok(block)
    }
}
