//! Everything that the page may ask of the shell.

use creel_gateway::ApiError;
use tauri::ipc::Response;
use tauri::{State, Url, WebviewWindow};
use tauri_plugin_dialog::DialogExt;
use tokio::sync::oneshot;

use crate::gateway::Gateway;
use crate::remote::Remote;
use crate::window::{PendingPlace, Place};

/// The door to the method table. The result is already JSON and passes through unparsed.
#[tauri::command]
pub async fn call(
    gateway: State<'_, Gateway>,
    remote: State<'_, Remote>,
    method: String,
    params: serde_json::Value,
    on_this_computer: Option<bool>,
) -> Result<Response, ApiError> {
    let connection = match remote.connection().filter(|_| on_this_computer != Some(true)) {
        Some(connection) => connection?,
        None => gateway.connect().await?,
    };
    let result = connection.call_json(&method, params).await?;
    Ok(Response::new(Box::<str>::from(result).into_string()))
}

/// `None` when the user cancels.
#[tauri::command]
pub async fn pick_folder(window: WebviewWindow, title: String) -> Option<String> {
    let (reply, picked) = oneshot::channel();
    window.dialog().file().set_parent(&window).set_title(title).pick_folder(|folder| drop(reply.send(folder)));
    Some(picked.await.ok()??.to_string())
}

#[tauri::command]
pub async fn open_link(url: String) -> Result<(), ApiError> {
    let url = web_or_mail_link(&url)?;
    tauri_plugin_opener::open_url(url, None::<&str>)
        .map_err(|error| ApiError::unavailable(format!("Cannot open the link: {error}")))
}

#[tauri::command]
pub fn take_pending_place(pending: State<'_, PendingPlace>) -> Option<Place> {
    pending.take()
}

/// Links come from transcripts, and any other scheme could start a program.
fn web_or_mail_link(text: &str) -> Result<Url, ApiError> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
        .ok_or_else(|| ApiError::invalid("Only http, https and mailto links can be opened."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_web_and_mail_links_open() {
        for link in ["https://example.org/a", "HTTP://example.org", "mailto:a@example.org"] {
            assert!(web_or_mail_link(link).is_ok(), "{link}");
        }
        for link in ["file:///notes.txt", "javascript:void 0", "notes.txt", "-h", ""] {
            assert!(web_or_mail_link(link).is_err(), "{link}");
        }
    }
}
