//! Keys, entries, events and the tree. Plain data: nothing here does I/O.

mod clock;
mod entry;
mod event;
mod key;
mod message;
mod node;
pub mod silent;
pub mod text;
pub mod tokens;
mod tree;

pub use clock::{Clock, iso_time};
pub use entry::Entry;
pub use event::{Event, EventKind, new_id};
pub use key::{AgentId, KeyError, Kind, SessionKey};
pub use message::{Message, Part, Role, StopReason, Usage};
pub use node::{ContextSize, Node, context_size};
pub use tree::{Link, Placed, Tree, id_hash};
