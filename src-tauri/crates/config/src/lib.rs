//! Typed settings under OpenClaw's key names, and editing that keeps comments.

mod channels;
mod compaction;
mod duration;
mod edit;
mod error;
mod file;
mod gateway;
mod mcp;
mod model;
mod nesting;
mod notifications;
mod plugins;
pub mod private;
mod recall;
mod runners;
mod schedules;
mod secrets;
mod session;
mod settings;
mod size;

pub use channels::Hooks;
pub use compaction::{Compaction, CompactionMode, IdentifierPolicy, MemoryFlush, Pruning, PruningMode};
pub use duration::Retention;
pub use edit::{Editor, merged};
pub use error::ConfigError;
pub use file::{SettingsFile, Watch, expand, parse_json5, parse_value, read_settings, read_text};
pub use gateway::Tls;
pub use mcp::{McpEntry, McpServer, McpValue};
pub use model::{ModelConfig, ModelEntry, Provider, Thinking};
pub use nesting::from_json5;
pub use notifications::Notifications;
pub use plugins::{PluginEntry, Plugins};
pub use recall::Recall;
pub use runners::{
    AppServer, CliBackend, CliInput, CliOutput, CodexMode, HomeScope, ImageMode, Runtime, SessionMode,
    SystemPromptWhen, is_openai_address,
};
pub use schedules::Heartbeat;
pub use secrets::{ApiKey, KeySource, Secrets};
pub use session::{Maintenance, MaintenanceMode, Patience, WriteLock};
pub use settings::{AgentDefaults, Obsolete, Settings, WorkspaceAccess};
