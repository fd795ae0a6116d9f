use creel_config::Compaction;
use creel_models::Window;

/// Room for a useful summary, however small the reserve was set.
const SMALLEST_CHECKPOINT: u64 = 1024;

/// How one model's window is shared out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub window: u64,
    /// Kept free for the next message and its reply.
    pub reserve: u64,
    /// What a compaction keeps word for word.
    pub keep_recent: u64,
    /// The most that a summary may take.
    pub checkpoint: u64,
}

impl Budget {
    pub fn new(settings: &Compaction, window: Window) -> Self {
        let cap = |tokens: u64, share: u64| if window.known { tokens.min(window.tokens / share) } else { tokens };
        let reserve = cap(settings.reserve_tokens.max(settings.reserve_tokens_floor), 4);
        let checkpoint = cap((reserve / 5 * 4).max(SMALLEST_CHECKPOINT), 8);
        Self { window: window.tokens, reserve, keep_recent: cap(settings.keep_recent(), 4), checkpoint }
    }

    /// The most that a request may take. The other half of the reserve is for the reply.
    pub fn room(&self) -> u64 {
        self.window.saturating_sub(self.reserve / 2)
    }

    /// A context larger than this is compacted.
    pub fn threshold(&self) -> u64 {
        self.window.saturating_sub(self.reserve)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_window_caps_each_share() {
        let budget = |window| Budget::new(&Compaction::default(), Window::or_unknown(window));
        assert_eq!(budget(Some(4096)), Budget { window: 4096, reserve: 1024, keep_recent: 1024, checkpoint: 512 });
        assert_eq!(budget(Some(128_000)).threshold(), 108_000);

        let generous = Compaction { keep_recent_tokens: Some(90_000), reserve_tokens_floor: 0, ..Default::default() };
        let unknown = Budget::new(&generous, Window::or_unknown(None));
        assert_eq!((unknown.reserve, unknown.keep_recent), (16_384, 90_000));
    }
}
