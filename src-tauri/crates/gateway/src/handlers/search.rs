use std::sync::Arc;

use creel_store::{Hit, SearchRequest, Whereabouts};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::{SearchHit, SearchParams, SearchResults};
use crate::rows::RowViews;

const DEFAULT_LIMIT: usize = 25;
const MAX_LIMIT: usize = 500;
const MAX_QUERY_CHARS: usize = 1000;

pub async fn search(gateway: Arc<Gateway>, params: SearchParams) -> Result<SearchResults> {
    if params.query.chars().count() > MAX_QUERY_CHARS {
        return Err(ApiError::invalid("A search may be at most 1,000 characters. Use a few of its words."));
    }
    gateway.blocking(move |gateway| find(gateway, &params)).await
}

fn find(gateway: &Gateway, params: &SearchParams) -> Result<SearchResults> {
    let keys =
        params.session_keys.as_ref().map(|keys| keys.iter().map(|key| gateway.key(key)).collect::<Result<Vec<_>>>());
    let keys = keys.transpose()?;
    let stores = gateway.stores_of(params.scope.as_ref().and_then(|scope| scope.agent_id.as_deref()))?;
    let limit = params.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
    let hits = SearchRequest { text: &params.query, keys: keys.as_deref(), limit: limit + 1 }.run(&stores)?;

    let (views, has_more) = (RowViews::new(gateway), hits.len() > limit);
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
    let results = hits.into_iter().take(limit).zip(1u32..).map(|(hit, rank)| SearchHit {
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
    Ok(SearchResults { results: results.collect(), has_more })
}
