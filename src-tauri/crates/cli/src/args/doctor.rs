use clap::{Subcommand, ValueEnum};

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
    #[arg(value_parser = ["providers", "agents", "session", "diskBudget", "sharedDirectMessages", "mcpServers"])]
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
