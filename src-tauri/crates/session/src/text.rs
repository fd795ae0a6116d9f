//! Cuts that never split a character.

use std::borrow::Cow;

use serde_json::Value;

/// The longest start of `text` that fits in `max_bytes`.
pub fn prefix(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// The start of `text` on one line, ending in an ellipsis if there was more.
pub fn headline(text: &str, max_chars: usize) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() {
        line.truncate(line.trim_end().len());
        line.push('…');
    }
    line
}

/// Keeps both ends of `text`, within about `max_tokens`, and says how much of the middle is gone.
pub fn abridge(text: &str, max_tokens: u64) -> Cow<'_, str> {
    const NOTE_TOKENS: u64 = 16;
    if crate::tokens::estimate(text) <= max_tokens {
        return text.into();
    }
    let room = max_tokens.saturating_sub(NOTE_TOKENS);
    let head = crate::tokens::bytes_within(text.bytes(), room * 2 / 3);
    let tail = crate::tokens::bytes_within(text.bytes().rev(), room / 3);
    let head = text.floor_char_boundary(head);
    let tail = text.ceil_char_boundary(text.len() - tail).max(head);
    let left_out = text[head..tail].chars().count();
    format!("{}\n[{left_out} characters left out]\n{}", &text[..head], &text[tail..]).into()
}

/// Replaces each escaped half of a surrogate pair that lacks its other half with U+FFFD.
/// JavaScript writes them when it cuts an emoji in two.
pub fn mend_surrogates(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(json);
    let mut at = 0;
    while let Some(found) = json.as_bytes().get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += found;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                mended.to_mut().replace_range(at + 2..at + 6, "fffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// Such as `1,200 chats`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

/// Such as `48.7 kB`.
pub fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog10() / 3).min(4);
    format!(
        "{:.*} {}",
        usize::from(power > 0),
        bytes as f64 / 1000f64.powi(power as i32),
        ["B", "kB", "MB", "GB", "TB"][power as usize]
    )
}

/// Visits each string in `value`, however deep.
pub fn each_string<'a>(value: &'a Value, visit: &mut impl FnMut(&'a str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_string(item, visit)),
        Value::Object(fields) => fields.values().for_each(|field| each_string(field, visit)),
        _ => {}
    }
}

/// `128000` as `128,000`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_lone_halves_are_mended() {
        let json = r#""\ud83c\udf89 \\ud83c \ud83c\n\udf89\я""#;
        assert_eq!(mend_surrogates(json), r#""\ud83c\udf89 \\ud83c \ufffd\n\ufffd\я""#);
    }

    #[test]
    fn a_headline_is_one_short_line() {
        assert_eq!(headline("  Book\nthe   ferry ", 20), "Book the ferry");
        assert_eq!(headline("Привет, мир", 8), "Привет,…");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn abridged_text_fits_its_budget(text in "[a-z 0-9{}\nя字🌱]{0,2000}", budget in 20u64..400) {
            prop_assert!(crate::tokens::estimate(&abridge(&text, budget)) <= budget);
        }
    }
}
