//! The one place that decides what a provider's error means. Replies are never classified.

use std::sync::LazyLock;
use std::time::Duration;

use creel_session::text::headline;
use regex::Regex;
use serde_json::Value;

use crate::error::ModelError;
use crate::overflow::Counts;

const DETAIL_CHARS: usize = 400;
/// An error can quote the request, and the cause is at its start.
const CLASSIFIED_BYTES: usize = 4096;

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
    LazyLock::new(|| pattern(r"quota|credit|billing|\bbalance\b|usage limit|spend(ing)? limit|afford|payment|余额"));
static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\bimages?\b|image_url|input_image|inline_?data|multi.?modal|support.{0,20}\bvision\b|\bvision\b.{0,20}(support|capab)",
    )
});
static REASONING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(thinking|thought|reasoning).{0,60}(signature|block)|signature.{0,60}(thinking|thought)|encrypted.content|reasoning_content|type .reasoning.|expected .(redacted_)?thinking",
    )
});
/// The limit on the reply is not the window.
static OUTPUT_LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"max_?(completion_?|output_?|new_?)?tokens|(completion|output) tokens|maximum output|max(imum)? tokens (must|value|you requested)",
    )
});
static INPUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"context (length|size|limit|window)|context.length|input|prompt|messages|n_ctx"));
/// These use the words of an overflow for something else.
static LOOK_ALIKE: LazyLock<Regex> = LazyLock::new(|| pattern(r"context (deadline|cancel)|batch size|queue"));
static PLAIN_OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"reduce the length of (the|your) (messages|prompt)|max_tokens must be at least \d+, got -")
});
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
    /// `status` is absent for an error that arrives inside a stream. `body` holds no key.
    pub fn classify(status: Option<u16>, body: &str, retry_after: Option<Duration>) -> Self {
        let message = message_in(body);
        let detail = match (status, headline(&message, DETAIL_CHARS)) {
            (Some(status), said) if said.is_empty() => format!("HTTP {status}"),
            (Some(status), said) => format!("HTTP {status}: {said}"),
            (None, said) => said,
        };
        // The rest of the body can echo what the model or the user wrote, so it is not read.
        let json = serde_json::from_str::<Value>(body).unwrap_or_default();
        let error = json.get("error").filter(|error| error.is_object()).unwrap_or(&json);
        let said = creel_session::text::prefix(&message, CLASSIFIED_BYTES).to_lowercase();
        let labels = ["type", "code", "status"].into_iter().filter_map(|field| error[field].as_str());
        let text = labels.fold(said.clone(), |text, label| format!("{text}\n{}", label.to_lowercase()));
        let counts = || {
            let stated = Counts::in_text(&said);
            Counts {
                attempted: stated.attempted.or(error["n_prompt_tokens"].as_u64()),
                limit: stated.limit.or(error["n_ctx"].as_u64()),
            }
        };
        let retry_after = retry_after.or_else(|| delay_in(&text));
        let is_about_output = OUTPUT_LIMIT.is_match(&text) && !INPUT.is_match(&text);
        let is_overflow = PLAIN_OVERFLOW.is_match(&text)
            || (SIZED_THING.is_match(&text)
                && EXCESS.is_match(&text)
                && !is_about_output
                && !LOOK_ALIKE.is_match(&text));
        let is_about_length =
            is_overflow && (text.contains("context") || counts().attempted.zip(counts().limit).is_some());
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
            _ if CREDIT.is_match(&text) && !(status == Some(429) && text.contains("exhausted")) => Self::Credit(detail),
            Some(429) if !(is_overflow && text.contains("context")) => Self::RateLimit { detail, retry_after },
            _ if IMAGE.is_match(&text) && !(is_about_length && text.contains("token")) && status != Some(403) => {
                Self::Image(detail)
            }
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
        assert!(matches!(classify(500, "Post http://x: context deadline exceeded"), Server { .. }));
        assert!(matches!(classify(503, "no healthy upstream behind the load balancer"), Server { .. }));
        assert!(matches!(classify(404, "model some-vision not found"), NotFound(_)));
        assert!(matches!(
            classify(400, "The maximum tokens you requested exceeds the model limit of 4096."),
            Rejected(_)
        ));
        assert!(matches!(
            classify(400, r#"{"error":{"message":"Bad call.","echo":"the prompt is too long"}}"#),
            Rejected(_)
        ));
        let fields =
            classify(400, r#"{"error":{"message":"exceeds the context size","n_prompt_tokens":9000,"n_ctx":8192}}"#);
        assert!(matches!(fields, Overflow { counts: Counts { attempted: Some(9000), limit: Some(8192) }, .. }));
        assert_eq!(classify(401, r#"{"error":{"message":"No."}}"#), Key("HTTP 401: No.".into()));
        assert!(
            matches!(classify(502, "<html><h1>Bad Gateway</h1></html>"), Server { detail, .. } if detail == "HTTP 502")
        );
    }
}
