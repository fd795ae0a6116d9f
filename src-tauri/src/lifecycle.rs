//! When the app starts, stays resident and ends.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Manager, RunEvent, Wry, async_runtime};

use crate::gateway::Gateway;
use crate::{tray, window};

/// Without this check GTK panics, with no hint at what to do.
pub fn require_display() -> Result<(), &'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
        return Err("there is no display to open a window on. \
                    On a server, use `creel gateway run` instead.");
    }
    Ok(())
}

/// A second launch shows the first one's window. On Linux each state directory counts apart.
pub fn single_instance(state_dir: Option<PathBuf>) -> TauriPlugin<Wry> {
    let mut hasher = DefaultHasher::new();
    creel_gateway::state_dir(state_dir).ok().hash(&mut hasher);
    tauri_plugin_single_instance::Builder::new()
        .dbus_id(format!("app.creel.desktop.state{:x}", hasher.finish()))
        .callback(|app, _args, _cwd| window::show(app, None))
        .build()
}

pub fn quit_on_signal(app: &AppHandle) {
    let app = app.clone();
    async_runtime::spawn(async move {
        creel_gateway::asked_to_stop().await;
        app.exit(0);
    });
}

pub fn on_event(app: &AppHandle, event: RunEvent) {
    match event {
        // No code means that the last window closed, rather than that someone asked to quit.
        RunEvent::ExitRequested { code: None, api, .. } if tray::is_visible(app) => {
            api.prevent_exit();
        }
        RunEvent::Exit => async_runtime::block_on(app.state::<Gateway>().close()),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::show(app, None),
        _ => {}
    }
}
