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

impl Request {
    /// A frame that is no request still gets an answer, under its id if that much can be read.
    pub fn parse(text: &str) -> Result<Self, Box<Response>> {
        #[derive(Deserialize)]
        struct OnlyId {
            id: Box<RawValue>,
        }
        creel_session::json::parse(text).map_err(|error| {
            let id = serde_json::from_str::<OnlyId>(text).and_then(|frame| creel_session::json::parse(frame.id.get()));
            let id = id.unwrap_or_default();
            Response::new(id, Err(ApiError::invalid(format!("The frame is not a request: {error}.")))).into()
        })
    }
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
