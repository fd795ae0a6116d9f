//! A model behind HTTP: its keys and retries.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use async_trait::async_trait;
use creel_config::{ModelConfig, Thinking};
use parking_lot::Mutex;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Response};
use tokio::time::timeout;

use crate::answer::Answer;
use crate::dialect::Dialect;
use crate::endpoint::Endpoint;
use crate::wire::Api;
use crate::{Delta, Finish, Model, ModelError, ModelInfo, OnDelta, Request, Window};

const BACKOFF: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
/// Past this, the user is told instead of kept waiting.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const MODEST_OUTPUT: u64 = 2048;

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
        let body = self.send(endpoint, request).await?.bytes_stream();
        Answer { endpoint, silence: request.silence }.read(body, on_delta).await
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
