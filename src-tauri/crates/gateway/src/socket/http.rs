//! The ways in over plain HTTP: routed messages and webhooks.

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::MAX_FRAME_BYTES;
use super::admission::{is_token, note_wrong_token};
use super::listener::Caller;
use super::server::Server;
use crate::error::{ApiError, ErrorCode};
use crate::handlers::{hooks, inbound};

const MAX_HOOK_BYTES: usize = 256 << 10;

pub(super) struct Refusal(pub StatusCode, pub ApiError);

pub(super) type Answered = Result<Response, Refusal>;

impl From<ApiError> for Refusal {
    fn from(error: ApiError) -> Self {
        let is_invalid = error.code == ErrorCode::InvalidRequest;
        Self(if is_invalid { StatusCode::BAD_REQUEST } else { StatusCode::SERVICE_UNAVAILABLE }, error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"ok": false, "error": {"type": self.1.code, "message": self.1.message}}))).into_response()
    }
}

pub(super) fn routes() -> Router<Server> {
    Router::new().route("/inbound", post(routed)).route("/hooks/wake", post(wake)).route("/hooks/agent", post(agent))
}

async fn check_token(head: &Parts, expected: &str, whose: &str) -> Result<(), Refusal> {
    let header = |name: &str| head.headers.get(name)?.to_str().ok();
    let bearer = header(AUTHORIZATION.as_str())
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    if is_token(bearer.map(|(_, token)| token).or(header("x-openclaw-token")).unwrap_or_default().trim(), expected) {
        return Ok(());
    }
    if let Some(&caller) = head.extensions.get::<Caller>() {
        note_wrong_token(caller).await;
    }
    let refusal = ApiError::invalid(format!("The token is missing or wrong. Send {whose} as `Authorization: Bearer`."));
    Err(Refusal(StatusCode::UNAUTHORIZED, refusal))
}

pub(super) async fn check_operator(server: &Server, head: &Parts) -> Result<(), Refusal> {
    check_token(head, &server.token, "the gateway's token").await
}

pub(super) async fn body<T: DeserializeOwned>(content: Body, limit: usize) -> Result<T, Refusal> {
    let too_large = |_| {
        Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            ApiError::invalid(format!("The body may be at most {} KB.", limit >> 10)),
        )
    };
    let bytes = to_bytes(content, limit).await.map_err(too_large)?;
    // PowerShell starts its files with a byte order mark.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    creel_session::json::check_size(bytes)
        .map_err(|error| ApiError::invalid(format!("The body is too large: {error}.")))?;
    let mut json = serde_json::Deserializer::from_slice(bytes);
    serde_path_to_error::deserialize(&mut json)
        .map_err(|error| ApiError::invalid(format!("The body is not the expected JSON: {error}.")).into())
}

fn done(result: impl Serialize) -> Answered {
    let mut answer = json!(result);
    answer["ok"] = true.into();
    Ok(Json(answer).into_response())
}

async fn routed(State(server): State<Server>, request: Request) -> Answered {
    let (head, content) = request.into_parts();
    check_operator(&server, &head).await?;
    done(inbound::receive(server.gateway, body(content, MAX_FRAME_BYTES).await?).await?)
}

async fn hook_body<T: DeserializeOwned>(server: &Server, request: Request) -> Result<T, Refusal> {
    let settings = server.gateway.settings.current();
    let off =
        || Refusal(StatusCode::NOT_FOUND, ApiError::invalid("Webhooks are off. Set hooks.enabled and hooks.token."));
    let token =
        server.gateway.reveal(settings.hooks.token.as_ref().filter(|_| settings.hooks.enabled).ok_or_else(off)?).await;
    // Whoever is not let in learns nothing of the settings.
    let token = token.map_err(|error| tracing::warn!("hooks.token cannot be read: {error}")).unwrap_or_default();
    let (head, content) = request.into_parts();
    check_token(&head, &token, "hooks.token").await?;
    body(content, MAX_HOOK_BYTES).await
}

async fn wake(State(server): State<Server>, request: Request) -> Answered {
    let params = hook_body(&server, request).await?;
    done(hooks::wake(server.gateway, params).await?)
}

async fn agent(State(server): State<Server>, request: Request) -> Answered {
    let hook = hook_body(&server, request).await?;
    done(hooks::agent(server.gateway, hook).await?)
}
