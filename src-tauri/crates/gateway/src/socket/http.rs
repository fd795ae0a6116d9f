//! The ways in over plain HTTP: routed messages and webhooks.

use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use subtle::ConstantTimeEq;

use super::MAX_FRAME_BYTES;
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

pub(super) fn check_token(request: &Request, expected: &str, whose: &str) -> Result<(), Refusal> {
    let header = |name: &str| request.headers().get(name)?.to_str().ok();
    let bearer = header(AUTHORIZATION.as_str())
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let given = bearer.map(|(_, token)| token).or(header("x-openclaw-token")).unwrap_or_default().trim();
    let refusal = || {
        Refusal(
            StatusCode::UNAUTHORIZED,
            ApiError::invalid(format!("The token is missing or wrong. Send {whose} as `Authorization: Bearer`.")),
        )
    };
    (!expected.is_empty() && bool::from(given.as_bytes().ct_eq(expected.as_bytes()))).then_some(()).ok_or_else(refusal)
}

pub(super) async fn body<T: DeserializeOwned>(request: Request, limit: usize) -> Result<T, Refusal> {
    let too_large = |_| {
        Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            ApiError::invalid(format!("The body may be at most {} KB.", limit >> 10)),
        )
    };
    let bytes = to_bytes(request.into_body(), limit).await.map_err(too_large)?;
    // PowerShell starts its files with a byte order mark.
    let mut json = serde_json::Deserializer::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
    serde_path_to_error::deserialize(&mut json)
        .map_err(|error| ApiError::invalid(format!("The body is not the expected JSON: {error}.")).into())
}

fn done(result: impl Serialize) -> Answered {
    let mut answer = json!(result);
    answer["ok"] = true.into();
    Ok(Json(answer).into_response())
}

async fn routed(State(server): State<Server>, request: Request) -> Answered {
    check_token(&request, &server.token, "the gateway's token")?;
    done(inbound::receive(server.gateway, body(request, MAX_FRAME_BYTES).await?).await?)
}

async fn hook_body<T: DeserializeOwned>(server: &Server, request: Request) -> Result<T, Refusal> {
    let settings = server.gateway.settings.current();
    let off =
        || Refusal(StatusCode::NOT_FOUND, ApiError::invalid("Webhooks are off. Set hooks.enabled and hooks.token."));
    let token =
        server.gateway.reveal(settings.hooks.token.as_ref().filter(|_| settings.hooks.enabled).ok_or_else(off)?).await;
    // Whoever is not let in learns nothing of the settings.
    let token = token.map_err(|error| tracing::warn!("hooks.token cannot be read: {error}")).unwrap_or_default();
    check_token(&request, &token, "hooks.token")?;
    body(request, MAX_HOOK_BYTES).await
}

async fn wake(State(server): State<Server>, request: Request) -> Answered {
    let params = hook_body(&server, request).await?;
    done(hooks::wake(server.gateway, params).await?)
}

async fn agent(State(server): State<Server>, request: Request) -> Answered {
    let hook = hook_body(&server, request).await?;
    done(hooks::agent(server.gateway, hook).await?)
}
