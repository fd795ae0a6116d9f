use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// A number of bytes, or text such as `"20mb"`. Zero and `false` mean no limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Size(pub u64);

impl Size {
    pub fn is_passed_by(self, bytes: u64) -> bool {
        self.0 > 0 && bytes >= self.0
    }
}

fn bytes(text: &str) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = ["", "k", "m", "g", "t"].iter().position(|prefix| unit.trim_end_matches(['i', 'b']) == *prefix)?;
    Some(number.trim().parse::<f64>().ok()? * 1024f64.powi(power as i32))
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let found = match Value::deserialize(deserializer)? {
            Value::Bool(false) => Some(0.0),
            Value::String(text) => bytes(&text),
            other => other.as_f64(),
        };
        let expected = || serde::de::Error::custom("expected a size such as 20mb, or a number of bytes");
        found.filter(|bytes| *bytes >= 0.0).map(|bytes| Self(bytes as u64)).ok_or_else(expected)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_people_write_them() {
        let read = |text| json5::from_str::<Size>(text).ok().map(|size| size.0);
        assert_eq!(
            ["'20mb'", "'1.5 KiB'", "900", "false", "'big'"].map(read),
            [Some(20 << 20), Some(1536), Some(900), Some(0), None]
        );
    }
}
