//! Starting a chat, and moving it from one session to another.

use std::sync::Arc;

use creel_session::{SessionKey, new_id};
use creel_store::{BranchCopy, Row, Store};

use super::sessions::apply_patch;
use crate::chat_settings::entry_fields;
use crate::error::{ApiError, Result};
use crate::forks::{Copies, Lineage};
use crate::gateway::Gateway;
use crate::protocol::*;

pub(super) fn created(store: &Store, row: &Row) -> Result<Created> {
    let entry = store.read(|reader| reader.entry(&row.key))?.unwrap_or_default();
    Ok(Created { ok: true, key: row.key.to_string(), session_id: row.session_id.clone(), entry: entry.0.into() })
}

pub async fn create(gateway: Arc<Gateway>, params: CreateParams) -> Result<Created> {
    let parent = params.parent_session_key.as_deref().map(|key| gateway.key(key)).transpose()?;
    let agent =
        gateway.agent_or_default(params.agent_id.as_deref().or(parent.as_ref().map(|key| key.agent().as_str())))?;
    let key = SessionKey::parse(&params.key.unwrap_or_else(|| format!("chat:{}", new_id())), &agent)?;
    let patch = PatchParams { label: params.label, model: params.model, ..Default::default() };
    let (store, fields) =
        (gateway.store_for_writing(key.agent())?, entry_fields(&patch, &gateway.settings.current(), 0)?);
    super::sessions::check_label(&store, &key, patch.label.as_deref())?;

    match (parent, params.fork == Some(true)) {
        (Some(parent), forks) => start_child(&gateway, &key, parent, forks).await?,
        (None, true) => return Err(ApiError::invalid("A fork needs a parentSessionKey.")),
        (None, false) => {}
    }
    let row = apply_patch(&gateway, &store, &key, fields).await?;
    gateway.row_changed("create", &row);
    gateway.wrote(key.agent());
    if let Some(message) = params.message.filter(|message| !message.trim().is_empty()) {
        let session_id = Some(row.session_id.clone());
        super::chat::send(
            gateway,
            SendParams { session_key: key.to_string(), message, session_id, ..Default::default() },
        )
        .await?;
    }
    created(&store, &row)
}

async fn start_child(gateway: &Arc<Gateway>, key: &SessionKey, parent: SessionKey, forks: bool) -> Result<()> {
    gateway.existing_row(&parent)?;
    if forks && (parent.agent() != key.agent() || gateway.row(key)?.is_some()) {
        return Err(ApiError::invalid("A fork needs a new key, under its parent's agent."));
    }
    let running =
        || ApiError::unavailable("The chat is running, so it cannot be forked now. Wait for the reply, or press Stop.");
    let parents_lane = forks.then(|| gateway.lanes.hold(&parent).ok_or_else(running)).transpose()?;
    let (ticket, copies) = (gateway.claim(key).await?, if forks { Copies::Branch } else { Copies::Nothing });
    let start = move |gateway: &Gateway| {
        let (_parents_lane, ticket) = (parents_lane, ticket);
        gateway.start_child(&ticket.key, Lineage { parent, copies, is_subagent: false }).map(drop)
    };
    gateway.blocking(start).await
}

/// Runs `change` while no turn can, and tells clients.
pub(super) async fn move_on(
    gateway: Arc<Gateway>,
    key: &str,
    reason: &'static str,
    change: impl FnOnce(&Gateway, &Store, SessionKey) -> Result<Row> + Send + 'static,
) -> Result<Created> {
    let key = gateway.key(key)?;
    let ticket = gateway.claim(&key).await?;
    let work = move |gateway: &Gateway| {
        let store = gateway.store_for_writing(key.agent())?;
        let row = change(gateway, &store, key)?;
        if reason == "reset" {
            tokio::runtime::Handle::current().block_on(gateway.session_began(&row, true));
        }
        drop(ticket);
        gateway.row_changed(reason, &row);
        created(&store, &row)
    };
    gateway.blocking(work).await
}

pub async fn reset(gateway: Arc<Gateway>, params: ResetParams) -> Result<Created> {
    let reason = if params.reason == Some(ResetReason::New) { "new" } else { "reset" };
    let renew = move |gateway: &Gateway, store: &Store, key: SessionKey| {
        if !gateway.settings.current().session.is_main(&key) {
            gateway.existing_row(&key)?;
        }
        let (now, cwd) = (gateway.clock.now(), gateway.workspace(&key));
        Ok(store.write(move |writer| writer.renew(&writer.open_session(&key, now, &cwd)?, reason, now, &cwd)).wait()?)
    };
    move_on(gateway, &params.key, "reset", renew).await
}

pub async fn resume(gateway: Arc<Gateway>, params: ResumeParams) -> Result<Created> {
    let ResumeParams { key, session_id, message_id } = params;
    let resume = move |gateway: &Gateway, store: &Store, key: SessionKey| {
        let (row, now) = (gateway.existing_row(&key)?, gateway.clock.now());
        let (own, found) =
            store.read(|reader| Ok((reader.sessions_of_key(&key)?, reader.transcript_of_session(&session_id)?)))?;
        let unknown =
            || ApiError::invalid(format!("{key} has no such earlier session. `creel sessions earlier` lists them."));
        let mut earlier = found.filter(|found| own.contains(&found.id)).ok_or_else(unknown)?;
        let named = message_id
            .map(|id| store.read(|reader| reader.cut_at(earlier.id, &id, false))?.ok_or_else(unknown))
            .transpose()?;
        if let Some(leaf @ Some(_)) =
            named.map(|cut| store.read(|reader| reader.end_of_stretch(earlier.id, cut.leaf))).transpose()?
        {
            // It shares its transcript with later sessions, so it goes on in a copy.
            earlier = store.copy_branch(
                BranchCopy { from: earlier.id, leaf, only_context: false },
                &key,
                now,
                &gateway.workspace(&key),
            )?;
        }
        if earlier.id == row.transcript {
            return Ok(row);
        }
        Ok(store.write(move |writer| writer.resume(&row, &earlier, now)).wait()?)
    };
    move_on(gateway, &key, "resume", resume).await
}

pub async fn earlier(gateway: Arc<Gateway>, params: KeyParams) -> Result<EarlierSessions> {
    let read = move |gateway: &Gateway| {
        let (key, mut sessions) = (gateway.key(&params.key)?, Vec::new());
        let Some(store) = gateway.stores.get(key.agent())? else { return Ok(EarlierSessions { sessions }) };
        store.read(|reader| {
            for id in reader.sessions_of_key(&key)? {
                let (transcript, ended_by) = (reader.transcript(id)?, reader.ended_by(id)?);
                let stretches = reader.stretches(&transcript)?.into_iter().rev().skip(usize::from(transcript.current));
                sessions.extend(stretches.filter(|stretch| stretch.messages > 0).map(|stretch| EarlierSession {
                    session_id: transcript.session_id.clone(),
                    ended_by: if stretch.last_id.is_some() { Some("reset".into()) } else { ended_by.clone() },
                    message_id: stretch.last_id,
                    title: stretch.title,
                    started_at: stretch.started_at,
                    last_message_at: stretch.last_message_at,
                    message_count: stretch.messages,
                }));
            }
            Ok(())
        })?;
        sessions.sort_by_key(|session| std::cmp::Reverse(session.last_message_at));
        Ok(EarlierSessions { sessions })
    };
    gateway.blocking(read).await
}
