//! Talking to model servers: wire formats, fixes to the outgoing copy, and error classes.

mod answer;
mod as_sent;
mod catalogue;
mod classify;
mod client;
mod dialect;
mod endpoint;
mod error;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod hub;
mod hygiene;
mod overflow;
mod probe;
mod runner;
mod schema;
mod turn;
mod wire;

use std::time::Duration;

use async_trait::async_trait;
use creel_config::{ModelConfig, Thinking};
use creel_session::{Message, StopReason, Usage};
use serde_json::Value;

pub use as_sent::as_sent;
pub use catalogue::{Window, catalogue_window};
pub use client::HttpModel;
pub use endpoint::{Endpoint, http_client, is_loopback, public_url, root_cause};
pub use error::ModelError;
pub use hub::{HubError, download};
pub use overflow::Counts;
pub use probe::{ModelServer, ServedModel, discover, probe};
pub use runner::{Projection, Runner};
pub use schema::own_arguments;
pub use turn::{Bound, Purpose, ToolOutcome, Turn, TurnHost};
pub use wire::Api;

#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub system_prompt: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    pub max_output: Option<u64>,
    pub thinking: Thinking,
    /// How long the server may send nothing. There is no limit on the whole.
    pub silence: Duration,
    pub projection: Option<&'a Projection>,
    /// Absent from a request that stands alone, such as one for a summary.
    pub turn: Option<&'a Turn<'a>>,
}

impl<'a> Request<'a> {
    /// A local model can read a long prompt for minutes before its first word.
    const SILENCE: Duration = Duration::from_secs(600);

    pub fn new(system_prompt: &'a str, messages: &'a [Message]) -> Self {
        Self {
            system_prompt,
            messages,
            tools: &[],
            max_output: None,
            thinking: Thinking::Off,
            silence: Self::SILENCE,
            projection: None,
            turn: None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Delta<'a> {
    Text(&'a str),
    Thinking(&'a str),
    /// Closes the reasoning so far. Its provider takes it back only with this, untouched.
    Signature {
        signature: &'a str,
        is_redacted: bool,
    },
    /// Whether the text is commentary or the final answer. Its provider wants that back.
    Phase(&'a str),
    /// Arguments that are not JSON arrive as a string.
    Call {
        id: &'a str,
        name: &'a str,
        arguments: &'a Value,
        signature: Option<&'a str>,
    },
}

pub type OnDelta<'a> = dyn for<'d> FnMut(Delta<'d>) + Send + 'a;

/// How a reply ended. Its content came as deltas.
#[derive(Clone, Copy, Debug)]
pub struct Finish {
    pub stop_reason: StopReason,
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug)]
pub struct ModelInfo {
    pub api: Api,
    pub provider: String,
    pub id: String,
    pub window: Window,
    pub max_output: Option<u64>,
    pub takes_images: bool,
}

impl ModelInfo {
    pub fn of(config: &ModelConfig, api: Api, window: Window) -> Self {
        let ModelConfig { provider, id, max_output, takes_images, .. } = config.clone();
        Self { api, provider, id, window, max_output, takes_images }
    }

    /// The limit to put on a reply. Only Anthropic's API insists on one.
    pub fn usual_output(&self, window: Window) -> Option<u64> {
        self.max_output.or((self.api == Api::Anthropic).then(|| (window.tokens / 4).min(16_384)))
    }
}

#[async_trait]
pub trait Model: Send + Sync {
    fn info(&self) -> &ModelInfo;

    fn runner(&self) -> Runner {
        Runner::EMBEDDED
    }

    /// Streams one reply. Dropping the future stops it.
    async fn stream(&self, request: Request<'_>, on_delta: &mut OnDelta<'_>) -> Result<Finish, ModelError>;

    /// What came of a call in the last reply, if the runner has already made it.
    fn result_of(&self, _call: &str) -> Option<ToolOutcome> {
        None
    }

    /// Has the runner shorten the thread that the turn is bound to. Returns whether it did.
    async fn compact_thread(&self, _turn: &Turn<'_>) -> Result<bool, ModelError> {
        Ok(false)
    }
}
