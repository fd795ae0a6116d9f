//! OpenClaw's search, with the titles and marked words that it leaves to its clients.

use std::collections::{HashMap, HashSet};

use creel_store::{SnippetPart, fold};
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use super::{OpenClaw, completed, items, text};
use crate::error::Result;
use crate::protocol::*;

const MAX_HITS: usize = 25;
const MAX_KEYS: usize = 200;

impl OpenClaw {
    /// Each is asked in turn. Before 2026.9, another agent than the default is searched by naming its chats.
    async fn search_scopes(&self, params: &SearchParams) -> Result<Vec<Value>> {
        let agent = params.scope.as_ref().and_then(|scope| scope.agent_id.as_deref());
        if let Some(keys) = &params.session_keys {
            return Ok(vec![json!({"sessionKeys": keys})]);
        } else if self.is_recent() {
            return Ok(vec![json!({"scope": completed(&json!({"agentId": agent}), json!({"archived": "all"}))})]);
        }
        let mut scopes = Vec::new();
        for AgentInfo { id, .. } in self.agents(Empty {}).await?.agents {
            if agent.is_some_and(|wanted| wanted != id) {
                continue;
            } else if id == self.default_agent.as_str() {
                scopes.push(json!({}));
                continue;
            }
            let chats = ListParams { agent_id: Some(id.clone()), limit: Some(MAX_KEYS), ..Default::default() };
            let keys: Vec<_> = self.list(chats).await?.sessions.into_iter().map(|row| row.key).collect();
            scopes.extend((!keys.is_empty()).then(|| json!({"agentId": id, "sessionKeys": keys})));
        }
        Ok(scopes)
    }

    pub(super) async fn search(&self, params: SearchParams) -> Result<SearchResults> {
        let (limit, mut hits) = (params.limit.unwrap_or(MAX_HITS).clamp(1, MAX_HITS), Vec::new());
        if !params.query.trim().is_empty() {
            for scope in self.search_scopes(&params).await? {
                let asked = completed(&scope, json!({"query": params.query, "limit": MAX_HITS}));
                hits.extend_from_slice(items(&self.ask("sessions.search", asked).await?["results"]));
            }
        }
        // Past OpenClaw's own limit, asking for more would bring none.
        let has_more = hits.len() > limit && limit < MAX_HITS;
        hits.truncate(limit);

        let keys: HashSet<_> = hits.iter().map(|hit| text(&hit["sessionKey"]).to_owned()).collect();
        let described = try_join_all(keys.into_iter().map(|key| self.describe(KeyParams { key }))).await?;
        let rows: HashMap<_, _> =
            described.into_iter().filter_map(|at| at.session).map(|row| (row.key.clone(), row)).collect();
        let hit = |hit: &Value| {
            let key = text(&hit["sessionKey"]);
            let whereabouts = match rows.get(key) {
                Some(row) if hit["sessionId"] == row.session_id => Whereabouts::Current,
                Some(_) => Whereabouts::Earlier,
                None => Whereabouts::Deleted,
            };
            let (title, parts) =
                (rows.get(key).map_or(key, |row| &row.title), marked(text(&hit["snippet"]), &params.query));
            self.read(completed(
                hit,
                json!({"title": title, "whereabouts": whereabouts, "snippetParts": parts, "timestamp": 0}),
            ))
        };
        Ok(SearchResults { results: hits.iter().map(hit).collect::<Result<_>>()?, has_more })
    }
}

/// OpenClaw matches whole words.
fn marked(snippet: &str, query: &str) -> Vec<SnippetPart> {
    let wanted: HashSet<_> = query.split(|c: char| !c.is_alphanumeric()).map(fold).collect();
    let characters: Vec<_> = snippet.chars().collect();
    let mut parts = Vec::<SnippetPart>::new();
    for run in characters.chunk_by(|a, b| a.is_alphanumeric() == b.is_alphanumeric()) {
        let text: String = run.iter().collect();
        let matched = wanted.contains(&fold(&text));
        match parts.last_mut().filter(|last| last.matched == matched) {
            Some(last) => last.text.push_str(&text),
            None => parts.push(SnippetPart { text, matched }),
        }
    }
    parts
}
