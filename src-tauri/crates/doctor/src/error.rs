use std::io;
use std::path::{Path, PathBuf};

use creel_store::StoreError;

pub(crate) type Result<T, E = DoctorError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum DoctorError {
    #[error("{} does not exist. Choose OpenClaw's state folder, which is usually ~/.openclaw.", .0.display())]
    Missing(PathBuf),
    #[error("{} holds no OpenClaw history. Choose the folder that has `agents` in it, usually ~/.openclaw, or a .jsonl transcript.", .0.display())]
    NoHistory(PathBuf),
    #[error("Nothing could be imported. {0}")]
    Unreadable(String),
    #[error(
        "OpenClaw is running on this folder (process {0}), and this would move its files. Stop it first, or copy with `creel import --from` into another state folder."
    )]
    Running(u32),
    #[error("{} changed while it was read. Run the import again; nothing is imported twice.", .0.display())]
    Changed(PathBuf),
    #[error("Session {0} did not read back as it was written, so no original was moved. Check the disk.")]
    Unverified(String),
    #[error("{}: {error}. Check that there is free space, and that you may read and write there.", path.display())]
    Io { path: PathBuf, error: io::Error },
    #[error("The import was cancelled. What it had stored stays, and running it again adds the rest.")]
    Cancelled,
    #[error("There is no migration run {0} in this state folder. `creel doctor runs` lists them.")]
    NoRun(String),
    #[error("There is no chat with the key {0}. `creel sessions` lists the keys.")]
    NoSession(String),
    #[error("{} is in use, and an export overwrites nothing. Choose a new or empty folder.", .0.display())]
    Exists(PathBuf),
    #[error("{} is not a whole sessions.json, so nothing was cleaned. Name that file; `creel import --from` reads a damaged one.", .0.display())]
    NoIndex(PathBuf),
    #[error("{} is not a Creel backup. Choose the folder that has creel-backup.json in it.", .0.display())]
    NoBackup(PathBuf),
    #[error("{} is damaged, so nothing was restored. Choose another backup.", .0.display())]
    BadBackup(PathBuf),
    #[error("{} cannot be read: {cause}. Correct it, or go on without its settings.", path.display())]
    Settings { path: PathBuf, cause: String },
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> DoctorError {
    move |error| DoctorError::Io { path: path.into(), error }
}
