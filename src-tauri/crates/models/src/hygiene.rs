//! Turns any stored history into one that a provider accepts. Only the outgoing copy changes.

use std::collections::HashSet;

use creel_session::{Message, Part, Role};
use serde_json::Value;

const MAX_CALL_ID_BYTES: usize = 40;
const NO_RESULT: &str = "[The call was interrupted and has no result.]";

pub(crate) struct Call<'a> {
    pub id: String,
    pub name: &'a str,
    pub arguments: &'a Value,
    pub result: Vec<Part<'a>>,
}

/// Neighbours never have the same role, unless tool calls lie between, and none is empty.
pub(crate) enum Turn<'a> {
    User(Vec<Part<'a>>),
    /// Every call has its result with it.
    Assistant {
        text: Vec<&'a str>,
        calls: Vec<Call<'a>>,
    },
}

pub(crate) fn turns(messages: &[Message]) -> Vec<Turn<'_>> {
    let mut turns = Vec::new();
    let mut ids = HashSet::new();
    let mut paired = vec![false; messages.len()];
    for (index, message) in messages.iter().enumerate() {
        let next = match message.role() {
            Role::ToolResult if paired[index] => continue,
            // Its call was compacted away or never stored, but what it says may matter.
            Role::ToolResult => Turn::User([Part::Text("[Tool result]")].into_iter().chain(content(message)).collect()),
            Role::User => Turn::User(content(message).collect()),
            Role::Assistant => {
                let text =
                    content(message).filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
                let mut calls = Vec::new();
                for part in message.parts().filter(|_| message.calls().next().is_some()) {
                    if let Part::ToolCall { id, name, arguments } = part {
                        let result = take_result(messages, &mut paired, index, id);
                        calls.push(Call { id: usable_id(id, &mut ids), name, arguments, result });
                    }
                }
                Turn::Assistant { text: text.collect(), calls }
            }
        };
        push(&mut turns, next);
    }
    if matches!(turns.first(), Some(Turn::Assistant { .. })) {
        turns.insert(0, Turn::User(vec![Part::Text("[The conversation continues.]")]));
    }
    turns
}

fn content(message: &Message) -> impl Iterator<Item = Part<'_>> {
    message.parts().filter(|part| match part {
        Part::Text(text) => !text.trim().is_empty(),
        Part::Image { .. } => true,
        Part::Thinking(_) | Part::ToolCall { .. } => false,
    })
}

/// A call's result comes before the next reply, though the user may have written in between.
fn take_result<'a>(messages: &'a [Message], paired: &mut [bool], call_at: usize, id: &str) -> Vec<Part<'a>> {
    let mut following = (call_at + 1..messages.len()).take_while(|&at| messages[at].role() != Role::Assistant);
    let Some(at) = following.find(|&at| !paired[at] && messages[at].answers() == Some(id)) else {
        return vec![Part::Text(NO_RESULT)];
    };
    paired[at] = true;
    content(&messages[at]).collect()
}

/// Depends only on what came before, so that a longer history starts with the same bytes.
fn usable_id(id: &str, taken: &mut HashSet<String>) -> String {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
    let usable = if is_plain && (1..=MAX_CALL_ID_BYTES).contains(&id.len()) && !taken.contains(id) {
        id.to_owned()
    } else {
        format!("call_{:016x}", xxhash_rust::xxh3::xxh3_64_with_seed(id.as_bytes(), taken.len() as u64))
    };
    taken.insert(usable.clone());
    usable
}

fn push<'a>(turns: &mut Vec<Turn<'a>>, next: Turn<'a>) {
    match (turns.last_mut(), next) {
        (_, Turn::User(parts)) if parts.is_empty() => {}
        (_, Turn::Assistant { text, calls }) if text.is_empty() && calls.is_empty() => {}
        (Some(Turn::User(earlier)), Turn::User(parts)) => earlier.extend(parts),
        (Some(Turn::Assistant { text: earlier, calls: none }), Turn::Assistant { text, calls }) if none.is_empty() => {
            earlier.extend(text);
            *none = calls;
        }
        (_, next) => turns.push(next),
    }
}
