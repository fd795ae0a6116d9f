pub use creel_runners::{CodexAccount, CodexThread, CodexThreads, ThreadQuery};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RunnerInfo {
    /// `embedded`, `codex`, or a CLI back end's own.
    pub id: String,
    /// `embedded`, `codex` or `cli`.
    pub kind: String,
    pub label: String,
    /// Under the names that an engine's `hostRequirements` use.
    pub capabilities: Vec<String>,
    /// Those in the settings that it runs, as `provider/model`.
    pub models: Vec<String>,
    /// It runs the default agent's model.
    pub active: bool,
    /// Why it cannot run, and the remedy.
    pub problem: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct RunnerList {
    pub runners: Vec<RunnerInfo>,
    /// The default agent's, as `provider/model`.
    pub model: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct UseRunnerParams {
    /// Such as `codex/gpt-5.5`.
    pub model: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ThreadParams {
    pub thread_id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ArchiveThreadParams {
    pub thread_id: String,
    /// The caller has made sure that no other Codex is using the thread.
    #[serde(default)]
    pub confirm_no_other_runner: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PinThreadParams {
    pub thread_id: String,
    pub pinned: bool,
}
