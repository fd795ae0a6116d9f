//! Messages that were acknowledged while their chat was busy. They wait here, on disk, so that
//! each enters the transcript after the reply before it.

use creel_session::{Event, SessionKey};
use rusqlite::OptionalExtension;

use crate::database::{Reader, Writer};
use crate::error::Result;

impl Reader<'_> {
    /// Oldest first.
    pub fn queued(self, key: &SessionKey) -> Result<Vec<Event>> {
        let mut select = self.sql.prepare_cached("SELECT event FROM queued WHERE session_key = ? ORDER BY id")?;
        let events =
            select.query_and_then([key.as_str()], |row| Ok(Event(serde_json::from_str(&row.get::<_, String>(0)?)?)))?;
        events.collect()
    }

    /// Oldest first.
    pub fn queued_ids(self, key: &SessionKey) -> Result<Vec<String>> {
        let mut select = self.sql.prepare_cached("SELECT event_id FROM queued WHERE session_key = ? ORDER BY id")?;
        Ok(select.query_map([key.as_str()], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn keys_with_queued(self) -> Result<Vec<SessionKey>> {
        let mut select = self.sql.prepare_cached("SELECT DISTINCT session_key FROM queued")?;
        let keys = select.query_map([], |row| Ok(SessionKey::within(self.agent, row.get_ref(0)?.as_str()?)))?;
        Ok(keys.collect::<Result<_, _>>()?)
    }
}

impl Writer<'_> {
    pub fn enqueue(&self, key: &SessionKey, event: &Event) -> Result<()> {
        let mut insert =
            self.sql.prepare_cached("INSERT OR IGNORE INTO queued (session_key, event_id, event) VALUES (?, ?, ?)")?;
        insert.execute([key.as_str(), event.written_id().unwrap_or_default(), &event.0.to_string()])?;
        Ok(())
    }

    pub fn dequeue(&self, key: &SessionKey, event_id: &str) -> Result<Option<Event>> {
        let mut delete =
            self.sql.prepare_cached("DELETE FROM queued WHERE session_key = ? AND event_id = ? RETURNING event")?;
        let json: Option<String> = delete.query_row([key.as_str(), event_id], |row| row.get(0)).optional()?;
        json.map(|json| Ok(Event(serde_json::from_str(&json)?))).transpose()
    }
}
