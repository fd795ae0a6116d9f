//! When a schedule next comes round.

use croner::parser::{CronParser, FixedTimeRule, Seconds};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::error::{ApiError, Result};
use crate::protocol::{Job, Schedule};

const INTERVALS_MS: std::ops::RangeInclusive<i64> = 1000..=100 * 366 * 86_400_000;
const MAX_EXPRESSION_BYTES: usize = 256;

fn zone(name: Option<&str>, host: &TimeZone) -> Result<TimeZone> {
    let Some(name) = name.map(str::trim).filter(|name| !name.is_empty()) else { return Ok(host.clone()) };
    TimeZone::get(name)
        .map_err(|_| ApiError::invalid(format!("{name:?} is not a time zone. Use a name such as Europe/Warsaw.")))
}

impl Schedule {
    /// The first time later than `after`, if there is one.
    pub(crate) fn next_after(&self, after: i64, host: &TimeZone) -> Result<Option<i64>> {
        match self {
            Self::At { at, tz } => {
                let (at, zone) = (at.trim(), zone(tz.as_deref(), host)?);
                let time = at.parse::<Timestamp>().or_else(|_| zone.to_timestamp(at.parse()?));
                let time = time
                    .map_err(|_| ApiError::invalid(format!("{at:?} is not a time. Write it as 2027-03-01T09:00.")))?;
                Ok(Some(time.as_millisecond()).filter(|&time| time > after))
            }
            Self::Every { every_ms, .. } if !INTERVALS_MS.contains(every_ms) => {
                Err(ApiError::invalid("A job repeats at most once a second, and at least once a century."))
            }
            Self::Every { every_ms, anchor_ms } => Ok(match anchor_ms.unwrap_or(after) {
                anchor if anchor > after => Some(anchor),
                anchor => after.checked_sub(anchor).map(|since| after - since % every_ms + every_ms),
            }),
            Self::Cron { expr, tz } => {
                let refusal = |cause: &dyn std::fmt::Display| {
                    ApiError::invalid(format!(
                        "That is not a cron expression ({cause}). For 07:00 on weekdays, write 0 7 * * 1-5."
                    ))
                };
                if expr.len() > MAX_EXPRESSION_BYTES {
                    return Err(refusal(&"it is too long"));
                }
                let parser =
                    CronParser::builder().seconds(Seconds::Optional).fixed_time_rule(FixedTimeRule::NoWildcard);
                let pattern = parser.sloppy_ranges(true).build().parse(expr.trim()).map_err(|error| refusal(&error))?;
                let from = Timestamp::from_second(after.div_euclid(1000)).unwrap_or_default();
                let next = pattern.find_next_occurrence(&from.to_zoned_datetime(zone(tz.as_deref(), host)?), false);
                Ok(next.ok().map(|next| next.timestamp().as_millisecond()))
            }
        }
    }
}

impl Job {
    /// Worked out each time, so that it follows the host's zone. It may have passed.
    pub(crate) fn next_time(&self, host: &TimeZone) -> Option<i64> {
        self.enabled.then(|| self.schedule.next_after(self.state.served_until_ms, host).ok()?).flatten()
    }

    pub(crate) fn runs_once(&self) -> bool {
        matches!(self.schedule, Schedule::At { .. })
    }
}
