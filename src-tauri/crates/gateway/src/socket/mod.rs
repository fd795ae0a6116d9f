//! The gateway's one port: OpenClaw's WebSocket protocol, version 4, and what it serves over HTTP.

mod admission;
mod client;
pub(crate) mod device;
mod echoes;
mod feed;
mod frames;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod http;
mod listener;
mod openai;
mod pages;
mod peer;
pub(crate) mod scopes;
mod seats;
mod server;
pub(crate) mod tls;

pub(crate) use client::{Challenge, Client, Greeted, NotGreeted, Stream, introduction, read_error, subscribe_to};
pub(crate) use listener::Listener;
pub use pages::serve_pages;
pub(crate) use server::serve;

pub(crate) const PROTOCOL: u32 = 4;
const MAX_FRAME_BYTES: usize = 25 << 20;
