//! What a plugin may ask of Creel.

use creel_config::Thinking;
use creel_models::{Delta, Request};
use creel_session::{AgentId, Kind, Message, SessionKey};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::process::{Process, Scope};
use crate::{SubagentStep, blocking, transcript};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Completion {
    messages: Vec<Value>,
    system_prompt: Option<String>,
    model: Option<String>,
    max_tokens: Option<f64>,
    reasoning: Option<Value>,
    agent_id: Option<String>,
}

fn mentions(options: &Value, text: &str) -> bool {
    match options {
        Value::Object(fields) => fields.values().any(|field| mentions(field, text)),
        Value::Array(items) => items.iter().any(|item| mentions(item, text)),
        other => other == text,
    }
}

impl Process {
    pub(crate) async fn answer(&self, id: Value, method: &str, params: Value) {
        let scope = self.scope_of(params["during"].as_u64());
        if method == "transcript.read" {
            return self.peer.respond_with(id, self.read_transcript(&params, scope).await);
        }
        let _paused = self.pause();
        let result = match method {
            "llm.complete" => self.complete(params, scope).await,
            "compact.delegate" => delegate(&params, scope).await,
            "subagent.wait" => {
                let run_id = params["runId"].as_str().unwrap_or_default().into();
                self.services.wait_for_run(run_id, params["timeoutMs"].as_u64()).await
            }
            "subagent.run" | "subagent.messages" | "subagent.delete" => self.subagent(method, &params, scope).await,
            _ => Err(format!("Creel has no method {method}.")),
        };
        self.peer.respond(id, result);
    }

    fn agent(&self, named: Option<&str>, scope: &Scope) -> Result<AgentId, String> {
        match (named, &scope.chat) {
            (Some(named), _) => AgentId::parse(named).map_err(|error| error.to_string()),
            (None, Some(chat)) => Ok(chat.agent().clone()),
            (None, None) => Ok(AgentId::from_folder(self.services.settings().agents.default_id())),
        }
    }

    async fn read_transcript(&self, params: &Value, scope: Scope) -> Result<Vec<transcript::Entry>, String> {
        let agent = self.agent(params["agentId"].as_str(), &scope)?;
        let key = params["sessionKey"].as_str().and_then(|key| SessionKey::parse(key, &agent).ok());
        let Some(store) = self.services.store(key.as_ref().map_or(&agent, SessionKey::agent)) else {
            return Ok(Vec::new());
        };
        let session_id = params["sessionId"].as_str().map(str::to_owned);
        blocking(move || {
            store.read(|reader| {
                let transcript = match (&session_id, &key) {
                    (Some(id), _) => reader.transcript_of_session(id)?.map(|transcript| transcript.id),
                    (None, Some(key)) => reader.row(key)?.map(|row| row.transcript),
                    (None, None) => None,
                };
                transcript.map_or(Ok(Vec::new()), |id| transcript::entries(reader, id, scope.fence.as_deref()))
            })
        })
        .await
    }

    async fn subagent(&self, method: &str, params: &Value, scope: Scope) -> Result<Value, String> {
        let text = |field: &str| params[field].as_str().filter(|text| !text.is_empty());
        let key = SessionKey::parse(text("sessionKey").unwrap_or_default(), &self.agent(None, &scope)?).ok();
        let key = key.filter(|key| key.kind() == Kind::Subagent).ok_or("sessionKey must name a subagent's chat.")?;
        let step = match method {
            "subagent.run" => {
                let model =
                    text("model").map(|id| text("provider").map_or(id.into(), |provider| format!("{provider}/{id}")));
                let parts: Vec<_> = ["extraSystemPrompt", "message"].into_iter().filter_map(text).collect();
                SubagentStep::Run { message: parts.join("\n\n"), model: model.filter(|name| self.may_ask(name)) }
            }
            "subagent.messages" => SubagentStep::Messages { limit: params["limit"].as_u64().map(|limit| limit as u32) },
            _ => SubagentStep::Delete,
        };
        self.services.subagent(key, step).await
    }

    /// A model that the owner has named in the plugin's own settings needs no further leave.
    fn may_ask(&self, name: &str) -> bool {
        let (rights, options) = (&self.entry.llm, &self.entry.config);
        let is_named = || mentions(options, name) || name.split_once('/').is_some_and(|(_, id)| mentions(options, id));
        let is_listed = rights.allowed_models.iter().any(|allowed| allowed == "*" || allowed == name);
        rights.allow_model_override.unwrap_or_else(is_named) && (rights.allowed_models.is_empty() || is_listed)
    }

    async fn complete(&self, params: Value, scope: Scope) -> Result<Value, String> {
        let asked: Completion = serde_json::from_value(params).map_err(|error| format!("llm.complete: {error}"))?;
        let agent = self.agent(asked.agent_id.as_deref(), &scope)?;
        let refusal = |what: &str, right: &str| {
            format!("The plugin may not choose {what}. Set plugins.entries.{}.llm.{right} to let it.", self.id)
        };
        let chat = scope.chat.as_ref().filter(|chat| *chat.agent() == agent);
        if chat != scope.chat.as_ref() && !self.entry.llm.allow_agent_id_override {
            return Err(refusal("another agent", "allowAgentIdOverride"));
        }
        let name = asked.model.as_deref().map(str::trim).filter(|name| !name.is_empty());
        let mut model = self.services.model(&agent, chat, name.filter(|name| self.may_ask(name))).await?;
        if let Some(name) = name.filter(|name| !self.may_ask(name)) {
            let is_it =
                |info: &creel_models::ModelInfo| name == info.id || name == format!("{}/{}", info.provider, info.id);
            if !is_it(model.info()) {
                model = self.services.model(&agent, None, None).await?;
            }
            is_it(model.info())
                .then_some(())
                .ok_or_else(|| refusal(&format!("the model {name}"), "allowModelOverride"))?;
        }

        let (system, talk): (Vec<_>, Vec<_>) =
            asked.messages.into_iter().map(Message).partition(|message| message.0["role"] == "system");
        let system: Vec<_> = asked.system_prompt.into_iter().chain(system.iter().map(Message::text)).collect();
        let (system, info) = (system.join("\n\n"), model.info());
        let limit = asked.max_tokens.map(|limit| (limit as u64).clamp(1, info.max_output.unwrap_or(u64::MAX).max(1)));
        let request = Request {
            max_output: limit.or(info.usual_output(info.window)),
            thinking: asked.reasoning.and_then(|level| Thinking::parse(level.as_str()?)).unwrap_or(Thinking::Off),
            ..Request::new(&system, &talk)
        };
        let mut text = String::new();
        let mut on_delta = |delta: Delta| {
            if let Delta::Text(more) = delta {
                text += more
            }
        };
        let usage = model.stream(request, &mut on_delta).await.map_err(|error| error.to_string())?.usage;
        let usage = usage.unwrap_or_default();
        let usage = json!({
            "inputTokens": usage.input,
            "outputTokens": usage.output,
            "cacheReadTokens": usage.cache_read,
            "cacheWriteTokens": usage.cache_write,
            "totalTokens": usage.total_tokens,
        });
        Ok(
            json!({"text": text, "provider": info.provider, "model": info.id, "agentId": agent.as_str(), "usage": usage}),
        )
    }
}

async fn delegate(params: &Value, scope: Scope) -> Result<Value, String> {
    let (sender, result) = oneshot::channel();
    let instructions = params["customInstructions"].as_str().map(str::to_owned);
    scope.delegate.map(|delegate| delegate.send((instructions, sender)));
    let reason = "Compaction can be delegated only during compact, or after a turn.";
    Ok(result.await.unwrap_or_else(|_| json!({"ok": false, "compacted": false, "reason": reason})))
}
