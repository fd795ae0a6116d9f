//! OpenAI's chat completions, which most hosted and local servers speak.

mod request;

use async_trait::async_trait;
use creel_config::ModelConfig;
use creel_session::{StopReason, Usage};
use futures_util::StreamExt;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Response};
use serde_json::Value;
use sse_stream::SseByteStream;

use self::request::Dialect;
use crate::endpoint::{Endpoint, root_cause};
use crate::{Delta, Finish, Model, ModelError, ModelInfo, Request, Window};

const API: &str = "openai-completions";
/// Far above any real reply; it stops a server that never ends.
const MAX_STREAM_BYTES: usize = 256 << 20;

type OnDelta<'a> = dyn for<'d> FnMut(Delta<'d>) + Send + 'a;

pub struct ChatCompletions {
    endpoint: Endpoint,
    info: ModelInfo,
}

impl ChatCompletions {
    pub fn new(endpoint: Endpoint, config: &ModelConfig, window: Window) -> Result<Self, ModelError> {
        let endpoint = match config.api.as_deref() {
            None | Some(API) => endpoint,
            Some("ollama") => endpoint.with_version().unwrap_or(endpoint),
            Some(other) => return Err(ModelError::Api(other.into())),
        };
        let ModelConfig { provider, id, max_output, takes_images, .. } = config.clone();
        Ok(Self { endpoint, info: ModelInfo { api: API, provider, id, window, max_output, takes_images } })
    }

    async fn send(&self, request: &Request<'_>) -> Result<Response, ModelError> {
        let mut dialect = Dialect::default();
        loop {
            let post =
                self.endpoint.request(Method::POST, "chat/completions")?.header(CONTENT_TYPE, "application/json");
            match self.endpoint.send(post.body(request::body(&self.info, request, dialect))).await {
                Err(ModelError::Rejected(why)) if dialect.adapt_to(&why) => {}
                answer => return answer,
            }
        }
    }

    /// Takes one chunk of a stream, or a whole answer from a server that does not stream.
    fn read(&self, json: &str, ending: &mut Ending, on_delta: &mut OnDelta) -> Result<(), ModelError> {
        let chunk: Value = serde_json::from_str(json).map_err(|_| self.endpoint.not_a_model())?;
        if !chunk["error"].is_null() {
            return Err(self.endpoint.refusal(None, json));
        }
        let choice = &chunk["choices"][0];
        let said = choice.get("delta").unwrap_or(&choice["message"]);
        let text = |fields: [&str; 2]| {
            fields.into_iter().find_map(|field| said[field].as_str().filter(|text| !text.is_empty()))
        };
        if let Some(thinking) = text(["reasoning_content", "reasoning"]) {
            on_delta(Delta::Thinking(thinking));
        }
        if let Some(words) = text(["content", "refusal"]) {
            on_delta(Delta::Text(words));
        }
        ending.usage = usage(&chunk["usage"]).or(ending.usage);
        match choice["finish_reason"].as_str() {
            None | Some("") => {}
            Some("length") => ending.stop_reason = Some(StopReason::Length),
            Some(reason @ ("content_filter" | "error")) => {
                return Err(ModelError::BrokeOff(format!("the provider ended it with {reason}")));
            }
            Some(_) => ending.stop_reason = Some(StopReason::Stop),
        }
        Ok(())
    }

    async fn read_stream(
        &self,
        response: Response,
        ending: &mut Ending,
        on_delta: &mut OnDelta<'_>,
    ) -> Result<(), ModelError> {
        let mut received = 0;
        let bytes = response.bytes_stream().take_while(move |chunk| {
            received += chunk.as_ref().map_or(0, |bytes| bytes.len());
            std::future::ready(received <= MAX_STREAM_BYTES)
        });
        let mut events = std::pin::pin!(SseByteStream::new(bytes));
        while let Some(event) = events.next().await {
            let data = match event {
                Ok(event) => event.data.unwrap_or_default(),
                Err(_) if ending.stop_reason.is_some() => break,
                Err(error) => return Err(ModelError::BrokeOff(root_cause(&error))),
            };
            match data.trim() {
                "" => {}
                "[DONE]" => {
                    ending.stop_reason.get_or_insert(StopReason::Stop);
                    break;
                }
                json => self.read(json, ending, on_delta)?,
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Ending {
    stop_reason: Option<StopReason>,
    usage: Option<Usage>,
}

/// Here cached tokens are part of `prompt_tokens`, so they must not be added again.
fn usage(reported: &Value) -> Option<Usage> {
    let prompt = reported["prompt_tokens"].as_u64()?;
    let output = reported["completion_tokens"].as_u64().unwrap_or(0);
    let cache_read = reported["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0).min(prompt);
    Some(Usage {
        input: prompt - cache_read,
        output,
        cache_read,
        cache_write: 0,
        total_tokens: prompt.saturating_add(output),
    })
}

#[async_trait]
impl Model for ChatCompletions {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    async fn stream(
        &self,
        request: Request<'_>,
        on_delta: &mut (dyn for<'d> FnMut(Delta<'d>) + Send),
    ) -> Result<Finish, ModelError> {
        let response = self.send(&request).await?;
        let content_type =
            response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let mut ending = Ending::default();
        if content_type.starts_with("application/json") || content_type.starts_with("text/html") {
            self.read(&self.endpoint.text(response).await?, &mut ending, on_delta)?;
            ending.stop_reason.ok_or_else(|| self.endpoint.not_a_model())?;
        } else {
            self.read_stream(response, &mut ending, on_delta).await?;
        }
        let stop_reason = ending.stop_reason.ok_or(ModelError::BrokeOff("the server closed the connection".into()))?;
        Ok(Finish { stop_reason, usage: ending.usage })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cached_tokens_are_counted_once() {
        let reported =
            json!({"prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 90}});
        assert_eq!(
            usage(&reported),
            Some(Usage { input: 10, output: 5, cache_read: 90, cache_write: 0, total_tokens: 105 })
        );
    }
}
