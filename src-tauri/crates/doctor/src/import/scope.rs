use std::path::{Path, PathBuf};

use creel_session::AgentId;

use crate::error::Result;
use crate::source::Source;
use crate::source::layout::{agent_of, agents_in, expand, locate};

/// Which of the state directory's stores a doctor run is about.
#[derive(Clone, Debug)]
pub enum Scope {
    AllAgents,
    Agents(Vec<AgentId>),
    /// One `sessions.json`.
    Store(PathBuf),
}

impl Scope {
    pub fn store(path: &str) -> Self {
        Self::Store(expand(path))
    }

    pub fn covers(&self, agent: &AgentId) -> bool {
        match self {
            Self::AllAgents => true,
            Self::Agents(only) => only.contains(agent),
            Self::Store(index) => agent_of(index) == *agent,
        }
    }

    pub(crate) fn survey(&self, state_dir: &Path) -> Result<Vec<Source>> {
        let agents = if let Self::Store(index) = self { locate(index)? } else { agents_in(state_dir, false)? };
        Ok(agents.iter().filter(|paths| self.covers(&paths.agent)).map(Source::survey).collect())
    }
}
