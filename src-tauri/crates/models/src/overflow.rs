//! The numbers in a provider's complaint about size, told apart by the words around them.

use std::sync::LazyLock;

use regex::Regex;

use crate::classify::pattern;

/// Smaller numbers are statuses, indexes and the like.
const SMALLEST_COUNT: u64 = 256;

/// Each is absent unless the provider states it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    /// The total that the provider compared with its limit.
    pub attempted: Option<u64>,
    pub limit: Option<u64>,
}

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(\d{1,3}(?:,\d{3})+|\d+)\b"));
static LIMIT_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"max|limit|allow|context.?(?:length|size|window)|n_ctx|available|at most|up to|range|less than|<=|最大|上限|限制",
    )
});
static ATTEMPT_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"request|result|contain|input|prompt|message|n_keep|\bgot\b|\bhas\b|given|provided|received|sent|total|请求|输入",
    )
});
/// `maximum input length` names a limit, although it ends in a word for the attempt.
static LIMIT_PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:max\w*|allowed|range of|limit (?:of|on|for))(?:[ _](?:\w+|'s)){0,3}?[ _](?:input|prompt|request|total)\w*",
    )
});
static UNIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:bytes|[kmg]b|ms\b|s\b|sec|char)"));
static NOT_A_COUNT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:\bby|code|status|error|http|\bid|port|line)["':= ]*$|[-_/.<]$"#));

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Attempt,
    Limit,
    Unclear,
}

impl Counts {
    /// `text` is in lower case.
    pub(crate) fn in_text(text: &str) -> Self {
        let mut numbers: Vec<(u64, Role)> = Vec::new();
        let (mut previous_end, mut previous_kept) = (0, false);
        for found in NUMBER.find_iter(text) {
            let (before, after) = (&text[previous_end..found.start()], &text[found.end()..]);
            let value: u64 = found.as_str().replace(',', "").parse().unwrap_or(0);
            let is_count = !UNIT.is_match(after) && !NOT_A_COUNT.is_match(before);
            match numbers.last_mut() {
                // `a + b` is one total.
                Some((sum, _)) if previous_kept && (before.trim() == "+" || before.ends_with("tokens and ")) => {
                    *sum = sum.saturating_add(value)
                }
                // A bare number in brackets is an error code.
                _ if before.ends_with('(') && after.starts_with(')') && !text.contains("token") => continue,
                _ if is_count && value >= SMALLEST_COUNT => numbers.push((value, role_of(before, after))),
                _ => {
                    previous_kept = false;
                    continue;
                }
            }
            (previous_end, previous_kept) = (found.end(), true);
        }
        // Whatever the wording, the attempt is the larger of a pair, and its parts are smaller.
        let limit = numbers.iter().filter(|(_, role)| *role == Role::Limit).map(|(value, _)| *value);
        let most = numbers.iter().map(|(value, _)| *value).max();
        let below_most = |value: &u64| Some(*value) < most;
        match numbers.as_slice() {
            [] => Self::default(),
            [(value, role), rest @ ..] if rest.iter().all(|(other, _)| other == value) => Self {
                attempted: (*role == Role::Attempt).then_some(*value),
                limit: (*role == Role::Limit).then_some(*value),
            },
            _ if numbers.iter().all(|(value, role)| below_most(value) || *role == Role::Limit) && numbers.len() > 2 => {
                let parts = numbers.iter().map(|(value, _)| *value).filter(below_most).take(2).sum::<u64>();
                Self { attempted: Some(parts).filter(|parts| Some(*parts) > most), limit: most }
            }
            _ => {
                let limit = limit.filter(below_most).max();
                Self {
                    attempted: most,
                    limit: limit.or(numbers.iter().map(|(value, _)| *value).filter(below_most).max()),
                }
            }
        }
    }
}

/// By the nearest telling word before the number, or else by what follows it.
fn role_of(before: &str, after: &str) -> Role {
    let last = |words: &Regex| words.find_iter(before).last().map(|found| found.end());
    let after = after.trim_start().trim_start_matches("tokens").trim_start();
    if before.trim_end().ends_with(['>', '=']) && before.contains('>')
        || after.starts_with("max")
        || after.starts_with("limit")
    {
        return Role::Limit;
    }
    if after.starts_with('>') || after.starts_with('+') || after.starts_with("in the") || after.starts_with("of ") {
        return Role::Attempt;
    }
    match (last(&LIMIT_WORD).max(last(&LIMIT_PHRASE)), last(&ATTEMPT_WORD)) {
        (None, None) => Role::Unclear,
        (limit, attempt) if limit >= attempt => Role::Limit,
        _ => Role::Attempt,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_around_a_number_tell_what_it_counts() {
        let cases = [
            ("window of 8,192 tokens is too small for this 9,001 token prompt", Some(9001), Some(8192)),
            ("error 400: too long: 7000 + 2000 > 8192", Some(9000), Some(8192)),
            (
                "max context is 4096, you asked for 5000 (4500 in the messages, 500 in the completion)",
                Some(5000),
                Some(4096),
            ),
            ("model x-2024-08 takes a maximum input length of 32768", None, Some(32768)),
            ("the prompt has 70000 tokens, which is too many", Some(70000), None),
            ("over the context limit by 1234 tokens", None, None),
            ("context too long (1261)", None, None),
            ("request too large: 9000000 bytes", None, None),
            (
                "maximum context length is 4096 tokens, but you asked for 1000 output tokens and the prompt has 3500",
                Some(4500),
                Some(4096),
            ),
        ];
        for (text, attempted, limit) in cases {
            assert_eq!(Counts::in_text(text), Counts { attempted, limit }, "{text}");
        }
    }
}
