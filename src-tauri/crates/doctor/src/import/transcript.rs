//! Imports one transcript: adds what the store lacks, and never hides what it has.

use std::ops::ControlFlow;
use std::path::PathBuf;

use creel_session::{Event, EventKind, Placement, new_id};
use creel_store::{Held, Loaded, Loader, Store, StoreError, TranscriptLoad};
use serde_json::json;

use super::identity::{Known, Novelty};
use super::progress::Meter;
use crate::error::{DoctorError, Result};
use crate::report::Issue;
use crate::source::records::{self, Reading, Record};
use crate::source::{Content, Part, Source, SourceTranscript};

pub(super) struct TranscriptImport<'a> {
    pub store: &'a Store,
    pub source: &'a Source,
    pub transcript: &'a SourceTranscript,
    pub meter: &'a Meter<'a>,
    pub issues: &'a mut Vec<Issue>,
    /// Files that could not be read to their end.
    pub unread: &'a mut Vec<PathBuf>,
}

impl TranscriptImport<'_> {
    /// `None` if there was nothing to read. `trust_fingerprint` passes over an unchanged source.
    pub fn run(mut self, loader: &mut Loader, trust_fingerprint: bool) -> Result<Option<Loaded>> {
        let (id, fingerprint) = (&self.transcript.session_id, self.transcript.fingerprint());
        let (origin, namesake) =
            self.store.read(|reader| Ok((reader.transcript_origin(id)?, reader.transcript_of_session(id)?)))?;
        let is_unchanged = origin.as_ref().is_some_and(|origin| origin.fingerprint.as_ref() == Some(&fingerprint));
        let stored =
            origin.as_ref().map(|origin| origin.transcript).or(namesake.as_ref().map(|transcript| transcript.id));
        let had_events = origin.is_some() && namesake.is_none_or(|transcript| transcript.outline.events > 1);
        if (is_unchanged && trust_fingerprint) || (had_events && self.transcript.parts.is_empty()) {
            return Ok(None);
        }

        let key = self.transcript.key_or_recovered(&self.source.agent);
        let mut known = Known::default();
        let held = stored.map(|stored| loader.hold(stored, |event| known.add_stored(event))).transpose()?;
        let mut load = match held {
            None => loader.start(id.clone(), key.clone())?,
            Some(held) if !self.has_diverged(&held, known.clone())? => loader.resume(held)?,
            Some(_) => {
                known = Known::default();
                loader.start(new_id(), key.clone())?
            }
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
            push_header(&mut load, id)?;
        }

        let is_clean = self.issues.len() == first_issue;
        let loaded = load.end(id, is_clean.then_some(fingerprint), self.transcript.ending)?;
        for (_, part, line) in
            loaded.mended.iter().filter_map(|seq| lines.get(lines.partition_point(|(at, ..)| at < seq)))
        {
            let message = "The record repeats an id, or names a parent that is not before it. It now follows the record above it.";
            Issue::new("link_mended", &part.path, message).on_line(*line).add_to(self.issues);
        }
        self.issues[first_issue..].iter_mut().for_each(|issue| issue.session_key = Some(key.to_string()));
        Ok(Some(loaded))
    }

    /// Both Creel and the source have added to it. The source's side then becomes a chat of its own.
    fn has_diverged(&self, held: &Held, mut known: Known) -> Result<bool> {
        if !held.transcript.continued {
            return Ok(false);
        }
        let mut has_new = false;
        for part in &self.transcript.parts {
            known.start_file();
            self.each_record(part, &mut Vec::new(), |record| {
                has_new |= matches!(known.meet(&record.event), Novelty::New | Novelty::Revised);
                Ok(())
            })?;
        }
        Ok(has_new && !known.all_met())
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
                known.meet(&push_header(load, &self.transcript.session_id)?);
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

fn push_header(load: &mut TranscriptLoad, session_id: &str) -> std::result::Result<Event, StoreError> {
    let header = Event(json!({"type": "session", "version": 3, "id": session_id}));
    load.push(&header, &header.0.to_string())?;
    Ok(header)
}
