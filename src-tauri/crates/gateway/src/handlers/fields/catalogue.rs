//! Every setting's name, kind and help, as `fields.txt` has them.

use creel_config::Thinking;
use serde_json::Value;

use crate::protocol::{FieldKind, SettingField};

pub(super) const PREFIX: &str = "agents.defaults.";

/// A `#` line names a group. Any other is `key | kind, or its choices | label | help`, and perhaps `| JSON`: the
/// default, where the typed settings do not give it, or for the kind `json` an example. A key is under
/// `agents.defaults`, unless it starts with a dot.
const TEXT: &str = include_str!("../fields.txt");

/// With no values yet.
pub(super) fn fields() -> Vec<SettingField> {
    let (mut fields, mut group) = (Vec::new(), "");
    for line in TEXT.lines().filter(|line| !line.is_empty()) {
        let [key, kind, label, help, ref last @ ..] = *line.split(" | ").collect::<Vec<_>>() else {
            group = line.trim_start_matches("# ");
            continue;
        };
        let choices = if kind == "levels" { Thinking::NAMES.to_vec() } else { kind.split(' ').collect() };
        let kind = serde_json::from_value(kind.into()).unwrap_or(FieldKind::Choice);
        let (example, default) = if kind == FieldKind::Json { (last.first(), None) } else { (None, last.first()) };
        let usual = if kind == FieldKind::Switch { false.into() } else { Value::Null };
        fields.push(SettingField {
            key: key.strip_prefix('.').map_or_else(|| format!("{PREFIX}{key}"), str::to_owned),
            group: group.into(),
            label: label.into(),
            help: help.into(),
            kind,
            choices: choices.into_iter().filter(|_| kind == FieldKind::Choice).map(str::to_owned).collect(),
            value: Value::Null,
            default: default.and_then(|default| serde_json::from_str(default).ok()).unwrap_or(usual),
            example: example.map(|example| example.to_string()),
            effect: None,
        });
    }
    fields
}
