use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// The time in epoch milliseconds, and its zone. They are passed in so that tests need no sleeping.
#[derive(Clone)]
pub struct Clock {
    now: Arc<dyn Fn() -> i64 + Send + Sync>,
    /// Asked each time, because a laptop travels.
    zone: fn() -> TimeZone,
    /// How long a timer may trust it. Sleep and clock changes move it without notice.
    pub steady_for: Duration,
}

impl Clock {
    pub fn new(now: impl Fn() -> i64 + Send + Sync + 'static, zone: fn() -> TimeZone) -> Self {
        Self { now: Arc::new(now), zone, steady_for: Duration::from_secs(15) }
    }

    pub fn system() -> Self {
        Self::new(|| Timestamp::now().as_millisecond(), TimeZone::system)
    }

    pub fn now(&self) -> i64 {
        (self.now)()
    }

    pub fn zone(&self) -> TimeZone {
        (self.zone)()
    }

    /// Such as `Saturday 2027-01-02 11:04 CET`.
    pub fn local_time(&self) -> String {
        Timestamp::from_millisecond(self.now())
            .unwrap_or_default()
            .to_zoned_datetime(self.zone())
            .strftime("%A %F %R %Z")
            .to_string()
    }

    /// The local date, as `YYYY-MM-DD`.
    pub fn today(&self) -> String {
        Timestamp::from_millisecond(self.now()).unwrap_or_default().to_zoned_datetime((self.zone)()).date().to_string()
    }
}

/// The form that transcripts use, such as `2027-01-02T04:04:45.438Z`.
pub fn iso_time(millis: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(millis).unwrap_or_default())
}

/// A time that can stand in a file name on any system.
pub fn file_time(millis: i64) -> String {
    iso_time(millis).replace(':', "-")
}

/// Reads a time that is either ISO text or epoch milliseconds.
pub fn millis_of(value: &serde_json::Value) -> Option<i64> {
    match value.as_str() {
        Some(text) => Some(text.parse::<Timestamp>().ok()?.as_millisecond()),
        None => value.as_f64().map(|millis| millis as i64),
    }
}
