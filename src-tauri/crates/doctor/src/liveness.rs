//! Whether an OpenClaw gateway is running on a state directory, by its lock files.

use std::path::Path;

use creel_session::Entry;
use sha2::{Digest, Sha256};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use crate::source::file_name;
use crate::source::layout::entries;

/// The process that owns the directory.
pub(crate) fn running_openclaw(state_dir: &Path) -> Option<u32> {
    let hashed = |path: &Path| hex::encode(&Sha256::digest(path.as_os_str().as_encoded_bytes())[..4]);
    let spellings = [state_dir.to_owned(), dunce::canonicalize(state_dir).unwrap_or_default()];
    let names = spellings.iter().flat_map(|dir| {
        [format!("gateway.{}.lock", hashed(&dir.join("openclaw.json"))), format!("gateway.state.{}.lock", hashed(dir))]
    });
    let names: Vec<_> = names.collect();

    let own_temp = state_dir.join("tmp");
    let folders =
        [own_temp.clone(), std::env::temp_dir()].into_iter().flat_map(|temp| entries(&temp).unwrap_or_default());
    let folders: Vec<_> = folders.filter(|folder| file_name(folder).starts_with("openclaw")).collect();
    let mut locks = folders.iter().flat_map(|folder| entries(folder).unwrap_or_default());
    locks.find_map(|lock| {
        let name = file_name(&lock);
        let is_own = lock.starts_with(&own_temp) && name.starts_with("gateway.") && name.ends_with(".lock");
        (is_own || names.contains(&name)).then(|| live_owner(&lock))?
    })
}

fn live_owner(lock: &Path) -> Option<u32> {
    const CLOCK_SLACK_MS: i64 = 5000;
    let lock: Entry = serde_json::from_slice(&std::fs::read(lock).ok()?).ok()?;
    let pid = u32::try_from(lock.count("pid")?).ok()?;
    let mut system = System::new();
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[Pid::from_u32(pid)]),
        true,
        ProcessRefreshKind::nothing(),
    );
    let process = system.process(Pid::from_u32(pid)).filter(|process| process.status() != ProcessStatus::Zombie)?;
    // After a crash, another process may have been given the same id.
    let is_same = match lock.count("startTime").zip(start_ticks(pid)) {
        Some((written, actual)) => written == actual,
        None => {
            lock.time("createdAt").is_none_or(|created| process.start_time() as i64 * 1000 <= created + CLOCK_SLACK_MS)
        }
    };
    is_same.then_some(pid)
}

/// Linux alone has this file.
fn start_ticks(pid: u32) -> Option<u64> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_counts_only_while_its_own_process_lives() {
        let state = tempfile::tempdir().unwrap();
        let folder = state.path().join("tmp/openclaw-1");
        std::fs::create_dir_all(&folder).unwrap();
        let pid = std::process::id();
        let owner = |created: &str| {
            let lock = format!(r#"{{"pid": {pid}, "createdAt": "{created}"}}   "#);
            std::fs::write(folder.join("gateway.state.lock"), lock).unwrap();
            running_openclaw(state.path())
        };
        assert_eq!(owner("2999-01-01T00:00:00Z"), Some(pid));
        assert_eq!(owner("2001-01-01T00:00:00Z"), None);
    }
}
