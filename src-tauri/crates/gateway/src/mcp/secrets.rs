//! Which of a server's settings are keys, and keeping them out of what it says.

use creel_config::McpServer;
use url::Url;

const MARK: &str = "(hidden)";
const SECRET_WORDS: &str = "key token secret pass pwd auth credential cookie bearer";
/// Hiding anything shorter would spoil ordinary text.
const SHORTEST: usize = 6;
const SHORTEST_UNNAMED: usize = 20;

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_other =
        ["file", "path", "dir", "url", "tokens", "mode", "type", "enabled"].iter().any(|ending| name.ends_with(ending));
    !is_other && SECRET_WORDS.split(' ').any(|word| name.replace("author_", "").contains(word))
}

fn looks_random(word: &str) -> bool {
    let changes = word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    word.len() >= SHORTEST_UNNAMED
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.=+".contains(c))
        && changes.count() >= 2
}

/// The keys in `value`, going by its `name` and its looks.
pub(crate) fn keys_in(name: &str, value: &str) -> Vec<String> {
    if is_secret_name(name) {
        // A server may quote a token without the "Bearer" before it.
        return [value].into_iter().chain(value.rsplit_once(' ').map(|(_, last)| last)).map(str::to_owned).collect();
    }
    let Some(url) = Url::parse(value).ok().filter(Url::has_host) else {
        return match value.split_once(['=', ':']) {
            Some((name, inner)) if is_secret_name(name) => keys_in(name, inner.trim()),
            _ => value.split([' ', '=']).filter(|word| looks_random(word)).map(str::to_owned).collect(),
        };
    };
    let pairs = url.query().into_iter().flat_map(|query| query.split('&')).filter_map(|pair| pair.split_once('='));
    let in_query = pairs.filter(|(name, value)| is_secret_name(name) || looks_random(value)).map(|(_, value)| value);
    let in_path = url.path().split('/').chain([url.username()]).filter(|part| looks_random(part));
    url.password().into_iter().chain(in_query).chain(in_path).map(str::to_owned).collect()
}

/// Texts that must not be repeated. A result keeps those that do not look like keys, since the model needs it whole.
#[derive(Clone, Default)]
pub(crate) struct Hidden(Vec<(String, IsKey)>);

type IsKey = bool;

impl Hidden {
    pub fn add(&mut self, keys: impl IntoIterator<Item = String>) {
        keys.into_iter().for_each(|key| self.note(key, true));
    }

    /// Any variable or header could be a key, unless it is a path.
    pub fn add_value(&mut self, value: &str) {
        if !std::path::Path::new(value).is_absolute() {
            self.note(value.into(), false);
        }
    }

    fn note(&mut self, text: String, is_key: IsKey) {
        if text.len() >= SHORTEST {
            let quoted = serde_json::Value::from(text.as_str()).to_string();
            self.0.extend([(quoted[1..quoted.len() - 1].to_owned(), is_key), (text, is_key)]);
            self.0.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
            self.0.dedup();
        }
    }

    pub fn in_result(&self, text: &str) -> String {
        self.0.iter().filter(|(_, is_key)| *is_key).fold(text.into(), |text, (key, _)| text.replace(key, MARK))
    }

    pub fn in_error(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, (value, _)| text.replace(value, MARK))
    }
}

/// Each argument, after the flag that it is the value of.
pub(super) fn flagged(args: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let flags = args.iter().map(|arg| if arg.starts_with('-') && !arg.contains('=') { arg.as_str() } else { "" });
    let args = args.iter().map(String::as_str);
    [""].into_iter().chain(flags).zip(args).map(|(flag, arg)| (if arg.starts_with("--") { "" } else { flag }, arg))
}

/// The command line or address, to be shown.
pub(crate) fn target(server: &McpServer) -> String {
    let shown = |(name, word): (&str, &str)| {
        let keys = keys_in(name, word).into_iter().filter(|key| !key.is_empty() && !key.starts_with("${"));
        keys.fold(word.to_owned(), |word, key| word.replace(&key, MARK))
    };
    match &server.command {
        Some(command) => {
            [command.clone()].into_iter().chain(flagged(&server.args).map(shown)).collect::<Vec<_>>().join(" ")
        }
        None => shown(("", server.url.as_deref().unwrap_or_default())),
    }
}

#[cfg(test)]
mod tests {
    use creel_config::McpEntry;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_target_is_shown_without_its_keys() {
        let shown = |written| target(&McpEntry::from(written).server.unwrap());
        let args =
            ["-y", "@a/server-files", "--api-key", "abc", "--token=def", "pg://me:ghi@db/a", "X-Auth: jkl", "/srv"];
        assert_eq!(
            shown(json!({"command": "npx", "args": args})),
            "npx -y @a/server-files --api-key (hidden) --token=(hidden) pg://me:(hidden)@db/a X-Auth: (hidden) /srv"
        );
        assert_eq!(
            shown(json!({"url": "https://example.org/s/a1b2c3d4e5f6a7b8c9d0e1/mcp?apiKey=xyz&lang=en"})),
            "https://example.org/s/(hidden)/mcp?apiKey=(hidden)&lang=en"
        );
    }
}
