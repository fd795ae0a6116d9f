//! Which models a chat runs on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::ConfigError;
use crate::runners::Runtime;
use crate::secrets::ApiKey;
use crate::settings::Settings;

/// Providers that need no entry when their key is in the environment: name, address, API, variable.
const BUILT_IN: [[&str; 4]; 4] = [
    ["anthropic", "https://api.anthropic.com", "anthropic-messages", "ANTHROPIC_API_KEY"],
    ["google", "https://generativelanguage.googleapis.com/v1beta", "google-generative-ai", "GEMINI_API_KEY"],
    ["openai", "https://api.openai.com/v1", "openai-responses", "OPENAI_API_KEY"],
    ["openrouter", "https://openrouter.ai/api/v1", "openai-completions", "OPENROUTER_API_KEY"],
];

/// `"provider/model"`, alone or as `primary`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = r#"expected "provider/model" or { primary: "provider/model", fallbacks: [] }"#)]
pub enum ModelChoice {
    Name(String),
    Chain { primary: Option<String>, fallbacks: Option<Vec<String>> },
}

impl ModelChoice {
    pub fn primary(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::Chain { primary, .. } => primary.as_deref(),
        }
    }

    pub fn fallbacks(&self) -> Option<&[String]> {
        if let Self::Chain { fallbacks, .. } = self { fallbacks.as_deref() } else { None }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Thinking {
    #[default]
    Off,
    Minimal,
    Low,
    #[serde(alias = "adaptive", alias = "on")]
    Medium,
    High,
    #[serde(alias = "max", alias = "ultra")]
    Xhigh,
}

impl Thinking {
    pub const NAMES: [&str; 6] = ["off", "minimal", "low", "medium", "high", "xhigh"];

    pub fn parse(name: &str) -> Option<Self> {
        serde_json::from_value(name.trim().to_lowercase().into()).ok()
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Provider {
    pub base_url: String,
    pub api: Option<String>,
    pub api_key: Option<ApiKey>,
    pub headers: BTreeMap<String, ApiKey>,
    pub models: Vec<ModelEntry>,
    pub agent_runtime: serde_json::Value,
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
    pub agent_runtime: serde_json::Value,
    /// Only for show, so an odd value is no reason to refuse the settings.
    cost: serde_json::Value,
}

/// More keys for one provider, tried in turn when one is refused or used up.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Auth {
    pub profiles: BTreeMap<String, AuthProfile>,
    /// By provider: the ids of its profiles.
    order: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AuthProfile {
    pub provider: String,
    pub api_key: Option<ApiKey>,
}

/// All that the settings say about one model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelConfig {
    pub provider: String,
    pub id: String,
    pub api: Option<String>,
    pub base_url: String,
    /// In the order in which they are tried.
    pub keys: Vec<ApiKey>,
    pub headers: BTreeMap<String, ApiKey>,
    pub context_window: Option<u64>,
    /// A limit that the user put below the window.
    pub context_cap: Option<u64>,
    pub max_output: Option<u64>,
    pub takes_images: bool,
    pub runtime: Runtime,
}

impl ModelConfig {
    pub fn name(&self) -> String {
        format!("{}/{}", self.provider, self.id)
    }
}

impl Settings {
    fn choices(&self, agent: &str) -> impl Iterator<Item = &ModelChoice> {
        self.agents.get(agent).and_then(|agent| agent.model.as_ref()).into_iter().chain(&self.agents.defaults.model)
    }

    /// The agent's own model, else the default one.
    pub fn model_of_agent(&self, agent: &str) -> Result<ModelConfig, ConfigError> {
        self.model_named_for(agent, self.choices(agent).find_map(ModelChoice::primary).ok_or(ConfigError::NoModel)?)
    }

    /// Those that are not set up are passed over.
    pub fn fallbacks_of_agent(&self, agent: &str) -> Vec<ModelConfig> {
        let names = self.choices(agent).find_map(ModelChoice::fallbacks).unwrap_or_default();
        names.iter().filter_map(|name| self.model_named_for(agent, name).ok()).collect()
    }

    /// Every model that is chosen somewhere under `agents`.
    pub(crate) fn model_names(&self) -> impl Iterator<Item = &str> {
        let defaults = &self.agents.defaults;
        let places = self.agents.all().map(|(_, agent)| (&agent.model, &agent.models));
        places.chain([(&defaults.model, &defaults.models)]).flat_map(|(choice, models)| {
            let fallbacks = choice.iter().filter_map(ModelChoice::fallbacks).flatten();
            choice.iter().filter_map(ModelChoice::primary).chain(fallbacks.chain(models.keys()).map(String::as_str))
        })
    }

    /// Those that providers list, and then those that are only chosen.
    pub fn known_models(&self, agent: &str) -> Vec<ModelConfig> {
        let listed = self.models.providers.iter().flat_map(|(name, provider)| {
            provider.models.iter().filter_map(|entry| self.model_for(agent, Some(name), &entry.id))
        });
        let chosen = self.model_names().filter(|name| !name.ends_with('*'));
        let mut seen = std::collections::HashSet::new();
        let all = listed.chain(chosen.filter_map(|name| self.model_named_for(agent, name).ok()));
        all.filter(|model| seen.insert(model.name())).collect()
    }

    /// `provider/model`, or a model that some provider lists.
    pub fn model_named(&self, name: &str) -> Result<ModelConfig, ConfigError> {
        self.model_named_for(self.agents.default_id(), name)
    }

    /// An agent can have a runner of its own for a model.
    pub fn model_named_for(&self, agent: &str, name: &str) -> Result<ModelConfig, ConfigError> {
        let name = name.trim();
        let qualified = name
            .split_once('/')
            .filter(|(_, id)| !id.is_empty())
            .and_then(|(provider, id)| self.model_for(agent, Some(provider), id));
        qualified.or_else(|| self.model_for(agent, None, name)).ok_or_else(|| ConfigError::UnknownProvider(name.into()))
    }

    /// With no provider, the first one that lists the model.
    pub fn model(&self, provider: Option<&str>, id: &str) -> Option<ModelConfig> {
        self.model_for(self.agents.default_id(), provider, id)
    }

    pub fn model_for(&self, agent: &str, provider: Option<&str>, id: &str) -> Option<ModelConfig> {
        let listed = self.models.providers.iter().find(|(name, known)| match provider {
            Some(wanted) => name.eq_ignore_ascii_case(wanted),
            None => known.models.iter().any(|entry| entry.id == id),
        });
        let name = listed.map(|(name, _)| name.as_str()).or(provider)?;
        let unlisted = Provider::default();
        let found = listed.map_or(&unlisted, |(_, found)| found);
        let entry = found.models.iter().find(|entry| entry.id == id).cloned();
        let entry = entry.unwrap_or_else(|| ModelEntry { id: id.into(), ..Default::default() });
        let caps = [entry.context_tokens, self.agents.defaults.context_tokens];
        let mut config = ModelConfig {
            runtime: self.runtime(agent, name, found, &entry),
            provider: name.into(),
            id: id.into(),
            api: entry.api.or_else(|| found.api.clone()),
            base_url: found.base_url.trim().into(),
            keys: self.keys_of(name, found),
            headers: found.headers.clone(),
            context_window: entry.context_window.filter(|&window| window > 0),
            context_cap: caps.into_iter().flatten().filter(|&cap| cap > 0).min(),
            max_output: entry.max_tokens.filter(|&tokens| tokens > 0),
            // Where the settings do not say, the server's refusal does.
            takes_images: entry.input.is_empty() || entry.input.iter().any(|kind| kind == "image"),
        };
        // Another runner has a sign-in of its own.
        let is_embedded = config.runtime == Runtime::Embedded;
        if config.base_url.is_empty() {
            let Some([_, address, api, variable]) =
                BUILT_IN.into_iter().find(|[known, ..]| name.eq_ignore_ascii_case(known))
            else {
                return (!is_embedded).then_some(config);
            };
            if config.keys.is_empty() && std::env::var_os(variable).is_some() {
                config.keys.push(ApiKey::Variable(variable.into()));
            }
            if config.keys.is_empty() && is_embedded {
                return None;
            }
            config.base_url = address.into();
            config.api.get_or_insert(api.into());
        }
        Some(config)
    }

    /// In dollars, for so many tokens of input, output, cache reads and cache writes, if the model has prices.
    pub fn cost(&self, provider: &str, id: &str, tokens: [u64; 4]) -> Option<f64> {
        let prices =
            self.models.providers.get(provider)?.models.iter().find(|entry| entry.id == id)?.cost.as_object()?;
        let price = |kind| prices.get(kind).and_then(|price| price.as_f64()).unwrap_or(0.0);
        let kinds = ["input", "output", "cacheRead", "cacheWrite"].into_iter().zip(tokens);
        Some(kinds.map(|(kind, tokens)| price(kind) * tokens as f64).sum::<f64>() / 1e6)
    }

    /// The environment variables from which any key may come.
    pub fn key_variables(&self) -> Vec<&str> {
        let of_providers = self
            .models
            .providers
            .values()
            .flat_map(|provider| provider.api_key.iter().chain(provider.headers.values()));
        let keys = of_providers
            .chain(self.auth.profiles.values().flat_map(|profile| &profile.api_key))
            .chain(self.channels.values().flat_map(|channel| &channel.reply_token))
            .chain(&self.hooks.token)
            .chain(&self.gateway.auth.token);
        let named = keys.filter_map(|key| if let ApiKey::Variable(name) = key { Some(name.as_str()) } else { None });
        named
            .chain(self.mcp.key_variables())
            .chain(self.plugins.key_variables())
            .chain(BUILT_IN.map(|[.., variable]| variable))
            .chain(["CREEL_GATEWAY_TOKEN", "CREEL_REMOTE_TOKEN"])
            .collect()
    }

    /// With an order, its profiles come first. Without, the provider's own key does.
    fn keys_of(&self, name: &str, provider: &Provider) -> Vec<ApiKey> {
        let key_of =
            |profile: &AuthProfile| profile.api_key.clone().filter(|_| profile.provider.eq_ignore_ascii_case(name));
        match self.auth.order.get(name) {
            Some(order) => order
                .iter()
                .filter_map(|id| key_of(self.auth.profiles.get(id)?))
                .chain(provider.api_key.clone())
                .collect(),
            None => {
                provider.api_key.clone().into_iter().chain(self.auth.profiles.values().filter_map(key_of)).collect()
            }
        }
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

    #[test]
    fn a_profile_is_only_used_for_its_own_provider() {
        let settings: Settings = json5::from_str(
            "{models: {providers: {p: {baseUrl: 'http://p', apiKey: 'own'}}},
              auth: {profiles: {a: {provider: 'p', apiKey: 'a'}, b: {provider: 'q', apiKey: 'b'}}, order: {p: ['b', 'a']}}}",
        )
        .unwrap();
        assert_eq!(settings.model_named("p/m").unwrap().keys, [ApiKey::typed("a"), ApiKey::typed("own")]);
    }
}
