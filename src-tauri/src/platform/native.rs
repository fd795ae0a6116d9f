//! macOS and Windows, which always have a display and a tray.

/// Call it before any thread starts.
pub fn prepare() -> Result<(), &'static str> {
    #[cfg(target_os = "macos")]
    widen_search_path();
    Ok(())
}

/// Started from the Finder, an app gets only the system's folders, and would find no `node`, `npx` or `codex`.
#[cfg(target_os = "macos")]
#[expect(unsafe_code)]
fn widen_search_path() {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let usual = ["/opt/homebrew/bin", "/usr/local/bin", "~/.local/bin"].map(creel_config::expand);
    if let Ok(path) = std::env::join_paths(std::env::split_paths(&inherited).chain(usual)) {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var("PATH", path) }
    }
}

pub fn has_tray() -> bool {
    true
}

/// Blocks for as long as the desktop keeps the notification, and returns whether it was clicked.
pub fn notify(app_id: &str, title: &str, body: &str) -> notify_rust::error::Result<bool> {
    let mut notification = notify_rust::Notification::new();
    #[cfg(windows)]
    notification.app_id(app_id);
    // It can be set only once.
    #[cfg(target_os = "macos")]
    let _ = notify_rust::set_application(app_id);
    let mut clicked = false;
    let shown = notification.summary(title).body(body).action("default", "Open").show()?;
    shown.wait_for_action(|action| clicked = action != "__closed");
    Ok(clicked)
}

/// As one argument of a command line in the registry. A backslash at its end would escape the quote.
#[cfg(windows)]
pub fn login_argument(text: &str) -> String {
    format!("\"{text}{}\"", if text.ends_with('\\') { "\\" } else { "" })
}

/// As a string in a launch agent's property list.
#[cfg(not(windows))]
pub fn login_argument(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
