//! Builds a new store from whatever pages of a corrupt one are whole. Each table of the truth has
//! records of its own shape, and zstd's checksum vouches for every block.

mod pages;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use creel_session::{Entry, Event, EventKind, SessionKey, file_id, new_id};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::pages::Field::{Blob, Integer, Null, Text};
use self::pages::{Field, Pages, Place};
use crate::archives::folder_beside;
use crate::blocks::decompress;
use crate::database::{Store, Writer};
use crate::error::Result;
use crate::loader::Loader;
use crate::origins::{RowOrigin, TranscriptOrigin};
use crate::transcripts::{Ending, TranscriptId};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Salvaged {
    pub sessions: usize,
    pub events: usize,
    /// As far as the file still tells.
    pub lost_events: usize,
    pub paused_jobs: usize,
}

#[derive(Default)]
struct FoundTranscript {
    session_id: Option<String>,
    key: Option<String>,
    ending: Option<Ending>,
    /// Unless the file says otherwise, an import must treat it as continued.
    is_untouched: bool,
    events: usize,
    /// By first event. A page that was freed may still hold a shorter version.
    blocks: BTreeMap<u32, Vec<(i64, Place)>>,
    joined: Vec<u32>,
    source_ids: Vec<String>,
    /// When and why it ended, the removed chat that it is part of, and its entry.
    ended: Option<(i64, String, Option<TranscriptId>, Entry)>,
}

#[derive(Default)]
struct Found {
    transcripts: BTreeMap<TranscriptId, FoundTranscript>,
    /// By key: when it was last changed, and its transcript.
    rows: BTreeMap<String, (i64, TranscriptId)>,
    entries: BTreeMap<String, Entry>,
    row_origins: Vec<(String, String, String, String, TranscriptId)>,
    queued: Vec<(String, Event)>,
    destroyed: Vec<(String, i64, i64)>,
    jobs: BTreeMap<String, serde_json::Value>,
}

impl Found {
    fn add(&mut self, place: Place, rowid: Option<i64>, fields: &[Field]) {
        match (rowid, fields) {
            (Some(_), [Integer(id), Integer(first), Integer(bytes), Blob(_)]) => {
                self.transcript(*id).blocks.entry(*first as u32).or_default().push((*bytes, place));
            }
            (Some(id), [Null, Text(session_id), Text(key), ending, Integer(continued), Text(outline)]) => {
                let events =
                    serde_json::from_str::<crate::Outline>(outline).map_or(0, |outline| outline.events as usize);
                let found = self.transcript(id);
                if events >= found.events {
                    (found.session_id, found.key) = (Some(session_id.clone()), Some(key.clone()));
                    (found.is_untouched, found.events) = (*continued == 0, events);
                    found.ending = if let Text(ending) = ending { Ending::parse(ending) } else { None };
                }
            }
            (Some(_), [Text(key), Blob(data)]) => {
                let entry = decompress(data).ok().and_then(|json| serde_json::from_str::<Entry>(&json).ok());
                let is_newer =
                    |entry: &Entry| self.entries.get(key).is_none_or(|known| known.updated_at() < entry.updated_at());
                self.entries.extend(entry.filter(is_newer).map(|entry| (key.clone(), entry)));
            }
            (Some(_), [Null, Text(key), Text(_), Text(event)]) => {
                self.queued.extend(serde_json::from_str(event).map(|event| (key.clone(), Event(event))));
            }
            (None, [Text(key), Integer(id), Integer(updated_at), Integer(_), Integer(_), Text(_)]) => {
                let known = self.rows.entry(key.clone()).or_insert((*updated_at, *id));
                *known = (*known).max((*updated_at, *id));
            }
            (None, [Integer(id), Integer(seq), Text(_)]) => self.transcript(*id).joined.push(*seq as u32),
            (None, [Text(source_id), Integer(id), Text(_) | Null]) => {
                self.transcript(*id).source_ids.push(source_id.clone())
            }
            (None, [Text(session_id), Text(source_key), Text(source), Text(key), Integer(id), Integer(_)]) => {
                self.row_origins.push((session_id.clone(), source_key.clone(), source.clone(), key.clone(), *id));
            }
            (Some(id), [Null, Integer(at), Text(reason), with @ (Integer(_) | Null), data @ (Blob(_) | Null)]) => {
                let entry = if let Blob(data) = data { decompress(data).ok() } else { None };
                let entry = entry.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
                let with = if let Integer(head) = with { Some(*head) } else { None };
                self.transcript(id).ended = Some((*at, reason.clone(), with, entry));
            }
            (None, [Text(session_id), Integer(opening), Integer(at), Integer(_)]) => {
                self.destroyed.push((session_id.clone(), *opening, *at));
            }
            (Some(_), [Text(id), Text(job)]) => {
                self.jobs.extend(serde_json::from_str(job).map(|job| (id.clone(), job)))
            }
            _ => {}
        }
    }

    fn transcript(&mut self, id: TranscriptId) -> &mut FoundTranscript {
        self.transcripts.entry(id).or_default()
    }
}

/// The lines of the longest version of a block that is whole.
fn block_text(pages: &mut Pages, versions: &mut [(i64, Place)]) -> String {
    versions.sort_by_key(|&(bytes, _)| std::cmp::Reverse(bytes));
    let unpack = |(_, place): &(i64, Place)| match pages.record(*place)?.pop()? {
        Blob(frame) => decompress(&frame).ok(),
        _ => None,
    };
    versions.iter().find_map(unpack).unwrap_or_default()
}

/// By the session id in their names.
fn archives_beside(database: &Path) -> HashMap<String, PathBuf> {
    let files = folder_beside(database).read_dir().into_iter().flatten().flatten().map(|file| file.path());
    let mut files: Vec<_> = files.filter(|path| path.extension().is_some_and(|kind| kind == "zst")).collect();
    files.sort();
    let id_of = |path: &Path| Some(path.file_name()?.to_str()?.split_once(".jsonl.deleted.")?.0.to_owned());
    files.into_iter().filter_map(|path| Some((id_of(&path)?, path))).collect()
}

fn archived_lines(path: &Path) -> Option<impl Iterator<Item = String> + use<>> {
    Some(BufReader::new(zstd::Decoder::new(File::open(path).ok()?).ok()?).lines().map_while(Result::ok))
}

impl Store {
    /// Fills this new, empty store from the file at `damaged`, which is only read.
    pub fn salvage_from(&self, damaged: &Path) -> Result<Salvaged> {
        let (mut pages, mut found) = (Pages::open(damaged)?, Found::default());
        pages.each_record(|place, rowid, fields| found.add(place, rowid, fields));
        found.transcripts.retain(|_, transcript| !transcript.blocks.is_empty() || transcript.session_id.is_some());

        let (mut loader, mut salvaged, mut taken) =
            (Loader::new(self), Salvaged::default(), std::collections::HashSet::new());
        let archives = archives_beside(damaged);
        for transcript in found.transcripts.values_mut() {
            let first_block =
                transcript.blocks.get_mut(&0).map(|versions| block_text(&mut pages, versions)).unwrap_or_default();
            let header = first_block.lines().next().and_then(|line| serde_json::from_str(line).ok()).map(Event);
            let named = transcript.session_id.take().or_else(|| Some(header?.written_id()?.into()));
            let session_id = named.filter(|id| taken.insert(id.clone())).unwrap_or_else(new_id);
            let key = transcript.key.clone().unwrap_or_else(|| format!("recovered:{session_id}"));

            let mut load = loader.start(session_id.clone(), SessionKey::within(self.agent(), &key))?;
            let (mut kept, mut end) = (0, 0);
            let archive = archives
                .get(&file_id(&session_id))
                .filter(|_| transcript.ending.is_some() || transcript.ended.is_some());
            let archived = archive.and_then(|path| archived_lines(path)).into_iter().flatten().zip(0..);
            let stored = transcript.blocks.iter_mut().flat_map(|(&first, versions)| {
                block_text(&mut pages, versions).lines().map(str::to_owned).zip(first..).collect::<Vec<_>>()
            });
            for (line, seq) in archived.chain(stored) {
                let Some(event) = serde_json::from_str(&line).ok().map(Event).filter(|_| seq >= end) else { continue };
                if load.next_seq() == 0 && event.kind() != EventKind::Header {
                    load.push_header(&session_id)?;
                }
                load.push(&event, &line)?.joined = transcript.joined.contains(&seq);
                (kept, end) = (kept + 1, seq + 1);
            }
            if load.next_seq() == 0 {
                load.push_header(&session_id)?;
            }
            load.end(None, transcript.ending)?;
            salvaged.events += kept;
            salvaged.lost_events += transcript.events.max(end as usize) - kept;
            transcript.session_id = Some(session_id);
        }
        loader.finish()?;
        salvaged.paused_jobs = found.jobs.values().filter(|job| job["enabled"] == true).count();
        salvaged.sessions = self.write(move |writer| writer.restore_rows(found)).wait()?;
        Ok(salvaged)
    }
}

impl Writer<'_> {
    fn restore_rows(&self, mut found: Found) -> Result<usize> {
        let key = |key: &str| SessionKey::within(self.agent, key);
        let mut renumbered = HashMap::new();
        for (old_id, old) in &found.transcripts {
            let Some(new) = self.transcript_of_session(old.session_id.as_deref().unwrap_or_default())? else {
                continue;
            };
            self.mark_continued(new.id, !old.is_untouched)?;
            for source_id in &old.source_ids {
                self.put_transcript_origin(source_id, &TranscriptOrigin { transcript: new.id, fingerprint: None })?;
            }
            renumbered.insert(*old_id, new);
        }
        for (old_id, old) in &found.transcripts {
            let Some((new, (at, reason, with, entry))) = renumbered.get(old_id).zip(old.ended.as_ref()) else {
                continue;
            };
            self.record_ending(new.id, reason, entry, *at)?;
            let head = with.and_then(|head| renumbered.get(&head)).map(|head| head.id);
            self.sql
                .execute("UPDATE endings SET removed_with = ? WHERE transcript = ?", rusqlite::params![head, new.id])?;
        }
        found.destroyed.iter().try_for_each(|(session_id, opening, at)| self.bury(session_id, *opening, *at))?;
        for (id, job) in found.jobs.iter_mut().filter(|(_, job)| job["schedule"].is_object()) {
            // A freed page may hold a job that was removed.
            job["enabled"] = false.into();
            self.put_job(id, job)?;
        }
        for (name, (updated_at, old_id)) in &found.rows {
            if let Some(transcript) = renumbered.get(old_id) {
                found.entries.entry(name.clone()).or_insert_with(|| Entry::new(&transcript.session_id, *updated_at));
            }
        }
        for (name, entry) in &found.entries {
            if let Some(transcript) = self.transcript_of_session(entry.session_id().unwrap_or_default())? {
                self.put_row(&key(name), transcript.id, entry)?;
                if transcript.key.rest().starts_with("recovered:") {
                    self.file_transcript_under(transcript.id, &key(name))?;
                }
            }
        }
        // A chat whose row is lost is listed again, the newest transcript of a key first.
        for transcript in self.transcript_ids()?.into_iter().rev().map(|id| self.transcript(id)) {
            let transcript = transcript?;
            if !transcript.current && transcript.ending.is_none() && self.row(&transcript.key)?.is_none() {
                let entry = Entry::new(&transcript.session_id, transcript.outline.last_event_at);
                self.put_row(&transcript.key, transcript.id, &entry)?;
            }
        }
        for (session_id, source_key, source, row_key, old_id) in found.row_origins {
            if let Some(transcript) = renumbered.get(&old_id).map(|new| new.id) {
                self.put_row_origin(&RowOrigin {
                    session_id,
                    source_key,
                    source,
                    key: key(&row_key),
                    transcript,
                    entry_hash: 0,
                })?;
            }
        }
        for (name, event) in &found.queued {
            let row = self.row(&key(name))?;
            let id = event.written_id().unwrap_or_default();
            if !row.map_or(Ok(false), |row| self.has_event(row.transcript, id))? {
                self.enqueue(&key(name), event)?;
            }
        }
        self.sql.execute_batch("DELETE FROM endings WHERE transcript IN (SELECT transcript FROM sessions)")?;
        self.count_rows(Default::default())
    }
}
