//! A turn for a caller that waits for its end, as OpenClaw's `agent` command does.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use creel_agent::{Arrival, Renewal};
use creel_session::{Event, SessionKey, new_id};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::broadcast::error::RecvError;

use super::cron::check_choices;
use crate::commands::Rights;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::lanes::Ended;
use crate::protocol::*;
use crate::runs::Manner;
use crate::submit::{Said, Submission};

const REMEMBERED: usize = 512;
const USUAL_WAIT_MS: u64 = 30_000;

/// How the last runs ended, for a caller that asks after the fact.
#[derive(Default)]
pub(crate) struct Endings(Mutex<VecDeque<RunWaited>>);

impl Endings {
    pub fn note(&self, chat: &ChatEvent, now: i64) {
        let status = match chat.state {
            ChatState::Status | ChatState::Delta => return,
            ChatState::Final => "ok",
            ChatState::Aborted | ChatState::Error => "error",
        };
        let mut endings = self.0.lock();
        endings.truncate(REMEMBERED);
        endings.push_front(RunWaited {
            run_id: chat.run_id.clone(),
            status: status.into(),
            ended_at: Some(now),
            error: chat.error_message.clone(),
        });
    }
}

fn key_for(gateway: &Gateway, params: &AgentRunParams) -> Result<SessionKey> {
    let agent = gateway.known_agent(params.agent_id.as_deref())?;
    match (params.session_key.as_deref().filter(|key| *key != "main"), &params.session_id) {
        (Some(key), _) => Ok(SessionKey::parse(key, &agent)?),
        (None, Some(id)) => {
            let found = super::lookup::key_of_session(gateway, params.agent_id.as_deref(), id)?;
            Ok(found.map_or_else(|| SessionKey::parse(&format!("explicit:{id}"), &agent), Ok)?)
        }
        (None, None) => Ok(gateway.main_key(&agent)),
    }
}

/// Returns once the message is on disk: the first answer, and the second to wait for.
pub(crate) async fn start(
    gateway: Arc<Gateway>,
    params: AgentRunParams,
) -> Result<(AgentRun, impl Future<Output = Result<AgentRun>> + Send + use<>)> {
    let (key, settings, began) = (key_for(&gateway, &params)?, gateway.settings.current(), gateway.clock.now());
    let thinking = check_choices(&gateway, params.model.as_deref(), params.thinking.as_deref())?;
    let said = Said::by_person(params.message, params.attachments, Rights::All, &settings.session.reset_triggers)?
        .or_plugin_command(&gateway, Rights::All)
        .await;
    gateway.check_message(&key, &said, params.model.is_none())?;
    let renewal = params
        .session_id
        .map_or_else(|| Renewal::ByPolicy(settings.session.reset_policy(&key, None)), Renewal::OnScreen);
    let (arrival, manner) = (
        Arrival { renewal, is_from_person: true, fields: Vec::new() },
        Manner { model: params.model, thinking, ..Manner::default() },
    );
    let run_id = params.idempotency_key.filter(|id| !id.is_empty()).unwrap_or_else(new_id);
    let mut accepted = gateway.submit(&key, &run_id, Submission { said, arrival, manner, lineage: None })?;
    accepted.stored().await?;

    let first = AgentRun {
        run_id,
        session_key: key.to_string(),
        agent_id: key.agent().to_string(),
        status: "accepted".into(),
        summary: None,
        result: None,
    };
    let limit = params.timeout.filter(|&seconds| seconds > 0).map_or(Duration::MAX, Duration::from_secs);
    let (so_far, outcome) =
        (first.clone(), gateway.tasks.spawn(async move { accepted.run.outcome_within(limit).await }));
    let last = async move {
        let ended =
            outcome.await?.ok_or_else(|| ApiError::unavailable("The turn did not start. Send the message again."))?;
        let (status, summary) = match ended.state {
            ChatState::Error => return Err(ApiError::unavailable(ended.error.unwrap_or_default())),
            ChatState::Aborted => ("timeout", "aborted"),
            _ => ("ok", "completed"),
        };
        let result = Some(result_of(&ended, gateway.clock.now() - began));
        Ok(AgentRun { status: status.into(), summary: Some(summary.into()), result, ..so_far })
    };
    Ok((first, last))
}

fn result_of(ended: &Ended, duration_ms: i64) -> serde_json::Value {
    let (text, reply) = (ended.text(), ended.reply.clone().unwrap_or_default());
    let payloads = Vec::from_iter((!text.is_empty()).then(|| json!({"text": text, "mediaUrl": null})));
    let agent = json!({"sessionId": ended.row.session_id, "provider": reply["provider"], "model": reply["model"], "usage": reply["usage"]});
    json!({"payloads": payloads, "meta": {"durationMs": duration_ms, "aborted": ended.state == ChatState::Aborted, "agentMeta": agent}})
}

pub async fn run(gateway: Arc<Gateway>, params: AgentRunParams) -> Result<AgentRun> {
    start(gateway, params).await?.1.await
}

pub async fn wait(gateway: Arc<Gateway>, params: WaitParams) -> Result<RunWaited> {
    let mut events = gateway.events.subscribe();
    let ended = async {
        loop {
            if let Some(ended) = gateway.endings.0.lock().iter().find(|ended| ended.run_id == params.run_id) {
                return Some(ended.clone());
            }
            if let Err(RecvError::Closed) = events.recv().await {
                return None;
            }
        }
    };
    let ended = tokio::time::timeout(Duration::from_millis(params.timeout_ms.unwrap_or(USUAL_WAIT_MS)), ended).await;
    Ok(ended.ok().flatten().unwrap_or(RunWaited {
        run_id: params.run_id,
        status: "timeout".into(),
        ended_at: None,
        error: None,
    }))
}

/// Stored as the assistant's own words, so the model sees them too.
pub async fn inject(gateway: Arc<Gateway>, params: InjectParams) -> Result<Injected> {
    Said::plain(params.message.clone()).check_not_empty()?;
    let key = gateway.key(&params.session_key)?;
    let ticket = gateway.claim(&key).await?;
    let (row, id, now) = (gateway.existing_row(&key)?, new_id(), gateway.clock.now());
    let text = params.label.map(|label| format!("[{label}]\n\n")).unwrap_or_default() + &params.message;
    let content = [json!({"type": "text", "text": text})];
    let message = json!({"role": "assistant", "content": content, "provider": "creel", "model": "gateway-injected", "stopReason": "stop", "timestamp": now});
    let event = Event::new("message", &id, now, json!({"message": message}));
    let stored = gateway.store_for_writing(key.agent())?.write(move |writer| {
        writer.append(row.transcript, event)?;
        writer.update_entry(&row, |entry| entry.set("updatedAt", now))
    });
    let row = stored.await?;
    let told = ChatEvent {
        run_id: format!("inject-{id}"),
        message: Some(message),
        ..crate::runs::chat_event(&ticket, ChatState::Final)
    };
    drop(ticket);
    gateway.row_changed("message", &row);
    gateway.emit(GatewayEvent::Chat(told));
    Ok(Injected { ok: true, message_id: id })
}
