//! One turn of Codex's, told as the steps of a reply: each ends after a round of tool calls.

use std::sync::Arc;

use creel_models::{Counts, Delta, ModelError, OnDelta, Purpose, Request};
use creel_session::Usage;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

use super::items::{Made, made, name_in_codex, tool_answer};
use super::server::{Claim, Event, Server};
use super::{Result, approvals, failure};

/// Dropping it interrupts the turn.
pub(super) struct OpenTurn {
    server: Arc<Server>,
    events: mpsc::UnboundedReceiver<Result<Event>>,
    /// Calls that have ended and are not yet told.
    made: Vec<Made>,
    /// The items of calls that have started and are not yet told.
    started: Vec<Value>,
    /// The message that is being written, and how much of it has been passed on.
    message: (Value, usize),
    pub window: Option<u64>,
}

#[derive(Default)]
pub(super) struct Step {
    /// Empty when the turn has ended.
    pub made: Vec<Made>,
    pub usage: Option<Usage>,
    has_text: bool,
    has_called: bool,
}

/// Outlives whoever asked, so that a stopped turn has ended before its thread is free again.
async fn attend(mut claim: Claim, method: &str, params: Value, events: mpsc::UnboundedSender<Result<Event>>) {
    let (server, thread) = (claim.server.clone(), json!({"threadId": claim.thread}));
    if let Err(error) = server.call(method, params).await {
        return drop(events.send(Err(error)));
    }
    let (mut turn, mut deadline) = (Value::Null, None);
    loop {
        tokio::select! {
            event = claim.events.recv() => {
                let Some(event) = event else { return };
                if event.method == "turn/started" {
                    turn = event.params["turn"]["id"].clone();
                }
                if event.method == "turn/completed" {
                    if deadline.is_some() {
                        // An interruption leaves commands running.
                        _ = server.ask("thread/backgroundTerminals/clean", thread.clone()).await;
                    }
                    // Lets Codex unload the thread, so that its other clients can have it.
                    _ = server.ask("thread/unsubscribe", thread).await;
                    drop(claim);
                    return drop(events.send(Ok(event)));
                }
                _ = events.send(Ok(event));
            }
            () = events.closed(), if deadline.is_none() => deadline = Some(Instant::now() + server.timeout()),
            () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {
                tracing::warn!("Codex went on after Stop, so it is ended");
                return server.peer.kill().await;
            }
        }
        if deadline.is_some() && !turn.is_null() {
            _ = server.ask("turn/interrupt", json!({"threadId": claim.thread, "turnId": turn.take()})).await;
        }
    }
}

impl OpenTurn {
    /// `method` is one that starts a turn.
    pub fn start(claim: Claim, method: &'static str, mut params: Value) -> Self {
        let (server, (sender, events)) = (claim.server.clone(), mpsc::unbounded_channel());
        params["threadId"] = claim.thread.as_str().into();
        tokio::spawn(attend(claim, method, params, sender));
        Self { server, events, made: Vec::new(), started: Vec::new(), message: Default::default(), window: None }
    }

    pub async fn step(&mut self, request: &Request<'_>, on_delta: &mut OnDelta<'_>) -> Result<Step> {
        let tells_calls = request.turn.is_some_and(|turn| turn.purpose != Purpose::Flush);
        let mut step = Step::default();
        loop {
            let event = timeout(request.silence, self.events.recv()).await;
            let event = event.map_err(|_| ModelError::Silent(request.silence.as_secs()))?;
            let Event { method, params, question } = event.ok_or_else(|| self.server.ending())??;
            if let Some(id) = question {
                step.has_called = true;
                let answer = self.answer(&method, &params, request).await;
                self.server.peer.respond(id, answer);
                continue;
            }
            let (item, delta) = (&params["item"], params["delta"].as_str().unwrap_or_default());
            let mut may_end = false;
            match (method.as_str(), item["type"].as_str()) {
                ("item/agentMessage/delta", _) => self.say(&params["itemId"], delta, &mut step, on_delta),
                ("item/completed", Some("agentMessage")) => {
                    let told = if self.message.0 == item["id"] { self.message.1 } else { 0 };
                    let rest = item["text"].as_str().and_then(|text| text.get(told..)).unwrap_or_default();
                    self.say(&item["id"], rest, &mut step, on_delta);
                    self.message = Default::default();
                }
                ("item/reasoning/summaryTextDelta" | "item/reasoning/textDelta", _) => on_delta(Delta::Thinking(delta)),
                ("item/reasoning/summaryPartAdded", _) if params["summaryIndex"] != 0 => {
                    on_delta(Delta::Thinking("\n\n"))
                }
                ("item/started", Some("agentMessage")) => may_end = true,
                ("item/started", _) if made(item).is_some() => {
                    step.has_called = true;
                    self.started.push(item.clone());
                }
                ("item/completed", _) => {
                    let was_told = self.started.extract_if(.., |started| started["id"] == item["id"]).count() == 0;
                    let again = |made: Made| Made { id: format!("{}_end", made.id), ..made };
                    self.made.extend(made(item).map(|made| if was_told { again(made) } else { made }));
                }
                // It follows each answer of the model, once that answer's calls have run.
                ("thread/tokenUsage/updated", _) => {
                    self.window = params["tokenUsage"]["modelContextWindow"].as_u64();
                    step.usage = usage(&params["tokenUsage"]["last"]).or(step.usage);
                    self.made.extend(self.started.drain(..).filter_map(|item| made(&item)));
                    may_end = step.has_called || !step.has_text;
                }
                ("turn/completed", _) => return self.ending(&params["turn"]).map(|()| step),
                _ => {}
            }
            if may_end && tells_calls && !self.made.is_empty() {
                return Ok(Step { made: std::mem::take(&mut self.made), ..step });
            }
        }
    }

    fn say(&mut self, item: &Value, text: &str, step: &mut Step, on_delta: &mut OnDelta<'_>) {
        if text.is_empty() {
            return;
        }
        if self.message.0 != *item {
            self.message = (item.clone(), 0);
            if step.has_text {
                on_delta(Delta::Text("\n\n"));
            }
        }
        (self.message.1, step.has_text) = (self.message.1 + text.len(), true);
        on_delta(Delta::Text(text));
    }

    async fn answer(
        &mut self,
        method: &str,
        params: &Value,
        request: &Request<'_>,
    ) -> std::result::Result<Value, String> {
        let text = |field| params[field].as_str().unwrap_or_default();
        if method != "item/tool/call" {
            let item = self.started.iter().find(|item| item["id"] == params["itemId"]).unwrap_or(&Value::Null);
            return approvals::answer(method, params, &item["changes"], request.turn).await;
        }
        let tool = request.tools.iter().find(|tool| name_in_codex(&tool.name) == text("tool"));
        let (turn, tool) = request.turn.zip(tool).ok_or("There is no such tool.")?;
        let (id, arguments) = (text("callId"), params["arguments"].clone());
        let outcome = turn.host.use_tool(id, &tool.name, &arguments).await;
        let answer = tool_answer(&outcome);
        self.made.push(Made { id: id.into(), name: tool.name.clone(), arguments, outcome });
        Ok(answer)
    }

    fn ending(&self, turn: &Value) -> Result<()> {
        let detail = self.server.quote(turn["error"]["message"].as_str().unwrap_or("it gave no reason"));
        Err(match (turn["status"].as_str(), turn["error"]["codexErrorInfo"].as_str()) {
            (Some("completed"), _) => return Ok(()),
            (Some("interrupted"), _) => failure("The turn was interrupted in Codex. Retry."),
            (_, Some("contextWindowExceeded")) => {
                ModelError::Overflow { detail, counts: Counts { attempted: None, limit: None } }
            }
            (_, Some("unauthorized")) => failure(format!("Codex's sign-in was refused ({detail}). Run `codex login`.")),
            _ => failure(format!("Codex could not finish the turn ({detail}). Retry, or choose another model.")),
        })
    }
}

/// `None` for the estimate that follows Codex's own compaction.
fn usage(last: &Value) -> Option<Usage> {
    let count = |field| last[field].as_u64().unwrap_or(0);
    let (cache_read, cache_write) = (count("cachedInputTokens"), count("cacheWriteInputTokens"));
    (count("inputTokens") > 0).then(|| Usage {
        input: count("inputTokens").saturating_sub(cache_read.saturating_add(cache_write)),
        output: count("outputTokens"),
        cache_read,
        cache_write,
        total_tokens: count("totalTokens"),
    })
}
