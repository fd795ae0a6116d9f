use creel_store::Whereabouts;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::SessionRow;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct MessageMeta {
    pub id: String,
    /// The row's place in the history, from 1.
    pub seq: u32,
    pub record_timestamp_ms: i64,
    /// On a marker row: `compaction`, `reset` or `branch_summary`.
    pub kind: Option<String>,
    pub summary: Option<String>,
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
    /// Why the checkpoint was made without a model, if it was.
    pub without_model: Option<String>,
}

/// A stored message as it arrived, so any field but `role` and `__openclaw` may be absent or odd.
/// A reply that Creel stored has `__creel.runId` and `__creel.step`. A notice of the gateway's has
/// the role `custom` and the `customType` `creel-notice`; one that the model was given as well, from a
/// schedule, a webhook or a subagent, has `creel-system`. A routed message has `senderLabel`.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(type = "{ role: string, __openclaw: MessageMeta, [field: string]: unknown }")]
pub struct HistoryMessage(pub Box<RawValue>);

/// With no cursor, the newest page.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct HistoryParams {
    pub session_key: String,
    /// 200 if absent, and at most 1,000. A page also ends at 4 MB.
    pub limit: Option<u32>,
    /// Rows to skip from the newest.
    pub offset: Option<u32>,
    /// Reads that transcript of the key, and reaches behind a reset.
    pub session_id: Option<String>,
    /// Gives the page around this message.
    pub message_id: Option<String>,
    pub before_seq: Option<u32>,
    pub after_seq: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct InFlightRun {
    pub run_id: String,
    /// Which reply of the run `text` belongs to.
    pub step: u32,
    pub text: String,
    pub compacting: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct QueuedMessage {
    pub run_id: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct History {
    pub session_key: String,
    pub session_id: Option<String>,
    /// Oldest first.
    pub messages: Vec<HistoryMessage>,
    /// Null for a key with no row: a new chat, or a deleted one.
    pub session_info: Option<SessionRow>,
    /// Older rows exist.
    pub has_more: bool,
    pub has_newer: bool,
    pub next_offset: Option<u32>,
    pub total_messages: u32,
    pub whereabouts: Whereabouts,
    /// The model owes a reply, so `chat.retry` is possible once no run is in flight.
    pub unanswered: bool,
    pub in_flight_run: Option<InFlightRun>,
    /// Sent while a reply was running. Each joins the history when its turn starts.
    pub queued: Vec<QueuedMessage>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SendParams {
    pub session_key: String,
    pub message: String,
    /// Becomes the run id. A repeat stores nothing.
    pub idempotency_key: Option<String>,
    pub attachments: Option<Vec<Attachment>>,
    /// The session that the sender has on screen. The message continues it, whatever the reset policy.
    pub session_id: Option<String>,
    /// For this message alone.
    pub thinking: Option<String>,
    /// `interrupt` stops what is running. With any other, the message waits for it.
    pub queue_mode: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Started,
    InFlight,
    Ok,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunStarted {
    pub run_id: String,
    pub status: RunStatus,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SessionKeyParams {
    pub session_key: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AbortParams {
    pub session_key: String,
    /// Every run of the chat if absent.
    pub run_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Aborted {
    pub ok: bool,
    pub aborted: bool,
    pub run_ids: Vec<String>,
}

/// A PNG, JPEG, GIF or WebP picture.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub mime_type: String,
    /// Base64, or a `data:` address.
    pub content: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CommandInfo {
    /// Without its slash.
    pub name: String,
    pub arguments: String,
    pub description: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CommandList {
    pub commands: Vec<CommandInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalRequest {
    pub command: String,
    pub cwd: String,
    pub session_key: String,
    pub run_id: String,
}

/// A shell command that waits for the owner.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub id: String,
    pub request: ApprovalRequest,
    pub created_at_ms: i64,
    pub expires_at_ms: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    AllowOnce,
    Deny,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ResolveParams {
    pub id: String,
    pub decision: Decision,
}
