//! What the plugins are to one run on one chat.

use std::path::PathBuf;
use std::sync::Arc;

use creel_config::Settings;
use creel_context::{ContextEngine, built_in_engine};
use creel_models::ToolSpec;
use creel_session::SessionKey;
use creel_store::Store;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::engine::PluginEngine;
use crate::hooks::PromptChanges;
use crate::process::{PluginCommand, Process, Scope};
use crate::registry::{Plugin, Plugins};

/// A tool or a command may take this many times the usual limit.
const FOR_WORK: u32 = 15;

#[derive(Clone)]
pub struct Place {
    pub store: Arc<Store>,
    pub key: SessionKey,
    pub session_id: String,
    pub workspace: PathBuf,
    /// Only the owner writes in it.
    pub is_owners: bool,
    /// `user`, `heartbeat` or `cron`.
    pub trigger: &'static str,
}

pub struct Visit {
    pub(crate) place: Place,
    pub(crate) settings: Arc<Settings>,
    pub(crate) agent_dir: PathBuf,
    pub(crate) processes: Vec<Arc<Process>>,
    pub(crate) plugin_engine: Option<PluginEngine>,
    pub(crate) prompt_changes: OnceCell<PromptChanges>,
    memory: Option<Arc<Process>>,
    memory_prompt: OnceCell<String>,
}

impl Plugins {
    /// With the built-in engines alone.
    pub fn visit_alone(&self, place: Place, settings: Arc<Settings>) -> Visit {
        let (agent_dir, (processes, plugin_engine, prompt_changes, memory, memory_prompt)) =
            (self.agent_dir(&place.key), Default::default());
        Visit { place, settings, agent_dir, processes, plugin_engine, prompt_changes, memory, memory_prompt }
    }

    /// Waits for plugins that are still loading.
    pub async fn visit(&self, place: Place, settings: Arc<Settings>) -> Visit {
        let (mut visit, running) = (self.visit_alone(place, settings), self.loaded().await);
        for plugin in &running {
            let Ok(process) = plugin.loaded().await else { continue };
            if process.ending().is_none() && visit.admits(plugin) {
                visit.memory = visit.memory.take().or(visit.is_memory(plugin).then(|| process.clone()));
                visit.processes.push(process);
            }
        }
        visit.plugin_engine = PluginEngine::open(self, &running, &visit).await;
        visit
    }

    /// With the id of each one's plugin.
    pub async fn commands(&self) -> Vec<(String, PluginCommand)> {
        let mut all = Vec::new();
        for plugin in self.running() {
            all.extend(plugin.provides().await.commands.into_iter().map(|command| (plugin.id().to_owned(), command)));
        }
        all
    }
}

#[derive(Deserialize)]
struct OfferedTool {
    name: String,
    #[serde(default)]
    description: Option<String>,
    #[serde(default)]
    parameters: Value,
}

impl Visit {
    pub fn engine(&self) -> &dyn ContextEngine {
        self.plugin_engine.as_ref().map_or_else(|| built_in_engine(&self.settings), |engine| engine as _)
    }

    fn is_memory(&self, plugin: &Plugin) -> bool {
        self.settings.plugins.slots.memory.as_deref() == Some(plugin.id())
    }

    /// What the memory plugin remembers is the owner's, and others must neither read it nor add to it.
    pub(crate) fn admits(&self, plugin: &Plugin) -> bool {
        self.place.is_owners || !self.is_memory(plugin)
    }

    pub fn has_plugins(&self) -> bool {
        !self.processes.is_empty()
    }

    pub(crate) fn context(&self) -> Value {
        let Place { key, session_id, workspace, is_owners, trigger, .. } = &self.place;
        json!({
            "agentId": key.agent().as_str(),
            "sessionKey": key.as_str(),
            "sessionId": session_id,
            "agentDir": self.agent_dir,
            "workspaceDir": workspace,
            "trigger": trigger,
            "senderIsOwner": is_owners,
        })
    }

    /// `share` times the usual limit.
    pub(crate) async fn ask<T: DeserializeOwned>(
        &self,
        process: &Process,
        (method, operation): (&str, &str),
        params: Value,
        share: u32,
    ) -> Result<T, String> {
        let scope = Scope { chat: Some(self.place.key.clone()), ..Scope::default() };
        let answer = process.call(method, operation, &params, share * process.usual_limit(), scope).await;
        answer.map_err(|cause| format!("The plugin {} failed in {operation}: {cause}", process.id)).inspect_err(
            |cause| {
                tracing::warn!(key = %self.place.key, "{}", cause.escape_debug());
            },
        )
    }

    fn first_with(&self, has: impl Fn(&crate::Registered) -> bool) -> Option<&Process> {
        self.processes.iter().map(|process| &**process).find(|process| has(&process.registered.lock()))
    }

    /// With the id of each one's plugin, and its schema as the plugin wrote it.
    pub async fn tools(&self) -> Vec<(String, ToolSpec)> {
        let mut all = Vec::new();
        for process in &self.processes {
            let params = json!({"context": self.context()});
            let offered: Vec<OfferedTool> =
                self.ask(process, ("tools.list", "listing tools"), params, 1).await.unwrap_or_default();
            all.extend(offered.into_iter().map(|OfferedTool { name, description, parameters }| {
                (process.id.clone(), ToolSpec { name, description: description.unwrap_or_default(), parameters })
            }));
        }
        all
    }

    pub async fn call_tool(&self, plugin: &str, name: &str, id: &str, arguments: Value) -> Result<Vec<Value>, String> {
        let process = self.processes.iter().find(|process| process.id == plugin).ok_or("The plugin is gone.")?;
        let params = json!({"name": name, "toolCallId": id, "arguments": arguments, "context": self.context()});
        let result: Value = self.ask(process, ("tool.call", name), params, FOR_WORK).await?;
        let blocks = creel_session::Message(result.clone()).parts().filter_map(block_of).collect::<Vec<_>>();
        match result["isError"] == true {
            true => Err(creel_session::Message(result).text()),
            false if blocks.is_empty() => Ok(vec![json!({"type": "text", "text": result.to_string()})]),
            false => Ok(blocks),
        }
    }

    /// The reply, or what went wrong.
    pub async fn run_command(&self, name: &str, argument: &str) -> String {
        let has_it = |own: &crate::Registered| own.commands.iter().any(|command| command.name == name);
        let Some(process) = self.first_with(has_it) else {
            return format!("The plugin that has /{name} does not run in this chat. `creel plugins list` says why.");
        };
        let mut context = self.context();
        context["args"] = Some(argument).filter(|argument| !argument.is_empty()).into();
        context["commandBody"] = format!("/{name} {argument}").trim_end().into();
        (context["channel"], context["isAuthorizedSender"]) = ("webchat".into(), true.into());
        let params = json!({"name": name, "context": context});
        let reply = self.ask::<Value>(process, ("command.run", name), params, FOR_WORK).await;
        reply.map_or_else(|cause| cause, |reply| reply["text"].as_str().unwrap_or("Done.").into())
    }

    pub(crate) fn summariser(&self, id: &str) -> Option<&Process> {
        self.first_with(|own| own.compaction_providers.iter().any(|provider| provider.id == id))
    }

    /// The memory slot's plugin searches in Creel's place, if it can.
    pub fn memory_has_tool(&self, name: &str) -> bool {
        self.memory.as_ref().is_some_and(|process| process.registered.lock().tools.iter().any(|own| own == name))
    }

    /// What the memory slot's plugin adds to the system prompt.
    pub async fn memory_prompt(&self, tools: &[ToolSpec]) -> &str {
        let Some(process) = self.memory.as_ref().filter(|process| process.registered.lock().memory) else { return "" };
        let ask = || async {
            let params = json!({"availableTools": tools.iter().map(|tool| &tool.name).collect::<Vec<_>>()});
            let lines: Vec<String> =
                self.ask(process, ("memory.prompt", "its memory prompt"), params, 1).await.unwrap_or_default();
            lines.join("\n").trim().to_owned()
        };
        self.memory_prompt.get_or_init(ask).await
    }
}

fn block_of(part: creel_session::Part) -> Option<Value> {
    match part {
        creel_session::Part::Text(text) => Some(json!({"type": "text", "text": text})),
        creel_session::Part::Image { mime_type, data } => {
            Some(json!({"type": "image", "mimeType": mime_type, "data": data}))
        }
        _ => None,
    }
}
