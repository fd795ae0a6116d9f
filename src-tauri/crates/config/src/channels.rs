//! Who may write to an agent from outside, and where its replies go.

use creel_session::Source;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::secrets::ApiKey;

/// People write a numeric id without quotes.
fn text_of(id: Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

pub(crate) fn ids<'de, D: Deserializer<'de>>(listed: D) -> Result<Vec<String>, D::Error> {
    Ok(Vec::deserialize(listed)?.into_iter().map(text_of).collect())
}

pub(crate) fn id<'de, D: Deserializer<'de>>(id: D) -> Result<Option<String>, D::Error> {
    Ok(Option::deserialize(id)?.map(text_of))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Commands {
    #[serde(deserialize_with = "ids")]
    pub owner_allow_from: Vec<String>,
}

/// OpenClaw's own keys for a channel are ignored, whatever their shape.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub struct Channel {
    pub reply_url: Option<String>,
    pub reply_token: Option<ApiKey>,
}

impl From<Value> for Channel {
    fn from(written: Value) -> Self {
        Self {
            reply_url: written["replyUrl"].as_str().map(str::to_owned),
            reply_token: written.get("replyToken").cloned().map(ApiKey::from),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Binding {
    pub agent_id: String,
    #[serde(rename = "match")]
    when: BindingMatch,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BindingMatch {
    channel: String,
    #[serde(deserialize_with = "id")]
    account_id: Option<String>,
    peer: Option<Peer>,
    /// A Discord server or a Slack team: a message's `space`.
    #[serde(deserialize_with = "id")]
    guild_id: Option<String>,
    #[serde(deserialize_with = "id")]
    team_id: Option<String>,
    /// A message does not say its sender's roles, so a binding that asks for some never matches.
    roles: Vec<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Peer {
    kind: String,
    #[serde(deserialize_with = "id")]
    id: Option<String>,
}

impl Binding {
    /// How specific its match is, if it matches.
    pub fn rank(&self, from: Source, space: Option<&str>) -> Option<(bool, bool, bool)> {
        let BindingMatch { channel, account_id, peer, guild_id, team_id, roles } = &self.when;
        let guild_id = guild_id.as_ref().or(team_id.as_ref());
        let account = account_id.as_deref().filter(|account| *account != "*");
        let is_peer = |peer: &Peer| match (matches!(peer.kind.as_str(), "direct" | "dm"), from.group) {
            (true, None) => peer.id.as_deref().zip(from.peer).is_some_and(|(id, peer)| id.eq_ignore_ascii_case(peer)),
            (false, Some((_, group))) => peer.id.as_deref() == Some(group),
            _ => false,
        };
        let matches = channel.eq_ignore_ascii_case(from.channel)
            && account.is_none_or(|account| account.eq_ignore_ascii_case(from.account.unwrap_or("default")))
            && roles.is_empty()
            && guild_id.is_none_or(|guild| space == Some(guild))
            && peer.as_ref().is_none_or(is_peer);
        matches.then_some((peer.is_some(), guild_id.is_some(), account.is_some()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hooks {
    pub enabled: bool,
    #[serde(skip_serializing)]
    pub token: Option<ApiKey>,
    pub default_session_key: Option<String>,
    pub allow_request_session_key: bool,
    pub allowed_session_key_prefixes: Vec<String>,
    pub allowed_agent_ids: Option<Vec<String>>,
}
