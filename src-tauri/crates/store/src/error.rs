use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("The disk is full. Free some space and try again; what was already stored is safe.")]
    DiskFull,
    #[error(
        "Session busy: another write, or another program, has held the store for too long. Nothing was changed; try again."
    )]
    Busy,
    #[error(
        "The store is damaged or is not a Creel database ({0}). `creel doctor --fix`, or Repair on the Health page, sets it aside and salvages it."
    )]
    Damaged(String),
    #[error("This store has format {0}, from a newer Creel. Update Creel to open it.")]
    TooNew(u32),
    #[error("The store cannot be read or written ({0}). Check that the folder exists and that you may write to it.")]
    Access(String),
    #[error("The archive {} is missing or damaged, and it is this removed chat's only copy. Put it back, or restore a backup.", .0.display())]
    ArchiveLost(PathBuf),
    #[error("The write held the store for longer than session.writeLock.maxHoldMs, and was rolled back. Try again.")]
    HeldTooLong,
    #[error("The write was abandoned, and nothing of it was stored.")]
    Abandoned,
    #[error("The store failed: {0}")]
    Other(String),
    #[error("{}: {error}", path.display())]
    In { path: PathBuf, error: Box<StoreError> },
}

impl StoreError {
    pub fn is_damage(&self) -> bool {
        match self {
            Self::In { error, .. } => error.is_damage(),
            error => matches!(error, Self::Damaged(_)),
        }
    }

    pub fn is_busy(&self) -> bool {
        match self {
            Self::In { error, .. } => error.is_busy(),
            error => matches!(error, Self::Busy),
        }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::In { .. } | Self::Abandoned | Self::ArchiveLost(_) => self,
            error => Self::In { path: path.into(), error: error.into() },
        }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        let cause = error.to_string();
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::DiskFull,
            Some(ErrorCode::OperationInterrupted) => Self::HeldTooLong,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(cause),
            Some(
                ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied | ErrorCode::SystemIoFailure,
            ) => Self::Access(cause),
            _ => Self::Other(cause),
        }
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::StorageFull => Self::DiskFull,
            _ => Self::Access(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}
