//! Whether this desktop has a tray at all. Creating an icon succeeds even when it has none.

#[cfg(target_os = "linux")]
pub fn shows_icons() -> bool {
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";

    let ask = || -> zbus::Result<bool> {
        let bus = zbus::blocking::connection::Builder::session()?
            .method_timeout(std::time::Duration::from_secs(2))
            .build()?;
        zbus::blocking::Proxy::new(&bus, WATCHER, "/StatusNotifierWatcher", WATCHER)?
            .get_property("IsStatusNotifierHostRegistered")
    };
    ask().unwrap_or(false)
}

#[cfg(not(target_os = "linux"))]
pub fn shows_icons() -> bool {
    true
}
