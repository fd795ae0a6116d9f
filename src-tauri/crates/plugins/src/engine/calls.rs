//! One call to the engine: what every method is told, and what counts as an answer.

use std::time::Duration;

use creel_context::Turn;
use creel_store::{Reader, Row, StoreError};
use serde::Serialize;
use serde_json::{Value, json};

use super::PluginEngine;
use crate::blocking;
use crate::process::Scope;

pub(super) struct Call<'a> {
    pub method: &'a str,
    pub params: Value,
    pub limit: Duration,
    pub scope: Scope,
    /// One of `params`, which is large and so is not copied there.
    pub messages: Option<Vec<&'a Value>>,
    pub memory_prompt: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    engine: &'a str,
    agent_id: &'a str,
    method: &'a str,
    params: Params<'a>,
    memory_prompt: &'a str,
}

#[derive(Serialize)]
struct Params<'a> {
    #[serde(flatten)]
    fields: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    messages: Option<Vec<&'a Value>>,
}

/// Nothing at all, or an object whose `field` is what `is_sound` says if it is there.
fn loosely(result: &Value, field: &str, is_sound: fn(&Value) -> bool) -> bool {
    result.is_null() || (result.is_object() && result.get(field).is_none_or(is_sound))
}

fn is_message(message: &Value) -> bool {
    let has_content = message["content"].is_string() || message["content"].is_array();
    match message["role"].as_str() {
        Some("user" | "toolResult" | "system") => has_content,
        Some("assistant") => has_content || message["content"].is_null(),
        Some(_) => has_content || message["summary"].is_string() || message["command"].is_string(),
        None => false,
    }
}

/// What `method` should have returned, if `result` is not that.
fn expected(method: &str, result: &Value) -> Option<&'static str> {
    let is_absent_or = |field, is_sound: fn(&Value) -> bool| result[field].is_null() || is_sound(&result[field]);
    let (is_sound, shape) = match method {
        "bootstrap" => (loosely(result, "bootstrapped", Value::is_boolean), "{bootstrapped}"),
        "maintain" => (loosely(result, "changed", Value::is_boolean), "{changed}"),
        "ingest" => (loosely(result, "ingested", Value::is_boolean), "{ingested}"),
        "ingestBatch" => (loosely(result, "ingestedCount", Value::is_number), "{ingestedCount}"),
        "commitTurn" => (matches!(result["status"].as_str(), Some("committed" | "duplicate")), "{status}"),
        "prepareSubagentSpawn" => (result.is_null() || result.is_object(), "{rollback} or nothing"),
        "compact" => (
            result["ok"].is_boolean() && result["compacted"].is_boolean() && is_absent_or("result", Value::is_object),
            "{ok, compacted}",
        ),
        "assemble" => (
            result["messages"].as_array().is_some_and(|messages| messages.iter().all(is_message))
                && is_absent_or("estimatedTokens", Value::is_number)
                && is_absent_or("systemPromptAddition", Value::is_string),
            "{messages, estimatedTokens}, with a role and content in each message",
        ),
        _ => (true, ""),
    };
    (!is_sound).then_some(shape)
}

impl PluginEngine {
    pub(super) fn call_of<'a>(&self, method: &'a str, params: Value, share: u32, fence: Option<String>) -> Call<'a> {
        let scope = Scope { chat: Some(self.place.key.clone()), fence, delegate: None };
        Call {
            method,
            params,
            limit: share * self.instance.process.usual_limit(),
            scope,
            messages: None,
            memory_prompt: "",
        }
    }

    /// `None` if the engine is quarantined, by this call or before it.
    pub(super) async fn call(
        &self,
        Call { method, params, limit, scope, messages, memory_prompt }: Call<'_>,
    ) -> Option<Value> {
        let (engine, process) = (&self.instance.id, &self.instance.process);
        self.is_usable().then_some(())?;
        let (agent_id, params) = (self.place.key.agent().as_str(), Params { fields: params, messages });
        let request = Request { engine, agent_id, method, params, memory_prompt };
        let result = process.call("engine.call", method, &request, limit, scope).await.and_then(|result: Value| {
            expected(method, &result).map_or(Ok(result), |shape| Err(format!("its answer is not {shape}")))
        });
        result.map_err(|cause| self.plugin.quarantine(engine, process, method, cause)).ok()
    }

    /// Trouble here is Creel's own, and the turn meets it too.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(Reader, Row) -> Result<T, StoreError> + Send + 'static,
    ) -> Option<T> {
        let (store, key) = (self.place.store.clone(), self.place.key.clone());
        let read = blocking(move || store.read(|reader| reader.row(&key)?.map(|row| read(reader, row)).transpose()));
        read.await
            .inspect_err(|cause| tracing::warn!(key = %self.place.key, "the engine was left out: {cause}"))
            .ok()?
    }

    /// The fields that most methods get, and those of `more`.
    pub(super) fn params(&self, session_id: &str, turn: &Turn, more: Value) -> Value {
        let (key, window) = (&self.place.key, turn.budget.window);
        let (provider, model) = turn.model.map(|model| (&model.provider, &model.id)).unzip();
        let store_path = self.instance.agent_dir.join("creel-agent.sqlite");
        let target = json!({"agentId": key.agent().as_str(), "sessionId": session_id, "sessionKey": key.as_str(), "storePath": store_path});
        let settings = json!({
            "schemaVersion": 1,
            "runtime": {"host": "openclaw", "mode": "normal", "harnessId": turn.runner.id, "runtimeId": turn.runner.id},
            "model": {"requested": model, "resolved": model, "provider": provider, "family": null},
            "contextEngineSelection": {"selectedId": self.instance.id, "source": "configured"},
            "executionHost": {"id": turn.runner.id, "label": turn.runner.label},
            "limits": {"promptTokenBudget": window, "maxOutputTokens": turn.model.and_then(|model| model.max_output)},
            "diagnostics": {"fallbackReason": null, "degradedReason": null},
        });
        let context = json!({
            "agentId": key.agent().as_str(),
            "sessionKey": key.as_str(),
            "provider": provider,
            "model": model,
            "tokenBudget": window,
            "currentTokenCount": turn.measured,
            "sessionTarget": target,
            "workspaceDir": self.place.workspace,
            "agentDir": self.instance.agent_dir,
        });
        let mut params = json!({
            "sessionId": session_id,
            "sessionKey": key.as_str(),
            "sessionTarget": target,
            "runtimeSettings": settings,
            "runtimeContext": context,
        });
        if let (Some(params), Value::Object(more)) = (params.as_object_mut(), more) {
            params.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
        }
        params
    }
}
