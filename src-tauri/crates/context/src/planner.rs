//! The one place that decides whether to compact or flush, and how much to keep.

use creel_config::Compaction;

use crate::budget::Budget;
use crate::compaction::Keep;

/// Stored JSON takes up to about this much for each token of a message.
const STORED_BYTES_PER_TOKEN: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    BeforeRun,
    AfterToolResults,
    AfterTurn,
    /// The provider refused the request as too large, whatever the meter says.
    Overflow,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// The best figure for the whole next request.
    pub measured: u64,
    /// The same by estimate alone.
    pub estimated: u64,
    /// Of the events that the model sees.
    pub context_bytes: u64,
    pub transcript_bytes: u64,
    /// The provider counted the first request after the last compaction above the threshold.
    pub stayed_full: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Manual,
    Threshold,
    Overflow,
    TranscriptSize,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Manual => "manual",
            Self::Threshold => "threshold",
            Self::Overflow => "overflow",
            Self::TranscriptSize => "transcript-size",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub reason: Reason,
    pub keep: Keep,
}

#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub settings: &'a Compaction,
    pub budget: Budget,
    pub engine_owns_compaction: bool,
}

impl Planner<'_> {
    /// The cut is made by estimate. Where the provider counts more, the tail must be shorter.
    fn tail(&self, size: Size) -> u64 {
        self.budget.keep_recent.saturating_mul(size.estimated) / size.measured.max(size.estimated).max(1)
    }

    pub fn manual(&self, keep_recent: bool, size: Size) -> Plan {
        Plan { reason: Reason::Manual, keep: if keep_recent { Keep::Recent(self.tail(size)) } else { Keep::Nothing } }
    }

    pub fn plan(&self, moment: Moment, size: Size) -> Option<Plan> {
        let (settings, budget) = (self.settings, self.budget);
        let tail = self.tail(size);
        let plan = |reason, tail| Some(Plan { reason, keep: Keep::Recent(tail) });
        let limit = match moment {
            _ if !settings.enabled => return None,
            Moment::Overflow => return plan(Reason::Overflow, tail.min(size.estimated / 4)),
            _ if self.engine_owns_compaction => return None,
            Moment::BeforeRun
                if settings.truncate_after_compaction
                    && settings.max_active_transcript_bytes.is_passed_by(size.transcript_bytes) =>
            {
                return plan(
                    Reason::TranscriptSize,
                    tail.min(settings.max_active_transcript_bytes.0 / 4 / STORED_BYTES_PER_TOKEN),
                );
            }
            // If the last compaction freed too little, another would too. Only a request that
            // would not fit is worth one.
            _ if size.stayed_full => budget.window,
            Moment::AfterTurn => budget.threshold(),
            Moment::AfterToolResults if settings.mid_turn_precheck.enabled => budget.threshold(),
            Moment::BeforeRun | Moment::AfterToolResults => budget.room(),
        };
        plan(Reason::Threshold, tail).filter(|_| size.measured > limit)
    }

    pub fn flush_threshold(&self) -> u64 {
        let threshold = self.budget.threshold();
        threshold - self.settings.memory_flush.soft_threshold_tokens.min(threshold / 2)
    }

    /// Whether it is time for this cycle's flush.
    pub fn wants_flush(&self, size: Size) -> bool {
        let flush = &self.settings.memory_flush;
        flush.enabled
            && (size.measured >= self.flush_threshold()
                || flush.force_flush_transcript_bytes.is_passed_by(size.context_bytes))
    }
}

#[cfg(test)]
mod tests {
    use creel_models::Window;

    use super::*;

    #[test]
    fn each_moment_has_its_own_limit() {
        let settings = Compaction::default();
        let budget = Budget::new(&settings, Window::or_unknown(Some(128_000)));
        let planner = Planner { settings: &settings, budget, engine_owns_compaction: false };
        let size = |measured| Size { measured, estimated: measured, ..Default::default() };
        let compacts = |moment, size| planner.plan(moment, size).is_some();
        assert!(!compacts(Moment::AfterTurn, size(108_000)) && compacts(Moment::AfterTurn, size(108_001)));
        assert!(
            !compacts(Moment::AfterToolResults, size(110_000)) && compacts(Moment::AfterToolResults, size(119_000))
        );
        assert!(!compacts(Moment::AfterTurn, Size { stayed_full: true, ..size(120_000) }));
        assert!(!planner.wants_flush(size(103_999)) && planner.wants_flush(size(104_000)));
    }
}
