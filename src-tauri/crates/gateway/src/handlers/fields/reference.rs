//! Writes `docs/settings-reference.md`.

use creel_config::Settings;
use serde_json::{Value, json};

use crate::protocol::{FieldKind, SettingField};

const HEAD: &str = "# Settings reference

<!-- Generated from fields.txt and the typed settings. To update: UPDATE_GENERATED=1 cargo test -p creel-gateway -->

Every key that Creel reads from `creel.json`. [Settings](settings.md) says how to change them.
";

/// Markdown would take these for formatting.
fn plain(text: &str) -> String {
    text.chars().flat_map(|c| "*<$|".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn row(SettingField { key, kind, choices, default, label, help, example, .. }: &SettingField) -> String {
    let takes = match kind {
        FieldKind::Switch => "`true`, `false`".into(),
        FieldKind::Number => "number".into(),
        FieldKind::Text => "text".into(),
        FieldKind::Size => "size".into(),
        FieldKind::List => "list of texts".into(),
        FieldKind::Secret => "[key](settings.md#keys)".into(),
        FieldKind::Json => "JSON".into(),
        FieldKind::Choice => format!("`{}`", choices.join("`, `")),
    };
    let default = if default.is_null() || *default == json!([]) { String::new() } else { format!("`{default}`") };
    let example = example.as_ref().map(|example| format!(" For example `{example}`")).unwrap_or_default();
    format!("| `{key}` | {takes} | {default} | **{}.** {}{example} |\n", plain(label), plain(help))
}

#[test]
fn the_settings_reference_is_current() {
    let mut text = HEAD.to_owned();
    for group in super::fields_of(&Settings::default(), &Value::Null, None).chunk_by(|a, b| a.group == b.group) {
        text += &format!("\n## {}\n\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n", group[0].group);
        text.extend(group.iter().map(row));
    }
    crate::table::assert_generated("docs/settings-reference.md", &text);
}
