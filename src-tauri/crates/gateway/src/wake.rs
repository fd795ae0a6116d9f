//! Notices for a chat, and the turns that they and heartbeats start.

use std::sync::Arc;

use creel_agent::{Sender, queue_notice, waiting_notices};
use creel_session::{AgentId, SessionKey};
use creel_store::TranscriptId;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::lanes::Run;
use crate::runs::{Manner, Running};

/// Opens a notice whose text nobody vouches for.
pub(crate) const FROM_OUTSIDE: &str = "From a webhook:";
const MAX_NOTICE_BYTES: usize = 64 << 10;

pub(crate) fn check_notice(text: &str) -> Result<()> {
    let fits = !text.trim().is_empty() && text.trim_start_matches(FROM_OUTSIDE).trim_start().len() <= MAX_NOTICE_BYTES;
    if fits { Ok(()) } else { Err(ApiError::invalid("A notice needs some text, and at most 64 KB of it.")) }
}

impl Gateway {
    pub(crate) fn main_key(&self, agent: &AgentId) -> SessionKey {
        SessionKey::within(agent, self.settings.current().session.main_key())
    }

    pub(crate) async fn notify(&self, key: &SessionKey, text: String) -> Result<()> {
        check_notice(&text)?;
        self.notify_session(key, text, None).await.map(drop)
    }

    /// With `session`, only if the chat has not been reset or removed since it was in that. Returns whether it is.
    pub(crate) async fn notify_session(
        &self,
        key: &SessionKey,
        text: String,
        session: Option<TranscriptId>,
    ) -> Result<bool> {
        let (key, now, cwd) = (key.clone(), self.clock.now(), self.workspace(key));
        let queued = self.store_for_writing(key.agent())?.write(move |writer| {
            let current = writer.row(&key)?.map(|row| row.transcript);
            if let Some(session) = session.filter(|session| current != Some(*session))
                && (current.is_none() || writer.ended_by(session)?.as_deref() != Some("compaction"))
            {
                return Ok(None);
            }
            let mut had_room = true;
            let row = writer.update_entry(&writer.open_session(&key, now, &cwd)?, |entry| {
                had_room = queue_notice(entry, &text, now)
            })?;
            Ok(Some((row, had_room)))
        });
        match queued.await? {
            None => Ok(false),
            Some((_, false)) => Err(ApiError::unavailable(
                "50 notices already wait in this chat. Send it a message, or turn heartbeats on.",
            )),
            Some((row, true)) => {
                self.row_changed("notice", &row);
                Ok(true)
            }
        }
    }

    /// Starts a turn that nobody asked for. Its run ends with no outcome if there is nothing to answer.
    pub(crate) fn wake(self: &Arc<Self>, key: &SessionKey, mut manner: Manner) -> Result<Arc<Run>> {
        let (store, mut ticket) = (self.store_for_writing(key.agent())?, self.lanes.join_anew(key)?);
        let (gateway, run) = (self.clone(), ticket.run.clone());
        self.tasks.spawn(async move {
            ticket.turn(gateway.patience().stale).await;
            let (key, now, cwd) = (ticket.key.clone(), gateway.clock.now(), gateway.workspace(&ticket.key));
            let is_main = gateway.settings.current().session.is_main(&key);
            let row =
                store.write(
                    move |writer| {
                        if is_main { writer.open_session(&key, now, &cwd).map(Some) } else { writer.row(&key) }
                    },
                );
            match row.await {
                Ok(Some(row)) if !ticket.run.cancel.is_cancelled() => {
                    let notices = waiting_notices(
                        &store.read(|reader| reader.entry(&row.key)).ok().flatten().unwrap_or_default(),
                    );
                    if notices.iter().any(|notice| notice.starts_with(FROM_OUTSIDE)) {
                        manner.sender = Sender::Other;
                    }
                    gateway.row_changed("wake", &row);
                    Running::new(gateway, store, ticket, row, manner).answer_unasked().await
                }
                Ok(_) => {}
                Err(error) => tracing::warn!(key = %ticket.key, "{error}"),
            }
        });
        Ok(run)
    }
}
