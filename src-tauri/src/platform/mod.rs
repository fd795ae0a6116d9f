//! What the shell does differently on each system.

#[cfg_attr(target_os = "linux", path = "freedesktop.rs")]
#[cfg_attr(not(target_os = "linux"), path = "native.rs")]
mod system;

pub use system::{has_tray, login_argument, notify, prepare};

/// glibc keeps freed memory for itself, and after a window or a long list that is tens of megabytes.
pub fn give_back_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        #[expect(unsafe_code)]
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
