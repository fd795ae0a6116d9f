//! Bulk loading. The caller's thread parses, splits words and compresses while the writer thread
//! inserts. A transcript is stored whole or not at all.

use std::ops::Range;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use creel_session::{Event, Link, Node, Placement, SessionKey, Tree};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::blocks::{BLOCK_BYTES, Block};
use crate::database::{Reader, Store, Writer};
use crate::error::{Result, StoreError};
use crate::nodes::PlacedNode;
use crate::origins::TranscriptOrigin;
use crate::outline::Outline;
use crate::search::Indexer;
use crate::transcripts::{Ending, Transcript, TranscriptId};
use crate::write_queue::Pending;

/// A batch commits at the first transcript end past this, and live chats get their turn.
const BATCH_BYTES: usize = 16 << 20;
const STEPS_IN_FLIGHT: usize = 128;

enum Destination {
    New { session_id: String, key: SessionKey },
    Existing(TranscriptId),
}

/// A running hash of lines, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Checksum(u64);

impl Checksum {
    fn add(&mut self, line: &str) {
        self.0 = xxh3_64_with_seed(line.as_bytes(), self.0);
    }
}

/// What one load added.
pub struct Loaded {
    pub added: Range<u32>,
    checksum: Checksum,
    /// Added events whose id or parent made no sense.
    pub mended: Vec<u32>,
}

enum Step {
    Begin(Destination),
    /// A block, and the search terms of each of its events.
    Events(Block, Vec<String>),
    End(End),
    Commit,
}

struct End {
    nodes: Vec<PlacedNode>,
    first_added: u32,
    placements: Vec<(u32, Placement)>,
    source_id: String,
    fingerprint: Option<String>,
    ending: Option<Ending>,
}

struct Batch {
    steps: SyncSender<Step>,
    started: Receiver<()>,
    result: Pending<()>,
    bytes: usize,
}

/// Dropping it without `finish` rolls back the batch in hand.
pub struct Loader<'a> {
    store: &'a Store,
    batch: Option<Batch>,
    committing: Option<Pending<()>>,
    indexer: Indexer,
}

impl<'a> Loader<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, batch: None, committing: None, indexer: Indexer::default() }
    }

    fn batch(&mut self) -> &mut Batch {
        self.batch.get_or_insert_with(|| {
            let (steps, queue) = sync_channel(STEPS_IN_FLIGHT);
            let (starting, started) = sync_channel(0);
            let result = self.store.write_alone(move |writer| {
                drop(starting);
                apply(writer, &queue)
            });
            Batch { steps, started, result, bytes: 0 }
        })
    }

    fn send(&mut self, step: Step) -> Result<()> {
        if self.batch().steps.send(step).is_ok() {
            return Ok(());
        }
        // The writer hung up, so its result holds the cause.
        self.batch.take().map_or(Ok(()), |batch| batch.result.wait()).and(Err(StoreError::Abandoned))
    }

    fn close_batch(&mut self) -> Result<()> {
        if self.batch.is_some() {
            self.send(Step::Commit)?;
        }
        let previous = std::mem::replace(&mut self.committing, self.batch.take().map(|batch| batch.result));
        previous.map_or(Ok(()), Pending::wait)
    }

    /// Returns once everything loaded is on disk.
    pub fn finish(mut self) -> Result<()> {
        self.close_batch()?;
        self.committing.take().map_or(Ok(()), Pending::wait)
    }

    /// Reads a stored transcript while holding the writer, so that no live turn can add to it
    /// before the next load ends. `visit` sees each stored event.
    pub fn hold(&mut self, id: TranscriptId, mut visit: impl FnMut(&Event)) -> Result<Held> {
        _ = self.batch().started.recv();
        self.store.read(|reader| {
            let placements = reader.placements(id)?;
            let mut held = Held { transcript: reader.transcript(id)?, links: Vec::new(), nodes: Vec::new() };
            reader.each_line(id, 0..held.transcript.outline.events, |line| {
                let (event, seq) = (Event(serde_json::from_str(line)?), held.nodes.len() as u32);
                visit(&event);
                let mut link = Link::of(&event, seq);
                link.placement = placements.get(&seq).copied().unwrap_or_default();
                held.links.push(link);
                held.nodes.push(Node::of(&event, seq));
                Ok(())
            })?;
            Ok(held)
        })
    }

    pub fn start<'l>(&'l mut self, session_id: String, key: SessionKey) -> Result<TranscriptLoad<'l, 'a>> {
        self.begin(Destination::New { session_id, key }, Vec::new(), Vec::new())
    }

    pub fn resume<'l>(&'l mut self, held: Held) -> Result<TranscriptLoad<'l, 'a>> {
        self.begin(Destination::Existing(held.transcript.id), held.links, held.nodes)
    }

    fn begin<'l>(&'l mut self, to: Destination, links: Vec<Link>, nodes: Vec<Node>) -> Result<TranscriptLoad<'l, 'a>> {
        self.send(Step::Begin(to))?;
        let first_added = nodes.len() as u32;
        let (lines, terms, checksum) = Default::default();
        Ok(TranscriptLoad { loader: self, links, nodes, first_added, lines, terms, checksum })
    }
}

/// A stored transcript that a load may add to.
pub struct Held {
    pub transcript: Transcript,
    links: Vec<Link>,
    nodes: Vec<Node>,
}

pub struct TranscriptLoad<'l, 'a> {
    loader: &'l mut Loader<'a>,
    links: Vec<Link>,
    nodes: Vec<Node>,
    first_added: u32,
    lines: String,
    terms: Vec<String>,
    checksum: Checksum,
}

impl TranscriptLoad<'_, '_> {
    pub fn next_seq(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// Adds an event. `json` is its text as it arrived, on one line.
    pub fn push(&mut self, event: &Event, json: &str) -> Result<&mut Link> {
        debug_assert!(!json.contains('\n'));
        if self.lines.len() + json.len() >= BLOCK_BYTES {
            self.close_block()?;
        }
        let seq = self.next_seq();
        self.lines.push_str(json);
        self.lines.push('\n');
        self.checksum.add(json);
        self.terms.push(self.loader.indexer.terms(event));
        self.nodes.push(Node::of(event, seq));
        self.links.push(Link::of(event, seq));
        Ok(&mut self.links[seq as usize])
    }

    /// Keeps the events added from `seq` on off the active branch.
    pub fn set_aside_from(&mut self, seq: u32) {
        self.links[seq.max(self.first_added) as usize..].iter_mut().for_each(|link| link.placement = Placement::Aside);
    }

    fn close_block(&mut self) -> Result<()> {
        if self.terms.is_empty() {
            return Ok(());
        }
        let block = Block::pack(self.next_seq() - self.terms.len() as u32, &self.lines)?;
        self.loader.batch().bytes += self.lines.len();
        self.lines.clear();
        self.loader.send(Step::Events(block, std::mem::take(&mut self.terms)))
    }

    /// Ends the transcript, and records that the source calls it `source_id`.
    pub fn end(mut self, source_id: &str, fingerprint: Option<String>, ending: Option<Ending>) -> Result<Loaded> {
        self.close_block()?;
        let (first_added, added) = (self.first_added, self.first_added..self.next_seq());
        let placed = Tree::resolve(&self.links);
        let mended: Vec<_> = added.clone().filter(|&seq| placed[seq as usize].mended).collect();
        let placements = added.clone().map(|seq| (seq, self.links[seq as usize].placement));
        let placements = placements.filter(|(_, placement)| *placement != Placement::AsWritten).collect();
        drop(self.links);

        let mut positions = 1..;
        let nodes = self.nodes.into_iter().zip(placed).map(|(node, placed)| PlacedNode {
            node: Node { first_kept: placed.first_kept, ..node },
            parent: placed.parent,
            on_branch: placed.on_branch,
            position: if placed.on_branch && node.shown { positions.next() } else { None },
        });
        let end =
            End { nodes: nodes.collect(), first_added, placements, source_id: source_id.into(), fingerprint, ending };
        self.loader.send(Step::End(end))?;
        if self.loader.batch().bytes >= BATCH_BYTES {
            self.loader.close_batch()?;
        }
        Ok(Loaded { added, checksum: self.checksum, mended })
    }
}

impl Reader<'_> {
    /// Whether the log on disk holds exactly what a load was given.
    pub fn holds(self, transcript: TranscriptId, loaded: &Loaded) -> Result<bool> {
        let mut checksum = Checksum::default();
        self.each_line(transcript, loaded.added.clone(), |line| {
            checksum.add(line);
            Ok(())
        })?;
        Ok(checksum == loaded.checksum)
    }
}

fn apply(writer: &Writer, steps: &Receiver<Step>) -> Result<()> {
    let mut transcript = 0;
    let mut first_node_id = writer.next_node_id()?;
    let mut next_node_id = first_node_id;
    loop {
        match steps.recv().map_err(|_| StoreError::Abandoned)? {
            Step::Begin(Destination::Existing(id)) => transcript = id,
            Step::Begin(Destination::New { session_id, key }) => {
                transcript = writer.insert_transcript(&session_id, &key)?
            }
            Step::Events(block, terms) => {
                writer.put_block(transcript, &block)?;
                for terms in terms {
                    writer.index_terms(next_node_id, &terms)?;
                    next_node_id += 1;
                }
            }
            Step::End(end) => {
                end_transcript(writer, transcript, first_node_id, end)?;
                first_node_id = next_node_id;
            }
            Step::Commit => return Ok(()),
        }
    }
}

fn end_transcript(writer: &Writer, transcript: TranscriptId, first_node_id: i64, end: End) -> Result<()> {
    let (stored, added) = end.nodes.split_at(end.first_added as usize);
    if !added.is_empty() {
        stored.iter().try_for_each(|node| writer.move_node(transcript, node))?;
        added.iter().zip(first_node_id..).try_for_each(|(node, id)| writer.insert_node(id, transcript, node))?;
        end.placements.iter().try_for_each(|&(seq, placement)| writer.put_placement(transcript, seq, placement))?;
        writer.refresh_outline(transcript, Outline { events: end.nodes.len() as u32, ..Outline::default() })?;
        // Events are only added from a source that has all of ours.
        writer.mark_continued(transcript, false)?;
    }
    if let Some(ending) = end.ending {
        writer.set_ending(transcript, ending)?;
    }
    writer.put_transcript_origin(&end.source_id, &TranscriptOrigin { transcript, fingerprint: end.fingerprint })
}
