//! What is wrong with a chat's context, and what to do about it.

use creel_models::{ModelInfo, Window};
use creel_session::text::grouped;
use creel_session::{EventKind, Message, Role, silent, tokens};

use crate::chat::{AgentError, Chat};
use crate::load::Loaded;

/// Below this a model holds only a few turns beside the system prompt.
const SMALL_WINDOW: u64 = 8192;
/// So many automatic compactions within so many turns are too many.
const FREQUENT: (usize, usize) = (3, 15);
const LOOKED_AT_EVENTS: usize = 2000;
const LOOKED_AT_REPLIES: usize = 10;
const RAISE_WINDOW: &str =
    "start the model's server with a larger context and raise the model's contextWindow to match";

pub struct Trouble {
    pub id: &'static str,
    pub title: String,
    pub remedy: String,
}

fn trouble(id: &'static str, title: String, remedy: impl Into<String>) -> Option<Trouble> {
    Some(Trouble { id, title, remedy: remedy.into() })
}

fn of_window(tokens: u64, window: Window) -> String {
    format!("{} of the window's {} tokens", grouped(tokens), grouped(window.tokens))
}

fn results(loaded: &Loaded) -> impl Iterator<Item = &Message> {
    loaded.conversation.messages.iter().filter(|message| message.role() == Role::ToolResult)
}

fn small_window(window: Window) -> Option<Trouble> {
    let title = format!(
        "The model's window is only {} tokens, so the chat is compacted after a few turns.",
        grouped(window.tokens)
    );
    trouble(
        "small-window",
        title,
        format!(
            "If the model allows it, {RAISE_WINDOW}. Local servers often start with far less than a model can hold."
        ),
    )
    .filter(|_| window.tokens < SMALL_WINDOW)
}

fn fixed_prompt(loaded: &Loaded, window: Window) -> Option<Trouble> {
    let (instructions, limit) = (tokens::estimate(&loaded.instructions), Loaded::instructions_limit(window));
    // What the provider counts beyond the messages includes what its own template adds.
    let fixed = loaded.fixed.max(if loaded.size.stayed_full {
        loaded.size.measured.saturating_sub(loaded.conversation.tokens())
    } else {
        0
    });
    let cut = if instructions > limit {
        format!(", and only {} of the {} tokens of AGENTS.md are sent", grouped(limit), grouped(instructions))
    } else {
        String::new()
    };
    let title =
        format!("The system prompt and the tools take {}{cut}. No compaction frees those.", of_window(fixed, window));
    trouble("fixed-prompt", title, format!("Shorten AGENTS.md, or {RAISE_WINDOW}."))
        .filter(|_| instructions > limit || fixed > window.tokens / 3)
}

fn large_result(loaded: &Loaded, window: Window) -> Option<Trouble> {
    let largest =
        results(loaded).max_by_key(|result| result.tokens()).filter(|result| result.tokens() > window.tokens / 5)?;
    let title = format!(
        "One result of {} takes {}.",
        largest.0["toolName"].as_str().unwrap_or("a tool"),
        of_window(largest.tokens(), window)
    );
    trouble(
        "tool-result",
        title,
        "Compact the chat, or set contextPruning.mode to cache-ttl so that old results are shortened. Ask for less at a time, such as a range of lines.",
    )
}

/// A reply that holds the silent token and was shown all the same.
fn leaked_silence(loaded: &Loaded) -> Option<Trouble> {
    let replies = loaded.conversation.messages.iter().rev().filter(|message| message.role() == Role::Assistant);
    let is_leak = |text: String| {
        let shown = silent::visible(&text, true).trim_matches(|c: char| !c.is_alphanumeric());
        shown.ends_with("NO_REPLY")
            || ["no reply", "noreply", "no-reply", "no_reply"].iter().any(|form| shown.eq_ignore_ascii_case(form))
    };
    let title = "A reply that was meant to be silent was delivered, because it was not NO_REPLY alone.".into();
    trouble("silent-reply", title, "Say in AGENTS.md, or in the job's prompt, that a silent reply is exactly NO_REPLY, with no other words or formatting.")
        .filter(|_| replies.take(LOOKED_AT_REPLIES).map(Message::text).any(is_leak))
}

impl Chat<'_> {
    pub async fn troubles(&self, model: &ModelInfo) -> Result<Vec<Trouble>, AgentError> {
        self.troubles_of(&self.load(&model.id, model.window).await?, model.window)
    }

    pub(crate) fn troubles_of(&self, loaded: &Loaded, window: Window) -> Result<Vec<Trouble>, AgentError> {
        let frequent = self.frequent_compaction(loaded, window)?;
        let found = [
            frequent,
            fixed_prompt(loaded, window),
            large_result(loaded, window),
            small_window(window),
            leaked_silence(loaded),
        ];
        Ok(found.into_iter().flatten().collect())
    }

    fn frequent_compaction(&self, loaded: &Loaded, window: Window) -> Result<Option<Trouble>, AgentError> {
        let transcript = loaded.row.transcript;
        let count = self.store.read(|reader| {
            let mut compactions = reader.compactions(transcript)?;
            if compactions.len() < FREQUENT.0 {
                return Ok(0);
            }
            let recent = reader.branch_up_to(transcript, u32::MAX, LOOKED_AT_EVENTS)?;
            let start = recent.iter().rev().filter(|node| node.kind == EventKind::User).take(FREQUENT.1).last();
            compactions.retain(|node| start.is_some_and(|start| node.seq > start.seq));
            let events = reader.events(transcript, &compactions)?;
            Ok(events
                .iter()
                .filter(|event| event.0["details"]["reason"] != "manual" && event.0["details"]["reason"] != "edit")
                .count())
        })?;
        let budget = self.planner(window).budget;
        let settings = &self.settings.agents.defaults;
        let remedy = if results(loaded).map(Message::tokens).sum::<u64>() > loaded.conversation.tokens() / 2 {
            "Tool results fill most of it. Set contextPruning.mode to cache-ttl, and ask for less output at a time."
                .into()
        } else if settings.context_tokens == Some(window.tokens) {
            "The setting contextTokens holds the window down. Raise or remove it.".into()
        } else {
            let (reserve, kept) = (grouped(budget.reserve), grouped(budget.keep_recent));
            format!(
                "The reserve takes {reserve} tokens and each compaction keeps {kept}. Lower reserveTokens, reserveTokensFloor or keepRecentTokens, or {RAISE_WINDOW}."
            )
        };
        let title = format!(
            "The chat was compacted {count} times in its last {} turns or fewer. It compacts at {}.",
            FREQUENT.1,
            of_window(budget.threshold(), window)
        );
        Ok(trouble("frequent-compaction", title, remedy).filter(|_| count >= FREQUENT.0))
    }
}
