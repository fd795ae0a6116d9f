//! Which model a chat runs on.

use serde::Deserialize;

use crate::error::ConfigError;
use crate::secrets::ApiKey;
use crate::settings::Settings;

/// `"provider/model"`, alone or as `primary`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = r#"expected "provider/model" or { primary: "provider/model" }"#)]
pub enum ModelChoice {
    Name(String),
    Chain { primary: Option<String> },
}

impl ModelChoice {
    fn primary(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::Chain { primary } => primary.as_deref(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Provider {
    pub base_url: String,
    pub api: Option<String>,
    pub api_key: Option<ApiKey>,
    pub models: Vec<ModelEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelEntry {
    pub id: String,
    pub name: Option<String>,
    pub api: Option<String>,
    pub input: Vec<String>,
    pub context_window: Option<u64>,
    pub context_tokens: Option<u64>,
    pub max_tokens: Option<u64>,
}

/// All that the settings say about one model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelConfig {
    pub provider: String,
    pub id: String,
    pub api: Option<String>,
    pub base_url: String,
    pub api_key: Option<ApiKey>,
    pub context_window: Option<u64>,
    /// A limit that the user put below the window.
    pub context_cap: Option<u64>,
    pub max_output: Option<u64>,
    pub takes_images: bool,
}

impl Settings {
    /// The agent's own model, else the default one.
    pub fn model_of_agent(&self, agent: &str) -> Result<ModelConfig, ConfigError> {
        let own = self.agents.get(agent).and_then(|agent| agent.model.as_ref()?.primary());
        let name = own.or_else(|| self.agents.defaults.model.as_ref()?.primary()).ok_or(ConfigError::NoModel)?.trim();
        let qualified = name.split_once('/').and_then(|(provider, id)| self.model(Some(provider), id));
        qualified.or_else(|| self.model(None, name)).ok_or_else(|| ConfigError::UnknownProvider(name.into()))
    }

    /// With no provider, the first one that lists the model.
    pub fn model(&self, provider: Option<&str>, id: &str) -> Option<ModelConfig> {
        let entry_in = |provider: &Provider| provider.models.iter().find(|entry| entry.id == id).cloned();
        let mut providers = self.models.providers.iter().filter(|(_, known)| !known.base_url.trim().is_empty());
        let (name, found) = providers.find(|(name, known)| match provider {
            Some(wanted) => name.eq_ignore_ascii_case(wanted),
            None => entry_in(known).is_some(),
        })?;
        let entry = entry_in(found).unwrap_or_default();
        let caps = [entry.context_tokens, self.agents.defaults.context_tokens];
        Some(ModelConfig {
            provider: name.clone(),
            id: id.into(),
            api: entry.api.or_else(|| found.api.clone()),
            base_url: found.base_url.clone(),
            api_key: found.api_key.clone(),
            context_window: entry.context_window.filter(|&window| window > 0),
            context_cap: caps.into_iter().flatten().filter(|&cap| cap > 0).min(),
            max_output: entry.max_tokens.filter(|&tokens| tokens > 0),
            takes_images: entry.input.iter().any(|kind| kind == "image"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_has_its_own_model_in_either_shape() {
        for agents in ["list: [{id: 'work', model: 'r/org/big'}]", "entries: {work: {model: {primary: 'r/org/big'}}}"] {
            let settings: Settings = json5::from_str(&format!(
                "{{agents: {{defaults: {{model: 'small'}}, {agents}}},
                  models: {{providers: {{r: {{baseUrl: 'http://r', models: [{{id: 'small', contextWindow: 8192}}]}}}}}}}}"
            ))
            .unwrap();
            assert_eq!(settings.model_of_agent("work").unwrap().id, "org/big");
            assert_eq!(settings.model_of_agent("other").unwrap().context_window, Some(8192));
            assert_eq!(settings.agents.default_id(), "work");
        }
        assert_eq!(Settings::default().model_of_agent("main"), Err(ConfigError::NoModel));
    }
}
