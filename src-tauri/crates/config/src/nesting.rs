//! JSON5 with a limit on nesting. The parser has none, and would overflow the stack.

use serde::Deserialize;

const MAX_DEPTH: usize = 64;

pub fn from_json5<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, json5::Error> {
    if is_too_deep(text) {
        return Err(json5::Error::custom(format!("it is nested more than {MAX_DEPTH} deep")));
    }
    json5::from_str(text)
}

fn is_too_deep(text: &str) -> bool {
    let (mut chars, mut depth) = (text.chars(), 0usize);
    while let Some(next) = chars.next().filter(|_| depth <= MAX_DEPTH) {
        match (next, chars.clone().next()) {
            ('[' | '{', _) => depth += 1,
            (']' | '}', _) => depth = depth.saturating_sub(1),
            ('"' | '\'', _) => {
                while let Some(quoted) = chars.next().filter(|&quoted| quoted != next) {
                    if quoted == '\\' {
                        chars.next();
                    }
                }
            }
            ('/', Some('/')) => _ = chars.find(|end| matches!(end, '\n' | '\r' | '\u{2028}' | '\u{2029}')),
            ('/', Some('*')) => chars = chars.as_str()[1..].split_once("*/").map_or("", |(_, rest)| rest).chars(),
            _ => {}
        }
    }
    depth > MAX_DEPTH
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_count_only_outside_strings_and_comments() {
        let open = "[".repeat(100_000);
        let read = |text: String| from_json5::<serde_json::Value>(&text).is_ok();
        assert!(read(format!("['\\'{open}', \"'{open}\" /*/{open}*/ //{open}\n]")));
        assert!(!read(format!("[/* ' */ // \"\n{open}")));
    }
}
