//! Typed settings under OpenClaw's key names, and editing that keeps comments.

mod duration;
mod edit;
mod error;
mod file;
mod model;
pub mod private;
mod secrets;
mod settings;

pub use duration::Retention;
pub use edit::Editor;
pub use error::ConfigError;
pub use file::{SettingsFile, Watch, read_settings, read_text};
pub use model::{ModelConfig, ModelEntry, Provider};
pub use secrets::{ApiKey, KeySource, Secrets};
pub use settings::{Compaction, Maintenance, MaintenanceMode, Obsolete, Settings};
