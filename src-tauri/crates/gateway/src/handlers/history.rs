use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use creel_agent::Inbox;
use creel_session::{Event, EventKind, Kind};
use creel_store::{Cursor, HistoryRow, Page};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use super::lookup::key_of_session;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;
use crate::rows::RowViews;

const DEFAULT_LIMIT: u32 = 200;
const MAX_LIMIT: u32 = 1000;
const META_FIELD: &str = "__openclaw";

pub async fn history(gateway: Arc<Gateway>, params: HistoryParams) -> Result<History> {
    gateway.blocking(move |gateway| read(gateway, &params)).await
}

fn read(gateway: &Gateway, params: &HistoryParams) -> Result<History> {
    let mut key = gateway.key(&params.session_key)?;
    // A job's run has the job's key until the next one starts, and then its own.
    match (key.cron_run(), &params.session_id) {
        (Some((job, run)), _) if gateway.row(&job)?.is_some_and(|row| row.session_id == run) => key = job,
        (None, Some(id)) if key.kind() == Kind::Cron => {
            key = key_of_session(gateway, Some(key.agent().as_str()), id)?
                .filter(|run| *run == key.of_run(id))
                .unwrap_or(key);
        }
        _ => {}
    }
    let mut history = History { session_key: key.to_string(), ..Default::default() };
    let Some(store) = gateway.stores.get(key.agent())? else { return Ok(history) };
    let cursor = match (params.message_id.as_deref(), params.before_seq, params.after_seq) {
        (Some(id), ..) => Cursor::Around(id),
        (_, Some(position), _) => Cursor::Before(position),
        (.., Some(position)) => Cursor::After(position),
        _ => Cursor::Tail(params.offset.unwrap_or(0)),
    };
    let limit = params.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);

    // Read first: a run that ends meanwhile then shows twice, which a client can tell, instead of not at all.
    let in_flight = gateway.lanes.in_flight(&key);
    let (row, found, queued, unanswered) = store.read(|reader| {
        let row = reader.row(&key)?;
        let transcript = reader.transcript_under(&key, params.session_id.as_deref())?;
        let page = transcript.as_ref().map(|found| reader.history(found, cursor, limit, params.session_id.is_some()));
        let current = transcript.as_ref().filter(|transcript| transcript.current);
        let unanswered = current.map_or(Ok(false), |transcript| reader.is_unanswered(transcript.id))?;
        Ok((row, transcript.zip(page.transpose()?.flatten()), reader.queued(&key)?, unanswered))
    })?;
    history.session_info = row.map(|row| RowViews::new(gateway).view(row));
    let Some((transcript, Page { rows, older, newer, total, whereabouts })) = found else {
        let is_named = params.session_id.is_some() || params.message_id.is_some();
        let unknown = || ApiError::invalid(format!("{key} has no such session or message. Search for it again."));
        return if is_named { Err(unknown()) } else { Ok(history) };
    };

    let queued =
        queued.iter().map(|message| QueuedMessage { run_id: Inbox::run_id_of(message).into(), text: message.text() });
    Ok(History {
        session_id: Some(transcript.session_id),
        has_more: older > 0,
        has_newer: newer > 0,
        next_offset: (older > 0).then_some(total - older),
        total_messages: total,
        whereabouts,
        unanswered,
        in_flight_run: in_flight.filter(|_| transcript.current),
        queued: queued.collect(),
        messages: rows.iter().map(|row| Ok(HistoryMessage(display(row)?.1))).collect::<Result<_>>()?,
        ..history
    })
}

fn meta(id: String, row: &HistoryRow) -> MessageMeta {
    let (seq, record_timestamp_ms) = (row.position, row.time);
    MessageMeta {
        id,
        seq,
        record_timestamp_ms,
        kind: None,
        summary: None,
        tokens_before: None,
        tokens_after: None,
        without_model: None,
    }
}

/// With its id.
pub(crate) fn display(row: &HistoryRow) -> serde_json::Result<(String, Box<RawValue>)> {
    if matches!(row.kind, EventKind::User | EventKind::Assistant | EventKind::ToolResult) {
        // Where a field is written twice, the last one counts.
        let plainly = |_| display_message(row, &serde_json::from_str::<Value>(&row.json)?.to_string());
        return display_message(row, &row.json).or_else(plainly);
    }
    let event = Event(serde_json::from_str(&row.json)?);
    let mut meta = meta(event.id_at(row.seq), row);
    let marker =
        |text: &str| json!({"role": "system", "content": [{"type": "text", "text": text}], "timestamp": row.time});
    let mut message = match row.kind {
        EventKind::Compaction => marker("Compaction"),
        EventKind::Reset => marker("Reset"),
        EventKind::BranchSummary => marker("Branch summary"),
        _ => event.body().clone(),
    };
    if row.kind != EventKind::Note {
        meta.kind = event.0["type"].as_str().map(str::to_owned);
        meta.without_model = event.0["withoutModel"].as_str().map(str::to_owned);
        meta.summary = event.0["summary"].as_str().map(str::to_owned);
        (meta.tokens_before, meta.tokens_after) = (event.0["tokensBefore"].as_u64(), event.0["tokensAfter"].as_u64());
    }
    message["role"] = event.role().into();
    message[META_FIELD] = json!(meta);
    Ok((meta.id, to_raw_value(&message)?))
}

#[derive(Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Stored<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow, default)]
    message: BTreeMap<Name<'a>, &'a RawValue>,
}

/// The usual case, and nearly all of a page's bytes: its fields are copied without being parsed.
fn display_message(row: &HistoryRow, json: &str) -> serde_json::Result<(String, Box<RawValue>)> {
    let Stored { id, mut message } = serde_json::from_str(json)?;
    let id = id.and_then(|id| serde_json::from_str::<String>(id.get()).ok());
    let (meta, name) = (meta(Event::id_or_place(id.as_deref(), row.seq), row), Name(META_FIELD.into()));
    let merged = match message.get(&name).and_then(|stored| serde_json::from_str::<Map<_, _>>(stored.get()).ok()) {
        Some(stored) => to_raw_value(
            &stored.into_iter().chain(serde_json::from_value::<Map<_, _>>(json!(meta))?).collect::<Value>(),
        ),
        None => to_raw_value(&meta),
    }?;
    message.insert(name, &merged);
    Ok((meta.id, to_raw_value(&message)?))
}
