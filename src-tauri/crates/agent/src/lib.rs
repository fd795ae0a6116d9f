//! One turn of one chat, and the compaction around it.

mod chat;
mod compaction;
mod draft;
mod inbox;
mod turn;

pub use chat::{AgentError, Chat, CompactionStage, Observer};
pub use compaction::{CompactionResult, Trigger};
pub use draft::Draft;
pub use inbox::{Inbox, Receipt};
pub use turn::{Answered, Outcome};
