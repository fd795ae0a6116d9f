//! The settings as a form: each key, its value, and what it means for the
//! chosen model.

mod catalogue;
mod change;
#[cfg(test)]
mod coverage;
#[cfg(test)]
mod reference;
mod secrets;

use std::sync::Arc;

use creel_config::{AgentDefaults, Settings};
use creel_context::{Budget, Planner, built_in_engine};
use creel_models::Window;
use creel_session::text::grouped;
use creel_session::{AgentId, SessionKey};
use serde_json::{Value, json};

use self::catalogue::PREFIX;
use self::change::Change;
use super::config::redacted;
use super::settings::save;
use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;

/// The choice that stands for no value.
const UNSET: &str = "default";

fn values(defaults: &AgentDefaults) -> Value {
    let mut values = json!(defaults);
    values["model"] =
        json!({"fallbacks": defaults.model.as_ref().and_then(|model| model.fallbacks()).unwrap_or_default()});
    values["model"]["primary"] = defaults.model.as_ref().and_then(|model| model.primary()).into();
    values["compaction"]["keepRecentTokens"] = defaults.compaction.keep_recent().into();
    values["sandbox"]["workspaceAccess"] = json!(defaults.sandbox.workspace_access.unwrap_or_default());
    values["verboseDefault"] = defaults.verbose_default.as_deref().unwrap_or("off").into();
    values
}

/// The values that are in force, for keys where that says more than the file does. Unset, the reset policy is what the main chat would get.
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
    all["plugins"] = json!(settings.plugins);
    let engine = settings.plugins.slots.context_engine.as_deref();
    all["plugins"]["slots"]["contextEngine"] = engine.unwrap_or(built_in_engine(settings).info().id).into();
    all["session"]["dmScope"] = session.dm_scope.map_or(UNSET.into(), |scope| json!(scope));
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

/// A model that a key names and that cannot be used.
fn unknown_model(key: &str, value: &Value, settings: &Settings) -> Option<String> {
    let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str);
    let mut names = names.filter(|_| key.starts_with("model.") || key == "compaction.memoryFlush.model");
    names.find(|name| settings.model_named(name).is_err()).map(|name| format!("no model {name} is connected"))
}

fn at<'a>(values: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(values, |inner, name| inner.get(name))
}

fn fields_of(settings: &Settings, written: &Value, window: Option<Window>) -> Vec<SettingField> {
    let (current, usual, shown) = (all_values(settings), all_values(&Settings::default()), redacted(written.clone()));
    let mut fields = catalogue::fields();
    for SettingField { key, kind, choices, value, default, effect: said, .. } in &mut fields {
        let saved = at(written, key).unwrap_or(&Value::Null);
        match kind {
            FieldKind::Secret => *value = secrets::veiled(saved),
            FieldKind::Json => {
                *value = at(&shown, key).cloned().unwrap_or_default();
                secrets::veil_within(value, saved);
            }
            _ => {
                let typed = |values| at(values, key).filter(|value| !value.is_null());
                *default = typed(&usual).unwrap_or(default).clone();
                *value = typed(&current).or(typed(written)).unwrap_or(default).clone();
            }
        }
        // Such as a plugin's engine.
        let unlisted =
            value.as_str().filter(|value| *kind == FieldKind::Choice && !choices.iter().any(|known| known == value));
        choices.extend(unlisted.map(str::to_owned));
        let key = key.trim_start_matches(PREFIX);
        *said = unknown_model(key, value, settings).or_else(|| effect(key, settings, window?));
    }
    fields
}

fn form(gateway: &Gateway, settings: &Settings, written: &Value) -> SettingsForm {
    let model = settings.model_of_agent(gateway.default_agent().as_str()).ok();
    SettingsForm { fields: fields_of(settings, written, model.map(|config| gateway.models.window(&config))) }
}

fn saved_form(gateway: &Gateway) -> Result<SettingsForm> {
    Ok(form(gateway, &gateway.settings.current(), &gateway.settings.written().unwrap_or_default()))
}

pub async fn list(gateway: Arc<Gateway>, _: Empty) -> Result<SettingsForm> {
    gateway.blocking(saved_form).await
}

pub async fn check(gateway: Arc<Gateway>, params: SetParams) -> Result<Checked> {
    let work = move |gateway: &Gateway| {
        let field = change::field_named(&params.key)?;
        let change = Change::new(gateway, &field, change::read(&field, params.value)?)?;
        let fields = form(gateway, &change.rehearse(gateway)?, &Value::Null).fields;
        Ok(Checked { effect: fields.into_iter().find(|own| own.key == change.field.key).and_then(|own| own.effect) })
    };
    gateway.blocking(work).await
}

pub async fn set(gateway: Arc<Gateway>, params: SetParams) -> Result<SettingsForm> {
    let work = move |gateway: &Gateway| {
        let field = change::field_named(&params.key)?;
        let mut value = change::read(&field, params.value)?;
        // First, so that a refused value puts nothing in the keychain.
        Change::new(gateway, &field, value.clone())?.rehearse(gateway)?;
        secrets::keep(gateway, &field.key, field.kind == FieldKind::Secret, &mut value)?;
        let change = Change::new(gateway, &field, value)?;
        save(gateway, |root| change.apply(root))?;
        saved_form(gateway)
    };
    gateway.blocking(work).await
}
