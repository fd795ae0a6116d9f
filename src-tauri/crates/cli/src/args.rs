use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};

/// Keeps an AI agent's chats and compacts their context.
#[derive(Parser)]
#[command(name = "creel", version)]
pub struct Args {
    /// Where Creel keeps its data [default: CREEL_STATE_DIR, else ~/.creel]
    #[arg(long, global = true, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show the gateway, the model and the fullest chat
    Status,
    /// List chats, or read, search, continue and compact them
    Sessions(Sessions),
    /// Copy chats from OpenClaw, leaving its files unchanged
    Import(Import),
    /// Write chats as a folder that OpenClaw runs on or imports, or one chat as Markdown
    Export(Export),
    /// Check and repair the stores and settings, or migrate files in place and back
    Doctor(Doctor),
    /// Copy every store while it is in use, or put a copy back
    #[command(subcommand)]
    Backup(Backups),
    /// List or connect models
    #[command(subcommand)]
    Models(Models),
    /// List the settings of turns and compaction, or change one
    Config {
        #[command(subcommand)]
        action: Option<ConfigAction>,
    },
    /// Run the gateway, or call one of its methods
    #[command(subcommand)]
    Gateway(Gateway),
}

impl Command {
    pub fn is_long_lived(&self) -> bool {
        matches!(self, Self::Gateway(Gateway::Run { .. }) | Self::Import(Import { follow: true, .. }))
    }
}

#[derive(clap::Args)]
pub struct Agents {
    /// Only this agent [default: the default agent]
    #[arg(long, value_name = "ID", conflicts_with = "all_agents")]
    pub agent: Option<String>,
    /// Every agent
    #[arg(long)]
    pub all_agents: bool,
}

#[derive(clap::Args)]
pub struct Sessions {
    #[command(subcommand)]
    pub action: Option<SessionsAction>,
    #[command(flatten)]
    pub list: List,
}

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    pub agents: Agents,
    /// Only chats changed in the last MINUTES
    #[arg(long, value_name = "MINUTES")]
    pub active: Option<u32>,
    /// How many to list: a number, or `all`
    #[arg(long, default_value = "100", value_parser = limit)]
    pub limit: usize,
}

fn limit(text: &str) -> Result<usize, String> {
    if text == "all" { Ok(usize::MAX) } else { text.parse().map_err(|_| "expected a number, or `all`".into()) }
}

#[derive(Subcommand)]
pub enum SessionsAction {
    /// List chats
    List(List),
    /// Print a chat's whole history, oldest first
    History {
        key: String,
        /// Read this earlier, reset or deleted transcript of the chat, as a search result names it
        #[arg(long, value_name = "ID")]
        session_id: Option<String>,
    },
    /// Find words in everything ever said
    Search {
        #[arg(required = true)]
        words: Vec<String>,
        /// How many results, up to 500
        #[arg(long, default_value_t = 25)]
        limit: usize,
        /// Only this agent's chats
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
    },
    /// Send a message and print the reply
    Send {
        key: String,
        #[arg(allow_hyphen_values = true)]
        message: String,
    },
    /// Replace a chat's context with a summary; the messages stay stored
    Compact {
        key: String,
        /// Keep the newest messages word for word
        #[arg(long)]
        keep_recent: bool,
        /// What the summary should dwell on
        #[arg(long, value_name = "TEXT")]
        instructions: Option<String>,
    },
    /// Count the sessions that the retention settings cover
    Cleanup {
        /// Change nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        agents: Agents,
    },
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct Import {
    /// OpenClaw's state folder, such as ~/.openclaw, or one transcript
    #[arg(long, value_name = "DIR", group = "what")]
    pub from: Option<String>,
    /// Say what would be imported, and change nothing
    #[arg(long, conflicts_with_all = ["samples", "unfollow", "follow"])]
    pub dry_run: bool,
    /// Also bring over these settings
    #[arg(long, value_name = "GROUPS", conflicts_with_all = ["samples", "unfollow"], value_delimiter = ',', num_args = 0..=1)]
    #[arg(default_missing_value = "providers,agents,session")]
    #[arg(value_parser = ["providers", "agents", "session", "diskBudget", "sharedDirectMessages"])]
    pub settings: Vec<String>,
    /// Keep mirroring the folder; with no gateway running, this command becomes one
    #[arg(long, conflicts_with_all = ["samples", "unfollow"])]
    pub follow: bool,
    /// Stop mirroring
    #[arg(long, group = "what")]
    pub unfollow: bool,
    /// Add sample chats instead
    #[arg(long, group = "what")]
    pub samples: bool,
}

#[derive(clap::Args)]
pub struct Export {
    /// A new or empty folder; for Markdown, a folder or a .md file
    #[arg(long, value_name = "DIR")]
    pub to: String,
    /// The chats to write [default: all]
    #[arg(value_name = "KEY")]
    pub keys: Vec<String>,
    /// The same as a KEY
    #[arg(long, visible_alias = "session")]
    pub key: Vec<String>,
    /// Write one chat as Markdown
    #[arg(long)]
    pub markdown: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DoctorMode {
    /// Count the legacy files and the chats in SQLite
    Inspect,
    /// Read the files and count what an import would add
    DryRun,
    /// Import, verify, write a manifest, and move the transcripts to an archive folder
    Import,
    /// Report whatever the files have that SQLite lacks
    Validate,
    /// Give the store's unused space back to the disk
    Compact,
    /// Undo a failed import, and salvage a corrupt store
    Recover,
    /// Move the archived originals back
    Restore,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("scope").requires("session_sqlite"))]
pub struct Doctor {
    #[command(subcommand)]
    pub action: Option<DoctorAction>,
    /// Repair what the check finds, and import legacy files in the state directory
    #[arg(long, conflicts_with = "session_sqlite")]
    pub fix: bool,
    /// Derive the search index, branches and meters again from the events
    #[arg(long, conflicts_with = "session_sqlite")]
    pub rebuild_index: bool,
    #[arg(long, value_name = "MODE")]
    pub session_sqlite: Option<DoctorMode>,
    /// Only this agent [default: the default agent]
    #[arg(long, value_name = "ID", group = "scope")]
    pub session_sqlite_agent: Option<String>,
    /// Every agent
    #[arg(long, group = "scope")]
    pub session_sqlite_all_agents: bool,
    /// Only this sessions.json
    #[arg(long, value_name = "PATH", group = "scope")]
    pub session_sqlite_store: Option<String>,
    /// With restore: only this run, as `creel doctor runs` names it
    #[arg(long, value_name = "ID", requires = "session_sqlite")]
    pub run: Option<String>,
    /// With restore: the state folder that has the manifests [default: Creel's own]
    #[arg(long, requires = "session_sqlite")]
    pub dir: Option<String>,
    /// With import or restore: change nothing
    #[arg(long, requires = "session_sqlite")]
    pub dry_run: bool,
    /// With recover: write a report with no message text, keys, names or paths. Nothing is sent
    #[arg(long, visible_alias = "github-issue", requires = "session_sqlite")]
    pub issue_report: bool,
}

#[derive(Subcommand)]
pub enum DoctorAction {
    /// List the imports in place, Creel's and OpenClaw's, that can be restored
    Runs {
        /// [default: Creel's state folder and OpenClaw's usual places]
        #[arg(long)]
        dir: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum Backups {
    /// Make a backup
    Create {
        /// The folder to make it in [default: `backups` in the state folder]
        #[arg(long, visible_alias = "output", value_name = "DIR")]
        to: Option<String>,
    },
    /// List the backups in the state folder
    List,
    /// Replace the stores with a backup's; the present ones become a backup themselves
    Restore {
        #[arg(value_name = "DIR")]
        from: String,
        /// Only check the backup
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Subcommand)]
pub enum Models {
    /// List the models in the settings
    List,
    /// Try a model, and make it the default
    Connect {
        /// The server's address, such as http://127.0.0.1:11434/v1
        #[arg(long)]
        url: String,
        #[arg(long, value_name = "ID")]
        model: String,
        /// [default: what the server says]
        #[arg(long, value_name = "TOKENS")]
        context_window: Option<u64>,
        /// The environment variable that holds the API key
        #[arg(long, value_name = "NAME", value_parser = variable_name)]
        key_env: Option<String>,
        /// [default: openai-completions]
        #[arg(long, value_parser = ["openai-completions", "openai-responses", "anthropic-messages", "google-generative-ai"])]
        api: Option<String>,
        /// Add it to the fallbacks instead
        #[arg(long)]
        fallback: bool,
    },
    /// Give a provider a spare key, tried when the others are refused or used up
    AddKey {
        provider: String,
        name: String,
        /// The environment variable that holds it
        #[arg(long, value_name = "NAME", value_parser = variable_name)]
        key_env: String,
    },
    /// Remove a spare key, named as provider:name
    RemoveKey { id: String },
}

#[derive(Subcommand)]
pub enum ConfigAction {
    /// Change a setting. The value is JSON, or else text
    Set { key: String, value: String },
    /// Take a setting back to its default
    Unset { key: String },
}

fn variable_name(text: &str) -> Result<String, String> {
    let is_name = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name
        .then(|| text.into())
        .ok_or_else(|| "expected the variable's name, such as OPENAI_API_KEY, and not the key".into())
}

#[derive(Subcommand)]
pub enum Gateway {
    /// Serve the state directory on loopback until stopped
    Run {
        /// [default: gateway.port, else 18790]
        #[arg(long)]
        port: Option<u16>,
        /// [default: gateway.auth.token, else a new one, saved in gateway.json]
        #[arg(long, env = "CREEL_GATEWAY_TOKEN", hide_env_values = true, allow_hyphen_values = true)]
        token: Option<String>,
    },
    /// Call any method, and print its result
    Call {
        method: String,
        #[arg(long, value_name = "JSON", default_value = "{}")]
        params: String,
    },
}
