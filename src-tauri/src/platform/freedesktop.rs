//! Linux desktops, whose tray and notifications are services on the session bus.

use std::collections::HashMap;
use std::time::Duration;

use zbus::blocking::{Connection, Proxy, connection};
use zbus::zvariant::Value;

pub fn prepare() -> Result<(), &'static str> {
    #[cfg(target_env = "gnu")]
    give_back_freed_memory();
    require_display()
}

/// Left to itself, glibc keeps for each thread about twice the largest list that the thread has read.
#[cfg(target_env = "gnu")]
#[expect(unsafe_code)]
fn give_back_freed_memory() {
    use std::ffi::c_int;
    const M_TRIM_THRESHOLD: c_int = -1;
    unsafe extern "C" {
        safe fn mallopt(option: c_int, value: c_int) -> c_int;
    }
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
}

/// Without this check GTK panics, with no hint at what to do.
fn require_display() -> Result<(), &'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") {
        paint_directly_without_gpu();
        return Ok(());
    }
    Err("there is no display to open a window on. On a server, use `creel gateway run` instead.")
}

/// In a virtual machine or a remote desktop, WebKit would emulate a GPU, which doubles the work of starting.
#[expect(unsafe_code)]
fn paint_directly_without_gpu() {
    const SWITCH: &str = "WEBKIT_DISABLE_COMPOSITING_MODE";
    let has_gpu = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"].iter().any(|device| std::path::Path::new(device).exists());
    if !has_gpu && std::env::var_os(SWITCH).is_none() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(SWITCH, "1") }
    }
}

fn session_bus(patience: Duration) -> zbus::Result<Connection> {
    connection::Builder::session()?.method_timeout(patience).build()
}

/// Creating an icon succeeds even on a desktop that has nowhere to show it.
pub fn has_tray() -> bool {
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";
    let ask = || -> zbus::Result<bool> {
        Proxy::new(&session_bus(Duration::from_secs(2))?, WATCHER, "/StatusNotifierWatcher", WATCHER)?
            .get_property("IsStatusNotifierHostRegistered")
    };
    ask().unwrap_or(false)
}

/// Blocks for as long as the desktop keeps the notification, and returns whether it was clicked.
pub fn notify(_app_id: &str, title: &str, body: &str) -> zbus::Result<bool> {
    const ENTRY: &str = "creel-desktop";
    const SERVICE: &str = "org.freedesktop.Notifications";
    let service =
        Proxy::new(&session_bus(Duration::from_secs(25))?, SERVICE, "/org/freedesktop/Notifications", SERVICE)?;
    let signals = service.receive_all_signals()?;
    let abilities: Vec<String> = service.call("GetCapabilities", &())?;
    let body = match abilities.iter().any(|ability| ability == "body-markup") {
        true => body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        false => body.to_owned(),
    };
    let (replaces, usual_timeout, actions) = (0u32, -1, vec!["default", "Open"]);
    let hints = HashMap::from([("desktop-entry", Value::from(ENTRY))]);
    let ours: u32 = service.call("Notify", &("Creel", replaces, ENTRY, title, body, actions, hints, usual_timeout))?;
    for signal in signals {
        let (header, body) = (signal.header(), signal.body());
        match header.member().map(|name| name.as_str()) {
            Some("ActionInvoked") if body.deserialize::<(u32, &str)>()?.0 == ours => return Ok(true),
            Some("NotificationClosed") if body.deserialize::<(u32, u32)>()?.0 == ours => break,
            _ => {}
        }
    }
    Ok(false)
}

/// As one argument in a desktop entry's `Exec`, which is unescaped twice: as a value, then as a command.
pub fn login_argument(text: &str) -> String {
    let quoted = ['\\', '"', '`', '$'].iter().fold(text.to_owned(), |text, &c| text.replace(c, &format!("\\{c}")));
    format!("\"{}\"", quoted.replace('\\', "\\\\").replace('\n', "\\n").replace('%', "%%"))
}
