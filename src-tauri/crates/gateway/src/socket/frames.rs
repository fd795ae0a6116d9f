use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use crate::error::{ApiError, Result};

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename = "req")]
pub(super) struct Request {
    pub id: Value,
    pub method: String,
    #[serde(default)]
    pub params: Value,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename = "res")]
pub(super) struct Response {
    pub id: Value,
    ok: bool,
    payload: Option<Box<RawValue>>,
    error: Option<ApiError>,
}

impl Response {
    pub fn new(id: Value, result: Result<Box<RawValue>>) -> Self {
        match result {
            Ok(payload) => Self { id, ok: true, payload: Some(payload), error: None },
            Err(error) => Self { id, ok: false, payload: None, error: Some(error) },
        }
    }
}

/// `event` serialises as the fields `event` and `payload`.
#[skip_serializing_none]
#[derive(Serialize)]
#[serde(tag = "type", rename = "event")]
pub(super) struct EventFrame<E> {
    #[serde(flatten)]
    pub event: E,
    pub seq: Option<u64>,
}
