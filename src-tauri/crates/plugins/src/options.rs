//! A plugin's own settings, on their way from the file to the plugin.

use creel_config::{ApiKey, McpServer};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::Services;
use crate::catalogue::Manifest;

/// A value in a plugin's config that cannot be used.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct OptionFault {
    /// Names and list positions, from the config down.
    pub path: Vec<String>,
    pub problem: String,
}

impl OptionFault {
    pub fn in_words(&self, plugin_id: &str) -> String {
        let path: String = self.path.iter().flat_map(|step| [".", step]).collect();
        format!("plugins.entries.{plugin_id}.config{path} is not valid: {}.", self.problem)
    }
}

/// The host fills in defaults, so what has one need not be written.
fn excuse_defaults(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else { return };
    let properties = fields.get("properties").cloned().unwrap_or_default();
    if let Some(Value::Array(required)) = fields.get_mut("required") {
        required.retain(|name| properties[name.as_str().unwrap_or_default()].get("default").is_none());
    }
    fields.values_mut().for_each(excuse_defaults);
}

/// A schema that cannot be compiled refuses nothing.
pub fn check_options(manifest: &Manifest, options: Value) -> Result<Value, OptionFault> {
    let (mut schema, options) = (manifest.schema(), if options.is_null() { json!({}) } else { options });
    excuse_defaults(&mut schema);
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.set_default_draft(boon::Draft::V7);
    compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
    let compiled = compiler.add_resource("plugin:options", schema).ok();
    let Some(index) = compiled.and_then(|()| compiler.compile("plugin:options", &mut schemas).ok()) else {
        return Ok(options);
    };
    if let Err(error) = schemas.validate(&options, index) {
        let mut fault = &error;
        while let Some(cause) = fault.causes.first() {
            fault = cause;
        }
        let path = fault.instance_location.tokens.iter().map(|step| match step {
            boon::InstanceToken::Prop(name) => name.to_string(),
            boon::InstanceToken::Item(at) => at.to_string(),
        });
        // These two repeat the value, which could be a key.
        let problem = match &fault.kind {
            boon::ErrorKind::Pattern { want, .. } => format!("it must match {want}"),
            boon::ErrorKind::Format { want, .. } => format!("it must be a valid {want}"),
            kind => kind.to_string(),
        };
        return Err(OptionFault { path: path.collect(), problem });
    }
    Ok(options)
}

/// Within a longer text, a variable that is not set stays as it is: it may be the plugin's own placeholder.
pub(crate) fn filled(text: &str) -> String {
    let set = McpServer::variables_in(text).filter_map(|name| Some((name, std::env::var(name).ok()?)));
    set.fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${{{name}}}"), &value))
}

/// Puts in what `${NAME}` and references to the keychain stand for.
pub(crate) async fn reveal(value: &mut Value, services: &dyn Services) -> Result<(), String> {
    let is_reference = value.as_str().is_some_and(|text| text.starts_with("${") && text.ends_with('}'))
        || (value["source"].is_string() && value["id"].is_string());
    match (is_reference.then(|| ApiKey::from(value.clone())), &mut *value) {
        (Some(key @ (ApiKey::Variable(_) | ApiKey::Keychain(_))), _) => *value = services.reveal(key).await?.into(),
        (_, Value::String(text)) => *text = filled(text),
        (_, Value::Object(fields)) => {
            for field in fields.values_mut() {
                Box::pin(reveal(field, services)).await?;
            }
        }
        (_, Value::Array(items)) => {
            for item in items {
                Box::pin(reveal(item, services)).await?;
            }
        }
        _ => {}
    }
    Ok(())
}
