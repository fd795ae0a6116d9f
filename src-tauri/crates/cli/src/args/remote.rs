use clap::{Args, Subcommand};

/// A gateway on another host.
#[derive(Args, Default)]
#[command(next_help_heading = "Another host")]
pub struct Reach {
    /// Use a saved connection
    #[arg(long, global = true, value_name = "NAME")]
    pub connection: Option<String>,
    /// Use the gateway at this address, such as wss://example.org:18790
    #[arg(long, global = true)]
    pub url: Option<String>,
    /// Its token [default: the saved one, else CREEL_REMOTE_TOKEN]
    #[arg(long, global = true, allow_hyphen_values = true)]
    pub token: Option<String>,
    /// Accept only the certificate with this SHA-256 fingerprint
    #[arg(long, global = true, value_name = "HEX")]
    pub fingerprint: Option<String>,
    /// Allow ws:// to a private network, unencrypted
    #[arg(long, global = true)]
    pub allow_plain: bool,
}

#[derive(Subcommand)]
pub enum ConnectionsAction {
    /// List the saved connections
    List,
    /// Save the gateway at --url, with its --token and --fingerprint
    Add { name: String },
    /// Give a connection a new --token or --fingerprint
    Set { name: String },
    /// Connect, and say what is there and what it cannot do
    Test { name: String },
    /// Forget a connection and its token
    Remove { name: String },
}
