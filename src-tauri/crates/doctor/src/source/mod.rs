//! What an OpenClaw state holds, whichever era wrote it. Nothing here writes to it.

mod database;
pub mod files;
mod index;
pub mod layout;
pub mod records;
mod salvage;
mod survey;

use std::path::{Path, PathBuf};

use creel_session::{AgentId, SessionKey};
use creel_store::Ending;

pub(crate) use self::database::Database;
pub(crate) use self::index::read_index;
use crate::report::Issue;

/// One agent's history, surveyed but not yet read.
pub(crate) struct Source {
    pub agent: AgentId,
    pub index_path: PathBuf,
    pub database: Option<Database>,
    /// Oldest first.
    pub rows: Vec<SourceRow>,
    /// Oldest first, so that the newest words are the last ones stored.
    pub transcripts: Vec<SourceTranscript>,
    /// Trace files, which are not conversations.
    pub sidecars: Vec<PathBuf>,
    pub issues: Vec<Issue>,
}

#[derive(Clone)]
pub(crate) struct SourceRow {
    pub key: SessionKey,
    pub session_id: String,
    pub updated_at: i64,
    /// As text: thousands of parsed entries would not fit in memory.
    pub entry_json: String,
    /// The file that it came from.
    pub file: PathBuf,
}

pub(crate) struct SourceTranscript {
    pub session_id: String,
    /// The chat that it belongs or belonged to, if anything says.
    pub key: Option<SessionKey>,
    /// Read together, in this order. Empty when a row's transcript is gone.
    pub parts: Vec<Part>,
    pub ending: Option<Ending>,
    /// A live transcript that no row mentions.
    pub unlisted: bool,
    pub updated_at: i64,
    /// The file to name if it has no parts, when its row says that it had messages.
    pub expected_file: Option<PathBuf>,
}

#[derive(Clone)]
pub(crate) struct Part {
    pub content: Content,
    /// The file, or the database, that holds it.
    pub path: PathBuf,
    pub bytes: u64,
    /// Changes whenever the content does.
    pub fingerprint: String,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Content {
    /// JSON lines, plain or zstd-compressed. `live` is a plain `.jsonl`, as opposed to an archive.
    File {
        live: bool,
    },
    /// The rows of `transcript_events` with this session id.
    Rows(String),
    ArchiveBlob {
        rowid: i64,
    },
    /// Wrapper records, in the file at `path` or else in the row's blob.
    Cold {
        blob_rowid: Option<i64>,
        sha256: String,
        events: u32,
    },
}

impl SourceTranscript {
    pub fn bytes(&self) -> u64 {
        self.parts.iter().map(|part| part.bytes).sum()
    }

    pub fn fingerprint(&self) -> String {
        self.parts.iter().map(|part| part.fingerprint.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub fn key_or_recovered(&self, agent: &AgentId) -> SessionKey {
        self.key.clone().unwrap_or_else(|| SessionKey::within(agent, &format!("recovered:{}", self.session_id)))
    }
}

/// A file's size and time of change.
pub(crate) fn stamp(path: &Path) -> std::io::Result<(u64, String)> {
    let metadata = path.metadata()?;
    let changed = metadata.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
    Ok((metadata.len(), format!("{}@{}", metadata.len(), changed.as_nanos())))
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}
