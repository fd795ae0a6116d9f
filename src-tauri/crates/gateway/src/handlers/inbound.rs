//! Messages from channels, and notices from outside.

use std::sync::Arc;

use creel_agent::{Arrival, Renewal, Sender};
use creel_config::Settings;
use creel_session::text::headline;
use creel_session::{AgentId, OWN_FIELD, Routed, SessionKey, Source, id_hash, new_id};
use serde_json::{Value, json};

use crate::commands::Rights;
use crate::error::{ApiError, Result};
use crate::forks::{Copies, Lineage};
use crate::gateway::Gateway;
use crate::outbound::{LAST_ROUTE, Outlet, web_address};
use crate::protocol::*;
use crate::runs::Manner;
use crate::submit::{Accepted, Said, Submission};

const NAME_CHARS: usize = 100;

impl InboundParams {
    fn chat_type(&self) -> Result<&'static str> {
        match (self.chat_type, &self.group_id) {
            (None | Some(ChatType::Direct), None) => Ok("direct"),
            (None | Some(ChatType::Group), Some(_)) => Ok("group"),
            (Some(ChatType::Channel), Some(_)) => Ok("channel"),
            (Some(ChatType::Room), Some(_)) => Ok("room"),
            _ => Err(ApiError::invalid("A group, channel or room needs a groupId, and a direct message has none.")),
        }
    }

    fn source(&self, chat_type: &'static str) -> Source<'_> {
        Source {
            channel: self.channel.trim(),
            account: self.account_id.as_deref(),
            peer: self.peer_id.as_deref(),
            group: self.group_id.as_deref().map(|id| (chat_type, id)),
            topic: self.topic_id.as_deref(),
            thread: self.thread_id.as_deref(),
        }
    }

    fn target(&self) -> ReplyTarget {
        ReplyTarget {
            channel: self.channel.trim().into(),
            account_id: self.account_id.clone(),
            to: self.group_id.clone().or(self.peer_id.clone()).unwrap_or_default(),
            thread_id: self.thread_id.clone().or(self.topic_id.clone()),
        }
    }

    /// Brackets would let a name pass for another speaker's.
    fn sender_label(&self) -> Option<String> {
        let plain = |text: &String| headline(&text.replace(['[', ']'], " "), NAME_CHARS);
        match (self.sender_name.as_ref().map(plain).filter(|name| !name.is_empty()), self.peer_id.as_ref().map(plain)) {
            (Some(name), Some(id)) if name != id => Some(format!("{name} ({id})")),
            (name, id) => name.or(id),
        }
    }

    fn entry_fields(&self, chat_type: &str, routed: &Routed, settings: &Settings) -> Vec<(&'static str, Value)> {
        let name = |text: &Option<String>| text.as_ref().map(|text| Value::from(headline(text, NAME_CHARS)));
        let is_personal = !routed.is_shared && routed.parent.is_none() && !settings.session.is_main(&routed.key);
        let named = [
            ("subject", name(&self.subject)),
            ("room", name(&self.room)),
            ("space", name(&self.space)),
            ("groupId", self.group_id.as_deref().map(Value::from)),
            ("displayName", name(&self.sender_name).filter(|_| is_personal)),
        ];
        let channel = self.channel.trim().to_lowercase();
        let always = [
            ("chatType", chat_type.into()),
            ("provider", channel.into()),
            ("deliveryContext", json!(self.target())),
            (LAST_ROUTE, json!(self.target())),
        ];
        named.into_iter().filter_map(|(field, value)| Some((field, value?))).chain(always).collect()
    }
}

fn agent_for(gateway: &Gateway, params: &InboundParams, from: Source) -> Result<AgentId> {
    let settings = gateway.settings.current();
    let ranked = settings
        .bindings
        .iter()
        .rev()
        .filter_map(|binding| Some((binding.rank(from, params.space.as_deref())?, binding)));
    let bound = ranked.max_by_key(|(rank, _)| *rank).map(|(_, binding)| binding.agent_id.as_str());
    gateway.known_agent(params.agent_id.as_deref().or(bound))
}

/// Slack's ids are upper-case, and OpenClaw stored them folded.
fn as_imported(gateway: &Gateway, key: SessionKey) -> Result<SessionKey> {
    let folded = SessionKey::within(key.agent(), &key.as_str().to_lowercase());
    let is_imported = key.channel() == Some("slack")
        && folded != key
        && gateway.row(&key)?.is_none()
        && gateway.row(&folded)?.is_some();
    Ok(if is_imported { folded } else { key })
}

pub async fn receive(gateway: Arc<Gateway>, params: InboundParams) -> Result<Reply> {
    let (settings, chat_type) = (gateway.settings.current(), params.chat_type()?);
    let from = params.source(chat_type);
    let routed = settings.routing().route(&agent_for(&gateway, &params, from)?, from)?;
    let key = as_imported(&gateway, routed.key.clone())?;
    let url = params.reply_url.as_deref().map(web_address).transpose()?;
    let outlet = Outlet { target: Some(params.target()), chat_type: Some(chat_type.into()), url };
    let posts = params.wait == Some(false) || outlet.url.is_some();
    if posts {
        gateway.address_of(&outlet).await?;
    }

    let (rights, sender) = match (routed.is_from_owner, routed.is_shared) {
        (true, false) => (Rights::All, Sender::OwnerAlone),
        (true, true) => (Rights::All, if from.group.is_some() { Sender::Other } else { Sender::Operator }),
        (false, false) => (Rights::OwnChat, Sender::Other),
        (false, true) => (Rights::None, Sender::Other),
    };
    let mut said =
        Said::by_person(params.message.clone(), params.attachments.clone(), rights, &settings.session.reset_triggers)?
            .or_plugin_command(&gateway, rights)
            .await;
    gateway.check_message(&key, &said, false)?;
    if let Some(label) = params.sender_label() {
        said.fields.extend(routed.is_shared.then(|| (OWN_FIELD, json!({"speaker": label}))));
        said.fields.push(("senderLabel", label.into()));
    }
    let renewal = Renewal::ByPolicy(settings.session.reset_policy(&key, Some(from.channel)));
    let arrival = Arrival { renewal, is_from_person: true, fields: params.entry_fields(chat_type, &routed, &settings) };
    let parent = routed.parent.map(|parent| as_imported(&gateway, parent)).transpose()?;
    let lineage = parent.map(|parent| Lineage { parent, copies: Copies::Context, is_subagent: false });
    // A channel's ids are unique only within one conversation.
    let scoped = |id: &String| format!("inbound-{:016x}", id_hash(&json!([params.target(), id]).to_string()));
    let run_id = params.idempotency_key.as_ref().map_or_else(new_id, scoped);

    let manner = Manner { sender, reply_to: Some(outlet.clone()), ..Manner::default() };
    let accepted = gateway.submit(&key, &run_id, Submission { said, arrival, manner, lineage })?;
    respond(gateway, &key, accepted, outlet, Answer { posts, waits: !posts }).await
}

pub(super) struct Answer {
    pub posts: bool,
    pub waits: bool,
}

pub(super) async fn respond(
    gateway: Arc<Gateway>,
    key: &SessionKey,
    mut accepted: Accepted,
    outlet: Outlet,
    how: Answer,
) -> Result<Reply> {
    let (status, session_id) = accepted.stored().await?;
    let run = accepted.run;
    if how.posts && status == RunStatus::Started {
        let (gateway, run, outlet) = (gateway.clone(), run.clone(), outlet.clone());
        gateway.tasks.clone().spawn(async move { gateway.forward(&run, Some(outlet)).await });
    }
    // A repeat is not posted again, but its sender may have missed the answer.
    if how.waits || status == RunStatus::Ok {
        let ended = run
            .outcome()
            .await
            .ok_or_else(|| ApiError::unavailable("The turn did not start. Send the message again."))?;
        return Ok(gateway.reply_of(&run, &ended, &outlet));
    }
    Ok(Reply {
        status: ReplyStatus::Accepted,
        run_id: run.id.clone(),
        session_key: key.to_string(),
        session_id: session_id.or(gateway.row(key)?.map(|row| row.session_id)).unwrap_or_default(),
        target: outlet.target,
        text: None,
        reasoning: None,
        error: None,
    })
}

pub async fn wake(gateway: Arc<Gateway>, params: WakeParams) -> Result<Woken> {
    let (agent, mode) = (gateway.known_agent(params.agent_id.as_deref())?, params.mode.unwrap_or_default());
    let key = gateway.main_key(&agent);
    gateway.notify(&key, params.text).await?;
    if mode == WakeMode::Now {
        gateway.beat(&agent)?;
    }
    Ok(Woken { ok: true, mode, session_key: key.to_string() })
}
