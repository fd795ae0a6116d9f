use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::clock::millis_of;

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

    pub fn session_id(&self) -> Option<&str> {
        self.text("sessionId")
    }

    pub fn updated_at(&self) -> Option<i64> {
        self.time("updatedAt")
    }
}
