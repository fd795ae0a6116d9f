//! The optional fields on which servers of one API disagree. A server's refusal says which it is.

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Dialect {
    pub max_completion_tokens: bool,
    pub modest_output_limit: bool,
    pub without_stream_options: bool,
    pub without_cache_control: bool,
    pub without_encrypted_reasoning: bool,
    pub adaptive_thinking: bool,
    pub without_thinking: bool,
    pub without_tools: bool,
}

impl Dialect {
    /// Returns whether the refusal was about something that can be sent another way.
    pub fn adapt_to(&mut self, refusal: &str) -> bool {
        let (before, refusal) = (*self, refusal.to_lowercase());
        let names = |words: &[&str]| words.iter().any(|word| refusal.contains(word));
        let is_unsupported = names(&["support", "unknown", "unrecognized", "not permitted", "require", "not allowed"]);
        let flags = [
            (&mut self.max_completion_tokens, names(&["max_completion_tokens"]) && is_unsupported),
            (
                &mut self.modest_output_limit,
                names(&[
                    "max_tokens",
                    "max_completion_tokens",
                    "max_output_tokens",
                    "maxoutputtokens",
                    "max tokens",
                    "maximum tokens",
                ]),
            ),
            (&mut self.without_stream_options, names(&["stream_options"])),
            (&mut self.without_cache_control, names(&["cache_control"])),
            (&mut self.without_encrypted_reasoning, names(&["encrypted", "include"]) && is_unsupported),
            (&mut self.adaptive_thinking, names(&["adaptive"])),
            (&mut self.without_thinking, names(&["thinking", "reasoning", "effort"]) && is_unsupported),
            (
                &mut self.without_tools,
                names(&[
                    "support tool",
                    "tools param",
                    "tool choice requires",
                    "tools is not supported",
                    "tool calling is not",
                    "function calling is not",
                ]),
            ),
        ];
        if let Some((flag, _)) = flags.into_iter().find(|(flag, is_named)| *is_named && !**flag) {
            *flag = true;
        }
        *self != before
    }
}
