//! The one token estimate behind meters, triggers, cuts and chunks.

use serde_json::Value;

pub const PER_IMAGE: u64 = 1200;
/// The role and separators that a chat template puts around a message.
pub const PER_MESSAGE: u64 = 4;
const UNIT: u64 = 100;

/// Hundredths of a token for each UTF-8 byte. A character's first byte tells its script, so the
/// bytes that follow cost nothing.
const WEIGHTS: [u8; 256] = {
    let mut weights = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        weights[byte] = match byte as u8 {
            b'a'..=b'z' => 24,
            b'A'..=b'Z' | b'0'..=b'9' => 50,
            b' ' => 10,
            0x00..=0x7f => 60,
            0x80..=0xbf => 0,
            0xd0..=0xd3 => 40,  // Cyrillic
            0xce..=0xdf => 60,  // Greek, Hebrew, Arabic
            0xc0..=0xcd => 100, // accented Latin, which splits a word
            0xe0..=0xef => 100, // CJK, Indic scripts, symbols
            0xf0..=0xff => 200, // emoji
        };
        byte += 1;
    }
    weights
};

fn weight(byte: u8) -> u64 {
    WEIGHTS[usize::from(byte)].into()
}

pub fn estimate(text: &str) -> u64 {
    text.bytes().map(weight).sum::<u64>().div_ceil(UNIT)
}

/// The estimate for `value` written as JSON, without writing it.
pub fn estimate_json(value: &Value) -> u64 {
    match value {
        Value::String(text) => estimate(text) + 1,
        Value::Array(items) => 1 + items.iter().map(estimate_json).sum::<u64>(),
        Value::Object(fields) => {
            1 + fields.iter().map(|(name, value)| estimate(name) + 1 + estimate_json(value)).sum::<u64>()
        }
        _ => 2,
    }
}

/// How many of `bytes` fit in `tokens`.
pub fn bytes_within(bytes: impl Iterator<Item = u8>, tokens: u64) -> usize {
    let mut spent = 0;
    bytes
        .take_while(|&byte| {
            spent += weight(byte);
            spent <= tokens * UNIT
        })
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_script_has_its_own_weight() {
        assert_eq!(estimate(&"字".repeat(40_000)), 40_000);
        let english = estimate(&"The ferry leaves at nine. ".repeat(100));
        assert!((550..750).contains(&english), "{english}");
        assert!(estimate(&"паром ".repeat(100)) > estimate(&"ferry ".repeat(100)));
    }
}
