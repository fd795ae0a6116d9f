//! Which host the window and the tray show. This computer's gateway keeps running either way.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use creel_gateway::remote::{ConnectionInfo, Link, LinkEvent, LinkState, NewConnection, RemoteView, Remotes};
use creel_gateway::{ApiError, Connection};
use tauri::{AppHandle, Emitter, Manager, State};

use crate::gateway::Gateway;
use crate::watch::Watch;
use crate::window;

type Result<T = ()> = std::result::Result<T, ApiError>;

pub struct Remote {
    saved: Result<Remotes>,
    link: Mutex<Option<Link>>,
}

impl Remote {
    pub fn new(state_dir: Option<PathBuf>) -> Self {
        Self { saved: creel_gateway::state_dir(state_dir).map(|dir| Remotes::new(&dir)), link: Mutex::default() }
    }

    fn link(&self) -> MutexGuard<'_, Option<Link>> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` while this computer is shown.
    pub fn view(&self) -> Option<RemoteView> {
        self.link().as_ref().map(Link::view)
    }

    /// `None` while this computer is shown. A remote host that is down never gives way to it.
    pub fn connection(&self) -> Option<Result<Connection>> {
        self.link().as_ref().map(Link::connection)
    }

    /// Such as `home (example.org:18790)`.
    pub fn host_name(&self) -> String {
        self.view().map_or_else(|| "This computer".into(), |view| format!("{} ({})", view.name, view.address))
    }

    fn saved(&self) -> Result<&Remotes> {
        self.saved.as_ref().map_err(Clone::clone)
    }
}

/// Shows the host that was chosen last.
pub async fn show_chosen(app: &AppHandle) -> Result {
    let remote = app.state::<Remote>();
    let saved = remote.saved()?.clone();
    let listener = app.clone();
    let tell = move |event: LinkEvent| match event {
        LinkEvent::Gateway(event) => listener.state::<Gateway>().publish(event),
        LinkEvent::StateChanged => announce(&listener),
    };
    let link = saved.active()?.map(|active| Link::start(saved, active, tell));
    *remote.link() = link;
    window::retitle(app);
    announce(app);
    Ok(())
}

fn announce(app: &AppHandle) {
    app.state::<Watch>().start_over();
    if let Err(error) = app.emit("remote-changed", ()) {
        tracing::warn!("an event did not reach the window: {error}");
    }
}

#[tauri::command]
pub fn remote_view(remote: State<'_, Remote>) -> Option<RemoteView> {
    remote.view()
}

#[tauri::command]
pub async fn remote_list(remote: State<'_, Remote>) -> Result<Vec<ConnectionInfo>> {
    remote.saved()?.blocking(Remotes::list).await
}

#[tauri::command]
pub async fn remote_add(remote: State<'_, Remote>, connection: NewConnection) -> Result {
    remote.saved()?.blocking(|saved| saved.add(connection)).await
}

#[tauri::command]
pub async fn remote_test(remote: State<'_, Remote>, name: String) -> Result<LinkState> {
    Ok(LinkState::of(&remote.saved()?.connect(&name, None).await))
}

/// With no name, this computer.
#[tauri::command]
pub async fn remote_choose(app: AppHandle, remote: State<'_, Remote>, name: Option<String>) -> Result {
    remote.saved()?.blocking(|saved| saved.choose(name)).await?;
    show_chosen(&app).await
}

#[tauri::command]
pub async fn remote_remove(app: AppHandle, remote: State<'_, Remote>, name: String) -> Result {
    let is_shown = remote.view().is_some_and(|view| view.name == name);
    remote.saved()?.blocking(move |saved| saved.remove(&name)).await?;
    if is_shown { show_chosen(&app).await } else { Ok(()) }
}

/// Tries the shown host again, with a new token or a fingerprint that the user has confirmed.
#[tauri::command]
pub async fn remote_retry(remote: State<'_, Remote>, token: Option<String>, fingerprint: Option<String>) -> Result {
    let Some(RemoteView { name, address, .. }) = remote.view() else { return Ok(()) };
    remote.saved()?.check_still_at(&name, &address)?;
    remote.saved()?.blocking(move |saved| saved.amend(&name, token.as_deref(), fingerprint)).await?;
    remote.link().iter().for_each(Link::try_now);
    Ok(())
}
