//! Repairs to Creel's own stores.

use std::path::{Path, PathBuf};

use creel_session::{AgentId, file_time};
use creel_store::{Condition, Salvaged, Sizes, Store};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::error::{Result, at};
use crate::import::{Doctor, Scope};
use crate::report::{Report, TargetReport};
use crate::source::file_name;
use crate::source::layout::entries;

const STAGING_PREFIX: &str = ".creel-staging-";

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Salvage {
    /// Where the corrupt file is kept.
    pub set_aside: String,
    pub salvaged: Salvaged,
}

impl std::fmt::Display for Salvage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Salvaged { sessions, events, lost_events, paused_jobs } = self.salvaged;
        write!(
            f,
            "Salvaged what was readable (chats: {sessions}, events: {events}), and set the corrupt file aside as {}.",
            self.set_aside
        )?;
        if lost_events > 0 || events == 0 {
            write!(
                f,
                " At least {lost_events} events were unreadable; importing again or restoring a backup brings back what those hold."
            )?;
        }
        if paused_jobs > 0 {
            write!(
                f,
                " Its scheduled jobs ({paused_jobs}) are paused: look them over, and resume those that you want."
            )?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Vacuumed {
    pub before: Sizes,
    pub after: Sizes,
    pub reclaimed_bytes: u64,
}

/// A folder to build something in before it is renamed into `parent`. What a killed run left
/// there is removed first.
pub(crate) fn staging_in(parent: &Path) -> Result<tempfile::TempDir> {
    creel_config::private::create_dir(parent).map_err(at(parent))?;
    let left =
        entries(parent).map_err(at(parent))?.into_iter().filter(|path| file_name(path).starts_with(STAGING_PREFIX));
    left.for_each(|path| _ = std::fs::remove_dir_all(path));
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(STAGING_PREFIX).tempdir_in(parent).map_err(at(parent))
}

impl Doctor<'_> {
    pub(crate) fn blank_target(&self, agent: &AgentId) -> TargetReport {
        let sqlite_path = self.stores.path_of(agent).display().to_string();
        TargetReport { agent_id: agent.to_string(), sqlite_path, ..Default::default() }
    }

    /// A file that does not open as a database is corrupt too.
    pub fn condition(&self, agent: &AgentId) -> Result<Condition> {
        match self.stores.get_or_create(agent) {
            Err(error) if error.is_damage() => Ok(Condition::Corrupt("it does not open".into())),
            store => Ok(store?.check()?),
        }
    }

    /// Replaces a corrupt store with all that can be read from it, and keeps the file beside it.
    pub fn salvage(&self, agent: &AgentId) -> Result<Salvage> {
        let path = self.stores.path_of(agent);
        let staging = staging_in(path.parent().unwrap_or(&path))?;
        let fresh = staging.path().join(file_name(&path));
        let aside = PathBuf::from(format!("{}.corrupt-{}", path.display(), file_time(self.clock.now())));
        let mut salvaged = Salvaged::default();
        (self.release)(agent);
        self.stores.replace(agent, &fresh, &aside, || {
            salvaged = Store::open(agent.clone(), &fresh)?.salvage_from(&path)?;
            Ok(())
        })?;
        Ok(Salvage { set_aside: aside.display().to_string(), salvaged })
    }

    pub fn vacuum(&self, scope: &Scope) -> Result<Report> {
        let agents = self.stores.agents().into_iter().filter(|agent| scope.covers(agent));
        let targets = agents.map(|agent| {
            let store = self.stores.get_or_create(&agent)?;
            let before = store.sizes()?;
            store.vacuum()?;
            let after = store.sizes()?;
            let reclaimed_bytes = (before.db_bytes + before.wal_bytes).saturating_sub(after.db_bytes + after.wal_bytes);
            Ok(TargetReport { compact: Some(Vacuumed { before, after, reclaimed_bytes }), ..self.blank_target(&agent) })
        });
        Ok(Report::new("compact", targets.collect::<Result<_>>()?))
    }
}
