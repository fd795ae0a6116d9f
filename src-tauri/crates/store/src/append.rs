//! Adding to a live chat.

use creel_session::{Entry, Event, Node, SessionKey, new_id};

use crate::database::Writer;
use crate::error::Result;
use crate::nodes::PlacedNode;
use crate::outline::Outline;
use crate::rows::Row;
use crate::search::Indexer;
use crate::spending::Billed;
use crate::transcripts::TranscriptId;

impl Writer<'_> {
    /// The row of `key`, started with an empty transcript if there is none.
    pub fn open_session(&self, key: &SessionKey, now: i64, cwd: &str) -> Result<Row> {
        if let Some(row) = self.row(key)? {
            return Ok(row);
        }
        let header = Event::header(&new_id(), now, cwd);
        let transcript = self.start_transcript(key, &header)?;
        self.put_row(key, transcript, &Entry::new(header.written_id().unwrap_or_default(), now))
    }

    pub(crate) fn start_transcript(&self, key: &SessionKey, header: &Event) -> Result<TranscriptId> {
        let transcript = self.insert_transcript(header.written_id().unwrap_or_default(), key)?;
        let placed = PlacedNode { node: Node::of(header, 0), parent: None, on_branch: false, position: None };
        self.store_event(transcript, header, &placed, Outline::default())?;
        Ok(transcript)
    }

    /// Moves the chat to a new transcript that holds only its context. The old one stays as
    /// earlier history.
    pub fn continue_in_successor(&self, row: &Row, wanted_id: Option<String>, now: i64, cwd: &str) -> Result<Row> {
        let is_taken = wanted_id.as_deref().map(|id| self.transcript_of_session(id)).transpose()?.flatten().is_some();
        let session_id = wanted_id.filter(|_| !is_taken).unwrap_or_else(new_id);
        let context = self.context(row.transcript, u64::MAX)?;
        let mut header = Event::header(&session_id, now, cwd);
        header.0["parentSession"] = row.session_id.as_str().into();
        let transcript = self.start_transcript(&row.key, &header)?;
        let with_id = |(id, mut event): (String, Event)| {
            event.0["id"] = id.into();
            event
        };
        for event in context.events.into_iter().map(with_id).chain(context.checkpoint) {
            self.append(transcript, event)?;
        }
        let mut entry = self.entry(&row.key)?.unwrap_or_default();
        self.record_ending(row.transcript, "compaction", &entry.session_part(), now)?;
        entry.set("sessionId", session_id);
        self.put_row(&row.key, transcript, &entry)
    }

    /// Adds `event` as the new leaf of the active branch.
    pub fn append(&self, transcript: TranscriptId, mut event: Event) -> Result<Outline> {
        let outline = self.transcript(transcript)?.outline;
        event.0["parentId"] = self.id_at(transcript, outline.leaf)?.into();
        let mut node = Node::of(&event, outline.events);
        if let Some(id) = event.earlier_id().and_then(|id| id.as_str()) {
            node.first_kept = self.node_by_id(transcript, id)?.map(|kept| kept.node.seq);
        }
        let position = node.shown.then_some(outline.shown + 1);
        self.store_event(
            transcript,
            &event,
            &PlacedNode { node, parent: outline.leaf, on_branch: true, position },
            outline,
        )
    }

    pub(crate) fn store_event(
        &self,
        transcript: TranscriptId,
        event: &Event,
        placed: &PlacedNode,
        outline: Outline,
    ) -> Result<Outline> {
        let id = self.next_node_id()?;
        self.append_line(transcript, placed.node.seq, &event.0.to_string())?;
        self.insert_node(id, transcript, placed)?;
        self.index_terms(id, &Indexer::default().terms(event))?;
        self.mark_continued(transcript, true)?;
        let outline = self.refresh_outline(transcript, Outline { events: placed.node.seq + 1, ..outline })?;
        self.add_bills(transcript, Billed::of(event, placed.node).as_slice())?;
        Ok(outline)
    }
}
