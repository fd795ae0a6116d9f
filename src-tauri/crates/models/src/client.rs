//! A model behind HTTP: its keys, retries and stream.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use async_trait::async_trait;
use creel_config::{ModelConfig, Thinking};
use creel_session::StopReason;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Response};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::time::timeout;

use crate::dialect::Dialect;
use crate::endpoint::{Endpoint, root_cause};
use crate::wire::{Api, Reply};
use crate::{Delta, Finish, Model, ModelError, ModelInfo, OnDelta, Request, Window};

const BACKOFF: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
/// Past this, the user is told instead of kept waiting.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// After a reply has ended, only its usage is still to come.
const AFTER_END: Duration = Duration::from_secs(3);
const MODEST_OUTPUT: u64 = 2048;
/// Far above any real reply; it stops a server that never ends.
const MAX_STREAM_BYTES: usize = 256 << 20;

/// By address and model, so that each refusal is met only once.
static DIALECTS: LazyLock<Mutex<HashMap<(String, String), Dialect>>> = LazyLock::new(Mutex::default);

pub struct HttpModel {
    /// The same server with each of its keys.
    endpoints: Vec<Endpoint>,
    info: ModelInfo,
}

impl HttpModel {
    pub fn new(first: Endpoint, spare: Vec<Endpoint>, config: &ModelConfig, window: Window) -> Self {
        let info = ModelInfo::of(config, first.api, window);
        Self { endpoints: [first].into_iter().chain(spare).collect(), info }
    }

    async fn send(&self, endpoint: &Endpoint, request: &Request<'_>) -> Result<Response, ModelError> {
        let known_as = (endpoint.address().to_owned(), self.info.id.clone());
        let mut dialect = DIALECTS.lock().get(&known_as).copied().unwrap_or_default();
        loop {
            let sent = Request {
                tools: if dialect.without_tools { &[] } else { request.tools },
                thinking: if dialect.without_thinking { Thinking::Off } else { request.thinking },
                max_output: match request.max_output {
                    _ if !dialect.modest_output_limit => request.max_output,
                    limit if self.info.api == Api::Anthropic => Some(limit.unwrap_or(u64::MAX).min(2 * MODEST_OUTPUT)),
                    limit => limit.filter(|&limit| limit <= MODEST_OUTPUT),
                },
                ..*request
            };
            let (path, body) = self.info.api.request(&self.info, &sent, dialect);
            let post = endpoint.request(Method::POST, &path)?.header(CONTENT_TYPE, "application/json");
            let answer = endpoint.send(post.body(serde_json::to_vec(&body).unwrap_or_default()));
            match timeout(request.silence, answer).await.map_err(|_| ModelError::Silent(request.silence.as_secs()))? {
                Err(ModelError::Rejected(why) | ModelError::Server { detail: why, .. } | ModelError::NotFound(why))
                    if dialect.adapt_to(&why) => {}
                Ok(response) => {
                    DIALECTS.lock().insert(known_as, dialect);
                    return Ok(response);
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn attempt(
        &self,
        endpoint: &Endpoint,
        request: &Request<'_>,
        on_delta: &mut OnDelta<'_>,
    ) -> Result<Finish, ModelError> {
        let mut body = self.send(endpoint, request).await?.bytes_stream();
        let silent = |_| ModelError::Silent(request.silence.as_secs());
        let first = timeout(request.silence, body.next()).await.map_err(silent)?;
        // Content types lie, so the first byte says whether this is a stream.
        let opening = first.iter().flatten().find_map(|bytes| bytes.trim_ascii_start().first().copied());
        let mut received = 0;
        let mut bytes = stream::iter(first).chain(body).take_while(move |chunk| {
            received += chunk.as_ref().map_or(0, |bytes| bytes.len());
            std::future::ready(received <= MAX_STREAM_BYTES)
        });
        let broke_off = |error: &(dyn std::error::Error + 'static)| ModelError::BrokeOff(root_cause(error));
        let mut reply = Reply::new(on_delta);

        if matches!(opening, Some(b'{' | b'[' | b'<')) {
            let mut whole = Vec::new();
            while let Some(chunk) = timeout(request.silence, bytes.next()).await.map_err(silent)? {
                whole.extend(chunk.map_err(|error| broke_off(&error))?);
            }
            let json: Value = serde_json::from_slice(&whole).map_err(|_| endpoint.not_a_model())?;
            json.as_array()
                .map_or(std::slice::from_ref(&json), Vec::as_slice)
                .iter()
                .try_for_each(|json| self.read(endpoint, json, &mut reply))?;
            let stop_reason = reply
                .stop_reason
                .or(reply.has_content.then_some(StopReason::Stop))
                .ok_or_else(|| endpoint.not_a_model())?;
            return Ok(reply.finish(stop_reason));
        }

        let mut events = std::pin::pin!(SseByteStream::new(bytes));
        while !reply.is_done {
            let patience = if reply.stop_reason.is_some() {
                AFTER_END
            } else {
                request.silence.saturating_sub(reply.grew_at.elapsed())
            };
            let data = match timeout(patience, events.next()).await {
                Ok(Some(Ok(event))) => event.data.unwrap_or_default(),
                Ok(None) => break,
                _ if reply.stop_reason.is_some() => break,
                Ok(Some(Err(error))) => return Err(broke_off(&error)),
                Err(elapsed) => return Err(silent(elapsed)),
            };
            if data.trim() == "[DONE]" {
                reply.stop_reason.get_or_insert(StopReason::Stop);
                break;
            }
            // What is not an object is a keep-alive.
            if data.trim_start().starts_with('{') {
                let json = serde_json::from_str(&creel_session::text::mend_surrogates(&data));
                self.read(
                    endpoint,
                    &json.map_err(|_| ModelError::BrokeOff("the server sent something that is not JSON".into()))?,
                    &mut reply,
                )?;
            }
        }
        let stop_reason = reply.stop_reason.ok_or(ModelError::BrokeOff("the server closed the connection".into()))?;
        Ok(reply.finish(stop_reason))
    }

    fn read(&self, endpoint: &Endpoint, json: &Value, reply: &mut Reply) -> Result<(), ModelError> {
        let error = [&json["error"], &json["response"]["error"]].into_iter().find(|error| !error.is_null());
        if let Some(error) = error.or((json["type"] == "error").then_some(json)) {
            let status =
                error["code"].as_u64().and_then(|code| code.try_into().ok()).filter(|code| (400..600).contains(code));
            return Err(endpoint.refusal(status, &serde_json::json!({"error": error}).to_string(), None));
        }
        self.info
            .api
            .read(json, reply)
            .map_err(|reason| ModelError::BrokeOff(format!("the provider ended it: {reason}")))
    }
}

#[async_trait]
impl Model for HttpModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    /// Another key or another try is taken only while nothing of the reply has been passed on.
    async fn stream(&self, request: Request<'_>, on_delta: &mut OnDelta<'_>) -> Result<Finish, ModelError> {
        let (mut key, mut backoff) = (0, BACKOFF.into_iter());
        loop {
            let mut has_spoken = false;
            let mut pass_on = |delta: Delta| {
                has_spoken = true;
                on_delta(delta);
            };
            let error = match self.attempt(&self.endpoints[key], &request, &mut pass_on).await {
                Err(error) if !has_spoken => error,
                ended => return ended,
            };
            let asked = match &error {
                ModelError::Key(_)
                | ModelError::Credit(_)
                | ModelError::RateLimit { .. }
                | ModelError::AboveRateLimit(_)
                    if key + 1 < self.endpoints.len() =>
                {
                    key += 1;
                    continue;
                }
                ModelError::RateLimit { retry_after, .. } | ModelError::Server { retry_after, .. } => *retry_after,
                ModelError::BrokeOff(_) => None,
                _ => return Err(error),
            };
            match backoff.next().map(|usual| asked.unwrap_or(usual)).filter(|wait| *wait <= LONGEST_WAIT) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return Err(error),
            }
        }
    }
}
