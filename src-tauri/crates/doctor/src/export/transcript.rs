//! A transcript in the form that every OpenClaw version reads alike: explicit ids and parents, the
//! leaf last, and no `reset` or `leaf` events, which the older ones ignore. None knows of undoing a compaction.

use std::io::Write;

use creel_session::{Event, EventKind};
use creel_store::{PlacedNode, Reader, Result, Transcript, TranscriptId};
use foldhash::{HashMap, HashSet};
use serde_json::Value;

/// The `customType` under which an undone compaction keeps its place and its text, away from the model.
const UNDONE: &str = "creel-undone-compaction";

/// The events that go into one file.
pub(super) struct Portion {
    /// The chat goes on from this file. Any other is an archive.
    pub is_live: bool,
    pub ended_at: i64,
    seqs: Vec<u32>,
}

impl Portion {
    /// What was said before the last reset, or after the point that the chat was rewound to, goes
    /// to an archive: it is kept, and stays out of the model's context.
    pub fn of(transcript: &Transcript, nodes: &[PlacedNode]) -> Vec<Self> {
        let reset = nodes.iter().rfind(|placed| placed.on_branch && placed.node.kind == EventKind::Reset);
        let live = reset.map_or(0, |reset| reset.node.seq)..=transcript.outline.leaf.unwrap_or(0);
        let mut portions = [true, false].map(|is_live| Self { is_live, ended_at: 0, seqs: Vec::new() });
        let mut has_archived_words = false;
        for PlacedNode { node, .. } in nodes {
            if !matches!(node.kind, EventKind::Header | EventKind::Leaf | EventKind::Reset) {
                let is_live = transcript.current && live.contains(&node.seq);
                let portion = &mut portions[usize::from(!is_live)];
                portion.seqs.push(node.seq);
                portion.ended_at = portion.ended_at.max(node.time);
                has_archived_words |= !is_live;
            }
        }
        portions
            .into_iter()
            .filter(|portion| if portion.is_live { transcript.current } else { has_archived_words })
            .collect()
    }
}

pub(super) fn write_transcript(
    reader: Reader,
    transcript: TranscriptId,
    session_id: &str,
    nodes: &[PlacedNode],
    portion: &Portion,
    out: &mut dyn Write,
) -> Result<()> {
    let (mut ids, mut taken) = (HashMap::<u32, String>::default(), HashSet::default());
    let (mut seqs, mut wanted) = (0.., portion.seqs.iter().copied().peekable());
    // A rewind past an undo puts its compaction back in force.
    let undone: HashSet<u32> = nodes
        .iter()
        .filter_map(|undo| undo.node.undoes().filter(|&seq| undo.on_branch == nodes[seq as usize].on_branch))
        .collect();
    reader.each_line(transcript, 0..portion.seqs.last().map_or(1, |last| last + 1), |line| {
        let seq = seqs.next().unwrap_or(0);
        if seq != 0 && wanted.next_if_eq(&seq).is_none() {
            return Ok(());
        }
        let mut event = Event(serde_json::from_str(line)?);
        let mut fields: Vec<(&str, Option<Value>)> = Vec::new();
        if seq == 0 {
            // Version 1 means that there are no ids, and OpenClaw would make new ones.
            let version = event.0["version"].as_u64().filter(|&version| version > 1).unwrap_or(3);
            fields.extend([("id", Some(session_id.into())), ("version", Some(version.into()))]);
        } else {
            let PlacedNode { node, parent, .. } = nodes[seq as usize];
            let id = Some(event.id_at(seq))
                .filter(|id| taken.insert(id.clone()))
                .unwrap_or_else(|| Event::id_or_place(None, seq));
            let parent = parent.and_then(|parent| ids.get(&parent));
            fields.extend([
                ("id", Some(id.as_str().into())),
                ("parentId", Some(parent.cloned().into())),
                ("appendMode", None),
            ]);
            if node.kind == EventKind::Compaction && undone.contains(&seq) {
                fields.extend([("type", Some("custom".into())), ("customType", Some(UNDONE.into()))]);
            } else if node.kind == EventKind::Compaction {
                let kept = node.first_kept.and_then(|kept| {
                    (kept..seq).find(|&at| {
                        nodes[at as usize].on_branch == nodes[seq as usize].on_branch && ids.contains_key(&at)
                    })
                });
                let kept = kept.and_then(|kept| ids.get(&kept)).unwrap_or(&id);
                fields.extend([("firstKeptEntryId", Some(kept.as_str().into())), ("firstKeptEntryIndex", None)]);
            }
            ids.insert(seq, id);
        }

        // An event that needs no change goes out as it arrived.
        fields.retain(|(name, value)| event.0.get(name) != value.as_ref());
        let Some(object) = event.0.as_object_mut().filter(|_| !fields.is_empty()) else {
            return Ok(writeln!(out, "{line}")?);
        };
        for (name, value) in fields {
            _ = match value {
                Some(value) => object.insert(name.into(), value),
                None => object.shift_remove(name),
            };
        }
        Ok(writeln!(out, "{}", event.0)?)
    })
}
