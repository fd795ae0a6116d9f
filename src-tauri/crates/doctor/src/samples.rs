//! Invented chats, for trying Creel with no history. They are written in OpenClaw's file format
//! and go through the importer like any other.

use creel_session::{AgentId, Event, SessionKey};
use serde_json::{Map, Value, json};

use crate::error::{Result, at};
use crate::import::Doctor;
use crate::report::Report;
use crate::source::layout::INDEX_NAME;

/// `@chat key | label | minutes ago`, then `@user`, `@assistant`, `@compaction` and
/// `@tool name | command | lines of output`.
const SCRIPT: &str = include_str!("samples.txt");
const WINDOW: u64 = 32_768;
const MINUTE_MS: i64 = 60_000;

impl Doctor<'_> {
    /// Adds the samples that are not there yet.
    pub fn samples(&self) -> Result<Report> {
        let folder = tempfile::tempdir().map_err(at(&std::env::temp_dir()))?;
        let store = self.stores.get_or_create(&AgentId::default())?;
        let mut index = Map::new();
        for (number, chat) in SCRIPT.split("@chat ").skip(1).enumerate() {
            let (title, script) = chat.split_once('\n').unwrap_or_default();
            let [key, label, minutes_ago] = fields(title);
            let session_id = format!("00000000-0000-4000-8000-5a3b1e{number:06}");
            if store.read(|reader| reader.transcript_origin(&session_id))?.is_some() {
                continue;
            }
            let updated_at = self.clock.now() - minutes_ago.parse().unwrap_or(0) * MINUTE_MS;
            let entry =
                json!({"sessionId": session_id, "updatedAt": updated_at, "label": label, "contextTokens": WINDOW});
            index.insert(SessionKey::within(store.agent(), key).to_string(), entry);
            let path = folder.path().join(format!("{session_id}.jsonl"));
            std::fs::write(&path, transcript(&session_id, script, updated_at)).map_err(at(&path))?;
        }
        if index.is_empty() {
            return Ok(Report::new("import", Vec::new()));
        }
        let path = folder.path().join(INDEX_NAME);
        std::fs::write(&path, Value::from(index).to_string()).map_err(at(&path))?;
        self.copy(&folder.path().to_string_lossy())
    }
}

fn fields(line: &str) -> [&str; 3] {
    let mut fields = line.split('|').map(str::trim);
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

fn transcript(session_id: &str, script: &str, ended_at: i64) -> String {
    let steps: Vec<_> = script.split('@').skip(1).map(|step| step.split_once('\n').unwrap_or((step, ""))).collect();
    let mut time = ended_at - steps.len() as i64 * MINUTE_MS;
    let mut events = vec![Event::header(session_id, time, "")];
    for (head, text) in steps {
        time += MINUTE_MS;
        let (id, text) = (format!("s{}", events.len()), text.trim());
        let message = |id: &str, message: Value| Event::new("message", id, time, json!({"message": message}));
        if let Some(tool) = head.strip_prefix("tool ") {
            let [name, command, lines] = fields(tool);
            let (field, output): (_, fn(u32) -> String) =
                if name == "read" { ("path", campsite_line) } else { ("command", log_line) };
            let call = json!({"type": "toolCall", "id": id, "name": name, "arguments": {field: command}});
            let output = (0..lines.parse().unwrap_or(0)).map(output).collect::<String>();
            events.push(message(&id, json!({"role": "assistant", "content": [call]})));
            events.push(message(
                &format!("{id}r"),
                json!({"role": "toolResult", "toolCallId": id, "toolName": name, "content": output}),
            ));
        } else if head == "compaction" {
            let before: u64 = events.iter().map(Event::tokens).sum();
            events.push(Event::new(
                head,
                &id,
                time,
                json!({"summary": text, "firstKeptEntryId": id, "tokensBefore": before}),
            ));
        } else {
            events.push(message(&id, json!({"role": head, "content": [{"type": "text", "text": text}]})));
        }
    }
    for child in 2..events.len() {
        events[child].0["parentId"] = events[child - 1].0["id"].clone();
    }
    events.iter().map(|event| format!("{}\n", event.0)).collect()
}

fn log_line(line: u32) -> String {
    let (minute, second, kilobytes) = (line / 20, line % 20 * 3, 40 + line * 379 % 9000);
    let (retry, millis) = if line % 17 == 5 { (1, 5200 + line) } else { (0, 30 + line * 53 % 400) };
    format!(
        "02:{minute:02}:{second:02} upload part-{line:04} size={kilobytes}kB took={millis}ms retry={retry} status=ok\n"
    )
}

fn campsite_line(line: u32) -> String {
    format!("site-{line:03},km {},{} euros,showers,open May to September\n", line * 2 + 3, 11 + line * 7 % 9)
}
