use clap::Subcommand;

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

    #[arg(long, value_parser = ["direct", "group", "cron", "hook", "subagent"])]
    pub kind: Option<String>,

    /// Only unread chats
    #[arg(long)]
    pub unread: bool,

    /// [default: activity]
    #[arg(long, value_parser = ["activity", "fullness", "size"])]
    pub sort: Option<String>,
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
        /// Keep at most this many of the newest messages instead
        #[arg(long, value_name = "N", conflicts_with = "keep_recent")]
        max_lines: Option<usize>,
        /// What the summary should dwell on
        #[arg(long, value_name = "TEXT")]
        instructions: Option<String>,
    },
    /// Apply the retention settings; with the defaults, nothing is destroyed
    Cleanup(Cleanup),
    #[command(flatten)]
    Context(super::ContextAction),
    #[command(flatten)]
    Mark(Mark),
    #[command(flatten)]
    Move(Move),
    #[command(flatten)]
    Removal(Removal),
}

#[derive(clap::Args)]
pub struct Cleanup {
    /// List each step, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Act even if session.maintenance.mode is warn
    #[arg(long)]
    pub enforce: bool,
    /// Clean this offline sessions.json instead
    #[arg(long, value_name = "PATH", conflicts_with_all = ["agent", "all_agents"])]
    pub store: Option<String>,
    #[command(flatten)]
    pub agents: Agents,
}

#[derive(clap::Args)]
pub struct Keys {
    #[arg(required = true, value_name = "KEY")]
    pub keys: Vec<String>,
}

#[derive(Subcommand)]
pub enum Mark {
    /// Name a chat; an empty name removes it
    Rename { key: String, name: String },
    /// Keep chats at the top of the list, and out of every cleanup
    Pin(Keys),
    /// Undo pin
    Unpin(Keys),
    /// Hide chats from the window's list
    Archive(Keys),
    /// Undo archive
    Unarchive(Keys),
    /// Mark chats as read
    Read(Keys),
    /// Mark chats as unread
    Unread(Keys),
    /// Change a chat's own settings; `default` takes one back
    #[command(arg_required_else_help = true)]
    Set {
        key: String,
        /// The model that replies
        #[arg(long, value_name = "PROVIDER/MODEL")]
        model: Option<String>,
        /// A spare key, as provider:name
        #[arg(long, value_name = "ID")]
        auth_profile: Option<String>,
        /// How long the model may think
        #[arg(long, value_name = "LEVEL")]
        thinking: Option<String>,
        /// Whether the chat tells of automatic compactions
        #[arg(long, value_name = "on|off")]
        verbose: Option<String>,
        /// Whether the model's reasoning is shown
        #[arg(long, value_name = "off|on|stream")]
        reasoning: Option<String>,
        /// Whether shell commands are refused, need approval, or just run
        #[arg(long, value_name = "off|ask|full")]
        elevated: Option<String>,
        /// Whether replies may be sent out
        #[arg(long, value_name = "allow|deny")]
        send_policy: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum Move {
    /// Start a new session; the old one is kept
    Reset { key: String },
    /// List a chat's earlier sessions
    Earlier { key: String },
    /// Go on with an earlier session
    Resume {
        key: String,
        session_id: String,
        /// As `earlier` names it, where a transcript holds several sessions
        #[arg(long, value_name = "ID")]
        message_id: Option<String>,
    },
    /// Go back to a message; what followed stays as a branch
    Rewind {
        key: String,
        /// Its id, as `history` shows it
        message: String,
        /// Tell the model what happened on the branch that is left
        #[arg(long)]
        summarize: bool,
    },
    /// Start a new chat with a copy of this one, or of its part up to a message
    Fork {
        key: String,
        message: Option<String>,
        /// The earlier session that has the message
        #[arg(long, value_name = "ID", requires = "message")]
        session_id: Option<String>,
    },
    /// List a chat's branches, or switch to one
    Branches {
        key: String,
        /// Go on with the branch that ends in this message
        #[arg(long, value_name = "LEAF")]
        switch: Option<String>,
        /// Tell the model what happened on the branch that is left
        #[arg(long, requires = "switch")]
        summarize: bool,
    },
}

#[derive(Subcommand)]
pub enum Removal {
    /// Move chats to the archive, where they stay searchable
    Delete {
        #[command(flatten)]
        keys: Keys,
        /// Destroy them instead. This cannot be undone, and needs --yes
        #[arg(long)]
        for_good: bool,
        /// Only this earlier session or removed chat
        #[arg(long, value_name = "ID", requires = "for_good")]
        session_id: Option<String>,
        /// Confirm --for-good
        #[arg(long)]
        yes: bool,
        /// Say what would go, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// List the chats that were deleted or cleaned up
    Removed {
        /// Only this agent's chats
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
        /// A number, or `all`
        #[arg(long, default_value = "100", value_parser = limit)]
        limit: usize,
    },
    /// Bring a removed chat back
    Restore {
        key: String,
        /// [default: the last one removed]
        #[arg(long, value_name = "ID")]
        session_id: Option<String>,
    },
}
