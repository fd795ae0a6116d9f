//! The one way in for a message, whoever sends it. Each run is a task of its own, so a client that
//! goes away loses nothing.

use std::sync::Arc;

use creel_agent::{Admitted, Arrival, Inbox, Receipt, Renewal};
use creel_session::text::grouped;
use creel_session::{SessionKey, tokens};
use creel_store::{Listing, Store};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::commands::{Command, Rights, reset_trigger};
use crate::error::{ApiError, Result};
use crate::forks::Lineage;
use crate::gateway::Gateway;
use crate::lanes::{Ended, Run, Ticket};
use crate::protocol::*;
use crate::runs::{Manner, Running, chat_event};

/// The header and one message.
const FIRST_EVENTS: u32 = 2;
const MAX_RUN_ID_BYTES: usize = 256;

/// What was sent, checked.
#[derive(Default)]
pub(crate) struct Said {
    text: String,
    images: Vec<Value>,
    command: Option<Command>,
    /// It asks for a new session, for this reason.
    reset: Option<&'static str>,
    /// More fields for the stored message.
    pub fields: Vec<(&'static str, Value)>,
}

#[derive(Default)]
pub(crate) struct Submission {
    pub said: Said,
    pub arrival: Arrival,
    pub manner: Manner,
    /// Where the chat comes from, if this is its first message.
    pub lineage: Option<Lineage>,
}

pub(crate) struct Accepted {
    pub run: Arc<Run>,
    receipt: Option<oneshot::Receiver<Result<(RunStatus, String)>>>,
}

impl Accepted {
    /// Returns once the message is on disk, with the id of its session if that is known.
    pub async fn stored(&mut self) -> Result<(RunStatus, Option<String>)> {
        let Some(receipt) = self.receipt.take() else { return Ok((RunStatus::InFlight, None)) };
        let (status, session_id) =
            receipt.await.map_err(|_| ApiError::unavailable("The message was not stored. Send it again."))??;
        Ok((status, Some(session_id)))
    }
}

impl Said {
    /// From a program, which gives no commands.
    pub fn plain(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn by_person(
        text: String,
        attachments: Option<Vec<Attachment>>,
        rights: Rights,
        triggers: &[String],
    ) -> Result<Self> {
        let images = attachments.into_iter().flatten().map(image_block).collect::<Result<Vec<_>>>()?;
        let reset = reset_trigger(&text, triggers);
        let (reset, text, command) = match reset.filter(|_| rights != Rights::None) {
            Some((reason, rest)) if !rest.is_empty() || !images.is_empty() => (Some(reason), rest.into(), None),
            Some((reason, _)) => (Some(reason), text, Some(Command::Renewed)),
            None if reset.is_some() => (None, text, Some(Command::Refused)),
            None => {
                let command = Command::parse(&text, rights).filter(|_| images.is_empty());
                (None, text, command)
            }
        };
        Ok(Self { text, images, command, reset, fields: Vec::new() })
    }

    /// Only the owner's messages can be plugins' commands.
    pub async fn or_plugin_command(mut self, gateway: &Gateway, rights: Rights) -> Self {
        if self.is_plain()
            && self.images.is_empty()
            && let Some((name, argument)) = gateway.plugin_command(&self.text).await
        {
            self.command =
                Some(if rights == Rights::All { Command::OfPlugin(name, argument) } else { Command::Refused });
        }
        self
    }

    pub fn needs_model(&self) -> bool {
        self.command.is_none()
    }

    /// Neither a command nor a reset.
    pub fn is_plain(&self) -> bool {
        self.needs_model() && self.reset.is_none()
    }

    pub fn check_not_empty(&self) -> Result<()> {
        let is_empty = self.text.trim().is_empty() && self.images.is_empty();
        if is_empty { Err(ApiError::invalid("The message is empty. Type something to send.")) } else { Ok(()) }
    }
}

pub(crate) fn image_block(Attachment { mime_type, content }: Attachment) -> Result<Value> {
    let data = content.rsplit(',').next().unwrap_or_default().trim();
    let is_base64 = !data.is_empty() && data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    if !is_base64 || !["image/png", "image/jpeg", "image/gif", "image/webp"].contains(&mime_type.as_str()) {
        return Err(ApiError::invalid(
            "An attachment must be a PNG, JPEG, GIF or WebP picture, in base64. Nothing was sent.",
        ));
    }
    Ok(json!({"type": "image", "data": data, "mimeType": mime_type}))
}

impl Gateway {
    /// What no model could answer is refused before it is stored, so the sender still has the text.
    /// With `needs_model`, so is a message to a chat that has none.
    pub(crate) fn check_message(&self, key: &SessionKey, said: &Said, needs_model: bool) -> Result<()> {
        said.check_not_empty()?;
        if !said.needs_model() {
            return Ok(());
        }
        let listing = self.row(key)?.map_or_else(Listing::default, |row| row.listing);
        let window = match self.model_config(key.agent(), &listing) {
            Err(_) if !needs_model => return Ok(()),
            config => self.models.window(&config?),
        };
        let size = tokens::estimate(&said.text);
        if window.known && size > window.tokens {
            let (size, window) = (grouped(size), grouped(window.tokens));
            return Err(ApiError::invalid(format!(
                "The message is about {size} tokens, and the model's whole window is {window}. Shorten it, or connect a model with a larger contextWindow."
            )));
        }
        Ok(())
    }

    /// It does not wait, so that messages keep the order in which they arrived.
    pub(crate) fn submit(self: &Arc<Self>, key: &SessionKey, run_id: &str, submission: Submission) -> Result<Accepted> {
        if run_id.len() > MAX_RUN_ID_BYTES {
            return Err(ApiError::invalid(format!("idempotencyKey may be at most {MAX_RUN_ID_BYTES} bytes.")));
        }
        let store = self.store_for_writing(key.agent())?;
        let ticket = match self.lanes.join(key, run_id)? {
            Ok(ticket) => ticket,
            Err(run) => return Ok(Accepted { run, receipt: None }),
        };
        let (run, (acknowledge, receipt)) = (ticket.run.clone(), oneshot::channel());
        self.tasks.spawn(deliver(self.clone(), store, ticket, submission, acknowledge));
        Ok(Accepted { run, receipt: Some(receipt) })
    }

    fn inbox(&self, key: &SessionKey) -> Inbox {
        Inbox { key: key.clone(), cwd: self.workspace(key), clock: self.clock.clone() }
    }

    /// Messages that were still waiting when the last process ended join their chats, unanswered.
    pub(crate) fn admit_leftovers(&self) -> Result<()> {
        for store in self.stores.all()?.0 {
            for key in store.read(|reader| reader.keys_with_queued())? {
                for message in store.read(|reader| reader.queued(&key))? {
                    self.inbox(&key).admit(&store, Inbox::run_id_of(&message), Arrival::default()).wait()?;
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
    Submission { mut said, mut arrival, manner, lineage }: Submission,
    acknowledge: oneshot::Sender<Result<(RunStatus, String)>>,
) {
    let inbox = gateway.inbox(&ticket.key);
    said.fields.extend(said.command.is_some().then(|| ("excludeFromContext", true.into())));
    let message = inbox.message(&ticket.run.id, &said.text, said.images, said.fields);
    arrival.renewal = said.reset.map_or(arrival.renewal, Renewal::Asked);
    let received = async {
        ticket.wait_for_start().await;
        if let Some(lineage) = lineage.filter(|_| !ticket.must_wait()) {
            let key = ticket.key.clone();
            gateway.blocking(move |gateway| gateway.start_child(&key, lineage)).await?;
        }
        Ok::<_, ApiError>(inbox.clone().receive(&store, message, arrival.clone(), ticket.must_wait()).await?)
    };
    let receipt = received.await;
    ticket.run.started.cancel();
    _ = acknowledge.send(receipt.as_ref().map_err(Clone::clone).map(|receipt| match receipt {
        Receipt::Repeat(row, _) => (RunStatus::Ok, row.session_id.clone()),
        Receipt::Stored(Admitted { row, .. }) | Receipt::Queued(row) => (RunStatus::Started, row.session_id.clone()),
    }));

    let admitted = match receipt {
        Err(_) => return,
        Ok(Receipt::Repeat(row, reply)) => return ticket.run.end(Ended::as_stored(row, reply)),
        Ok(Receipt::Stored(admitted)) => Ok(admitted),
        Ok(Receipt::Queued(row)) => {
            gateway.row_changed("queued", &row);
            ticket.turn(gateway.patience().stale).await;
            // It has been acknowledged, so it outwaits whatever holds the store.
            loop {
                match inbox.clone().admit(&store, &ticket.run.id, arrival.clone()).await {
                    Err(error) if error.is_busy() && !gateway.closing.is_cancelled() => ticket.run.shows_life(),
                    admitted => break admitted,
                }
            }
        }
    };
    match admitted {
        Ok(Admitted { row, moved }) => {
            gateway.run_started(&ticket, moved.unwrap_or("send"), &row);
            if moved == Some("reset") || row.outline.events <= FIRST_EVENTS {
                ticket.run.cancel.run_until_cancelled(gateway.session_began(&row, moved.is_some())).await;
            }
            let running = Running::new(gateway, store, ticket, row, manner);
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
