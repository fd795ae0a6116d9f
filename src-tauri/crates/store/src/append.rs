//! Adding to a live chat.

use creel_session::{Entry, Event, Node, SessionKey, new_id};

use crate::database::Writer;
use crate::error::Result;
use crate::nodes::PlacedNode;
use crate::outline::Outline;
use crate::rows::Row;
use crate::search::Indexer;
use crate::transcripts::TranscriptId;

impl Writer<'_> {
    /// The row of `key`, started with an empty transcript if there is none.
    pub fn open_session(&self, key: &SessionKey, now: i64, cwd: &str) -> Result<Row> {
        if let Some(row) = self.row(key)? {
            return Ok(row);
        }
        let session_id = new_id();
        let transcript = self.insert_transcript(&session_id, key)?;
        let header = Event::header(&session_id, now, cwd);
        let placed = PlacedNode { node: Node::of(&header, 0), parent: None, on_branch: false, position: None };
        self.store_event(transcript, &header, &placed, Outline::default())?;
        self.put_row(key, transcript, &Entry::new(&session_id, now))
    }

    /// Adds `event` as the new leaf of the active branch.
    pub fn append(&self, transcript: TranscriptId, mut event: Event) -> Result<Outline> {
        let outline = self.transcript(transcript)?.outline;
        if let Some(leaf) = outline.leaf {
            event.0["parentId"] = self.log(transcript).event(leaf)?.id_at(leaf).into();
        }
        let mut node = Node::of(&event, outline.events);
        if let Some(id) = event.0["firstKeptEntryId"].as_str() {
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

    fn store_event(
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
        self.refresh_outline(transcript, Outline { events: placed.node.seq + 1, ..outline })
    }
}
