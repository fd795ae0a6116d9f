use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use creel_session::AgentId;
use parking_lot::Mutex;

use crate::database::Store;
use crate::error::{Result, StoreError};

/// Every agent's store in one state directory. Each is opened when it is first needed.
pub struct Stores {
    state_dir: PathBuf,
    open: Mutex<BTreeMap<AgentId, Arc<Store>>>,
}

impl Stores {
    pub fn new(state_dir: &Path) -> Self {
        Self { state_dir: state_dir.into(), open: Mutex::default() }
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
        let store = Arc::new(Store::open(agent.clone(), &self.path_of(agent))?);
        open.insert(agent.clone(), store.clone());
        Ok(store)
    }

    /// Reading never creates a store.
    pub fn get(&self, agent: &AgentId) -> Result<Option<Arc<Store>>> {
        self.exists(agent).then(|| self.get_or_create(agent)).transpose()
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
