//! The one place that decides what a provider's error means. Replies are never classified.

use std::sync::LazyLock;
use std::time::Duration;

use creel_session::text::headline;
use regex::Regex;
use serde_json::Value;

use crate::overflow::Counts;

const DETAIL_CHARS: usize = 400;
/// An error can quote the request, and the cause is at its start.
const CLASSIFIED_BYTES: usize = 4096;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ModelError {
    #[error("That is not a server address. Use one such as http://127.0.0.1:11434/v1.")]
    Address,
    #[error("The API key or a header holds a character that none has. Paste it again, with nothing around it.")]
    KeyText,
    #[error(
        "Creel does not speak the API {0}. Use openai-completions, openai-responses, anthropic-messages or google-generative-ai."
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
    #[error("The provider's rate limit is reached ({detail}). Wait and retry, or check your plan.")]
    RateLimit { detail: String, retry_after: Option<Duration> },
    #[error("The account's credit or quota is used up ({0}). Check your plan, or choose another model.")]
    Credit(String),
    #[error(
        "This one request is larger than the provider allows in a minute, so waiting will not help ({0}). Compact the chat with /compact, or raise the limit."
    )]
    AboveRateLimit(String),
    #[error(
        "The request is larger than the model's context window ({detail}). The chat is unchanged: retry, /compact it, or start a new one. If this goes on, correct the context window in Settings."
    )]
    Overflow { detail: String, counts: Counts },
    #[error("The model server refused an image ({0}).")]
    Image(String),
    #[error("The model server refused the model's earlier reasoning ({0}).")]
    Reasoning(String),
    #[error("The model server failed ({detail}). Retry in a moment.")]
    Server { detail: String, retry_after: Option<Duration> },
    #[error("The model server rejected the request ({0}).")]
    Rejected(String),
    #[error("The reply broke off ({0}). Retry.")]
    BrokeOff(String),
    #[error("The model server sent nothing for {0} seconds. Retry, or check that it is not stuck.")]
    Silent(u64),
    #[error(
        "The server at {0} did not answer as a model server does. Check the address, which often ends in /v1, and the API."
    )]
    NotAModel(String),
}

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// Limits on speed or money also speak of tokens, but compacting does not lift them.
static RATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"rate.?limit|per.?(sec|min|hour|day)|\b[io]?[tr]p[md]\b|please wait|throttl|too many requests|(retry|try again) (in|after) \d",
    )
});
static CREDIT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"quota|credit|billing|balance|usage limit|spend(ing)? limit|afford|payment|余额"));
static IMAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bimages?\b|image_url|input_image|inline_?data|multi.?modal|\bvision\b"));
static REASONING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(thinking|thought|reasoning).{0,60}(signature|block)|signature.{0,60}(thinking|thought)|encrypted.content|type .reasoning.|expected .(redacted_)?thinking",
    )
});
/// The limit on the reply is not the window.
static OUTPUT_LIMIT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"max_?(completion_?|output_?|new_?)?tokens|(completion|output) tokens"));
static INPUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"context|input|prompt|n_ctx"));
static SIZED_THING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"context.?(length|window|size|limit|overflow)|\bcontext\b.{0,20}(too|full|exceed)|n_ctx|token|prompt|input.{0,12}(length|long|large)|sequence length|model.?len|(request|payload|entity|conversation|messages?)\W?(is |are )?.?too.(long|large)|上下文|输入|контекст",
    )
});
static EXCESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"exceed|too.(long|large|many|big)|(longer|larger|greater|more|bigger) than|overflow|maximum.{0,30}(length|tokens|size)|\d > \d|range of input|but the|reduce the|(not|n't|cannot) fit|over the|\bfull\b|limit (reached|of)|must (be|have) (less|fewer|at most|<)|过长|太长|超|превыш",
    )
});
static DELAY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:retry|try again) (?:in|after) ([\d.]+) ?(ms|s|m)"));

impl ModelError {
    /// What the provider itself said about the content of a request.
    pub fn detail(&self) -> &str {
        match self {
            Self::Image(detail) | Self::Overflow { detail, .. } => detail,
            _ => "",
        }
    }

    /// `status` is absent for an error that arrives inside a stream. `body` holds no key.
    pub fn classify(status: Option<u16>, body: &str, retry_after: Option<Duration>) -> Self {
        let message = message_in(body);
        let detail = match (status, headline(&message, DETAIL_CHARS)) {
            (Some(status), said) if said.is_empty() => format!("HTTP {status}"),
            (Some(status), said) => format!("HTTP {status}: {said}"),
            (None, said) => said,
        };
        let text = creel_session::text::prefix(body, CLASSIFIED_BYTES).to_lowercase();
        let counts = || Counts::in_text(&creel_session::text::prefix(&message, CLASSIFIED_BYTES).to_lowercase());
        let retry_after = retry_after.or_else(|| delay_in(&text));
        let is_about_output = OUTPUT_LIMIT.is_match(&text) && !INPUT.is_match(&text);
        let is_overflow = SIZED_THING.is_match(&text) && EXCESS.is_match(&text) && !is_about_output;
        match status {
            Some(401) => Self::Key(detail),
            Some(402) => Self::Credit(detail),
            _ if RATE.is_match(&text)
                && text.contains("requested")
                && !text.contains("used")
                && counts().attempted.is_some()
                && counts().limit.is_some() =>
            {
                Self::AboveRateLimit(detail)
            }
            _ if RATE.is_match(&text) => Self::RateLimit { detail, retry_after },
            _ if CREDIT.is_match(&text) => Self::Credit(detail),
            Some(429) if !(is_overflow && text.contains("context")) => Self::RateLimit { detail, retry_after },
            _ if IMAGE.is_match(&text) && !text.contains("context") && status != Some(403) => Self::Image(detail),
            _ if is_overflow => Self::Overflow { detail, counts: counts() },
            _ if REASONING.is_match(&text) => Self::Reasoning(detail),
            Some(413) => Self::Overflow { detail, counts: Counts::default() },
            Some(403) => Self::Key(detail),
            _ if text.contains("api key") || text.contains("api_key") => Self::Key(detail),
            Some(404 | 405) => Self::NotFound(detail),
            Some(400..500) if status != Some(408) => Self::Rejected(detail),
            _ => Self::Server { detail, retry_after },
        }
    }
}

fn delay_in(text: &str) -> Option<Duration> {
    let found = DELAY.captures(text)?;
    let unit = match &found[2] {
        "ms" => 0.001,
        "s" => 1.0,
        _ => 60.0,
    };
    Duration::try_from_secs_f64(found[1].parse::<f64>().ok()? * unit).ok()
}

fn message_in(body: &str) -> String {
    let Ok(json) = serde_json::from_str::<Value>(body) else {
        // A proxy's error page says no more than its status.
        return if body.trim_start().starts_with('<') && body.contains("</") { String::new() } else { body.into() };
    };
    let json = json.get(0).unwrap_or(&json);
    // A router passes on what the provider behind it said.
    let places = ["/error/metadata/raw", "/error/message", "/response/error/message", "/error", "/message", "/detail"];
    match places.into_iter().find_map(|place| json.pointer(place)?.as_str()) {
        Some(inner) if inner.len() < body.len() => message_in(inner),
        _ => body.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classify(status: u16, body: &str) -> ModelError {
        ModelError::classify(Some(status), body, None)
    }

    #[test]
    fn the_body_counts_as_much_as_the_status() {
        use ModelError::*;
        assert!(matches!(classify(503, "upstream: over the maximum context length"), Overflow { .. }));
        assert!(matches!(classify(422, "`inputs` must have less than 4096 tokens. Given: 5000"), Overflow { .. }));
        assert!(matches!(classify(413, "tokens per minute: limit 6000, requested 9000"), AboveRateLimit(_)));
        assert!(matches!(classify(429, "tokens per min: limit 6000, used 5000, requested 2000"), RateLimit { .. }));
        assert!(matches!(classify(402, "too many tokens for your balance"), Credit(_)));
        assert!(matches!(classify(400, "max_tokens is greater than 4096"), Rejected(_)));
        assert!(matches!(classify(400, "the image is too large"), Image(_)));
        assert!(matches!(classify(400, "Invalid `signature` in `thinking` block"), Reasoning(_)));
        assert_eq!(classify(401, r#"{"error":{"message":"No."}}"#), Key("HTTP 401: No.".into()));
        assert!(
            matches!(classify(502, "<html><h1>Bad Gateway</h1></html>"), Server { detail, .. } if detail == "HTTP 502")
        );
    }
}
