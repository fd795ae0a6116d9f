//! What a remote gateway is, and what it cannot do.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::address::Target;
use super::openclaw;
use crate::error::{ApiError, ErrorCode, Result};
use crate::table;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
pub enum Product {
    Creel,
    OpenClaw,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "RemoteHost")]
pub struct Host {
    pub url: String,
    pub product: Product,
    pub version: String,
    /// Absent if the host keeps it from this device.
    pub state_dir: Option<String>,
    /// Why it cannot be used, by method, or by `method#part` where only that part is missing.
    pub lacks: BTreeMap<String, String>,
}

impl Host {
    pub(super) fn of(target: &Target, hello: &Value) -> Self {
        let product = if hello["server"]["product"] == "creel" { Product::Creel } else { Product::OpenClaw };
        let version = hello["server"]["version"].as_str().unwrap_or("(unknown version)");
        let offered = hello["features"]["methods"].as_array().map(Vec::as_slice).unwrap_or_default();
        let reason = |method: &str| match (product, offered.iter().any(|name| name == method)) {
            (Product::Creel, true) => None,
            (Product::Creel, false) => Some(format!("Creel {version} has no {method}. Update Creel on that host.")),
            (Product::OpenClaw, is_offered) => openclaw::lacks(method, is_offered, version),
        };
        let parts = if product == Product::OpenClaw { openclaw::PARTS } else { &[] };
        let lacks = table::NAMES.iter().chain(parts).filter_map(|name| Some((name.to_string(), reason(name)?)));
        Self {
            url: target.url.clone(),
            product,
            version: version.into(),
            state_dir: hello["snapshot"]["stateDir"].as_str().map(str::to_owned),
            lacks: lacks.collect(),
        }
    }

    pub fn require(&self, method: &str) -> Result<()> {
        self.lacks.get(method).map_or(Ok(()), |reason| Err(ApiError::unavailable(reason)))
    }

    /// OpenClaw names a missing scope and no remedy.
    pub(super) fn explain(&self, error: ApiError) -> ApiError {
        if self.product == Product::Creel || error.code != ErrorCode::Forbidden {
            return error;
        }
        ApiError { message: format!("OpenClaw refused ({error}). Approve this device with that scope."), ..error }
    }

    /// Such as `OpenClaw 2026.9.6`.
    pub fn software(&self) -> String {
        format!("{:?} {}", self.product, self.version)
    }
}
