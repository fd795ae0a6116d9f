//! Copies of every store, made and put back while they are in use. A backup is itself a state
//! directory with one more file, and holds no settings, since those may hold keys.

use std::path::{Path, PathBuf};

use creel_config::private;
use creel_session::file_time;
use creel_store::{Condition, RowFilter, Store, Stores};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::error::{DoctorError, Result, at};
use crate::import::Doctor;
use crate::source::file_name;
use crate::source::layout::{entries, expand};
use crate::upkeep::staging_in;

const LABEL_NAME: &str = "creel-backup.json";
const USUAL_DIR: &str = "backups";

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Backup {
    pub path: String,
    pub created_at: i64,
    pub agents: Vec<String>,
    pub sessions: usize,
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BackupRestored {
    pub restored: Backup,
    /// What was replaced. Restoring this undoes the restore. Null in a dry run.
    pub previous: Option<Backup>,
}

impl Backup {
    fn read(dir: &Path) -> Result<Self> {
        let label =
            std::fs::read(dir.join(LABEL_NAME)).ok().and_then(|json| serde_json::from_slice::<Self>(&json).ok());
        Ok(Self { path: dir.display().to_string(), ..label.ok_or_else(|| DoctorError::NoBackup(dir.into()))? })
    }

    fn save(&self, dir: &Path) -> Result<()> {
        let json = serde_json::to_vec_pretty(self).map_err(std::io::Error::from);
        json.and_then(|json| private::write(&dir.join(LABEL_NAME), &json)).map_err(at(dir))
    }

    fn count(&mut self, store: &Store, file: &Path) {
        self.agents.push(store.agent().to_string());
        self.sessions += store.read(|reader| reader.count_rows(RowFilter::default())).unwrap_or(0);
        self.bytes += file.metadata().map_or(0, |file| file.len());
    }
}

/// Those in the state directory's own folder, newest first.
pub fn backups(state_dir: &Path) -> Vec<Backup> {
    let dirs = entries(&state_dir.join(USUAL_DIR)).unwrap_or_default();
    let finished = dirs.iter().filter(|dir| !file_name(dir).starts_with('.'));
    let mut found: Vec<_> = finished.filter_map(|dir| Backup::read(dir).ok()).collect();
    found.sort_by_key(|backup| std::cmp::Reverse(backup.created_at));
    found
}

impl Doctor<'_> {
    fn new_backup(&self, parent: &Path, name: &str) -> (PathBuf, Backup) {
        let created_at = self.clock.now();
        let dir = parent.join(format!("{name}-{}", file_time(created_at)));
        (dir.clone(), Backup { path: dir.display().to_string(), created_at, ..Default::default() })
    }

    /// Makes a new folder inside `to`.
    pub fn back_up(&self, to: Option<&str>) -> Result<Backup> {
        let parent = to.map_or_else(|| self.stores.state_dir().join(USUAL_DIR), expand);
        let (staging, (dir, mut backup)) = (staging_in(&parent)?, self.new_backup(&parent, "creel-backup"));
        for agent in self.stores.agents() {
            let (store, file) = (self.stores.get_or_create(&agent)?, Stores::new(staging.path()).path_of(&agent));
            store.copy_to(&file)?;
            backup.count(&store, &file);
        }
        backup.save(staging.path())?;
        std::fs::rename(staging.path(), &dir).and_then(|()| private::sync_dir(&parent)).map_err(at(&dir))?;
        Ok(backup)
    }

    /// Checks the whole backup before it replaces anything. Agents that it lacks are left alone.
    pub fn restore_backup(&self, from: &str, dry_run: bool) -> Result<BackupRestored> {
        let from = expand(from);
        let (restored, saved) = (Backup::read(&from)?, Stores::new(&from));
        let mut staged = Vec::new();
        for agent in restored.agents.iter().map(|agent| creel_session::AgentId::from_folder(agent)) {
            let (path, source) = (self.stores.path_of(&agent), saved.path_of(&agent));
            let staging = staging_in(path.parent().unwrap_or(&path))?;
            let fresh = staging.path().join(file_name(&path));
            // Not `fs::copy`, which would carry over the read-only mode of an archived backup.
            let copy = |from: &Path, to: &Path| {
                let mut file = private::open_file(to)?;
                std::io::copy(&mut std::fs::File::open(from)?, &mut file).and_then(|_| file.sync_all())
            };
            copy(&source, &fresh).map_err(at(&source))?;
            // An empty file would open as a new, sound store.
            if fresh.metadata().map_err(at(&fresh))?.len() == 0 {
                return Err(DoctorError::BadBackup(source));
            }
            let log = source.with_extension("sqlite-wal");
            log.exists().then(|| copy(&log, &fresh.with_extension("sqlite-wal"))).transpose().map_err(at(&log))?;
            match Store::open(agent.clone(), &fresh).and_then(|store| store.check()) {
                Ok(Condition::Corrupt(_)) => return Err(DoctorError::BadBackup(source)),
                Err(error) if error.is_damage() => return Err(DoctorError::BadBackup(source)),
                checked => checked?,
            };
            let live = self.stores.get(&agent).ok().flatten();
            Store::open(agent.clone(), &fresh)?.take_over_from(live.as_deref(), self.clock.now())?;
            staged.push((agent, fresh, staging));
        }
        if dry_run {
            return Ok(BackupRestored { restored, previous: None });
        }

        let (dir, mut previous) = self.new_backup(&self.stores.state_dir().join(USUAL_DIR), "before-restore");
        for (agent, fresh, _staging) in staged {
            if let Ok(Some(store)) = self.stores.get(&agent) {
                // What is set aside must stand alone. A store too damaged for that keeps its files.
                _ = store.recall_archives();
                previous.count(&store, store.path());
            }
            previous.save(&dir)?;
            (self.release)(&agent);
            self.stores.replace(&agent, &fresh, &Stores::new(&dir).path_of(&agent), || Ok(()))?;
        }
        Ok(BackupRestored { restored, previous: Some(previous) })
    }
}
