//! The `session.message` event: each message as it joins a history. It costs a read, so it is made
//! only while somebody listens.

use std::collections::HashMap;
use std::sync::Arc;

use creel_session::SessionKey;
use creel_store::{Cursor, Row, TranscriptId};
use parking_lot::Mutex;

use crate::error::Result;
use crate::gateway::Gateway;
use crate::handlers::history::display;
use crate::protocol::{GatewayEvent, HistoryMessage, SessionMessage};

/// More than one write ever adds.
const MOST_AT_ONCE: u32 = 64;

pub(crate) type Listening = Arc<()>;

#[derive(Default)]
pub(crate) struct Announcer {
    listeners: Listening,
    /// By chat: how far its history has been told.
    told: Mutex<HashMap<SessionKey, (TranscriptId, u32)>>,
}

impl Gateway {
    pub(crate) fn listen_to_messages(&self) -> Listening {
        self.announcer.listeners.clone()
    }

    pub(crate) fn announce_messages(&self, reason: &str, row: &Row) -> Result<()> {
        let mut told = self.announcer.told.lock();
        if Arc::strong_count(&self.announcer.listeners) == 1 {
            *told = HashMap::new();
            return Ok(());
        }
        let (shown, is_addition) = (row.outline.shown, matches!(reason, "send" | "message" | "reset"));
        // These come from outside the chat's lane, and so may overtake a message.
        if matches!(reason, "patch" | "queued" | "notice") {
            return Ok(());
        }
        let before = match told.insert(row.key.clone(), (row.transcript, shown)) {
            Some((transcript, before)) if transcript == row.transcript => before,
            _ => shown.saturating_sub(1),
        };
        drop(told);
        if !is_addition || shown <= before {
            return Ok(());
        }

        let (store, count) = (self.stores.get_or_create(row.key.agent())?, (shown - before).min(MOST_AT_ONCE));
        let page = store.read(|reader| {
            reader.history(&reader.transcript(row.transcript)?, Cursor::Before(shown + 1), count, false)
        })?;
        for stored in page.into_iter().flat_map(|page| page.rows) {
            let (message_id, message) = display(&stored)?;
            self.emit(GatewayEvent::SessionMessage(SessionMessage {
                session_key: row.key.to_string(),
                session_id: row.session_id.clone(),
                agent_id: row.key.agent().to_string(),
                message: HistoryMessage(message),
                message_id,
                message_seq: stored.position,
            }));
        }
        Ok(())
    }
}
