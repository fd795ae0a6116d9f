//! Starting and stopping runs. Each runs as a task of its own, so a client that goes away loses nothing.

use std::sync::Arc;

use creel_agent::{AgentError, Inbox, Receipt};
use creel_session::text::grouped;
use creel_session::{SessionKey, new_id, tokens};
use creel_store::{Listing, Row, Store};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::commands::{COMMANDS, Command, nothing_to_compact};
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::lanes::Ticket;
use crate::protocol::*;
use crate::runs::{Running, chat_event};

const MAX_RUN_ID_BYTES: usize = 256;

/// What a client sent, checked.
struct Said {
    text: String,
    images: Vec<Value>,
    command: Option<Command>,
}

pub async fn send(gateway: Arc<Gateway>, params: SendParams) -> Result<RunStarted> {
    let key = gateway.key(&params.session_key)?;
    let run_id = params.idempotency_key.filter(|id| !id.is_empty()).unwrap_or_else(new_id);
    if run_id.len() > MAX_RUN_ID_BYTES {
        return Err(ApiError::invalid(format!("idempotencyKey may be at most {MAX_RUN_ID_BYTES} bytes.")));
    }
    let images = params.attachments.into_iter().flatten().map(image_block).collect::<Result<Vec<_>>>()?;
    let command = Command::parse(&params.message).filter(|_| images.is_empty());
    let said = Said { text: params.message, images, command };
    check_message(&gateway, &key, &said)?;
    // No await comes before this, so messages keep the order in which they arrived.
    let Some(ticket) = gateway.lanes.join(&key, &run_id)? else {
        return Ok(RunStarted { run_id, status: RunStatus::InFlight });
    };
    let store = gateway.stores.get_or_create(key.agent())?;
    let (acknowledge, acknowledged) = oneshot::channel();
    gateway.tasks.spawn(deliver(gateway.clone(), store, ticket, said, acknowledge));
    let status =
        acknowledged.await.map_err(|_| ApiError::unavailable("The message was not stored. Send it again."))??;
    Ok(RunStarted { run_id, status })
}

fn image_block(Attachment { mime_type, content }: Attachment) -> Result<Value> {
    let data = content.rsplit(',').next().unwrap_or_default().trim();
    let is_base64 = !data.is_empty() && data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    if !is_base64 || !["image/png", "image/jpeg", "image/gif", "image/webp"].contains(&mime_type.as_str()) {
        return Err(ApiError::invalid(
            "An attachment must be a PNG, JPEG, GIF or WebP picture, in base64. Nothing was sent.",
        ));
    }
    Ok(json!({"type": "image", "data": data, "mimeType": mime_type}))
}

/// What cannot be answered is refused before it is stored, so the sender still has the text.
fn check_message(gateway: &Gateway, key: &SessionKey, said: &Said) -> Result<()> {
    if said.text.trim().is_empty() && said.images.is_empty() {
        return Err(ApiError::invalid("The message is empty. Type something to send."));
    }
    if said.command.is_some() {
        return Ok(());
    }
    let listing = gateway.row(key)?.map_or_else(Listing::default, |row| row.listing);
    let window = gateway.models.window(&gateway.model_config(key.agent(), &listing)?);
    let size = tokens::estimate(&said.text);
    if window.known && size > window.tokens {
        let (size, window) = (grouped(size), grouped(window.tokens));
        return Err(ApiError::invalid(format!(
            "The message is about {size} tokens, and the model's whole window is {window}. Shorten it, or connect a model with a larger contextWindow."
        )));
    }
    Ok(())
}

impl Gateway {
    fn inbox<'a>(&self, store: &'a Store, key: &'a SessionKey) -> Inbox<'a> {
        Inbox { store, key, cwd: self.workspace(key), now: self.clock.now() }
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
    said: Said,
    acknowledge: oneshot::Sender<Result<RunStatus>>,
) {
    let inbox = gateway.inbox(&store, &ticket.key);
    let message = inbox.message(&ticket.run.id, &said.text, said.images, said.command.is_some());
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
            let running = Running::new(gateway, store, ticket, row);
            match said.command {
                Some(command) => running.command(command).await,
                None => running.answer().await,
            }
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
    let store = gateway.stores.get_or_create(key.agent())?;
    if !store.read(|reader| reader.is_unanswered(row.transcript))? {
        return Err(ApiError::invalid("The last message has its reply, so there is nothing to retry. Send a new one."));
    }
    let run_id = ticket.run.id.clone();
    gateway.row_changed("retry", &row);
    gateway.tasks.spawn(Running::new(gateway.clone(), store, ticket, row).answer());
    Ok(RunStarted { run_id, status: RunStatus::Started })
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
        let store = gateway.stores.get_or_create(ticket.key.agent())?;
        Running::new(gateway, store, ticket, row).compact(keep_recent, params.instructions.as_deref()).await
    });
    let result = result.await??;
    let reason = result.is_none().then(|| nothing_to_compact(keep_recent).into());
    Ok(Compacted { ok: true, key: key.to_string(), compacted: result.is_some(), reason, result })
}

pub async fn commands(_: Arc<Gateway>, _: Empty) -> Result<CommandList> {
    let described = COMMANDS.map(|command| command.map(str::to_owned));
    Ok(CommandList {
        commands: described.map(|[name, arguments, description]| CommandInfo { name, arguments, description }).into(),
    })
}

pub async fn approvals(gateway: Arc<Gateway>, _: Empty) -> Result<Vec<Approval>> {
    Ok(gateway.approvals.pending())
}

pub async fn resolve(gateway: Arc<Gateway>, params: ResolveParams) -> Result<Done> {
    let was_waiting = gateway.approvals.resolve(&params.id, params.decision);
    was_waiting
        .then_some(Done { ok: true })
        .ok_or_else(|| ApiError::invalid("That command no longer waits: it was answered, stopped or timed out."))
}
