//! The context inspector, and embeddings.

use std::path::PathBuf;

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum ContextAction {
    /// Show what the next turn would send, and what fills the window
    Context {
        key: String,
        /// The next message, for which recall then looks
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        message: Option<String>,
        /// Limit the messages to so many o200k tokens, as if the rest had been compacted
        #[arg(long, value_name = "TOKENS")]
        budget: Option<u64>,
        /// Also print the system prompt and every message
        #[arg(long)]
        full: bool,
    },
    /// Show the size of the context after each reply, with cache hits and cost
    Timeline { key: String },
    /// Show what was recalled for the last replies, or for one
    Recalled { key: String, message_id: Option<String> },
    /// Keep a message in the context through every compaction
    PinMessage { key: String, message_id: String },
    /// Let a pinned message be compacted again
    UnpinMessage { key: String, message_id: String },
    /// List a chat's compactions, or preview, edit or undo one
    Compactions {
        key: String,
        #[command(flatten)]
        change: Change,
        /// With --preview: keep the newest messages word for word
        #[arg(long, requires = "preview")]
        keep_recent: bool,
        /// With --preview: what the summary should dwell on
        #[arg(long, value_name = "TEXT", requires = "preview")]
        instructions: Option<String>,
    },
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Change {
    /// Have the next one written, and store nothing
    #[arg(long)]
    pub preview: bool,
    /// Store the preview in this file, as --preview --json printed it (- for standard input)
    #[arg(long, value_name = "FILE")]
    pub apply: Option<PathBuf>,
    /// Replace the summary in force with the text of this file (- for standard input)
    #[arg(long, value_name = "FILE")]
    pub edit: Option<PathBuf>,
    /// Take back the compaction in force
    #[arg(long)]
    pub undo: bool,
}

#[derive(Subcommand)]
pub enum EmbeddingsAction {
    /// Download a small model if need be, and let recall go by meaning as well as by words
    On {
        /// A name on the hub, or a folder. By default an English model of about 90 MB
        model: Option<String>,
    },
    /// Go back to words alone
    Off,
}

impl ContextAction {
    pub fn writes(&self) -> bool {
        match self {
            Self::Context { .. } | Self::Timeline { .. } | Self::Recalled { .. } => false,
            Self::PinMessage { .. } | Self::UnpinMessage { .. } => true,
            Self::Compactions { change, .. } => change.apply.is_some() || change.edit.is_some() || change.undo,
        }
    }
}
