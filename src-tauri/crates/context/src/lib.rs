//! Decides what of a chat the model sees. Plan, summarise and commit are separate steps, and the
//! last belongs to the caller: nothing here touches the store.

mod budget;
mod cut;
mod engine;
mod fit;
mod legacy;
mod render;
mod summariser;

pub use budget::Budget;
pub use engine::{Assembled, Checkpoint, CompactRequest, ContextEngine, Conversation, EngineInfo, Keep};
pub use fit::fit;
pub use legacy::Legacy;
