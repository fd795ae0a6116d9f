//! The settings as a form: each key, its value, and what it means for the
//! chosen model.

use std::sync::Arc;

use creel_config::{AgentDefaults, ApiKey, Settings, Thinking};
use creel_context::{Budget, Planner, built_in_engine};
use creel_models::Window;
use creel_session::text::grouped;
use creel_session::{AgentId, SessionKey};
use serde_json::{Value, json};

use super::settings::save;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

const PREFIX: &str = "agents.defaults.";
/// The choice that stands for no value.
const UNSET: &str = "default";
const HOOK_TOKEN: &str = "hooks.token";

/// A `#` line names a group. Any other is `key | kind, or its choices | label | help`. A key is under
/// `agents.defaults`, unless it starts with a dot.
const FORM: &str = include_str!("fields.txt");

fn values(defaults: &AgentDefaults) -> Value {
    let mut values = json!(defaults);
    values["model"] =
        json!({"fallbacks": defaults.model.as_ref().and_then(|model| model.fallbacks()).unwrap_or_default()});
    values["compaction"]["keepRecentTokens"] = defaults.compaction.keep_recent().into();
    values["sandbox"]["workspaceAccess"] = json!(defaults.sandbox.workspace_access.unwrap_or_default());
    values["verboseDefault"] = defaults.verbose_default.as_deref().unwrap_or("off").into();
    values
}

/// Unset, the reset policy is what the main chat would get.
fn all_values(settings: &Settings) -> Value {
    let Settings { agents, session, commands, hooks, cron, .. } = settings;
    let mut all = json!({"agents": {"defaults": values(&agents.defaults)}, "session": session, "commands": commands, "hooks": hooks, "cron": cron});
    all["gateway"] = json!({
        "bind": settings.gateway.bind.as_deref().filter(|bind| *bind == "lan").unwrap_or("loopback"),
        "http": {"endpoints": {"chatCompletions": settings.gateway.http.endpoints.chat_completions}},
        "controlUi": {"allowedOrigins": settings.gateway.control_ui.allowed_origins},
    });
    all["creel"]["notifications"] = json!(settings.creel.notifications);
    let reset = &mut all["session"]["reset"];
    let usual_mode = if reset.is_null()
        && session.reset_policy(&SessionKey::within(&AgentId::default(), "main"), None).daily_at_hour.is_none()
    {
        "idle"
    } else {
        "daily"
    };
    for (name, usual) in [("mode", json!(usual_mode)), ("atHour", json!(4))] {
        reset[name] = Some(reset[name].take()).filter(|set| !set.is_null()).unwrap_or(usual);
    }
    all["plugins"]["slots"]["contextEngine"] = built_in_engine(settings).info().id.into();
    all["session"]["dmScope"] = session.dm_scope.map_or(UNSET.into(), |scope| json!(scope));
    all["hooks"]["token"] =
        hooks.token.as_ref().map(|token| token.reference().filter(Value::is_string).unwrap_or("(set)".into())).into();
    all
}

fn effect(key: &str, settings: &Settings, window: Window) -> Option<String> {
    let compaction = &settings.agents.defaults.compaction;
    let planner =
        Planner { settings: compaction, budget: Budget::new(compaction, window), engine_owns_compaction: false };
    let of_window = |tokens| format!("{} of {}", grouped(tokens), grouped(window.tokens));
    let pruning = &settings.agents.defaults.context_pruning;
    let share = |ratio: f64| of_window((window.tokens as f64 * ratio) as u64);
    Some(match key {
        "contextTokens" => format!("the window is {}", grouped(window.tokens)),
        "compaction.enabled" if !compaction.enabled => "a full chat waits for you to compact it".into(),
        "compaction.enabled" | "compaction.reserveTokens" | "compaction.reserveTokensFloor" => {
            format!("compacts at {}", of_window(planner.budget.threshold()))
        }
        "compaction.keepRecentTokens" => format!("keeps {}", of_window(planner.budget.keep_recent)),
        "compaction.mode" => format!("a checkpoint takes at most {}", of_window(planner.budget.checkpoint)),
        "compaction.midTurnPrecheck.enabled" => {
            let limit =
                if compaction.mid_turn_precheck.enabled { planner.budget.threshold() } else { planner.budget.room() };
            format!("compacts between tool calls at {}", of_window(limit))
        }
        "compaction.maxActiveTranscriptBytes"
            if compaction.max_active_transcript_bytes.0 > 0 && !compaction.truncate_after_compaction =>
        {
            "has no effect until “Continue in a new transcript” is on".into()
        }
        "compaction.memoryFlush.enabled" | "compaction.memoryFlush.softThresholdTokens"
            if compaction.memory_flush.enabled =>
        {
            format!("saves notes at {}", of_window(planner.flush_threshold()))
        }
        "contextPruning.softTrimRatio" => format!("trims from about {}", share(pruning.soft_trim_ratio)),
        "contextPruning.hardClearRatio" => format!("clears from about {}", share(pruning.hard_clear_ratio)),
        _ => return None,
    })
}

fn form(gateway: &Gateway) -> SettingsForm {
    let settings = gateway.settings.current();
    let window =
        settings.model_of_agent(gateway.default_agent().as_str()).ok().map(|config| gateway.models.window(&config));
    let (current, usual) = (all_values(&settings), all_values(&Settings::default()));
    let (mut fields, mut group) = (Vec::new(), "");
    for line in FORM.lines().filter(|line| !line.is_empty()) {
        let [key, kind, label, help] = *line.split(" | ").collect::<Vec<_>>() else {
            group = line.trim_start_matches("# ");
            continue;
        };
        let path = key.strip_prefix('.').map_or_else(|| format!("{PREFIX}{key}"), str::to_owned);
        let at = |values: &Value| values.pointer(&format!("/{}", path.replace('.', "/"))).cloned().unwrap_or_default();
        let choices = if key == "thinkingDefault" { Thinking::NAMES.to_vec() } else { kind.split(' ').collect() };
        let kind = serde_json::from_value(kind.into()).unwrap_or(FieldKind::Choice);
        fields.push(SettingField {
            key: path.clone(),
            group: group.into(),
            label: label.into(),
            help: help.into(),
            kind,
            choices: choices.into_iter().filter(|_| kind == FieldKind::Choice).map(str::to_owned).collect(),
            value: at(&current),
            default: at(&usual),
            effect: window.and_then(|window| effect(key, &settings, window)),
        });
    }
    SettingsForm { fields }
}

pub async fn list(gateway: Arc<Gateway>, _: Empty) -> Result<SettingsForm> {
    Ok(form(&gateway))
}

/// A typed token goes to the keychain. One that would only last until Creel quits is refused.
fn kept_token(gateway: &Gateway, typed: Value) -> Result<Value> {
    let key = match ApiKey::from(typed) {
        ApiKey::Literal(secret) => gateway.models.secrets.save(HOOK_TOKEN, &secret),
        reference => reference,
    };
    let is_lasting = !matches!(gateway.models.secrets.reveal(&key), Ok((_, KeySource::Memory)));
    let remedy = "Name an environment variable as ${NAME}, or write the token in creel.json.";
    key.reference()
        .filter(|_| is_lasting)
        .ok_or_else(|| ApiError::invalid(format!("The token cannot be kept in a keychain here. {remedy}")))
}

pub async fn set(gateway: Arc<Gateway>, mut params: SetParams) -> Result<SettingsForm> {
    let is_named =
        |field: &SettingField| field.key == params.key || field.key.strip_prefix(PREFIX) == Some(&params.key);
    let unknown = || ApiError::invalid(format!("There is no setting {}. `creel config` lists them.", params.key));
    let key = form(&gateway).fields.into_iter().find(is_named).ok_or_else(unknown)?.key;
    let work = move |gateway: &Gateway| {
        if key == "session.dmScope" && params.value == UNSET {
            params.value = Value::Null;
        } else if key == HOOK_TOKEN && !params.value.is_null() {
            params.value = kept_token(gateway, params.value)?;
        }
        let (path, settings) = (key.split('.').collect::<Vec<_>>(), gateway.settings.current());
        let (name, parents) = path.split_last().unwrap_or((&"", &[]));
        // `model` may be a plain name, which gaining `fallbacks` must not lose.
        let primary =
            settings.agents.defaults.model.as_ref().and_then(|model| model.primary()).filter(|_| *name == "fallbacks");
        save(gateway, |root| {
            if params.value.is_null() {
                return root.remove(&path);
            }
            primary.into_iter().for_each(|primary| root.at(parents).set("primary", primary));
            root.at(parents).set(name, params.value);
        })?;
        Ok(form(gateway))
    };
    gateway.blocking(work).await
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaves(path: &str, value: &Value, found: &mut Vec<String>) {
        match value.as_object() {
            Some(fields) => fields.iter().for_each(|(name, value)| leaves(&format!("{path}{name}."), value, found)),
            None => found.push(path.trim_end_matches('.').into()),
        }
    }

    #[test]
    fn the_form_has_every_setting_and_no_other() {
        let mut settings = Vec::new();
        leaves("", &values(&AgentDefaults::default()), &mut settings);
        let mut listed: Vec<_> = FORM
            .lines()
            .filter_map(|line| Some(line.split_once(" | ")?.0))
            .filter(|key| !key.starts_with('.'))
            .collect();
        settings.sort();
        listed.sort();
        assert_eq!(listed, settings);
    }
}
