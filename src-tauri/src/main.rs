//! The desktop shell: a window and a tray icon around the gateway. It holds no product logic.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod args;
mod commands;
mod gateway;
mod lifecycle;
mod login;
mod notifications;
mod platform;
mod remote;
mod tray;
mod watch;
mod window;

use std::error::Error;
use std::process::ExitCode;

use tauri::Manager;

use crate::args::Invocation;
use crate::gateway::Gateway;
use crate::remote::Remote;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("creel-desktop: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let (state_dir, in_tray) = match args::parse(std::env::args_os().skip(1))? {
        Invocation::Open { state_dir, in_tray } => (state_dir, in_tray),
        Invocation::Help => {
            println!("{}", args::USAGE);
            return Ok(());
        }
    };
    platform::prepare()?;
    creel_gateway::log_to_stderr();
    creel_gateway::serve_pages(creel_web::page);

    let app = tauri::Builder::default()
        .plugin(lifecycle::single_instance(state_dir.clone()))
        .plugin(tauri_plugin_dialog::init())
        .manage(window::PendingPlace::default())
        .manage(watch::Watch::default())
        .invoke_handler(tauri::generate_handler![
            commands::call,
            commands::open_link,
            commands::pick_folder,
            commands::take_pending_place,
            login::starts_at_login,
            login::start_at_login,
            remote::remote_add,
            remote::remote_choose,
            remote::remote_list,
            remote::remote_remove,
            remote::remote_retry,
            remote::remote_test,
            remote::remote_view,
        ])
        .setup(move |app| {
            let app = app.handle();
            app.manage(Remote::new(state_dir.clone()));
            app.manage(Gateway::new(app.clone(), state_dir));
            if let Err(error) = tray::create(app) {
                tracing::warn!("no tray icon, so closing the window quits: {error}");
            }
            watch::start(app);
            if let Err(error) = tauri::async_runtime::block_on(remote::show_chosen(app)) {
                tracing::warn!("showing this computer: {error}");
            }
            gateway::start(app);
            lifecycle::quit_on_signal(app);
            if in_tray {
                lifecycle::open_unless_in_tray(app);
            } else {
                window::create(app)?;
            }
            Ok(())
        })
        .build(tauri::generate_context!())?;
    app.run(lifecycle::on_event);
    Ok(())
}
