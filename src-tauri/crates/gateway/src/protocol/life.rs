//! Resets, earlier sessions, rewinds, forks and branches.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ResetReason {
    New,
    Reset,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ResetParams {
    pub key: String,
    pub reason: Option<ResetReason>,
}

/// What a key said between two resets.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct EarlierSession {
    /// Read it with `chat.history`, giving this and, if it is there, `messageId`.
    pub session_id: String,
    /// Its last message, where one transcript holds several sessions, as OpenClaw 2026.9 writes them.
    pub message_id: Option<String>,
    pub title: Option<String>,
    pub started_at: i64,
    pub last_message_at: i64,
    pub message_count: u32,
    /// `new`, `reset`, `daily`, `idle`, `resume` or `compaction`, where that is known.
    pub ended_by: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EarlierSessions {
    /// Newest first. The current session and empty ones are left out.
    pub sessions: Vec<EarlierSession>,
}

/// Makes an earlier session the current one, which in turn becomes an earlier one.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ResumeParams {
    pub key: String,
    pub session_id: String,
    pub message_id: Option<String>,
}

/// A user's message is taken back, and returned as `editorText`. Any other is the last one kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RewindParams {
    pub session_key: String,
    pub entry_id: String,
    /// Tells the model what happened on the branch that is left.
    pub summarize: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Rewound {
    pub editor_text: Option<String>,
    /// Switching to this undoes the move.
    pub previous_leaf_entry_id: Option<String>,
}

/// Cuts as a rewind does, but into a new chat.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ForkParams {
    pub session_key: String,
    pub entry_id: String,
    /// The earlier session that has the message, if it is not in the current one.
    pub session_id: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Forked {
    pub session_key: String,
    pub editor_text: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Branch {
    pub leaf_entry_id: String,
    /// Its last words.
    pub headline: String,
    pub message_count: u32,
    /// ISO 8601.
    pub updated_at: String,
    pub active: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Branches {
    /// The active one, then the newest 100 others since the last reset.
    pub branches: Vec<Branch>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SwitchParams {
    pub session_key: String,
    pub leaf_entry_id: String,
    pub summarize: Option<bool>,
}
