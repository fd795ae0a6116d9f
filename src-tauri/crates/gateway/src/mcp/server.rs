//! The life of one server, for as long as its settings stay the same.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use creel_config::{McpEntry, McpServer};
use creel_models::ToolSpec;
use rmcp::model::{CallToolRequestParams, ErrorCode};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Map, Value};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::content::blocks;
use super::link::{Link, explain};
use super::secrets::Hidden;
use crate::gateway::Gateway;
use crate::protocol::{Empty, GatewayEvent, McpState};

/// After a failure, turns leave a server alone for this long. A call of one of its tools does not.
const REST_MS: i64 = 30_000;
const BETWEEN_LISTINGS: Duration = Duration::from_millis(250);

#[derive(PartialEq)]
pub(crate) struct Tool {
    /// Under the server's own name for it.
    pub spec: ToolSpec,
    pub schema: Value,
}

struct Session {
    peer: Peer<RoleClient>,
    hidden: Hidden,
    /// Takes the reason why the connection is of no more use.
    broken: mpsc::Sender<String>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    Starting,
    Ready(Arc<Session>),
    Failed {
        at: i64,
    },
}

#[derive(Default)]
struct State {
    phase: Phase,
    first_start: Option<Instant>,
    has_failed: bool,
    error: Option<String>,
    /// Kept through a crash, so that the request's start stays as providers have cached it.
    tools: Vec<Arc<Tool>>,
}

pub(crate) struct Server {
    pub name: String,
    pub entry: McpEntry,
    state: watch::Sender<State>,
    retired: CancellationToken,
}

impl Server {
    pub fn new(name: &str, entry: &McpEntry) -> Arc<Self> {
        let (state, retired) = Default::default();
        Arc::new(Self { name: name.into(), entry: entry.clone(), state, retired })
    }

    fn config(&self) -> Option<&McpServer> {
        self.entry.server.as_ref().ok().filter(|_| self.entry.enabled)
    }

    pub(super) fn allows(&self, tool: &str) -> bool {
        self.config().is_some_and(|config| config.tool_filter.admits(tool))
    }

    pub(super) fn tools(&self) -> Vec<Arc<Tool>> {
        self.state.borrow().tools.clone()
    }

    pub fn condition(&self) -> (McpState, Option<String>) {
        let state = self.state.borrow();
        let shown = match (&self.entry.server, &state.phase) {
            _ if !self.entry.enabled => McpState::Off,
            (Err(problem), _) => return (McpState::Failed, Some(problem.clone())),
            (_, Phase::Idle) => McpState::Idle,
            (_, Phase::Starting) => McpState::Starting,
            (_, Phase::Ready(_)) => McpState::Ready,
            (_, Phase::Failed { .. }) => McpState::Failed,
        };
        (shown, state.error.clone())
    }

    pub fn retire(&self) {
        self.retired.cancel();
    }

    fn change(&self, gateway: &Gateway, change: impl FnOnce(&mut State) -> bool) -> bool {
        let changed = self.state.send_if_modified(change);
        if changed {
            gateway.emit(GatewayEvent::McpChanged(Empty {}));
        }
        changed
    }

    fn start(self: &Arc<Self>, gateway: &Arc<Gateway>, rest_ms: i64) {
        let Some(config) = self.config().cloned() else { return };
        let begin = |state: &mut State| {
            match state.phase {
                Phase::Idle => {}
                Phase::Failed { at } if !(0..rest_ms).contains(&(gateway.clock.now() - at)) => {}
                _ => return false,
            }
            state.phase = Phase::Starting;
            state.first_start.get_or_insert_with(Instant::now);
            true
        };
        if self.change(gateway, begin) {
            gateway.tasks.spawn(self.clone().run(gateway.clone(), config));
        }
    }

    async fn settled(&self) {
        _ = self.state.subscribe().wait_for(|state| !matches!(state.phase, Phase::Starting)).await;
    }

    /// Starts it if that is due. Only the beginning of its first start is waited for.
    pub(super) async fn wake(self: &Arc<Self>, gateway: &Arc<Gateway>, patience: Duration) {
        self.start(gateway, REST_MS);
        let since = Some(self.state.borrow()).filter(|state| !state.has_failed).and_then(|state| state.first_start);
        if let Some(since) = since {
            _ = timeout_at(since + patience, self.settled()).await;
        }
    }

    /// Returns once it is ready or has failed.
    pub async fn probe(self: &Arc<Self>, gateway: &Arc<Gateway>) {
        self.start(gateway, 0);
        self.settled().await;
    }

    async fn run(self: Arc<Self>, gateway: Arc<Gateway>, config: McpServer) {
        let mut link = Link::default();
        let failure = tokio::select! {
            biased;
            () = self.retired.cancelled() => None,
            () = gateway.closing.cancelled() => None,
            Err(cause) = self.serve(&gateway, &config, &mut link) => Some(cause),
        };
        let last_words = link.close().await;
        failure.iter().for_each(|cause| tracing::warn!("The MCP server {} failed. {cause}", self.name));
        let error = failure.map_or_else(|| "It was stopped or reconfigured.".into(), |cause| cause + &last_words);
        self.change(&gateway, |state| {
            (state.phase, state.error) = (Phase::Failed { at: gateway.clock.now() }, Some(error));
            state.has_failed = true;
            true
        });
    }

    async fn serve(&self, gateway: &Arc<Gateway>, config: &McpServer, link: &mut Link) -> Result<Infallible, String> {
        let opened = async {
            let peer = link.open(gateway, config).await?;
            list(&peer, config, &link.hidden).await.map(|tools| (peer, tools))
        };
        let (peer, tools) = timeout(config.connection_timeout(), opened).await.map_err(|_| {
            format!(
                "It did not start within {:?}. If it needs longer, raise `connectionTimeoutMs`.",
                config.connection_timeout()
            )
        })??;
        let ((broken, mut breaks), changed) = (mpsc::channel(1), link.tools_changed.clone());
        let session = Arc::new(Session { peer, hidden: link.hidden.clone(), broken });
        self.change(gateway, |state| {
            (state.phase, state.error, state.tools) = (Phase::Ready(session.clone()), None, tools);
            true
        });
        tokio::select! {
            cause = link.lost() => Err(cause),
            Some(cause) = breaks.recv() => Err(cause),
            never = self.follow_tools(gateway, config, &session, &changed) => Ok(never),
        }
    }

    async fn follow_tools(
        &self,
        gateway: &Gateway,
        config: &McpServer,
        session: &Session,
        changed: &Notify,
    ) -> Infallible {
        loop {
            changed.notified().await;
            if let Ok(Ok(tools)) = timeout(config.request_timeout(), list(&session.peer, config, &session.hidden)).await
            {
                self.change(gateway, |state| std::mem::replace(&mut state.tools, tools) != state.tools);
            }
            tokio::time::sleep(BETWEEN_LISTINGS).await;
        }
    }

    fn session(&self) -> Option<Arc<Session>> {
        if let Phase::Ready(session) = &self.state.borrow().phase { Some(session.clone()) } else { None }
    }

    fn failure(&self) -> String {
        format!("The MCP server {} failed. {}", self.name, self.condition().1.unwrap_or_default())
    }

    /// A call that fails is never repeated, since it may have had its effect.
    pub(super) async fn call(
        self: &Arc<Self>,
        gateway: &Arc<Gateway>,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<Vec<Value>, String> {
        self.probe(gateway).await;
        let (session, config) = self.session().zip(self.config()).ok_or_else(|| self.failure())?;
        let (params, limit) =
            (CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments), config.request_timeout());
        let answer = timeout(limit, session.peer.call_tool(params)).await;
        let is_current = |state: &State| matches!(&state.phase, Phase::Ready(now) if Arc::ptr_eq(now, &session));
        let late =
            answer.is_err().then(|| format!("{tool} gave no answer within {limit:?}, which `requestTimeoutMs` sets."));
        self.change(gateway, |state| is_current(state) && std::mem::replace(&mut state.error, late.clone()) != late);
        match answer.map_err(|_| late.unwrap_or_default())? {
            Ok(result) => blocks(&serde_json::to_value(result).map_err(|error| error.to_string())?, &session.hidden),
            Err(error @ (ServiceError::TransportSend(_) | ServiceError::TransportClosed)) => {
                _ = session.broken.try_send(explain(&error, &session.hidden));
                _ = self.state.subscribe().wait_for(|state| !is_current(state)).await;
                Err(self.failure())
            }
            Err(error) => Err(explain(&error, &session.hidden)),
        }
    }
}

async fn list(peer: &Peer<RoleClient>, config: &McpServer, hidden: &Hidden) -> Result<Vec<Arc<Tool>>, String> {
    let mut listed = match peer.list_all_tools().await {
        Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => Vec::new(),
        listed => listed.map_err(|error| explain(&error, hidden))?,
    };
    listed.retain(|tool| config.tool_filter.admits(&tool.name));
    listed.sort_by(|one, other| one.name.cmp(&other.name));
    listed.dedup_by(|one, other| one.name == other.name);
    let tool = |tool: rmcp::model::Tool| {
        let written = Value::Object((*tool.input_schema).clone());
        let schema = serde_json::from_str(&hidden.in_result(&written.to_string())).unwrap_or(written);
        let description = hidden.in_result(tool.description.as_deref().or(tool.title.as_deref()).unwrap_or_default());
        Arc::new(Tool { spec: ToolSpec::foreign(tool.name.into(), &description, &schema), schema })
    };
    Ok(listed.into_iter().map(tool).collect())
}
