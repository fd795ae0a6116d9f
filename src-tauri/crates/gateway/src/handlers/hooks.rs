//! Webhooks. They have a token of their own, which gives less than the gateway's.

use std::sync::Arc;
use std::time::Duration;

use creel_agent::{Arrival, Sender};
use creel_config::Hooks;
use creel_session::text::headline;
use creel_session::{AgentId, SessionKey, id_hash, new_id};
use serde::Deserialize;

use super::cron::check_choices;
use super::inbound::{self, Answer, respond};
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::{Reply, WakeParams, Woken};
use crate::runs::Manner;
use crate::submit::{Said, Submission};
use crate::wake::{FROM_OUTSIDE, check_notice};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentHook {
    message: String,
    name: Option<String>,
    agent_id: Option<String>,
    session_key: Option<String>,
    model: Option<String>,
    thinking: Option<String>,
    timeout_seconds: Option<u64>,
    idempotency_key: Option<String>,
    wait_for_completion: Option<bool>,
    deliver: Option<bool>,
    channel: Option<String>,
    to: Option<String>,
}

fn check_agent(hooks: &Hooks, agent: &AgentId) -> Result<()> {
    let admits = |allowed: &Vec<String>| allowed.iter().any(|id| id == "*" || id.eq_ignore_ascii_case(agent.as_str()));
    let refusal = || ApiError::invalid(format!("hooks.allowedAgentIds does not list {agent}."));
    hooks.allowed_agent_ids.as_ref().is_none_or(admits).then_some(()).ok_or_else(refusal)
}

pub async fn wake(gateway: Arc<Gateway>, params: WakeParams) -> Result<Woken> {
    check_agent(&gateway.settings.current().hooks, &gateway.known_agent(params.agent_id.as_deref())?)?;
    check_notice(&params.text)?;
    inbound::wake(gateway, WakeParams { text: format!("{FROM_OUTSIDE} {}", params.text), ..params }).await
}

fn key_for(gateway: &Gateway, hooks: &Hooks, hook: &AgentHook) -> Result<SessionKey> {
    let agent = gateway.known_agent(hook.agent_id.as_deref())?;
    // A repeat has to find the chat of the first.
    let fresh =
        || format!("hook:{}", hook.idempotency_key.as_ref().map_or_else(new_id, |id| format!("{:016x}", id_hash(id))));
    let key = SessionKey::parse(
        &hook.session_key.clone().or(hooks.default_session_key.clone()).unwrap_or_else(fresh),
        &agent,
    )?;
    let prefixes = &hooks.allowed_session_key_prefixes;
    let has_prefix = prefixes.iter().any(|prefix| key.rest().starts_with(prefix) || key.as_str().starts_with(prefix));
    if hook.session_key.is_some() && !(hooks.allow_request_session_key && (prefixes.is_empty() || has_prefix)) {
        let remedy = "Leave it out, or see hooks.allowRequestSessionKey and hooks.allowedSessionKeyPrefixes.";
        return Err(ApiError::invalid(format!("A webhook may not name this sessionKey. {remedy}")));
    }
    check_agent(hooks, &gateway.known_agent(Some(key.agent().as_str()))?).map(|()| key)
}

pub async fn agent(gateway: Arc<Gateway>, hook: AgentHook) -> Result<Reply> {
    let key = key_for(&gateway, &gateway.settings.current().hooks, &hook)?;
    let thinking = check_choices(&gateway, hook.model.as_deref(), hook.thinking.as_deref())?;
    let channel = hook.channel.as_deref().unwrap_or("last");
    let outlet = (hook.deliver == Some(true))
        .then(|| gateway.outlet(&gateway.main_key(key.agent()), channel, hook.to.as_deref(), None));
    let outlet = outlet.transpose()?;
    if let Some(outlet) = &outlet {
        gateway.address_of(outlet).await?;
    }

    let (mut said, name) = (Said::plain(hook.message), headline(hook.name.as_deref().unwrap_or("Webhook"), 100));
    gateway.check_message(&key, &said, false)?;
    said.fields.push(("senderLabel", name.as_str().into()));
    let fields = Vec::from_iter((hook.name.is_some() && key.is_synthetic()).then(|| ("displayName", name.into())));
    let manner = Manner { sender: Sender::Other, model: hook.model, thinking, ..Manner::default() };
    let submission = Submission { said, arrival: Arrival { fields, ..Default::default() }, manner, lineage: None };
    let accepted = gateway.submit(&key, &hook.idempotency_key.unwrap_or_else(new_id), submission)?;
    if let Some(seconds) = hook.timeout_seconds.filter(|&seconds| seconds > 0) {
        let run = accepted.run.clone();
        gateway.tasks.spawn(async move { run.outcome_within(Duration::from_secs(seconds)).await });
    }
    let how = Answer { posts: outlet.is_some(), waits: hook.wait_for_completion == Some(true) };
    respond(gateway, &key, accepted, outlet.unwrap_or_default(), how).await
}
