use creel_gateway::protocol::{SetParams, SettingField};
use creel_gateway::{Connection, Empty, methods};
use serde_json::Value;

use super::Result;
use crate::args::ConfigAction;
use crate::output::{Output, table};

pub async fn run(door: &Connection, action: Option<ConfigAction>, output: Output) -> Result {
    let change = action.map(|action| match action {
        ConfigAction::Set { key, value } => {
            SetParams { key, value: serde_json::from_str(&value).unwrap_or(value.into()) }
        }
        ConfigAction::Unset { key } => SetParams { key, value: Value::Null },
    });
    let mut form = match change.clone() {
        Some(change) => door.call::<methods::SettingsSet>(change).await?,
        None => door.call::<methods::SettingsFields>(Empty {}).await?,
    };
    form.fields.retain(|field| change.as_ref().is_none_or(|change| field.key.ends_with(&change.key)));
    let line =
        |field: &SettingField| [field.key.clone(), field.value.to_string(), field.effect.clone().unwrap_or_default()];
    output.result(&form, |form| table(&form.fields.iter().map(line).collect::<Vec<_>>()));
    Ok(())
}
