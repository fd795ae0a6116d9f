//! Running a command on another host.

use std::path::Path;

use creel_gateway::remote::{Host, Obstacle, ObstacleKind, Remotes, Target};
use creel_gateway::{ApiError, Connection};

use super::Result;
use crate::args::*;
use crate::output::note;

pub const TOKEN_VARIABLE: &str = "CREEL_REMOTE_TOKEN";

pub fn token_in_environment() -> Option<String> {
    std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty())
}

impl Reach {
    pub fn target(&self) -> Option<Target> {
        Some(Target { url: self.url.clone()?, fingerprint: self.fingerprint.clone(), allow_plain: self.allow_plain })
    }

    /// Leaves out the flags that the command has a meaning of its own for.
    fn meant_for_host(self, command: &Command) -> Result<Self> {
        let urls = std::env::args().filter(|arg| arg == "--url" || arg.starts_with("--url=")).count();
        let has_own_url = matches!(
            command,
            Command::Models(Models::Connect { .. }) | Command::Mcp(Mcp { action: Some(McpAction::Add(_)), .. })
        );
        match command {
            _ if has_own_url && urls > 1 => {
                Err(ApiError::invalid("Here --url is the server's address. Name the gateway's host with --connection."))
            }
            _ if has_own_url => Ok(Self { url: None, ..self }),
            Command::Gateway(Gateway::Run { .. }) if self.url.is_some() || self.connection.is_some() => {
                Err(ApiError::invalid("`gateway run` serves this computer's state. Run it on that host instead."))
            }
            Command::Gateway(Gateway::Run { .. }) => Ok(Self::default()),
            _ => Ok(self),
        }
    }
}

/// `None` if the command is for this computer.
pub async fn open(state_dir: &Path, reach: Reach, command: &Command) -> Result<Option<Connection>> {
    let (reach, remotes) = (reach.meant_for_host(command)?, Remotes::new(state_dir));
    let has_details = reach.token.is_some() || reach.fingerprint.is_some() || reach.allow_plain;
    if reach.connection.is_none() && reach.url.is_none() {
        let unaimed = "--token, --fingerprint and --allow-plain go with --url. Add it, or leave them out.";
        return if has_details { Err(ApiError::invalid(unaimed)) } else { Ok(None) };
    }
    let paths = paths(command);
    if let Some(path) = paths.iter().find(|path| !path.starts_with(['/', '~']) && !Path::new(path).is_absolute()) {
        return Err(ApiError::invalid(format!("{path} would be a path on the other host. Give it in full.")));
    }

    let saved = match (reach.connection.clone(), reach.target()) {
        (Some(name), None) if reach.fingerprint.is_none() && !reach.allow_plain => Some(name),
        (None, Some(target)) => remotes.name_of(&target)?.filter(|_| reach.fingerprint.is_none()),
        _ => {
            let clash = "A saved connection has its own address and fingerprint. `creel connections set` changes that.";
            return Err(ApiError::invalid(clash));
        }
    };
    let door = match (saved, &reach.token) {
        (Some(name), Some(token)) => remotes.reach(&remotes.target_of(&name)?, token).await,
        (Some(name), None) => remotes.connect(&name, token_in_environment()).await,
        (None, token) => {
            let missing =
                || ApiError::invalid(format!("Give that gateway's token in {TOKEN_VARIABLE}, or with --token."));
            let token = token.clone().or_else(token_in_environment).ok_or_else(missing)?;
            remotes.reach(&reach.target().unwrap_or_default(), &token).await
        }
    };
    let door = door.map_err(with_remedy)?;
    door.remote_host().iter().for_each(|host| note(&format!("Host: {}", in_words(host))));
    if !paths.is_empty() {
        note("Paths are on that host.");
    }
    Ok(Some(door))
}

pub fn in_words(host: &Host) -> String {
    let store = host.state_dir.as_ref().map(|dir| format!(", state in {dir}")).unwrap_or_default();
    format!("{}, {}{store}", host.url, host.software())
}

pub fn with_remedy(mut obstacle: Obstacle) -> ApiError {
    let remedy = match (obstacle.kind, &obstacle.fingerprint) {
        (_, Some(shown)) => format!(
            " Its fingerprint is {shown}. If `creel status` on that host shows the same, pass it with \
             --fingerprint, beside --url or to `creel connections set`."
        ),
        (ObstacleKind::Unapproved, _) => " Then run this command again.".into(),
        (ObstacleKind::Token, _) => " Pass it with --token, here or to `creel connections set`.".into(),
        _ => String::new(),
    };
    obstacle.message.push_str(&remedy);
    obstacle.into()
}

fn paths(command: &Command) -> Vec<&String> {
    let given = match command {
        Command::Agents { action: Some(AgentsAction::Add { workspace, .. }) } => vec![workspace.as_ref()],
        Command::Sessions(Sessions { action: Some(SessionsAction::Cleanup(cleanup)), .. }) => {
            vec![cleanup.store.as_ref()]
        }
        Command::Import(import) => vec![import.from.as_ref()],
        Command::Export(export) => vec![Some(&export.to)],
        Command::Doctor(doctor) => vec![doctor.dir.as_ref(), doctor.session_sqlite_store.as_ref()],
        Command::Backup(Backups::Create { to }) => vec![to.as_ref()],
        Command::Backup(Backups::Restore { from, .. }) => vec![Some(from)],
        _ => Vec::new(),
    };
    given.into_iter().flatten().collect()
}
