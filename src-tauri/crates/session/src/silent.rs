//! `NO_REPLY`: how a model says that it has nothing to deliver.

/// A heartbeat's prompt may ask for the second.
const TOKENS: [&str; 2] = ["NO_REPLY", "HEARTBEAT_OK"];

/// What may be shown of a reply. While it is still being written, text that could yet become the
/// token is held back. What is shown only ever grows at its end.
pub fn visible(mut text: &str, is_finished: bool) -> &str {
    loop {
        let start = text.trim_start();
        let shared =
            |token: &str| start.bytes().zip(token.bytes()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
        let Some(token) = TOKENS.into_iter().find(|token| shared(token) == token.len()) else {
            return if !is_finished && TOKENS.into_iter().any(|token| shared(token) == start.len()) {
                ""
            } else {
                text
            };
        };
        let rest = &start[token.len()..];
        if rest.starts_with(|c: char| c.is_lowercase() || c.is_numeric() || c == '_') {
            return text;
        }
        text = rest.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '.' | ',' | ':' | ';' | '!'));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_split_of_the_token_shows_and_all_else_does() {
        let cases = [
            (" no_Reply \n", ""),
            ("NO_REPLY. NO_REPLY", ""),
            ("NO_REPLY\n\nDone.", "Done."),
            ("No, thanks", "No, thanks"),
            ("No", "No"),
            ("HEARTBEAT_OK", ""),
            ("Heartbeat", "Heartbeat"),
            ("no_reply_address is unset", "no_reply_address is unset"),
            ("Say NO_REPLY to stay quiet", "Say NO_REPLY to stay quiet"),
        ];
        for (reply, shown) in cases {
            assert_eq!(visible(reply, true), shown);
            assert!((0..=reply.len()).all(|end| shown.starts_with(visible(&reply[..end], false))), "{reply}");
        }
    }
}
