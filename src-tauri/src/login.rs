//! Starting at login. The system's own entry is the only record, so its settings and ours cannot disagree.

use std::error::Error;

use auto_launch::{AutoLaunch, AutoLaunchBuilder, WindowsEnableMode};
use creel_gateway::ApiError;
use tauri::State;

use crate::args;
use crate::gateway::Gateway;
use crate::platform::login_argument;

fn with_entry<T>(gateway: &Gateway, act: impl FnOnce(AutoLaunch) -> auto_launch::Result<T>) -> Result<T, ApiError> {
    let state_dir = login_argument(&gateway.state_dir()?.to_string_lossy());
    let attempt = || -> Result<T, Box<dyn Error>> {
        // Tauri remembers the path from the start, so it holds after an upgrade has replaced the file.
        let program = tauri::utils::platform::current_exe()?;
        let entry = AutoLaunchBuilder::new()
            .set_app_name("Creel")
            .set_app_path(&login_argument(&dunce::simplified(&program).to_string_lossy()))
            .set_args(&[args::TRAY, "--state-dir", &state_dir])
            .set_windows_enable_mode(WindowsEnableMode::CurrentUser)
            .build()?;
        Ok(act(entry)?)
    };
    attempt()
        .map_err(|error| ApiError::unavailable(format!("The system's list of login items cannot be used: {error}")))
}

#[tauri::command]
pub async fn starts_at_login(gateway: State<'_, Gateway>) -> Result<bool, ApiError> {
    with_entry(&gateway, |entry| entry.is_enabled())
}

#[tauri::command]
pub async fn start_at_login(gateway: State<'_, Gateway>, on: bool) -> Result<(), ApiError> {
    with_entry(&gateway, |entry| if on { entry.enable() } else { entry.disable() })
}
