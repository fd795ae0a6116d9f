//! Keys, entries, events and the tree. Plain data: nothing here does I/O.

mod clock;
mod entry;
mod event;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod json;
mod key;
mod message;
pub mod meter;
mod node;
mod reset;
mod route;
pub mod silent;
pub mod text;
pub mod tokens;
mod tree;
pub mod words;

pub use clock::{Clock, file_time, iso_time, millis_of};
pub use entry::{Entry, NOTICES, OWN_FIELD, PINS};
pub use event::{Event, EventKind, RECALLED, UNDO, file_id, is_device_name, new_id};
pub use key::{AgentId, KeyError, Kind, SessionKey};
pub use message::{Message, Part, Role, StopReason, Usage};
pub use node::{ContextSize, Node, context_size, drop_undone};
pub use reset::ResetPolicy;
pub use route::{DmScope, Routed, Routing, Source, channel_and_id, escaped_id};
pub use tree::{Link, Placed, Tree, id_hash};
