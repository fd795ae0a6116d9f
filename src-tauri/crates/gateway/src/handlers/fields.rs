//! The settings of turns and compaction as a form: each key, its value, and what it means for the
//! chosen model.

use std::sync::Arc;

use creel_config::{AgentDefaults, Settings, Thinking};
use creel_context::{Budget, Planner};
use creel_models::Window;
use creel_session::text::grouped;
use serde_json::{Value, json};

use super::settings::save;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

const PREFIX: &str = "agents.defaults.";

/// A `#` line names a group. Any other is `key | kind, or its choices | label | help`.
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
    let (current, usual) = (values(&settings.agents.defaults), values(&AgentDefaults::default()));
    let (mut fields, mut group) = (Vec::new(), "");
    for line in FORM.lines().filter(|line| !line.is_empty()) {
        let [key, kind, label, help] = *line.split(" | ").collect::<Vec<_>>() else {
            group = line.trim_start_matches("# ");
            continue;
        };
        let at = |values: &Value| values.pointer(&format!("/{}", key.replace('.', "/"))).cloned().unwrap_or_default();
        let choices = if key == "thinkingDefault" { Thinking::NAMES.to_vec() } else { kind.split(' ').collect() };
        let kind = serde_json::from_value(kind.into()).unwrap_or(FieldKind::Choice);
        fields.push(SettingField {
            key: format!("{PREFIX}{key}"),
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

pub async fn set(gateway: Arc<Gateway>, params: SetParams) -> Result<SettingsForm> {
    let key = format!("{PREFIX}{}", params.key.trim_start_matches(PREFIX));
    if !form(&gateway).fields.iter().any(|field| field.key == key) {
        return Err(ApiError::invalid(format!("There is no setting {}. `creel config` lists them.", params.key)));
    }
    let work = move |gateway: &Gateway| {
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
        let mut listed: Vec<_> = FORM.lines().filter_map(|line| Some(line.split_once(" | ")?.0)).collect();
        settings.sort();
        listed.sort();
        assert_eq!(listed, settings);
    }
}
