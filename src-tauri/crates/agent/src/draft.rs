use creel_models::Delta;
use creel_session::silent;
use serde_json::{Value, json};

/// A reply as far as it has been written.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// Counts the replies of one run, from 0. There is one for each round of tool calls.
    pub step: u32,
    thinking: String,
    /// The blocks of `thinking` that are signed, and how much of it they cover.
    signed: (Vec<Value>, usize),
    text: String,
    phase: Option<String>,
    pub(crate) calls: Vec<Value>,
    /// The model has said all it will, so nothing need be held back.
    pub(crate) is_complete: bool,
}

impl Draft {
    pub(crate) fn add(&mut self, delta: Delta) {
        match delta {
            Delta::Text(text) => self.text.push_str(text),
            Delta::Thinking(text) => self.thinking.push_str(text),
            Delta::Phase(phase) => self.phase = Some(phase.into()),
            Delta::Signature { signature, is_redacted } => {
                let thinking = &self.thinking[std::mem::replace(&mut self.signed.1, self.thinking.len())..];
                self.signed.0.push(json!({"type": "thinking", "thinking": thinking, "thinkingSignature": signature, "redacted": is_redacted}));
            }
            Delta::Call { id, name, arguments, signature } => {
                let mut call = json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments});
                signature.into_iter().for_each(|signature| call["thoughtSignature"] = signature.into());
                self.calls.push(call);
            }
        }
    }

    pub(crate) fn restart(&mut self) {
        *self = Self { step: self.step, ..Self::default() };
    }

    pub(crate) fn next_step(&mut self) {
        self.restart();
        self.step += 1;
    }

    /// Without whatever is, or could yet become, a leading `NO_REPLY`.
    pub fn text(&self) -> &str {
        silent::visible(&self.text, self.is_complete)
    }

    pub fn thinking(&self) -> &str {
        &self.thinking
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.text().trim().is_empty() && self.thinking.trim().is_empty() && self.calls.is_empty()
    }

    pub(crate) fn has_answer(&self) -> bool {
        !self.text.trim().is_empty() || !self.calls.is_empty()
    }

    pub(crate) fn is_silent(&self) -> bool {
        self.is_complete && self.has_answer() && self.text().trim().is_empty() && self.calls.is_empty()
    }

    /// What a client is shown while it grows.
    pub fn preview(&self, now: i64) -> Value {
        let thinking = (!self.thinking.is_empty()).then(|| json!({"type": "thinking", "thinking": self.thinking}));
        let content: Value = thinking.into_iter().chain([json!({"type": "text", "text": self.text()})]).collect();
        json!({"role": "assistant", "content": content, "timestamp": now})
    }

    /// What is stored. A silent reply keeps its token, so that the model sees that it answered.
    pub(crate) fn message(&self, now: i64) -> Value {
        let unsigned = Some(&self.thinking[self.signed.1..]).filter(|rest| !rest.trim().is_empty());
        let thinking =
            self.signed.0.iter().cloned().chain(unsigned.map(|rest| json!({"type": "thinking", "thinking": rest})));
        let text = Some(if self.is_silent() { &self.text } else { self.text() }).filter(|text| !text.is_empty());
        let content: Value = thinking
            .chain(text.map(|text| json!({"type": "text", "text": text})))
            .chain(self.calls.iter().cloned())
            .collect();
        let mut message = json!({"role": "assistant", "content": content, "timestamp": now});
        self.phase.iter().for_each(|phase| message["phase"] = phase.as_str().into());
        message
    }
}
