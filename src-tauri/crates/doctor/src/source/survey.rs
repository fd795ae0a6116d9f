//! Matches rows with transcripts, so that every conversation on disk is read exactly once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use creel_session::text::mend_surrogates;
use creel_session::{AgentId, Entry, SessionKey};
use creel_store::Ending;
use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::database::{Database, Failure};
use super::files::{FileRole, TranscriptFile, id_in_name, key_in_trace};
use super::index::read_index;
use super::layout::{AgentPaths, entries, locate};
use super::{Part, Source, SourceRow, SourceTranscript, file_name};
use crate::error::DoctorError;
use crate::report::Issue;

const UUID_BYTES: usize = 36;

#[derive(Default)]
struct Survey {
    agent: AgentId,
    rows: Vec<SourceRow>,
    transcripts: BTreeMap<String, SourceTranscript>,
    /// File name to the sessions whose rows name it.
    owners: HashMap<String, Vec<String>>,
    /// Where rows say that their files are, if that is not beside the index.
    elsewhere: Vec<PathBuf>,
    /// The keys of past sessions, by session id or by file name.
    past_keys: HashMap<String, SessionKey>,
    sidecars: Vec<PathBuf>,
}

impl Source {
    /// Every agent's history under `from`. It is an error if none of it can be read.
    pub fn find(from: &Path) -> Result<Vec<Self>, DoctorError> {
        let sources: Vec<_> = locate(from)?.iter().map(Self::survey).collect();
        if sources.iter().any(|source| !source.transcripts.is_empty()) {
            return Ok(sources);
        }
        let issue = sources.iter().flat_map(|source| &source.issues).next();
        let unreadable = issue.map(|issue| DoctorError::Unreadable(format!("{}: {}", issue.file, issue.message)));
        Err(unreadable.unwrap_or_else(|| DoctorError::NoHistory(from.into())))
    }

    pub fn survey(paths: &AgentPaths) -> Self {
        let mut survey = Survey { agent: paths.agent.clone(), ..Default::default() };
        let mut issues = Vec::new();
        for index in paths.indexes.iter().filter(|index| index.exists()) {
            read_index(index, &mut issues, |key, entry, issues| survey.add_row(index, key, None, entry, issues));
        }
        let mut archives = Vec::new();
        let database = paths.database.as_ref().and_then(|path| {
            let failed = |cause: Failure| {
                let message =
                    format!("The database cannot be read ({cause}). Restore it from a backup, then import again.");
                Issue::new("database_unreadable", path, message)
            };
            let database = Database::open(path).map_err(|cause| issues.push(failed(cause))).ok()?;
            let failure = survey.add_database(&database, &mut archives, &mut issues).err();
            issues.extend(failure.map(|cause| failed(cause.into())));
            Some(database)
        });
        let originals = paths.import_archive.as_deref().map(|dir| entries(dir).unwrap_or_default()).unwrap_or_default();
        let last_index = originals.iter().rfind(|path| file_name(path).starts_with("legacy-store."));
        if let Some(index) = last_index.filter(|_| survey.rows.is_empty() && survey.transcripts.is_empty()) {
            read_index(index, &mut issues, |key, entry, issues| survey.add_row(index, key, None, entry, issues));
        }
        survey.add_files(paths, &mut issues);
        for (session_id, part, (reason, name, key)) in archives {
            let key = SessionKey::within(&survey.agent, &key);
            survey.add_archive(&session_id, &name, part, Ending::parse(&reason)).key = Some(key);
        }
        survey.add_originals(&originals);

        // Of a row that is in both the index and the database, the newer copy counts.
        let Survey { agent, mut rows, transcripts, sidecars, .. } = survey;
        rows.sort_by_key(|row| std::cmp::Reverse(row.updated_at));
        let mut seen = HashSet::default();
        rows.retain(|row| seen.insert((row.key.clone(), row.session_id.clone())));
        rows.reverse();
        let mut transcripts: Vec<_> = transcripts.into_values().collect();
        transcripts.sort_by_key(|transcript| transcript.updated_at);
        let index_path = paths.indexes.last().or(paths.database.as_ref()).or(paths.only_file.as_ref());
        Self {
            agent,
            index_path: index_path.cloned().unwrap_or_default(),
            database,
            rows,
            transcripts,
            sidecars,
            issues,
        }
    }
}

/// The last part of a path from any system.
fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl Survey {
    fn transcript(&mut self, session_id: &str) -> &mut SourceTranscript {
        self.transcripts.entry(session_id.into()).or_insert_with(|| SourceTranscript {
            session_id: session_id.into(),
            key: None,
            parts: Vec::new(),
            ending: None,
            unlisted: false,
            updated_at: 0,
            expected_file: None,
        })
    }

    /// A database row has its session id in a column as well.
    fn add_row(&mut self, file: &Path, key: &str, column_id: Option<&str>, json: &str, issues: &mut Vec<Issue>) {
        let key = SessionKey::within(&self.agent, key);
        let mut entry_json = mend_surrogates(json).into_owned();
        let entry: Entry = serde_json::from_str(&entry_json).unwrap_or_else(|_| {
            let message = "The chat's row is not a readable object, so its label and settings are left out.";
            issues.push(Issue::new("damaged_row", file, message).about(&key));
            entry_json = "{}".into();
            Entry::default()
        });
        let named = entry.text("sessionFile").filter(|named| !named.starts_with("sqlite:") && column_id.is_none());
        let session_id = column_id.filter(|id| !id.is_empty()).or(entry.session_id());
        let Some(session_id) = session_id.or(named.map(|named| id_in_name(base_name(named)))) else {
            let message =
                "The row names no session, so it is not listed. Its transcript, if it has one, is listed as recovered.";
            return issues.extend((entry_json != "{}").then(|| Issue::new("damaged_row", file, message).about(&key)));
        };

        let folder = file.parent().unwrap_or(file);
        let name = named.map_or_else(|| format!("{session_id}.jsonl"), |named| base_name(named).into());
        self.elsewhere.extend(named.map(|named| folder.join(named)));
        self.owners.entry(name.clone()).or_default().push(session_id.into());
        let listed = |field| entry.0.get(field).and_then(Value::as_array).into_iter().flatten();
        let family = listed("usageFamilySessionIds").filter_map(Value::as_str);
        let checkpoints = listed("compactionCheckpoints").map(|checkpoint| &checkpoint["preCompaction"]);
        let checkpoints = checkpoints.filter_map(|before| before["sessionFile"].as_str()).map(base_name);
        self.past_keys.extend(family.chain(checkpoints).map(|past| (past.to_owned(), key.clone())));

        let updated_at = entry.updated_at().unwrap_or(0);
        let transcript = self.transcript(session_id);
        transcript.updated_at = transcript.updated_at.max(updated_at);
        // A cron job shares its transcript with the row of its last run, whose key is longer.
        if transcript.key.as_ref().is_none_or(|known| known.as_str().len() > key.as_str().len()) {
            transcript.key = Some(key.clone());
        }
        // In a database, a chat in which nothing was said yet has no events.
        if column_id.is_none() || entry.count("totalTokens").is_some_and(|tokens| tokens > 0) {
            transcript.expected_file =
                Some(if column_id.is_some() { file.into() } else { folder.join(base_name(&name)) });
        }
        self.rows.push(SourceRow { key, session_id: session_id.into(), updated_at, entry_json, file: file.into() });
    }

    fn add_database(
        &mut self,
        database: &Database,
        archives: &mut Vec<(String, Part, (String, String, String))>,
        issues: &mut Vec<Issue>,
    ) -> rusqlite::Result<()> {
        // Each table is tried, so that a damaged one costs only itself.
        let rows = database.each_row(|key, id, entry| self.add_row(&database.path, key, Some(id), entry, issues));
        let cold_dir = database.path.ancestors().nth(2).unwrap_or(&database.path).join("sessions").join("cold");
        let transcripts = database.each_transcript(&cold_dir, |stored| match stored.archive {
            Some(archive) => archives.push((stored.session_id, stored.part, archive)),
            None => self.transcript(&stored.session_id).parts.push(stored.part),
        });
        let windows = database.each_window(|id, key, updated_at| {
            let key = SessionKey::within(&self.agent, key);
            if let Some(past) = self.transcripts.get_mut(id).filter(|transcript| transcript.key.is_none()) {
                (past.key, past.updated_at) = (Some(key.clone()), updated_at);
            }
            self.past_keys.insert(id.into(), key);
        });
        self.transcripts.values_mut().for_each(|transcript| transcript.unlisted = transcript.key.is_none());
        rows.and(transcripts).and(windows)
    }

    fn add_files(&mut self, paths: &AgentPaths, issues: &mut Vec<Issue>) {
        let mut found: Vec<PathBuf> = paths.only_file.iter().cloned().collect();
        for folder in paths.indexes.iter().filter_map(|index| index.parent()) {
            found.extend(
                entries(folder).map_err(|error| issues.push(Issue::unreadable(folder, error))).unwrap_or_default(),
            );
        }
        // A path from another machine or an earlier place counts only if the file is not here.
        let mut names: HashSet<String> = found.iter().map(|path| file_name(path)).collect();
        let is_transcript = |path: &PathBuf| FileRole::of(&file_name(path)) == FileRole::Transcript && path.is_file();
        found.extend(self.elsewhere.drain(..).filter(|path| names.insert(file_name(path)) && is_transcript(path)));

        let mut files = Vec::new();
        for path in found.into_iter().filter(|path| path.is_file() || !path.exists()) {
            let name = file_name(&path);
            let role = if self.owners.contains_key(&name) { FileRole::Transcript } else { FileRole::of(&name) };
            if role.is_conversation() {
                files.extend(
                    TranscriptFile::open(&path, role).map_err(|error| issues.push(Issue::unreadable(&path, error))),
                );
            } else if role == FileRole::Sidecar {
                self.sidecars.push(path);
            }
        }
        files.sort_by_key(|file| {
            (
                matches!(file.role, FileRole::Archive(_)),
                file.started_at,
                file.role != FileRole::Checkpoint,
                file.changed_at,
            )
        });
        files.into_iter().for_each(|file| self.add_file(file));
    }

    fn add_file(&mut self, file: TranscriptFile) {
        let name = file_name(&file.part.path);
        let named_id = id_in_name(&name);
        // A name such as `chat.jsonl` says nothing about which chat it is.
        let is_bare =
            file.header_id.is_none() && named_id.len() < UUID_BYTES && !self.transcripts.contains_key(named_id);
        let stand_in = is_bare.then(|| format!("{named_id}-{:08x}", file.first_event as u32));
        let own_id = file.header_id.as_deref().or(stand_in.as_deref()).unwrap_or(named_id);
        let owner_key = self.transcripts.get(named_id).and_then(|owner| owner.key.clone());
        let past_key = [&*name, own_id].into_iter().find_map(|past| self.past_keys.get(past).cloned()).or(owner_key);

        if let FileRole::Archive(ending) = file.role {
            let trace = file.part.path.with_file_name(format!("{named_id}.trajectory.jsonl"));
            let key = past_key.or_else(|| Some(SessionKey::within(&self.agent, &key_in_trace(&trace)?)));
            let archive = self.add_archive(own_id, &name, file.part, ending);
            archive.key = archive.key.take().or(key);
            archive.updated_at = file.started_at;
            return;
        }

        let mut owners = self.owners.get(&name).cloned().unwrap_or_default();
        if owners.is_empty() || self.transcripts.contains_key(own_id) {
            owners.push(own_id.into());
        }
        owners.sort();
        owners.dedup();
        let is_past = file.role == FileRole::Checkpoint || self.past_keys.contains_key(&name);
        for owner in owners {
            let transcript = self.transcript(&owner);
            transcript.parts.push(file.part.clone());
            if transcript.key.is_none() {
                transcript.key = past_key.clone().filter(|_| is_past);
                transcript.unlisted = transcript.key.is_none();
                transcript.updated_at = file.started_at;
            }
        }
    }

    /// OpenClaw's own migration moves unlisted transcripts to its archive without importing them,
    /// and after damage the archive may be all that is left of a chat.
    fn add_originals(&mut self, originals: &[PathBuf]) {
        let is_transcript = |path: &&PathBuf| FileRole::of(&file_name(path)).is_conversation() && path.is_file();
        let has_parts = self.transcripts.iter().filter(|(_, transcript)| !transcript.parts.is_empty());
        let present: HashSet<String> = has_parts.map(|(id, _)| id.clone()).collect();
        let files = originals
            .iter()
            .filter(is_transcript)
            .filter_map(|path| TranscriptFile::open(path, FileRole::Archive(None)).ok());
        let mut files: Vec<_> = files.collect();
        files.sort_by_key(|file| file.started_at);
        for file in files {
            let name = file_name(&file.part.path);
            let (prefix, original) = name.split_once('.').unwrap_or_default();
            let id = file.header_id.as_deref().unwrap_or(id_in_name(original));
            let owners = original.rsplit_once(".imported-").and_then(|(original, _)| self.owners.get(original));
            if present.contains(id) || owners.is_some_and(|owners| owners.iter().any(|owner| owner != id)) {
                continue;
            }
            let key = self.past_keys.get(id).cloned();
            let transcript = self.transcript(id);
            transcript.parts.push(file.part);
            transcript.key = transcript.key.take().or(key);
            transcript.unlisted =
                transcript.key.is_none() && prefix == "archive-tier" && !name.contains(".checkpoint.");
        }
    }

    /// An archive never joins a transcript that is still in use: its words were put away.
    fn add_archive(
        &mut self,
        session_id: &str,
        name: &str,
        part: Part,
        ending: Option<Ending>,
    ) -> &mut SourceTranscript {
        let in_use = self.transcripts.get(session_id).is_some_and(|known| {
            let is_archived = known.ending.is_some() || known.parts.iter().any(|part| file_name(&part.path) == name);
            !is_archived
        });
        let id = if in_use { name.trim_end_matches(".zst").replacen(".jsonl", "", 1) } else { session_id.into() };
        let transcript = self.transcript(&id);
        transcript.parts.push(part);
        transcript.ending = ending;
        transcript
    }
}
