//! Starting and stopping runs. Each runs as a task of its own, so a client that goes away loses nothing.

use std::sync::Arc;

use creel_agent::{AgentError, Inbox, Receipt, Trigger};
use creel_session::text::grouped;
use creel_session::{Event, EventKind, SessionKey, new_id, tokens};
use creel_store::{Cursor, Listing, Row, Store};
use tokio::sync::oneshot;

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::lanes::Ticket;
use crate::protocol::*;
use crate::runs::{Running, chat_event};

const MAX_RUN_ID_BYTES: usize = 256;

pub async fn send(gateway: Arc<Gateway>, params: SendParams) -> Result<RunStarted> {
    let key = gateway.key(&params.session_key)?;
    check_message(&gateway, &key, &params)?;
    let run_id = params.idempotency_key.filter(|id| !id.is_empty()).unwrap_or_else(new_id);
    // No await comes before this, so messages keep the order in which they arrived.
    let Some(ticket) = gateway.lanes.join(&key, &run_id)? else {
        return Ok(RunStarted { run_id, status: RunStatus::InFlight });
    };
    let store = gateway.stores.get_or_create(key.agent())?;
    let (acknowledge, acknowledged) = oneshot::channel();
    gateway.tasks.spawn(deliver(gateway.clone(), store, ticket, params.message, acknowledge));
    let status =
        acknowledged.await.map_err(|_| ApiError::unavailable("The message was not stored. Send it again."))??;
    Ok(RunStarted { run_id, status })
}

/// What cannot be answered is refused before it is stored, so the sender still has the text.
fn check_message(gateway: &Gateway, key: &SessionKey, params: &SendParams) -> Result<()> {
    if params.message.trim().is_empty() {
        return Err(ApiError::invalid("The message is empty. Type something to send."));
    }
    if params.attachments.as_ref().is_some_and(|attachments| !attachments.is_empty()) {
        return Err(ApiError::invalid("Creel does not take attachments. Send the text alone."));
    }
    if params.idempotency_key.as_ref().is_some_and(|id| id.len() > MAX_RUN_ID_BYTES) {
        return Err(ApiError::invalid(format!("idempotencyKey may be at most {MAX_RUN_ID_BYTES} bytes.")));
    }
    let listing = gateway.row(key)?.map_or_else(Listing::default, |row| row.listing);
    let window = gateway.models.window(&gateway.model_config(key.agent(), &listing)?);
    let size = tokens::estimate(&params.message);
    if window.known && size > window.tokens {
        let (size, window) = (grouped(size), grouped(window.tokens));
        return Err(ApiError::invalid(format!(
            "The message is about {size} tokens, and the model's whole window is {window}. Shorten it, or connect a larger model."
        )));
    }
    Ok(())
}

impl Gateway {
    fn inbox<'a>(&self, store: &'a Store, key: &'a SessionKey) -> Inbox<'a> {
        Inbox { store, key, cwd: self.workspace(), now: self.clock.now() }
    }

    /// Messages that were still waiting when the last process ended join their chats, unanswered.
    pub(crate) fn admit_leftovers(&self) -> Result<()> {
        for store in self.stores.all()?.0 {
            for key in store.read(|reader| reader.keys_with_queued())? {
                for message in store.read(|reader| reader.queued(&key))? {
                    self.inbox(&store, &key).admit(Inbox::run_id_of(&message)).wait()?;
                }
            }
        }
        Ok(())
    }
}

async fn deliver(
    gateway: Arc<Gateway>,
    store: Arc<Store>,
    mut ticket: Ticket,
    text: String,
    acknowledge: oneshot::Sender<Result<RunStatus>>,
) {
    let inbox = gateway.inbox(&store, &ticket.key);
    let message = inbox.message(&ticket.run.id, &text);
    let receipt = inbox.receive(message, ticket.must_wait()).await;
    let status =
        |receipt: &Receipt| if matches!(receipt, Receipt::Repeat) { RunStatus::Ok } else { RunStatus::Started };
    _ = acknowledge.send(receipt.as_ref().map(status).map_err(|error| error.clone().into()));
    let stored = match receipt {
        Err(_) | Ok(Receipt::Repeat) => return,
        Ok(Receipt::Stored(row)) => Ok(row),
        Ok(Receipt::Queued(row)) => {
            gateway.row_changed("queued", &row);
            ticket.turn().await;
            gateway.inbox(&store, &ticket.key).admit(&ticket.run.id).await
        }
    };
    match stored {
        Ok(row) => {
            gateway.row_changed("send", &row);
            Running::new(gateway, ticket, row).answer().await;
        }
        Err(error) => {
            let error_message = Some(error.to_string());
            gateway.emit(GatewayEvent::Chat(ChatEvent { error_message, ..chat_event(&ticket, ChatState::Error) }));
        }
    }
}

async fn existing_row(gateway: &Arc<Gateway>, key: &SessionKey) -> Result<Row> {
    let key = key.clone();
    gateway.blocking(move |gateway| Ok(gateway.row(&key)?.ok_or(AgentError::NoSession(key))?)).await
}

fn join_with_new_id(gateway: &Gateway, key: &SessionKey) -> Result<Ticket> {
    gateway.lanes.join(key, &new_id())?.ok_or_else(|| ApiError::unavailable("The run id is in use. Try again."))
}

pub async fn retry(gateway: Arc<Gateway>, params: SessionKeyParams) -> Result<RunStarted> {
    let key = gateway.key(&params.session_key)?;
    let ticket = join_with_new_id(&gateway, &key)?;
    if ticket.must_wait() {
        return Err(ApiError::invalid("A reply is already on its way in this chat. Wait for it, or press Stop."));
    }
    let row = existing_row(&gateway, &key).await?;
    gateway.model_config(key.agent(), &row.listing)?;
    let (store, transcript) = (gateway.stores.get_or_create(key.agent())?, row.transcript);
    if !gateway.blocking(move |_| is_unanswered(&store, transcript)).await? {
        return Err(ApiError::invalid("The last message has its reply, so there is nothing to retry. Send a new one."));
    }
    let run_id = ticket.run.id.clone();
    gateway.row_changed("retry", &row);
    gateway.tasks.spawn(Running::new(gateway.clone(), ticket, row).answer());
    Ok(RunStarted { run_id, status: RunStatus::Started })
}

fn is_unanswered(store: &Store, transcript: creel_store::TranscriptId) -> Result<bool> {
    let page = store.read(|reader| reader.history(&reader.transcript(transcript)?, Cursor::Tail(0), 8, false))?;
    let Some(last) = page.unwrap_or_default().rows.into_iter().rfind(|row| row.kind != EventKind::Compaction) else {
        return Ok(false);
    };
    let was_cut_short =
        matches!(Event(serde_json::from_str(&last.json)?).body()["stopReason"].as_str(), Some("aborted" | "error"));
    Ok(matches!(last.kind, EventKind::User | EventKind::ToolResult) || was_cut_short)
}

pub async fn abort(gateway: Arc<Gateway>, params: AbortParams) -> Result<Aborted> {
    let run_ids = gateway.lanes.abort(&gateway.key(&params.session_key)?, params.run_id.as_deref());
    Ok(Aborted { ok: true, aborted: !run_ids.is_empty(), run_ids })
}

pub async fn compact(gateway: Arc<Gateway>, params: CompactParams) -> Result<Compacted> {
    let key = gateway.key(&params.key)?;
    let is_tail_set = gateway.settings.current().agents.defaults.compaction.keep_recent_tokens.is_some();
    let keep_recent = params.keep_recent.unwrap_or(is_tail_set);
    let (mut ticket, tasks) = (join_with_new_id(&gateway, &key)?, gateway.tasks.clone());
    let result = tasks.spawn(async move {
        ticket.turn().await;
        let row = existing_row(&gateway, &ticket.key).await?;
        let trigger = Trigger::Manual { keep_recent, instructions: params.instructions.as_deref() };
        Running::new(gateway, ticket, row).compact(trigger).await
    });
    let result = result.await??;
    let reason = match keep_recent {
        true => "There is nothing to summarise: the messages since the last summary all count as recent.",
        false => "There is nothing to summarise: no message has come since the last summary.",
    };
    let reason = result.is_none().then(|| reason.into());
    Ok(Compacted { ok: true, key: key.to_string(), compacted: result.is_some(), reason, result })
}
