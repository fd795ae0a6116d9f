//! A limit on JSON from outside. Parsed, `[0,0,…]` takes forty times the room of its text.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

const MAX_VALUES: usize = 4_000_000;
/// What a list or an object takes in memory, in plain values.
const PER_CONTAINER: usize = 8;

/// Fails only if the value that `json` starts with is past the limit.
pub fn check_size(json: &[u8]) -> serde_json::Result<()> {
    match (json.len() > MAX_VALUES / PER_CONTAINER).then(|| extent(json)) {
        Some(Err(error)) if error.is_data() => Err(error),
        _ => Ok(()),
    }
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    check_size(json.as_bytes()).and_then(|()| serde_json::from_str(json))
}

/// The length of the value that `json` starts with, if it is whole and within the limit. Nothing is built.
pub fn extent(json: &[u8]) -> serde_json::Result<usize> {
    let mut values = serde_json::Deserializer::from_slice(json).into_iter::<Weight>();
    values.next().transpose().map(|_| values.byte_offset())
}

struct Weight(usize);

impl Weight {
    fn add<E: Error>(&mut self, inner: Self) -> Result<(), E> {
        self.0 += inner.0;
        if self.0 > MAX_VALUES { Err(E::custom("it holds over 4 million values")) } else { Ok(()) }
    }
}

impl<'de> Deserialize<'de> for Weight {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(1))
    }
}

macro_rules! plain {
    ($($visit:ident($($kind:ty)?))*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for Weight {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    plain! { visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str) }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let mut weight = Self(PER_CONTAINER);
        while let Some(item) = items.next_element()? {
            weight.add(item)?;
        }
        Ok(weight)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut weight = Self(PER_CONTAINER);
        while let Some((name, value)) = fields.next_entry()? {
            weight.add(name).and_then(|()| weight.add(value))?;
        }
        Ok(weight)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_count_and_text_does_not() {
        let lists = |count| format!("[{}0]", "[],".repeat(count));
        assert!(check_size(lists(499_000).as_bytes()).is_ok());
        assert!(check_size(lists(501_000).as_bytes()).is_err());
        assert!(check_size(format!("{:?}", lists(501_000)).as_bytes()).is_ok());
        assert_eq!(extent(br#"{"a":[1.5,null]} more"#).unwrap(), 16);
    }
}
