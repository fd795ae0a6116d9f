//! Tells the engine when a subagent starts and ends.

use creel_models::Runner;
use creel_session::SessionKey;
use serde_json::{Value, json};

use crate::visit::Visit;

pub struct Spawned<'a> {
    pub key: &'a SessionKey,
    pub session_id: &'a str,
    pub is_fork: bool,
    /// How long its chat is kept, if not for ever.
    pub kept_ms: Option<u64>,
}

impl Visit {
    async fn tell_engine(&self, method: &str, needs: &str, params: Value) {
        if let Some(engine) = self.plugin_engine.as_ref().filter(|engine| engine.instance.has(needs)) {
            engine.call(engine.call_of(method, params, 1, None)).await;
        }
    }

    pub fn refuses_subagents(&self, runner: Runner) -> Option<String> {
        self.engine().refusal("subagent-spawn", runner)
    }

    pub async fn prepare_subagent(&self, child: Spawned<'_>) {
        let mut params = json!({
            "parentSessionKey": self.place.key.as_str(),
            "parentSessionId": self.place.session_id,
            "childSessionKey": child.key.as_str(),
            "childSessionId": child.session_id,
            "contextMode": if child.is_fork { "fork" } else { "isolated" },
        });
        child.kept_ms.into_iter().for_each(|ms| params["ttlMs"] = ms.into());
        self.tell_engine("prepareSubagentSpawn", "prepareSubagentSpawn", params).await;
    }

    pub async fn roll_back_subagent(&self, child: &SessionKey) {
        self.tell_engine("rollbackSubagentSpawn", "prepareSubagentSpawn", json!({"childSessionKey": child.as_str()}))
            .await;
    }

    /// `reason` is `completed`, `deleted` or `swept`.
    pub async fn subagent_ended(&self, child: &SessionKey, reason: &str) {
        let params = json!({"childSessionKey": child.as_str(), "reason": reason});
        self.tell_engine("onSubagentEnded", "onSubagentEnded", params).await;
    }
}
