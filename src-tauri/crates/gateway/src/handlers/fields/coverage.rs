//! Holds the form to the typed settings. Their keys are found by asking serde what it would read.

use std::cell::RefCell;

use creel_config::{Obsolete, Settings};
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserialize, Deserializer, Error as _, IntoDeserializer, Visitor};

use super::{catalogue, change};
use crate::protocol::FieldKind;

/// Any name in a map, or any place in a list.
const ANY: &str = "*";

/// Leads serde down `path`, and notes the names that it knows there.
#[derive(Clone, Copy)]
struct Probe<'a> {
    path: &'a [&'static str],
    names: &'a RefCell<Vec<&'static str>>,
}

impl Probe<'_> {
    /// `Err` at the end of the path.
    fn step(self, names: &[&'static str]) -> Result<std::iter::Once<(&'static str, Self)>, Error> {
        let Some((name, path)) = self.path.split_first() else {
            self.names.borrow_mut().extend(names);
            return Err(Error::custom("arrived"));
        };
        Ok(std::iter::once((*name, Self { path, ..self })))
    }
}

impl IntoDeserializer<'_> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("a value"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_map(MapDeserializer::new(self.step(names)?))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(MapDeserializer::new(self.step(&[ANY])?))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(self.step(&[ANY])?.map(|(_, item)| item)))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct tuple tuple_struct enum
        identifier ignored_any
    }
}

fn keys_under(path: &[&'static str]) -> Vec<String> {
    let names = RefCell::default();
    _ = Settings::deserialize(Probe { path, names: &names });
    let names: Vec<_> = names.into_inner();
    if names.is_empty() {
        return vec![path.join(".")];
    }
    names.into_iter().flat_map(|name| keys_under(&[path, &[name]].concat())).collect()
}

fn is_within(key: &str, outer: &str) -> bool {
    format!("{key}.").starts_with(&format!("{outer}."))
}

#[test]
fn every_key_has_a_field_or_is_named_in_the_help_of_its_map() {
    let (fields, mut keys) = (catalogue::fields(), keys_under(&[]));
    assert!(
        keys.contains(&"models.providers.*.models.*.contextWindow".into()),
        "the probe reaches into maps and lists"
    );
    keys.retain(|key| !Obsolete::ALL.iter().any(|obsolete| obsolete.path.join(".") == *key));
    keys.retain(|key| {
        let (parent, name) = key.trim_end_matches(".*").rsplit_once('.').unwrap_or(("", key));
        !fields.iter().any(|field| {
            let words: Vec<_> = field.help.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
            let is_named = |name: &str| name.is_empty() || name == ANY || words.contains(&name);
            match is_within(key, &field.key) {
                true => key[field.key.len()..].split('.').all(is_named),
                false if field.help.contains(&format!("also written as {name}")) => is_within(&field.key, parent),
                // Such as `model`, which has two shapes and is read as a whole.
                false => is_within(&field.key, key),
            }
        })
    });
    assert!(keys.is_empty(), "add these to fields.txt: {keys:#?}");
}

#[test]
fn every_field_is_a_key_that_is_read() {
    let keys = keys_under(&[]);
    let mut unread: Vec<_> = catalogue::fields().into_iter().map(|field| field.key).collect();
    let meets = |key: &str, field: &str| key.split('.').zip(field.split('.')).all(|(a, b)| a == ANY || a == b);
    unread.retain(|field| !keys.iter().any(|key| meets(key, field)));
    assert!(unread.is_empty(), "the settings have no such keys: {unread:#?}");
}

#[test]
fn every_choice_and_example_is_accepted() {
    for field in catalogue::fields() {
        assert!(field.kind != FieldKind::Choice || field.choices.len() > 1, "{} has an unknown kind", field.key);
        for typed in field.choices.iter().chain(&field.example) {
            let value = change::read(&field, typed.as_str().into()).unwrap();
            let nested = field.key.rsplit('.').fold(value, |inner, name| serde_json::json!({name: inner}));
            assert_eq!(Settings::deserialize(nested).err().map(|error| error.to_string()), None, "{}", field.key);
        }
    }
}
