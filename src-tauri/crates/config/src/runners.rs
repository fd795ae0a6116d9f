//! Which runner carries out a model's turns, and how its program is started.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::ConfigError;
use crate::model::{ModelEntry, Provider};
use crate::secrets::ApiKey;
use crate::settings::Settings;

const CODEX_PREFIXES: [&str; 2] = ["codex", "codex-cli"];
const OPENAI_PREFIXES: [&str; 2] = ["openai", "openai-codex"];
const OPENAI_ADDRESSES: [&str; 2] = ["https://api.openai.com/", "https://chatgpt.com/"];
const PRESETS: [&str; 2] = ["claude-cli", "google-gemini-cli"];

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Runtime {
    #[default]
    Embedded,
    Codex,
    /// The id of a CLI back end, which the settings may fail to describe.
    Cli(String),
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AppServer {
    pub transport: Option<String>,
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub env: BTreeMap<String, ApiKey>,
    pub clear_env: Vec<String>,
    pub home_scope: HomeScope,
    pub request_timeout_ms: Option<u64>,
    pub mode: Option<CodexMode>,
    pub approval_policy: Option<String>,
    pub approvals_reviewer: Option<String>,
    pub sandbox: Option<String>,
    pub service_tier: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HomeScope {
    #[default]
    User,
    Agent,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CodexMode {
    Yolo,
    Guardian,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CliBackend {
    pub command: String,
    pub args: Vec<String>,
    pub resume_args: Option<Vec<String>>,
    pub env: BTreeMap<String, ApiKey>,
    pub clear_env: Vec<String>,
    pub input: CliInput,
    pub max_prompt_arg_chars: Option<usize>,
    pub output: CliOutput,
    pub resume_output: Option<CliOutput>,
    pub model_arg: Option<String>,
    pub model_aliases: BTreeMap<String, String>,
    pub session_arg: Option<String>,
    pub session_args: Vec<String>,
    pub session_mode: SessionMode,
    pub session_id_fields: Option<Vec<String>>,
    pub system_prompt_arg: Option<String>,
    pub system_prompt_file_arg: Option<String>,
    pub system_prompt_file_config_arg: Option<String>,
    pub system_prompt_file_config_key: Option<String>,
    pub system_prompt_when: SystemPromptWhen,
    pub image_arg: Option<String>,
    pub image_mode: ImageMode,
    pub serialize: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CliInput {
    #[default]
    Arg,
    Stdin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CliOutput {
    #[default]
    Json,
    Jsonl,
    Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SessionMode {
    #[default]
    Always,
    Existing,
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SystemPromptWhen {
    #[default]
    First,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageMode {
    #[default]
    Repeat,
    List,
}

/// Neither is given leave to use its own tools unasked.
fn preset(id: &str) -> Option<Value> {
    let stream = ["--output-format", "stream-json"];
    let with = |args: &[&'static str], more: &[&'static str]| [&stream, args, more].concat();
    let claude = ["-p", "--include-partial-messages", "--verbose", "--setting-sources", "user"];
    match PRESETS.iter().position(|known| *known == id)? {
        0 => Some(json!({
            "command": "claude",
            "args": with(&claude, &[]),
            "resumeArgs": with(&claude, &["--resume", "{sessionId}"]),
            "input": "stdin",
            "output": "jsonl",
            "modelArg": "--model",
            "sessionArgs": ["--session-id", "{sessionId}"],
            "systemPromptFileArg": "--append-system-prompt-file",
            "systemPromptWhen": "always",
        })),
        _ => Some(json!({
            "command": "gemini",
            "args": with(&["--skip-trust"], &[]),
            "resumeArgs": with(&["--skip-trust"], &["--resume", "{sessionId}"]),
            "env": {"GEMINI_API_KEY": "${GEMINI_API_KEY}"},
            "input": "stdin",
            "output": "jsonl",
            "modelArg": "--model",
            "sessionMode": "existing",
        })),
    }
}

/// These keys are read only when a runner is used, so that a fault in them stops nothing else.
fn typed<T: DeserializeOwned>(path: &str, value: Value) -> Result<T, ConfigError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        // What serde quotes of a wrong value may be a key.
        let cause = error.inner().to_string();
        let expected = cause.rsplit_once("expected ").map_or("something else", |(_, expected)| expected);
        ConfigError::Runner(format!("The setting {path}.{} is wrong: expected {expected}.", error.path()))
    })
}

/// Whether requests to this address go to OpenAI, as Codex's own do.
pub fn is_openai_address(base_url: &str) -> bool {
    base_url.is_empty() || OPENAI_ADDRESSES.iter().any(|address| format!("{base_url}/").starts_with(address))
}

impl Settings {
    fn codex_entry(&self) -> (Option<bool>, &Value) {
        self.plugins.entries.get("codex").map_or((None, &Value::Null), |entry| (entry.enabled, &entry.config))
    }

    fn forbids_codex(&self) -> bool {
        self.codex_entry().0 == Some(false) || !self.plugins.enabled || self.plugins.deny.iter().any(|id| id == "codex")
    }

    pub fn app_server(&self) -> Result<AppServer, ConfigError> {
        let refuse = |why: &str| Err(ConfigError::Runner(why.into()));
        if self.forbids_codex() {
            return refuse(
                "Codex is turned off by plugins.enabled, plugins.deny or plugins.entries.codex.enabled. Turn it on there, or choose another model.",
            );
        }
        let written = self.codex_entry().1["appServer"].clone();
        let server = typed::<Option<AppServer>>("plugins.entries.codex.config.appServer", written)?.unwrap_or_default();
        match server.transport.as_deref() {
            None | Some("stdio") => Ok(server),
            Some(_) => refuse(
                "Creel only reaches a Codex that it starts on this machine. Remove plugins.entries.codex.config.appServer.transport, or set it to stdio.",
            ),
        }
    }

    pub fn cli_backend(&self, id: &str) -> Result<CliBackend, ConfigError> {
        let path = format!("agents.defaults.cliBackends.{id}");
        let written = self.agents.defaults.cli_backends.get(id);
        let layers = preset(id).into_iter().chain(written.cloned());
        let fields = layers.flat_map(|layer| layer.as_object().cloned().unwrap_or_default());
        let backend: CliBackend = typed(&path, fields.collect())?;
        let unknown = || {
            ConfigError::Runner(format!(
                "Creel has no runner {id}. Give its program in {path}.command, or set agentRuntime.id to openclaw or codex."
            ))
        };
        Some(backend).filter(|backend| !backend.command.trim().is_empty()).ok_or_else(unknown)
    }

    /// The most exact policy wins. Without one, a prefix such as `codex/` counts only if the settings
    /// use it, so that neither a chat nor a model can start a program that the owner has not named.
    pub(crate) fn runtime(&self, agent: &str, name: &str, provider: &Provider, entry: &ModelEntry) -> Runtime {
        let own = self.agents.get(agent).map(|agent| &agent.models);
        let written = |model: &str| {
            let key = format!("{name}/{model}");
            own.into_iter()
                .chain([&self.agents.defaults.models])
                .filter_map(move |models| Some(&models.get(&key)?["agentRuntime"]))
        };
        let mut policies =
            written(&entry.id).chain([&entry.agent_runtime]).chain(written("*")).chain([&provider.agent_runtime]);
        match policies.find_map(|policy| policy["id"].as_str()).map(str::trim) {
            Some("openclaw" | "pi" | "embedded") => return Runtime::Embedded,
            Some("codex" | "codex-cli" | "codex-app-server") => return Runtime::Codex,
            None | Some("" | "auto" | "default") => {}
            Some(backend) => return Runtime::Cli(backend.into()),
        }
        let is_plugin_on = self.codex_entry().0 == Some(true)
            && !self.forbids_codex()
            && (self.plugins.allow.is_empty() || self.plugins.allow.iter().any(|id| id == "codex"));
        let is_named = || self.model_names().any(|known| known.split('/').next() == Some(name));
        let is_openai = is_openai_address(provider.base_url.trim())
            && provider.headers.is_empty()
            && entry.api.as_ref().or(provider.api.as_ref()).is_none_or(|api| api.ends_with("responses"));
        if self.agents.defaults.cli_backends.contains_key(name) || (PRESETS.contains(&name) && is_named()) {
            Runtime::Cli(name.into())
        } else if is_openai
            && ((CODEX_PREFIXES.contains(&name) && (is_plugin_on || is_named()))
                || (OPENAI_PREFIXES.contains(&name) && is_plugin_on))
        {
            Runtime::Codex
        } else {
            Runtime::Embedded
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runtime(settings: &str, model: &str) -> Option<Runtime> {
        json5::from_str::<Settings>(settings).unwrap().model_named_for("work", model).ok().map(|model| model.runtime)
    }

    #[test]
    fn the_most_exact_policy_wins() {
        let settings = "{models: {providers: {
            p: {baseUrl: 'http://p', agentRuntime: {id: 'codex'}},
            q: {baseUrl: 'http://q', agentRuntime: {id: 'codex'}, models: [{id: 'listed', agentRuntime: {id: 'b'}}]}}},
          agents: {defaults: {models: {'q/*': {agentRuntime: {id: 'pi'}}, 'q/own': {agentRuntime: {id: 'codex'}}}},
            entries: {work: {models: {'q/own': {agentRuntime: {id: 'a'}}}}}}}";
        assert_eq!(runtime(settings, "p/any"), Some(Runtime::Codex));
        assert_eq!(runtime(settings, "q/any"), Some(Runtime::Embedded));
        assert_eq!(runtime(settings, "q/listed"), Some(Runtime::Cli("b".into())));
        assert_eq!(runtime(settings, "q/own"), Some(Runtime::Cli("a".into())));
    }

    #[test]
    fn a_program_runs_only_if_the_settings_choose_it() {
        assert_eq!([runtime("{}", "codex/m"), runtime("{}", "claude-cli/m")], [None, None]);
        assert_eq!(runtime("{agents: {defaults: {model: 'codex/a'}}}", "codex/b"), Some(Runtime::Codex));
        let openai = |provider: &str, more: &str| {
            runtime(&format!("{{models: {{providers: {{openai: {{apiKey: 'k', {provider}}}}}}}, {more}}}"), "openai/m")
        };
        let on = "plugins: {entries: {codex: {enabled: true}}}";
        assert_eq!(openai("", on), Some(Runtime::Codex));
        assert_eq!(openai("baseUrl: 'https://api.openai.com.example/v1'", on), Some(Runtime::Embedded));
        assert_eq!(openai("", "agents: {defaults: {agentRuntime: {id: 'codex'}}}"), Some(Runtime::Embedded));
    }
}
