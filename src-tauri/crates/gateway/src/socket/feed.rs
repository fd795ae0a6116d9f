//! A chat's history over HTTP, once or as a stream.

use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use axum::http::header::ACCEPT;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::get;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::json;

use super::http::{Answered, Refusal, check_operator};
use super::server::Server;
use crate::error::ApiError;
use crate::handlers::history::history;
use crate::protocol::{GatewayEvent, HistoryParams};

#[derive(Deserialize)]
struct Paging {
    limit: Option<u32>,
    cursor: Option<u32>,
}

pub(super) fn routes() -> Router<Server> {
    Router::new().route("/sessions/{key}/history", get(read))
}

async fn read(State(server): State<Server>, Path(session_key): Path<String>, request: Request) -> Answered {
    let (head, _) = request.into_parts();
    check_operator(&server, &head).await?;
    let Query(paging) = Query::<Paging>::try_from_uri(&head.uri)
        .map_err(|_| ApiError::invalid("limit and cursor are whole numbers."))?;
    let follows = head
        .headers
        .get(ACCEPT)
        .and_then(|accept| accept.to_str().ok())
        .is_some_and(|accept| accept.contains("text/event-stream"));
    // Before the read, so that a message is told twice rather than not at all.
    let (listening, events) = (server.gateway.listen_to_messages(), server.gateway.events.subscribe());
    let params = HistoryParams { session_key, limit: paging.limit, before_seq: paging.cursor, ..Default::default() };
    let page = history(server.gateway, params).await?;
    let key = page.session_key;
    if page.session_id.is_none() {
        return Err(Refusal(StatusCode::NOT_FOUND, ApiError::invalid(format!("There is no chat with the key {key}."))));
    }
    let messages = json!(page.messages);
    let next_cursor = page.has_more.then(|| messages[0]["__openclaw"]["seq"].to_string());
    let body = json!({"sessionKey": key, "items": messages, "messages": messages, "hasMore": page.has_more, "nextCursor": next_cursor});
    if !follows {
        return Ok(Json(body).into_response());
    }

    let later = stream::unfold((events, key, listening), async |(mut events, key, listening)| {
        loop {
            if let GatewayEvent::SessionMessage(stored) = &*events.recv().await.ok()?
                && stored.session_key == key
            {
                return Some((Event::default().event("message").json_data(stored), (events, key, listening)));
            }
        }
    });
    let all = stream::iter([Event::default().event("history").json_data(body)]).chain(later);
    Ok(Sse::new(all.take_until(server.stopped.cancelled_owned())).keep_alive(KeepAlive::default()).into_response())
}
