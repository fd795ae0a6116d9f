//! Shortens old tool results once the provider's cache has expired anyway. Only the request changes.

use creel_config::{Pruning, PruningMode};
use creel_session::{Message, Part, Role};
use serde_json::json;

const IMAGE_CHARS: usize = 8000;
const CHARS_PER_TOKEN: f64 = 4.0;

fn chars(message: &Message) -> usize {
    let size = |part| match part {
        Part::Text(text) | Part::Thinking(text) => text.chars().count(),
        Part::ToolCall { arguments, .. } => arguments.to_string().len(),
        Part::Image { .. } => IMAGE_CHARS,
    };
    message.parts().map(size).sum()
}

/// Prunes the messages as they stood at the last pause that outlasted the cache. Until the next
/// such pause the result is the same, so the cache hits again.
pub fn prune(messages: &mut [Message], settings: &Pruning, window: u64) {
    if let Some(resumed) = after_last_pause(messages, settings) {
        shorten(&mut messages[..=resumed], settings, window);
    }
}

/// The same for what an engine made of the first `count` of `stored`. That may have lost its times, so the
/// pause is placed by the number of replies since.
pub fn prune_rebuilt(rebuilt: &mut [Message], stored: &[Message], count: usize, settings: &Pruning, window: u64) {
    let Some(resumed) = after_last_pause(stored, settings) else { return };
    let is_reply = |message: &Message| message.role() == Role::Assistant;
    let since = stored.iter().take(count).skip(resumed).filter(|message| is_reply(message)).count();
    let last_before = (0..rebuilt.len()).rev().filter(|&at| is_reply(&rebuilt[at])).nth(since);
    shorten(&mut rebuilt[..last_before.map_or(0, |at| at + 1)], settings, window);
}

fn after_last_pause(messages: &[Message], settings: &Pruning) -> Option<usize> {
    let time = |message: &Message| message.0["timestamp"].as_i64();
    let is_pause = |pair: &[Message]| {
        pair[1].role() == Role::User
            && time(&pair[0])
                .zip(time(&pair[1]))
                .is_some_and(|(before, after)| settings.ttl.is_over(after.saturating_sub(before)))
    };
    messages.windows(2).rposition(is_pause).filter(|_| settings.mode == PruningMode::CacheTtl).map(|at| at + 1)
}

/// A result that an engine has rebuilt may not name its tool, but its call does.
fn tool_of(messages: &[Message], result: usize) -> &str {
    let called = || {
        messages[..result].iter().rev().flat_map(|message| message.parts()).find_map(|part| match part {
            Part::ToolCall { id, name, .. } if Some(id) == messages[result].answers() => Some(name),
            _ => None,
        })
    };
    messages[result].0["toolName"].as_str().or_else(called).unwrap_or_default()
}

fn shorten(messages: &mut [Message], settings: &Pruning, window: u64) {
    let places = |role| (0..messages.len()).filter(|&at| messages[at].role() == role).collect::<Vec<_>>();
    let replies = places(Role::Assistant);
    let Some(kept_from) = replies.len().checked_sub(settings.keep_last_assistants) else { return };
    let old =
        places(Role::User).first().copied().unwrap_or(0)..replies.get(kept_from).copied().unwrap_or(messages.len());
    let mut candidates = places(Role::ToolResult);
    candidates.retain(|at| old.contains(at) && settings.tools.admits(tool_of(messages, *at)));

    let mut total: usize = messages.iter().map(chars).sum();
    let is_over = |total: usize, ratio: f64| total as f64 >= ratio * CHARS_PER_TOKEN * window as f64;
    let replace = |message: &mut Message, text: &str, total: &mut usize| {
        *total -= chars(message);
        message.0["content"] = json!([{"type": "text", "text": text}]);
        *total += chars(message);
    };
    if !is_over(total, settings.soft_trim_ratio) {
        return;
    }
    for &at in &candidates {
        let (trim, mut text) = (&settings.soft_trim, messages[at].text());
        let length = text.chars().count();
        if length > trim.max_chars.max(trim.head_chars.saturating_add(trim.tail_chars)) {
            let (head, tail): (String, String) =
                (text.chars().take(trim.head_chars).collect(), text.chars().skip(length - trim.tail_chars).collect());
            text = format!("{head}\n…\n{tail}\n[Trimmed from {length} characters.]");
        }
        if messages[at].parts().any(|part| matches!(part, Part::Image { .. })) {
            text += "\n[An image was left out.]";
        }
        replace(&mut messages[at], &text, &mut total);
    }
    let prunable: usize = candidates.iter().map(|&at| chars(&messages[at])).sum();
    for at in
        candidates.into_iter().filter(|_| settings.hard_clear.enabled && prunable >= settings.min_prunable_tool_chars)
    {
        if is_over(total, settings.hard_clear_ratio) {
            replace(&mut messages[at], &settings.hard_clear.placeholder, &mut total);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pruned(pause_ms: i64, window: u64) -> Vec<usize> {
        let said = |role: &str, chars: usize, time: i64| {
            Message(json!({"role": role, "content": "x".repeat(chars), "timestamp": time}))
        };
        let mut messages = vec![said("user", 1, 0)];
        (0..5).for_each(|_| messages.extend([said("assistant", 1, 0), said("toolResult", 9000, 0)]));
        messages.push(said("user", 1, pause_ms));
        prune(
            &mut messages,
            &Pruning { mode: PruningMode::CacheTtl, min_prunable_tool_chars: 0, ..Default::default() },
            window,
        );
        messages
            .iter()
            .filter(|message| message.role() == Role::ToolResult)
            .map(|message| chars(message) / 1000)
            .collect()
    }

    #[test]
    fn old_results_are_trimmed_and_then_cleared_after_a_pause() {
        assert_eq!(pruned(1000, 10_000), [9, 9, 9, 9, 9]);
        assert_eq!(pruned(600_000, 200_000), [9, 9, 9, 9, 9]);
        assert_eq!(pruned(600_000, 30_000), [3, 3, 9, 9, 9]);
        assert_eq!(pruned(600_000, 16_000), [0, 3, 9, 9, 9]);
    }
}
