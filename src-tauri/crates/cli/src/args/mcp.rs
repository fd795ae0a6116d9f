//! MCP, in both directions.

use clap::{Args, Subcommand};

#[derive(Args)]
pub struct Mcp {
    #[command(subcommand)]
    pub action: Option<McpAction>,
    /// With no command: offer only this agent's chats
    #[arg(long, value_name = "ID")]
    pub agent: Option<String>,
}

#[derive(Subcommand)]
pub enum McpAction {
    /// List the servers whose tools the agent may use. None is started
    #[command(visible_alias = "status")]
    List,
    /// Show a server and its tools. It is not started
    Show { name: Option<String> },
    /// Start the servers, and list their tools or say why they failed
    Probe { name: Option<String> },
    /// Stop the servers, and start them anew
    Reload { name: Option<String> },
    /// Try a server, and save it. A command runs with your rights
    Add(Box<NewMcpServer>),
    /// Save a server from its JSON, untried, in the place of any of that name
    Set {
        name: String,
        #[arg(id = "server", value_name = "JSON")]
        server: String,
    },
    /// Change a server's timeouts, or which of its tools are offered
    #[command(visible_alias = "tools")]
    Configure {
        name: String,
        /// Offer its tools again
        #[arg(long, conflicts_with = "disable")]
        enable: bool,
        /// Keep its settings, and offer none of its tools
        #[arg(long)]
        disable: bool,
        /// Offer all its tools again
        #[arg(long, visible_alias = "clear-tools", conflicts_with_all = ["include", "exclude"])]
        clear: bool,
        #[command(flatten)]
        limits: McpLimits,
    },
    /// Switch a server on
    Enable { name: String },
    /// Switch a server off, and keep its settings
    Disable { name: String },
    /// Remove a server, and the keys that were saved for it
    #[command(visible_alias = "unset")]
    Remove { name: String },
}

impl McpAction {
    pub fn writes(&self) -> bool {
        !matches!(self, Self::List | Self::Show { .. } | Self::Probe { .. } | Self::Reload { .. })
    }
}

#[derive(Args)]
pub struct NewMcpServer {
    pub name: String,
    /// The program to run. For a server at an address, give --url instead
    #[arg(long, value_name = "PROGRAM")]
    pub command: Option<String>,
    /// An argument for it; repeat for more
    #[arg(long = "arg", value_name = "TEXT", allow_hyphen_values = true, requires = "command")]
    pub args: Vec<String>,
    /// A variable for it. ${NAME} in the value stands for one of the gateway's
    #[arg(long, value_name = "NAME=VALUE", requires = "command")]
    pub env: Vec<String>,
    /// The folder that the program starts in
    #[arg(long, value_name = "DIR", requires = "command")]
    pub cwd: Option<String>,
    /// Its streamable HTTP address
    #[arg(long)]
    pub url: Option<String>,
    /// A header for its address
    #[arg(long = "header", value_name = "NAME=VALUE", conflicts_with = "command")]
    pub headers: Vec<String>,
    #[arg(long, value_parser = ["stdio", "streamable-http", "http", "sse"], hide = true)]
    pub transport: Option<String>,
    /// Save it without trying it
    #[arg(long)]
    pub no_probe: bool,
    #[command(flatten)]
    pub limits: McpLimits,
}

#[derive(Args)]
pub struct McpLimits {
    /// Offer only these tools. * stands for anything
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub include: Option<Vec<String>>,
    /// Never offer these tools
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub exclude: Option<Vec<String>>,
    /// How long a call may take [default: 60]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u32>,
    /// How long it may take to start [default: 30]
    #[arg(long, value_name = "SECONDS")]
    pub connect_timeout: Option<u32>,
}
