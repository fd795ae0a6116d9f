use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{Finding, SessionRow, SpendingGroups, Spent};

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct OverviewParams {
    /// Of spending, today included: from 1 to 366, and 30 if absent.
    pub days: Option<u16>,
}

/// Besides the doctor's kinds, its `id` can be `approval`, `device`, `compaction` or `job`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Concern {
    #[serde(flatten)]
    pub finding: Finding,
    /// The chat that it is about.
    pub session_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    /// What waits for an answer first, then errors, then warnings.
    pub attention: Vec<Concern>,
    /// Among the chats that are not archived, and whose window is known.
    pub fullest: Vec<SessionRow>,
    /// How many of all those fill more than 70% of their window.
    pub near_limit: usize,
    /// In the host's zone, as is `endDate`.
    pub start_date: String,
    pub end_date: String,
    pub totals: Spent,
    pub aggregates: SpendingGroups,
}
