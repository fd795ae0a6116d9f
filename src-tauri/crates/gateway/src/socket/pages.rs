//! The window's own files, for a browser. They hold no data, so they need no token.

use std::sync::OnceLock;

use axum::http::StatusCode;
use axum::http::header::*;
use axum::response::{IntoResponse, Response};

const POLICY: &str = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// From a path to the file's type and content.
pub type Pages = fn(&str) -> Option<(&'static str, &'static [u8])>;

static PAGES: OnceLock<Pages> = OnceLock::new();

/// Each program hands in its own, so that a change to the UI does not rebuild the gateway.
pub fn serve_pages(pages: Pages) {
    _ = PAGES.set(pages);
}

pub(super) fn page(path: &str) -> Response {
    let name = if path == "/" { "index.html" } else { path.trim_start_matches('/') };
    let Some((kind, content)) = PAGES.get().and_then(|pages| pages(name)) else {
        let unbuilt = "This Creel was built without its web page. Build it again where Node is installed.";
        return (StatusCode::NOT_FOUND, if path == "/" { unbuilt } else { "There is no such page." }).into_response();
    };
    // An asset's name holds a hash of its content.
    let cache = if name.starts_with("assets/") { "max-age=31536000, immutable" } else { "no-cache" };
    let safety =
        [(CONTENT_SECURITY_POLICY, POLICY), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (REFERRER_POLICY, "no-referrer")];
    ([(CONTENT_TYPE, kind), (CACHE_CONTROL, cache)], safety, content).into_response()
}
