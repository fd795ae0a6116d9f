//! Reads a model server's answer, be it a stream of events or one JSON document.

use std::io;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use creel_session::StopReason;
use creel_session::text::{headline, mend_surrogates};
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::time::timeout;

use crate::endpoint::{Endpoint, root_cause};
use crate::wire::Reply;
use crate::{Finish, ModelError, OnDelta};

/// After a reply has ended, only its usage is still to come.
const AFTER_END: Duration = Duration::from_secs(3);
/// Far above any real reply; it stops a server that never ends.
const MAX_STREAM_BYTES: usize = 256 << 20;
const MAX_EVENT_BYTES: usize = 16 << 20;
const ENDLESS: &str = "the server sent far more than any reply holds";

pub(crate) struct Answer<'a> {
    pub endpoint: &'a Endpoint,
    /// How long the server may send nothing.
    pub silence: Duration,
}

impl Answer<'_> {
    pub async fn read<E: std::error::Error + Send + Sync + 'static>(
        &self,
        body: impl Stream<Item = Result<Bytes, E>> + Unpin,
        on_delta: &mut OnDelta<'_>,
    ) -> Result<Finish, ModelError> {
        let Self { endpoint, silence } = *self;
        let mut body = body.fuse();
        let silent = |_| ModelError::Silent(silence.as_secs());
        let broke_off = |error: &(dyn std::error::Error + 'static)| ModelError::BrokeOff(root_cause(error));
        let mut reply = Reply::new(on_delta);

        // Content types lie, so the first byte says whether this is a stream.
        let (mut start, mut opening) = (Vec::new(), None);
        while matches!(opening, None | Some(b'{' | b'[' | b'<'))
            && let Some(chunk) = timeout(silence, body.next()).await.map_err(silent)?
        {
            let chunk = chunk.map_err(|error| broke_off(&error))?;
            opening = opening.or(chunk.trim_ascii_start().first().copied());
            start.extend_from_slice(&chunk);
            if start.len() > MAX_EVENT_BYTES {
                return Err(endpoint.not_a_model());
            }
        }
        if matches!(opening, Some(b'{' | b'[' | b'<')) {
            let json = parse(&String::from_utf8_lossy(&start)).ok_or_else(|| endpoint.not_a_model())?;
            json.as_array()
                .map_or(std::slice::from_ref(&json), Vec::as_slice)
                .iter()
                .try_for_each(|json| self.take(json, &mut reply))?;
            let stop_reason = reply
                .stop_reason
                .or(reply.has_content.then_some(StopReason::Stop))
                .ok_or_else(|| endpoint.not_a_model())?;
            return Ok(reply.finish(stop_reason));
        }

        let (mut received, since_event) = (0, AtomicUsize::new(0));
        let bytes = stream::iter([Ok(start.into())]).chain(body).map(|chunk| {
            let chunk: Bytes = chunk.map_err(io::Error::other)?;
            received += chunk.len();
            if received > MAX_STREAM_BYTES || since_event.fetch_add(chunk.len(), Relaxed) > MAX_EVENT_BYTES {
                return Err(io::Error::other(ENDLESS));
            }
            Ok(chunk)
        });
        let mut events = std::pin::pin!(SseByteStream::new(bytes));
        while !reply.is_done {
            let patience =
                if reply.stop_reason.is_some() { AFTER_END } else { silence.saturating_sub(reply.grew_at.elapsed()) };
            let data = match timeout(patience, events.next()).await {
                Ok(Some(Ok(event))) => event.data.unwrap_or_default(),
                Ok(None) => break,
                _ if reply.stop_reason.is_some() => break,
                Ok(Some(Err(error))) => return Err(broke_off(&error)),
                Err(elapsed) => return Err(silent(elapsed)),
            };
            since_event.store(0, Relaxed);
            if data.trim() == "[DONE]" {
                reply.stop_reason.get_or_insert(StopReason::Stop);
                break;
            }
            // What is not an object is a keep-alive.
            if data.trim_start().starts_with('{') {
                let not_json = || ModelError::BrokeOff("the server sent something that is not JSON".into());
                self.take(&parse(&data).ok_or_else(not_json)?, &mut reply)?;
            }
        }
        let stop_reason = reply.stop_reason.ok_or(ModelError::BrokeOff("the server closed the connection".into()))?;
        Ok(reply.finish(stop_reason))
    }

    fn take(&self, json: &Value, reply: &mut Reply) -> Result<(), ModelError> {
        let error = [&json["error"], &json["response"]["error"]].into_iter().find(|error| !error.is_null());
        if let Some(error) = error.or((json["type"] == "error").then_some(json)) {
            let status =
                error["code"].as_u64().and_then(|code| code.try_into().ok()).filter(|code| (400..600).contains(code));
            return Err(self.endpoint.refusal(status, &serde_json::json!({"error": error}).to_string(), None));
        }
        self.endpoint.api.read(json, reply).map_err(|reason| {
            ModelError::BrokeOff(format!(
                "the provider ended it: {}",
                headline(&self.endpoint.hide_secrets(&reason), 200)
            ))
        })?;
        if reply.is_endless() { Err(ModelError::BrokeOff(ENDLESS.into())) } else { Ok(()) }
    }
}

fn parse(json: &str) -> Option<Value> {
    creel_session::json::parse(&mend_surrogates(json)).ok()
}
