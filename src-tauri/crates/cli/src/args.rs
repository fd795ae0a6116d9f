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
    /// Import legacy files that lie inside the state directory
    Doctor(Doctor),
    /// List or connect models
    #[command(subcommand)]
    Models(Models),
    /// Run the gateway, or call one of its methods
    #[command(subcommand)]
    Gateway(Gateway),
}

impl Command {
    pub fn is_long_lived(&self) -> bool {
        matches!(self, Self::Gateway(Gateway::Run { .. }))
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
#[group(required = true, multiple = false)]
pub struct Import {
    /// OpenClaw's state folder, such as ~/.openclaw, or one transcript
    #[arg(long, value_name = "DIR")]
    pub from: Option<String>,
    /// Add sample chats instead
    #[arg(long)]
    pub samples: bool,
}

#[derive(Clone, ValueEnum)]
pub enum DoctorMode {
    /// Import, verify, write a manifest, and move the transcripts to an archive folder
    Import,
}

#[derive(clap::Args)]
pub struct Doctor {
    #[arg(long, value_name = "MODE")]
    pub session_sqlite: DoctorMode,
    /// Only this agent [default: the default agent]
    #[arg(long, value_name = "ID", conflicts_with = "session_sqlite_all_agents")]
    pub session_sqlite_agent: Option<String>,
    /// Every agent
    #[arg(long)]
    pub session_sqlite_all_agents: bool,
}

#[derive(Subcommand)]
pub enum Models {
    /// List the models in the settings
    List,
    /// Try a model on an OpenAI-compatible server, and make it the default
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
    },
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
