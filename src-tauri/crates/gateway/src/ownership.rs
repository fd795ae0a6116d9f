//! One process at a time writes to a state directory. The lock is the system's, so it ends with
//! its process, however that ends.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use creel_config::private;
use serde::{Deserialize, Serialize};

use crate::error::{ApiError, Result};

const LOCK_NAME: &str = "gateway.lock";
const ADDRESS_NAME: &str = "gateway.json";

/// How this user's other processes reach the running gateway.
#[derive(Serialize, Deserialize)]
pub(crate) struct Address {
    pub pid: u32,
    pub port: u16,
    pub token: String,
}

impl Address {
    /// A file left by a crash does not count: another program may have that port by now.
    pub fn of_owner(state_dir: &Path) -> Option<Self> {
        let address = serde_json::from_slice(&std::fs::read(state_dir.join(ADDRESS_NAME)).ok()?).ok()?;
        let lock = File::open(state_dir.join(LOCK_NAME)).ok()?;
        matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)).then_some(address)
    }
}

pub(crate) struct Ownership {
    address_path: PathBuf,
    _lock: File,
}

fn unusable(path: &Path, error: impl std::fmt::Display) -> ApiError {
    let remedy = "Check that you may write there, or choose another folder with --state-dir.";
    ApiError::unavailable(format!("{} cannot be written ({error}). {remedy}", path.display()))
}

impl Ownership {
    /// `None` while another process has it.
    pub fn try_take(state_dir: &Path) -> Result<Option<Self>> {
        let opened = private::create_dir(state_dir).and_then(|()| private::open_file(&state_dir.join(LOCK_NAME)));
        let lock = opened.map_err(|error| unusable(state_dir, error))?;
        match lock.try_lock() {
            Ok(()) => {
                let address_path = state_dir.join(ADDRESS_NAME);
                _ = std::fs::remove_file(&address_path);
                Ok(Some(Self { address_path, _lock: lock }))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(unusable(state_dir, error)),
        }
    }

    pub fn publish(&self, address: &Address) -> Result<()> {
        private::write(&self.address_path, &serde_json::to_vec(address)?)
            .map_err(|error| unusable(&self.address_path, error))
    }
}

impl Drop for Ownership {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.address_path);
    }
}
