//! Finds each event's parent, and the active branch, in one pass over the log.
//!
//! A parent always comes earlier in the log, so there are no cycles and a branch is in log order.

use foldhash::HashMap;
use serde_json::Value;

use crate::event::{Event, EventKind};

pub fn id_hash(id: &str) -> i64 {
    xxhash_rust::xxh3::xxh3_64(id.as_bytes()) as i64
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Pointer {
    Absent,
    Null,
    Id(i64),
    Seq(u32),
}

impl Pointer {
    fn of(field: Option<&Value>) -> Self {
        match field {
            Some(Value::Null) => Self::Null,
            Some(Value::String(id)) => Self::Id(id_hash(id)),
            _ => Self::Absent,
        }
    }
}

/// What an event says about its place in the tree.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    id: i64,
    kind: EventKind,
    /// A `leaf` event's target, or any other event's parent.
    parent: Pointer,
    /// A checkpoint's first kept event, an undo's compaction, or a `leaf` event's `appendParentId`.
    other: Pointer,
    side: bool,
    /// It starts a second file of its session, and follows the leaf although it names no parent.
    /// This is stored beside the log, which leaves the event as it arrived.
    pub joined: bool,
}

impl Link {
    pub fn of(event: &Event, seq: u32) -> Self {
        let kind = event.kind();
        let pointer = |field| Pointer::of(event.0.get(field));
        let (parent, other) = match kind {
            EventKind::Leaf => (pointer("targetId"), pointer("appendParentId")),
            EventKind::Compaction | EventKind::Reset | EventKind::Undo => {
                let index = event.0["firstKeptEntryIndex"].as_u64().and_then(|index| index.try_into().ok());
                (pointer("parentId"), index.map_or(Pointer::of(event.earlier_id()), Pointer::Seq))
            }
            _ => (pointer("parentId"), Pointer::Absent),
        };
        let side = event.0["appendMode"] == "side";
        Self { id: id_hash(&event.id_at(seq)), kind, parent, other, side, joined: false }
    }

    pub fn joined_if(self, joined: bool) -> Self {
        Self { joined, ..self }
    }

    pub fn is_root(&self) -> bool {
        self.parent == Pointer::Null && self.kind != EventKind::Leaf
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placed {
    pub parent: Option<u32>,
    pub first_kept: Option<u32>,
    pub on_branch: bool,
    /// Its id or parent made no sense, so it follows the event before it.
    pub mended: bool,
}

#[derive(Default)]
pub struct Tree {
    placed: Vec<Placed>,
    /// Where a child that names this id attaches.
    by_id: HashMap<i64, Option<u32>>,
    /// Ids that were named as a parent before they were written, and who first did.
    awaited: HashMap<i64, u32>,
    leaf: Option<(u32, i64)>,
    /// A child of this id continues from the leaf instead.
    append_parent: Option<i64>,
    last_reset: u32,
}

impl Tree {
    /// One result for each link, in order.
    pub fn resolve(links: &[Link]) -> Vec<Placed> {
        let mut tree = Self::default();
        for link in links {
            let placed = tree.place(link, links);
            tree.placed.push(placed);
        }
        let mut next = tree.leaf_seq();
        while let Some(seq) = next {
            let placed = &mut tree.placed[seq as usize];
            placed.on_branch = true;
            next = placed.parent;
        }
        tree.placed
    }

    fn leaf_seq(&self) -> Option<u32> {
        self.leaf.map(|(seq, _)| seq)
    }

    /// Where a pointer to `id` leads. After a reset, nothing can point back before it.
    fn follow(&self, id: i64) -> Option<Option<u32>> {
        let seq = *self.by_id.get(&id)?;
        Some(if seq.is_some_and(|seq| seq < self.last_reset) { self.leaf_seq() } else { seq })
    }

    fn place(&mut self, link: &Link, links: &[Link]) -> Placed {
        match link.kind {
            EventKind::Header => Placed::default(),
            EventKind::Leaf => {
                self.move_leaf(link, links);
                Placed::default()
            }
            _ => self.attach(link),
        }
    }

    fn move_leaf(&mut self, link: &Link, links: &[Link]) {
        let target = match link.parent {
            Pointer::Null => Some(None),
            Pointer::Id(id) => self.follow(id),
            _ => None,
        };
        if let Some(target) = target {
            self.leaf = target.map(|seq| (seq, links[seq as usize].id));
            self.append_parent = if let Pointer::Id(id) = link.other { Some(id) } else { None };
        }
        self.by_id.insert(link.id, self.leaf_seq());
    }

    fn attach(&mut self, link: &Link) -> Placed {
        let seq = self.placed.len() as u32;
        let late = self.awaited.remove(&link.id).is_some();
        let repeated = self.by_id.contains_key(&link.id);
        let mut mended = repeated && !link.joined;
        let parent = match link.parent {
            _ if mended || late || link.joined => self.leaf_seq(),
            Pointer::Null if link.kind != EventKind::Unknown => None,
            Pointer::Id(id) if Some(id) != self.append_parent => self.follow(id).unwrap_or_else(|| {
                self.awaited.entry(id).or_insert(seq);
                mended = true;
                self.leaf_seq()
            }),
            _ => self.leaf_seq(),
        };
        let first_kept = match link.other {
            // If the first kept event is lost, its child is the first that is left.
            Pointer::Id(id) => self.by_id.get(&id).copied().flatten().or(self.awaited.get(&id).copied()),
            Pointer::Seq(kept) => Some(kept.min(seq)),
            _ => None,
        };

        self.by_id.insert(link.id, Some(seq));
        if let Some((_, leaf_id)) = self.leaf.filter(|_| late || (mended && repeated)) {
            // The next event still names the old leaf, and must not step over this one.
            self.by_id.insert(leaf_id, Some(seq));
        }
        if link.side {
            self.append_parent = Some(link.id);
        } else if link.kind != EventKind::Unknown {
            self.leaf = Some((seq, link.id));
            self.append_parent = None;
            if link.kind == EventKind::Reset {
                self.last_reset = seq;
            }
        }
        Placed { parent, first_kept, on_branch: false, mended }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn said(id: &str, parent: Option<&str>) -> Value {
        json!({"type": "message", "id": id, "parentId": parent, "message": {"role": "user"}})
    }

    fn resolve(events: &[Value]) -> Vec<Placed> {
        let links: Vec<_> = events.iter().zip(0..).map(|(event, seq)| Link::of(&Event(event.clone()), seq)).collect();
        Tree::resolve(&links)
    }

    fn branch(events: &[Value]) -> String {
        let on_branch = events.iter().zip(resolve(events)).filter(|(_, placed)| placed.on_branch);
        on_branch.map(|(event, _)| event["id"].as_str().unwrap()).collect()
    }

    #[test]
    fn the_last_event_chooses_the_branch() {
        assert_eq!(branch(&[said("a", None), said("b", Some("a")), said("c", Some("a"))]), "ac");
    }

    #[test]
    fn a_leaf_event_moves_the_branch_and_is_never_on_it() {
        let leaf = |target: Value| json!({"type": "leaf", "id": "l", "targetId": target});
        let start = [said("a", None), said("b", Some("a"))];
        let then = |more: &[Value]| branch(&[&start, more].concat());
        assert_eq!(then(&[leaf(json!("a"))]), "a");
        assert_eq!(then(&[leaf(json!("a")), said("c", Some("l"))]), "ac");
        assert_eq!(then(&[leaf(json!("nowhere"))]), "ab");
        assert_eq!(then(&[leaf(Value::Null)]), "");
    }

    #[test]
    fn side_and_unknown_events_do_not_become_the_leaf() {
        let side = json!({"type": "custom", "id": "s", "parentId": "a", "appendMode": "side"});
        let unknown = json!({"type": "novel", "id": "u", "parentId": "a"});
        assert_eq!(branch(&[said("a", None), said("b", Some("a")), side, said("c", Some("s")), unknown]), "abc");
    }

    #[test]
    fn nothing_points_back_before_a_reset() {
        let reset = json!({"type": "reset", "id": "r", "parentId": "b"});
        assert_eq!(branch(&[said("a", None), said("b", Some("a")), reset, said("c", Some("a"))]), "abrc");
    }

    #[test]
    fn broken_links_are_mended_from_file_order() {
        let a = said("a", None);
        assert_eq!(branch(&[a.clone(), said("b", Some("gone")), said("c", Some("b"))]), "abc");
        assert_eq!(branch(&[a.clone(), said("b", Some("c")), said("c", Some("b"))]), "abc");
        assert_eq!(branch(&[a.clone(), said("c", Some("b")), said("b", Some("a")), said("d", Some("c"))]), "acbd");
        assert_eq!(branch(&[a, said("b", Some("a")), said("b", Some("a")), said("c", Some("b"))]), "abbc");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_links_give_one_chain_in_log_order(shapes in prop::collection::vec((0..5usize, 0..12u8, 0..14u8), 0..40)) {
            let events: Vec<_> = shapes.iter().map(|&(kind, id, to)| {
                let to = (to < 13).then(|| to.to_string());
                let kind = ["custom", "custom", "leaf", "reset", "novel"][kind];
                json!({"type": kind, "id": id.to_string(), "parentId": to, "targetId": to})
            }).collect();
            let mut previous = None;
            for (placed, seq) in resolve(&events).into_iter().zip(0..) {
                prop_assert!(placed.parent.is_none_or(|parent| parent < seq));
                if placed.on_branch {
                    prop_assert_eq!(placed.parent, previous);
                    previous = Some(seq);
                }
            }
        }
    }
}
