use std::sync::Arc;

use creel_store::{Hit, SearchRequest, Whereabouts};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::{FindParams, Found, SearchHit, SearchParams, SearchResults};
use crate::rows::RowViews;

const DEFAULT_LIMIT: usize = 25;
const MAX_LIMIT: usize = 500;
const MAX_QUERY_CHARS: usize = 1000;

pub async fn search(gateway: Arc<Gateway>, params: SearchParams) -> Result<SearchResults> {
    check_length(&params.query)?;
    gateway.blocking(move |gateway| find(gateway, &params)).await
}

pub async fn find_in_chat(gateway: Arc<Gateway>, params: FindParams) -> Result<Found> {
    check_length(&params.query)?;
    let find = move |gateway: &Gateway| -> Result<Found> {
        let (key, skip) = (gateway.key(&params.session_key)?, params.offset.unwrap_or(0));
        let Some(store) = gateway.stores.get(key.agent())? else { return Ok(Found { total: 0, hit: None }) };
        let (total, hit) = store.read(|reader| reader.find(&key, &params.query, skip))?;
        Ok(Found { total, hit: described(gateway, hit).pop() })
    };
    gateway.blocking(find).await
}

fn check_length(query: &str) -> Result<()> {
    if query.chars().count() > MAX_QUERY_CHARS {
        return Err(ApiError::invalid("A search may be at most 1,000 characters. Use a few of its words."));
    }
    Ok(())
}

fn find(gateway: &Gateway, params: &SearchParams) -> Result<SearchResults> {
    let keys =
        params.session_keys.as_ref().map(|keys| keys.iter().map(|key| gateway.key(key)).collect::<Result<Vec<_>>>());
    let keys = keys.transpose()?;
    let stores = gateway.stores_of(params.scope.as_ref().and_then(|scope| scope.agent_id.as_deref()))?;
    let limit = params.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
    let hits = SearchRequest { text: &params.query, keys: keys.as_deref(), limit: limit + 1 }.run(&stores)?;
    Ok(SearchResults { has_more: hits.len() > limit, results: described(gateway, hits.into_iter().take(limit)) })
}

fn described(gateway: &Gateway, hits: impl IntoIterator<Item = Hit>) -> Vec<SearchHit> {
    let views = RowViews::new(gateway);
    // A removed chat is known by the name that it had.
    let listing = |hit: &Hit| match (&hit.row, hit.whereabouts) {
        (Some(row), whereabouts) if whereabouts != Whereabouts::Deleted => Some(row.listing.clone()),
        _ => gateway
            .stores
            .get(hit.transcript.key.agent())
            .ok()??
            .read(|reader| reader.listing_at_end(hit.transcript.id))
            .ok()?,
    };
    let results = hits.into_iter().zip(1u32..).map(|(hit, rank)| SearchHit {
        title: views.title(&hit.transcript.key, listing(&hit).as_ref(), &hit.transcript.outline),
        session_key: hit.transcript.key.to_string(),
        session_id: hit.transcript.session_id,
        message_id: hit.message_id,
        role: hit.role,
        timestamp: hit.time,
        snippet: hit.snippet.iter().map(|part| part.text.as_str()).collect(),
        snippet_parts: hit.snippet,
        whereabouts: hit.whereabouts,
        score: 1.0 / f64::from(rank),
    });
    results.collect()
}
