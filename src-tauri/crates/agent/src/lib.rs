//! One turn of one chat: the model, its tools, and the flush and compaction around them.

mod branch;
mod chat;
mod compaction;
mod draft;
mod flush;
mod inbox;
mod load;
mod mending;
mod notices;
mod request;
mod tools;
mod turn;

pub use chat::{AgentError, Chat, CompactionStage, Host, Pick, Spawn, ToolStage, Trigger, remark};
pub use compaction::CompactionResult;
pub use draft::Draft;
pub use inbox::{Admitted, Arrival, Inbox, Receipt, Renewal, event_id};
pub use notices::{queue_notice, waiting_notices};
pub use tools::{Sender, Workspace};
pub use turn::{Answered, Outcome};

/// An own field of an entry: how many subagents its chat has started since a person last wrote.
pub const SPAWNS: &str = "spawns";
