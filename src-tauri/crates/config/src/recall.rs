//! `agents.defaults.recall`: the settings of the `recall` engine.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recall {
    /// The most that is quoted for one message.
    pub max_tokens: u64,
    /// A name on the hub, or a folder. Nothing is downloaded merely because this is set.
    embedding_model: Option<String>,
}

impl Default for Recall {
    fn default() -> Self {
        Self { max_tokens: 2000, embedding_model: None }
    }
}

impl Recall {
    pub fn embedding_model(&self) -> Option<&str> {
        self.embedding_model.as_deref().map(str::trim).filter(|model| !model.is_empty())
    }
}
