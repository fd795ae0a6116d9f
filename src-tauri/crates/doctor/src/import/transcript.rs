//! Imports one transcript: adds what the store lacks, and never hides what it has.

use std::ops::ControlFlow;
use std::path::PathBuf;

use creel_session::{EventKind, SessionKey, new_id};
use creel_store::{Held, Loaded, Loader, Store, TranscriptId, TranscriptLoad, opening_of};
use foldhash::HashSet;

use super::identity::Namer;
use super::progress::Meter;
use super::relation::{Comparison, Relation};
use crate::error::{DoctorError, Result};
use crate::report::Issue;
use crate::source::records::{self, Reading, Record};
use crate::source::{Content, Part, Source, SourceTranscript};

pub(super) struct TranscriptImport<'a> {
    /// Absent in a rehearsal for an agent that has no store yet.
    pub store: Option<&'a Store>,
    /// The openings of chats that were deleted for good.
    pub buried: &'a HashSet<i64>,
    pub source: &'a Source,
    pub transcript: &'a SourceTranscript,
    pub meter: &'a Meter<'a>,
    pub issues: &'a mut Vec<Issue>,
    pub remarks: &'a mut Vec<Issue>,
    /// Files that could not be read to their end.
    pub unread: &'a mut Vec<PathBuf>,
}

impl TranscriptImport<'_> {
    /// `None` if there was nothing to read. `trust_fingerprint` passes over an unchanged source.
    pub fn run(mut self, loader: &mut Loader, trust_fingerprint: bool) -> Result<Option<Loaded>> {
        let (id, fingerprint) = (&self.transcript.session_id, self.transcript.fingerprint());
        let look_up =
            |store: &Store| store.read(|reader| Ok((reader.transcript_origin(id)?, reader.transcript_of_session(id)?)));
        let (origin, namesake) = self.store.map(look_up).transpose()?.unwrap_or_default();
        let is_unchanged = origin.as_ref().is_some_and(|origin| origin.fingerprint.as_ref() == Some(&fingerprint));
        let ids = [origin.as_ref().map(|origin| origin.transcript), namesake.as_ref().map(|transcript| transcript.id)];
        let mut stored: Vec<_> = ids.into_iter().flatten().collect();
        stored.dedup();
        // Only a file that will be moved has to be read again to be sure.
        let is_movable = self.transcript.parts.iter().any(|part| part.content == Content::File { live: true });
        let had_events = origin.is_some() && namesake.is_none_or(|transcript| transcript.outline.events > 1);
        if (is_unchanged && (trust_fingerprint || !is_movable)) || (had_events && self.transcript.parts.is_empty()) {
            return Ok(None);
        }

        let key = self.transcript.key_or_recovered(&self.source.agent);
        if stored.is_empty() && self.is_buried(&key) {
            self.remarks.extend(super::removed::remark(self.transcript, &key));
            return Ok(None);
        }
        let (mut known, mut takes_new) = (HashSet::default(), true);
        let mut load = match self.closest(loader, &stored)? {
            None if stored.is_empty() => loader.start(id.clone(), key.clone())?,
            None => loader.start(new_id(), key.clone())?,
            Some((held, Relation::Within, _)) if held.transcript.id != stored[0] => return Ok(None),
            Some((held, Relation::Replaces, _)) => loader.supersede(held)?,
            Some((held, relation, comparison)) => {
                (known, takes_new) = (comparison.into_stored(), relation == Relation::Continues);
                loader.resume(held)?
            }
        };

        let first_issue = self.issues.len();
        let mut lines = Vec::new();
        for part in &self.transcript.parts {
            self.read_part(part, &mut load, &mut |event| takes_new && known.insert(event), &mut lines)?;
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

    /// OpenClaw's rewind copies a chat under a new id.
    fn is_buried(&self, key: &SessionKey) -> bool {
        let mut opening = None;
        for part in self.transcript.parts.iter().take(usize::from(!self.buried.is_empty())) {
            _ = self.each_record(part, &mut Vec::new(), |record| {
                opening = opening_of(key, &record.event);
                if opening.is_some() { Err(DoctorError::Cancelled) } else { Ok(()) }
            });
        }
        opening.is_some_and(|opening| self.buried.contains(&opening))
    }

    /// The first of the `stored` transcripts from which the source has not diverged.
    fn closest(&self, loader: &mut Loader, stored: &[TranscriptId]) -> Result<Option<(Held, Relation, Comparison)>> {
        for (store, &id) in self.store.into_iter().cycle().zip(stored) {
            let mut comparison = Comparison::default();
            let held = loader.hold(store, id, |event| comparison.add_stored(event))?;
            for part in &self.transcript.parts {
                comparison.namer = Namer::default();
                self.each_record(part, &mut Vec::new(), |record| {
                    comparison.add_source(&record.event);
                    Ok(())
                })?;
            }
            let relation = comparison.relation(held.transcript.continued);
            if relation != Relation::Diverges {
                return Ok(Some((held, relation, comparison)));
            }
        }
        Ok(None)
    }

    /// `lines` gets where each added event came from.
    fn read_part<'p>(
        &mut self,
        part: &'p Part,
        load: &mut TranscriptLoad,
        is_new: &mut dyn FnMut(u64) -> bool,
        lines: &mut Vec<(u32, &'p Part, u32)>,
    ) -> Result<()> {
        let (mut issues, mut headless) = (std::mem::take(self.issues), None);
        let (mut namer, mut follows_header) = (Namer::default(), true);
        let read_whole = self.each_record(part, &mut issues, |record| {
            self.meter.within_part(record.bytes_read.min(part.bytes));
            let (is_header, is_first) = (record.event.kind() == EventKind::Header, load.next_seq() == 0);
            let starts_again = std::mem::replace(&mut follows_header, is_header) && load.next_seq() > 1;
            if is_first && !is_header {
                headless = Some(record.line);
                load.push_header(&self.transcript.session_id)?;
            }
            let is_wanted = if is_header { is_first } else { is_new(namer.name(&record.event).exact) };
            if is_wanted {
                lines.push((load.next_seq(), part, record.line));
                let link = load.push(&record.event, record.json)?;
                // A second file of one session must not hide the first.
                link.joined = starts_again && link.is_root();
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
