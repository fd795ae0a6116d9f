//! What of `openclaw.json` can be brought over: only values that the user wrote, plus the reset
//! mode that their version had by default.

use creel_config::{Obsolete, read_text};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ts_rs::TS;

use crate::error::{DoctorError, Result};
use crate::source::Source;
use crate::source::layout::{expand, settings_path};

const PROVIDER_FIELDS: [&str; 5] = ["baseUrl", "api", "apiKey", "headers", "models"];
const MODEL_FIELDS: [&str; 8] =
    ["id", "name", "api", "input", "reasoning", "contextWindow", "contextTokens", "maxTokens"];
const AGENT_FIELDS: [&str; 9] = [
    "default",
    "name",
    "model",
    "workspace",
    "thinkingDefault",
    "verboseDefault",
    "contextTokens",
    "compaction",
    "contextPruning",
];
const DISK_BUDGET: [&str; 3] = ["maxDiskBytes", "highWaterBytes", "resetArchiveRetention"];
/// Up to this schema, chats were reset every day unless the user said otherwise.
const LAST_DAILY_SCHEMA: u32 = 9;
const LAST_DAILY_VERSION: (u32, u32) = (2026, 7);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum SettingsGroupId {
    Providers,
    Agents,
    Session,
    DiskBudget,
    SharedDirectMessages,
    McpServers,
    Runners,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SettingsGroup {
    pub id: SettingsGroupId,
    pub title: String,
    /// One `key: value` a line. API keys are never shown.
    pub values: Vec<String>,
    /// Why this group needs a yes of its own. Null for one that is safe to tick beforehand.
    pub caution: Option<String>,
    /// In the shape of the settings file.
    #[serde(skip)]
    pub patch: Map<String, Value>,
}

pub fn settings_groups(from: &str) -> Result<Vec<SettingsGroup>> {
    let from = expand(from);
    let sources = Source::find(&from).unwrap_or_default();
    let Some(path) = settings_path(&from) else { return Ok(Vec::new()) };
    let unreadable = |cause: String| DoctorError::Settings { path: path.clone(), cause };
    let text = read_text(&path).map_err(|error| unreadable(error.to_string()))?;
    let line = |error: json5::Error| {
        error.position().map_or("it is not JSON5".into(), |at| format!("line {} is not JSON5", at.line + 1))
    };
    let written: Value = creel_config::from_json5(&text).map_err(|error| unreadable(line(error)))?;

    let schema = sources.iter().filter_map(|source| Some(source.database.as_ref()?.schema)).max();
    let version = written["meta"]["lastTouchedVersion"].as_str().and_then(|version| {
        let mut numbers = version.split('.').map(|number| number.parse().ok());
        numbers.next()?.zip(numbers.next()?)
    });
    let by_version = || version.is_none_or(|version| version <= LAST_DAILY_VERSION);
    Ok(groups(
        &written,
        schema.filter(|&schema| schema >= 4).map_or_else(by_version, |schema| schema <= LAST_DAILY_SCHEMA),
    ))
}

fn pick(from: &Value, fields: &[&str]) -> Value {
    fields.iter().filter_map(|&field| Some((field, from.get(field)?.clone()))).collect()
}

/// A workspace must not come without the limit that was put on it.
fn pick_agent(agent: &Value) -> Value {
    let mut picked = pick(agent, &AGENT_FIELDS);
    if let Some(access) = agent["sandbox"].get("workspaceAccess") {
        picked["sandbox"] = json!({"workspaceAccess": access});
    }
    picked
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn groups(written: &Value, resets_daily: bool) -> Vec<SettingsGroup> {
    let providers = members(&written["models"]["providers"]).map(|(name, provider)| {
        let mut provider = pick(provider, &PROVIDER_FIELDS);
        let models = provider.get_mut("models").and_then(Value::as_array_mut).into_iter().flatten();
        models.for_each(|model| *model = pick(model, &MODEL_FIELDS));
        (name, provider)
    });
    let listed = written["agents"]["list"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|agent| Some((agent["id"].as_str()?, agent)));
    let entries = listed.chain(members(&written["agents"]["entries"]).map(|(id, agent)| (id.as_str(), agent)));
    let entries: Value = entries.map(|(id, agent)| (id, pick_agent(agent))).collect();
    let defaults = pick_agent(&written["agents"]["defaults"]);

    let mut session = json!({"session": written["session"].as_object().cloned().unwrap_or_default()});
    let mut take = |path: &[&str]| {
        let (name, parents) = path.split_last()?;
        parents.iter().try_fold(&mut session, |object, name| object.get_mut(name))?.as_object_mut()?.shift_remove(*name)
    };
    Obsolete::ALL
        .iter()
        .map(|obsolete| obsolete.path)
        .chain([&["session", "store"][..]])
        .for_each(|path| _ = take(path));
    let budget: Value =
        DISK_BUDGET.iter().filter_map(|&name| Some((name, take(&["session", "maintenance", name])?))).collect();
    let sharing = [("dmScope", "main"), ("scope", "global")]
        .into_iter()
        .filter(|(name, shared)| written["session"][name] == *shared);
    let sharing: Value = sharing.filter_map(|(name, _)| Some((name, take(&["session", name])?))).collect();
    let session = &mut session["session"];
    if session["reset"]["mode"].is_null() && (session["reset"].is_null() || session["reset"].is_object()) {
        let is_idle =
            !session["idleMinutes"].is_null() && session["reset"].is_null() && session["resetByType"].is_null();
        session["reset"]["mode"] = if is_idle {
            "idle"
        } else if resets_daily {
            "daily"
        } else {
            "none"
        }
        .into();
    }

    let mut routing = pick(written, &["bindings"]);
    (routing["session"], routing["commands"]) = (session.take(), pick(&written["commands"], &["ownerAllowFrom"]));
    use SettingsGroupId::*;
    let destroys = "These limits allow old chats to be destroyed for good.";
    let shares = "Everyone who writes to the agent would share one chat, and could learn what the others said.";
    let runs = "These run with your rights, and the agent calls their tools without asking you.";
    let starts = "Chats would be answered by these programs, which run with your rights.";
    let all = [
        (Providers, "Model providers", None, json!({"models": {"providers": providers.collect::<Value>()}})),
        (Agents, "Agents and their models", None, json!({"agents": {"defaults": defaults, "entries": entries}})),
        (Session, "Session settings", None, routing),
        (DiskBudget, "Disk budget", Some(destroys), json!({"session": {"maintenance": budget}})),
        (SharedDirectMessages, "Shared direct messages", Some(shares), json!({"session": sharing})),
        (McpServers, "MCP servers", Some(runs), json!({"mcp": pick(&written["mcp"], &["servers"])})),
        (Runners, "Codex and CLI back ends", Some(starts), crate::runners::runner_settings(written)),
    ];
    let group = |(id, title, caution, patch): (_, &str, Option<&str>, Value)| {
        let mut values = Vec::new();
        describe("", &patch, &mut values);
        let patch = patch.as_object().filter(|_| !values.is_empty())?.clone();
        Some(SettingsGroup { id, title: title.into(), values, caution: caution.map(str::to_owned), patch })
    };
    all.into_iter().filter_map(group).collect()
}

fn is_runners(path: &str) -> bool {
    path.starts_with("agents.defaults.cliBackends.") || path.starts_with("plugins.entries.codex.")
}

fn describe(path: &str, value: &Value, lines: &mut Vec<String>) {
    match value {
        _ if path.ends_with(".apiKey") || path.ends_with(".headers") => lines.push(format!("{path}: (hidden)")),
        _ if is_runners(path) && [".env", "rgs", "Token", ".url"].iter().any(|end| path.ends_with(end)) => {
            lines.push(format!("{path}: (hidden)"))
        }
        // Any of a server's settings can hold a key.
        _ if path.starts_with("mcp.servers.") => lines.push(path.into()),
        Value::Object(fields) if fields.is_empty() && path.starts_with("agents.entries.") => lines.push(path.into()),
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(name, value)| describe(format!("{path}.{name}").trim_start_matches('.'), value, lines));
        }
        Value::Array(models) if path.ends_with(".models") => {
            lines.push(format!(
                "{path}: {}",
                models.iter().filter_map(|model| model["id"].as_str()).collect::<Vec<_>>().join(", ")
            ));
        }
        // An address can carry a password or a key.
        Value::String(address) if path.ends_with(".baseUrl") => {
            lines.push(format!(
                "{path}: {}",
                address.rsplit('@').next().and_then(|rest| rest.split('?').next()).unwrap_or_default()
            ));
        }
        _ => lines.push(format!("{path}: {value}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_can_destroy_or_leak_is_a_group_of_its_own() {
        let written = json!({
            "models": {"providers": {"p": {"baseUrl": "http://p", "apiKey": "sk-secret", "headers": {"x": "sk-secret"}}}},
            "mcp": {"servers": {"files": {"command": "npx", "args": ["sk-secret"]}}},
            "channels": {"telegram": {"botToken": "sk-secret"}},
            "session": {"dmScope": "main", "maintenance": {"pruneAfter": "9d", "maxDiskBytes": "1gb", "rotateBytes": 5}},
        });
        let found = groups(&written, true);
        let shown: Vec<_> = found.iter().map(|group| (group.values.join("; "), group.caution.is_some())).collect();
        let expected = [
            (
                "models.providers.p.baseUrl: http://p; models.providers.p.apiKey: (hidden); models.providers.p.headers: (hidden)",
                false,
            ),
            (r#"session.maintenance.pruneAfter: "9d"; session.reset.mode: "daily""#, false),
            (r#"session.maintenance.maxDiskBytes: "1gb""#, true),
            (r#"session.dmScope: "main""#, true),
            ("mcp.servers.files", true),
        ];
        assert_eq!(shown, expected.map(|(values, caution)| (values.to_owned(), caution)));
        assert!(!serde_json::to_string(&found).unwrap().contains("sk-secret"));
    }

    #[test]
    fn the_reset_mode_is_the_one_that_was_in_force() {
        let mode =
            |session, daily| groups(&json!({"session": session}), daily)[0].patch["session"]["reset"]["mode"].clone();
        assert_eq!(mode(json!({}), false), "none");
        assert_eq!(mode(json!({"idleMinutes": 60}), true), "idle");
        assert_eq!(mode(json!({"reset": {"mode": "daily"}}), false), "daily");
    }
}
