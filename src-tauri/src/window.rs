//! The one window. Closing destroys it, because a hidden webview keeps all of its memory.

use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use tauri::webview::NewWindowResponse;
use tauri::{AppHandle, Emitter, Manager, Url, WebviewWindow, WebviewWindowBuilder};

use crate::remote::Remote;

const LABEL: &str = "main";

/// Where the tray or a notification sends the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Place {
    Chat(String),
    Page(Page),
}

/// Named as in `ui/src/app/pages.ts`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Page {
    Health,
    Import,
    Overview,
    Plugins,
    Storage,
}

/// A place to open once the page has loaded: an event sent before that would be lost.
#[derive(Default)]
pub struct PendingPlace(Mutex<Option<Place>>);

impl PendingPlace {
    pub fn take(&self) -> Option<Place> {
        self.replace(None)
    }

    fn replace(&self, place: Option<Place>) -> Option<Place> {
        let mut pending = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut pending, place)
    }
}

pub fn create(app: &AppHandle) -> tauri::Result<()> {
    let windows = &app.config().app.windows;
    let config = windows.iter().find(|window| window.label == LABEL);
    WebviewWindowBuilder::from_config(app, config.ok_or(tauri::Error::WindowNotFound)?)?
        .title(title(app))
        .on_navigation(is_app_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .build()?;
    Ok(())
}

fn title(app: &AppHandle) -> String {
    format!("{} · Creel", app.state::<Remote>().host_name())
}

pub fn is_open(app: &AppHandle) -> bool {
    app.get_webview_window(LABEL).is_some()
}

pub fn retitle(app: &AppHandle) {
    if let Some(Err(error)) = app.get_webview_window(LABEL).map(|window| window.set_title(&title(app))) {
        tracing::warn!("cannot name the host in the window's title: {error}");
    }
}

/// Brings the window to the front, at `place` if one is given.
pub fn show(app: &AppHandle, place: Option<Place>) {
    let app = app.clone();
    // On Windows, building a webview inside an event handler deadlocks.
    tauri::async_runtime::spawn_blocking(move || {
        app.state::<PendingPlace>().replace(place.clone());
        let shown = match app.get_webview_window(LABEL) {
            Some(window) => raise(&window, place),
            None => create(&app),
        };
        if let Err(error) = shown {
            tracing::error!("cannot show the window: {error}");
        }
    });
}

fn raise(window: &WebviewWindow, place: Option<Place>) -> tauri::Result<()> {
    if let Some(place) = place {
        window.emit("open-place", place)?;
    }
    window.unminimize()?;
    window.set_focus()
}

/// The page can read every chat, so no other page may ever take its place.
fn is_app_page(url: &Url) -> bool {
    let (scheme, host) = if cfg!(windows) { ("http", "tauri.localhost") } else { ("tauri", "localhost") };
    url.scheme() == scheme && url.host_str() == Some(host) && url.port().is_none()
}
