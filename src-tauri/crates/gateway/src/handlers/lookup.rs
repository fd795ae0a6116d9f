//! Finding a chat by what a script knows of it, and glancing at several.

use std::sync::Arc;

use creel_session::text::headline;
use creel_session::{Event, SessionKey};
use creel_store::Cursor;
use serde_json::{Value, json};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

const MAX_PREVIEWS: usize = 64;

pub(super) fn key_of_session(gateway: &Gateway, agent: Option<&str>, session_id: &str) -> Result<Option<SessionKey>> {
    let stores = gateway.stores_of(agent)?;
    let mut found =
        stores.iter().filter_map(|store| store.read(|reader| reader.transcript_of_session(session_id)).transpose());
    Ok(found.next().transpose()?.map(|transcript| transcript.key))
}

pub async fn resolve(gateway: Arc<Gateway>, params: LookupParams) -> Result<Resolved> {
    let find = move |gateway: &Gateway| {
        let agent = params.agent_id.as_deref();
        let (named, key) = match (params.key, params.session_id, params.label) {
            (Some(key), None, None) => (key.clone(), Some(gateway.key(&key)?)),
            (None, Some(id), None) => (id.clone(), key_of_session(gateway, agent, &id)?),
            (None, None, Some(label)) => {
                let stores = gateway.stores_of(agent)?;
                let rows =
                    stores.iter().filter_map(|store| store.read(|reader| reader.row_labelled(&label)).transpose());
                let mut rows = rows.collect::<Result<Vec<_>, _>>()?;
                if rows.len() > 1 {
                    return Err(ApiError::invalid("Several agents have a chat with that label. Name an agentId."));
                }
                (label, rows.pop().map(|row| row.key))
            }
            _ => return Err(ApiError::invalid("Give one of key, sessionId and label.")),
        };
        let row = key.map(|key| gateway.row(&key)).transpose()?.flatten();
        let key = row.ok_or_else(|| ApiError::invalid(format!("No session found: {named}")))?.key;
        Ok(Resolved { ok: true, agent_id: key.agent().to_string(), key: key.to_string() })
    };
    gateway.blocking(find).await
}

pub async fn preview(gateway: Arc<Gateway>, params: GlanceParams) -> Result<Glances> {
    let (limit, chars) = (params.limit.unwrap_or(12).clamp(1, 50), params.max_chars.unwrap_or(240).clamp(20, 2000));
    let glance = move |gateway: &Gateway, key: String| {
        let found = gateway.row(&gateway.key(&key)?)?;
        let Some(row) = found else { return Ok(Glance { key, status: "missing".into(), items: Vec::new() }) };
        let store = gateway.stores.get_or_create(row.key.agent())?;
        let page =
            store.read(|reader| reader.history(&reader.transcript(row.transcript)?, Cursor::Tail(0), limit, false))?;
        let events = page
            .into_iter()
            .flat_map(|page| page.rows)
            .filter_map(|row| serde_json::from_str(&row.json).ok().map(Event));
        let items = events.map(|event| GlanceItem {
            role: event.role().replace("toolResult", "tool"),
            text: headline(&event.text(), chars),
        });
        let items: Vec<_> = items.filter(|item| !item.text.is_empty()).collect();
        Ok(Glance { key, status: if items.is_empty() { "empty" } else { "ok" }.into(), items })
    };
    let read = move |gateway: &Gateway| {
        let previews =
            params.keys.into_iter().take(MAX_PREVIEWS).map(|key| glance(gateway, key)).collect::<Result<_>>()?;
        Ok(Glances { ts: gateway.clock.now(), previews })
    };
    gateway.blocking(read).await
}

/// The socket notes which connections asked; the other doors get every event anyway.
pub async fn subscribe(gateway: Arc<Gateway>, params: KeyParams) -> Result<Subscribed> {
    Ok(Subscribed { subscribed: true, key: Some(gateway.key(&params.key)?.to_string()) })
}

pub async fn unsubscribe(_: Arc<Gateway>, _: Empty) -> Result<Subscribed> {
    Ok(Subscribed { subscribed: false, key: None })
}

/// OpenClaw's terminal client asks for these as it starts. No tool of Creel's raises one.
pub async fn questions(_: Arc<Gateway>, _: Empty) -> Result<Value> {
    Ok(json!({"questions": []}))
}

pub async fn plugin_approvals(_: Arc<Gateway>, _: Empty) -> Result<Vec<Value>> {
    Ok(Vec::new())
}
