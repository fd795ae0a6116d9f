//! Other clients of the gateway.

use clap::Subcommand;

#[derive(Subcommand)]
pub enum DevicesAction {
    /// List paired devices, and those that wait
    List,
    /// Let a waiting device in
    Approve {
        request_id: String,
        /// It may read chats, and change nothing
        #[arg(long)]
        read_only: bool,
    },
    /// Turn a waiting device away
    Reject { request_id: String },
    /// Disconnect a device, and refuse it until it is approved again
    Revoke { device_id: String },
    /// Disconnect a device, and forget it
    Remove { device_id: String },
}

#[derive(clap::Args)]
pub struct Logs {
    /// How many of the last lines
    #[arg(long, default_value_t = 200)]
    pub limit: usize,
    /// Keep printing new lines
    #[arg(long, short)]
    pub follow: bool,
}
