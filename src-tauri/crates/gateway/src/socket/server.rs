//! Listens on loopback, and turns away pages and names that are not its own.

use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::extract::{Request, State, WebSocketUpgrade};
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::MAX_FRAME_BYTES;
use super::peer::Peer;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;

const APP_ORIGINS: [&str; 3] = ["tauri://localhost", "http://tauri.localhost", "https://tauri.localhost"];

#[derive(Clone)]
pub(super) struct Server {
    pub gateway: Arc<Gateway>,
    pub token: Arc<str>,
    pub stopped: CancellationToken,
}

/// Port 0 takes any that is free.
pub(crate) async fn bind(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
        let cause =
            if error.kind() == ErrorKind::AddrInUse { "another program is using it".into() } else { error.to_string() };
        ApiError::unavailable(format!("The gateway cannot listen on port {port}: {cause}. Choose another with --port."))
    })
}

pub(crate) async fn serve(listener: TcpListener, gateway: Arc<Gateway>, token: String, stopped: CancellationToken) {
    let alive = get(async || Json(serde_json::json!({"ok": true})));
    let routes = Router::new().route("/", get(upgrade)).route("/health", alive.clone()).route("/healthz", alive);
    let server = Server { gateway, token: token.into(), stopped: stopped.clone() };
    let routes = routes.merge(super::http::routes()).layer(middleware::from_fn(guard)).with_state(server);
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    stopped.run_until_cancelled(axum::serve(listener, routes).into_future()).await;
}

async fn guard(request: Request, next: Next) -> Response {
    if is_own(request.headers()) {
        return next.run(request).await;
    }
    (StatusCode::FORBIDDEN, "This gateway answers only on loopback, and only to its own pages.").into_response()
}

/// The port is not compared, because a tunnel changes it.
fn is_own(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok()) else { return false };
    let is_own_origin =
        |origin: &str| APP_ORIGINS.contains(&origin) || origin.strip_prefix("http://") == Some(host.as_str());
    ["localhost", "127.0.0.1", "[::1]"].iter().any(|name| host.host().eq_ignore_ascii_case(name))
        && headers.get(ORIGIN).is_none_or(|origin| origin.to_str().is_ok_and(is_own_origin))
}

async fn upgrade(State(server): State<Server>, upgrade: WebSocketUpgrade) -> Response {
    let upgrade = upgrade.max_message_size(MAX_FRAME_BYTES).max_frame_size(MAX_FRAME_BYTES).read_buffer_size(16 << 10);
    upgrade.on_upgrade(|socket| Peer::new(server, socket).serve())
}
