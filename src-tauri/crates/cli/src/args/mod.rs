mod access;
mod context;
mod doctor;
mod mcp;
mod outside;
mod plugins;
#[cfg(test)]
mod reference;
mod remote;
mod runners;
mod sessions;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

pub use self::access::*;
pub use self::context::*;
pub use self::doctor::*;
pub use self::mcp::*;
pub use self::outside::*;
pub use self::plugins::*;
pub use self::remote::*;
pub use self::runners::*;
pub use self::sessions::*;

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
    #[command(flatten)]
    pub reach: Reach,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show the gateway, the model and the fullest chat
    Status,
    /// Show what needs attention, the fullest chats, and tokens and cost by day and model
    Overview {
        /// How many days of spending, today included
        #[arg(long, default_value_t = 30, value_name = "N")]
        days: u16,
    },
    /// List chats, or read, search, continue, organise and delete them
    Sessions(Sessions),
    /// Talk in the terminal
    Chat {
        #[arg(default_value = "main")]
        key: String,
    },
    /// List agents, or add, delete or restore one
    Agents {
        #[command(subcommand)]
        action: Option<AgentsAction>,
    },
    /// List scheduled jobs, or add, change and run them
    Cron {
        #[command(subcommand)]
        action: Option<CronAction>,
    },
    /// Hand over a message from a channel, and print the reply
    Inbound(Inbound),
    /// Queue a system notice for the main chat, and start a turn for it
    Wake {
        text: String,
        /// Leave it for the next heartbeat or message
        #[arg(long)]
        later: bool,
        /// [default: the default agent]
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
    },
    /// Show disk use by agent and chat
    Storage,
    /// Copy chats from OpenClaw, leaving its files unchanged
    Import(Import),
    /// Write chats as a folder that OpenClaw runs on or imports, or one chat as Markdown
    Export(Export),
    /// Check and repair the stores and settings, or migrate files in place and back
    Doctor(Doctor),
    /// Copy every store while it is in use, or put a copy back
    #[command(subcommand)]
    Backup(Backups),
    /// List the saved gateways on other hosts, or add, test or remove one
    Connections {
        #[command(subcommand)]
        action: Option<ConnectionsAction>,
    },
    /// List or connect models
    #[command(subcommand)]
    Models(Models),
    /// List what can answer a chat: Creel itself, Codex or another program. Or choose one
    Runners {
        #[command(subcommand)]
        action: Option<RunnersAction>,
    },
    /// Show Codex's state, or list, archive and pin its threads
    Codex {
        #[command(subcommand)]
        action: Option<CodexAction>,
    },
    /// Show whether recall uses a local embedding model, or turn that on or off
    Embeddings {
        #[command(subcommand)]
        action: Option<EmbeddingsAction>,
    },
    /// List OpenClaw plugins, or install, switch and remove them
    Plugins {
        #[command(subcommand)]
        action: Option<PluginsAction>,
    },
    /// List the settings, or change one
    Config {
        #[command(subcommand)]
        action: Option<ConfigAction>,
    },
    /// List the devices that may connect, or approve or revoke one
    Devices {
        #[command(subcommand)]
        action: Option<DevicesAction>,
    },
    /// Print a link that opens Creel in a browser, signed in
    Dashboard,
    /// Print the gateway's log
    Logs(Logs),
    /// Manage the agent's MCP servers. Alone, it offers history search to other agents, read-only, on stdio
    Mcp(Mcp),
    /// Print a completion script for a shell
    #[command(visible_alias = "completion")]
    Completions { shell: clap_complete::Shell },
    /// Run the gateway, or call one of its methods
    #[command(subcommand)]
    Gateway(Gateway),
}

impl Command {
    pub fn is_long_lived(&self) -> bool {
        matches!(
            self,
            Self::Gateway(Gateway::Run { .. }) | Self::Chat { .. } | Self::Import(Import { follow: true, .. })
        )
    }
}

#[derive(Subcommand)]
pub enum AgentsAction {
    /// List agents
    List,
    /// Add an agent, with a store and a workspace of its own
    #[command(visible_alias = "create")]
    Add {
        name: String,
        /// [default: made from the name]
        #[arg(long)]
        id: Option<String>,
        /// The folder that its file tools work in
        #[arg(long, value_name = "DIR")]
        workspace: Option<String>,
        /// [default: the default model]
        #[arg(long, value_name = "PROVIDER/MODEL")]
        model: Option<String>,
    },
    /// Move an agent's chats to the archive, and set its settings aside
    Delete {
        id: String,
        /// Say what would go, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Accepted for OpenClaw's scripts. This can be undone, so nothing is asked
        #[arg(long)]
        force: bool,
    },
    /// Bring a deleted agent back, with its chats and jobs
    Restore { id: String },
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
        /// The model's id on that server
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
    /// Serve the state directory until stopped
    Run {
        /// [default: gateway.port, else 18790]
        #[arg(long)]
        port: Option<u16>,
        /// With lan, other hosts can connect, over TLS [default: gateway.bind, else loopback]
        #[arg(long, value_parser = ["loopback", "lan"])]
        bind: Option<String>,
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
