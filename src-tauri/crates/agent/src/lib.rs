//! One turn of one chat: the model, its tools, and the flush and compaction around them.

mod chat;
mod compaction;
mod draft;
mod flush;
mod inbox;
mod load;
mod mending;
mod request;
mod tools;
mod turn;

pub use chat::{AgentError, Chat, CompactionStage, Host, Pick, ToolStage};
pub use compaction::CompactionResult;
pub use draft::Draft;
pub use inbox::{Inbox, Receipt};
pub use tools::Workspace;
pub use turn::{Answered, Outcome};
