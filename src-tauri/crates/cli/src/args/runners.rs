//! Runners, and Codex's own threads.

use clap::Subcommand;

#[derive(Subcommand)]
pub enum RunnersAction {
    /// List the runners, their models and what each can do
    List,
    /// Make a model the default, and with it its runner
    Use {
        /// Such as codex/gpt-5.5
        #[arg(value_name = "PROVIDER/MODEL")]
        model: String,
    },
}

#[derive(Subcommand)]
pub enum CodexAction {
    /// Show Codex's version and models, and whether it is signed in
    Status,
    /// List Codex's threads, the latest first
    #[command(visible_alias = "sessions")]
    Threads {
        /// The archived ones instead
        #[arg(long)]
        archived: bool,
        /// Only those with this in their title
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        /// How many, up to 100 [default: 50]
        #[arg(long)]
        limit: Option<u32>,
        /// Where the last page ended
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Archive a thread that is not running
    Archive {
        thread_id: String,
        /// You have made sure that no other Codex is using it
        #[arg(long)]
        confirm_no_other_runner: bool,
    },
    /// Bring a thread back from the archive
    Unarchive { thread_id: String },
    /// Pin a thread, here and in Codex
    Pin { thread_id: String },
    /// Unpin a thread
    Unpin { thread_id: String },
}
