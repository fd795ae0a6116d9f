//! The settings in `openclaw.json` that make another program answer.

use serde_json::{Value, json};

fn members(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

fn with_ids(list: &Value) -> impl Iterator<Item = (&str, &Value)> {
    list.as_array().into_iter().flatten().filter_map(|item| Some((item["id"].as_str()?, item)))
}

fn policy((model, entry): (impl Into<String>, &Value)) -> Option<(String, Value)> {
    Some((model.into(), json!({"agentRuntime": {"id": entry["agentRuntime"]["id"].as_str()?}})))
}

/// Providers' own policies move to `agents.defaults.models`, so that this stands without the providers.
pub(crate) fn runner_settings(written: &Value) -> Value {
    let (agents, codex) = (&written["agents"], &written["plugins"]["entries"]["codex"]);
    let of_providers = members(&written["models"]["providers"]).flat_map(|(name, provider)| {
        let models = with_ids(&provider["models"]).chain([("*", provider)]);
        models.filter_map(move |(id, entry)| policy((format!("{name}/{id}"), entry)))
    });
    let models: Value = of_providers.chain(members(&agents["defaults"]["models"]).filter_map(policy)).collect();
    let of_agents = with_ids(&agents["list"]).chain(members(&agents["entries"]));
    let of_agents = of_agents
        .map(|(id, agent)| (id, json!({"models": members(&agent["models"]).filter_map(policy).collect::<Value>()})));
    let is_off = written["plugins"]["enabled"] == false
        || written["plugins"]["deny"].as_array().is_some_and(|denied| denied.contains(&"codex".into()));
    let enabled = if is_off && codex.is_object() { &Value::Bool(false) } else { &codex["enabled"] };
    without_blanks(json!({
        "agents": {
            "defaults": {"models": models, "cliBackends": agents["defaults"]["cliBackends"]},
            "entries": of_agents.collect::<Value>(),
        },
        "plugins": {"entries": {"codex": {"enabled": enabled, "config": {"appServer": codex["config"]["appServer"]}}}},
    }))
}

fn without_blanks(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    let fields = fields.into_iter().map(|(name, field)| (name, without_blanks(field)));
    fields.filter(|(_, field)| !field.is_null() && *field != json!({})).collect()
}
