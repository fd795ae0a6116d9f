//! What reaches an agent without the owner typing it: jobs, and messages from channels.

use clap::Subcommand;

#[derive(Subcommand)]
pub enum CronAction {
    /// List jobs
    List,
    /// Show the scheduler, heartbeats and waiting notices
    Status,
    /// Add a job
    Add {
        #[command(flatten)]
        job: JobArgs,
        /// The agent that runs it [default: the default agent]
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
    },
    /// Change a job, named by its id or its name
    Edit {
        id: String,
        #[command(flatten)]
        job: JobArgs,
    },
    /// Let a paused job run again
    Enable { id: String },
    /// Pause a job
    Disable { id: String },
    /// Remove a job
    #[command(visible_alias = "remove")]
    Rm { id: String },
    /// Run a job now
    Run { id: String },
    /// Show a job's last runs
    Runs {
        id: String,
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
}

#[derive(clap::Args)]
pub struct JobArgs {
    /// What lists call it
    #[arg(long)]
    pub name: Option<String>,
    /// Once: at a time such as 2027-03-01T09:00, or after a while such as 20m
    #[arg(long, value_name = "TIME", group = "when")]
    pub at: Option<String>,
    /// Such as 2h
    #[arg(long, value_name = "DURATION", group = "when", value_parser = duration)]
    pub every: Option<i64>,
    /// Such as "0 7 * * 1-5"
    #[arg(long, value_name = "EXPRESSION", group = "when")]
    pub cron: Option<String>,
    /// Such as Europe/Warsaw [default: the gateway's zone]
    #[arg(long, value_name = "ZONE", conflicts_with = "every")]
    pub tz: Option<String>,
    /// What to ask, in a fresh session
    #[arg(long, value_name = "TEXT", group = "what")]
    pub message: Option<String>,
    /// A notice for the main chat
    #[arg(long, value_name = "TEXT", group = "what")]
    pub system_event: Option<String>,
    /// [default: the agent's model]
    #[arg(long, value_name = "PROVIDER/MODEL", conflicts_with = "system_event")]
    pub model: Option<String>,
    /// How long the model may think
    #[arg(long, value_name = "LEVEL", conflicts_with = "system_event")]
    pub thinking: Option<String>,
    /// Stop a run that takes longer
    #[arg(long, value_name = "SECONDS", conflicts_with = "system_event")]
    pub timeout_seconds: Option<u64>,
    /// When a notice is acted on [default: now]
    #[arg(long, value_parser = ["now", "next-heartbeat"])]
    pub wake: Option<String>,
    /// Send the reply through this channel's bridge, or `last`
    #[arg(long, group = "delivery")]
    pub channel: Option<String>,
    /// The person or group on that channel
    #[arg(long, value_name = "ID", requires = "channel", allow_hyphen_values = true)]
    pub to: Option<String>,
    /// Post the reply to this address
    #[arg(long, value_name = "URL", group = "delivery")]
    pub webhook: Option<String>,
    /// Send the reply nowhere
    #[arg(long, group = "delivery")]
    pub no_deliver: bool,
    /// Remove an --at job once it has succeeded
    #[arg(long)]
    pub delete_after_run: bool,
}

fn duration(text: &str) -> Result<i64, String> {
    creel_config::Retention::millis_in(text)
        .ok_or_else(|| "expected a duration with its unit, such as 30m, 2h or 1d".into())
}

#[derive(clap::Args)]
pub struct Inbound {
    #[arg(allow_hyphen_values = true)]
    pub message: String,
    /// Such as telegram
    #[arg(long)]
    pub channel: String,
    /// Which of your accounts on that channel received it
    #[arg(long, value_name = "ID")]
    pub account: Option<String>,
    /// The sender
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    pub peer: Option<String>,
    /// The sender's name
    #[arg(long)]
    pub name: Option<String>,
    /// The group that it was written in
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    pub group: Option<String>,
    /// The thread that it was written in
    #[arg(long, value_name = "ID")]
    pub thread: Option<String>,
    /// The forum topic that it was written in
    #[arg(long, value_name = "ID")]
    pub topic: Option<String>,
    /// [default: as the bindings say]
    #[arg(long, value_name = "ID")]
    pub agent: Option<String>,
}
