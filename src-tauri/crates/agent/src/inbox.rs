//! Storing what is said to a chat, in the session that it belongs to. This comes before any turn,
//! and needs no model.

use creel_session::{Clock, Entry, Event, ResetPolicy, SessionKey, id_hash};
use creel_store::{Pending, Row, Store, StoreError, Writer};
use serde_json::{Value, json};

use crate::notices::admit_notices;

type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug)]
pub enum Receipt {
    Stored(Admitted),
    /// On disk, waiting for the chat's earlier runs.
    Queued(Row),
    /// This run's message was stored before, in this session and with this reply.
    Repeat(Row, Option<Event>),
}

#[derive(Debug)]
pub struct Admitted {
    pub row: Row,
    /// `reset` or `resume`, if the chat is now in another session.
    pub moved: Option<&'static str>,
}

/// Whether a message starts a new session.
#[derive(Clone, Default)]
pub enum Renewal {
    #[default]
    Never,
    /// With the reason.
    Asked(&'static str),
    ByPolicy(ResetPolicy),
    /// The sender is looking at the session with this id.
    OnScreen(String),
    CronRun,
}

/// What a message does to its chat's row.
#[derive(Clone, Default)]
pub struct Arrival {
    pub renewal: Renewal,
    /// Only a person's message keeps a session fresh.
    pub is_from_person: bool,
    /// For the entry. Null removes one.
    pub fields: Vec<(&'static str, Value)>,
}

#[derive(Clone)]
pub struct Inbox {
    pub key: SessionKey,
    /// Written in the header of a new transcript.
    pub cwd: String,
    pub clock: Clock,
}

/// It follows from the run id, so a repeated send is known even after a restart.
pub fn event_id(run_id: &str) -> String {
    format!("{:016x}", id_hash(run_id))
}

pub(crate) fn user_key(run_id: &str) -> String {
    format!("{run_id}:user")
}

impl Inbox {
    /// `images` are content blocks, and `more` are further fields of the message.
    pub fn message(&self, run_id: &str, text: &str, images: Vec<Value>, more: Vec<(&str, Value)>) -> Event {
        let (content, now): (Value, _) =
            ([json!({"type": "text", "text": text})].into_iter().chain(images).collect(), self.clock.now());
        let mut message =
            json!({"role": "user", "content": content, "timestamp": now, "idempotencyKey": user_key(run_id)});
        more.into_iter().for_each(|(name, value)| message[name] = value);
        Event::new("message", &event_id(run_id), now, json!({"message": message}))
    }

    /// The run that a queued message belongs to.
    pub fn run_id_of(message: &Event) -> &str {
        message.body()["idempotencyKey"].as_str().and_then(|key| key.strip_suffix(":user")).unwrap_or_default()
    }

    pub fn receive(self, store: &Store, message: Event, arrival: Arrival, chat_is_busy: bool) -> Pending<Receipt> {
        store.write(move |writer| {
            if !chat_is_busy {
                self.admit_stranded(writer, None)?;
            }
            if let Some(repeat) = self.repeat(writer, message.written_id().unwrap_or_default())? {
                return Ok(repeat);
            }
            if chat_is_busy {
                writer.enqueue(&self.key, &message)?;
                return Ok(Receipt::Queued(writer.open_session(&self.key, self.clock.now(), &self.cwd)?));
            }
            self.append(writer, message, arrival).map(Receipt::Stored)
        })
    }

    /// Moves a queued message into the transcript.
    pub fn admit(self, store: &Store, run_id: &str, arrival: Arrival) -> Pending<Admitted> {
        let id = event_id(run_id);
        store.write(move |writer| {
            self.admit_stranded(writer, Some(&id))?;
            self.append(writer, writer.dequeue(&self.key, &id)?.ok_or(StoreError::Abandoned)?, arrival)
        })
    }

    /// A full disk can end a run while its message is still queued. Such messages go in before any later one.
    fn admit_stranded(&self, writer: &Writer, later_id: Option<&str>) -> Result<()> {
        for id in writer.queued_ids(&self.key)?.iter().take_while(|id| Some(id.as_str()) != later_id) {
            writer
                .dequeue(&self.key, id)?
                .map(|message| self.append(writer, message, Arrival::default()))
                .transpose()?;
        }
        Ok(())
    }

    /// A repeat can come after a reset, so the session before counts too.
    fn repeat(&self, writer: &Writer, id: &str) -> Result<Option<Receipt>> {
        let Some(row) = writer.row(&self.key)? else { return Ok(None) };
        for transcript in [row.transcript].into_iter().chain(writer.session_before(&row)?) {
            if writer.has_event(transcript, id)? {
                return Ok(Some(Receipt::Repeat(row, writer.reply_to(transcript, id)?)));
            }
        }
        Ok(None)
    }

    fn append(&self, writer: &Writer, message: Event, arrival: Arrival) -> Result<Admitted> {
        let now = self.clock.now();
        let (row, moved) = match writer.row(&self.key)? {
            Some(row) => self.renew(writer, row, arrival.renewal, now)?,
            None => (writer.open_session(&self.key, now, &self.cwd)?, None),
        };
        let mut entry = writer.entry(&self.key)?.unwrap_or_default();
        if message.tokens() > 0 {
            admit_notices(writer, &row, &mut entry)?;
        }
        writer.append(row.transcript, message)?;

        arrival.fields.into_iter().for_each(|(name, value)| entry.put(name, value));
        entry.set("updatedAt", now);
        if arrival.is_from_person {
            entry.set("lastInteractionAt", now);
            entry.remember(crate::SPAWNS, Value::Null);
            if row.archived {
                entry.patch("archivedAt", Value::Null);
            }
        }
        Ok(Admitted { row: writer.put_row(&self.key, row.transcript, &entry)?, moved })
    }

    fn renew(&self, writer: &Writer, row: Row, renewal: Renewal, now: i64) -> Result<(Row, Option<&'static str>)> {
        let reason = match renewal {
            Renewal::Never => None,
            Renewal::Asked(reason) => Some(reason),
            Renewal::CronRun => return Ok((writer.renew_for_cron(&row, now, &self.cwd)?, Some("reset"))),
            Renewal::OnScreen(id) if id == row.session_id => None,
            Renewal::OnScreen(id) => return resume_if_swapped(writer, row, &id, now),
            Renewal::ByPolicy(policy) => {
                due_reset(policy, &row, &writer.entry(&row.key)?.unwrap_or_default(), &self.clock)
            }
        };
        Ok(match reason {
            Some(reason) => (writer.renew(&row, reason, now, &self.cwd)?, Some("reset")),
            None => (row, None),
        })
    }
}

/// `daily` or `idle`, if the session is over.
pub(crate) fn due_reset(policy: ResetPolicy, row: &Row, entry: &Entry, clock: &Clock) -> Option<&'static str> {
    let now = clock.now();
    let header_time = [row.outline.started_at, row.outline.last_event_at].into_iter().find(|&time| time > 0);
    policy.verdict(entry, header_time.unwrap_or(now), now, &clock.zone())
}

fn resume_if_swapped(writer: &Writer, row: Row, session_id: &str, now: i64) -> Result<(Row, Option<&'static str>)> {
    let own = writer.sessions_of_key(&row.key)?;
    match writer.transcript_of_session(session_id)?.filter(|seen| own.contains(&seen.id)) {
        Some(seen) if matches!(writer.ended_by(seen.id)?.as_deref(), Some("daily" | "idle")) => {
            Ok((writer.resume(&row, &seen, now)?, Some("resume")))
        }
        _ => Ok((row, None)),
    }
}
