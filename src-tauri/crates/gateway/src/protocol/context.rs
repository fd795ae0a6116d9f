//! What the context inspector shows and does: `context.preview`, `context.timeline`,
//! `context.recalled`, `context.pin`, `compaction.list`, `compaction.preview`, `compaction.apply`,
//! `compaction.edit`, `compaction.undo`, `embeddings.status` and `embeddings.set`.
//!
//! A message id is the `__openclaw.id` of a history row. Each change is followed by `sessions.changed`.

pub use creel_agent::{ContextParts, MessageBrief};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::Finding;

/// For `context.preview`, which runs the real assembly, asks no model and stores nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ContextParams {
    pub session_key: String,
    /// The next message, as it would be sent.
    pub message: Option<String>,
    /// Limits `messages` alone, in o200k tokens. History that does not fit is treated as compacted.
    pub token_budget: Option<u64>,
}

/// An earlier message, as the model was shown it.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RecalledQuote {
    /// With `messageId`, opens it through `chat.history`. It may be an earlier session of the key.
    pub session_id: String,
    pub message_id: String,
    pub role: String,
    pub timestamp: i64,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ContextPreview {
    pub session_key: String,
    /// `legacy` or `recall`.
    pub engine: String,
    pub system_prompt: String,
    /// As the provider gets them, in the transcript's shape. Neighbours of one role are joined.
    #[ts(
        type = "Array<{ role: string, content: Array<{ type: string, [field: string]: unknown }>, [field: string]: unknown }>"
    )]
    pub messages: Vec<Value>,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// Of the whole request.
    pub estimated_tokens: u64,
    pub parts: ContextParts,
    /// The window.
    pub context_tokens: u64,
    /// A context larger than this is compacted after its turn.
    pub threshold: u64,
    /// The chat is so full that the next turn would compact it first, and so send something else.
    pub compacts_first: bool,
    /// `daily` or `idle`: a message that does not name this `sessionId` would start a new session instead.
    pub reset_due: Option<String>,
    /// Up to ten messages of the request, the largest first.
    pub largest: Vec<MessageBrief>,
    /// Every pinned message, oldest first, whether or not it has been compacted.
    pub pins: Vec<MessageBrief>,
    /// What would be recalled for `message`.
    pub recalled: Vec<RecalledQuote>,
    /// Trouble with this chat, each with a remedy. Empty when there is none.
    pub findings: Vec<Finding>,
}

/// One reply that its provider counted, or one compaction.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TimelinePoint {
    /// The reply's id, or the compaction's.
    pub message_id: String,
    pub timestamp: i64,
    /// The size of the context after it.
    pub tokens: u64,
    pub is_compaction: bool,
    /// Absent for a compaction.
    pub usage: Option<UsageSum>,
}

#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct UsageSum {
    /// The whole prompt, with what was read from the cache or written to it.
    pub prompt: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
    /// In US dollars: as stored with the reply, or else from the model's `cost` in the settings.
    /// Absent when neither says.
    pub cost: Option<f64>,
}

/// The result of `context.timeline {sessionKey}`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    /// The last 500 at most, oldest first.
    pub points: Vec<TimelinePoint>,
    /// There are older points.
    pub has_more: bool,
    /// Over `points`.
    pub total: UsageSum,
}

/// What was recalled for one turn.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RecalledTurn {
    /// The user's message.
    pub message_id: String,
    pub headline: String,
    /// The last reply of the turn. Absent until there is one.
    pub reply_id: Option<String>,
    pub timestamp: i64,
    pub tokens: u64,
    /// Oldest first.
    pub quotes: Vec<RecalledQuote>,
}

/// For `context.recalled`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RecalledParams {
    pub session_key: String,
    /// Only the turn that this message or reply belongs to. If absent, the last 20 turns that recalled anything.
    pub message_id: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RecalledTurns {
    /// Newest first.
    pub turns: Vec<RecalledTurn>,
}

/// For `context.pin`. Only a message with text can be pinned, and all pins together may take an
/// eighth of the window.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PinParams {
    pub session_key: String,
    pub message_id: String,
    pub pinned: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Pins {
    pub pins: Vec<MessageBrief>,
}

/// Where a compaction's cut falls, and what leaves the context with it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Cut {
    /// Absent when no message is kept.
    pub first_kept: Option<MessageBrief>,
    /// The last message that leaves. Absent when only an earlier summary is replaced.
    pub last_left: Option<MessageBrief>,
    pub left_messages: u32,
    pub left_tokens: u64,
    /// Up to ten of those that leave, the largest first.
    pub largest_left: Vec<MessageBrief>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CompactionView {
    /// Also the id of its marker row in the history.
    pub id: String,
    pub timestamp: i64,
    /// `manual`, `threshold`, `overflow`, `transcript-size` or `edit`. Absent for an imported one.
    pub reason: Option<String>,
    /// All that the model is told, with the ledger.
    pub summary: String,
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
    /// Why it was made without a model, if it was.
    pub without_model: Option<String>,
    pub cut: Cut,
    /// The context starts with it. Only this one can be edited or undone.
    pub in_force: bool,
}

/// The result of `compaction.list {sessionKey}`, and of `compaction.apply`, `.edit` and `.undo`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Compactions {
    /// The last 20 at most, newest first. One that was undone or replaced by an edit is not listed.
    pub compactions: Vec<CompactionView>,
}

/// For `compaction.preview`, which asks the model for a summary and stores nothing. It reports
/// progress and is stopped as `sessions.compact` is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct DraftParams {
    pub session_key: String,
    pub instructions: Option<String>,
    /// As in `sessions.compact`.
    pub keep_recent: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CompactionDraft {
    /// Stands for the cut. `compaction.apply` takes it back.
    pub basis: String,
    pub summary: String,
    pub tokens_before: u64,
    pub tokens_after: u64,
    pub without_model: Option<String>,
    pub cut: Cut,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Drafted {
    /// Absent when there is nothing to compact.
    pub draft: Option<CompactionDraft>,
    /// Why there is not.
    pub reason: Option<String>,
}

/// For `compaction.apply`, which stores a draft without asking the model again. Messages sent since
/// the preview are kept. It is refused if the chat has been compacted, reset or rewound since.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ApplyParams {
    pub session_key: String,
    pub basis: String,
    /// The draft's, or the user's version of it.
    pub summary: String,
    /// The draft's.
    pub without_model: Option<String>,
}

/// For `compaction.edit`. The edited compaction gets a new id and keeps its cut.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct EditParams {
    pub session_key: String,
    /// If given, the call is refused unless this is the compaction in force.
    pub id: Option<String>,
    pub summary: String,
}

/// For `compaction.undo`. What left comes back, and what was said since stays.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct UndoParams {
    pub session_key: String,
    /// If given, the call is refused unless this is the compaction in force.
    pub id: Option<String>,
}

/// For `embeddings.set`, which answers once the model is downloaded and has been tried.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct EmbeddingsParams {
    pub enabled: bool,
    /// A model's name on the hub, or the absolute path of a folder. `defaultModel` if absent.
    pub model: Option<String>,
}

/// The result of `embeddings.status` and `embeddings.set`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Embeddings {
    /// Absent while they are off.
    pub model: Option<String>,
    /// An English model of about 90 MB.
    pub default_model: String,
    /// Why the model that is set cannot be used. Recall then goes by words alone.
    pub problem: Option<String>,
}
