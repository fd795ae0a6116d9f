//! What a runner that is an agent of its own needs of the chat whose turn it takes.

use std::path::Path;

use async_trait::async_trait;
use serde_json::Value;

/// The blocks of a tool's result, or why it failed.
pub type ToolOutcome = Result<Vec<Value>, String>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Reply,
    /// It is usually withdrawn from the chat, so it must stay out of the chat's thread.
    Heartbeat,
    /// None of it is stored.
    Flush,
}

/// The runner's thread, which holds the chat up to and including one run.
pub struct Bound {
    /// What the runner gave to `bind`.
    pub thread: Value,
    pub run_id: String,
    /// About how much the thread holds.
    pub tokens: u64,
}

pub struct Turn<'a> {
    pub key: &'a str,
    pub purpose: Purpose,
    pub folder: &'a Path,
    /// Whether the runner may use a shell and file tools of its own.
    pub has_shell: bool,
    pub bound: Option<Bound>,
    pub host: Box<dyn TurnHost + 'a>,
}

#[async_trait]
pub trait TurnHost: Send + Sync {
    /// Asks the owner.
    async fn approve(&self, action: &str, cwd: &Path) -> bool;
    /// Runs one of the request's tools.
    async fn use_tool(&self, id: &str, name: &str, arguments: &Value) -> ToolOutcome;
    /// Keeps `thread` with the chat.
    async fn bind(&self, thread: Value);
}
