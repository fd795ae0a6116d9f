//! The routes of the one port, behind a guard that turns away pages and names that are not its own.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{Request, State, WebSocketUpgrade};
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::listener::{Caller, Listener};
use super::peer::Peer;
use super::seats::Seat;
use super::{MAX_FRAME_BYTES, feed, http, openai, pages};
use crate::gateway::Gateway;

const APP_ORIGINS: [&str; 3] = ["tauri://localhost", "http://tauri.localhost", "https://tauri.localhost"];
const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
const PROXY_HEADERS: [&str; 4] = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip"];
/// From one address. Each may make the gateway hold a whole frame before it has shown a token.
const MAX_STRANGERS: usize = 4;

#[derive(Clone)]
pub(super) struct Server {
    pub gateway: Arc<Gateway>,
    pub token: Arc<str>,
    pub stopped: CancellationToken,
    pub started_at: i64,
    strangers: Arc<parking_lot::Mutex<HashMap<IpAddr, Arc<Semaphore>>>>,
}

impl Server {
    /// A caller from another host waits for this, and keeps it until it has been let in.
    pub fn doorway(&self, caller: Caller) -> Option<Arc<Semaphore>> {
        let mut strangers = self.strangers.lock();
        strangers.retain(|_, doorway| Arc::strong_count(doorway) > 1);
        (!caller.is_local)
            .then(|| strangers.entry(caller.ip).or_insert_with(|| Semaphore::new(MAX_STRANGERS).into()).clone())
    }
}

pub(crate) async fn serve(listener: Listener, gateway: Arc<Gateway>, token: String, stopped: CancellationToken) {
    let alive = get(async || Json(serde_json::json!({"ok": true})));
    let routes = Router::new().route("/", get(enter)).fallback(get(async |uri: Uri| pages::page(uri.path())));
    let routes =
        ["/health", "/healthz", "/readyz"].into_iter().fold(routes, |routes, path| routes.route(path, alive.clone()));
    let routes = routes.merge(http::routes()).merge(openai::routes()).merge(feed::routes());
    let (started_at, strangers) = (gateway.clock.now(), Arc::default());
    let server = Server { gateway, token: token.into(), stopped: stopped.clone(), started_at, strangers };
    let routes = routes.layer(middleware::from_fn_with_state(server.clone(), guard)).with_state(server);
    stopped.run_until_cancelled(listener.serve(routes)).await;
}

async fn guard(
    State(server): State<Server>,
    Extension(caller): Extension<Caller>,
    mut request: Request,
    next: Next,
) -> Response {
    let settings = server.gateway.settings.current();
    let Some(caller) = vetted(caller, request.headers(), &settings.gateway.control_ui.allowed_origins) else {
        let refusal =
            "This gateway answers only to its own name and its own pages. See gateway.controlUi.allowedOrigins.";
        return (StatusCode::FORBIDDEN, refusal).into_response();
    };
    request.extensions_mut().insert(caller);
    next.run(request).await
}

/// The port is not compared, because a tunnel changes it. Over TLS any name will do, since a page
/// cannot borrow the gateway's certificate for a name of its own.
fn vetted(caller: Caller, headers: &HeaderMap, allowed: &[String]) -> Option<Caller> {
    let host = Authority::try_from(headers.get(HOST)?.as_bytes()).ok()?;
    let allowed = || allowed.iter().map(|origin| origin.trim_end_matches('/'));
    let is_loopback = LOOPBACK_NAMES.iter().any(|name| host.host().eq_ignore_ascii_case(name));
    let is_listed = allowed().any(|origin| origin.split_once("://").is_some_and(|(_, name)| host == name));
    let own_scheme = if caller.is_tls { "https://" } else { "http://" };
    let is_own_origin = |origin: &str| {
        APP_ORIGINS.contains(&origin)
            || origin.strip_prefix(own_scheme) == Some(host.as_str())
            || allowed().any(|listed| listed == origin)
    };
    let is_own = (is_loopback || is_listed || caller.is_tls)
        && headers.get(ORIGIN).is_none_or(|origin| origin.to_str().is_ok_and(is_own_origin));
    let is_proxied = !is_loopback || PROXY_HEADERS.iter().any(|name| headers.contains_key(*name));
    let ip = forwarded_for(headers).filter(|_| caller.is_local).unwrap_or(caller.ip);
    is_own.then_some(Caller { ip, is_local: caller.is_local && !is_proxied, ..caller })
}

/// The last hop, which the proxy wrote itself. Its caller could have made up the others.
fn forwarded_for(headers: &HeaderMap) -> Option<IpAddr> {
    let hops = headers.get_all("x-forwarded-for").iter().next_back().or(headers.get("x-real-ip"))?;
    hops.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()
}

async fn enter(
    State(server): State<Server>,
    Extension(caller): Extension<Caller>,
    Extension(seat): Extension<Arc<Seat>>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Response {
    let Ok(upgrade) = upgrade else { return pages::page("/") };
    let upgrade = upgrade.max_message_size(MAX_FRAME_BYTES).max_frame_size(MAX_FRAME_BYTES).read_buffer_size(16 << 10);
    upgrade.on_upgrade(move |socket| Peer::new(server, socket).serve(caller, seat))
}
