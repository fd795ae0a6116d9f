//! Splits text into terms, the same way for the index, searches and recall.
//!
//! Case and accents are folded. Scripts that put no spaces between words become overlapping
//! pairs of characters, and the last character of a run stands alone as well.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// A longer word is known by its start.
const MAX_TERM_BYTES: usize = 48;

pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0e00}'..='\u{0eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' // Thai, Lao, Myanmar, Khmer
        | '\u{3005}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han
        | '\u{ac00}'..='\u{d7af}') // Hangul, whose particles cling to their words
}

fn is_pictogram(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}

/// Accents, vowel points, soft hyphens and joiners: people type words without them.
fn is_optional(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}')
        || (('\u{300}'..'\u{700}').contains(&c) && is_combining_mark(c))
}

fn push_folded(c: char, term: &mut String) {
    decompose_compatible(c, |part| {
        for lower in part.to_lowercase().filter(|&lower| !is_optional(lower)) {
            match lower {
                'ł' => term.push('l'),
                'ø' => term.push('o'),
                'đ' => term.push('d'),
                'ı' => term.push('i'),
                'ς' => term.push('σ'),
                'ß' => term.push_str("ss"),
                _ if lower.is_ascii() && !lower.is_ascii_alphanumeric() => {}
                _ => term.push(lower),
            }
        }
    });
}

/// macOS spells Hangul and kana in parts, and old Japanese text has half-width letters.
pub fn composed(text: &str) -> Cow<'_, str> {
    let is_part = |c| matches!(c, '\u{1100}'..='\u{11ff}' | '\u{3099}' | '\u{309a}' | '\u{ff66}'..='\u{ff9f}');
    if !text.is_ascii() && text.contains(is_part) { text.nfkc().collect::<String>().into() } else { text.into() }
}

/// `text` without case or accents, for matching titles.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii() || is_unspaced(c) {
            folded.push(c.to_ascii_lowercase());
        } else {
            push_folded(c, &mut folded);
        }
    }
    folded
}

/// Moves `next` past ASCII punctuation, and past the word after it if that needs no folding, as most do not.
fn plain_word(bytes: &[u8], next: &mut usize) -> Option<Range<usize>> {
    let start =
        *next + bytes[*next..].iter().take_while(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).count();
    let end =
        start + bytes[start..].iter().take_while(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()).count();
    let is_whole = end > start && bytes.get(end).is_none_or(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    *next = if is_whole { end } else { start };
    is_whole.then_some(start..end)
}

/// Calls `visit` with each term and the bytes of `text` that it came from, until it breaks.
pub fn each_term(text: &str, mut visit: impl FnMut(&str, Range<usize>) -> ControlFlow<()>) -> ControlFlow<()> {
    let mut term = String::with_capacity(2 * MAX_TERM_BYTES);
    let (mut start, mut next) = (0, 0);
    loop {
        while let Some(word) = term.is_empty().then(|| plain_word(text.as_bytes(), &mut next)).flatten() {
            visit(&text[word.start..word.end.min(word.start + MAX_TERM_BYTES)], word)?;
        }
        let Some(c) = text[next..].chars().next() else { break };
        let at = next;
        next += c.len_utf8();
        let stands_apart = !c.is_ascii() && (is_unspaced(c) || is_pictogram(c));
        let in_word = c.is_ascii_alphanumeric()
            || (!c.is_ascii() && !stands_apart && (c.is_alphanumeric() || is_combining_mark(c) || is_optional(c)));
        if in_word {
            if term.is_empty() {
                start = at;
            }
            if term.len() < MAX_TERM_BYTES {
                if c.is_ascii() { term.push(c.to_ascii_lowercase()) } else { push_folded(c, &mut term) }
            }
            continue;
        }
        if !term.is_empty() {
            visit(&term, start..at)?;
            term.clear();
        }
        if stands_apart {
            let end = at + c.len_utf8();
            let partner = text[end..].chars().next().filter(|&next| is_unspaced(c) && is_unspaced(next));
            let end = end + partner.map_or(0, char::len_utf8);
            visit(&text[at..end], at..end)?;
        }
    }
    if term.is_empty() { ControlFlow::Continue(()) } else { visit(&term, start..text.len()) }
}

/// The terms that count as one word: its listed forms, and all that start with `prefix`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Forms {
    pub whole: Vec<String>,
    pub prefix: Option<String>,
}

impl Forms {
    pub fn includes(&self, term: &str) -> bool {
        self.prefix.as_ref().is_some_and(|prefix| term.starts_with(prefix))
            || self.whole.iter().any(|form| form == term)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> String {
        let mut found = Vec::new();
        _ = each_term(text, |term, _| {
            found.push(term.to_owned());
            ControlFlow::Continue(())
        });
        found.join(" ")
    }

    #[test]
    fn case_and_accents_are_folded() {
        assert_eq!(terms("Zażółć GĘŚLĄ, Ёлка! Straße ＡＢＣ"), "zazolc gesla елка strasse abc");
        assert_eq!(terms("cafe\u{301} café"), "cafe cafe");
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn small_letters_give_the_terms_that_capitals_do(text in "([a-c1]{1,60}|[ .é你A\u{301}]){0,12}") {
            proptest::prop_assert_eq!(terms(&text), terms(&text.to_ascii_uppercase()));
        }
    }

    #[test]
    fn unspaced_scripts_become_pairs() {
        assert_eq!(terms("用git看你好世界。🚲"), "用 git 看你 你好 好世 世界 界 🚲");
    }

    #[test]
    fn query_syntax_is_only_punctuation() {
        assert_eq!(terms(r#""a" OR b* NEAR(c_d) -e ⑴"#), "a or b near c d e 1");
    }
}
