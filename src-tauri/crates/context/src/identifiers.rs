//! Names that are useless unless exact: hashes, links, paths, hosts, long numbers, files and names in code.

use std::collections::HashSet;
use std::sync::LazyLock;

use creel_session::{Message, Part, Role};
use regex::Regex;
use serde_json::Value;

const LONGEST: usize = 200;
const NAME_BYTES: std::ops::RangeInclusive<usize> = 5..=64;
const EXTENSIONS: [&str; 45] = [
    "c", "cfg", "conf", "cpp", "cs", "css", "csv", "docx", "go", "h", "hpp", "html", "ini", "java", "jpg", "js",
    "json", "jsonl", "jsx", "kt", "lock", "log", "md", "mjs", "pdf", "php", "png", "py", "rb", "rs", "scss", "sh",
    "sql", "svg", "swift", "toml", "ts", "tsx", "txt", "vue", "xlsx", "xml", "yaml", "yml", "zip",
];

static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r#"https?://[^\s"'<>`)\]]+"#,
        r#"(?-u:\b)[A-Za-z]:\\[^\s"'<>`|]+"#,
        r"[A-Za-z0-9_.~-]*(?:/[A-Za-z0-9_.@-]+){2,}",
        r"[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+:[0-9]{2,5}",
        r"(?-u:\b)[0-9a-fA-F]{8,}(?:-[0-9a-fA-F]{4,})*(?-u:\b)",
        r"(?-u:\b)[0-9]{6,}(?-u:\b)",
    ];
    Regex::new(&kinds.join("|")).expect("the pattern is a constant")
});

/// The first `limit` distinct ones in `texts`.
pub(crate) fn identifiers<'a>(texts: impl Iterator<Item = &'a str>, limit: usize) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    let found = texts
        .flat_map(|text| IDENTIFIER.find_iter(text))
        .map(|found| found.as_str().trim_end_matches(['.', ',', ';', ':']));
    // A link that carries a password or key must not be repeated in every later request.
    let is_secret = |name: &str| {
        name.contains("://") && ["@", "key=", "token=", "secret=", "sig="].iter().any(|sign| name.contains(sign))
    };
    found.filter(|name| name.len() <= LONGEST && !is_secret(name) && seen.insert(*name)).take(limit).collect()
}

/// Each file name without its folders, and each name with a hump or an inner underscore.
pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.' | '-'));
    // Most runs are plain words, which one look at their bytes rules out.
    let is_telling = |byte: &u8| matches!(byte, b'_' | b'.' | b'A'..=b'Z');
    runs.filter(move |run| run.len() >= 4 && run.as_bytes()[1..].iter().any(is_telling)).flat_map(|run| {
        let run = run.trim_end_matches(['.', '-']).trim_start_matches('-');
        let ends_file = |&(at, _): &(usize, &str)| {
            let extension = run[at + 1..].split(['.', '-']).next().unwrap_or_default();
            (at > 0 && extension.len() <= 5 && EXTENSIONS.contains(&extension)).then_some(at + 1 + extension.len())
        };
        let file = run.rmatch_indices('.').find_map(|dot| ends_file(&dot)).map(|end| &run[..end]);
        let is_compound = |word: &&str| {
            let has_hump =
                word.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
            NAME_BYTES.contains(&word.len()) && (has_hump || word.trim_matches('_').contains('_'))
        };
        file.filter(|file| file.len() <= LONGEST).into_iter().chain(run.split(['.', '-']).filter(is_compound))
    })
}

/// The texts of `messages`, those most worth remembering first: the user's, then the assistant's
/// and its calls', then tool output, each from the newest.
pub(crate) fn texts_by_worth(messages: &[Message]) -> impl Iterator<Item = &str> {
    let of_role = move |role| messages.iter().rev().filter(move |message| message.role() == role);
    let parts = [Role::User, Role::Assistant, Role::ToolResult].into_iter().flat_map(of_role).flat_map(Message::parts);
    parts.flat_map(|part| match part {
        Part::Text(text) => vec![text],
        Part::ToolCall { arguments, .. } => {
            arguments.as_object().into_iter().flat_map(|fields| fields.values()).filter_map(Value::as_str).collect()
        }
        _ => Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_and_compound_words_are_names() {
        let found: Vec<_> = names("Open src/tide-table.test.ts:12, call this.nextTide(MAX_DEPTH). The end.").collect();
        assert_eq!(found, ["tide-table.test.ts", "nextTide", "MAX_DEPTH"]);
    }

    #[test]
    fn exact_names_are_found_once_and_secrets_are_not() {
        let text = r"See https://a.example/x. Fix /etc/app/conf, C:\a\b.txt at db.local:5432 in deadbeef01, order 123456; 42 /etc/app/conf https://a.example/?token=s";
        assert_eq!(
            identifiers([text].into_iter(), 12),
            ["https://a.example/x", "/etc/app/conf", r"C:\a\b.txt", "db.local:5432", "deadbeef01", "123456"]
        );
    }
}
