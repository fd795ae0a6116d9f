//! A chat's messages as engines know them: through the reader, or in a session file.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use creel_config::private;
use creel_session::{Event, EventKind, Node, OWN_FIELD, RECALLED, SessionKey, file_id, iso_time};
use creel_store::{Reader, Row, StoreError, TranscriptId};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

const READ_TOGETHER: usize = 256;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    entry_id: String,
    parent_id: Option<String>,
    seq: usize,
    role: String,
    message: Box<RawValue>,
    created_at: String,
}

/// Engines know neither Creel's own notes nor its mark of a speaker, so they get these as the model does.
/// `None` for quotes, which only repeat what is there.
fn as_known(event: Event) -> Option<Event> {
    let kind = event.0["customType"].as_str().unwrap_or_default();
    match kind {
        RECALLED => None,
        _ if kind.starts_with("creel-") || event.body()[OWN_FIELD]["speaker"].is_string() => {
            let mut known = json!({"type": "message", "timestamp": event.0["timestamp"]});
            known["message"] = event.into_message()?.0;
            Some(Event(known))
        }
        _ => Some(event),
    }
}

pub(crate) fn message_of(event: Event) -> Option<Value> {
    let mut event = as_known(event)?;
    let (timestamp, kind, written) = (event.time(), event.kind(), &mut event.0);
    let mut message = match kind {
        _ if written["message"].is_object() => written["message"].take(),
        EventKind::Compaction => {
            json!({"role": "compactionSummary", "summary": written["summary"], "tokensBefore": written["tokensBefore"]})
        }
        EventKind::BranchSummary => {
            json!({"role": "branchSummary", "summary": written["summary"], "fromId": written["fromId"]})
        }
        _ => json!({
            "role": "custom",
            "customType": written["customType"],
            "content": written["content"],
            "display": written["display"],
        }),
    };
    if !message["timestamp"].is_number() {
        message["timestamp"] = timestamp.into();
    }
    Some(message)
}

/// A stretch of the active branch, between two ids that it does not include. An id that is not on it sets no bound.
pub(crate) fn between(
    reader: Reader,
    transcript: TranscriptId,
    after: Option<&str>,
    before: Option<&str>,
) -> Result<Vec<Node>, StoreError> {
    let seq_of = |id: Option<&str>| id.map(|id| reader.node_of(transcript, id)).transpose();
    let (after, before) = (seq_of(after)?.flatten(), seq_of(before)?.flatten());
    reader.messages_between(transcript, after.map(|node| node.seq), before.map(|node| node.seq))
}

fn each_event(
    reader: Reader,
    transcript: TranscriptId,
    nodes: &[Node],
    mut visit: impl FnMut(&Node, Event) -> Result<(), StoreError>,
) -> Result<(), StoreError> {
    for nodes in nodes.chunks(READ_TOGETHER) {
        nodes.iter().zip(reader.events(transcript, nodes)?).try_for_each(|(node, event)| visit(node, event))?;
    }
    Ok(())
}

fn other(error: impl ToString) -> StoreError {
    StoreError::Other(error.to_string())
}

pub(crate) fn entries(reader: Reader, transcript: TranscriptId, fence: Option<&str>) -> Result<Vec<Entry>, StoreError> {
    let mut entries = Vec::<Entry>::new();
    each_event(reader, transcript, &between(reader, transcript, None, fence)?, |node, event| {
        let entry_id = event.id_at(node.seq);
        let Some(message) = message_of(event) else { return Ok(()) };
        entries.push(Entry {
            entry_id,
            parent_id: entries.last().map(|parent| parent.entry_id.clone()),
            seq: entries.len() + 1,
            role: message["role"].as_str().unwrap_or_default().into(),
            message: to_raw_value(&message).map_err(other)?,
            created_at: iso_time(node.time),
        });
        Ok(())
    })?;
    Ok(entries)
}

pub(crate) fn views_dir(state_dir: &Path) -> PathBuf {
    state_dir.join("plugins").join("sessions")
}

/// A copy of the active branch as JSONL, which only grows while the branch does.
#[derive(Clone)]
pub(crate) struct View {
    pub path: PathBuf,
    last_id: Option<String>,
}

impl View {
    pub fn of(state_dir: &Path, key: &SessionKey, session_id: &str) -> Self {
        let name = format!("{}.jsonl", file_id(session_id));
        Self { path: views_dir(state_dir).join(key.agent().as_str()).join(name), last_id: None }
    }

    pub fn catch_up(&mut self, reader: Reader, row: &Row, cwd: &Path, fence: Option<&str>) -> Result<(), StoreError> {
        let last = self.last_id.as_deref().map(|id| reader.node_of(row.transcript, id)).transpose()?.flatten();
        let is_whole = last.is_some() && self.path.exists();
        let mut parent = self.last_id.take().filter(|_| is_whole);
        let nodes = between(reader, row.transcript, parent.as_deref(), fence)?;
        let mut file = BufWriter::new(self.open(is_whole).map_err(other)?);
        if !is_whole {
            let header = Event::header(
                &row.session_id,
                reader.event_at(row.transcript, 0)?.time().unwrap_or(0),
                &cwd.to_string_lossy(),
            );
            writeln!(file, "{}", header.0).map_err(other)?;
        }
        each_event(reader, row.transcript, &nodes, |node, event| {
            let id = event.id_at(node.seq);
            if let Some(mut event) = as_known(event) {
                (event.0["id"], event.0["parentId"]) = (id.as_str().into(), parent.replace(id).into());
                writeln!(file, "{}", event.0).map_err(other)?;
            }
            Ok(())
        })?;
        file.flush().map_err(other)?;
        self.last_id = parent;
        Ok(())
    }

    fn open(&self, appends: bool) -> std::io::Result<File> {
        private::create_dir(self.path.parent().unwrap_or(&self.path))?;
        let mut file = private::open_file(&self.path)?;
        if !appends {
            file.set_len(0)?;
        }
        file.seek(SeekFrom::End(0)).map(|_| file)
    }
}
