//! Values that look like keys or passwords. A checkpoint is sent with every request, so it holds none.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const MASK: &str = "[secret]";
const LABEL: &str = "(?i-u:passw(?:or)?d|passphrase|pwd|secret|token|credentials?|(?:api|access|secret|private|auth|license|signing)[ _-]?key|_key|_pass)";
const PASSWORD_ELSEWHERE: &str = "[Hh]asło|[Пп]ароль|密码";
const VALUE: &str = r#"([^\s"'`,;&<>(){}\[\]\\]{4,}\(?)"#;

/// Each pattern's group is the secret. Each sits beside a sample whose `S3cr3t` it must hide.
fn patterns() -> [(String, &'static str); 7] {
    let prefixes = "[sprw]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|whsec_|AKIA|ASIA|AIza|ya29\\.|eyJ";
    [
        (format!(r"(?-u:\b)((?:{prefixes})[A-Za-z0-9_.-]{{12,}})"), "use sk-ant-S3cr3tS3cr3t"),
        (r"(-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s]*)".into(), "-----BEGIN PRIVATE KEY-----\nS3cr3t\n"),
        (r"://[^\s/:@]*:([^\s/@]+)@".into(), "postgres://me:S3cr3t@db/x"),
        (format!(r#"(?:{LABEL}|{PASSWORD_ELSEWHERE})\\?["']? ?[:=：] ?\\?["'`]?{VALUE}"#), r#"{"apiKey": "S3cr3t"}"#),
        (format!(r#"(?:{LABEL} is|(?:{PASSWORD_ELSEWHERE})(?: to| это|是)?) ?["'`]?{VALUE}"#), "my password is S3cr3t"),
        (format!(r#"(?:Bearer|Basic|--(?:[a-z]+-)?{LABEL}) ["']?{VALUE}"#), "login --password S3cr3t"),
        (
            format!(r"(?:[?&](?:key|sig|signature|auth|code)=| -u [A-Za-z0-9_]+:){VALUE}"),
            "https://a.example/?sig=S3cr3t",
        ),
    ]
}

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&patterns().map(|(pattern, _)| pattern).join("|")).expect("the patterns are constants")
});

/// Long, and changing between small letters, capitals and digits more often than any name does.
pub(crate) fn looks_random(word: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_lowercase(), byte.is_ascii_digit());
    let changes = word.as_bytes().windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    let small = word.bytes().filter(u8::is_ascii_lowercase).count();
    word.len() >= 16 && word.contains(char::is_uppercase) && changes * 5 > word.len() * 2 && small * 5 < word.len() * 3
}

/// `text` with its secrets hidden. `found` is told of each one that could not be a name in code.
pub(crate) fn masked<'a>(text: &'a str, mut found: impl FnMut(&str)) -> Cow<'a, str> {
    SECRET.replace_all(text, |hit: &Captures| {
        let whole = hit.get_match();
        let value = hit.iter().skip(1).flatten().next().unwrap_or(whole);
        let (label, secret) = (&text[whole.start()..value.start()], value.as_str().trim_end_matches('.'));
        let is_plain_word = secret.chars().all(char::is_lowercase) && !label.ends_with(['=', '"', '\'', ':']);
        if secret.ends_with('(') || secret.starts_with('$') || (is_plain_word && !label.contains("assw")) {
            return whole.as_str().to_owned();
        }
        if (label.ends_with(['"', '\'']) && !secret.chars().all(char::is_lowercase))
            || secret.contains(|c: char| c.is_ascii_digit())
        {
            found(secret);
        }
        [label, MASK, &text[value.start() + secret.len()..whole.end()]].concat()
    })
}

/// The stretches of `text` that are clear of any secret and its label.
pub(crate) fn around_secrets(text: &str) -> impl Iterator<Item = &str> {
    SECRET.split(text)
}

pub(crate) fn is_masked(text: &str) -> bool {
    text.contains(MASK.trim_end_matches(']'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_hides_its_sample() {
        for (_, sample) in patterns() {
            let hidden = masked(sample, |_| {});
            assert!(!hidden.contains("S3cr3t") && is_masked(&hidden), "{hidden}");
        }
    }

    #[test]
    fn code_and_prose_are_left_alone() {
        for text in ["const token = readToken();", "maxTokens: 4096", "the secret is patience", "API_KEY=$FROM_ENV"] {
            assert_eq!(masked(text, |_| {}), text);
        }
        assert!(looks_random("q7ZxT2mKp9LwB4vNc8Rd") && !looks_random("getUserByIdOrEmail2FA"));
    }
}
