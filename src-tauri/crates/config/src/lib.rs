//! Typed settings under OpenClaw's key names, and editing that keeps comments.

mod compaction;
mod duration;
mod edit;
mod error;
mod file;
mod model;
pub mod private;
mod secrets;
mod settings;
mod size;

pub use compaction::{Compaction, CompactionMode, IdentifierPolicy, MemoryFlush, Pruning, PruningMode};
pub use duration::Retention;
pub use edit::Editor;
pub use error::ConfigError;
pub use file::{SettingsFile, Watch, expand, read_settings, read_text};
pub use model::{ModelConfig, ModelEntry, Provider, Thinking};
pub use secrets::{ApiKey, KeySource, Secrets};
pub use settings::{AgentDefaults, Maintenance, MaintenanceMode, Obsolete, Settings, WorkspaceAccess};
