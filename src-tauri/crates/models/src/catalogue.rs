//! Context windows of well-known hosted models, for servers that do not state theirs.

use creel_config::ModelConfig;

const UNKNOWN_WINDOW: u64 = 200_000;

/// By the start of the model's name; the first match wins. Open models are left out, because
/// their window is whatever the server was started with.
const WINDOWS: &[(&str, u64)] = &[
    ("claude-", 200_000),
    ("gpt-5-chat", 128_000),
    // The 400,000 of this family includes 128,000 that only output may use.
    ("gpt-5", 272_000),
    ("gpt-4.1", 1_047_576),
    ("gpt-4o", 128_000),
    ("gpt-4-turbo", 128_000),
    ("gpt-3.5-turbo", 16_385),
    ("o1-mini", 128_000),
    ("o1", 200_000),
    ("o3", 200_000),
    ("o4-mini", 200_000),
    ("gemini-2", 1_048_576),
    ("gemini-3", 1_048_576),
    ("deepseek-chat", 128_000),
    ("deepseek-reasoner", 128_000),
];

pub fn catalogue_window(model_id: &str) -> Option<u64> {
    let name = model_id.rsplit('/').next()?.to_ascii_lowercase();
    WINDOWS.iter().find(|(start, _)| name.starts_with(start)).map(|&(_, window)| window)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub tokens: u64,
    /// False when `tokens` is only the last resort.
    pub known: bool,
}

impl Window {
    pub fn or_unknown(tokens: Option<u64>) -> Self {
        Self { tokens: tokens.unwrap_or(UNKNOWN_WINDOW), known: tokens.is_some() }
    }

    /// The settings win over what the server said, and that over the catalogue.
    pub fn of(config: &ModelConfig, served: Option<u64>) -> Self {
        let window = config.context_window.or(served).or_else(|| catalogue_window(&config.id));
        Self::or_unknown(window.into_iter().chain(config.context_cap).min())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_beat_the_server_and_the_server_beats_the_catalogue() {
        let mut config = ModelConfig { id: "openai/GPT-4o-mini".into(), ..Default::default() };
        assert_eq!(Window::of(&config, None).tokens, 128_000);
        assert_eq!(Window::of(&config, Some(8192)).tokens, 8192);
        config.context_window = Some(32_000);
        assert_eq!(Window::of(&config, Some(8192)).tokens, 32_000);
        config.context_cap = Some(9000);
        assert_eq!(Window::of(&config, None).tokens, 9000);
        assert!(!Window::of(&ModelConfig::default(), None).known);
    }
}
