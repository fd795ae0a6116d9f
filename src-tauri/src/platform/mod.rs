//! What the shell does differently on each system.

#[cfg_attr(target_os = "linux", path = "freedesktop.rs")]
#[cfg_attr(not(target_os = "linux"), path = "native.rs")]
mod system;

pub use system::{has_tray, login_argument, notify, prepare};
