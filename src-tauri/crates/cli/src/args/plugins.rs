use clap::Subcommand;

#[derive(Subcommand)]
pub enum PluginsAction {
    /// List the plugins, and say which engine is active and why
    List,
    /// Show what one plugin provides, its settings, and what of it is not supported
    #[command(visible_alias = "inspect")]
    Info { id: String },
    /// Install a plugin, or a newer version of one. No package script runs
    Install {
        /// A name on npm, a .tgz or a folder
        spec: String,
        /// Use the folder where it lies, instead of a copy
        #[arg(short, long)]
        link: bool,
    },
    /// Remove a plugin and its settings. Its own data stays, and so does a linked folder
    Uninstall {
        id: String,
        /// Accepted for OpenClaw's scripts: nothing is asked
        #[arg(long, hide = true)]
        force: bool,
    },
    /// Let a plugin run
    Enable { id: String },
    /// Stop a plugin, and keep its files and settings
    Disable { id: String },
    /// Choose the context engine, or the memory plugin
    Select {
        /// [default: none, which for the engine means legacy]
        id: Option<String>,
        /// Fill the memory slot
        #[arg(long)]
        memory: bool,
    },
    /// Replace a plugin's own settings
    Configure {
        id: String,
        /// A JSON object, or - to read it from stdin
        config: String,
    },
    /// Start a plugin anew, which ends its quarantine
    Retry {
        /// [default: all that have failed]
        id: Option<String>,
    },
}

impl PluginsAction {
    pub fn writes(&self) -> bool {
        !matches!(self, Self::List | Self::Info { .. } | Self::Retry { .. })
    }
}
