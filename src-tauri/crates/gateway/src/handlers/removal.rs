//! Deleting a chat into the archive, and restoring it.

use std::sync::Arc;

use creel_doctor::Doctor;
use creel_session::{Kind, SessionKey};
use creel_store::{Past, Removed, Row, Store};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::lanes::Ticket;
use crate::protocol::*;
use crate::rows::RowViews;

/// The reason of a dependant that went with its parent, and comes back with it.
const WITH_PARENT: &str = "deleted";

/// Its subagents, or a job's single runs.
pub(super) fn dependants_of(store: &Store, key: &SessionKey) -> Result<Vec<SessionKey>> {
    let children = store.read(|reader| reader.children(key))?.into_iter().map(|row| row.key);
    Ok(children
        .filter(|child| (child.kind() == Kind::Subagent || child.cron_run().is_some()) && child != key)
        .collect())
}

/// Stops their runs, and keeps new ones waiting for as long as the result is kept.
pub(super) async fn stop_and_claim(gateway: &Gateway, keys: &[SessionKey]) -> Result<Vec<Ticket>> {
    // In one order, so that two such calls cannot wait for each other.
    let keys: std::collections::BTreeSet<_> = keys.iter().collect();
    keys.iter().for_each(|key| _ = gateway.lanes.abort(key, None));
    let mut tickets = Vec::new();
    for key in keys {
        tickets.push(gateway.claim(key).await?);
    }
    Ok(tickets)
}

pub(super) async fn remove_chats(
    gateway: &Arc<Gateway>,
    store: Arc<Store>,
    keys: Vec<SessionKey>,
    reason: &'static str,
) -> Result<Vec<Removed>> {
    let (tickets, owner) = (stop_and_claim(gateway, &keys).await?, gateway.clone());
    let remove = move |doctor: &Doctor| {
        let rows = store
            .read(|reader| keys.iter().filter_map(|key| reader.row(key).transpose()).collect::<Result<Vec<_>, _>>())?;
        let rows: Vec<_> = rows.into_iter().map(|row| (row, reason)).collect();
        let removed = store.remove(&rows, doctor.clock.now());
        drop(tickets);
        match (&removed, &rows[..]) {
            (Ok(removed), [(row, _)]) if !removed.is_empty() => owner.row_gone(&row.key),
            _ => owner.emit(GatewayEvent::list_again("delete", doctor.clock.now())),
        }
        Ok((removed?, rows.len()))
    };
    let (removed, wanted) = gateway.run_job(remove, false).await?;
    gateway.sessions_removed(
        removed.iter().map(|removed| (removed.row.key.clone(), removed.row.session_id.clone())).collect(),
        "deleted",
    );
    let changed =
        || ApiError::unavailable("A chat changed while it was being deleted, so it is still there. Try again.");
    (removed.len() == wanted).then_some(removed).ok_or_else(changed)
}

pub async fn delete(gateway: Arc<Gateway>, params: DeleteParams) -> Result<Deleted> {
    let key = gateway.key(&params.key)?;
    if gateway.settings.current().session.is_main(&key) {
        return Err(ApiError::invalid("A main chat cannot be deleted. Reset it to start afresh, or archive it."));
    }
    let mut result = Deleted {
        ok: true,
        key: key.to_string(),
        deleted: false,
        archived: Vec::new(),
        session_id: None,
        children: Vec::new(),
    };
    let Some((row, store)) = gateway.row(&key)?.zip(gateway.stores.get(key.agent())?) else { return Ok(result) };
    let children = dependants_of(&store, &key)?;
    (result.session_id, result.children) = (Some(row.session_id), children.iter().map(ToString::to_string).collect());
    if params.dry_run != Some(true) {
        let removed =
            remove_chats(&gateway, store, [key.clone()].into_iter().chain(children).collect(), WITH_PARENT).await?;
        result.archived =
            removed.iter().flat_map(|removed| &removed.archives).map(|path| path.display().to_string()).collect();
        result.session_id =
            removed.iter().find(|removed| removed.row.key == key).map(|removed| removed.row.session_id.clone());
        result.deleted = result.session_id.is_some();
    }
    Ok(result)
}

/// The removed chats among `past`, last removed first.
pub(super) fn heads(past: &[Past]) -> Vec<&Past> {
    let mut heads: Vec<_> = past.iter().filter(|past| past.removed_with == Some(past.id)).collect();
    heads.sort_by_key(|past| std::cmp::Reverse((past.ended_at, past.id)));
    heads
}

pub async fn removed(gateway: Arc<Gateway>, params: RemovedParams) -> Result<RemovedList> {
    let (offset, limit) = (params.offset.unwrap_or(0), params.limit.unwrap_or(100));
    let read = move |gateway: &Gateway| {
        let (views, mut removed, mut total_count) = (RowViews::new(gateway), Vec::new(), 0);
        for store in gateway.stores_of(params.agent_id.as_deref())? {
            store.read(|reader| {
                let (past, weights) = (reader.past(None)?, reader.weights()?);
                let (mut sizes, mut heads) = (std::collections::HashMap::<_, u64>::new(), heads(&past));
                past.iter().for_each(|past| {
                    *sizes.entry(past.removed_with).or_default() +=
                        weights.get(&past.id).map_or(0, |size| size.archived + size.stored)
                });
                total_count += heads.len();
                heads.truncate(offset.saturating_add(limit));
                for head in heads {
                    let (outline, listing) = (reader.transcript(head.id)?.outline, reader.listing_at_end(head.id)?);
                    removed.push(RemovedChat {
                        key: head.key.to_string(),
                        agent_id: store.agent().to_string(),
                        session_id: head.session_id.clone(),
                        title: views.title(&head.key, listing.as_ref(), &outline),
                        reason: head.reason.clone().unwrap_or("imported".into()),
                        removed_at: head.ended_at,
                        message_count: outline.displayed(),
                        size_bytes: sizes[&Some(head.id)],
                    });
                }
                Ok(())
            })?;
        }
        removed.sort_by_key(|chat| std::cmp::Reverse(chat.removed_at));
        Ok(RemovedList { removed: removed.into_iter().skip(offset).take(limit).collect(), total_count })
    };
    gateway.blocking(read).await
}

pub async fn restore(gateway: Arc<Gateway>, params: UndeleteParams) -> Result<Undeleted> {
    let key = gateway.key(&params.key)?;
    let nothing = || ApiError::invalid(format!("{key} has no such removed chat. `creel sessions removed` lists them."));
    let (store, ticket) = (gateway.stores.get(key.agent())?.ok_or_else(nothing)?, gateway.claim(&key).await?);
    let restore = move |doctor: &Doctor| {
        let ticket = ticket;
        let past = store.read(|reader| reader.past(Some(&ticket.key)))?;
        let named = |id: &String| past.iter().find(|past| past.session_id == *id).and_then(|past| past.removed_with);
        let is_wanted = |head: &&Past| params.session_id.as_ref().is_none_or(|id| named(id) == Some(head.id));
        let Some(head) = heads(&past).into_iter().find(is_wanted) else { return Ok(None) };
        let row = store.restore(head.id, doctor.clock.now())?;
        Ok(Some((restore_dependants(&store, head, doctor.clock.now())?, row, head.session_id.clone())))
    };
    let (children, row, session_id) = gateway.run_job(restore, false).await?.ok_or_else(nothing)?;
    let agent = key.agent().clone();
    gateway.blocking(move |gateway| super::agents::restore_settings(gateway, &agent)).await?;
    children.iter().chain([&row]).for_each(|row| gateway.row_changed("restore", row));
    Ok(Undeleted { ok: true, key: key.to_string(), as_earlier_session: row.session_id != session_id, session_id })
}

/// The removed dependants of `key`, last removed first.
pub(super) fn removed_dependants(store: &Store, key: &SessionKey) -> Result<Vec<Past>, creel_store::StoreError> {
    store.read(|reader| {
        let mut found = Vec::new();
        for head in heads(&reader.past(None)?) {
            let spawner =
                (head.key.kind() == Kind::Subagent).then(|| reader.entry_at_end(head.id)).transpose()?.flatten();
            let is_own = spawner.is_some_and(|entry| entry.text("spawnedBy") == Some(key.as_str()));
            found.extend((is_own || head.key.cron_run().is_some_and(|(job, _)| job == *key)).then(|| head.clone()));
        }
        Ok(found)
    })
}

fn restore_dependants(store: &Store, parent: &Past, now: i64) -> Result<Vec<Row>, creel_store::StoreError> {
    let together = |child: &Past| child.ended_at == parent.ended_at && child.reason.as_deref() == Some(WITH_PARENT);
    removed_dependants(store, &parent.key)?
        .into_iter()
        .filter(together)
        .map(|child| store.restore(child.id, now))
        .collect()
}
