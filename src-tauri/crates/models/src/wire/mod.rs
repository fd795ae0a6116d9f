//! One file for each API: how a request is written, and how its answer is read.

mod anthropic;
mod chat;
mod gemini;
mod responses;
#[cfg(test)]
mod validity;

use std::collections::BTreeMap;

use creel_config::Thinking;
use creel_session::{Part, StopReason, Usage};
use serde_json::Value;
use tokio::time::Instant;

use crate::dialect::Dialect;
use crate::hygiene::Call;
use crate::{Delta, Finish, ModelError, ModelInfo, OnDelta, Request};

/// Starts the id of a call to which its provider gave none.
pub(crate) const MADE_UP_ID: &str = "creel_";
/// Several times what any model can write at once.
const MAX_REPLY_BYTES: usize = 4 << 20;
const MAX_CALLS: usize = 1000;
const IMAGE_LEFT_OUT: &str = "[An image, which this model is not shown.]";
const PICTURE_FOLLOWS: &str = "[A picture, which follows the results.]";
const PICTURES_OF_TOOLS: &str = "[The pictures that the tools returned.]";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

impl Api {
    const ALL: [Self; 4] = [Self::Chat, Self::Responses, Self::Anthropic, Self::Gemini];

    pub fn parse(name: Option<&str>) -> Result<Self, ModelError> {
        let Some(name) = name.filter(|name| *name != "ollama") else { return Ok(Self::Chat) };
        Self::ALL.into_iter().find(|api| api.name() == name).ok_or_else(|| ModelError::Api(name.into()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "openai-completions",
            Self::Responses => "openai-responses",
            Self::Anthropic => "anthropic-messages",
            Self::Gemini => "google-generative-ai",
        }
    }

    /// The path and the body. In each body the messages come after all that stays the same, and
    /// what may change from turn to turn comes last.
    pub(crate) fn request(self, model: &ModelInfo, request: &Request, dialect: Dialect) -> (String, Value) {
        match self {
            Self::Chat => ("chat/completions".into(), chat::body(model, request, dialect)),
            Self::Responses => ("responses".into(), responses::body(model, request, dialect)),
            Self::Anthropic => ("messages".into(), anthropic::body(model, request, dialect)),
            Self::Gemini => (gemini::path(model), gemini::body(model, request)),
        }
    }

    /// Takes one event of a stream, or a whole answer. The error is why the provider gave up.
    pub(crate) fn read(self, json: &Value, reply: &mut Reply) -> Result<(), String> {
        match self {
            Self::Chat => chat::read(json, reply),
            Self::Responses => responses::read(json, reply),
            Self::Anthropic => anthropic::read(json, reply),
            Self::Gemini => gemini::read(json, reply),
        }
    }
}

/// A tool call whose pieces are still arriving.
#[derive(Default)]
struct OpenCall {
    id: String,
    name: String,
    arguments: String,
    signature: Option<String>,
}

/// A reply while it is being read.
pub(crate) struct Reply<'a, 'b> {
    on_delta: &'a mut OnDelta<'b>,
    calls: BTreeMap<u64, OpenCall>,
    usage: Option<Usage>,
    bytes_passed_on: usize,
    has_text: bool,
    reasons_in_field: bool,
    pub has_content: bool,
    /// When the model last added anything. Keep-alives do not count.
    pub grew_at: Instant,
    pub stop_reason: Option<StopReason>,
    /// Nothing more will come.
    pub is_done: bool,
}

impl<'a, 'b> Reply<'a, 'b> {
    pub fn new(on_delta: &'a mut OnDelta<'b>) -> Self {
        Self {
            on_delta,
            calls: BTreeMap::new(),
            usage: None,
            bytes_passed_on: 0,
            has_text: false,
            reasons_in_field: false,
            has_content: false,
            grew_at: Instant::now(),
            stop_reason: None,
            is_done: false,
        }
    }

    fn text(&mut self, text: &Value) {
        if let Some(text) = filled(text) {
            (self.has_text, self.has_content, self.grew_at) = (true, true, Instant::now());
            self.bytes_passed_on += text.len();
            (self.on_delta)(Delta::Text(text));
        }
    }

    fn thinking(&mut self, text: &Value) {
        if let Some(text) = filled(text) {
            self.grew_at = Instant::now();
            self.bytes_passed_on += text.len();
            (self.on_delta)(Delta::Thinking(text));
        }
    }

    fn sign(&mut self, signature: Option<&str>, is_redacted: bool) {
        self.bytes_passed_on += signature.map_or(0, str::len);
        signature.into_iter().for_each(|signature| (self.on_delta)(Delta::Signature { signature, is_redacted }));
    }

    fn call(&mut self, index: u64) -> &mut OpenCall {
        (self.has_content, self.grew_at) = (true, Instant::now());
        self.calls.entry(index).or_default()
    }

    fn next_call(&mut self) -> &mut OpenCall {
        self.call(self.calls.keys().last().map_or(0, |last| last.saturating_add(1)))
    }

    pub fn is_endless(&self) -> bool {
        let in_calls: usize = self.calls.values().map(|call| call.arguments.len()).sum();
        self.calls.len() > MAX_CALLS || self.bytes_passed_on + in_calls > MAX_REPLY_BYTES
    }

    /// Calls are passed on only now, so that a reply that breaks off leaves none to run.
    pub fn finish(self, stop_reason: StopReason) -> Finish {
        let calls: Vec<_> = self.calls.into_values().filter(|call| !call.name.is_empty()).collect();
        for call in &calls {
            let arguments = match call.arguments.trim() {
                "" | "null" => Value::Object(Default::default()),
                json => creel_session::json::parse(json).unwrap_or_else(|_| json.into()),
            };
            let id = if call.id.is_empty() {
                format!("{MADE_UP_ID}{}", &creel_session::new_id()[..8])
            } else {
                call.id.clone()
            };
            (self.on_delta)(Delta::Call {
                id: &id,
                name: &call.name,
                arguments: &arguments,
                signature: call.signature.as_deref(),
            });
        }
        let stop_reason =
            if stop_reason == StopReason::Stop && !calls.is_empty() { StopReason::ToolUse } else { stop_reason };
        Finish { stop_reason, usage: self.usage }
    }
}

fn filled(text: &Value) -> Option<&str> {
    text.as_str().filter(|text| !text.is_empty())
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// For providers whose prompt count includes the cached tokens, which must not be added again.
fn usage_with_cache_inside(prompt: &Value, cached: &Value, output: u64) -> Option<Usage> {
    let prompt = prompt.as_u64()?;
    let cache_read = cached.as_u64().unwrap_or(0).min(prompt);
    Some(Usage {
        input: prompt - cache_read,
        output,
        cache_read,
        cache_write: 0,
        total_tokens: prompt.saturating_add(output),
    })
}

fn text_of<'a>(part: &Part<'a>) -> &'a str {
    if let Part::Text(text) = part { text } else { IMAGE_LEFT_OUT }
}

pub(crate) fn joined(parts: &[Part]) -> String {
    parts.iter().map(text_of).collect::<Vec<_>>().join("\n\n")
}

/// For APIs whose tool results are text alone. `result_pictures` has the rest.
fn result_text(result: &[Part], model: &ModelInfo) -> String {
    let announced = |part| {
        if model.takes_images && matches!(part, Part::Image { .. }) { Part::Text(PICTURE_FOLLOWS) } else { part }
    };
    joined(&result.iter().copied().map(announced).collect::<Vec<_>>())
}

/// The pictures that `calls` returned, to be sent as the user's right after the results.
fn result_pictures<'a>(calls: &[Call<'a>], model: &ModelInfo) -> Vec<Part<'a>> {
    let parts = calls.iter().flat_map(|call| call.result.iter().copied());
    let pictures: Vec<_> = parts.filter(|part| model.takes_images && matches!(part, Part::Image { .. })).collect();
    (!pictures.is_empty()).then_some(Part::Text(PICTURES_OF_TOOLS)).into_iter().chain(pictures).collect()
}

/// Each part as `text` or `image` writes it.
fn blocks(
    parts: &[Part],
    model: &ModelInfo,
    text: impl Fn(&str) -> Value,
    image: impl Fn(&str, &str) -> Value,
) -> Vec<Value> {
    let block = |part: &Part| match part {
        Part::Image { mime_type, data } if model.takes_images => image(mime_type, data),
        _ => text(text_of(part)),
    };
    parts.iter().map(block).collect()
}

/// Builds an object without copying its values, as `json!` would.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::from_iter(fields)
}

/// For APIs that count reasoning in tokens.
fn thinking_budget(thinking: Thinking) -> u64 {
    [0, 1024, 2048, 8192, 16_384, 24_576][thinking as usize]
}
