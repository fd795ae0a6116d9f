//! Tools from the owner's MCP servers. Nothing runs or connects until a chat or the owner needs it.

mod content;
mod link;
mod names;
pub(crate) mod secrets;
mod server;
mod toolbox;

use std::collections::BTreeMap;
use std::sync::Arc;

use creel_config::SettingsFile;
use parking_lot::Mutex;

pub(crate) use self::names::catalogue;
pub(crate) use self::server::Server;
pub(crate) use self::toolbox::McpTools;

#[derive(Default)]
pub(crate) struct Servers(Mutex<BTreeMap<String, Arc<Server>>>);

impl Servers {
    /// One for each entry of `settings`, by name. Any whose entry has changed or gone is stopped.
    pub fn follow(&self, settings: &SettingsFile) -> Vec<Arc<Server>> {
        // Locked first, so that older settings never follow newer ones.
        let mut known = self.0.lock();
        let settings = &settings.current().mcp;
        let is_stale = |name: &String, server: &mut Arc<Server>| settings.servers.get(name) != Some(&server.entry);
        known.extract_if(.., is_stale).for_each(|(_, server)| server.retire());
        for (name, entry) in &settings.servers {
            known.entry(name.clone()).or_insert_with(|| Server::new(name, entry));
        }
        known.values().cloned().collect()
    }

    /// Puts `server` in the place of the one of its name.
    pub fn adopt(&self, server: Arc<Server>) {
        self.0.lock().insert(server.name.clone(), server).into_iter().for_each(|earlier| earlier.retire());
    }
}

impl crate::gateway::Gateway {
    pub(crate) fn mcp_servers(&self) -> Vec<Arc<Server>> {
        self.mcp.follow(&self.settings)
    }
}
