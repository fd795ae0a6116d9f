//! Child processes, and JSON-RPC over their pipes.

mod group;
mod peer;

pub use group::Group;
pub use peer::{Call, Incoming, Peer, RpcError};
