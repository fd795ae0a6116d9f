//! One connection to a server: a child process, or a session at an address.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use creel_config::{ApiKey, McpServer, McpValue, expand};
use creel_models::{http_client, root_cause};
use creel_rpc::Group;
use creel_session::text::headline;
use parking_lot::Mutex;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation};
use rmcp::service::{ClientInitializeError, NotificationContext, RunningServiceCancellationToken};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::{ClientHandler, Peer, RoleClient, ServiceError, ServiceExt};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use url::Url;

use super::secrets::{Hidden, flagged, keys_in};
use crate::gateway::Gateway;

const KEPT_STDERR_BYTES: usize = 16 << 10;
const SHOWN_STDERR_CHARS: usize = 1000;
const SHOWN_CAUSE_CHARS: usize = 400;
/// How long a server has to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);
const CLOSED: &str = "It closed the connection.";

struct Listener(Arc<Notify>);

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("creel", env!("CARGO_PKG_VERSION")))
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }
}

struct Process {
    child: Child,
    stderr: Arc<Mutex<Vec<u8>>>,
    draining: JoinHandle<()>,
    _group: Group,
}

/// Dropping it ends the process, and all that it started.
#[derive(Default)]
pub(super) struct Link {
    pub hidden: Hidden,
    pub tools_changed: Arc<Notify>,
    process: Option<Process>,
    service: Option<(RunningServiceCancellationToken, JoinHandle<()>)>,
}

impl Link {
    pub async fn open(&mut self, gateway: &Arc<Gateway>, config: &McpServer) -> Result<Peer<RoleClient>, String> {
        let mut values = Vec::new();
        for (name, value) in if config.command.is_some() { &config.env } else { &config.headers } {
            let value = match value {
                McpValue::Text(text) => self.fill(name, text)?,
                McpValue::Key(key) => {
                    let key = gateway.reveal(key).await.map_err(|_| unreadable(name, key))?;
                    self.hidden.add([key.clone()].into_iter().chain(keys_in(name, &key)));
                    key
                }
            };
            self.hidden.add_value(&value);
            values.push((name.as_str(), value));
        }
        let listener = Listener(self.tools_changed.clone());
        let serving = match &config.command {
            Some(command) => listener.serve(self.spawn(command, config, &values)?).await,
            None => listener.serve(self.dial(config.url.as_deref().unwrap_or_default(), &values)?).await,
        };
        let service = serving.map_err(|error| match error {
            ClientInitializeError::ConnectionClosed(_) => CLOSED.into(),
            ClientInitializeError::TransportError { error, .. } => unreachable(&*error.error, &self.hidden),
            other => format!("It does not speak MCP as expected: {}.", brief(&other.to_string(), &self.hidden)),
        })?;
        let (peer, stop) = (service.peer().clone(), service.cancellation_token());
        self.service = Some((stop, tokio::spawn(async { _ = service.waiting().await })));
        Ok(peer)
    }

    /// Puts each variable in the place of its `${NAME}`, and notes the keys.
    fn fill(&mut self, name: &str, text: &str) -> Result<String, String> {
        let mut filled = text.to_owned();
        for variable in McpServer::variables_in(text) {
            let value = std::env::var(variable).map_err(|_| unset(variable))?;
            self.hidden.add(keys_in(variable, &value));
            filled = filled.replace(&format!("${{{variable}}}"), &value);
        }
        self.hidden.add(keys_in(name, &filled));
        Ok(filled)
    }

    fn spawn(
        &mut self,
        program: &str,
        config: &McpServer,
        env: &[(&str, String)],
    ) -> Result<(tokio::process::ChildStdout, tokio::process::ChildStdin), String> {
        let cwd = match &config.cwd {
            Some(cwd) => expand(&self.fill("", cwd)?),
            None => std::env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(std::env::temp_dir),
        };
        if !cwd.is_dir() {
            return Err(format!("Its working folder {} does not exist. Correct `cwd`.", cwd.display()));
        }
        let path = match env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")) {
            Some((_, own)) => own.into(),
            None => std::env::var_os("PATH").unwrap_or_default(),
        };
        // Windows would not find `npx.cmd` by itself.
        let found = which::which_in(expand(&self.fill("", program)?), Some(&path), &cwd).map_err(|_| {
            format!("The program {program} was not found. Install it, or give its full path as `command`.")
        })?;
        let mut command = Command::new(found);
        for (flag, arg) in flagged(&config.args) {
            command.arg(self.fill(flag, arg)?);
        }
        let inherited = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(McpServer::inherits));
        command.env_clear().envs(inherited).envs(env.iter().cloned()).current_dir(cwd);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, _group) =
            Group::spawn(&mut command).map_err(|error| format!("{program} could not be started: {error}."))?;
        let pipes = child.stdout.take().zip(child.stdin.take()).zip(child.stderr.take());
        let (pipes, mut errors) = pipes.ok_or("It has no pipes.")?;
        let stderr = Arc::new(Mutex::new(Vec::new()));
        let (kept, mut buffer) = (stderr.clone(), vec![0; KEPT_STDERR_BYTES]);
        let draining = tokio::spawn(async move {
            while let Ok(read @ 1..) = errors.read(&mut buffer).await {
                let mut kept = kept.lock();
                kept.extend(&buffer[..read]);
                let excess = kept.len().saturating_sub(KEPT_STDERR_BYTES);
                kept.drain(..excess);
            }
        });
        self.process = Some(Process { child, stderr, draining, _group });
        Ok(pipes)
    }

    fn dial(
        &mut self,
        address: &str,
        headers: &[(&str, String)],
    ) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
        let url =
            Url::parse(self.fill("", address)?.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("Its `url` must begin with http:// or https://.")?;
        let header = |(name, value): &(&str, String)| {
            let parsed = HeaderName::try_from(*name).ok().zip(HeaderValue::try_from(value.trim()).ok());
            parsed.ok_or_else(|| format!("Its header {name} has a character that headers cannot hold."))
        };
        let headers: HashMap<_, _> = headers.iter().map(header).collect::<Result<_, _>>()?;
        let client = http_client(&url).map_err(|error| unreachable(error, &self.hidden))?;
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers);
        Ok(StreamableHttpClientTransport::with_client(client.clone(), config))
    }

    /// Returns when the server has gone away, with the cause.
    pub async fn lost(&mut self) -> String {
        let closed = async { self.service.as_mut().map(|(_, running)| running)?.await.ok() };
        // What it has started may still hold its pipes open.
        let crashed = async { self.process.as_mut()?.child.wait().await.ok().filter(|status| !status.success()) };
        tokio::select! {
            _ = closed => self.service = None,
            Some(_) = crashed => {}
        }
        CLOSED.into()
    }

    /// Ends the session and the process. Returns what can be added to the cause of a failure.
    pub async fn close(self) -> String {
        if let Some((stop, running)) = self.service {
            stop.cancel();
            _ = timeout(GRACE, running).await;
        }
        let Some(mut process) = self.process else { return String::new() };
        _ = timeout(GRACE, async { tokio::join!(process.child.wait(), &mut process.draining) }).await;
        process.draining.abort();
        let status = process.child.try_wait().ok().flatten().filter(|status| !status.success());
        let ending = status.map(|status| format!(" It ended with {status}.")).unwrap_or_default();
        let said = self.hidden.in_error(String::from_utf8_lossy(&process.stderr.lock()).trim());
        let start = said.char_indices().nth_back(SHOWN_STDERR_CHARS).map_or(0, |(at, _)| at);
        if said.is_empty() { ending } else { format!("{ending} Its last output:\n{}", &said[start..]) }
    }
}

fn unset(variable: &str) -> String {
    format!("It needs the environment variable {variable}, which is not set. Set it and start Creel again.")
}

fn unreadable(name: &str, key: &ApiKey) -> String {
    match key {
        ApiKey::Variable(variable) => unset(variable),
        ApiKey::Keychain(_) => format!("Its {name} is not in the system keychain. Add the server again."),
        _ => format!("Its {name} must be text, or refer to an env or keychain source."),
    }
}

fn brief(cause: &str, hidden: &Hidden) -> String {
    headline(&hidden.in_error(cause), SHOWN_CAUSE_CHARS).trim_end_matches('.').into()
}

fn unreachable(error: &(dyn std::error::Error + 'static), hidden: &Hidden) -> String {
    let cause = match error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_)) => {
            return "It refused access. Check the token in its headers.".into();
        }
        Some(StreamableHttpError::Client(error)) => root_cause(error),
        None if error.is::<std::io::Error>() => return CLOSED.into(),
        _ => error.to_string(),
    };
    format!("It could not be reached: {}. Check that it is running, and its settings.", brief(&cause, hidden))
}

pub(super) fn explain(error: &ServiceError, hidden: &Hidden) -> String {
    match error {
        ServiceError::McpError(error) => hidden.in_error(&error.message),
        ServiceError::TransportSend(error) => unreachable(&*error.error, hidden),
        ServiceError::TransportClosed => CLOSED.into(),
        ServiceError::ResponseTooLarge { max_line_length } => {
            format!("Its answer was larger than {} MB.", max_line_length >> 20)
        }
        other => format!("Its answer could not be read: {}.", brief(&other.to_string(), hidden)),
    }
}
