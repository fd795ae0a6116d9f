//! A Tauri app with a blank page and a tray icon: what `scripts/measure-window` compares Creel with.

use tauri::RunEvent;
use tauri::tray::TrayIconBuilder;

fn main() -> tauri::Result<()> {
    let app = tauri::Builder::default().build(tauri::generate_context!("examples/empty-app/tauri.conf.json"))?;
    let _tray = TrayIconBuilder::new().icon(tauri::include_image!("icons/32x32.png")).build(&app)?;
    app.run(|_, event| {
        if let RunEvent::ExitRequested { api, .. } = event {
            api.prevent_exit();
        }
    });
    Ok(())
}
