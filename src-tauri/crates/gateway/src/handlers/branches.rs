//! Rewinds, forks from a message, and the branches that rewinds leave.

use std::sync::Arc;

use creel_session::text::headline;
use creel_session::{SessionKey, iso_time, new_id};

use super::sessions::apply_patch;
use crate::error::{ApiError, Result};
use crate::forks::{Copies, Lineage};
use crate::gateway::Gateway;
use crate::protocol::*;
use crate::rows::RowViews;
use crate::runs::{Manner, Running};

fn no_message(key: &SessionKey) -> ApiError {
    ApiError::invalid(format!("{key} has no such message in this session. `creel sessions history` shows their ids."))
}

pub async fn rewind(gateway: Arc<Gateway>, params: RewindParams) -> Result<Rewound> {
    move_to(gateway, &params.session_key, params.entry_id, true, params.summarize == Some(true)).await
}

pub async fn switch(gateway: Arc<Gateway>, params: SwitchParams) -> Result<Rewound> {
    move_to(gateway, &params.session_key, params.leaf_entry_id, false, params.summarize == Some(true)).await
}

async fn move_to(gateway: Arc<Gateway>, key: &str, id: String, takes_back: bool, summarize: bool) -> Result<Rewound> {
    let key = gateway.key(key)?;
    let (ticket, tasks) = (gateway.claim(&key).await?, gateway.tasks.clone());
    let work = async move {
        let (row, store) = (gateway.existing_row(&key)?, gateway.store_for_writing(key.agent())?);
        let cut =
            store.read(|reader| reader.cut_at(row.transcript, &id, takes_back))?.ok_or_else(|| no_message(&key))?;
        if !store.read(|reader| reader.can_move_to(row.transcript, cut.leaf))? {
            return Err(ApiError::invalid(
                "That message is from before a reset, or shares its id with a later one. Fork from it instead.",
            ));
        }
        let previous_leaf_entry_id = store.read(|reader| reader.id_at(row.transcript, row.outline.leaf))?;
        if cut.leaf != row.outline.leaf {
            gateway.row_changed("moving", &row);
            Running::new(gateway, store, ticket, row, Manner::default()).move_leaf(cut.leaf, summarize).await?;
        }
        Ok(Rewound { editor_text: cut.taken_back, previous_leaf_entry_id })
    };
    tasks.spawn(work).await?
}

pub async fn list(gateway: Arc<Gateway>, params: SessionKeyParams) -> Result<Branches> {
    let read = move |gateway: &Gateway| {
        let key = gateway.key(&params.session_key)?;
        let Some((row, store)) = gateway.row(&key)?.zip(gateway.stores.get(key.agent())?) else {
            return Ok(Branches { branches: Vec::new() });
        };
        let branches =
            store.read(|reader| reader.branches(&reader.transcript(row.transcript)?))?.into_iter().map(|tip| Branch {
                leaf_entry_id: tip.leaf_id,
                headline: tip.headline,
                message_count: tip.messages,
                updated_at: iso_time(tip.time),
                active: tip.is_active,
            });
        Ok(Branches { branches: branches.collect() })
    };
    gateway.blocking(read).await
}

pub async fn fork(gateway: Arc<Gateway>, params: ForkParams) -> Result<Forked> {
    let parent = gateway.key(&params.session_key)?;
    let (key, store) =
        (SessionKey::within(parent.agent(), &format!("chat:{}", new_id())), gateway.store_for_writing(parent.agent())?);
    let (child, source) = (key.clone(), store.clone());
    let copy = move |gateway: &Gateway| {
        let found = source.read(|reader| reader.transcript_under(&parent, params.session_id.as_deref()))?;
        let from = found.ok_or_else(|| no_message(&parent))?;
        let cut =
            source.read(|reader| reader.cut_at(from.id, &params.entry_id, true))?.ok_or_else(|| no_message(&parent))?;
        let listing = gateway.row(&parent)?.map(|row| row.listing);
        let title = RowViews::new(gateway).title(&parent, listing.as_ref(), &from.outline);
        gateway.start_child(&child, Lineage { parent, copies: Copies::UpTo(from.id, cut.leaf), is_subagent: false })?;
        Ok((cut.taken_back, format!("{} (fork)", headline(title.trim_end_matches(" (fork)"), 60))))
    };
    let (editor_text, title) = gateway.blocking(copy).await?;
    gateway.row_changed("create", &apply_patch(&gateway, &store, &key, vec![("displayName", title.into())]).await?);
    Ok(Forked { session_key: key.to_string(), editor_text })
}
