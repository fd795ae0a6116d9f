//! Decides what of a chat the model sees. Plan, summarise and commit are separate steps, and the
//! last belongs to the caller: nothing here touches the store.

mod audit;
mod budget;
mod checkpoint;
mod cut;
mod engine;
mod fit;
mod identifiers;
mod legacy;
mod planner;
mod prune;
mod render;
mod summariser;

pub use budget::Budget;
pub use checkpoint::sections;
pub use engine::{Assembled, Checkpoint, CompactRequest, ContextEngine, Conversation, EngineInfo, Keep};
pub use fit::{cap_tool_results, fit};
pub use legacy::Legacy;
pub use planner::{Moment, Plan, Planner, Reason, Size};
pub use prune::prune;
