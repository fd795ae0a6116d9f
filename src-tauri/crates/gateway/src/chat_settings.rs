//! Checks a change to a chat's own settings, and turns it into fields of its entry.

use creel_config::{Settings, Thinking};
use creel_session::Entry;
use creel_session::text::headline;
use serde_json::Value;

use crate::error::{ApiError, Result};
use crate::protocol::PatchParams;

const LABEL_CHARS: usize = 512;

/// Null removes a field.
pub(crate) type EntryFields = Vec<(&'static str, Value)>;

/// `default`, or nothing, takes a setting back to the agent's.
fn own(value: &str) -> Option<&str> {
    Some(value.trim()).filter(|value| !value.is_empty() && !value.eq_ignore_ascii_case("default"))
}

pub(crate) fn thinking_level(name: &str) -> Result<Thinking> {
    Thinking::parse(name)
        .ok_or_else(|| ApiError::invalid(format!("The thinking level is one of: {}.", Thinking::NAMES.join(", "))))
}

pub(crate) fn model_fields(name: &str, settings: &Settings) -> Result<EntryFields> {
    let model = own(name).map(|name| settings.model_named(name)).transpose().map_err(ApiError::invalid)?;
    let source = model.as_ref().map(|_| "user");
    let (provider, id) = model.map(|model| (model.provider, model.id)).unzip();
    Ok(vec![
        ("providerOverride", provider.into()),
        ("modelOverride", id.into()),
        ("modelOverrideSource", source.into()),
    ])
}

pub(crate) fn entry_fields(patch: &PatchParams, settings: &Settings, now: i64) -> Result<EntryFields> {
    let mut fields = patch.model.as_ref().map(|name| model_fields(name, settings)).transpose()?.unwrap_or_default();
    if let Some(level) = &patch.thinking_level {
        fields.push(("thinkingLevel", own(level).map(thinking_level).transpose()?.map(Thinking::name).into()));
    }
    if let Some(id) = patch.auth_profile.as_deref().map(own) {
        if id.is_some_and(|id| !settings.auth.profiles.contains_key(id)) {
            return Err(ApiError::invalid(
                "There is no spare key of that id. Add it in Settings, or with `creel models add-key`.",
            ));
        }
        fields.extend([("authProfileOverride", id.into()), ("authProfileOverrideSource", id.map(|_| "user").into())]);
    }
    let levels: [(_, _, _, &[&str]); 4] = [
        ("verboseLevel", "Verbose", &patch.verbose_level, &["on", "off", "full"]),
        ("reasoningLevel", "Reasoning", &patch.reasoning_level, &["off", "on", "stream"]),
        ("elevatedLevel", "Elevated", &patch.elevated_level, &["off", "on", "ask", "full"]),
        ("sendPolicy", "The send policy", &patch.send_policy, &["allow", "deny"]),
    ];
    for (field, name, level, choices) in levels {
        let Some(level) = level.as_deref().map(|level| own(level).map(str::to_lowercase)) else { continue };
        if level.as_deref().is_some_and(|level| !choices.contains(&level)) {
            return Err(ApiError::invalid(format!("{name} is one of: {}, default.", choices.join(", "))));
        }
        fields.push((field, level.into()));
    }

    let label = patch.label.as_ref().map(|label| Some(headline(label, LABEL_CHARS)).filter(|label| !label.is_empty()));
    fields.extend(label.map(|label| ("label", label.into())));
    if patch.pinned == Some(true) && patch.archived == Some(true) {
        return Err(ApiError::invalid("An archived chat cannot be pinned. Choose one."));
    }
    // Either one ends the other.
    let pinned = patch.pinned.or(patch.archived.filter(|&archived| archived).map(|_| false));
    let archived = patch.archived.or(patch.pinned.filter(|&pinned| pinned).map(|_| false));
    let times = [("pinnedAt", pinned), ("archivedAt", archived), ("markedUnreadAt", patch.unread)];
    fields.extend(times.into_iter().filter_map(|(field, is_on)| Some((field, is_on?.then_some(now).into()))));
    fields.extend((patch.unread == Some(false)).then(|| ("lastReadAt", now.into())));
    Ok(fields)
}

pub(crate) fn apply(entry: &mut Entry, fields: EntryFields) {
    for (name, value) in fields {
        // What is marked as read is read, also if the clock has gone back since.
        let value = if name == "lastReadAt" { value.as_i64().max(entry.time("lastActivityAt")).into() } else { value };
        entry.patch(name, value);
    }
}
