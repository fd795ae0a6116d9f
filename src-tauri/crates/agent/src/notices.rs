//! Lines from the system that wait for a chat's next turn, and turns that nobody asked for.

use creel_session::text::abridge;
use creel_session::{Entry, Event, NOTICES, iso_time, new_id};
use creel_store::{Row, StoreError, Writer};
use serde_json::{Value, json};

use crate::chat::{AgentError, Chat, Trigger};

const MAX_WAITING: usize = 50;
const CHECKLIST_TOKENS: u64 = 2000;
const PROMPT_TYPE: &str = "creel-prompt";
const HEARTBEAT: &str = include_str!("prompts/heartbeat.md").trim_ascii_end();
const REMINDER: &str = include_str!("prompts/reminder.md").trim_ascii_end();

fn listed(entry: &Entry) -> impl Iterator<Item = &Value> {
    entry.own(NOTICES).as_array().into_iter().flatten()
}

pub fn waiting_notices(entry: &Entry) -> Vec<String> {
    listed(entry).filter_map(|notice| notice["text"].as_str()).map(str::to_owned).collect()
}

/// Returns whether there was room. One that already waits is not added again.
pub fn queue_notice(entry: &mut Entry, text: &str, now: i64) -> bool {
    let mut waiting: Vec<_> = listed(entry).cloned().collect();
    if !waiting.iter().any(|notice| notice["text"] == text) {
        if waiting.len() >= MAX_WAITING {
            return false;
        }
        waiting.push(json!({"text": text, "at": now}));
        entry.remember(NOTICES, waiting.into());
    }
    true
}

pub(crate) fn notice_events(entry: &Entry) -> impl Iterator<Item = Event> {
    listed(entry).map(|notice| {
        let (at, text) = (notice["at"].as_i64().unwrap_or(0), notice["text"].as_str().unwrap_or_default());
        let content = format!("[System notice, {}] {text}", iso_time(at));
        Event::new(
            "custom_message",
            &new_id(),
            at,
            json!({"customType": "creel-system", "content": content, "display": true}),
        )
    })
}

/// Moves them from `entry` into the transcript, and returns how many there were.
pub(crate) fn admit_notices(writer: &Writer, row: &Row, entry: &mut Entry) -> Result<usize, StoreError> {
    let count = listed(entry).count();
    notice_events(entry).try_for_each(|notice| writer.append(row.transcript, notice).map(drop))?;
    entry.remember(NOTICES, Value::Null);
    Ok(count)
}

impl Chat<'_> {
    /// Gives the model something to answer. Returns false if there is nothing.
    pub async fn prompt_unasked(&self) -> Result<bool, AgentError> {
        let has_notices =
            listed(&self.store.read(|reader| reader.entry(self.key))?.unwrap_or_default()).next().is_some();
        let checklist = self.workspace.checklist();
        let is_blank =
            |list: &String| list.lines().all(|line| line.starts_with('#') || !line.contains(char::is_alphanumeric));
        let own = self.settings.agents.heartbeat(self.key.agent().as_str()).prompt;
        let prompt = match self.trigger {
            Trigger::Heartbeat if has_notices || !checklist.as_ref().is_some_and(is_blank) => {
                let list =
                    checklist.map(|list| format!("\n\n# HEARTBEAT.md\n\n{}", abridge(list.trim(), CHECKLIST_TOKENS)));
                own.unwrap_or(HEARTBEAT.into()) + &list.unwrap_or_default()
            }
            _ if has_notices => REMINDER.into(),
            _ => return Ok(false),
        };

        let now = self.clock.now();
        let content = format!("{prompt}\n\nIt is {}.", self.clock.local_time());
        let payload = json!({"customType": PROMPT_TYPE, "content": content, "display": false});
        self.write(move |writer, row| {
            let mut entry = writer.entry(&row.key)?.unwrap_or_default();
            admit_notices(writer, &row, &mut entry)?;
            writer.append(row.transcript, Event::new("custom_message", &new_id(), now, payload))?;
            entry.set("updatedAt", now);
            writer.put_row(&row.key, row.transcript, &entry)
        })
        .await?;
        Ok(true)
    }

    /// Left unanswered, a prompt that invites silence would run into the user's next message.
    pub(crate) async fn withdraw_prompt(&self) -> Result<Row, AgentError> {
        let now = self.clock.now();
        self.write(move |writer, row| {
            let leaf = row.outline.leaf.map(|leaf| writer.event_at(row.transcript, leaf)).transpose()?;
            if let Some(prompt) = leaf.filter(|leaf| leaf.0["customType"] == PROMPT_TYPE) {
                let before = writer.cut_at(row.transcript, prompt.0["parentId"].as_str().unwrap_or_default(), false)?;
                writer.move_leaf(row.transcript, before.and_then(|cut| cut.leaf), now)?;
            }
            writer.update_entry(&row, |_| {})
        })
        .await
    }
}
