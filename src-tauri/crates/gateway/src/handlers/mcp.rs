//! The owner's MCP servers.

use std::sync::Arc;

use creel_agent::tool_tokens;
use creel_config::{ApiKey, KeySource, McpEntry, McpServer, McpValue};
use creel_session::text::headline;
use futures_util::future::join_all;
use serde_json::Value;

use super::providers::keep_key;
use super::settings::save;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::mcp::secrets::{keys_in, target};
use crate::mcp::{Server, catalogue};
use crate::protocol::*;

/// Begins the keychain account of each key that is saved for a server.
const ACCOUNT: &str = "mcp ";
const KEEP_ELSEWHERE: &str = "Put it in an environment variable and give it as ${NAME}, or write it into creel.json.";
const MAX_NAME_CHARS: usize = 100;
const DESCRIPTION_CHARS: usize = 200;

pub async fn list(gateway: Arc<Gateway>, _: Empty) -> Result<McpServers> {
    let servers = gateway.mcp_servers();
    let catalogue = catalogue(&servers);
    let info = |server: &Arc<Server>| {
        let ((state, error), config) = (server.condition(), server.entry.server.as_ref().ok());
        let own: Vec<_> = catalogue.iter().filter(|named| Arc::ptr_eq(&named.server, server)).collect();
        let tools = own.iter().map(|named| McpToolInfo {
            name: named.name.clone(),
            own_name: named.tool.spec.name.clone(),
            description: headline(&named.tool.spec.description, DESCRIPTION_CHARS),
        });
        McpServerInfo {
            name: server.name.clone(),
            enabled: server.entry.enabled,
            state,
            transport: config.map(|config| if config.command.is_some() { "stdio" } else { "streamable-http" }.into()),
            target: config.map(target),
            env: config.into_iter().flat_map(|config| config.env.keys().cloned()).collect(),
            headers: config.into_iter().flat_map(|config| config.headers.keys().cloned()).collect(),
            error,
            warning: unkept_key(&gateway, &server.entry)
                .map(|name| format!("There is no keychain, so {name} lasts only until Creel quits. {KEEP_ELSEWHERE}")),
            tools: tools.collect(),
            tokens: tool_tokens(&own.iter().map(|named| named.spec()).collect::<Vec<_>>()),
        }
    };
    Ok(McpServers { servers: servers.iter().map(info).collect() })
}

/// What is known without starting any server.
pub(super) fn findings(gateway: &Gateway) -> Vec<Finding> {
    let remedy = "Mend the cause, then press Retry on the Plugins page, or run `creel mcp probe`.";
    let finding = |server: &Arc<Server>| {
        let (McpState::Failed, Some(error)) = server.condition() else { return None };
        let title = format!("The MCP server {} failed. {}", server.name, headline(&error, DESCRIPTION_CHARS));
        Some(Finding::trouble("mcp", Level::Warning, title, remedy))
    };
    gateway.mcp_servers().iter().filter_map(finding).collect()
}

fn saved_keys(entry: &McpEntry) -> impl Iterator<Item = (&String, &ApiKey)> {
    entry.server.iter().flat_map(McpServer::values).filter_map(|(name, value)| match value {
        McpValue::Key(key @ ApiKey::Keychain(account)) if account.starts_with(ACCOUNT) => Some((name, key)),
        _ => None,
    })
}

fn unkept_key<'a>(gateway: &Gateway, entry: &'a McpEntry) -> Option<&'a String> {
    let is_unkept = |key| gateway.models.secrets.source_if_known(key) == Some(KeySource::Memory);
    saved_keys(entry).find(|(_, key)| is_unkept(key)).map(|(name, _)| name)
}

/// Forgets the keys of `entry` that no server uses now.
fn forget_keys(gateway: &Gateway, entry: &McpEntry) {
    let settings = gateway.settings.current();
    let used: Vec<_> = settings.mcp.servers.values().flat_map(saved_keys).map(|(_, key)| key).collect();
    saved_keys(entry).filter(|(_, key)| !used.contains(key)).for_each(|(_, key)| gateway.models.secrets.forget(key));
}

/// Moves the keys among a server's variables and headers to the keychain.
pub(super) fn secure_keys(gateway: &Gateway, server_name: &str, server: &mut Value) {
    let parts = server.as_object_mut().into_iter().flatten().filter(|(part, _)| *part == "env" || *part == "headers");
    for (name, value) in parts.filter_map(|(_, values)| values.as_object_mut()).flatten() {
        let is_key = |text: &&str| {
            !text.is_empty() && McpServer::variables_in(text).next().is_none() && !keys_in(name, text).is_empty()
        };
        // An account of its own, so that a server that fails its probe has overwritten nothing.
        let account = format!("{ACCOUNT}{server_name} {name} {}", creel_session::new_id());
        let kept =
            value.as_str().filter(is_key).and_then(|key| keep_key(gateway, &account, ApiKey::Literal(key.into())));
        kept.into_iter().for_each(|reference| *value = reference);
    }
}

fn known(gateway: &Gateway, name: &str) -> Result<Arc<Server>> {
    let unknown = || ApiError::invalid(format!("There is no MCP server {name}. `creel mcp list` lists them."));
    gateway.mcp_servers().into_iter().find(|server| server.name == name).ok_or_else(unknown)
}

fn not_saved(name: &str, why: &str) -> ApiError {
    ApiError::invalid(format!("The MCP server {name} was not saved. {why}"))
}

/// With no socket, this process ends with the command, and so would a key that is only in its memory.
fn check_keys_last(gateway: &Gateway, name: &str, entry: &McpEntry) -> Result<()> {
    match unkept_key(gateway, entry).filter(|_| gateway.url.get().is_none()) {
        Some(key) => Err(not_saved(name, &format!("There is no keychain to keep {key} in. {KEEP_ELSEWHERE}"))),
        None => Ok(()),
    }
}

pub async fn add(gateway: Arc<Gateway>, params: McpAddParams) -> Result<McpServers> {
    let (name, mut written) = (params.name.trim().to_owned(), params.server);
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        return Err(ApiError::invalid("An MCP server needs a short name on one line, such as files."));
    }
    let earlier = known(&gateway, &name).ok();
    if earlier.is_some() && params.replace != Some(true) {
        return Err(not_saved(&name, "There is one of that name already. Choose another name, or remove that one."));
    }
    McpEntry::from(written.clone()).server.map_err(|problem| not_saved(&name, &problem))?;
    let secure = move |gateway: &Gateway| {
        secure_keys(gateway, &name, &mut written);
        Ok((Server::new(&name, &written.clone().into()), written))
    };
    let (server, written) = gateway.blocking(secure).await?;
    let lasts = check_keys_last(&gateway, &server.name, &server.entry);
    if lasts.is_ok() && params.probe != Some(false) {
        server.probe(&gateway).await;
    }
    let keep = move |gateway: &Gateway| {
        let saved = lasts.and_then(|()| match server.condition() {
            (_, Some(error)) => Err(not_saved(&server.name, &error)),
            _ => save(gateway, |root| root.at(&["mcp", "servers"]).set(&server.name, written)),
        });
        earlier.iter().chain([&server]).for_each(|server| forget_keys(gateway, &server.entry));
        saved.inspect_err(|_| server.retire()).map(|_| gateway.mcp.adopt(server))
    };
    gateway.blocking(keep).await?;
    gateway.emit(GatewayEvent::McpChanged(Empty {}));
    list(gateway, Empty {}).await
}

pub async fn configure(gateway: Arc<Gateway>, params: McpConfigureParams) -> Result<McpServers> {
    let (earlier, McpConfigureParams { name, mut changes }) = (known(&gateway, &params.name)?, params);
    if !changes.is_object() {
        return Err(ApiError::invalid("`changes` must be an object, such as {\"enabled\": false}."));
    }
    let work = move |gateway: &Gateway| {
        secure_keys(gateway, &name, &mut changes);
        let entry =
            McpEntry::from(creel_config::merged(&gateway.settings.written()?["mcp"]["servers"][&name], &changes));
        // One that is broken already can still be switched off.
        let saved = match &entry.server {
            Err(problem) if earlier.entry.server.is_ok() => Err(not_saved(&name, problem)),
            _ => check_keys_last(gateway, &name, &entry)
                .and_then(|()| save(gateway, |root| root.at(&["mcp", "servers", &name]).merge(&changes))),
        };
        [&earlier.entry, &entry].into_iter().for_each(|entry| forget_keys(gateway, entry));
        saved
    };
    gateway.blocking(work).await?;
    list(gateway, Empty {}).await
}

pub async fn remove(gateway: Arc<Gateway>, params: McpNameParams) -> Result<McpServers> {
    let server = known(&gateway, &params.name)?;
    let work = move |gateway: &Gateway| {
        save(gateway, |root| root.remove(&["mcp", "servers", &server.name]))
            .map(|_| forget_keys(gateway, &server.entry))
    };
    gateway.blocking(work).await?;
    list(gateway, Empty {}).await
}

pub async fn probe(gateway: Arc<Gateway>, params: McpProbeParams) -> Result<McpServers> {
    let mut servers = match &params.name {
        Some(name) if !known(&gateway, name)?.entry.enabled => {
            return Err(ApiError::invalid(format!(
                "{name} is switched off. `creel mcp enable {name}` switches it on."
            )));
        }
        Some(name) => vec![known(&gateway, name)?],
        None => gateway.mcp_servers(),
    };
    if params.restart == Some(true) {
        servers = servers.iter().map(|server| Server::new(&server.name, &server.entry)).collect();
        servers.iter().for_each(|server| gateway.mcp.adopt(server.clone()));
    }
    join_all(servers.iter().map(|server| server.probe(&gateway))).await;
    list(gateway, Empty {}).await
}
