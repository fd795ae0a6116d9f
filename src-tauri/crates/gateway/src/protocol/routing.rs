//! Messages from channels, and system notices.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{Attachment, WakeMode};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ChatType {
    Direct,
    Group,
    Channel,
    Room,
}

/// Each id may also be given as a number.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct InboundParams {
    /// Such as `telegram`.
    pub channel: String,
    #[serde(default, alias = "account", deserialize_with = "id")]
    pub account_id: Option<String>,
    /// The sender. A direct message needs one.
    #[serde(default, alias = "peer", deserialize_with = "id")]
    pub peer_id: Option<String>,
    pub sender_name: Option<String>,
    /// Absent in a direct message.
    #[serde(default, alias = "group", deserialize_with = "id")]
    pub group_id: Option<String>,
    /// `group` if there is a `groupId`, else `direct`.
    pub chat_type: Option<ChatType>,
    /// The group's name.
    pub subject: Option<String>,
    pub room: Option<String>,
    pub space: Option<String>,
    #[serde(default, alias = "thread", deserialize_with = "id")]
    pub thread_id: Option<String>,
    /// A Telegram forum topic.
    #[serde(default, alias = "topic", deserialize_with = "id")]
    pub topic_id: Option<String>,
    /// What `bindings` say if absent, else the default agent.
    pub agent_id: Option<String>,
    #[serde(default, alias = "text")]
    pub message: String,
    pub attachments: Option<Vec<Attachment>>,
    /// The channel's id for the message. A repeat stores nothing, and gets the first reply again.
    #[serde(default, deserialize_with = "id")]
    pub idempotency_key: Option<String>,
    /// False answers once the message is stored, and posts the reply to `channels.<channel>.replyUrl`.
    pub wait: Option<bool>,
    /// Posts the reply here instead.
    pub reply_url: Option<String>,
}

fn id<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<String>, D::Error> {
    match Deserialize::deserialize(field)? {
        serde_json::Value::Null => Ok(None),
        serde_json::Value::String(id) => Ok(Some(id.trim().to_owned()).filter(|id| !id.is_empty())),
        // A larger number has already lost digits, and would name someone else.
        serde_json::Value::Number(id) if !id.is_f64() => Ok(Some(id.to_string())),
        _ => Err(serde::de::Error::custom("expected an id, as text or a whole number")),
    }
}

/// Where a reply goes, with every id as it was given.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ReplyTarget {
    pub channel: String,
    pub account_id: Option<String>,
    /// The group, or else the sender.
    pub to: String,
    pub thread_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ReplyStatus {
    /// Stored; the reply will be posted.
    Accepted,
    Ok,
    /// The agent chose to say nothing.
    Silent,
    /// The reply is stored, and `sendPolicy` keeps it from going out.
    Blocked,
    Aborted,
    /// The message is stored, and the model failed.
    Error,
}

/// The answer to `chat.inbound`, and the body that is posted to a `replyUrl`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Reply {
    pub status: ReplyStatus,
    pub run_id: String,
    pub session_key: String,
    pub session_id: String,
    pub target: Option<ReplyTarget>,
    /// What to send. Only with `ok`.
    pub text: Option<String>,
    pub reasoning: Option<String>,
    /// For the operator, not for the sender.
    pub error: Option<String>,
}

/// Queues a notice for the next turn of an agent's main chat.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct WakeParams {
    pub text: String,
    /// `now` if absent: a heartbeat runs at once.
    pub mode: Option<WakeMode>,
    pub agent_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Woken {
    pub ok: bool,
    pub mode: WakeMode,
    pub session_key: String,
}
