//! Storing what the user says. This comes before any turn, and needs no model.

use creel_session::{Event, SessionKey, id_hash};
use creel_store::{Pending, Row, Store, StoreError, Writer};
use serde_json::{Value, json};

#[derive(Debug)]
pub enum Receipt {
    Stored(Row),
    /// On disk, waiting for the chat's earlier runs.
    Queued(Row),
    /// This run's message was stored before.
    Repeat,
}

pub struct Inbox<'a> {
    pub store: &'a Store,
    pub key: &'a SessionKey,
    /// Written in the header of a new transcript.
    pub cwd: String,
    pub now: i64,
}

/// It follows from the run id, so a repeated send is known even after a restart.
fn event_id(run_id: &str) -> String {
    format!("{:016x}", id_hash(run_id))
}

pub(crate) fn user_key(run_id: &str) -> String {
    format!("{run_id}:user")
}

impl Inbox<'_> {
    /// `images` are content blocks. A command is shown in the history, but the model never sees it.
    pub fn message(&self, run_id: &str, text: &str, images: Vec<Value>, is_command: bool) -> Event {
        let content: Value = [json!({"type": "text", "text": text})].into_iter().chain(images).collect();
        let mut message =
            json!({"role": "user", "content": content, "timestamp": self.now, "idempotencyKey": user_key(run_id)});
        if is_command {
            message["excludeFromContext"] = true.into();
        }
        Event::new("message", &event_id(run_id), self.now, json!({"message": message}))
    }

    /// The run that a queued message belongs to.
    pub fn run_id_of(message: &Event) -> &str {
        message.body()["idempotencyKey"].as_str().and_then(|key| key.strip_suffix(":user")).unwrap_or_default()
    }

    pub fn receive(self, message: Event, chat_is_busy: bool) -> Pending<Receipt> {
        let (key, cwd, now) = (self.key.clone(), self.cwd, self.now);
        self.store.write(move |writer| {
            let row = writer.open_session(&key, now, &cwd)?;
            if writer.has_event(row.transcript, message.written_id().unwrap_or_default())? {
                return Ok(Receipt::Repeat);
            }
            if chat_is_busy {
                writer.enqueue(&key, &message)?;
                return Ok(Receipt::Queued(row));
            }
            Ok(Receipt::Stored(append(writer, &row, message, now)?))
        })
    }

    /// Moves a queued message into the transcript.
    pub fn admit(self, run_id: &str) -> Pending<Row> {
        let (key, cwd, now, id) = (self.key.clone(), self.cwd, self.now, event_id(run_id));
        self.store.write(move |writer| {
            let row = writer.open_session(&key, now, &cwd)?;
            match writer.dequeue(&key, &id)? {
                Some(message) => append(writer, &row, message, now),
                None => Ok(row),
            }
        })
    }
}

fn append(writer: &Writer, row: &Row, message: Event, now: i64) -> Result<Row, StoreError> {
    writer.append(row.transcript, message)?;
    writer.update_entry(row, |entry| {
        entry.set("updatedAt", now);
        entry.set("lastInteractionAt", now);
    })
}
