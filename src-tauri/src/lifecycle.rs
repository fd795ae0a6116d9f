//! When the app starts, stays resident and ends.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Manager, RunEvent, Wry, async_runtime};

use crate::gateway::Gateway;
use crate::watch::Watch;
use crate::{args, tray, window};

/// At login, the desktop's panel may start after Creel does.
const WAIT_FOR_PANEL: Duration = Duration::from_secs(10);

/// A second launch shows the first one's window. On Linux each state directory counts apart.
pub fn single_instance(state_dir: Option<PathBuf>) -> TauriPlugin<Wry> {
    let mut hasher = DefaultHasher::new();
    creel_gateway::state_dir(state_dir).ok().hash(&mut hasher);
    tauri_plugin_single_instance::Builder::new()
        .dbus_id(format!("app.creel.desktop.state{:x}", hasher.finish()))
        .callback(|app, given, _cwd| {
            if !given.iter().any(|arg| arg == args::TRAY) {
                window::show(app, None);
            }
        })
        .build()
}

/// An app with neither an icon nor a window could not be found, or quit.
pub fn open_unless_in_tray(app: &AppHandle) {
    let (app, began) = (app.clone(), Instant::now());
    std::thread::spawn(move || {
        while !tray::is_visible(&app) && !window::is_open(&app) {
            if began.elapsed() > WAIT_FOR_PANEL {
                return window::show(&app, None);
            }
            std::thread::sleep(Duration::from_millis(250));
        }
    });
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
            app.state::<Watch>().look_again();
        }
        RunEvent::Exit => async_runtime::block_on(app.state::<Gateway>().close()),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::show(app, None),
        _ => {}
    }
}
