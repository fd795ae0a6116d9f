//! The connections that a user has saved. Their tokens are in the keychain, never in the file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use creel_config::{ApiKey, KeySource, Secrets, private};
use creel_session::new_id;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::address::Target;
use super::dial::Dial;
use super::identity::Identity;
use super::obstacle::{Obstacle, ObstacleKind};
use crate::Connection;
use crate::error::{ApiError, Result};

const FILE_NAME: &str = "connections.json";
const LOCK_NAME: &str = "connections.lock";
const MAX_NAME_CHARS: usize = 40;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct File {
    /// The one that the app shows. Absent for this computer.
    active: Option<String>,
    connections: Vec<Saved>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    name: String,
    #[serde(flatten)]
    target: Target,
    /// Where the token is, as the settings refer to a key.
    token: Value,
    /// The host has given this device a token of its own, which has taken the place of the gateway's.
    paired: bool,
}

#[derive(Default, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct NewConnection {
    pub name: String,
    #[serde(flatten)]
    pub target: Target,
    /// The token, or `${NAME}` for an environment variable.
    pub token: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionInfo {
    pub name: String,
    #[serde(flatten)]
    pub target: Target,
    pub token_source: KeySource,
    pub paired: bool,
}

/// The file is read at each use, so the app and the CLI see each other's changes. Calls may block
/// while the keychain asks the user.
#[derive(Clone)]
pub struct Remotes {
    state_dir: PathBuf,
    secrets: Arc<Secrets>,
}

impl File {
    fn named(&mut self, name: &str) -> Result<&mut Saved> {
        self.connections.iter_mut().find(|saved| saved.name == name).ok_or_else(|| {
            ApiError::invalid(format!("There is no connection named {name}. `creel connections` lists them."))
        })
    }
}

impl Remotes {
    pub fn new(state_dir: &Path) -> Self {
        Self { state_dir: state_dir.into(), secrets: Arc::default() }
    }

    fn read(&self) -> Result<File> {
        let path = self.state_dir.join(FILE_NAME);
        let unreadable = |cause: &dyn ToString| {
            let (path, cause) = (path.display(), cause.to_string());
            ApiError::unavailable(format!("{path} cannot be read ({cause}). Mend or remove it."))
        };
        match std::fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| unreadable(&error)),
            Err(error) if path.exists() => Err(unreadable(&error)),
            Err(_) => Ok(File::default()),
        }
    }

    fn edit<T>(&self, change: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
        let path = self.state_dir.join(FILE_NAME);
        let unwritable = |error| ApiError::unavailable(format!("{} cannot be written ({error}).", path.display()));
        let lock =
            private::create_dir(&self.state_dir).and_then(|()| private::open_file(&self.state_dir.join(LOCK_NAME)));
        let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(unwritable)?;
        let mut file = self.read()?;
        let result = change(&mut file)?;
        private::write(&path, &serde_json::to_vec_pretty(&file)?).map_err(unwritable)?;
        Ok(result)
    }

    fn token_of(&self, saved: &Saved) -> Option<(String, KeySource)> {
        self.secrets.reveal(&saved.token.clone().into()).ok()
    }

    fn keep_token(&self, saved: &mut Saved, token: ApiKey) {
        let (old, id) = (ApiKey::from(saved.token.take()), format!("gateway:{}", new_id()));
        let kept = if let ApiKey::Literal(token) = &token { self.secrets.save(&id, token) } else { token };
        saved.token = kept.reference().unwrap_or_default();
        self.secrets.forget(&old);
    }

    pub fn list(&self) -> Result<Vec<ConnectionInfo>> {
        let info = |saved: Saved| ConnectionInfo {
            token_source: self.token_of(&saved).map_or(KeySource::Missing, |(_, source)| source),
            name: saved.name,
            target: saved.target,
            paired: saved.paired,
        };
        Ok(self.read()?.connections.into_iter().map(info).collect())
    }

    /// The name and target of the connection that the app shows.
    pub fn active(&self) -> Result<Option<(String, Target)>> {
        let File { active, connections } = self.read()?;
        let saved = connections.into_iter().find(|saved| Some(&saved.name) == active.as_ref());
        Ok(saved.map(|saved| (saved.name, saved.target)))
    }

    pub fn target_of(&self, name: &str) -> Result<Target> {
        Ok(self.read()?.named(name)?.target.clone())
    }

    /// Another program may have given the name to another host since the app began to show it.
    pub fn check_still_at(&self, name: &str, address: &str) -> Result<()> {
        let moved = || ApiError::invalid(format!("{name} is no longer {address}. Choose it again under Connections."));
        (self.target_of(name)?.host() == address).then_some(()).ok_or_else(moved)
    }

    pub fn name_of(&self, target: &Target) -> Result<Option<String>> {
        let url = Target { allow_plain: true, ..target.clone() }.checked()?.url;
        Ok(self.read()?.connections.into_iter().find(|saved| saved.target.url == url).map(|saved| saved.name))
    }

    pub fn add(&self, NewConnection { name, target, token }: NewConnection) -> Result<()> {
        let (name, target) = (name.trim().to_owned(), target.checked()?);
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(ApiError::invalid("Name the connection with 1 to 40 characters, such as home."));
        }
        self.edit(|file| {
            if let Some(other) = file.connections.iter().find(|at| at.name == name || at.target.url == target.url) {
                let Saved { name, target: Target { url, .. }, .. } = other;
                return Err(ApiError::invalid(format!("{url} is saved as {name} already. Use that, or remove it.")));
            }
            let mut saved = Saved { name, target, ..Default::default() };
            if let Some(token) = token.filter(|token| !token.trim().is_empty()) {
                self.keep_token(&mut saved, ApiKey::typed(&token));
            }
            file.connections.push(saved);
            Ok(())
        })
    }

    /// Gives a connection another token or fingerprint. What is absent stays.
    pub fn amend(&self, name: &str, token: Option<&str>, fingerprint: Option<String>) -> Result<()> {
        self.edit(|file| {
            let saved = file.named(name)?;
            if fingerprint.is_some() {
                saved.target = Target { fingerprint, ..saved.target.clone() }.checked()?;
            }
            if let Some(token) = token {
                self.keep_token(saved, ApiKey::typed(token));
                saved.paired = false;
            }
            Ok(())
        })
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.edit(|file| {
            self.secrets.forget(&file.named(name)?.token.take().into());
            file.connections.retain(|saved| saved.name != name);
            file.active.take_if(|active| active == name);
            Ok(())
        })
    }

    /// `None` is this computer.
    pub fn choose(&self, name: Option<String>) -> Result<()> {
        self.edit(|file| {
            name.as_deref().map(|name| file.named(name)).transpose()?;
            file.active = name;
            Ok(())
        })
    }

    /// Keeps `work` off the async threads.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let remotes = self.clone();
        tokio::task::spawn_blocking(move || work(&remotes)).await?
    }

    /// Signs in to a gateway that is not saved.
    pub async fn reach(&self, target: &Target, token: &str) -> Result<Connection, Obstacle> {
        let dial = Dial { target, identity: Identity::of(&self.state_dir)?, token, paired: false };
        Ok(Connection::remote(dial.run().await?.0))
    }

    /// Signs in with the saved token, or with `spare` if that cannot be read.
    pub async fn connect(&self, name: &str, spare: Option<String>) -> Result<Connection, Obstacle> {
        let saved = self.read()?.named(name)?.clone();
        let asked = saved.clone();
        let kept = self.blocking(move |remotes| Ok(remotes.token_of(&asked))).await?;
        let (paired, is_ours) =
            (saved.paired && kept.is_some(), matches!(kept, Some((_, KeySource::Keychain | KeySource::Memory))));
        let token = kept.map(|(token, _)| token).or(spare).ok_or_else(|| {
            let message = format!("The token of {name} is not in the keychain or the environment. Give it again.");
            Obstacle::new(ObstacleKind::Token, message)
        })?;
        let dial = Dial { target: &saved.target, identity: Identity::of(&self.state_dir)?, token: &token, paired };
        let (remote, device_token) = dial.run().await?;
        // A token that works for this device alone is the safer one to keep.
        if let Some(own) = device_token.filter(|own| is_ours && *own != token) {
            let keep = move |remotes: &Self| {
                remotes.edit(|file| {
                    let saved = file.named(&saved.name)?;
                    remotes.keep_token(saved, ApiKey::Literal(own));
                    saved.paired = true;
                    Ok(())
                })
            };
            self.blocking(keep).await?;
        }
        Ok(Connection::remote(remote))
    }
}
