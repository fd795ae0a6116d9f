use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use creel_session::text::abridge;
use tokio::process::Command;

const SHORTEST_SECRET: usize = 6;
const QUOTED_TOKENS: u64 = 300;

/// What to start, and in which environment.
#[derive(Clone, Default, PartialEq)]
pub struct Program {
    pub command: String,
    /// Variables that it does not inherit.
    pub hidden: Vec<String>,
    pub env: BTreeMap<String, OsString>,
}

/// The file that a command names.
pub fn locate(command: &str) -> Option<PathBuf> {
    which::which(creel_config::expand(command)).ok()
}

impl Program {
    /// `None` if it is not installed.
    pub(crate) fn command(&self) -> Option<Command> {
        let mut command = Command::new(locate(&self.command)?);
        self.hidden.iter().for_each(|name| _ = command.env_remove(name));
        command.envs(&self.env);
        Some(command)
    }

    /// What the program said, short and fit to show or log.
    pub(crate) fn quote(&self, said: &str) -> String {
        let given = self.env.iter().filter(|(name, _)| !name.ends_with("HOME") && *name != "PATH");
        abridge(&given.filter_map(|(_, value)| value.to_str()).fold(said.trim().to_owned(), hide), QUOTED_TOKENS).into()
    }
}

pub(crate) fn hide(text: String, secret: &str) -> String {
    if secret.len() < SHORTEST_SECRET { text } else { text.replace(secret, "[hidden]") }
}
