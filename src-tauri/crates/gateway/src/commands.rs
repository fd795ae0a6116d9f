//! Slash commands. The gateway answers them itself, so they work from every client and with no model.

use creel_agent::Chat;
use creel_config::{Settings, Thinking};
use creel_context::Budget;
use creel_models::Window;
use creel_session::Entry;
use creel_session::text::grouped;
use creel_store::Row;
use serde_json::Value;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::{PatchParams, SessionRow};
use crate::rows::RowViews;

/// Name, arguments and purpose.
pub(crate) const COMMANDS: [[&str; 3]; 5] = [
    ["status", "", "Show the model and how full the context is"],
    ["compact", "[instructions]", "Replace the context with a summary"],
    ["model", "[provider/model | default]", "Show or change this chat's model"],
    ["think", "[off | minimal | low | medium | high | xhigh]", "Show or change how much the model reasons"],
    ["verbose", "[on | off]", "Announce automatic compactions"],
];

pub(crate) struct Command {
    name: &'static str,
    argument: String,
}

impl Command {
    /// Any other text that starts with a slash, such as a path, is a message.
    pub fn parse(message: &str) -> Option<Self> {
        let rest = message.trim().strip_prefix('/')?;
        let (word, argument) = rest.split_once(|c: char| c.is_whitespace() || c == ':').unwrap_or((rest, ""));
        let [name, ..] = COMMANDS.into_iter().find(|[name, ..]| word.eq_ignore_ascii_case(name))?;
        Some(Self { name, argument: argument.trim().into() })
    }

    /// Returns the reply.
    pub async fn run(self, gateway: &Gateway, chat: &Chat<'_>, row: Row) -> Result<String> {
        let view = RowViews::new(gateway).view(row);
        let (argument, mut patch) =
            (Some(self.argument).filter(|argument| !argument.is_empty()), PatchParams::default());
        match self.name {
            "status" => return Ok(status(&view, chat.settings)),
            "compact" => return compact(chat, &view, argument.as_deref()).await,
            "model" if argument.is_none() => return Ok(models(&view, chat.settings)),
            "model" => patch.model = argument,
            "think" => patch.thinking_level = argument,
            _ => patch.verbose_level = argument,
        }
        let fields = match entry_fields(&patch, chat.settings) {
            Ok(fields) => fields,
            Err(refusal) => return Ok(refusal.message),
        };
        let view = RowViews::new(gateway).view(chat.update_entry(|entry| apply(entry, fields)).await?);
        Ok(match self.name {
            "model" => format!("This chat now uses {}.", model_name(&view)),
            "think" => format!("Thinking is {}.", view.thinking_level),
            _ => format!("Verbose is {}.", view.verbose_level),
        })
    }
}

pub(crate) type EntryFields = Vec<(&'static str, Value)>;

/// Checks a change to a chat's own settings. `default` takes one back to the agent's.
pub(crate) fn entry_fields(patch: &PatchParams, settings: &Settings) -> Result<EntryFields> {
    let own = |value: &str| Some(value.trim().to_owned()).filter(|value| !value.eq_ignore_ascii_case("default"));
    let mut fields = Vec::new();
    if let Some(name) = &patch.model {
        let model = own(name).map(|name| settings.model_named(&name)).transpose().map_err(ApiError::invalid)?;
        let (provider, id) = model.map(|model| (model.provider, model.id)).unzip();
        fields.extend([("providerOverride", provider.into()), ("modelOverride", id.into())]);
    }
    if let Some(level) = &patch.thinking_level {
        let unknown = || ApiError::invalid(format!("The thinking level is one of: {}.", Thinking::NAMES.join(", ")));
        let level = own(level).map(|level| Thinking::parse(&level).ok_or_else(unknown)).transpose()?;
        fields.push(("thinkingLevel", level.map(Thinking::name).into()));
    }
    if let Some(level) = &patch.verbose_level {
        let level = own(&level.to_lowercase());
        if level.as_deref().is_some_and(|level| !matches!(level, "on" | "off" | "full")) {
            return Err(ApiError::invalid("Verbose is either on or off."));
        }
        fields.push(("verboseLevel", level.into()));
    }
    Ok(fields)
}

pub(crate) fn apply(entry: &mut Entry, fields: EntryFields) {
    for (name, value) in fields {
        if value.is_null() { drop(entry.0.shift_remove(name)) } else { entry.set(name, value) }
    }
}

pub(crate) fn window_of(view: &SessionRow) -> Window {
    Window { tokens: view.context_tokens, known: view.context_tokens_known }
}

pub(crate) fn nothing_to_compact(keep_recent: bool) -> &'static str {
    match keep_recent {
        true => "There is nothing to summarise: the messages since the last summary all count as recent.",
        false => "There is nothing to summarise: no message has come since the last summary.",
    }
}

fn model_name(view: &SessionRow) -> String {
    view.model_provider
        .as_ref()
        .zip(view.model.as_ref())
        .map_or("no model".into(), |(provider, id)| format!("{provider}/{id}"))
}

fn status(view: &SessionRow, settings: &Settings) -> String {
    let compaction = &settings.agents.defaults.compaction;
    let used = format!("{}{}", if view.total_tokens_fresh { "" } else { "about " }, grouped(view.total_tokens));
    let when = match compaction.enabled {
        true => format!("compacts at {}", grouped(Budget::new(compaction, window_of(view)).threshold())),
        false => "automatic compaction is off".into(),
    };
    let lines = [
        format!("Model: {}", model_name(view)),
        format!("Context: {used} of {} tokens ({}%); {when}", grouped(view.context_tokens), view.percent_used()),
        format!("Used in all replies so far: {} tokens", grouped(view.lifetime_tokens.unwrap_or(0))),
        format!("Compactions: {}", view.compaction_count),
        format!("Thinking: {}; verbose: {}", view.thinking_level, view.verbose_level),
        format!("Session: `{}`", view.key),
    ];
    lines.map(|line| format!("- {line}")).join("\n")
}

fn models(view: &SessionRow, settings: &Settings) -> String {
    let providers = settings.models.providers.iter();
    let known: String = providers
        .flat_map(|(name, provider)| provider.models.iter().map(move |model| format!("\n- `{name}/{}`", model.id)))
        .collect();
    format!("This chat uses {}. `/model provider/model` changes that.\n{known}", model_name(view))
}

async fn compact(chat: &Chat<'_>, view: &SessionRow, instructions: Option<&str>) -> Result<String> {
    let keep_recent = chat.settings.agents.defaults.compaction.keep_recent_tokens.is_some();
    let Some(result) = chat.compact(keep_recent, instructions, window_of(view)).await? else {
        return Ok(nothing_to_compact(keep_recent).into());
    };
    let how =
        result.without_model.map(|why| format!(" The checkpoint was made without a model. {why}")).unwrap_or_default();
    Ok(format!(
        "Compacted from {} to about {} tokens.{how}",
        grouped(result.tokens_before),
        grouped(result.tokens_after)
    ))
}
