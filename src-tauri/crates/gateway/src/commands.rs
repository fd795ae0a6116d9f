//! Slash commands. The gateway answers them itself, so they work from every client and with no model.

use creel_agent::{AgentError, Chat, Compaction};
use creel_config::Settings;
use creel_context::Budget;
use creel_models::Window;
use creel_session::text::grouped;
use creel_store::Row;

use crate::chat_settings::{apply, entry_fields};
use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::{EngineState, PatchParams, SessionRow};
use crate::rows::RowViews;

/// Name, arguments and purpose.
pub(crate) const COMMANDS: [[&str; 3]; 10] = [
    ["status", "", "Show the model and how full the context is"],
    ["compact", "[instructions]", "Replace the context with a summary"],
    ["new", "[message]", "Start a new session; this one stays among the earlier ones"],
    ["reset", "[message]", "The same as /new"],
    ["model", "[provider/model | default]", "Show or change this chat's model"],
    ["think", "[off | minimal | low | medium | high | xhigh]", "Show or change how much the model reasons"],
    ["verbose", "[on | off]", "Announce automatic compactions"],
    ["reasoning", "[off | on | stream]", "Hide the model's reasoning, or send it to the channel too"],
    ["elevated", "[off | ask | full]", "Take the shell away, or run commands without asking"],
    ["send", "[allow | deny]", "Whether replies go out to the channel"],
];

/// Which commands a sender may give.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rights {
    All,
    /// Those that touch only a session of their own.
    OwnChat,
    None,
}

pub(crate) enum Command {
    Named(&'static str, String),
    OfPlugin(String, String),
    /// The reset that it asked for has been made.
    Renewed,
    Refused,
}

/// The name and the argument. Telegram adds the bot's name after an `@`.
pub(crate) fn split_word(message: &str) -> Option<(&str, &str)> {
    let rest = message.trim().strip_prefix('/')?;
    let (word, argument) = rest.split_once(|c: char| c.is_whitespace() || c == ':').unwrap_or((rest, ""));
    Some((word.split('@').next().unwrap_or(word), argument.trim()))
}

fn split(message: &str) -> Option<(&'static str, &str)> {
    let (word, argument) = split_word(message)?;
    COMMANDS.into_iter().find(|[name, ..]| word.eq_ignore_ascii_case(name)).map(|[name, ..]| (name, argument))
}

pub(crate) fn needs_admin(message: &str) -> bool {
    split(message).is_some_and(|(name, _)| name == "elevated")
}

/// If the message asks for a reset: the reason, and the rest of the message.
pub(crate) fn reset_trigger<'a>(message: &'a str, more: &[String]) -> Option<(&'static str, &'a str)> {
    let after = |trigger: &str| {
        let (start, rest) = message.trim().split_at_checked(trigger.len()).filter(|_| !trigger.is_empty())?;
        let ends_word = rest.chars().next().is_none_or(char::is_whitespace);
        (ends_word && start.to_lowercase() == trigger.to_lowercase()).then(|| ("reset", rest.trim()))
    };
    split(message)
        .filter(|(name, _)| matches!(*name, "new" | "reset"))
        .or_else(|| more.iter().find_map(|trigger| after(trigger.trim())))
}

impl Command {
    /// Any other text that starts with a slash, such as a path, is a message.
    pub fn parse(message: &str, rights: Rights) -> Option<Self> {
        let (name, argument) = split(message)?;
        let is_allowed = rights == Rights::All || (rights == Rights::OwnChat && matches!(name, "status" | "compact"));
        Some(if is_allowed { Self::Named(name, argument.into()) } else { Self::Refused })
    }

    /// Returns the reply.
    pub async fn run(self, gateway: &Gateway, chat: &Chat<'_>, row: Row) -> Result<String> {
        let (name, argument) = match self {
            Self::Named(name, argument) => (name, Some(argument).filter(|argument| !argument.is_empty())),
            Self::OfPlugin(name, argument) => {
                let reply = chat.cancel.run_until_cancelled(chat.plugins.run_command(&name, &argument)).await;
                return Ok(reply.ok_or(AgentError::Cancelled)?);
            }
            Self::Renewed => return Ok("Started a new session. The last one is kept.".into()),
            Self::Refused => return Ok("Only the owner can use that command here.".into()),
        };
        let (view, mut patch) = (RowViews::new(gateway).view(row), PatchParams::default());
        match name {
            "status" => return Ok(status(&view, chat.settings, &gateway.engine_state().await)),
            "compact" => return compact(chat, &view, argument.as_deref()).await,
            "model" if argument.is_none() => return Ok(models(&view, chat.settings)),
            "model" => patch.model = argument,
            "think" => patch.thinking_level = argument,
            "reasoning" => patch.reasoning_level = argument,
            "elevated" => patch.elevated_level = argument,
            "send" => patch.send_policy = argument,
            _ => patch.verbose_level = argument,
        }
        let fields = match entry_fields(&patch, chat.settings, gateway.clock.now()) {
            Ok(fields) => fields,
            Err(refusal) => return Ok(refusal.message),
        };
        let view = RowViews::new(gateway).view(chat.update_entry(|entry| apply(entry, fields)).await?);
        let set = |level: Option<String>| level.unwrap_or("at its default".into());
        Ok(match name {
            "model" => format!("This chat now uses {}.", model_name(&view)),
            "think" => format!("Thinking is {}.", view.thinking_level),
            "reasoning" => format!("Reasoning is {}.", set(view.reasoning_level)),
            "elevated" => format!("Elevated is {}.", set(view.elevated_level)),
            "send" => format!("The send policy is {}.", set(view.send_policy)),
            _ => format!("Verbose is {}.", view.verbose_level),
        })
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

fn status(view: &SessionRow, settings: &Settings, engine: &EngineState) -> String {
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
        format!("Engine: {}", if engine.quarantine.is_some() { &engine.reason } else { &engine.active }),
        format!("Compactions: {}", view.compaction_count),
        format!("Thinking: {}; verbose: {}", view.thinking_level, view.verbose_level),
        format!("Session: `{}`", view.key),
    ];
    lines.map(|line| format!("- {line}")).join("\n")
}

fn models(view: &SessionRow, settings: &Settings) -> String {
    let known: String =
        settings.known_models(&view.agent_id).iter().map(|model| format!("\n- `{}`", model.name())).collect();
    format!("This chat uses {}. `/model provider/model` changes that.\n{known}", model_name(view))
}

async fn compact(chat: &Chat<'_>, view: &SessionRow, instructions: Option<&str>) -> Result<String> {
    let keep_recent = chat.settings.agents.defaults.compaction.keep_recent_tokens.is_some();
    let result = match chat.compact(keep_recent, None, instructions, window_of(view)).await? {
        Compaction::Done(result) => result,
        Compaction::Skipped(reason) => return Ok(reason.unwrap_or(nothing_to_compact(keep_recent).into())),
    };
    let how =
        result.without_model.map(|why| format!(" The checkpoint was made without a model. {why}")).unwrap_or_default();
    Ok(format!(
        "Compacted from {} to about {} tokens.{how}",
        grouped(result.tokens_before),
        grouped(result.tokens_after)
    ))
}
