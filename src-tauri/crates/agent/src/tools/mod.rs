//! What the model can do besides talk. A tool's failure is a result for the model, never the turn's.

mod files;
mod history;
mod memory;
mod shell;
mod toolbox;
mod workspace;

use creel_models::{ToolSpec, Window};
use creel_session::Message;
use creel_store::SAVED_NOTE;
use serde_json::{Value, json};

pub use self::toolbox::{Toolbox, Toolboxes};
pub use self::workspace::{Sender, Workspace};
use crate::chat::{Chat, Spawn, blocking};
use crate::load::tool_tokens;

/// The text for the model, either way.
type ToolResult<T = String> = Result<T, String>;

/// OpenAI refuses a request with more.
const MAX_TOOLS: usize = 128;
const STOPPED: &str = "The user stopped the turn before this call finished.";

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub arguments: &'a Value,
}

impl<'a> Call<'a> {
    pub fn of(block: &'a Value) -> Self {
        let text = |field| block[field].as_str().unwrap_or_default();
        Self { id: text("id"), name: text("name"), arguments: &block["arguments"] }
    }

    pub fn result(self, result: ToolResult<Vec<Value>>, now: i64) -> Message {
        let (is_error, content) = (result.is_err(), result.unwrap_or_else(blocks));
        Message(
            json!({"role": "toolResult", "toolCallId": self.id, "toolName": self.name, "content": content, "isError": is_error, "timestamp": now}),
        )
    }
}

fn blocks(text: String) -> Vec<Value> {
    vec![json!({"type": "text", "text": text})]
}

/// The first of `names` that was given. Models bring other spellings from other programs.
fn text<'a>(arguments: &'a Value, names: &[&str]) -> ToolResult<&'a str> {
    names.iter().find_map(|name| arguments[name].as_str()).ok_or_else(|| match arguments.is_object() {
        true => format!("The argument {} is missing, or is not text.", names[0]),
        false => "The arguments are not a JSON object; they may have been cut off.".into(),
    })
}

impl Chat<'_> {
    fn own_tools(&self) -> Vec<ToolSpec> {
        let mut tools = self.workspace.tools(self.engine().info().recalls);
        tools.retain(|tool| tool.name != "memory_search" || !self.plugins.memory_has_tool(&tool.name));
        tools
    }

    pub(crate) async fn tools(&self) -> Vec<ToolSpec> {
        let mut tools = self.own_tools();
        if self.workspace.is_owners() {
            self.cancel.run_until_cancelled(self.toolboxes.add_to(&mut tools)).await;
        }
        tools
    }

    /// Leaves out the toolboxes' tools that no request could carry, and returns what to tell the model.
    pub(crate) fn fit_tools(&self, tools: &mut Vec<ToolSpec>, window: Window) -> Option<String> {
        let (all, mut room) = (tools.len(), window.tokens / 3);
        let others = tools.split_off(self.own_tools().len().min(all));
        let fits = |tool: &ToolSpec| {
            room.checked_sub(tool_tokens(std::slice::from_ref(tool))).map(|left| room = left).is_some()
        };
        tools.extend(others.into_iter().filter(fits));
        tools.truncate(MAX_TOOLS);
        (tools.len() < all).then(|| {
            let left_out = all - tools.len();
            format!("\n\n{left_out} more tools did not fit. If one is missed, the user can make room by switching others off in Plugins.")
        })
    }

    pub(crate) async fn use_tool(&self, call: Call<'_>) -> ToolResult<Vec<Value>> {
        let offered: Vec<_> = self.tools().await.into_iter().map(|tool| tool.name).collect();
        if self.cancel.is_cancelled() {
            return Err(STOPPED.into());
        }
        if self.own_tools().iter().any(|tool| tool.name == call.name) {
            return self.use_own_tool(call).await.map(blocks);
        }
        if offered.iter().any(|name| name == call.name)
            && let Some(toolbox) = self.toolboxes.holding(call.name).await
        {
            let result = self.cancel.run_until_cancelled(toolbox.call(call.id, call.name, call.arguments)).await;
            return result.ok_or(STOPPED)?;
        }
        Err(format!("There is no tool {} in this chat. Its tools are: {}.", call.name, offered.join(", ")))
    }

    async fn use_own_tool(&self, call: Call<'_>) -> ToolResult {
        match call.name {
            "exec" => return self.cancel.run_until_cancelled(self.exec(call.arguments)).await.ok_or(STOPPED)?,
            "history_search" | "history_fetch" => return self.read_history(call).await,
            "sessions_spawn" => return self.spawn(call.arguments).await,
            _ => {}
        }
        let (workspace, name, arguments, today) =
            (self.workspace.clone(), call.name.to_owned(), call.arguments.clone(), self.clock.today());
        let run = move || {
            let mut saved = None;
            let result = match name.as_str() {
                "read" => files::read(&workspace, &arguments),
                "write" => files::write(&workspace, &arguments, &mut saved),
                "edit" => files::edit(&workspace, &arguments),
                "memory_append" => text(&arguments, &["text", "content", "note"])
                    .and_then(|note| memory::append(&workspace, &today, note, &mut saved)),
                _ => text(&arguments, &["query"]).and_then(|query| memory::search(&workspace, query)),
            };
            (result, saved)
        };
        let (result, saved) = tokio::task::spawn_blocking(run).await.map_err(|error| error.to_string())?;
        if let Some(mut note) = saved {
            note["workspace"] = self.workspace.root().to_string_lossy().into();
            // So that deleting the chat for good can take its notes too.
            let record = json!({"customType": SAVED_NOTE, "data": note});
            self.append("custom", record, |_| {}).await.map_err(|error| error.to_string())?;
        }
        result
    }

    async fn read_history(&self, Call { name, arguments, .. }: Call<'_>) -> ToolResult {
        let (store, key, clock) = (self.store.clone(), self.key.clone(), self.clock.clone());
        let (searches, arguments) = (name == "history_search", arguments.clone());
        let read = move || match searches {
            true => history::search(&store, &key, &clock, text(&arguments, &["query"])?),
            false => history::fetch(
                &store,
                &key,
                text(&arguments, &["id"])?,
                arguments["offset"].as_u64().unwrap_or(0) as usize,
            ),
        };
        blocking(read).await.map_err(|error| error.to_string())?
    }

    async fn spawn(&self, arguments: &Value) -> ToolResult {
        let optional = |name: &str| arguments[name].as_str().filter(|value| !value.trim().is_empty());
        let forks = match optional("context") {
            None | Some("isolated") => false,
            Some("fork") => true,
            Some(_) => return Err("context is either isolated or fork.".into()),
        };
        self.host
            .spawn(Spawn {
                task: text(arguments, &["task"])?,
                label: optional("label"),
                model: optional("model"),
                forks,
                is_light: arguments["lightContext"] == true && !forks,
            })
            .await
    }

    /// Nobody is watching, so nothing may change but the day's notes, whatever file the model names.
    pub(crate) async fn use_tool_in_flush(&self, call: Call<'_>) -> ToolResult<Vec<Value>> {
        match call.name {
            "write" => self.use_tool(Call { name: "memory_append", ..call }).await,
            "read" | "memory_append" | "memory_search" | "history_search" | "history_fetch" => {
                self.use_tool(call).await
            }
            _ => Err("Only memory_append can change anything now.".into()),
        }
    }

    async fn exec(&self, arguments: &Value) -> ToolResult {
        let command = text(arguments, &["command"])?;
        self.workspace.open()?;
        if !self.host.approve(command, self.workspace.root()).await {
            return Err("The owner did not approve this command, so it was not run.".into());
        }
        shell::run(command, self.workspace.root(), arguments["timeout"].as_u64(), &self.settings.key_variables()).await
    }
}
