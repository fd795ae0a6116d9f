use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use creel_config::{Patience, WriteLock, private};
use creel_session::AgentId;
use parking_lot::Mutex;

use crate::database::Store;
use crate::error::{Result, StoreError};

/// Every agent's store in one state directory. Each is opened when it is first needed.
pub struct Stores {
    state_dir: PathBuf,
    open: Mutex<BTreeMap<AgentId, Arc<Store>>>,
    patience: Arc<Mutex<Patience>>,
}

impl Stores {
    pub fn new(state_dir: &Path) -> Self {
        Self {
            state_dir: state_dir.into(),
            open: Mutex::default(),
            patience: Mutex::new(WriteLock::default().patience()).into(),
        }
    }

    pub fn set_patience(&self, patience: Patience) {
        *self.patience.lock() = patience;
    }

    pub fn state_dir(&self) -> &Path {
        &self.state_dir
    }

    pub fn path_of(&self, agent: &AgentId) -> PathBuf {
        self.state_dir.join("agents").join(agent.as_str()).join("agent").join("creel-agent.sqlite")
    }

    pub fn get_or_create(&self, agent: &AgentId) -> Result<Arc<Store>> {
        let mut open = self.open.lock();
        if let Some(store) = open.get(agent) {
            return Ok(store.clone());
        }
        let mut store = Store::open(agent.clone(), &self.path_of(agent))?;
        store.patience = self.patience.clone();
        let store = Arc::new(store);
        open.insert(agent.clone(), store.clone());
        Ok(store)
    }

    /// Reading never creates a store.
    pub fn get(&self, agent: &AgentId) -> Result<Option<Arc<Store>>> {
        self.exists(agent).then(|| self.get_or_create(agent)).transpose()
    }

    /// Puts the database `fresh` in the place of the agent's own, which is kept at `aside`. At every
    /// moment one of the two is in place, whole. `prepare` runs once nobody is using the store.
    pub fn replace(
        &self,
        agent: &AgentId,
        fresh: &Path,
        aside: &Path,
        prepare: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        const PATIENCE: Duration = Duration::from_secs(20);
        let began = Instant::now();
        // Held from then on, so that nobody opens the file meanwhile. Its last users may need it to finish.
        let mut open = loop {
            let open = self.open.lock();
            if open.get(agent).is_none_or(|store| Arc::strong_count(store) == 1) {
                break open;
            }
            drop(open);
            if began.elapsed() > PATIENCE {
                return Err(StoreError::Busy);
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        open.remove(agent);
        crate::write_queue::count_commit();
        prepare()?;

        let path = self.path_of(agent);
        let beside = |path: &Path, suffix: &str| {
            let mut name = path.as_os_str().to_owned();
            name.push(suffix);
            PathBuf::from(name)
        };
        let swap = || {
            private::create_dir(aside.parent().unwrap_or(aside))?;
            for suffix in ["", "-wal"].into_iter().filter(|suffix| beside(&path, suffix).exists()) {
                let (from, to) = (beside(&path, suffix), beside(aside, suffix));
                if fs::hard_link(&from, &to).is_err() {
                    fs::copy(&from, &to)?;
                    private::open_file(&to)?.sync_all()?;
                }
            }
            private::sync_dir(aside.parent().unwrap_or(aside))?;
            // A log left behind would be replayed into the new file.
            let leftovers = ["-wal", "-shm"].map(|suffix| beside(&path, suffix));
            leftovers.iter().filter(|file| file.exists()).try_for_each(fs::remove_file)?;
            fs::rename(fresh, &path)?;
            private::sync_dir(path.parent().unwrap_or(&path))
        };
        swap().map_err(|error| StoreError::from(error).in_file(&path))
    }

    /// Frees the caches of those that are open.
    pub fn rest(&self) {
        let open: Vec<_> = self.open.lock().values().cloned().collect();
        open.iter().for_each(|store| store.rest());
    }

    /// Lets go of every store. The last user of each folds its write-ahead log into the file.
    pub fn close(&self) {
        self.open.lock().clear();
    }

    fn exists(&self, agent: &AgentId) -> bool {
        self.open.lock().contains_key(agent) || self.path_of(agent).exists()
    }

    /// The agents that have a store, in order.
    pub fn agents(&self) -> Vec<AgentId> {
        let folders = self.state_dir.join("agents").read_dir().into_iter().flatten().flatten();
        let named = folders.filter_map(|folder| AgentId::parse(folder.file_name().to_str()?).ok());
        let mut agents: Vec<_> = named.filter(|agent| self.exists(agent)).collect();
        agents.sort();
        agents.dedup();
        agents
    }

    /// The stores that open, and why the others do not. One damaged file must not hide the rest,
    /// but when none opens, that is the answer.
    pub fn all(&self) -> Result<(Vec<Arc<Store>>, Vec<StoreError>)> {
        let (mut stores, mut failures) = (Vec::new(), Vec::new());
        for agent in self.agents() {
            match self.get_or_create(&agent) {
                Ok(store) => stores.push(store),
                Err(error) => failures.push(error),
            }
        }
        if stores.is_empty() && !failures.is_empty() {
            return Err(failures.swap_remove(0));
        }
        Ok((stores, failures))
    }
}
