//! Finds the reply, the session and the usage in what a program prints.

use creel_config::{CliBackend, CliOutput};
use creel_models::{Delta, OnDelta};
use creel_session::Usage;
use serde_json::Value;

const SESSION_FIELDS: [&str; 5] = ["session_id", "sessionId", "conversation_id", "conversationId", "thread_id"];
const TEXT_FIELDS: [&str; 5] = ["result", "response", "text", "content", "message"];

pub(super) struct Reading<'a> {
    backend: &'a CliBackend,
    format: CliOutput,
    /// What has been printed and not yet passed on.
    pending: Vec<u8>,
    has_spoken: bool,
    /// The next words begin a new message.
    is_between: bool,
    /// The program streams, so its whole messages only repeat.
    streams: bool,
    pub session: Option<String>,
    pub usage: Option<Usage>,
    pub error: Option<String>,
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks
            .iter()
            .filter(|block| block["type"].as_str().is_none_or(|kind| kind.ends_with("text")))
            .map(text_of)
            .collect(),
        _ => TEXT_FIELDS.iter().find_map(|field| value.get(field)).map(text_of).unwrap_or_default(),
    }
}

fn usage_of(usage: &Value) -> Option<Usage> {
    let count =
        |names: &[&str]| names.iter().find_map(|name| usage[name].as_u64()).map(|count| count.min(u32::MAX.into()));
    let (apart, within) = (count(&["cache_read_input_tokens"]), count(&["cached_input_tokens", "cached"]));
    let input = count(&["input_tokens", "inputTokens", "prompt_tokens"])?.saturating_sub(within.unwrap_or(0));
    let output = count(&["output_tokens", "outputTokens", "completion_tokens"]).unwrap_or(0);
    let (cache_read, cache_write) =
        (apart.or(within).unwrap_or(0), count(&["cache_creation_input_tokens"]).unwrap_or(0));
    Some(Usage { input, output, cache_read, cache_write, total_tokens: input + output + cache_read + cache_write })
}

impl<'a> Reading<'a> {
    pub fn new(backend: &'a CliBackend, is_resumed: bool) -> Self {
        Self {
            backend,
            format: backend.resume_output.filter(|_| is_resumed).unwrap_or(backend.output),
            pending: Vec::new(),
            has_spoken: false,
            is_between: false,
            streams: false,
            session: None,
            usage: None,
            error: None,
        }
    }

    /// Only JSON lines stream. Plain text may yet turn out to be an error message.
    pub fn take(&mut self, bytes: &[u8], on_delta: &mut OnDelta<'_>) {
        self.pending.extend(bytes);
        if self.format == CliOutput::Jsonl
            && let Some(last) = bytes.iter().rposition(|&byte| byte == b'\n')
        {
            let rest = self.pending.split_off(self.pending.len() - bytes.len() + last);
            let lines = std::mem::replace(&mut self.pending, rest);
            self.read_lines(&lines, on_delta);
        }
    }

    pub fn end(&mut self, has_succeeded: bool, on_delta: &mut OnDelta<'_>) {
        let printed = self.unread();
        // A banner may come before the JSON.
        let json = || {
            let starts = [0].into_iter().chain(printed.match_indices("\n{").map(|(at, _)| at).take(1));
            starts
                .filter_map(|at| serde_json::from_str(&printed[at..]).ok())
                .find(|json: &Value| json.is_object() || json.is_array())
        };
        match self.format {
            CliOutput::Jsonl => self.read_lines(printed.as_bytes(), on_delta),
            CliOutput::Json if let Some(json) = json() => {
                let records = json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice);
                let mut if_succeeded = |delta: Delta| {
                    if has_succeeded {
                        on_delta(delta);
                    }
                };
                records.iter().for_each(|record| self.read(record, &mut if_succeeded));
                if records.len() == 1 && !self.has_spoken && self.error.is_none() {
                    self.say(&text_of(&records[0]), &mut if_succeeded);
                }
            }
            _ if has_succeeded => self.say(printed.trim_end(), on_delta),
            _ => {}
        }
    }

    pub fn unread(&self) -> String {
        String::from_utf8_lossy(&self.pending).into()
    }

    fn read_lines(&mut self, lines: &[u8], on_delta: &mut OnDelta<'_>) {
        for record in lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok()) {
            self.read(&record, on_delta);
        }
    }

    /// Knows the records of Claude Code, Gemini CLI and `codex exec`, and plain ones with a text field.
    fn read(&mut self, record: &Value, on_delta: &mut OnDelta<'_>) {
        // What the program's own subagents say is not the reply.
        if !record.is_object() || record["parent_tool_use_id"].is_string() {
            return;
        }
        self.session = self.session_in(record).or(self.session.take());
        // A closing record sums all requests, whereas the meter wants the last.
        let of_request = usage_of(&record["message"]["usage"]);
        self.usage = of_request.or(self.usage).or_else(|| usage_of(&record["usage"]).or(usage_of(&record["stats"])));
        let (event, item) = (&record["event"], &record["item"]);
        let has_failed = record["is_error"] == true || record["error"].is_object() || record["error"].is_string();
        match record["type"].as_str() {
            Some("stream_event") => {
                self.streams = true;
                self.is_between |= event["type"] == "message_start";
                event["delta"]["thinking"].as_str().into_iter().for_each(|text| on_delta(Delta::Thinking(text)));
                self.say(event["delta"]["text"].as_str().unwrap_or_default(), on_delta);
                if let Some((usage, output)) = self.usage.as_mut().zip(event["usage"]["output_tokens"].as_u64()) {
                    (usage.total_tokens, usage.output) =
                        ((usage.total_tokens - usage.output).saturating_add(output), output);
                }
            }
            Some("tool_use" | "tool_result" | "user") => self.is_between = true,
            Some("error") if record["severity"] != "warning" => self.error = Some(text_of(record)),
            None | Some("result" | "assistant" | "turn.failed") if has_failed => {
                let texts = [record, &record["error"], &record["errors"]].map(text_of);
                self.error = texts.into_iter().find(|text| !text.is_empty()).or(Some("it gave no reason".into()));
            }
            Some("assistant") if !self.streams => self.say_whole(&text_of(record), on_delta),
            Some("message") if record["role"] == "assistant" => self.say(&text_of(record), on_delta),
            Some("item.completed") if item["type"] == "agent_message" => self.say_whole(&text_of(item), on_delta),
            Some("result") if !self.has_spoken => self.say(&text_of(record), on_delta),
            None => self.say(&text_of(record), on_delta),
            _ => {}
        }
    }

    /// It goes back as an argument, so nothing odd is taken.
    fn session_in(&self, record: &Value) -> Option<String> {
        let id = match &self.backend.session_id_fields {
            Some(fields) => fields.iter().find_map(|field| record[field].as_str()),
            None => SESSION_FIELDS.iter().find_map(|field| record[field].as_str()),
        }?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
        (id.starts_with(|c: char| c.is_ascii_alphanumeric()) && id.len() <= 200 && id.chars().all(is_plain))
            .then(|| id.into())
    }

    fn say_whole(&mut self, text: &str, on_delta: &mut OnDelta<'_>) {
        self.is_between = true;
        self.say(text, on_delta);
    }

    fn say(&mut self, text: &str, on_delta: &mut OnDelta<'_>) {
        if text.is_empty() {
            return;
        }
        if std::mem::take(&mut self.is_between) && self.has_spoken {
            on_delta(Delta::Text("\n\n"));
        }
        // A program that goes on after an error has got over it.
        (self.has_spoken, self.error) = (true, None);
        on_delta(Delta::Text(text));
    }
}
