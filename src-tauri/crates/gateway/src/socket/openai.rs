//! OpenAI's chat completions, answered by an agent in a stored session.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::{get, post};
use axum::{Json, Router};
use creel_agent::{Arrival, Renewal};
use creel_session::{AgentId, Kind, Message, SessionKey, new_id};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{broadcast, mpsc};

use super::MAX_FRAME_BYTES;
use super::http::{Answered, Refusal, body, check_operator};
use super::server::Server;
use crate::commands::Rights;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::lanes::{Ended, Run};
use crate::protocol::{Attachment, ChatState, GatewayEvent};
use crate::submit::{Said, Submission};

const PRODUCTS: [&str; 2] = ["openclaw", "creel"];
const KEY_HEADER: &str = "x-openclaw-session-key";

#[derive(Deserialize)]
struct Completion {
    model: String,
    messages: Vec<Message>,
    user: Option<String>,
    stream: Option<bool>,
    #[serde(default)]
    stream_options: Value,
}

pub(super) fn routes() -> Router<Server> {
    Router::new()
        .route("/v1/models", get(async |server, request| models(server, request).await.map_err(in_openais_shape)))
        .route(
            "/v1/chat/completions",
            post(async |server, request| complete(server, request).await.map_err(in_openais_shape)),
        )
}

fn in_openais_shape(Refusal(status, error): Refusal) -> impl IntoResponse {
    let kind = if status.is_client_error() && status != StatusCode::FAILED_DEPENDENCY {
        "invalid_request_error"
    } else {
        "api_error"
    };
    (status, Json(json!({"error": {"type": kind, "message": error.message}})))
}

async fn check_access(server: &Server, head: &Parts) -> Result<(), Refusal> {
    check_operator(server, head).await?;
    let off = || ApiError::invalid("This endpoint is off. Set gateway.http.endpoints.chatCompletions.enabled to true.");
    let is_on = server.gateway.settings.current().gateway.http.endpoints.chat_completions.enabled;
    is_on.then_some(()).ok_or_else(|| Refusal(StatusCode::NOT_FOUND, off()))
}

async fn models(State(server): State<Server>, request: Request) -> Answered {
    check_access(&server, &request.into_parts().0).await?;
    let names = server.gateway.agents().into_iter().map(|agent| format!("{}/{agent}", PRODUCTS[0]));
    let models = [PRODUCTS[0].into()]
        .into_iter()
        .chain(names)
        .map(|id| json!({"id": id, "object": "model", "created": 0, "owned_by": "creel"}));
    Ok(Json(json!({"object": "list", "data": models.collect::<Value>()})).into_response())
}

fn agent_named(gateway: &Gateway, model: &str) -> Result<AgentId> {
    let (product, agent) =
        model.split_once(['/', ':']).map_or((model, None), |(product, agent)| (product, Some(agent)));
    if !PRODUCTS.contains(&product) {
        return Err(ApiError::invalid("`model` names an agent here: openclaw for the default one, or openclaw/<id>."));
    }
    gateway.known_agent(agent.filter(|agent| *agent != "default"))
}

fn key_for(agent: &AgentId, named: Option<&str>, user: Option<&str>) -> Result<SessionKey> {
    let of_user = user
        .filter(|user| !user.trim().is_empty())
        .map(|user| format!("openai-user:{}", creel_session::escaped_id(&user.to_lowercase())));
    let key = SessionKey::parse(
        &named.map(str::to_owned).or(of_user).unwrap_or_else(|| format!("openai:{}", new_id())),
        agent,
    )?;
    let is_reserved = matches!(key.kind(), Kind::Cron | Kind::Subagent) || key.rest().starts_with("acp:");
    if is_reserved {
        Err(ApiError::invalid(format!("{KEY_HEADER} may not name a cron, subagent or ACP session.")))
    } else {
        Ok(key)
    }
}

fn pictures(message: &Message) -> impl Iterator<Item = Attachment> {
    let urls =
        message.0["content"].as_array().into_iter().flatten().filter_map(|part| part["image_url"]["url"].as_str());
    // Any other address is refused with the attachment: the gateway fetches nothing.
    urls.map(|url| Attachment {
        mime_type: url.trim_start_matches("data:").split(';').next().unwrap_or_default().into(),
        content: url.into(),
    })
}

/// A stored session has what came before. A new one is told it within its first message.
fn said_in(messages: &[Message], is_new: bool) -> Result<Said> {
    let role = |message: &Message| message.0["role"].as_str().unwrap_or("user").to_owned();
    let first_unanswered = messages.iter().rposition(|message| role(message) != "user").map_or(0, |at| at + 1);
    let (earlier, asked) = messages.split_at(first_unanswered);
    if asked.is_empty() {
        return Err(ApiError::invalid(
            "`messages` must end with the user's. The agent uses its own tools, and takes no results of others.",
        ));
    }
    let mut text = asked.iter().map(Message::text).collect::<Vec<_>>().join("\n\n");
    if is_new && !earlier.is_empty() {
        let lines: String = earlier.iter().map(|message| format!("{}: {}\n", role(message), message.text())).collect();
        text = format!("[Instructions and earlier messages from the client]\n{lines}\n[The message to answer]\n{text}");
    }
    Said::by_person(text, Some(asked.iter().flat_map(pictures).collect()), Rights::OwnChat, &[])
}

async fn complete(State(server): State<Server>, request: Request) -> Answered {
    let (head, content) = request.into_parts();
    check_access(&server, &head).await?;
    let (gateway, completion): (_, Completion) = (server.gateway, body(content, MAX_FRAME_BYTES).await?);
    let named = head.headers.get(KEY_HEADER).and_then(|key| std::str::from_utf8(key.as_bytes()).ok());
    let key = key_for(&agent_named(&gateway, &completion.model)?, named, completion.user.as_deref())?;
    let said = said_in(&completion.messages, gateway.row(&key)?.is_none_or(|row| row.outline.shown == 0))?;
    gateway.check_message(&key, &said, true)?;
    // A client that sends more than one message has them on its screen, and means to go on with them.
    let policy = gateway.settings.current().session.reset_policy(&key, None);
    let renewal = if completion.messages.len() > 1 { Renewal::Never } else { Renewal::ByPolicy(policy) };
    let (arrival, events) = (Arrival { renewal, is_from_person: true, fields: Vec::new() }, gateway.events.subscribe());
    let mut accepted =
        gateway.submit(&key, &format!("chatcmpl-{}", new_id()), Submission { said, arrival, ..Default::default() })?;
    accepted.stored().await?;

    let frame = json!({"id": accepted.run.id, "created": gateway.clock.now() / 1000, "model": completion.model});
    let key_header = axum::http::HeaderValue::from_str(key.as_str()).ok().map(|key| [(KEY_HEADER, key)]);
    if completion.stream == Some(true) {
        let (chunks, mut sent) = mpsc::channel(64);
        tokio::spawn(stream(accepted.run, events, frame, completion.stream_options["include_usage"] == true, chunks));
        let chunks = futures_util::stream::poll_fn(move |context| {
            sent.poll_recv(context).map(|data| Some(Ok::<_, Infallible>(Event::default().data(data?))))
        });
        return Ok((key_header, Sse::new(chunks).keep_alive(KeepAlive::default())).into_response());
    }
    let ended =
        finished(accepted.run.outcome().await).map_err(|error| Refusal(StatusCode::FAILED_DEPENDENCY, error))?;
    let choice = json!({"index": 0, "message": {"role": "assistant", "content": ended.text()}, "finish_reason": finish_reason(&ended)});
    Ok((
        key_header,
        Json(with(&frame, json!({"object": "chat.completion", "choices": [choice], "usage": usage(&ended)}))),
    )
        .into_response())
}

/// The message is stored either way, so a failure must not look like one to retry.
fn finished(ended: Option<Ended>) -> Result<Ended> {
    match ended {
        Some(ended) if ended.state == ChatState::Final => Ok(ended),
        ended => {
            Err(ApiError::unavailable(ended.and_then(|ended| ended.error).unwrap_or("The turn was stopped.".into())))
        }
    }
}

fn finish_reason(ended: &Ended) -> &'static str {
    if ended.reply.as_ref().is_some_and(|reply| reply["stopReason"] == "length") { "length" } else { "stop" }
}

fn usage(ended: &Ended) -> Value {
    let count = |field: &str| ended.reply.as_ref().and_then(|reply| reply["usage"][field].as_u64()).unwrap_or(0);
    let prompt = count("input") + count("cacheRead") + count("cacheWrite");
    let details = json!({"cached_tokens": count("cacheRead")});
    json!({"prompt_tokens": prompt, "completion_tokens": count("output"), "total_tokens": prompt + count("output"), "prompt_tokens_details": details})
}

fn with(frame: &Value, fields: Value) -> Value {
    [frame.clone(), fields].into_iter().filter_map(|object| object.as_object().cloned()).flatten().collect()
}

/// Each event holds the whole reply so far, so a slow reader that misses some loses nothing.
async fn stream(
    run: Arc<Run>,
    mut events: broadcast::Receiver<Arc<GatewayEvent>>,
    frame: Value,
    with_usage: bool,
    out: mpsc::Sender<String>,
) -> Option<()> {
    let chunk = |fields: Value| with(&with(&frame, json!({"object": "chat.completion.chunk"})), fields).to_string();
    let send = async |delta: Value, reason: Option<&str>| {
        out.send(chunk(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}))).await.ok()
    };
    send(json!({"role": "assistant", "content": ""}), None).await?;
    let mut sent = String::new();
    let mut grow = async |text: String| {
        let more = text.strip_prefix(&sent).map_or_else(|| format!("\n\n{text}"), str::to_owned);
        if more.trim().is_empty() {
            return Some(());
        }
        sent = text;
        send(json!({"content": more}), None).await
    };
    let ended = loop {
        tokio::select! {
            biased;
            event = events.recv() => if let Ok(GatewayEvent::Chat(chat)) = event.as_deref()
                && chat.run_id == run.id && chat.state == ChatState::Delta
            {
                grow(Message(chat.message.clone()?).text()).await?;
            },
            ended = run.outcome() => break finished(ended),
        }
    };
    match ended {
        Ok(ended) => {
            grow(ended.text()).await?;
            send(json!({}), Some(finish_reason(&ended))).await?;
            if with_usage {
                out.send(chunk(json!({"choices": [], "usage": usage(&ended)}))).await.ok()?;
            }
        }
        Err(error) => {
            out.send(json!({"error": {"type": "api_error", "message": error.message}}).to_string()).await.ok()?
        }
    }
    out.send("[DONE]".into()).await.ok()
}
