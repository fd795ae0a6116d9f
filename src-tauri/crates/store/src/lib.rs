//! One SQLite file per agent. The event log is the truth; paging, meters and search read small
//! derived tables, so their work does not grow with history.

mod agents;
mod append;
mod blocks;
mod context;
mod database;
mod error;
mod health;
mod history;
mod loader;
mod nodes;
mod origins;
mod outline;
mod queued;
mod rows;
mod salvage;
mod search;
mod transcripts;
mod write_queue;

pub use agents::Stores;
pub use context::Context;
pub use database::{Reader, Store, Writer};
pub use error::{Result, StoreError};
pub use health::{Condition, Sizes};
pub use history::{Cursor, HistoryRow, Page};
pub use loader::{Held, Loaded, Loader, TranscriptLoad};
pub use nodes::PlacedNode;
pub use origins::{RowOrigin, TranscriptOrigin};
pub use outline::Outline;
pub use rows::{Listing, Row, RowFilter};
pub use salvage::Salvaged;
pub use search::{Hit, SearchRequest, SnippetPart, fold};
pub use transcripts::{Ending, Transcript, TranscriptId, Whereabouts};
pub use write_queue::Pending;
