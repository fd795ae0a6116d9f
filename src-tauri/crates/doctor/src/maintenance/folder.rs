//! The files of a sessions folder: whose they are, and packing them away.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use creel_config::private;
use creel_session::{Entry, file_time, millis_of};
use serde_json::Value;

use super::plan::{Inventory, Relic, Remains};
use crate::error::{Result, at};
use crate::source::file_name;
use crate::source::files::{FileRole, id_in_name};
use crate::source::layout::entries;

pub(super) struct SessionFile {
    pub path: PathBuf,
    pub name: String,
    pub bytes: u64,
    changed_at: i64,
}

/// Less those for which `is_known` is true of the name.
pub(super) fn files_in(folder: &Path, is_known: impl Fn(&str) -> bool) -> Vec<SessionFile> {
    let described = entries(folder).unwrap_or_default().into_iter().filter_map(|path| {
        let name = Some(file_name(&path)).filter(|name| !is_known(name))?;
        let file = path.symlink_metadata().ok().filter(|file| file.is_file())?;
        let changed_at = file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_millis() as i64;
        Some(SessionFile { path, name, bytes: file.len(), changed_at })
    });
    described.collect()
}

/// The session ids and file names by which an entry refers to files.
pub(super) fn references(entry: &Entry) -> impl Iterator<Item = String> {
    let checkpoints = entry.0.get("compactionCheckpoints").and_then(Value::as_array).into_iter().flatten();
    let files = checkpoints.filter_map(|checkpoint| checkpoint["preCompaction"]["sessionFile"].as_str());
    let names = files.chain(entry.text("sessionFile")).filter_map(|path| path.rsplit(['/', '\\']).next());
    names.chain(entry.session_id()).map(str::to_owned)
}

impl SessionFile {
    /// A transcript, a checkpoint or a trajectory.
    pub fn is_loose(&self) -> bool {
        matches!(FileRole::of(&self.name), FileRole::Transcript | FileRole::Checkpoint | FileRole::Sidecar)
    }

    /// What an entry that owns it would call it.
    pub fn names(&self) -> [&str; 2] {
        [&self.name, id_in_name(self.name.split(".trajectory").next().unwrap_or_default())]
    }

    /// The time in an archive's name. A rename leaves the file's own time as it was.
    fn archived_at(&self) -> Option<i64> {
        let time = [".deleted.", ".reset.", ".unreferenced."].iter().find_map(|reason| self.name.split_once(reason))?.1;
        let (date, time) = time.split_inclusive('Z').next()?.split_once('T')?;
        millis_of(&format!("{date}T{}", time.replace('-', ":")).into())
    }

    /// For a file that no chat refers to.
    pub fn add_to(self, inventory: &mut Inventory) {
        let (since, remains) = match self.archived_at() {
            Some(at) => (at, Remains::Archive(self.path)),
            None if self.is_loose() => (self.changed_at, Remains::Stray(self.path)),
            None => return inventory.other_bytes += self.bytes,
        };
        inventory.relics.push(Relic { remains, since, bytes: self.bytes, packed: self.bytes });
    }
}

fn packed(path: &Path) -> std::io::Result<impl Read> {
    zstd::stream::read::Encoder::new(File::open(path)?, zstd::DEFAULT_COMPRESSION_LEVEL)
}

pub(super) fn packed_size(path: &Path) -> Result<u64> {
    let count = || std::io::copy(&mut packed(path)?, &mut std::io::sink());
    count().map_err(at(path))
}

/// Writes `<name>.<reason>.<time>.zst` beside it, and returns that once it is on disk. The original stays.
pub(super) fn pack(path: &Path, reason: &str, now: i64) -> Result<PathBuf> {
    let folder = path.parent().unwrap_or(path);
    let archive = folder.join(format!("{}.{reason}.{}.zst", file_name(path), file_time(now)));
    let write = || {
        let mut scratch = tempfile::NamedTempFile::new_in(folder)?;
        std::io::copy(&mut packed(path)?, &mut scratch)?;
        scratch.as_file().sync_all()?;
        scratch.persist_noclobber(&archive)?;
        private::sync_dir(folder)
    };
    write().map_err(at(&archive))?;
    Ok(archive)
}

pub(super) fn remove(path: &Path) -> Result<()> {
    std::fs::remove_file(path).map_err(at(path))
}
