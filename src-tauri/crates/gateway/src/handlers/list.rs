//! The list of chats: filtered, nested, sorted and paged.

use std::collections::HashMap;
use std::sync::Arc;

use creel_session::SessionKey;
use creel_store::{Row, RowFilter, Store, fold};

use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;
use crate::rows::RowViews;

pub async fn list(gateway: Arc<Gateway>, params: ListParams) -> Result<SessionList> {
    gateway.blocking(move |gateway| read_list(gateway, &params)).await
}

#[derive(Default)]
struct Found {
    rows: Vec<Row>,
    /// Of all the rows, also where only a page was read.
    count: usize,
    sizes: HashMap<SessionKey, u64>,
    child_counts: HashMap<String, u32>,
}

/// The first `wanted` rows of each store, in list order.
fn read_rows(stores: &[Arc<Store>], params: &ListParams, filter: RowFilter, wanted: usize) -> Result<Found> {
    let (mut found, wants_children) = (Found::default(), params.parent_session_key.is_some());
    for store in stores {
        store.read(|reader| {
            let nests = params.nest == Some(true);
            let nested = if nests { reader.nested(filter)? } else { Default::default() };
            let rows = reader.rows(filter, wanted.saturating_add(nested.len()))?.into_iter();
            found.rows.extend(rows.filter(|row| !nests || nested.contains_key(row.key.as_str()) == wants_children));
            found.count += reader.count_rows(filter)? - nested.len();
            nested.into_values().for_each(|parent| *found.child_counts.entry(parent).or_default() += 1);
            if params.wants_sizes() {
                found.sizes.extend(reader.chat_sizes()?);
            }
            Ok(())
        })?;
    }
    found.rows.sort_by(Row::list_order);
    Ok(found)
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
    let words = params.search.as_deref().map(|text| fold(text.trim())).filter(|text| !text.is_empty());
    let parent =
        params.parent_session_key.as_deref().map(|key| gateway.key(key)).transpose()?.map(|key| key.to_string());
    let is_wanted = |row: &SessionRow| {
        words.as_ref().is_none_or(|words| fold(&row.title).contains(words) || fold(&row.key).contains(words))
            && params.kind.is_none_or(|kind| row.kind == kind)
            && params.unread.is_none_or(|unread| row.unread == unread)
            && (parent.is_none() || row.parent_session_key == parent)
    };
    let order = params.sort_by.unwrap_or(SortBy::Activity);
    // The store's own order and filters need only the rows of the page.
    let is_plain = order == SortBy::Activity
        && words.is_none()
        && parent.is_none()
        && params.kind.is_none()
        && params.unread.is_none();

    let stores = gateway.stores_of(params.agent_id.as_deref())?;
    let Found { rows, count, sizes, child_counts } =
        read_rows(&stores, params, filter, if is_plain { offset.saturating_add(limit) } else { usize::MAX })?;
    let view = |row: Row| {
        let (size_bytes, child_count) = (sizes.get(&row.key).copied(), child_counts.get(row.key.as_str()).copied());
        let row = views.view(row);
        SessionRow {
            size_bytes,
            child_count,
            derived_title: (params.include_derived_titles == Some(true)).then(|| row.title.clone()),
            ..row
        }
    };
    let (sessions, total_count): (Vec<_>, _) = if is_plain {
        (rows.into_iter().skip(offset).take(limit).map(view).collect(), count)
    } else {
        let mut all: Vec<_> = rows.into_iter().map(view).filter(is_wanted).collect();
        match order {
            SortBy::Activity => {}
            SortBy::Fullness => all.sort_by(|a, b| b.fullness().total_cmp(&a.fullness())),
            SortBy::Size => all.sort_by_key(|row| std::cmp::Reverse(row.size_bytes)),
        }
        let count = all.len();
        (all.into_iter().skip(offset).take(limit).collect(), count)
    };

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
