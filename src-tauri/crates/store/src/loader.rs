//! Bulk loading. The caller's thread parses and splits words while the writer thread
//! inserts. A transcript is stored whole or not at all.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use creel_session::{Event, Link, Node, SessionKey};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::blocks::{BLOCK_BYTES, Block};
use crate::database::{Reader, Store, Writer};
use crate::error::{Result, StoreError};
use crate::nodes::{PlacedNode, place_nodes};
use crate::origins::TranscriptOrigin;
use crate::outline::Outline;
use crate::search::Indexer;
use crate::spending::Billed;
use crate::transcripts::{Ending, Transcript, TranscriptId};
use crate::write_queue::Pending;

/// A batch commits at the first transcript end past this, and live chats get their turn.
const BATCH_BYTES: usize = 16 << 20;
const STEPS_IN_FLIGHT: usize = 128;
/// While fewer blocks than this wait for it.
const WRITER_KEEPS_UP: usize = 16;

enum Destination {
    New { session_id: String, key: SessionKey },
    Existing(TranscriptId),
    Superseding(TranscriptId),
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
    /// The same, for the writer to compress: the first event's place, and the lines.
    Unpacked(u32, String, Vec<String>),
    End(End),
    Commit,
}

struct End {
    nodes: Vec<PlacedNode>,
    first_added: u32,
    joined: Vec<u32>,
    bills: Vec<Billed>,
    origin: Option<(String, Option<String>)>,
    ending: Option<Ending>,
}

struct Batch {
    steps: SyncSender<Step>,
    started: Receiver<()>,
    result: Pending<()>,
    bytes: usize,
    /// Blocks that the writer has not stored yet.
    waiting: Arc<AtomicUsize>,
}

/// Dropping it without `finish` rolls back the batch in hand.
pub struct Loader<'a> {
    /// Absent in a rehearsal, which works everything out and stores nothing.
    store: Option<&'a Store>,
    batch: Option<Batch>,
    committing: Option<Pending<()>>,
    indexer: Indexer,
    is_watched: bool,
}

impl<'a> Loader<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store: Some(store), ..Self::rehearsal() }
    }

    pub fn rehearsal() -> Self {
        Self { store: None, batch: None, committing: None, indexer: Indexer::default(), is_watched: false }
    }

    /// For one transcript, under the same watchdog as any write.
    pub(crate) fn watched(store: &'a Store) -> Self {
        Self { is_watched: true, ..Self::new(store) }
    }

    fn batch(&mut self) -> Option<&mut Batch> {
        let store = self.store?;
        Some(self.batch.get_or_insert_with(|| {
            let (steps, queue) = sync_channel(STEPS_IN_FLIGHT);
            let (starting, started) = sync_channel(0);
            let waiting = Arc::<AtomicUsize>::default();
            let left = waiting.clone();
            let load = move |writer: &Writer| {
                drop(starting);
                apply(writer, &queue, &left)
            };
            let result = if self.is_watched { store.write(load) } else { store.write_alone(load) };
            Batch { steps, started, result, bytes: 0, waiting }
        }))
    }

    fn send(&mut self, step: Step) -> Result<()> {
        if self.batch().is_none_or(|batch| batch.steps.send(step).is_ok()) {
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
    pub fn hold(&mut self, store: &Store, id: TranscriptId, mut visit: impl FnMut(&Event)) -> Result<Held> {
        _ = self.batch().map(|batch| batch.started.recv());
        store.read(|reader| {
            let joined = reader.joined(id)?;
            let mut held = Held { transcript: reader.transcript(id)?, links: Vec::new(), nodes: Vec::new() };
            reader.each_line(id, 0..held.transcript.outline.events, |line| {
                let (event, seq) = (Event(serde_json::from_str(line)?), held.nodes.len() as u32);
                visit(&event);
                held.links.push(Link::of(&event, seq).joined_if(joined.contains(&seq)));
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

    /// Loads the transcript afresh. The stored version stays, as earlier history.
    pub fn supersede<'l>(&'l mut self, held: Held) -> Result<TranscriptLoad<'l, 'a>> {
        self.begin(Destination::Superseding(held.transcript.id), Vec::new(), Vec::new())
    }

    fn begin<'l>(&'l mut self, to: Destination, links: Vec<Link>, nodes: Vec<Node>) -> Result<TranscriptLoad<'l, 'a>> {
        self.send(Step::Begin(to))?;
        let first_added = nodes.len() as u32;
        let (lines, terms, bills, checksum) = Default::default();
        Ok(TranscriptLoad { loader: self, links, nodes, first_added, lines, terms, bills, checksum })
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
    bills: Vec<Billed>,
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
        if self.loader.store.is_some() {
            self.lines.push_str(json);
            self.lines.push('\n');
            self.checksum.add(json);
            self.terms.push(self.loader.indexer.terms(event));
        }
        self.nodes.push(Node::of(event, seq));
        self.bills.extend(Billed::of(event, self.nodes[seq as usize]));
        self.links.push(Link::of(event, seq));
        Ok(&mut self.links[seq as usize])
    }

    /// For a transcript whose own header is lost.
    pub fn push_header(&mut self, session_id: &str) -> Result<Event> {
        let header = Event(serde_json::json!({"type": "session", "version": 3, "id": session_id}));
        self.push(&header, &header.0.to_string())?;
        Ok(header)
    }

    fn close_block(&mut self) -> Result<()> {
        if self.terms.is_empty() {
            return Ok(());
        }
        let first_seq = self.next_seq() - self.terms.len() as u32;
        let (terms, Some(batch)) = (std::mem::take(&mut self.terms), self.loader.batch()) else { return Ok(()) };
        batch.bytes += self.lines.len();
        // Whichever thread has less to do compresses.
        let step = match batch.waiting.fetch_add(1, Ordering::Relaxed) < WRITER_KEEPS_UP {
            true => {
                Step::Unpacked(first_seq, std::mem::replace(&mut self.lines, String::with_capacity(BLOCK_BYTES)), terms)
            }
            false => Step::Events(Block::pack(first_seq, &self.lines)?, terms),
        };
        self.lines.clear();
        self.loader.send(step)
    }

    /// Ends the transcript. `origin` is what its source calls it, and the source's fingerprint.
    pub fn end(mut self, origin: Option<(String, Option<String>)>, ending: Option<Ending>) -> Result<Loaded> {
        self.close_block()?;
        let (first_added, added) = (self.first_added, self.first_added..self.next_seq());
        let joined = added.clone().filter(|&seq| self.links[seq as usize].joined).collect();
        let (nodes, mut mended) = place_nodes(self.links, self.nodes);
        mended.retain(|seq| added.contains(seq));
        self.loader.send(Step::End(End { nodes, first_added, joined, bills: self.bills, origin, ending }))?;
        if self.loader.batch().is_some_and(|batch| batch.bytes >= BATCH_BYTES) {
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

fn apply(writer: &Writer, steps: &Receiver<Step>, waiting: &AtomicUsize) -> Result<()> {
    let mut transcript = 0;
    let mut first_node_id = writer.next_node_id()?;
    let mut next_node_id = first_node_id;
    let put = |transcript, block: &Block, terms: Vec<String>, next_node_id: &mut i64| {
        writer.put_block(transcript, block)?;
        for terms in terms {
            writer.index_terms(*next_node_id, &terms)?;
            *next_node_id += 1;
        }
        waiting.fetch_sub(1, Ordering::Relaxed);
        Ok::<_, StoreError>(())
    };
    loop {
        match steps.recv().map_err(|_| StoreError::Abandoned)? {
            Step::Begin(Destination::Existing(id)) => transcript = id,
            Step::Begin(Destination::Superseding(id)) => transcript = writer.supersede(id)?,
            Step::Begin(Destination::New { session_id, key }) => {
                transcript = writer.insert_transcript(&session_id, &key)?
            }
            Step::Events(block, terms) => put(transcript, &block, terms, &mut next_node_id)?,
            Step::Unpacked(first_seq, lines, terms) => {
                put(transcript, &Block::pack(first_seq, &lines)?, terms, &mut next_node_id)?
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
        end.joined.iter().try_for_each(|&seq| writer.mark_joined(transcript, seq))?;
        writer.refresh_outline(transcript, Outline { events: end.nodes.len() as u32, ..Outline::default() })?;
        writer.add_bills(transcript, &end.bills)?;
        // Events are only added from a source that has all of ours.
        writer.mark_continued(transcript, false)?;
    }
    if let Some(ending) = end.ending {
        writer.set_ending(transcript, ending)?;
    }
    let Some((source_id, fingerprint)) = end.origin else { return Ok(()) };
    writer.put_transcript_origin(&source_id, &TranscriptOrigin { transcript, fingerprint })
}
