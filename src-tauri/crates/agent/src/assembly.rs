//! The engine's say in a request.

use creel_context::recall::is_recalled;
use creel_context::{Turn, cap_tool_results, prune_rebuilt};
use creel_models::{ModelInfo, Runner, Window};
use creel_session::text::abridge;
use creel_session::{Message, Role, tokens};
use serde_json::{Map, Value};

use crate::chat::{AgentError, Chat, Seat, Trigger};
use crate::load::Loaded;

impl Loaded {
    /// Where the message that is being answered stands, unless it has been compacted.
    pub fn prompt_at(&self) -> Option<usize> {
        self.conversation.messages.iter().rposition(|message| message.role() == Role::User && !is_recalled(message))
    }

    /// Whether an engine that owns compaction answers for the size.
    pub fn is_engines_to_fit(&self) -> bool {
        !self.assembled.may_hide_overflow && !self.is_long_turn
    }

    pub fn take_messages(&mut self) -> Vec<Message> {
        let mut conversation = std::mem::take(&mut self.conversation);
        match self.assembled.history.take() {
            Some(history) => history.into_iter().chain(conversation.messages.drain(self.history..)).collect(),
            None => conversation.into_messages(),
        }
    }
}

impl Chat<'_> {
    pub(crate) fn turn<'a>(
        &'a self,
        model: Option<&'a ModelInfo>,
        runner: Runner,
        window: Window,
        measured: u64,
    ) -> Turn<'a> {
        let (budget, is_heartbeat) = (self.planner(window).budget, self.trigger == Trigger::Heartbeat);
        Turn {
            run_id: self.run_id,
            is_heartbeat,
            model,
            runner,
            budget,
            measured,
            room: budget.room(),
            tools: &[],
            memory_prompt: "",
        }
    }

    /// What a turn on `seat` would send now.
    pub(crate) async fn load_turn(&self, seat: &Seat, omitted: &Map<String, Value>) -> Result<Loaded, AgentError> {
        let model = seat.model.info();
        let mut loaded = self.load_omitting(&model.id, seat.window, omitted).await?;
        loaded.history = loaded.prompt_at().unwrap_or(0);
        let room = loaded.room_for_messages(self.planner(seat.window).budget.room());
        let turn = Turn { room, ..self.turn(Some(model), seat.model.runner(), seat.window, loaded.size.measured) };
        self.assemble(&mut loaded, turn).await.map(|()| loaded)
    }

    /// `turn.room` is for all messages. The size then is that of what the engine has made.
    pub(crate) async fn assemble(&self, loaded: &mut Loaded, turn: Turn<'_>) -> Result<(), AgentError> {
        let pending: u64 = loaded.conversation.messages[loaded.history..].iter().map(Message::tokens).sum();
        let (left, least) = (turn.room.saturating_sub(pending), (turn.room / 4).max(1));
        loaded.is_long_turn = left < least;
        let turn = Turn { room: left.max(least), ..turn };
        let assemble = async {
            let (tools, engine) = (&loaded.tools, self.engine());
            let memory_prompt = self.plugins.memory_prompt(tools).await;
            let assembled =
                engine.assemble(&loaded.conversation, loaded.history, &Turn { tools, memory_prompt, ..turn }).await;
            // A plugin's engine puts it in by itself, if it wants to.
            (assembled, if engine.info().is_built_in { memory_prompt } else { "" })
        };
        let (mut assembled, memory_prompt) =
            self.cancel.run_until_cancelled(assemble).await.ok_or(AgentError::Cancelled)?;
        loaded.unassembled = loaded.size;
        if let Some(history) = &mut assembled.history {
            loaded.leave_out_refused(history);
            cap_tool_results(history, turn.budget.window);
            let pruning = &self.settings.agents.defaults.context_pruning;
            prune_rebuilt(history, &loaded.conversation.messages, loaded.history, pruning, turn.budget.window);
            let messages = history.iter().chain(&loaded.conversation.messages[loaded.history..]);
            loaded.size.estimated = loaded.fixed + messages.map(Message::tokens).sum::<u64>();
            loaded.size.measured = (loaded.size.estimated as f64 * loaded.ratio) as u64;
        }
        let limit = Loaded::instructions_limit(Window::or_unknown(Some(turn.budget.window)));
        let addition = assembled.system_prompt_addition.take().unwrap_or_default();
        let (addition, memory_prompt) = (abridge(&addition, limit), abridge(memory_prompt, limit));
        if !addition.is_empty() || !memory_prompt.is_empty() {
            let parts =
                [&*addition, &*loaded.system_prompt, &*memory_prompt].into_iter().filter(|part| !part.is_empty());
            loaded.replace_system_prompt(parts.collect::<Vec<_>>().join("\n\n"));
        }
        loaded.assembled = assembled;
        Ok(())
    }
}

impl Loaded {
    pub fn replace_system_prompt(&mut self, system_prompt: String) {
        let grown = tokens::estimate(&system_prompt).saturating_sub(tokens::estimate(&self.system_prompt));
        (self.system_prompt, self.fixed) = (system_prompt, self.fixed + grown);
        self.grow(grown, (grown as f64 * self.ratio) as u64);
    }
}
