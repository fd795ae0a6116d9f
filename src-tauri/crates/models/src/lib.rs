//! Talking to model servers: wire formats, fixes to the outgoing copy, and error classes.

mod catalogue;
mod chat_completions;
mod endpoint;
mod error;
mod hygiene;
mod probe;

use async_trait::async_trait;
use creel_session::{Message, StopReason, Usage};

pub use catalogue::{Window, catalogue_window};
pub use chat_completions::ChatCompletions;
pub use endpoint::{Endpoint, public_url};
pub use error::ModelError;
pub use probe::{ModelServer, ServedModel, discover, probe};

pub struct Request<'a> {
    pub system_prompt: &'a str,
    pub messages: &'a [Message],
    pub max_output: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub enum Delta<'a> {
    Text(&'a str),
    Thinking(&'a str),
}

/// How a reply ended. Its words came as deltas.
#[derive(Clone, Copy, Debug)]
pub struct Finish {
    pub stop_reason: StopReason,
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug)]
pub struct ModelInfo {
    pub api: &'static str,
    pub provider: String,
    pub id: String,
    pub window: Window,
    pub max_output: Option<u64>,
    pub takes_images: bool,
}

#[async_trait]
pub trait Model: Send + Sync {
    fn info(&self) -> &ModelInfo;

    /// Streams one reply. Dropping the future stops it.
    async fn stream(
        &self,
        request: Request<'_>,
        on_delta: &mut (dyn for<'d> FnMut(Delta<'d>) + Send),
    ) -> Result<Finish, ModelError>;
}
