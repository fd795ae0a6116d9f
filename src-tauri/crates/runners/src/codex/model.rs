use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use creel_config::{ModelConfig, Thinking};
use creel_models::{
    Api, Delta, Finish, Model, ModelError, ModelInfo, OnDelta, Purpose, Request, Runner, ToolOutcome, ToolSpec, Turn,
    Window,
};
use creel_session::StopReason;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::items::{data_url, name_in_codex};
use super::server::{Claim, Server};
use super::terms::{Route, Terms};
use super::turn::OpenTurn;
use super::{Codex, Result, failure};
use crate::program::hide;
use crate::projection::Projected;

/// Where Codex has a shell, its own tools do these jobs.
const REPLACED_TOOLS: [&str; 4] = ["read", "write", "edit", "exec"];
const NEW_INSTRUCTIONS: &str = "These instructions replace the earlier ones from Creel.";

pub struct CodexModel {
    codex: Codex,
    route: Option<Route>,
    info: ModelInfo,
    /// As the settings state it.
    window: Option<u64>,
    /// The chat's turn, between two steps.
    open: Mutex<Option<OpenTurn>>,
    /// By call, for the last step.
    results: Mutex<HashMap<String, ToolOutcome>>,
}

impl CodexModel {
    pub fn new(codex: Codex, route: Option<Route>, config: &ModelConfig, window: Window) -> Self {
        let info = ModelInfo::of(config, Api::Responses, window);
        Self { codex, route, info, window: config.context_window, open: Mutex::default(), results: Mutex::default() }
    }

    async fn terms<'a>(&'a self, server: &Server, turn: Option<&'a Turn<'_>>) -> Result<Terms<'a>> {
        let route = match &self.route {
            Some(route) if !route.is_spare => Some(route),
            _ if server.is_signed_in().await? => None,
            Some(spare) => Some(spare),
            None => return Err(failure(format!("Codex is not signed in. {}", self.codex.how_to_sign_in()))),
        };
        let has_shell = turn.is_some_and(|turn| turn.has_shell);
        let folder = turn.filter(|_| has_shell).map_or(&*self.codex.launch.folder, |turn| turn.folder);
        let settings = &self.codex.launch.settings;
        Ok(Terms { settings, route, model: &self.info.id, window: self.window, folder, has_shell })
    }

    /// `None` if Codex has lost or archived the thread, or another of its clients has it.
    async fn resume(server: &Arc<Server>, thread: &str, mut params: Value) -> Result<Option<Claim>> {
        let claim = server.claim(thread).await;
        (params["threadId"], params["excludeTurns"]) = (thread.into(), true.into());
        let resumed = server.ask("thread/resume", params).await?;
        Ok(resumed.inspect_err(|why| tracing::info!("Codex did not resume {thread}: {why}")).ok().map(|_| claim))
    }

    async fn start_thread(server: &Arc<Server>, mut params: Value, turn: Option<&Turn<'_>>) -> Result<Claim> {
        let chat = turn.filter(|turn| turn.purpose == Purpose::Reply);
        params["ephemeral"] = chat.is_none().into();
        let started = server.call("thread/start", params).await?;
        let id = started["thread"]["id"].as_str().ok_or_else(|| failure("Codex started no thread. Update it."))?;
        if let Some(chat) = chat {
            _ = server.ask("thread/name/set", json!({"threadId": id, "name": format!("Creel: {}", chat.key)})).await?;
        }
        Ok(server.claim(id).await)
    }

    async fn start_turn(&self, request: Request<'_>) -> Result<OpenTurn> {
        let server = self.codex.server().await?;
        let terms = self.terms(&server, request.turn).await?;
        let is_offered = |tool: &&ToolSpec| !(terms.has_shell && REPLACED_TOOLS.contains(&tool.name.as_str()));
        let tools: Value = request.tools.iter().filter(is_offered).map(declared).collect();
        let effort = Some(request.thinking).filter(|&level| level != Thinking::Off).map(Thinking::name);
        // An effort stays with its thread, so only a new thread goes back to Codex's own.
        let fixed = (terms.policy(), terms.has_shell, terms.folder, terms.route.map(|route| &route.base_url));
        let projected = Projected::new(request, json!(["codex", fixed, tools, effort.is_some()]), self.info.window);

        let mut params = terms.params(&server).await?;
        params["developerInstructions"] = request.system_prompt.into();
        let resumed = match projected.resumed() {
            Some((id, text)) => Self::resume(&server, id, params.clone()).await?.map(|claim| (claim, text.to_owned())),
            None => None,
        };
        let environments = if terms.has_shell { Value::Null } else { json!([]) };
        let (claim, text) = match resumed {
            // A resumed thread keeps the instructions that it started with.
            Some((claim, text)) if projected.has_new_instructions() => {
                let content =
                    [json!({"type": "input_text", "text": format!("{NEW_INSTRUCTIONS}\n\n{}", request.system_prompt)})];
                let items = [json!({"type": "message", "role": "developer", "content": content})];
                server.call("thread/inject_items", json!({"threadId": claim.thread, "items": items})).await?;
                (claim, text)
            }
            Some(resumed) => resumed,
            None => {
                (params["dynamicTools"], params["environments"]) = (tools, environments.clone());
                (Self::start_thread(&server, params, request.turn).await?, projected.whole())
            }
        };
        projected.bind(&claim.thread, format!("Codex's threads, in {}", server.greeted_with("codexHome"))).await;
        let images = projected.images().filter(|_| self.info.takes_images);
        let images = images.map(|(kind, data)| json!({"type": "image", "url": data_url(kind, data)}));
        let input: Value = [json!({"type": "text", "text": text})].into_iter().chain(images).collect();
        let params = json!({"input": input, "model": self.info.id, "effort": effort, "environments": environments});
        Ok(OpenTurn::start(claim, "turn/start", params))
    }

    async fn step(&self, request: Request<'_>, on_delta: &mut OnDelta<'_>) -> Result<Finish> {
        // A summary or a flush can come between two steps of the chat's turn.
        let is_chats = request.turn.is_some_and(|turn| turn.purpose != Purpose::Flush);
        let open = is_chats.then(|| self.open.lock().take()).flatten();
        let mut turn = match open {
            Some(open) => open,
            None => self.start_turn(request).await?,
        };
        let step = turn.step(&request, on_delta).await?;
        self.codex.servers.windows.lock().extend(turn.window.map(|tokens| (self.info.id.clone(), tokens)));
        if step.made.is_empty() {
            return Ok(Finish { stop_reason: StopReason::Stop, usage: step.usage });
        }
        for made in step.made {
            on_delta(Delta::Call { id: &made.id, name: &made.name, arguments: &made.arguments, signature: None });
            self.results.lock().insert(made.id, made.outcome);
        }
        *self.open.lock() = Some(turn);
        Ok(Finish { stop_reason: StopReason::ToolUse, usage: step.usage })
    }

    /// Codex quotes a server's refusal, and some servers repeat the key.
    fn without_keys(&self, error: ModelError) -> ModelError {
        let (ModelError::Runner(text), Some(route)) = (&error, &self.route) else { return error };
        let secrets = route.key.iter().chain(route.headers.iter().map(|(_, value)| value));
        failure(secrets.map(String::as_str).fold(text.clone(), hide))
    }
}

fn declared(tool: &ToolSpec) -> Value {
    json!({"type": "function", "name": name_in_codex(&tool.name), "description": tool.description, "inputSchema": tool.parameters})
}

#[async_trait]
impl Model for CodexModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn runner(&self) -> Runner {
        Runner::CODEX
    }

    async fn stream(&self, request: Request<'_>, on_delta: &mut OnDelta<'_>) -> Result<Finish> {
        self.step(request, on_delta).await.map_err(|error| self.without_keys(error))
    }

    fn result_of(&self, call: &str) -> Option<ToolOutcome> {
        Some(self.results.lock().remove(call).unwrap_or(Err("Codex gave no result.".into())))
    }

    async fn compact_thread(&self, turn: &Turn<'_>) -> Result<bool> {
        let compact = async {
            let Some(thread) = turn.bound.as_ref().and_then(|bound| bound.thread["id"].as_str()) else {
                return Ok(false);
            };
            let server = self.codex.server().await?;
            let params = self.terms(&server, Some(turn)).await?.params(&server).await?;
            let Some(claim) = Self::resume(&server, thread, params).await? else { return Ok(false) };
            let mut open = OpenTurn::start(claim, "thread/compact/start", json!({}));
            open.step(&Request::new("", &[]), &mut |_| {}).await.map(|_| true)
        };
        compact.await.map_err(|error| self.without_keys(error))
    }
}
