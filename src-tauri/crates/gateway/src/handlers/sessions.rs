use std::sync::Arc;

use creel_session::{SessionKey, new_id};
use creel_store::{Row, RowFilter, fold};

use crate::commands::{apply, entry_fields};
use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;
use crate::rows::RowViews;

pub async fn list(gateway: Arc<Gateway>, params: ListParams) -> Result<SessionList> {
    gateway.blocking(move |gateway| read_list(gateway, &params)).await
}

pub(crate) fn read_list(gateway: &Gateway, params: &ListParams) -> Result<SessionList> {
    let (mut views, now) = (RowViews::new(gateway), gateway.clock.now());
    let archived = match params.archived {
        Some(Archived::Either(_)) => None,
        Some(Archived::Only(archived)) => Some(archived),
        None => Some(false),
    };
    let filter =
        RowFilter { archived, updated_since: params.active_minutes.map(|minutes| now - i64::from(minutes) * 60_000) };
    let (offset, limit) = (params.offset.unwrap_or(0), params.limit.unwrap_or(usize::MAX));
    let wanted = params.search.as_deref().map(|text| fold(text.trim())).filter(|text| !text.is_empty());
    let is_wanted = |row: &Row, wanted: &str| {
        fold(&views.title(&row.key, Some(&row.listing), &row.outline)).contains(wanted)
            || fold(row.key.as_str()).contains(wanted)
    };

    let stores = gateway.stores_of(params.agent_id.as_deref())?;
    let (mut rows, mut total_count) = (Vec::new(), 0);
    for store in &stores {
        let (found, count) = store.read(|reader| match &wanted {
            None => Ok((reader.rows(filter, offset.saturating_add(limit))?, reader.count_rows(filter)?)),
            Some(wanted) => {
                let mut found = reader.rows(filter, usize::MAX)?;
                found.retain(|row| is_wanted(row, wanted));
                let count = found.len();
                Ok((found, count))
            }
        })?;
        rows.extend(found);
        total_count += count;
    }
    rows.sort_by(Row::list_order);

    let sessions: Vec<_> = rows.into_iter().skip(offset).take(limit).map(|row| views.view(row)).collect();
    let next_offset = Some(offset.saturating_add(sessions.len())).filter(|&next| next < total_count);
    let stores = stores
        .iter()
        .map(|store| StorePath { agent_id: store.agent().to_string(), path: store.path().display().to_string() });
    Ok(SessionList {
        ts: now,
        count: sessions.len(),
        sessions,
        defaults: views.defaults(),
        stores: stores.collect(),
        total_count,
        has_more: next_offset.is_some(),
        next_offset,
    })
}

/// The socket notes which connections asked; the other doors get every event anyway.
pub async fn subscribe(_: Arc<Gateway>, _: Empty) -> Result<Subscribed> {
    Ok(Subscribed { subscribed: true })
}

pub async fn describe(gateway: Arc<Gateway>, params: KeyParams) -> Result<Described> {
    let row = gateway.blocking(move |gateway| gateway.row(&gateway.key(&params.key)?)).await?;
    Ok(Described { session: row.map(|row| RowViews::new(&gateway).view(row)) })
}

pub async fn create(gateway: Arc<Gateway>, params: CreateParams) -> Result<Created> {
    let agent = gateway.agent_or_default(params.agent_id.as_deref())?;
    let key = SessionKey::parse(&params.key.unwrap_or_else(|| format!("chat:{}", new_id())), &agent)?;
    let (now, cwd) = (gateway.clock.now(), gateway.workspace(&key));
    let created = gateway.stores.get_or_create(key.agent())?.write(move |writer| {
        let mut row = writer.open_session(&key, now, &cwd)?;
        if let Some(label) = params.label {
            row = writer.update_entry(&row, |entry| entry.set("label", label))?;
        }
        Ok((row, writer.entry(&key)?.unwrap_or_default()))
    });
    let (row, entry) = created.await?;
    gateway.row_changed("create", &row);
    Ok(Created { ok: true, key: row.key.to_string(), session_id: row.session_id, entry: entry.0.into() })
}

pub async fn patch(gateway: Arc<Gateway>, params: PatchParams) -> Result<Described> {
    let (key, fields) = (gateway.key(&params.key)?, entry_fields(&params, &gateway.settings.current())?);
    let (now, cwd) = (gateway.clock.now(), gateway.workspace(&key));
    let store = gateway.stores.get_or_create(key.agent())?;
    let row = store
        .write(move |writer| writer.update_entry(&writer.open_session(&key, now, &cwd)?, |entry| apply(entry, fields)))
        .await?;
    gateway.row_changed("patch", &row);
    Ok(Described { session: Some(RowViews::new(&gateway).view(row)) })
}
