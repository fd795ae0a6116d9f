//! The tray icon.

mod menu;

use tauri::image::Image;
use tauri::menu::{Menu, MenuBuilder, MenuEvent, MenuItemBuilder};
use tauri::tray::{MouseButton, MouseButtonState, TrayIcon, TrayIconBuilder, TrayIconEvent};
use tauri::{AppHandle, Manager, Wry, include_image};

use self::menu::{Action, Contents, Line, Mood};
use crate::remote::Remote;
use crate::watch::{self, Snapshot};
use crate::{platform, window};

const TRAY_ID: &str = "creel";

pub fn create(app: &AppHandle) -> tauri::Result<()> {
    let Contents { mood, lines } = Contents::starting(&app.state::<Remote>().host_name());
    let (image, tooltip) = looks(mood);
    TrayIconBuilder::with_id(TRAY_ID)
        .icon(image)
        .tooltip(tooltip)
        .menu(&build_menu(app, &lines)?)
        .show_menu_on_left_click(cfg!(target_os = "macos"))
        .on_menu_event(on_menu_event)
        .on_tray_icon_event(on_icon_event)
        .build(app)
        .map(drop)
}

/// Whether the user could get the window back from the tray.
pub fn is_visible(app: &AppHandle) -> bool {
    app.tray_by_id(TRAY_ID).is_some() && platform::has_tray()
}

/// Redraws only when something differs, because a new menu closes one that is open.
pub struct Icon {
    app: AppHandle,
    shown: Option<Contents>,
}

impl Icon {
    pub fn new(app: AppHandle) -> Self {
        Self { app, shown: None }
    }

    pub async fn show(&mut self, snapshot: &Snapshot) {
        let contents = Contents::of(snapshot);
        let Some(tray) = self.app.tray_by_id(TRAY_ID).filter(|_| self.shown.as_ref() != Some(&contents)) else {
            return;
        };
        self.shown = Some(contents.clone());
        // This waits for the main thread, which at exit waits for the async workers.
        if let Err(error) = tauri::async_runtime::spawn_blocking(move || draw(&tray, &contents)).await.flatten() {
            tracing::warn!("cannot update the tray: {error}");
        }
    }
}

fn draw(tray: &TrayIcon, contents: &Contents) -> tauri::Result<()> {
    let (image, tooltip) = looks(contents.mood);
    tray.set_icon(Some(image))?;
    tray.set_tooltip(Some(tooltip))?;
    tray.set_menu(Some(build_menu(tray.app_handle(), &contents.lines)?))
}

fn looks(mood: Mood) -> (Image<'static>, &'static str) {
    match mood {
        Mood::Fine => (include_image!("icons/tray.png"), "Creel"),
        Mood::Working => (include_image!("icons/tray-working.png"), "Creel is working"),
        Mood::NeedsAttention => (include_image!("icons/tray-attention.png"), "Creel needs attention"),
    }
}

fn build_menu(app: &AppHandle, lines: &[Line]) -> tauri::Result<Menu<Wry>> {
    let mut menu = MenuBuilder::new(app);
    for line in lines {
        menu = match line {
            Line::Fact(text) => menu.item(&MenuItemBuilder::new(text).enabled(false).build(app)?),
            // The id holds the action itself, so that a click does what the label said even if the menu has changed.
            Line::Item(text, action) => menu.text(serde_json::to_string(action)?, text),
            Line::Separator => menu.separator(),
        };
    }
    menu.build()
}

fn on_menu_event(app: &AppHandle, event: MenuEvent) {
    match serde_json::from_str(event.id().as_ref()) {
        Ok(Action::Open) => window::show(app, None),
        Ok(Action::Visit(place)) => watch::visit(app, place),
        Ok(Action::RetryEngine) => watch::retry_engine(app),
        Ok(Action::Quit) => app.exit(0),
        // An item of the application menu on macOS.
        Err(_) => {}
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
