//! Tells plugins what happens in a chat, and gathers what they want changed. A hook that fails changes nothing,
//! but for one that guards a tool call.

use async_trait::async_trait;
use creel_context::{Leaving, Offer, SummarySource};
use creel_session::text::abridge;
use creel_session::{Message, tokens};
use serde_json::{Value, json};

use crate::process::Process;
use crate::visit::Visit;

const CHANGE_THE_PROMPT: [&str; 2] = ["before_prompt_build", "before_agent_start"];
const READ_THE_CHAT: [&str; 4] = ["before_prompt_build", "before_agent_start", "agent_end", "session_before_compact"];

#[derive(Default)]
pub struct PromptChanges {
    system_prompt: Option<String>,
    /// Before and after the system prompt, then before and after the new message.
    around: [Vec<String>; 4],
}

impl PromptChanges {
    fn add(&mut self, result: &Value) {
        let text = |field: &str| result[field].as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned);
        self.system_prompt = self.system_prompt.take().or(text("systemPrompt"));
        let fields = ["prependSystemContext", "appendSystemContext", "prependContext", "appendContext"];
        self.around.iter_mut().zip(fields).for_each(|(texts, field)| texts.extend(text(field)));
    }

    /// The additions share `room` tokens, so that they cannot crowd out the chat.
    pub fn apply(&self, system_prompt: &mut String, prompt: Option<&mut Message>, room: u64) {
        let sizes: Vec<_> = self.around.iter().flatten().map(|text| tokens::estimate(text)).collect();
        let share = if sizes.iter().sum::<u64>() > room { room / sizes.len() as u64 } else { room };
        let fitted =
            |texts: &Vec<String>| texts.iter().map(|text| abridge(text, share).into()).collect::<Vec<String>>();
        let [before_system, after_system, before, after] = &self.around.each_ref().map(fitted);
        let own = self.system_prompt.as_ref().map(|own| abridge(own, 2 * room).into_owned());
        let own = own.unwrap_or_else(|| std::mem::take(system_prompt));
        *system_prompt = [&before_system[..], &[own], after_system].concat().join("\n\n");
        let Some(Message(prompt)) = prompt.filter(|_| !before.is_empty() || !after.is_empty()) else { return };
        let block = |text: String| json!({"type": "text", "text": text});
        let said = match prompt["content"].take() {
            Value::Array(blocks) => blocks,
            text => vec![block(text.as_str().unwrap_or_default().into())],
        };
        let blocks = |texts: &[String]| texts.iter().cloned().map(block).collect::<Vec<_>>();
        prompt["content"] = [blocks(before), said, blocks(after)].concat().into();
    }
}

pub enum Interception {
    Blocked(String),
    /// To run with these arguments.
    Allowed(Value),
}

fn may_hear(process: &Process, hook: &str) -> bool {
    let rights = &process.entry.hooks;
    process.registered.lock().hooks.iter().any(|own| own == hook)
        && !(CHANGE_THE_PROMPT.contains(&hook) && rights.allow_prompt_injection == Some(false))
        && !(READ_THE_CHAT.contains(&hook) && rights.allow_conversation_access == Some(false))
}

impl Visit {
    pub fn listens_to(&self, hook: &str) -> bool {
        self.processes.iter().any(|process| may_hear(process, hook))
    }

    pub fn may_summarise(&self) -> bool {
        self.settings.agents.defaults.compaction.provider().is_some() || self.listens_to("session_before_compact")
    }

    /// `event` is made only for those who listen.
    pub async fn fire(&self, hook: &str, event: impl Fn() -> Value) -> Vec<Value> {
        self.fire_about(&self.place.session_id, hook, event).await
    }

    async fn fire_about(&self, session_id: &str, hook: &str, event: impl Fn() -> Value) -> Vec<Value> {
        let mut results = Vec::new();
        for process in self.processes.iter().filter(|process| may_hear(process, hook)) {
            let mut params = json!({"name": hook, "context": self.context()});
            (params["event"], params["context"]["sessionId"]) = (event(), session_id.into());
            if let Some(tool) = params["event"].get("toolName").cloned() {
                params["context"]["toolName"] = tool;
            }
            match self.ask::<Vec<Value>>(process, ("hook", hook), params, 1).await {
                Ok(own) => results.extend(own),
                Err(cause) if hook == "before_tool_call" => results.push(json!({"block": true, "blockReason": cause})),
                Err(_) => {}
            }
        }
        results
    }

    /// Asked once in a run.
    pub async fn prompt_changes(&self, history: &[Message], prompt: &str) -> &PromptChanges {
        let ask = || async {
            let mut changes = PromptChanges::default();
            for hook in CHANGE_THE_PROMPT {
                let results = self.fire(hook, || json!({"prompt": prompt, "messages": history})).await;
                results.iter().for_each(|result| changes.add(result));
            }
            changes
        };
        self.prompt_changes.get_or_init(ask).await
    }

    pub async fn before_tool(&self, id: &str, name: &str, arguments: &Value) -> Interception {
        let event = || json!({"toolName": name, "toolCallId": id, "params": arguments});
        let mut arguments = arguments.clone();
        for result in self.fire("before_tool_call", event).await {
            // Creel cannot put a plugin's question to the owner, so the safe answer stands.
            if result["block"] == true || result["requireApproval"].is_object() {
                let reason = result["blockReason"].as_str().unwrap_or("It gave no reason.");
                return Interception::Blocked(format!("A plugin stopped this call. {reason}"));
            }
            if let Some((own, changed)) = arguments.as_object_mut().zip(result["params"].as_object()) {
                own.extend(changed.clone());
            }
        }
        Interception::Allowed(arguments)
    }

    /// `ended` is the session that the chat had before, and why it ended.
    pub async fn session_began(&self, ended: Option<(String, String)>) {
        let (key, id) = (self.place.key.as_str(), &self.place.session_id);
        if let Some((old, reason)) = &ended {
            if matches!(reason.as_str(), "new" | "reset") {
                self.fire_about(old, "before_reset", || json!({"reason": reason})).await;
            }
            self.session_ended(old, reason, Some(id)).await;
        }
        let resumed_from = ended.map(|(old, _)| old);
        self.fire("session_start", || json!({"sessionId": id, "sessionKey": key, "resumedFrom": resumed_from})).await;
    }

    pub async fn session_ended(&self, id: &str, reason: &str, next_id: Option<&str>) {
        let key = self.place.key.as_str();
        let next_key = next_id.map(|_| key);
        let event = || json!({"sessionId": id, "sessionKey": key, "reason": reason, "nextSessionId": next_id, "nextSessionKey": next_key});
        self.fire_about(id, "session_end", event).await;
    }
}

#[async_trait]
impl SummarySource for Visit {
    async fn offer(&self, leaving: &Leaving<'_>) -> Offer {
        let Leaving { messages, earlier_summary, first_kept_id, settings, instructions, tokens_before } = *leaving;
        let earlier = Some(earlier_summary).filter(|summary| !summary.is_empty());
        let wishes: Vec<_> = settings.custom_instructions.as_deref().into_iter().chain(instructions).collect();
        let wishes = Some(wishes.join("\n\n")).filter(|wishes| !wishes.is_empty());
        let event = || {
            let preparation = json!({
                "messagesToSummarize": messages,
                "turnPrefixMessages": [],
                "firstKeptEntryId": first_kept_id,
                "tokensBefore": tokens_before,
                "previousSummary": earlier,
            });
            json!({"preparation": preparation, "customInstructions": wishes})
        };
        let some = |summary: Option<&str>| summary.filter(|summary| !summary.trim().is_empty()).map(str::to_owned);
        for result in self.fire("session_before_compact", event).await {
            if result["cancel"] == true {
                return Offer::Cancel;
            }
            if let Some(summary) = some(result["compaction"]["summary"].as_str()) {
                return Offer::Checkpoint {
                    summary,
                    first_kept_id: some(result["compaction"]["firstKeptEntryId"].as_str()),
                };
            }
        }

        let Some(id) = settings.provider() else { return Offer::None };
        let Some(process) = self.summariser(id) else {
            tracing::warn!("no plugin has the compaction provider {id:?}, so the built-in summariser is used");
            return Offer::None;
        };
        let about_names = json!({"identifierPolicy": settings.identifier_policy, "identifierInstructions": settings.identifier_instructions});
        let params = json!({
            "messages": messages,
            "customInstructions": wishes,
            "summarizationInstructions": about_names,
            "previousSummary": earlier,
        });
        let params = json!({"provider": id, "params": params});
        let summary =
            self.ask::<Value>(process, ("summarize", "summarize"), params, crate::engine::FOR_COMPACTION).await;
        summary.ok().and_then(|summary| some(summary.as_str())).map_or(Offer::None, Offer::Summary)
    }
}
