//! Other agents' programs, as models that a chat can run on. None is started until it is asked.

mod cli;
mod codex;
mod program;
mod projection;

pub use cli::{CliModel, Queues};
pub use codex::{Codex, CodexAccount, CodexModel, CodexThread, CodexThreads, Launch, Route, Servers, ThreadQuery};
pub use program::{Program, locate};
