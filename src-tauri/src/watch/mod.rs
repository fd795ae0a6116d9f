//! Keeps the tray and the notifications current. It reads the shown host after an event, and never polls.

mod engine;
mod snapshot;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use creel_gateway::GatewayEvent;
use creel_gateway::protocol::{ImportStage, OperationPhase, SessionOperation};
use tauri::{AppHandle, Manager};
use tokio::sync::Notify;

pub use self::engine::retry_engine;
pub use self::snapshot::{Concern, Running, Snapshot, Trouble};
use crate::gateway::Gateway;
use crate::notifications::Notifier;
use crate::window::{self, Place};
use crate::{platform, tray};

/// A busy gateway is read twice a second at most.
const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(500);

/// What only events tell.
#[derive(Default)]
struct Heard {
    is_importing: bool,
    quarantine: Option<Concern>,
    /// The compactions that have ended since the last look.
    compactions: Vec<SessionOperation>,
    visited: Vec<Place>,
}

#[derive(Default)]
pub struct Watch {
    changed: Notify,
    engine_changed: Notify,
    heard: Mutex<Heard>,
}

impl Watch {
    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.heard.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn look_again(&self) {
        self.changed.notify_one();
    }

    pub fn note(&self, event: &GatewayEvent) {
        match event {
            GatewayEvent::ImportProgress(progress) => {
                let is_importing = progress.stage != ImportStage::Done;
                if std::mem::replace(&mut self.heard().is_importing, is_importing) == is_importing {
                    return;
                }
            }
            GatewayEvent::SessionOperation(step) if step.phase == OperationPhase::End => {
                self.heard().compactions.push(step.clone());
            }
            GatewayEvent::PluginsChanged(_) | GatewayEvent::SettingsChanged(_) => self.engine_changed.notify_one(),
            GatewayEvent::Chat(_) | GatewayEvent::Agent(_) | GatewayEvent::SessionMessage(_) => return,
            _ => {}
        }
        self.look_again();
    }

    /// Another host is shown, or the connection is new: what was heard no longer holds.
    pub fn start_over(&self) {
        *self.heard() = Heard::default();
        self.engine_changed.notify_one();
        self.look_again();
    }
}

/// Opens the window at `place`. A failed compaction there has then been seen.
pub fn visit(app: &AppHandle, place: Place) {
    let watch = app.state::<Watch>();
    watch.heard().visited.push(place.clone());
    watch.look_again();
    window::show(app, Some(place));
}

pub fn start(app: &AppHandle) {
    tauri::async_runtime::spawn(keep_current(app.clone()));
    tauri::async_runtime::spawn(engine::keep_current(app.clone()));
}

async fn keep_current(app: AppHandle) {
    let watch = app.state::<Watch>();
    let (mut notifier, mut icon, mut last) = (Notifier::new(app.clone()), tray::Icon::new(app.clone()), None);
    loop {
        watch.changed.notified().await;
        let heard = {
            let mut heard = watch.heard();
            let (is_importing, quarantine) = (heard.is_importing, heard.quarantine.clone());
            std::mem::replace(&mut *heard, Heard { is_importing, quarantine, ..Heard::default() })
        };
        let snapshot = Snapshot::take(&app, heard, last.take()).await;
        notifier.tell(&snapshot);
        icon.show(&snapshot).await;
        last = Some(snapshot);
        tokio::time::sleep(PAUSE_BETWEEN_LOOKS).await;
        if !window::is_open(&app) {
            if let Some(Ok(connection)) = app.state::<Gateway>().current().await {
                connection.rest();
            }
            platform::give_back_memory();
        }
    }
}
