//! Imports one transcript: adds what the store lacks, and never hides what it has.

use std::ops::ControlFlow;
use std::path::PathBuf;

use creel_session::{EventKind, Placement, new_id};
use creel_store::{Held, Loaded, Loader, Store, TranscriptLoad};

use super::identity::{Known, Novelty};
use super::progress::Meter;
use crate::error::{DoctorError, Result};
use crate::report::Issue;
use crate::source::records::{self, Reading, Record};
use crate::source::{Content, Part, Source, SourceTranscript};

pub(super) struct TranscriptImport<'a> {
    /// Absent in a rehearsal for an agent that has no store yet.
    pub store: Option<&'a Store>,
    pub source: &'a Source,
    pub transcript: &'a SourceTranscript,
    pub meter: &'a Meter<'a>,
    pub issues: &'a mut Vec<Issue>,
    /// Files that could not be read to their end.
    pub unread: &'a mut Vec<PathBuf>,
}

/// How the source stands to a transcript that is stored already.
enum Relation {
    /// What it adds, if anything, comes at the end.
    Continues,
    /// It has all that is stored and more in between, as after a repair, so it takes its place.
    Completes,
    /// Both sides have added to it. The source's side becomes a chat of its own.
    Diverges,
}

impl TranscriptImport<'_> {
    /// `None` if there was nothing to read. `trust_fingerprint` passes over an unchanged source.
    pub fn run(mut self, loader: &mut Loader, trust_fingerprint: bool) -> Result<Option<Loaded>> {
        let (id, fingerprint) = (&self.transcript.session_id, self.transcript.fingerprint());
        let look_up =
            |store: &Store| store.read(|reader| Ok((reader.transcript_origin(id)?, reader.transcript_of_session(id)?)));
        let (origin, namesake) = self.store.map(look_up).transpose()?.unwrap_or_default();
        let is_unchanged = origin.as_ref().is_some_and(|origin| origin.fingerprint.as_ref() == Some(&fingerprint));
        let stored =
            origin.as_ref().map(|origin| origin.transcript).or(namesake.as_ref().map(|transcript| transcript.id));
        let had_events = origin.is_some() && namesake.is_none_or(|transcript| transcript.outline.events > 1);
        if (is_unchanged && trust_fingerprint) || (had_events && self.transcript.parts.is_empty()) {
            return Ok(None);
        }

        let key = self.transcript.key_or_recovered(&self.source.agent);
        let mut known = Known::default();
        let held = self.store.zip(stored).map(|(store, id)| loader.hold(store, id, |event| known.add_stored(event)));
        let mut load = match held.transpose()? {
            None => loader.start(id.clone(), key.clone())?,
            Some(held) => match self.relation_to(&held, known.clone())? {
                Relation::Continues => loader.resume(held)?,
                Relation::Completes => {
                    known = Known::default();
                    loader.supersede(held)?
                }
                Relation::Diverges => {
                    known = Known::default();
                    loader.start(new_id(), key.clone())?
                }
            },
        };

        let first_issue = self.issues.len();
        let mut lines = Vec::new();
        for part in &self.transcript.parts {
            self.read_part(part, &mut load, &mut known, &mut lines)?;
        }
        if let Some(file) = self.transcript.expected_file.as_ref().filter(|_| lines.is_empty() && load.next_seq() <= 1)
        {
            let message = "The chat's transcript is missing or empty, so it is listed with no messages. Put it back and import again.";
            self.issues
                .extend((self.issues.len() == first_issue).then(|| Issue::new("transcript_missing", file, message)));
        }
        if load.next_seq() == 0 {
            load.push_header(id)?;
        }

        let is_clean = self.issues.len() == first_issue;
        let loaded = load.end(Some((id.clone(), is_clean.then_some(fingerprint))), self.transcript.ending)?;
        for (_, part, line) in
            loaded.mended.iter().filter_map(|seq| lines.get(lines.partition_point(|(at, ..)| at < seq)))
        {
            let message = "The record repeats an id, or names a parent that is not before it. It now follows the record above it.";
            Issue::new("link_mended", &part.path, message).on_line(*line).add_to(self.issues);
        }
        self.issues[first_issue..].iter_mut().for_each(|issue| issue.session_key = Some(key.to_string()));
        Ok(Some(loaded))
    }

    fn relation_to(&self, held: &Held, mut known: Known) -> Result<Relation> {
        let (mut has_news, mut fills_gap) = (false, false);
        for part in &self.transcript.parts {
            known.start_file();
            let mut follows_new = false;
            self.each_record(part, &mut Vec::new(), |record| {
                let novelty = known.meet(&record.event);
                has_news |= matches!(novelty, Novelty::New | Novelty::Revised);
                fills_gap |= follows_new && novelty == Novelty::Stored;
                follows_new |= novelty == Novelty::New;
                Ok(())
            })?;
        }
        Ok(match known.all_met() {
            true if fills_gap => Relation::Completes,
            false if has_news && held.transcript.continued => Relation::Diverges,
            _ => Relation::Continues,
        })
    }

    /// `lines` gets where each added event came from.
    fn read_part<'p>(
        &mut self,
        part: &'p Part,
        load: &mut TranscriptLoad,
        known: &mut Known,
        lines: &mut Vec<(u32, &'p Part, u32)>,
    ) -> Result<()> {
        known.start_file();
        let (mut issues, mut headless) = (std::mem::take(self.issues), None);
        let (mut is_first, mut settled) = (true, load.next_seq());
        let read_whole = self.each_record(part, &mut issues, |record| {
            self.meter.within_part(record.bytes_read.min(part.bytes));
            let is_header = record.event.kind() == EventKind::Header;
            if load.next_seq() == 0 && !is_header {
                headless = Some(record.line);
                known.meet(&load.push_header(&self.transcript.session_id)?);
            }
            let joins = !is_header && std::mem::take(&mut is_first) && load.next_seq() > 1;
            match known.meet(&record.event) {
                Novelty::Repeat => {}
                // What the source has gained in its middle must not become the end of the chat.
                Novelty::Stored => load.set_aside_from(std::mem::replace(&mut settled, load.next_seq())),
                novelty => {
                    lines.push((load.next_seq(), part, record.line));
                    let link = load.push(&record.event, record.json)?;
                    if novelty == Novelty::Revised && !joins {
                        link.placement = Placement::Aside;
                    } else if joins && link.is_root() {
                        link.placement = Placement::Joined;
                    }
                }
            }
            Ok(())
        });
        *self.issues = issues;
        if let Some(line) = headless {
            let message = "The transcript has no header, so one was made for it.";
            self.issues.push(Issue::new("header_missing", &part.path, message).on_line(line));
        }
        if !read_whole? {
            self.unread.push(part.path.clone());
        }
        self.meter.part_done(part.bytes);
        Ok(())
    }

    /// Returns whether the part was read to its end.
    fn each_record(
        &self,
        part: &Part,
        issues: &mut Vec<Issue>,
        mut visit: impl FnMut(Record) -> Result<()>,
    ) -> Result<bool> {
        let mut stopped = Ok(());
        let mut visit = |record: Record| {
            stopped = self.meter.check_cancelled().and_then(|()| visit(record));
            if stopped.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let mut reading = Reading::new(&part.path, issues, &mut visit);
        let read = match (&part.content, &self.source.database) {
            (Content::File { .. }, _) | (_, None) => records::read_file(&part.path, &mut reading).map_err(Into::into),
            (_, Some(database)) => {
                let read = database.read(part, &mut reading);
                if !database.is_as_opened() {
                    return Err(DoctorError::Changed(database.path.clone()));
                }
                read
            }
        };
        stopped?;
        Ok(read.map_err(|cause| issues.push(Issue::unreadable(&part.path, cause))).is_ok())
    }
}
