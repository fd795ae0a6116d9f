//! Finds, installs and runs OpenClaw's plugins. Each has a Node process of its own, so that what
//! goes wrong in one is that one's alone.

mod callbacks;
mod catalogue;
mod engine;
mod hooks;
mod install;
mod node;
mod options;
mod process;
mod registry;
mod transcript;
mod visit;

use std::sync::Arc;

use async_trait::async_trait;
use creel_config::{ApiKey, Settings};
use creel_models::Model;
use creel_session::{AgentId, SessionKey};
use creel_store::Store;
use serde_json::Value;

pub use catalogue::{Found, Manifest, Origin};
pub use engine::{Quarantine, Selection, Spawned};
pub use hooks::{Interception, PromptChanges};
pub use install::{Staged, link};
pub use node::Node;
pub use options::{OptionFault, check_options};
pub use process::{PluginCommand, Registered};
pub use registry::{Plugin, Plugins};
pub use visit::{Place, Visit};

/// What a plugin does with a subagent of its own.
pub enum SubagentStep {
    Run { message: String, model: Option<String> },
    Messages { limit: Option<u32> },
    Delete,
}

/// What plugins need from the gateway.
#[async_trait]
pub trait Services: Send + Sync {
    fn settings(&self) -> Arc<Settings>;
    /// All that is written in the settings, without secrets.
    fn shared_settings(&self) -> Value;
    /// Of every agent, the default one's first.
    fn workspaces(&self) -> Vec<std::path::PathBuf>;
    fn store(&self, agent: &AgentId) -> Option<Arc<Store>>;
    async fn reveal(&self, key: ApiKey) -> Result<String, String>;
    /// The one named, else the chat's, else the agent's.
    async fn model(
        &self,
        agent: &AgentId,
        chat: Option<&SessionKey>,
        name: Option<&str>,
    ) -> Result<Box<dyn Model>, String>;
    async fn subagent(&self, key: SessionKey, step: SubagentStep) -> Result<Value, String>;
    async fn wait_for_run(&self, run_id: String, timeout_ms: Option<u64>) -> Result<Value, String>;
    /// A plugin has loaded or failed, or an engine has been quarantined.
    fn changed(&self);
}

/// Runs work that waits for the disk.
async fn blocking<T: Send + 'static, E: ToString>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, String> {
    let done = tokio::task::spawn_blocking(move || work().map_err(|error| error.to_string())).await;
    done.map_err(|error| error.to_string())?
}
