//! Keeps a store within the limits that the settings give, and deletes for good on request.

mod erase;
mod folder;
mod legacy;
mod live;
mod plan;
mod report;

use std::any::Any;

use creel_config::{MaintenanceMode, Settings};
use creel_session::SessionKey;

pub use self::erase::Erasure;
pub use self::plan::Occasion;
use self::plan::{Inventory, Remains, Step, Subject};
pub use self::report::*;

pub struct Upkeep<'a> {
    pub settings: &'a Settings,
    pub occasion: Occasion,
    pub dry_run: bool,
    /// Acts even in `warn` mode.
    pub enforce: bool,
    pub is_running: &'a dyn Fn(&SessionKey) -> bool,
    /// Keeps runs out of the chat for as long as the result is kept. `None` if one is there.
    pub hold: &'a dyn Fn(&SessionKey) -> Option<Box<dyn Any>>,
}

impl Upkeep<'_> {
    fn is_warning(&self) -> bool {
        self.settings.session.maintenance.mode == MaintenanceMode::Warn && !self.enforce
    }

    fn acts(&self) -> bool {
        !self.dry_run && !self.is_warning()
    }

    fn report(&self, inventory: &Inventory, steps: &[Step], title: impl Fn(&Step) -> Option<String>) -> StoreCleanup {
        let count = |reasons: &[CleanupReason]| steps.iter().filter(|step| reasons.contains(&step.reason)).count();
        let strays = steps.iter().filter(|step| step.reason == CleanupReason::Unreferenced);
        let removed = steps.iter().filter(|step| step.action == CleanupAction::Remove).count();
        StoreCleanup {
            mode: if self.is_warning() { "warn" } else { "enforce" }.into(),
            dry_run: self.dry_run,
            applied: self.acts(),
            before_count: inventory.chats.len(),
            after_count: inventory.chats.len() - removed,
            archived: removed,
            model_run_pruned: count(&[CleanupReason::Probe]),
            pruned: count(&[CleanupReason::Age, CleanupReason::CronRun]),
            capped: count(&[CleanupReason::Cap]),
            unreferenced_artifacts: Artifacts {
                scanned_files: inventory.scanned_files,
                removed_files: strays.clone().count(),
                freed_bytes: strays.map(|step| step.bytes).sum(),
            },
            would_mutate: !steps.is_empty(),
            items: steps.iter().map(|step| item(inventory, step, title(step))).collect(),
            ..Default::default()
        }
    }
}

fn item(inventory: &Inventory, &Step { action, reason, subject, bytes }: &Step, title: Option<String>) -> CleanupItem {
    let (session, file) = match subject {
        Subject::Chat(at) => (Some((&inventory.chats[at].key, &inventory.chats[at].session_id)), None),
        Subject::Relic(at) => match &inventory.relics[at].remains {
            Remains::Sessions { key, session_id, .. } => (Some((key, session_id)), None),
            Remains::Archive(path) | Remains::Stray(path) => (None, Some(path.display().to_string())),
        },
    };
    let (key, session_id) = session.map(|(key, id)| (key.to_string(), id.clone())).unzip();
    CleanupItem { action, reason, key, session_id, title, file, bytes }
}
