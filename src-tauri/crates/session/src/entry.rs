use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::clock::millis_of;

/// Where Creel keeps its own fields, in a message and in an entry.
pub const OWN_FIELD: &str = "__creel";
/// Own fields of an entry: notices that wait for the next turn, and the names of the fields that the user set here.
pub const NOTICES: &str = "notices";
pub(crate) const PATCHED: &str = "patched";
/// An own field of an entry: the messages that stay in the context.
pub const PINS: &str = "pins";

/// A session's mutable record, under OpenClaw's field names. Unknown fields are kept, and a
/// known one of the wrong type reads as absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Entry(pub Map<String, Value>);

impl Entry {
    pub fn new(session_id: &str, now: i64) -> Self {
        let mut entry = Self::default();
        entry.set("sessionId", session_id);
        entry.set("sessionStartedAt", now);
        entry.set("updatedAt", now);
        entry
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.0.get(field)?.as_str().filter(|text| !text.trim().is_empty())
    }

    pub fn time(&self, field: &str) -> Option<i64> {
        millis_of(self.0.get(field)?)
    }

    pub fn count(&self, field: &str) -> Option<u64> {
        let value = self.0.get(field)?;
        value
            .as_f64()
            .or_else(|| value.as_str()?.trim().parse().ok())
            .filter(|count| *count >= 0.0)
            .map(|count| count as u64)
    }

    pub fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.0.insert(field.into(), value.into());
    }

    pub fn own(&self, name: &str) -> &Value {
        self.0.get(OWN_FIELD).map_or(&Value::Null, |own| &own[name])
    }

    /// Sets one of Creel's own fields. Null removes it.
    pub fn remember(&mut self, name: &str, value: Value) {
        let mut own = Self(self.0.get(OWN_FIELD).and_then(Value::as_object).cloned().unwrap_or_default());
        own.put(name, value);
        self.put(OWN_FIELD, if own.0.is_empty() { Value::Null } else { own.0.into() });
    }

    /// Null removes the field.
    pub fn put(&mut self, field: &str, value: Value) {
        if value.is_null() { drop(self.0.shift_remove(field)) } else { self.set(field, value) }
    }

    fn patched(&self) -> impl Iterator<Item = &str> {
        self.own(PATCHED).as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn is_patched(&self, field: &str) -> bool {
        self.patched().any(|name| name == field)
    }

    /// As `put`, for a choice of the user's, which an import then leaves alone.
    pub fn patch(&mut self, field: &str, value: Value) {
        self.put(field, value);
        if !self.is_patched(field) {
            self.remember(PATCHED, self.patched().chain([field]).collect());
        }
    }

    /// For an entry from elsewhere that replaces `local`. Its own claims to be the user's do not count.
    pub fn keep_choices(&mut self, local: &Self) {
        self.remember(PATCHED, Value::Null);
        [NOTICES, PINS].into_iter().for_each(|name| self.remember(name, local.own(name).clone()));
        local.patched().for_each(|field| self.patch(field, local.0.get(field).cloned().unwrap_or_default()));
    }

    pub fn session_id(&self) -> Option<&str> {
        self.text("sessionId")
    }

    pub fn updated_at(&self) -> Option<i64> {
        self.time("updatedAt")
    }
}
