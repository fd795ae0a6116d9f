//! The context engine is watched apart, because asking about it may wait for a plugin to load.

use creel_gateway::protocol::PluginRetryParams;
use creel_gateway::{Empty, methods};
use tauri::{AppHandle, Manager};

use super::snapshot::shown_connection;
use super::{Concern, PAUSE_BETWEEN_LOOKS, Watch};
use crate::window::{Page, Place};

pub(super) async fn keep_current(app: AppHandle) {
    let watch = app.state::<Watch>();
    loop {
        watch.engine_changed.notified().await;
        let quarantine = quarantine(&app).await;
        watch.heard().quarantine = quarantine;
        watch.look_again();
        tokio::time::sleep(PAUSE_BETWEEN_LOOKS).await;
    }
}

async fn quarantine(app: &AppHandle) -> Option<Concern> {
    let connection = shown_connection(app).await?.ok()?;
    let engine = connection.call::<methods::PluginsList>(Empty {}).await.ok()?.engine;
    engine.quarantine.is_some().then(|| Concern {
        headline: format!("Engine quarantined: {}", engine.selected),
        cause: engine.reason,
        place: Place::Page(Page::Plugins),
        is_new: true,
    })
}

pub fn retry_engine(app: &AppHandle) {
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        let Some(Ok(connection)) = shown_connection(&app).await else { return };
        let retried = connection.call::<methods::PluginsRetry>(PluginRetryParams { id: None }).await;
        // A menu has no room to say why it did not help.
        if !retried.is_ok_and(|list| list.engine.quarantine.is_none()) {
            super::visit(&app, Place::Page(Page::Plugins));
        }
    });
}
