//! Turns any stored history into one that a provider accepts. Only the outgoing copy changes.

use std::borrow::Cow;
use std::collections::HashSet;

use creel_session::{Message, Part, Role};
use serde_json::{Value, json};

use crate::ModelInfo;

const MAX_CALL_ID_BYTES: usize = 40;
const NO_RESULT: &str = "[The call was interrupted and has no result.]";

pub(crate) struct Call<'a> {
    pub id: String,
    pub name: String,
    /// Always an object: chat templates fail on anything else.
    pub arguments: Cow<'a, Value>,
    pub signature: Option<&'a str>,
    /// The model that is being asked made this call.
    pub is_own: bool,
    /// Never empty.
    pub result: Vec<Part<'a>>,
    pub is_error: bool,
}

pub(crate) struct Reasoning<'a> {
    pub text: &'a str,
    pub signature: &'a str,
    pub is_redacted: bool,
}

/// Neighbours never have the same role, unless tool calls lie between, and none is empty.
pub(crate) enum Turn<'a> {
    User(Vec<Part<'a>>),
    /// Every call has its result with it. Reasoning is there only if this very model signed it.
    Assistant {
        reasoning: Vec<Reasoning<'a>>,
        text: Vec<&'a str>,
        calls: Vec<Call<'a>>,
        phase: Option<&'a str>,
    },
}

struct Pairing<'a> {
    messages: &'a [Message],
    paired: Vec<bool>,
    ids: HashSet<String>,
    /// Mistral's models take only ids of exactly nine letters and digits.
    short_ids: bool,
}

pub(crate) fn turns<'a>(messages: &'a [Message], model: &ModelInfo) -> Vec<Turn<'a>> {
    let short_ids = ["mistral", "stral-", "mixtral"].iter().any(|name| model.id.to_lowercase().contains(name));
    let mut pairing = Pairing { messages, paired: vec![false; messages.len()], ids: HashSet::new(), short_ids };
    let mut turns = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let next = match message.role() {
            Role::ToolResult if pairing.paired[index] => continue,
            // Its call was compacted away or never stored, but what it says may matter.
            Role::ToolResult => Turn::User([Part::Text("[Tool result]")].into_iter().chain(content(message)).collect()),
            Role::User => Turn::User(content(message).collect()),
            Role::Assistant => pairing.reply(index, model),
        };
        push(&mut turns, next);
    }
    if matches!(turns.first(), Some(Turn::Assistant { .. })) {
        turns.insert(0, Turn::User(vec![Part::Text("[The conversation continues.]")]));
    }
    turns
}

/// For APIs in which results are the user's: drops empty sides, and merges neighbours of one role.
pub(crate) fn alternating(sides: Vec<(&'static str, Vec<Value>)>) -> impl Iterator<Item = (&'static str, Vec<Value>)> {
    let mut merged: Vec<(&str, Vec<Value>)> = Vec::new();
    for (role, content) in sides.into_iter().filter(|(_, content)| !content.is_empty()) {
        match merged.last_mut() {
            Some((last, earlier)) if *last == role => earlier.extend(content),
            _ => merged.push((role, content)),
        }
    }
    merged.into_iter()
}

fn content(message: &Message) -> impl Iterator<Item = Part<'_>> {
    message.parts().filter(|part| match part {
        Part::Text(text) => !text.trim().is_empty(),
        Part::Image { .. } => true,
        Part::Thinking(_) | Part::ToolCall { .. } => false,
    })
}

impl<'a> Pairing<'a> {
    fn reply(&mut self, index: usize, model: &ModelInfo) -> Turn<'a> {
        let message = &self.messages[index];
        let is_own = message.0["api"] == model.api.name()
            && message.0["provider"] == *model.provider
            && message.0["model"] == *model.id;
        let signed =
            |block: &'a Value, field: &str| block[field].as_str().filter(|signature| is_own && !signature.is_empty());
        let (mut reasoning, mut calls) = (Vec::new(), Vec::new());
        let has_live_calls = message.calls().next().is_some();
        for block in message.0["content"].as_array().into_iter().flatten() {
            match Part::of(block) {
                Some(Part::Thinking(text)) => {
                    let is_redacted = block["redacted"] == true;
                    reasoning.extend(signed(block, "thinkingSignature").map(|signature| Reasoning {
                        text,
                        signature,
                        is_redacted,
                    }));
                }
                Some(Part::ToolCall { id, name, arguments }) if has_live_calls => {
                    let (result, is_error) = self.take_result(index, id);
                    let arguments = match arguments {
                        Value::Object(_) => Cow::Borrowed(arguments),
                        Value::Null => Cow::Owned(json!({})),
                        other => Cow::Owned(json!({"input": other})),
                    };
                    let name = name
                        .chars()
                        .take(64)
                        .map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' })
                        .collect();
                    let name = Some(name).filter(|name: &String| !name.is_empty()).unwrap_or("tool".into());
                    calls.push(Call {
                        id: self.usable_id(id),
                        name,
                        arguments,
                        signature: signed(block, "thoughtSignature"),
                        is_own,
                        result,
                        is_error,
                    });
                }
                _ => {}
            }
        }
        let text = content(message).filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
        Turn::Assistant { reasoning, text: text.collect(), calls, phase: signed(&message.0, "phase") }
    }

    /// A call's result comes before the next reply, though the user may have written in between.
    fn take_result(&mut self, call_at: usize, id: &str) -> (Vec<Part<'a>>, bool) {
        let messages = self.messages;
        let mut following = (call_at + 1..messages.len()).take_while(|&at| messages[at].role() != Role::Assistant);
        let Some(at) = following.find(|&at| {
            !self.paired[at] && messages[at].role() == Role::ToolResult && messages[at].answers() == Some(id)
        }) else {
            return (vec![Part::Text(NO_RESULT)], true);
        };
        self.paired[at] = true;
        let result: Vec<_> = content(&messages[at]).collect();
        (if result.is_empty() { vec![Part::Text("[No output.]")] } else { result }, messages[at].0["isError"] == true)
    }

    /// Depends only on what came before, so that a longer history starts with the same bytes.
    fn usable_id(&mut self, id: &str) -> String {
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(id.as_bytes(), self.ids.len() as u64);
        let usable = match is_plain && (1..=MAX_CALL_ID_BYTES).contains(&id.len()) && !self.ids.contains(id) {
            _ if self.short_ids => format!("{:09x}", hash >> 28),
            true => id.to_owned(),
            false => format!("call_{hash:016x}"),
        };
        self.ids.insert(usable.clone());
        usable
    }
}

fn push<'a>(turns: &mut Vec<Turn<'a>>, next: Turn<'a>) {
    match (turns.last_mut(), next) {
        (_, Turn::User(parts)) if parts.is_empty() => {}
        (_, Turn::Assistant { text, calls, .. }) if text.is_empty() && calls.is_empty() => {}
        (Some(Turn::User(earlier)), Turn::User(parts)) => earlier.extend(parts),
        (
            Some(Turn::Assistant { reasoning: stale, text: earlier, calls: none, .. }),
            Turn::Assistant { reasoning, text, calls, .. },
        ) if none.is_empty() => {
            // OpenClaw stores a copy of a reply once it is delivered.
            if *earlier != text {
                earlier.extend(text);
            }
            (*stale, *none) = (reasoning, calls);
        }
        (_, next) => turns.push(next),
    }
}
