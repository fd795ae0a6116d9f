//! Replies on their way out to a channel's bridge or a webhook, under the send policy.

use std::sync::Arc;
use std::time::Duration;

use creel_session::{Event, Message, Part, SessionKey, new_id};
use reqwest::Url;
use reqwest::header::CONTENT_TYPE;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::lanes::{Ended, Run};
use crate::protocol::{ChatState, Reply, ReplyStatus, ReplyTarget};

/// A field of an entry. OpenClaw's own `deliveryContext` is not used, because there any stranger writes in the main chat.
pub(crate) const LAST_ROUTE: &str = "creelRoute";
const POST_TIMEOUT: Duration = Duration::from_secs(15);
/// Before each attempt.
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_millis(300), Duration::from_secs(2)];

/// Where a reply goes.
#[derive(Clone, Default)]
pub(crate) struct Outlet {
    pub target: Option<ReplyTarget>,
    pub chat_type: Option<String>,
    /// The channel's own address if absent.
    pub url: Option<Url>,
}

pub(crate) fn web_address(text: &str) -> Result<Url> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        ApiError::invalid("A reply can only be posted to an address that starts with http:// or https://.")
    })
}

impl Gateway {
    /// For a channel that a setting or a job names. `last` is wherever `chat` was last written from.
    pub(crate) fn outlet(
        &self,
        chat: &SessionKey,
        channel: &str,
        to: Option<&str>,
        account_id: Option<&str>,
    ) -> Result<Outlet> {
        if channel != "last" {
            let to = to.ok_or_else(|| {
                ApiError::invalid(format!("A delivery to {channel} needs `to`: the id of a person or a group."))
            })?;
            let target = ReplyTarget {
                channel: channel.into(),
                to: to.into(),
                account_id: account_id.map(str::to_owned),
                thread_id: None,
            };
            return Ok(Outlet { target: Some(target), ..Outlet::default() });
        }
        let entry = self.store_for_writing(chat.agent())?.read(|reader| reader.entry(chat))?.unwrap_or_default();
        let target = entry.0.get(LAST_ROUTE).and_then(|route| serde_json::from_value(route.clone()).ok());
        let target = target.ok_or_else(|| {
            ApiError::invalid("Nobody has written to the main chat through a channel yet, so there is no last one.")
        })?;
        Ok(Outlet { target: Some(target), chat_type: entry.text("chatType").map(str::to_owned), url: None })
    }

    pub(crate) fn reply_of(&self, run: &Run, ended: &Ended, outlet: &Outlet) -> Reply {
        let (key, listing) = (&ended.row.key, &ended.row.listing);
        let channel = outlet.target.as_ref().map_or("webhook", |target| &target.channel);
        let chat_type = outlet.chat_type.as_deref().unwrap_or("direct");
        let is_allowed =
            self.settings.current().session.send_policy.allows(key, listing.send_policy.as_deref(), channel, chat_type);
        let status = match (ended.state, ended.text()) {
            (ChatState::Error, _) => ReplyStatus::Error,
            (ChatState::Aborted, _) => ReplyStatus::Aborted,
            (_, text) if text.trim().is_empty() => ReplyStatus::Silent,
            _ if is_allowed => ReplyStatus::Ok,
            _ => ReplyStatus::Blocked,
        };
        let sent = ended.reply.clone().filter(|_| status == ReplyStatus::Ok).map(Message);
        let shows_reasoning = matches!(listing.reasoning_level.as_deref(), Some("on" | "stream"));
        let thoughts = sent.iter().filter(|_| shows_reasoning).flat_map(Message::parts);
        let reasoning: String =
            thoughts.filter_map(|part| if let Part::Thinking(text) = part { Some(text) } else { None }).collect();
        Reply {
            status,
            run_id: run.id.clone(),
            session_key: key.to_string(),
            session_id: ended.row.session_id.clone(),
            target: outlet.target.clone(),
            text: sent.as_ref().map(Message::text),
            reasoning: Some(reasoning).filter(|reasoning| !reasoning.is_empty()),
            error: ended.error.clone(),
        }
    }

    /// The address, and the token that goes with it.
    pub(crate) async fn address_of(self: &Arc<Self>, outlet: &Outlet) -> Result<(Url, Option<String>)> {
        let (settings, name) = (self.settings.current(), outlet.target.as_ref().map_or("", |target| &target.channel));
        let channel =
            settings.channels.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, channel)| channel);
        let own = channel.and_then(|channel| channel.reply_url.as_deref()).map(web_address).transpose()?;
        let unset = || {
            ApiError::invalid(format!(
                "Replies to {name} have nowhere to go. Set channels.{name}.replyUrl to its bridge."
            ))
        };
        let url = outlet.url.clone().or(own.clone()).ok_or_else(unset)?;
        // A token is only ever sent to the address that it was set for.
        match channel.and_then(|channel| channel.reply_token.as_ref()).filter(|_| own.as_ref() == Some(&url)) {
            Some(token) => Ok((url, Some(self.reveal(token).await?))),
            None => Ok((url, None)),
        }
    }

    /// Waits for the run, and posts its reply if there is one to send. A failure is told in the chat.
    pub(crate) async fn forward(self: &Arc<Self>, run: &Run, outlet: Option<Outlet>) -> Option<Result<()>> {
        let (outlet, ended) = (outlet?, run.outcome().await?);
        let reply = Some(self.reply_of(run, &ended, &outlet)).filter(|reply| reply.status == ReplyStatus::Ok)?;
        let posted = self.post(&outlet, &reply).await;
        if let Err(error) = &posted {
            tracing::warn!(key = %ended.row.key, "a reply was not delivered: {error}");
            _ = self.remark(&ended.row.key, format!("The reply was not delivered. {error}")).await;
        }
        Some(posted)
    }

    async fn post(self: &Arc<Self>, outlet: &Outlet, reply: &Reply) -> Result<()> {
        let ((url, token), body) = (self.address_of(outlet).await?, serde_json::to_vec(reply)?);
        let (client, mut cause) = (creel_models::http_client(&url).map_err(ApiError::unavailable)?, String::new());
        for pause in PAUSES {
            if !pause.is_zero() && self.closing.run_until_cancelled(tokio::time::sleep(pause)).await.is_none() {
                break;
            }
            let request = client.post(url.clone()).timeout(POST_TIMEOUT).header(CONTENT_TYPE, "application/json");
            let request = token.iter().fold(request, |request, token| request.bearer_auth(token));
            cause = match request.body(body.clone()).send().await.map(|response| response.status()) {
                Ok(status) if status.is_success() => return Ok(()),
                Ok(status) => format!("answered {status}"),
                Err(_) => "did not answer".into(),
            };
        }
        // The rest of an address can be a secret.
        Err(ApiError::unavailable(format!("{} {cause}. Check that it is running.", url.origin().ascii_serialization())))
    }

    /// Shown in the chat. The model never sees it.
    async fn remark(&self, key: &SessionKey, text: String) -> Result<()> {
        let (key, event) =
            (key.clone(), Event::new("custom_message", &new_id(), self.clock.now(), creel_agent::remark(&text)));
        let written = self.store_for_writing(key.agent())?.write(move |writer| {
            writer.row(&key)?.map(|row| writer.append(row.transcript, event)).transpose()?;
            writer.row(&key)
        });
        written.await?.iter().for_each(|row| self.row_changed("message", row));
        Ok(())
    }
}
