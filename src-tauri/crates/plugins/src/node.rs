//! The user's Node, and the host that runs on it.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use creel_config::{Settings, expand, private};
use creel_session::id_hash;
use include_dir::{Dir, include_dir};
use tokio::process::Command;

static HOST: Dir = include_dir!("$CREEL_PLUGIN_HOST");
const HOST_ENTRY: &str = "host.mjs";

pub struct Node {
    program: PathBuf,
    search_path: OsString,
    hidden: Vec<String>,
}

impl Node {
    /// Runs nothing.
    pub fn find(settings: &Settings) -> Result<Self, String> {
        let chosen = settings.plugins.node_path.as_deref().filter(|path| !path.trim().is_empty()).map(expand);
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders: Vec<_> = env::split_paths(&inherited).collect();
        let name = format!("node{}", env::consts::EXE_SUFFIX);
        let program = match chosen {
            Some(path) => [path.join(&name), path.clone()].into_iter().find(|path| path.is_file()).ok_or_else(|| {
                format!("plugins.nodePath names {}, and Node is not there. Mend it, or remove it.", path.display())
            }),
            None => {
                let mut places = folders.iter().filter(|folder| folder.is_absolute()).map(|folder| folder.join(&name));
                places.find(|path| path.is_file()).ok_or_else(|| {
                    "Plugins need Node.js, and it was not found. Install Node.js 24 from nodejs.org, or set plugins.nodePath.".into()
                })
            }
        }?;
        // So that npm, and whatever a plugin starts, get the same Node.
        let search_path = env::join_paths(program.parent().map(Path::to_owned).into_iter().chain(folders));
        let hidden = settings.key_variables().into_iter().map(str::to_owned).collect();
        Ok(Self { program, search_path: search_path.unwrap_or(inherited), hidden })
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        self.hidden.iter().for_each(|name| _ = command.env_remove(name));
        command.env("PATH", &self.search_path);
        command
    }

    pub(crate) fn npm(&self) -> Command {
        self.command(Path::new(if cfg!(windows) { "npm.cmd" } else { "npm" }))
    }

    pub(crate) fn host(&self, state_dir: &Path) -> Result<Command, String> {
        let mut command = self.command(&self.program);
        command.arg(unpack_host(state_dir)?).current_dir(state_dir).env("OPENCLAW_STATE_DIR", state_dir);
        Ok(command)
    }
}

/// Each build has a folder of its own, which appears whole or not at all.
fn unpack_host(state_dir: &Path) -> Result<PathBuf, String> {
    if !HOST.contains(HOST_ENTRY) {
        return Err(
            "This Creel was built without Node, so it runs no plugins. Install Node, and build it again.".into()
        );
    }
    let hosts = state_dir.join("plugins").join("host");
    let dir = hosts.join(format!("{:016x}", fingerprint(&HOST)));
    let unpack = || {
        private::create_dir(&hosts)?;
        let older =
            std::fs::read_dir(&hosts)?.flatten().filter(|old| !old.file_name().to_string_lossy().starts_with('.'));
        older.filter(|old| old.path() != dir).for_each(|old| _ = std::fs::remove_dir_all(old.path()));
        let fresh = tempfile::tempdir_in(&hosts)?;
        HOST.extract(fresh.path())?;
        std::fs::rename(fresh.path(), &dir)
    };
    let entry = dir.join(HOST_ENTRY);
    match if entry.exists() { Ok(()) } else { unpack() } {
        Err(error) if !entry.exists() => {
            Err(format!("The plugin host cannot be written to {}: {error}.", hosts.display()))
        }
        _ => Ok(entry),
    }
}

fn fingerprint(dir: &Dir) -> u64 {
    let of_files = dir.files().map(|file| id_hash(file.contents_utf8().unwrap_or_default()) as u64);
    of_files.chain(dir.dirs().map(fingerprint)).fold(0, u64::wrapping_add)
}
