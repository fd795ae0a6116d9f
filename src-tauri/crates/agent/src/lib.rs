//! One turn of one chat: the model, its tools, and the flush and compaction around them.

mod assembly;
mod branch;
mod chat;
mod compaction;
mod draft;
mod flush;
mod hooks;
mod inbox;
mod load;
mod meaning;
mod mending;
mod notices;
mod pins;
mod preview;
mod recalling;
mod request;
mod revision;
mod runner;
mod tools;
mod trouble;
mod turn;

pub use chat::{AgentError, Chat, CompactionStage, Host, Pick, Spawn, ToolStage, Trigger, remark};
pub use compaction::{Compaction, CompactionResult};
pub use creel_embed::FILES as EMBEDDING_FILES;
pub use draft::Draft;
pub use inbox::{Admitted, Arrival, Inbox, Receipt, Renewal, event_id};
pub use load::{LIGHT, tool_tokens};
pub use meaning::Embeddings;
pub use notices::{queue_notice, waiting_notices};
pub use pins::{MAX_PINS, pin_room, pinned, set_pinned};
pub use preview::{ContextParts, LARGEST_LISTED, MessageBrief, Preview};
pub use revision::Proposal;
pub use runner::runners_copy;
pub use tools::{Sender, Toolbox, Toolboxes, Workspace};
pub use trouble::Trouble;
pub use turn::{Answered, Outcome};

/// An own field of an entry: how many subagents its chat has started since a person last wrote.
pub const SPAWNS: &str = "spawns";
