//! The tray icon, and the task that keeps its menu current.

mod panel;
mod summary;

use std::time::Duration;

use creel_gateway::protocol::Status;
use creel_gateway::remote::LinkState;
use creel_gateway::{ApiError, Empty, methods};
use tauri::menu::{Menu, MenuBuilder, MenuEvent, MenuItemBuilder};
use tauri::tray::{MouseButton, MouseButtonState, TrayIcon, TrayIconBuilder, TrayIconEvent};
use tauri::{AppHandle, Manager, Wry};

use self::summary::Summary;
use crate::gateway::Gateway;
use crate::remote::Remote;
use crate::window;

const TRAY_ID: &str = "creel";
const OPEN: &str = "open";
const QUIT: &str = "quit";
/// Followed by a session key, so that a click opens the chat that the label named.
const OPEN_CHAT: &str = "chat:";
const PAUSE_BETWEEN_UPDATES: Duration = Duration::from_millis(500);

pub fn create(app: &AppHandle) -> tauri::Result<()> {
    let tray = TrayIconBuilder::with_id(TRAY_ID)
        .icon(tauri::include_image!("icons/tray.png"))
        .tooltip("Creel")
        .menu(&menu(app, &Summary::starting(&app.state::<Remote>().host_name()))?)
        .show_menu_on_left_click(cfg!(target_os = "macos"))
        .on_menu_event(on_menu_event)
        .on_tray_icon_event(on_icon_event)
        .build(app)?;
    tauri::async_runtime::spawn(keep_current(tray));
    Ok(())
}

/// Whether the user could get the window back from the tray.
pub fn is_visible(app: &AppHandle) -> bool {
    app.tray_by_id(TRAY_ID).is_some() && panel::shows_icons()
}

fn menu(app: &AppHandle, summary: &Summary) -> tauri::Result<Menu<Wry>> {
    let fact = |text: &str| MenuItemBuilder::new(text).enabled(false).build(app);
    let mut menu = MenuBuilder::new(app).item(&fact(&summary.host)?).item(&fact(&summary.state)?);
    if let Some(chat) = &summary.fullest {
        menu = menu.text(format!("{OPEN_CHAT}{}", chat.key), &chat.label);
    }
    menu.separator().text(OPEN, "Open Creel").text(QUIT, "Quit").build()
}

fn on_menu_event(app: &AppHandle, event: MenuEvent) {
    match event.id().as_ref() {
        OPEN => window::show(app, None),
        QUIT => app.exit(0),
        id => {
            if let Some(key) = id.strip_prefix(OPEN_CHAT) {
                window::show(app, Some(key.to_owned()));
            }
        }
    }
}

fn on_icon_event(tray: &TrayIcon, event: TrayIconEvent) {
    let clicked =
        matches!(event, TrayIconEvent::Click { button: MouseButton::Left, button_state: MouseButtonState::Up, .. });
    // On macOS that click opens the menu.
    if clicked && !cfg!(target_os = "macos") {
        window::show(tray.app_handle(), None);
    }
}

async fn keep_current(tray: TrayIcon) {
    let (gateway, remote) = (tray.app_handle().state::<Gateway>(), tray.app_handle().state::<Remote>());
    let mut shown = None;
    loop {
        gateway.changed().await;
        let host = remote.host_name();
        let summary = match remote.view().map(|view| view.state) {
            Some(LinkState { host: None, obstacle }) => Summary::unconnected(&host, obstacle.as_ref()),
            _ => Summary::of(&host, status(&gateway, &remote).await),
        };
        if shown.as_ref() != Some(&summary) {
            shown = Some(summary.clone());
            let tray = tray.clone();
            // This waits for the main thread, which at exit waits for the async workers.
            let drawn =
                tauri::async_runtime::spawn_blocking(move || tray.set_menu(Some(menu(tray.app_handle(), &summary)?)));
            if let Err(error) = drawn.await.flatten() {
                tracing::warn!("cannot update the tray menu: {error}");
            }
        }
        tokio::time::sleep(PAUSE_BETWEEN_UPDATES).await;
    }
}

async fn status(gateway: &Gateway, remote: &Remote) -> Result<Status, ApiError> {
    let connection = match remote.connection() {
        Some(connection) => connection?,
        None => gateway.current().await?,
    };
    connection.call::<methods::Status>(Empty {}).await
}
