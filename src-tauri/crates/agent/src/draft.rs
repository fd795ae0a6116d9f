use creel_models::Delta;
use serde_json::{Value, json};

/// A reply as far as it has been written.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub thinking: String,
    pub text: String,
}

impl Draft {
    pub fn add(&mut self, delta: Delta) {
        match delta {
            Delta::Text(text) => self.text.push_str(text),
            Delta::Thinking(text) => self.thinking.push_str(text),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty() && self.thinking.trim().is_empty()
    }

    /// As an assistant message in the transcript's shape.
    pub fn message(&self, now: i64) -> Value {
        let thinking = (!self.thinking.is_empty()).then(|| json!({"type": "thinking", "thinking": self.thinking}));
        let content: Value = thinking.into_iter().chain([json!({"type": "text", "text": self.text})]).collect();
        json!({"role": "assistant", "content": content, "timestamp": now})
    }
}
