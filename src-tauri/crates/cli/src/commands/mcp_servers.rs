//! The MCP servers whose tools the agent may use.

use creel_gateway::protocol::*;
use creel_gateway::{ApiError, Connection, methods};
use serde_json::{Value, json};

use super::{Result, absolute};
use crate::args::{McpAction, McpLimits, NewMcpServer};
use crate::output::{Output, counted, table};

const NONE: &str = "There are no MCP servers. `creel mcp add` adds one.";

pub async fn run(door: &Connection, action: McpAction, output: Output) -> Result {
    let configure = async |name: String, changes: Value| {
        only(door.call::<methods::McpConfigure>(McpConfigureParams { name: name.clone(), changes }).await?, Some(&name))
    };
    let add = async |params: McpAddParams| {
        let name = params.name.trim().to_owned();
        only(door.call::<methods::McpAdd>(params).await?, Some(&name))
    };
    let restart = Some(matches!(action, McpAction::Reload { .. }));
    let shown = match action {
        McpAction::List => {
            output.result(&door.call::<methods::McpList>(Empty {}).await?, listed);
            return Ok(());
        }
        McpAction::Remove { name } => {
            let left = door.call::<methods::McpRemove>(McpNameParams { name: name.clone() }).await?;
            output.result(&left, |_| format!("Removed {name}."));
            return Ok(());
        }
        McpAction::Probe { name } | McpAction::Reload { name } => {
            let probed = door.call::<methods::McpProbe>(McpProbeParams { name: name.clone(), restart }).await?;
            let probed = only(probed, name.as_deref())?;
            output.result(&probed, described);
            return output.fail_if(probed.servers.iter().any(|server| server.state == McpState::Failed));
        }
        McpAction::Show { name } => only(door.call::<methods::McpList>(Empty {}).await?, name.as_deref())?,
        McpAction::Add(new) => add(addition(*new, door.remote_host().is_none())?).await?,
        McpAction::Set { name, server } => {
            let server = creel_config::parse_json5(&server)
                .ok_or_else(|| ApiError::invalid(r#"Give the server as a JSON object, such as {"command": "npx"}."#))?;
            add(McpAddParams { name, server, replace: Some(true), probe: Some(false) }).await?
        }
        McpAction::Enable { name } => configure(name, json!({"enabled": null})).await?,
        McpAction::Disable { name } => configure(name, json!({"enabled": false})).await?,
        McpAction::Configure { name, enable, disable, clear, limits } => {
            let mut changes = written(limits);
            if enable || disable {
                changes["enabled"] = enable.into();
            }
            if clear {
                changes["toolFilter"] = Value::Null;
            }
            configure(name, changes).await?
        }
    };
    output.result(&shown, described);
    Ok(())
}

fn only(mut all: McpServers, name: Option<&str>) -> Result<McpServers> {
    let Some(name) = name else { return Ok(all) };
    all.servers.retain(|server| server.name == name);
    let unknown = || ApiError::invalid(format!("There is no MCP server {name}. `creel mcp list` lists them."));
    Some(all).filter(|found| !found.servers.is_empty()).ok_or_else(unknown)
}

/// An object of those that are given.
fn given<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().filter(|(_, value)| ![Value::Null, json!([]), json!({})].contains(value)).collect()
}

fn written(McpLimits { include, exclude, timeout, connect_timeout }: McpLimits) -> Value {
    let names = |names: Option<Vec<String>>| names.iter().flatten().map(|name| name.trim()).collect();
    let millis = |seconds: Option<u32>| seconds.map(|seconds| u64::from(seconds) * 1000).into();
    given([
        ("toolFilter", given([("include", names(include)), ("exclude", names(exclude))])),
        ("requestTimeoutMs", millis(timeout)),
        ("connectionTimeoutMs", millis(connect_timeout)),
    ])
}

fn addition(new: NewMcpServer, is_here: bool) -> Result<McpAddParams> {
    // What was typed could be a key, so it is not repeated.
    let pairs = |flag: &str, typed: &[String]| -> Result<Value> {
        let pairs =
            typed.iter().map(|pair| pair.split_once(['=', ':']).map(|(name, value)| (name.trim(), value.trim())));
        pairs.collect::<Option<_>>().ok_or_else(|| ApiError::invalid(format!("Give each {flag} as NAME=VALUE.")))
    };
    // The gateway has another working folder, so paths would otherwise lead elsewhere.
    let is_relative = |word: &String| ["./", "../", ".\\", "..\\"].iter().any(|start| word.starts_with(start));
    let uses_this_folder = is_here
        && new.command.iter().chain(&new.args).any(|word| {
            is_relative(word) || (std::path::Path::new(word).is_relative() && std::path::Path::new(word).exists())
        });
    let cwd = new.cwd.or_else(|| uses_this_folder.then(|| ".".into()));
    let mut server = given([
        ("command", new.command.into()),
        ("args", new.args.into()),
        ("cwd", if is_here { cwd.map(absolute) } else { cwd }.into()),
        ("env", pairs("--env", &new.env)?),
        ("transport", new.transport.or_else(|| new.url.is_some().then(|| "streamable-http".into())).into()),
        ("url", new.url.into()),
        ("headers", pairs("--header", &new.headers)?),
    ]);
    written(new.limits).as_object().into_iter().flatten().for_each(|(name, value)| server[name] = value.clone());
    Ok(McpAddParams { name: new.name, server, replace: None, probe: Some(!new.no_probe) })
}

fn state(server: &McpServerInfo) -> String {
    match server.state {
        McpState::Off => "off".into(),
        McpState::Idle => "starts when needed".into(),
        McpState::Starting => "starting".into(),
        McpState::Ready => format!("ready, {}", counted(server.tools.len(), "tool")),
        McpState::Failed => "failed".into(),
    }
}

fn remarks(server: &McpServerInfo) -> impl Iterator<Item = &String> {
    server.error.iter().chain(&server.warning)
}

fn listed(McpServers { servers }: &McpServers) -> String {
    let line = |server: &McpServerInfo| [server.name.clone(), state(server), server.target.clone().unwrap_or_default()];
    let lines: Vec<_> =
        [["NAME", "STATE", "SERVER"].map(String::from)].into_iter().chain(servers.iter().map(line)).collect();
    let remarks =
        servers.iter().flat_map(|server| remarks(server).map(|remark| format!("\n{}: {remark}", server.name)));
    if servers.is_empty() { NONE.into() } else { table(&lines) + &remarks.collect::<String>() }
}

fn described(McpServers { servers }: &McpServers) -> String {
    let describe = |server: &McpServerInfo| {
        let tools: Vec<_> =
            server.tools.iter().map(|tool| [format!("  {}", tool.name), tool.description.clone()]).collect();
        let lines: String = server.target.iter().chain(remarks(server)).map(|line| format!("  {line}\n")).collect();
        format!("{}: {}\n{lines}{}", server.name, state(server), table(&tools))
    };
    if servers.is_empty() { NONE.into() } else { servers.iter().map(describe).collect::<Vec<_>>().join("\n") }
}
