//! Chats that come from another chat.

use creel_session::{Entry, SessionKey};
use creel_store::{BranchCopy, Row, TranscriptId};

use crate::error::Result;
use crate::gateway::Gateway;

/// A child of a fuller chat would start with no room of its own.
pub(crate) const MAX_FORKED_TOKENS: u64 = 100_000;

pub(crate) struct Lineage {
    pub parent: SessionKey,
    pub copies: Copies,
    pub is_subagent: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Copies {
    Nothing,
    /// What the model sees, less a reply that is still calling tools.
    Context,
    Branch,
    /// The branch up to this event, whatever its size.
    UpTo(TranscriptId, Option<u32>),
}

impl Gateway {
    /// Gives `key` its first row, unless it has one or the parent has none. The caller holds its lane.
    pub(crate) fn start_child(
        &self,
        key: &SessionKey,
        Lineage { parent, copies, is_subagent }: Lineage,
    ) -> Result<Option<Row>> {
        let store = self.store_for_writing(key.agent())?;
        if store.read(|reader| reader.row(key))?.is_some() {
            return Ok(None);
        }
        let (row, parent_entry) = (self.row(&parent)?, store.read(|reader| reader.entry(&parent))?.unwrap_or_default());
        let copy = match (copies, &row) {
            (Copies::UpTo(from, leaf), _) => Some(BranchCopy { from, leaf, only_context: false }),
            (_, None) => return Ok(None),
            (Copies::Nothing, _) => None,
            (_, Some(row)) if row.outline.tokens > MAX_FORKED_TOKENS => None,
            (Copies::Branch, Some(row)) => {
                Some(BranchCopy { from: row.transcript, leaf: row.outline.leaf, only_context: false })
            }
            (Copies::Context, Some(row)) => Some(BranchCopy {
                from: row.transcript,
                leaf: store.read(|reader| reader.settled_leaf(row))?,
                only_context: true,
            }),
        };

        let (key, now, cwd) = (key.clone(), self.clock.now(), self.workspace(key));
        let copied = copy.map(|copy| store.copy_branch(copy, &key, now, &cwd)).transpose()?;
        let started = store.write(move |writer| {
            let (transcript, session_id) = match &copied {
                Some(copied) => (copied.id, copied.session_id.clone()),
                None => writer.open_session(&key, now, &cwd).map(|row| (row.transcript, row.session_id))?,
            };
            let mut entry: Entry = parent_entry.for_fork(&session_id, now);
            entry.set(if is_subagent { "spawnedBy" } else { "parentSessionKey" }, parent.as_str());
            entry.put("forkedFromParent", copied.is_some().then_some(true).into());
            // Whoever took the shell from a chat has taken it from its helpers.
            entry.put("elevatedLevel", parent_entry.text("elevatedLevel").filter(|level| *level == "off").into());
            writer.put_row(&key, transcript, &entry)
        });
        Ok(Some(started.wait()?))
    }
}
