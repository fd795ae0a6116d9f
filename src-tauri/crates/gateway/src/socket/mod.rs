//! OpenClaw's WebSocket protocol, version 4: JSON text frames, after a challenge and a `connect`.

mod client;
pub(crate) mod device;
mod frames;
mod http;
mod peer;
mod server;

pub(crate) use client::Client;
pub(crate) use server::{bind, serve};

pub(crate) const PROTOCOL: u32 = 4;
const MAX_FRAME_BYTES: usize = 25 << 20;
