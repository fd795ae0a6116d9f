//! A new transcript that starts with a copy of another's branch.

use creel_session::{Event, EventKind, SessionKey, new_id};
use foldhash::HashSet;
use serde_json::Value;

use crate::database::Store;
use crate::error::{Result, StoreError};
use crate::loader::Loader;
use crate::transcripts::{Transcript, TranscriptId};

/// The `customType` of an event which records a memory note that its chat saved.
pub const SAVED_NOTE: &str = "creel-note";

impl crate::Reader<'_> {
    /// The `data` of those events.
    pub fn saved_notes(self, transcript: TranscriptId) -> Result<Vec<Value>> {
        let is_state = |node: &creel_session::Node| node.kind == EventKind::State;
        let states: Vec<_> =
            self.scan_log(transcript, 0, |nodes| nodes.map(|placed| placed.node).filter(is_state).collect())?;
        let (mut log, mut notes) = (self.log(transcript), Vec::new());
        for node in states {
            let mut event = log.event(node.seq)?;
            notes.extend((event.0["customType"] == SAVED_NOTE).then(|| event.0["data"].take()));
        }
        Ok(notes)
    }
}

pub struct BranchCopy {
    pub from: TranscriptId,
    /// The last event to copy.
    pub leaf: Option<u32>,
    /// Leaves out what was compacted.
    pub only_context: bool,
}

impl Store {
    /// The copy is filed under `key`, and has no row yet.
    pub fn copy_branch(&self, copy: BranchCopy, key: &SessionKey, now: i64, cwd: &str) -> Result<Transcript> {
        let (mut loader, session_id) = (Loader::watched(self), new_id());
        self.read(|reader| {
            let mut line = reader.line_to(copy.from, copy.leaf)?;
            let compaction = line.iter().rfind(|node| node.kind == EventKind::Compaction).filter(|_| copy.only_context);
            let start = compaction.map_or(0, |node| node.first_kept.unwrap_or(node.seq));
            line.retain(|node| node.seq >= start);

            let mut header = Event::header(&session_id, now, cwd);
            header.0["parentSession"] = reader.transcript(copy.from)?.session_id.into();
            let mut load = loader.start(session_id.clone(), key.clone())?;
            load.push(&header, &header.0.to_string())?;
            let (mut log, mut ids, mut taken) =
                (reader.log(copy.from), Vec::<(u32, String)>::new(), HashSet::default());
            for node in line {
                let mut event = log.event(node.seq)?;
                let id = Some(event.id_at(node.seq)).filter(|id| taken.insert(id.clone())).unwrap_or_else(new_id);
                let is_note = event.0["customType"] == SAVED_NOTE;
                let Some(fields) = event.0.as_object_mut().filter(|_| !is_note) else { continue };
                fields.retain(|name, _| name != "appendMode" && name != "firstKeptEntryIndex");
                fields.insert("id".into(), id.as_str().into());
                fields.insert("parentId".into(), ids.last().map_or(Value::Null, |(_, parent)| parent.as_str().into()));
                if node.kind == EventKind::Compaction {
                    let kept = node.first_kept.and_then(|kept| ids.get(ids.partition_point(|(seq, _)| *seq < kept)));
                    fields.insert("firstKeptEntryId".into(), kept.map_or(&id, |(_, kept)| kept).as_str().into());
                }
                load.push(&event, &event.0.to_string())?;
                ids.push((node.seq, id));
            }
            load.end(None, None).map(drop)
        })?;
        loader.finish()?;
        self.read(|reader| reader.transcript_of_session(&session_id)?.ok_or(StoreError::Abandoned))
    }
}
