use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

pub(crate) const MINUTE_MS: f64 = 60_000.0;
const DAY_MS: f64 = 86_400_000.0;

/// How long something is kept: `"30d"`, `"1h30m"`, a number of days, or `false` for ever.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retention {
    Millis(i64),
    ForEver,
}

impl Retention {
    pub const fn hours(hours: i64) -> Self {
        Self::Millis(hours * 3_600_000)
    }

    /// Text such as `1h30m`, in which every number has a unit.
    pub fn millis_in(text: &str) -> Option<i64> {
        millis(text, f64::NAN).filter(|millis| millis.is_finite()).map(|millis| millis as i64)
    }

    pub fn millis(self) -> Option<u64> {
        if let Self::Millis(millis) = self { millis.try_into().ok() } else { None }
    }

    pub fn is_over(self, age_ms: i64) -> bool {
        matches!(self, Self::Millis(limit) if age_ms > limit)
    }
}

/// `bare` is the unit of a number that names none.
pub(crate) fn millis(text: &str, bare: f64) -> Option<f64> {
    let mut rest = text.trim();
    let mut total = None;
    while !rest.is_empty() {
        let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c)).unwrap_or(rest.len()));
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit = match unit.trim().to_ascii_lowercase().as_str() {
            "ms" => 1.0,
            "s" => 1e3,
            "m" => MINUTE_MS,
            "h" => 3.6e6,
            "d" => DAY_MS,
            "" => bare,
            _ => return None,
        };
        total = Some(total.unwrap_or(0.0) + number.parse::<f64>().ok()? * unit);
        rest = after;
    }
    total
}

impl Serialize for Retention {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self::Millis(millis) = *self else { return serializer.serialize_bool(false) };
        let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m"), (1000, "s")];
        let (size, unit) = units.into_iter().find(|(size, _)| millis % size == 0).unwrap_or((1, "ms"));
        serializer.serialize_str(&format!("{}{unit}", millis / size))
    }
}

impl<'de> Deserialize<'de> for Retention {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let found = match Value::deserialize(deserializer)? {
            Value::Bool(false) => return Ok(Self::ForEver),
            Value::String(text) => millis(&text, DAY_MS),
            other => other.as_f64().filter(|days| *days >= 0.0).map(|days| days * DAY_MS),
        };
        let expected = || serde::de::Error::custom(r#"expected a duration such as "30d" or "12h", or false"#);
        found.map(|millis| Self::Millis(millis as i64)).ok_or_else(expected)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_people_write_them() {
        let read = |text| json5::from_str::<Retention>(text).ok();
        assert_eq!(read("'1h 30M'"), Some(Retention::Millis(5_400_000)));
        assert_eq!(read("2"), read("'48h'"));
        assert_eq!(read("false"), Some(Retention::ForEver));
        assert_eq!([read("'soon'"), read("''"), read("-1")], [None; 3]);
    }
}
