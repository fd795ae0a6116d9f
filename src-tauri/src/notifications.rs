//! Desktop notifications about the shown host. Which are wanted is a setting of this computer.

use std::collections::HashMap;
use std::path::Path;

use creel_config::{Notifications, SettingsFile, private};
use creel_gateway::protocol::EndedImport;
use creel_session::id_hash;
use creel_session::text::{counted, headline, size};
use tauri::{AppHandle, Manager};

use crate::gateway::Gateway;
use crate::platform;
use crate::watch::{self, Concern, Snapshot};
use crate::window::{Page, Place};

const LARGE_STORE_BYTES: u64 = 2_000_000_000;
const TITLE_CHARS: usize = 80;
const BODY_CHARS: usize = 300;

pub struct Notifier {
    app: AppHandle,
    /// By host, the import that had ended at the last look.
    imports: HashMap<String, Option<EndedImport>>,
}

impl Notifier {
    pub fn new(app: AppHandle) -> Self {
        Self { app, imports: HashMap::new() }
    }

    /// Tells of what is new in `snapshot`.
    pub fn tell(&mut self, snapshot: &Snapshot) {
        let Ok(running) = &snapshot.gateway else { return };
        let status = &running.status;
        for failure in running.failed_compactions.iter().filter(|failure| failure.is_new) {
            self.show(|wanted| wanted.failed_compaction, failure.clone());
        }
        if let Some(engine) = running.quarantine.as_ref().filter(|engine| engine.is_new) {
            self.show(|wanted| wanted.quarantined_engine, engine.clone());
        }

        // At the first look, only our own gateway's import is news: it ran as the app started.
        let known = self.imports.insert(snapshot.host.clone(), status.last_import.clone());
        let is_news = known.map_or(running.is_own, |known| known != status.last_import);
        if let Some(import) = status.last_import.as_ref().filter(|_| is_news) {
            self.show(|wanted| wanted.finished_migration, of_import(import));
        }

        let store = format!("{} {}", snapshot.host, status.state_dir);
        if self.has_become_large(&store, status.store_bytes) {
            self.show(|wanted| wanted.large_store, of_large_store(status.store_bytes));
        }
    }

    /// A file remembers that it has, so that the next login does not say so again.
    fn has_become_large(&self, store: &str, bytes: u64) -> bool {
        let Ok(folder) = self.app.path().app_local_data_dir() else { return false };
        let told = folder.join(format!("large-store-{:016x}", id_hash(store)));
        // The write-ahead log comes and goes, so a store near the mark crosses it many times.
        if bytes < LARGE_STORE_BYTES / 10 * 9 {
            _ = std::fs::remove_file(&told);
        }
        bytes > LARGE_STORE_BYTES && !told.exists() && private::write(&told, &[]).is_ok()
    }

    fn show(&self, is_wanted: fn(Notifications) -> bool, concern: Concern) {
        let app = self.app.clone();
        // Not one of the runtime's threads, since it waits for the user.
        std::thread::spawn(move || {
            if !app.state::<Gateway>().state_dir().is_ok_and(|dir| is_wanted(wanted_in(&dir))) {
                return;
            }
            let line = |text: &str, limit| headline(&text.replace(char::is_control, " "), limit);
            let (title, body) = (line(&concern.headline, TITLE_CHARS), line(&concern.cause, BODY_CHARS));
            match platform::notify(&app.config().identifier, &title, &body) {
                Ok(true) => watch::visit(&app, concern.place),
                Ok(false) => {}
                Err(error) => tracing::warn!("a notification was not shown: {error}"),
            }
        });
    }
}

fn wanted_in(state_dir: &Path) -> Notifications {
    SettingsFile::open(state_dir).current().creel.notifications
}

fn of_import(import: &EndedImport) -> Concern {
    let chats = counted(import.new_chats, "new chat");
    let (headline, cause) = match (&import.error, import.issues) {
        (Some(cause), _) => ("Import failed", cause.clone()),
        (None, 0) => ("Import finished", format!("{chats}.")),
        (None, issues) => ("Import finished", format!("{chats}, and {} to look at.", counted(issues, "issue"))),
    };
    let place = Place::Page(if import.error.is_some() { Page::Import } else { Page::Overview });
    Concern { headline: headline.into(), cause, place, is_new: true }
}

fn of_large_store(bytes: u64) -> Concern {
    let cause = format!("Chats and their index take {}. The Storage page shows which are largest.", size(bytes));
    Concern {
        headline: "Creel’s store has passed 2 GB".into(), cause, place: Place::Page(Page::Storage), is_new: true
    }
}
