//! Decides what of a chat the model sees. Plan, summarise and commit are separate steps, and the
//! last belongs to the caller: nothing here writes to the store.

mod audit;
mod budget;
mod checkpoint;
mod cut;
mod engine;
mod fit;
mod identifiers;
mod ledger;
mod legacy;
mod planner;
mod prune;
pub mod recall;
mod render;
mod secrets;
mod squeeze;
mod summariser;

pub use budget::Budget;
pub use checkpoint::sections;
pub use engine::{Assembled, Checkpoint, CompactRequest, ContextEngine, Conversation, EngineInfo, Keep, engine_of};
pub use fit::{cap_tool_results, fit};
pub use ledger::{Ledger, split_ledger};
pub use planner::{Moment, Plan, Planner, Reason, Size};
pub use prune::prune;
pub use squeeze::{Squeeze, exact_tokens};
