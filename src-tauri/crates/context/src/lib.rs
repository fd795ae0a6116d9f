//! Decides what of a chat the model sees. Plan, summarise and commit are separate steps, and the
//! last belongs to the caller: nothing here writes to the store.

mod audit;
mod budget;
mod checkpoint;
mod compaction;
mod conversation;
mod cut;
mod engine;
mod fit;
mod identifiers;
mod ledger;
mod planner;
mod prune;
pub mod recall;
mod render;
mod secrets;
mod squeeze;
mod summariser;

pub use budget::Budget;
pub use checkpoint::sections;
pub use compaction::{Checkpoint, CompactRequest, Keep, Leaving, Offer, SummarySource, summarise};
pub use conversation::Conversation;
pub use engine::{
    Assembled, BUILT_IN_ENGINES, Compacted, ContextEngine, Elsewhere, EngineInfo, Legacy, Turn, built_in_engine,
};
pub use fit::{cap_tool_results, fit};
pub use ledger::{Backlog, Ledger, split_ledger};
pub use planner::{Moment, Plan, Planner, Reason, Size};
pub use prune::{prune, prune_rebuilt};
pub use squeeze::{Squeeze, exact_tokens};
