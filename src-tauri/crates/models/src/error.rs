//! The one place that decides what a provider's error means.

use std::sync::LazyLock;

use creel_session::text::headline;
use regex::Regex;
use serde_json::Value;

const DETAIL_CHARS: usize = 400;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ModelError {
    #[error("{0:?} is not a server address. Use one such as http://127.0.0.1:11434/v1.")]
    Address(String),
    #[error("The API key holds a character that no key has. Paste it again, with nothing around it.")]
    KeyText,
    #[error(
        "Creel speaks the openai-completions API, and this provider is set to {0}. Connect its OpenAI-compatible address in Settings."
    )]
    Api(String),
    #[error(
        "The model server at {url} cannot be reached ({cause}). Check that it is running and that the address is right."
    )]
    Unreachable { url: String, cause: String },
    #[error("The model server refused the API key ({0}). Enter a valid key in Settings.")]
    Key(String),
    #[error(
        "The model server does not know this model or address ({0}). Check the model's name, and that the address ends as the provider says, often in /v1."
    )]
    NotFound(String),
    #[error("The provider's rate limit or credit is used up ({0}). Wait and retry, or check your plan.")]
    Quota(String),
    #[error(
        "The request is larger than the model's context window ({0}). Compact the chat, send a shorter message, or correct the window in Settings."
    )]
    Overflow(String),
    #[error("The model server failed ({0}). Retry in a moment.")]
    Server(String),
    #[error("The model server rejected the request ({0}).")]
    Rejected(String),
    #[error("The reply broke off ({0}). Retry.")]
    BrokeOff(String),
    #[error(
        "The server at {0} did not answer as an OpenAI-compatible server does. Check the address; it often ends in /v1."
    )]
    NotAModel(String),
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// Limits on speed or money also speak of tokens, but compacting does not lift them.
static QUOTA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"rate.?limit|per.?(min|day)|\b[tr]p[md]\b|quota|credit|billing|usage limit|please wait"));

static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"context.?(length|window|size|limit)|(prompt|input|request|conversation)( is)?.too.(long|large)",
        r"|(prompt|input).(length|tokens?)|token limit|too many (input )?tokens|tokens in (the )?request",
        r"|上下文.{0,6}(过长|超)",
    ))
});

impl ModelError {
    /// `status` is absent for an error that arrives inside a stream. `body` holds no key.
    pub(crate) fn classify(status: Option<u16>, body: &str) -> Self {
        let said = headline(&message_in(body), DETAIL_CHARS);
        let detail = match status {
            Some(status) if said.is_empty() => format!("HTTP {status}"),
            Some(status) => format!("HTTP {status}: {said}"),
            None => said,
        };
        let text = body.to_lowercase();
        match status {
            Some(401) => Self::Key(detail),
            Some(402) => Self::Quota(detail),
            _ if QUOTA.is_match(&text) => Self::Quota(detail),
            Some(429) => Self::Quota(detail),
            _ if OVERFLOW.is_match(&text) => Self::Overflow(detail),
            Some(403) => Self::Key(detail),
            _ if text.contains("api key") || text.contains("api_key") => Self::Key(detail),
            Some(404 | 405) => Self::NotFound(detail),
            Some(400..500) => Self::Rejected(detail),
            _ => Self::Server(detail),
        }
    }
}

fn message_in(body: &str) -> String {
    let Ok(json) = serde_json::from_str::<Value>(body) else {
        // A proxy's error page says no more than its status.
        return if body.trim_start().starts_with('<') && body.contains("</") { String::new() } else { body.into() };
    };
    let json = json.get(0).unwrap_or(&json);
    let places = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]];
    places.into_iter().find_map(Value::as_str).unwrap_or(body).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_body_counts_as_much_as_the_status() {
        let classify = |status, body| ModelError::classify(Some(status), body);
        assert!(matches!(classify(503, "upstream: over the maximum context length"), ModelError::Overflow(_)));
        assert!(matches!(classify(413, "Request too large: 9000 tokens per minute"), ModelError::Quota(_)));
        assert!(matches!(classify(400, "max_tokens must be at most 4096"), ModelError::Rejected(_)));
        assert_eq!(classify(401, r#"{"error":{"message":"No."}}"#), ModelError::Key("HTTP 401: No.".into()));
        assert_eq!(classify(502, "<html><h1>Bad Gateway</h1></html>"), ModelError::Server("HTTP 502".into()));
    }
}
