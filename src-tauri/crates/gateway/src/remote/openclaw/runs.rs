//! Turns under way. OpenClaw streams a whole run as one text, where we have a step for each round
//! of tool calls, and it stores a message some time after accepting it.

use std::collections::HashMap;

use creel_session::Message;
use serde_json::{Value, json};

use super::text;
use crate::protocol::{InFlightRun, QueuedMessage};

#[derive(Default)]
struct Run {
    /// The chat and the words of a message that we sent, until its history has it.
    unstored: Option<(String, String)>,
    /// The text of each reply that is stored already.
    stored: Vec<String>,
    streamed: String,
}

impl Run {
    /// The step that is being written, and its part of the run's text.
    fn current<'a>(&self, whole: &'a str) -> (u32, &'a str) {
        let rest =
            self.stored.iter().fold(whole, |rest, said| rest.trim_start().strip_prefix(said.trim()).unwrap_or(rest));
        (self.stored.len() as u32, rest.trim_start())
    }
}

/// New words in a run.
pub(super) struct Delta {
    pub step: u32,
    pub added: String,
    pub step_text: String,
}

#[derive(Default)]
pub(super) struct Runs(HashMap<String, Run>);

impl Runs {
    pub fn sent(&mut self, run_id: &str, key: String, message: String) {
        self.0.entry(run_id.into()).or_default().unstored = Some((key, message));
    }

    pub fn ended(&mut self, run_id: &str) {
        self.0.remove(run_id);
    }

    /// `None` if `whole`, the run's text so far, has nothing new.
    pub fn streamed(&mut self, run_id: &str, whole: String) -> Option<Delta> {
        let run = self.0.entry(run_id.into()).or_default();
        if run.streamed.trim_end() == whole.trim_end() {
            return None;
        }
        let added = whole.strip_prefix(&run.streamed).map_or_else(|| format!("\n{whole}"), str::to_owned);
        let (step, step_text) = run.current(&whole);
        let delta = Delta { step, added, step_text: step_text.into() };
        run.streamed = whole;
        Some(delta)
    }

    /// Marks the stored replies of the run in flight, as our own are marked.
    pub fn observe(
        &mut self,
        key: &str,
        in_flight: &Value,
        messages: &mut [Value],
    ) -> (Option<InFlightRun>, Vec<QueuedMessage>) {
        let start_of = |messages: &[Value], run_id: &str| {
            let mark = format!("{run_id}:user");
            messages.iter().rposition(|message| message["idempotencyKey"] == mark)
        };
        let mut queued = Vec::new();
        for (run_id, run) in &mut self.0 {
            run.unstored.take_if(|(chat, _)| chat == key && start_of(messages, run_id).is_some());
            let waiting = run.unstored.iter().filter(|(chat, _)| chat == key);
            queued.extend(waiting.map(|(_, text)| QueuedMessage { run_id: run_id.clone(), text: text.clone() }));
        }
        let Some(run_id) = in_flight["runId"].as_str() else { return (None, queued) };

        let start = start_of(messages, run_id).unwrap_or(messages.len());
        let replies = messages[start..].iter_mut().filter(|message| message["role"] == "assistant");
        let stored = replies.enumerate().map(|(step, reply)| {
            reply["__creel"] = json!({"runId": run_id, "step": step});
            Message(reply.clone()).text()
        });
        let mut unknown = Run::default();
        let run = self.0.get_mut(run_id).unwrap_or(&mut unknown);
        run.stored = stored.collect();
        let (step, text) = run.current(text(&in_flight["text"]));
        (Some(InFlightRun { run_id: run_id.into(), step, text: text.into(), compacting: false }), queued)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_are_stored_are_not_streamed_again() {
        let mut runs = Runs::default();
        runs.sent("r", "k".into(), "Look.".into());
        let flying = json!({"runId": "r", "text": "Let me look.\n\nIt"});
        let mut messages = vec![json!({"role": "assistant", "content": "An earlier turn."})];
        let (run, queued) = runs.observe("k", &flying, &mut messages);
        assert_eq!((run.unwrap().step, queued.len()), (0, 1));

        assert_eq!(runs.streamed("r", "Let me look.".into()).unwrap().step, 0);
        messages.push(json!({"role": "user", "idempotencyKey": "r:user"}));
        messages.push(json!({"role": "assistant", "content": [{"type": "text", "text": "Let me look."}]}));
        let (run, queued) = runs.observe("k", &flying, &mut messages);
        assert_eq!((run.unwrap().text.as_str(), queued.len()), ("It", 0));
        assert_eq!((&messages[0]["__creel"], &messages[2]["__creel"]["step"]), (&Value::Null, &json!(0)));

        let Delta { step, added, step_text } = runs.streamed("r", "Let me look.\n\nIt is.".into()).unwrap();
        assert_eq!((step, added.as_str(), step_text.as_str()), (1, "\n\nIt is.", "It is."));
    }
}
