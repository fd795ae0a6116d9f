//! The saved connections, which the app shares.

use std::collections::BTreeSet;
use std::path::Path;

use creel_gateway::ApiError;
use creel_gateway::protocol::KeySource;
use creel_gateway::remote::{ConnectionInfo, Host, NewConnection, Remotes};
use serde_json::json;

use super::Result;
use super::remote::{TOKEN_VARIABLE, in_words, token_in_environment, with_remedy};
use crate::args::{ConnectionsAction, Reach};
use crate::output::{Output, note, table};

pub async fn run(state_dir: &Path, action: ConnectionsAction, reach: Reach, output: Output) -> Result {
    let remotes = Remotes::new(state_dir);
    match action {
        ConnectionsAction::List => {}
        ConnectionsAction::Add { name } => {
            let target = reach.target().ok_or_else(|| ApiError::invalid("Give the gateway's address with --url."))?;
            let taken = |_: &String| note(&format!("The token for {name} is taken from {TOKEN_VARIABLE}."));
            let token = reach.token.or_else(|| token_in_environment().inspect(taken));
            remotes.blocking(|remotes| remotes.add(NewConnection { name, target, token })).await?;
        }
        ConnectionsAction::Set { name } => {
            if reach.url.is_some() || reach.allow_plain || (reach.token.is_none() && reach.fingerprint.is_none()) {
                return Err(ApiError::invalid("Give --token or --fingerprint. For another address, add a connection."));
            }
            remotes.blocking(move |remotes| remotes.amend(&name, reach.token.as_deref(), reach.fingerprint)).await?;
        }
        ConnectionsAction::Remove { name } => remotes.blocking(move |remotes| remotes.remove(&name)).await?,
        ConnectionsAction::Test { name } => {
            let door = remotes.connect(&name, token_in_environment()).await.map_err(with_remedy)?;
            door.remote_host().iter().for_each(|host| output.result(*host, host_in_words));
            return Ok(());
        }
    }
    let connections = remotes.blocking(Remotes::list).await?;
    if connections.iter().any(|saved| saved.token_source == KeySource::Memory) {
        note(
            "There is no keychain, so the token was not kept. Put it in a variable for this host, and name that: \
             `creel connections set NAME --token '${VARIABLE}'`.",
        );
    }
    output.result(&json!({"connections": connections}), |_| list_in_words(&connections));
    Ok(())
}

fn host_in_words(host: &Host) -> String {
    let reasons: BTreeSet<_> = host.lacks.values().map(|reason| format!("  {reason}\n")).collect();
    format!("Connected to {}\n{}", in_words(host), reasons.into_iter().collect::<String>())
}

fn list_in_words(connections: &[ConnectionInfo]) -> String {
    if connections.is_empty() {
        return "No connections. `creel connections add NAME --url wss://HOST:PORT` saves one.".into();
    }
    let line = |ConnectionInfo { name, target, token_source, paired }: &ConnectionInfo| {
        let token = match token_source {
            KeySource::Keychain if *paired => "this device's, in the keychain",
            KeySource::Keychain => "in the keychain",
            KeySource::Environment => "from the environment",
            _ => "not kept",
        };
        [name.clone(), target.url.clone(), token.into(), target.fingerprint.clone().unwrap_or_default()]
    };
    let header = ["NAME", "ADDRESS", "TOKEN", "FINGERPRINT"].map(String::from);
    table(&[header].into_iter().chain(connections.iter().map(line)).collect::<Vec<_>>())
}
