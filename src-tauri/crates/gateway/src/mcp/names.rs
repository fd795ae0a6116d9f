//! `server__tool`, in the letters and at the length that every provider accepts.

use std::collections::HashSet;
use std::sync::Arc;

use creel_models::ToolSpec;

use super::server::{Server, Tool};

const MAX_PREFIX: usize = 30;
const MAX_NAME: usize = 64;

pub(crate) struct Named {
    pub name: String,
    pub server: Arc<Server>,
    pub tool: Arc<Tool>,
}

impl Named {
    pub fn spec(&self) -> ToolSpec {
        ToolSpec { name: self.name.clone(), ..self.tool.spec.clone() }
    }
}

/// The tools that are known now, by name. Servers that are off keep their prefixes, so that a switch renames nothing.
pub(crate) fn catalogue(servers: &[Arc<Server>]) -> Vec<Named> {
    let (mut prefixes, mut names, mut all) = (HashSet::new(), HashSet::new(), Vec::new());
    for server in servers {
        let prefix = unique(&plain(&server.name, "mcp"), MAX_PREFIX, &mut prefixes);
        all.extend(server.tools().into_iter().map(|tool| Named {
            name: unique(&format!("{prefix}__{}", plain(&tool.spec.name, "tool")), MAX_NAME, &mut names),
            server: server.clone(),
            tool,
        }));
    }
    all.sort_by(|one, other| one.name.cmp(&other.name));
    all
}

fn plain(name: &str, lead: &str) -> String {
    let name = name.trim().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    match name.chars().next() {
        None => lead.into(),
        Some(first) if first.is_ascii_alphabetic() => name,
        Some(_) => format!("{lead}-{name}"),
    }
}

fn unique(name: &str, max: usize, taken: &mut HashSet<String>) -> String {
    let endings = [String::new()].into_iter().chain((2..).map(|count| format!("-{count}")));
    let mut tries = endings.map(|ending| format!("{}{ending}", &name[..name.len().min(max - ending.len())]));
    tries.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
}
