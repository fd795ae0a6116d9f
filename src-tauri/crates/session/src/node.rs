use crate::event::{Event, EventKind};
use crate::message::Part;
use crate::tree::id_hash;

/// The few facts about an event that paging and meters need, so that they never read its JSON.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub seq: u32,
    pub kind: EventKind,
    pub id_hash: i64,
    pub time: i64,
    pub shown: bool,
    /// It holds words of the user or the assistant, as opposed to tool traffic alone.
    pub spoken: bool,
    pub tokens: u32,
    pub reported_tokens: Option<u32>,
    /// For a checkpoint: the first earlier event that the model still sees. For an undo: its compaction.
    pub first_kept: Option<u32>,
}

impl Node {
    pub fn of(event: &Event, seq: u32) -> Self {
        let narrow = |tokens: u64| u32::try_from(tokens).unwrap_or(u32::MAX);
        Self {
            seq,
            kind: event.kind(),
            id_hash: id_hash(&event.id_at(seq)),
            time: event.time().unwrap_or(0),
            shown: event.is_shown(),
            spoken: matches!(event.kind(), EventKind::User | EventKind::Assistant)
                && event.is_shown()
                && event.parts().any(|part| matches!(part, Part::Text(text) if !text.trim().is_empty())),
            tokens: narrow(event.tokens()),
            reported_tokens: event.reported_tokens().map(narrow),
            first_kept: None,
        }
    }

    pub fn undoes(&self) -> Option<u32> {
        self.first_kept.filter(|_| self.kind == EventKind::Undo)
    }
}

/// Takes each undo out of a branch, together with its compaction.
pub fn drop_undone<T>(branch: &mut Vec<T>, node: impl Fn(&T) -> Node) {
    let undone: Vec<_> = branch.iter().filter_map(|item| node(item).undoes()).collect();
    branch.retain(|item| match node(item) {
        Node { kind: EventKind::Compaction, seq, .. } => !undone.contains(&seq),
        Node { kind, .. } => kind != EventKind::Undo,
    });
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ContextSize {
    pub tokens: u64,
    /// The part of `tokens` that no provider has counted.
    pub estimated: u64,
    /// The reply whose report the rest comes from.
    pub reported_by: Option<u32>,
}

/// The provider's last report plus an estimate of what came after. A report from before the
/// last checkpoint is stale, so then all that the model sees is estimated.
pub fn context_size(newest_first: impl IntoIterator<Item = Node>) -> ContextSize {
    let mut estimated = 0;
    let mut start = None;
    // While one of these is still ahead, the reports are of a context that has since been taken back.
    let mut undone = Vec::new();
    for node in newest_first {
        if let Some(at) = undone.iter().position(|&seq| seq >= node.seq)
            && undone.swap_remove(at) == node.seq
            && node.kind == EventKind::Compaction
        {
            continue;
        }
        undone.extend(node.undoes());
        match (start, node.reported_tokens.filter(|_| undone.is_empty())) {
            (Some(start), _) if node.seq < start || node.kind == EventKind::Reset => break,
            (Some(_), _) if node.kind.is_checkpoint() => continue,
            (None, Some(reported)) => {
                return ContextSize { tokens: estimated + u64::from(reported), estimated, reported_by: Some(node.seq) };
            }
            (None, None) if node.kind.is_checkpoint() => start = node.first_kept.or(Some(node.seq)),
            _ => {}
        }
        estimated += u64::from(node.tokens);
    }
    ContextSize { tokens: estimated, estimated, reported_by: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(seq: u32, kind: EventKind, reported_tokens: Option<u32>) -> Node {
        Node {
            seq,
            kind,
            id_hash: 0,
            time: 0,
            shown: true,
            spoken: true,
            tokens: 10,
            reported_tokens,
            first_kept: None,
        }
    }

    #[test]
    fn a_compaction_makes_the_last_report_stale() {
        let mut branch = vec![
            node(1, EventKind::User, None),
            node(2, EventKind::Assistant, Some(180_000)),
            node(3, EventKind::User, None),
        ];
        let size = context_size(branch.iter().rev().copied());
        assert_eq!(size, ContextSize { tokens: 180_010, estimated: 10, reported_by: Some(2) });

        branch.push(Node { first_kept: Some(2), ..node(4, EventKind::Compaction, None) });
        let size = context_size(branch.iter().rev().copied());
        assert_eq!(size, ContextSize { tokens: 30, estimated: 30, reported_by: None });

        branch.push(node(5, EventKind::Assistant, Some(40)));
        branch.push(Node { first_kept: Some(4), tokens: 0, ..node(6, EventKind::Undo, None) });
        let size = context_size(branch.iter().rev().copied());
        assert_eq!(size, ContextSize { tokens: 180_020, estimated: 20, reported_by: Some(2) });
    }
}
