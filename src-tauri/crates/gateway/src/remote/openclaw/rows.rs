//! OpenClaw's rows, agents, models and status, in our shapes.

use creel_session::SessionKey;
use serde_json::{Value, json};

use super::{OpenClaw, completed, items, text};
use crate::error::Result;
use crate::protocol::*;

/// Rows that `status` looks at for the notable chats.
const RECENT_ROWS: usize = 100;

/// `None` for the row that OpenClaw makes up for a key with no chat. It counts neither messages nor compactions.
fn read_row(theirs: &Value, key: &SessionKey, is_main: bool) -> Option<SessionRow> {
    theirs["sessionId"].as_str()?;
    let named = |field: &str| theirs[field].as_str().filter(|name| !name.trim().is_empty());
    // 2026.7 names a chat after the client that last wrote in it.
    let is_client = |name: &&str| theirs["origin"]["provider"] == "webchat" && theirs["origin"]["label"] == *name;
    let display_name = named("displayName").filter(|name| !is_client(name));
    let title = named("label").or(display_name).or(is_main.then_some("Main chat")).or(named("derivedTitle"));
    let absent = json!({
        "updatedAt": 0, "archived": false, "pinned": false, "unread": false, "hasActiveRun": false,
        "thinkingLevel": named("thinkingDefault").unwrap_or("off"), "verboseLevel": "off",
        "parentSessionKey": theirs["spawnedBy"], "totalTokens": 0, "totalTokensFresh": false,
        "contextTokens": 0, "compactionCount": 0, "messageCount": 0,
    });
    let ours = json!({
        "agentId": key.agent().as_str(), "kind": key.kind(), "title": title.unwrap_or(key.rest()),
        // OpenClaw leaves out a count that is stale, and a meter at zero would be a lie.
        "contextTokensKnown": theirs["totalTokens"].is_u64() && theirs["contextTokens"].is_u64(),
    });
    let row = serde_json::from_value(completed(&ours, completed(theirs, absent)));
    row.inspect_err(|error| tracing::warn!("the row of {key} is left out: {error}")).ok()
}

impl OpenClaw {
    pub(super) fn row(&self, theirs: &Value) -> Option<SessionRow> {
        let key = self.key(theirs["key"].as_str()?).ok()?;
        read_row(theirs, &key, key.rest() == self.main_key)
    }

    pub(super) async fn describe(&self, KeyParams { key, .. }: KeyParams) -> Result<Described> {
        let params = json!({"key": key, "includeDerivedTitles": true, "includeLastMessage": true});
        Ok(Described { session: self.row(&self.ask("sessions.describe", params).await?["session"]) })
    }

    pub(super) async fn agents(&self, params: Empty) -> Result<AgentList> {
        let mut list = completed(&self.ask("agents.list", params).await?, json!({"deleted": []}));
        let agent = |agent: &Value| {
            let (workspace, model) =
                (text(&agent["workspace"]), agent.get("model").filter(|model| model["primary"].is_string()));
            json!({"id": agent["id"], "name": agent["name"], "workspace": workspace, "model": model})
        };
        list["agents"] = items(&list["agents"]).iter().map(agent).collect();
        self.read(list)
    }

    pub(super) async fn health(&self, params: Empty) -> Result<Health> {
        let (health, list) = tokio::try_join!(self.ask("health", &params), self.agents(Empty {}))?;
        let sessions = json!({"agentId": list.default_id, "path": "", "count": 0});
        Ok(Health {
            ok: health["ok"] == true,
            ts: health["ts"].as_i64().unwrap_or(0),
            sessions: self.read(completed(&health["sessions"], sessions))?,
            default_agent_id: list.default_id,
            agents: list.agents,
        })
    }

    pub(super) async fn status(&self, params: Empty) -> Result<Status> {
        let newest = ListParams { limit: Some(RECENT_ROWS), ..Default::default() };
        let (status, list) = tokio::try_join!(self.ask("status", &params), self.list(newest))?;
        let recent = list.sessions.iter().take(10).map(|row| RecentSession {
            percent_used: row.percent_used(),
            remaining_tokens: row.context_tokens.saturating_sub(row.total_tokens),
            row: row.clone(),
        });
        let url = Some(self.host.url.clone());
        Ok(Status {
            runtime_version: self.host.version.clone(),
            state_dir: self.host.state_dir.clone().unwrap_or_default(),
            gateway: GatewayInfo { mode: "remote".into(), url, reachable: true, tls_fingerprint: None },
            sessions: SessionsStatus {
                count: list.total_count,
                by_agent: self.read(status["sessions"]["byAgent"].clone()).unwrap_or_default(),
                recent: recent.collect(),
                notable: NotableChats::among(&list.sessions),
                defaults: list.defaults,
            },
            store_bytes: 0,
            active_runs: list.sessions.iter().filter(|row| row.has_active_run).count(),
            following: None,
            last_import: None,
            problems: Vec::new(),
        })
    }

    pub(super) async fn models(&self, params: Empty) -> Result<ModelList> {
        let list = self.ask("models.list", params).await?;
        let model = |model: &Value| completed(model, json!({"name": model["id"], "contextWindow": 0}));
        self.read(json!({"models": items(&list["models"]).iter().map(model).collect::<Value>()}))
    }

    pub(super) async fn commands(&self, _: Empty) -> Result<CommandList> {
        let list = self.ask("commands.list", json!({"scope": "text"})).await?;
        let command = |command: &Value| {
            let arguments: Vec<_> =
                items(&command["args"]).iter().map(|arg| format!("[{}]", text(&arg["name"]))).collect();
            completed(command, json!({"arguments": arguments.join(" "), "description": ""}))
        };
        self.read(json!({"commands": items(&list["commands"]).iter().map(command).collect::<Value>()}))
    }

    pub(super) fn approval(&self, theirs: &Value) -> Result<Approval> {
        let mut approval = theirs.clone();
        approval["request"] = completed(&theirs["request"], json!({"cwd": "", "sessionKey": "", "runId": ""}));
        self.read(approval)
    }

    pub(super) async fn approvals(&self, params: Empty) -> Result<Vec<Approval>> {
        items(&self.ask("exec.approval.list", params).await?).iter().map(|theirs| self.approval(theirs)).collect()
    }

    pub(super) async fn resolve_approval(&self, params: ResolveParams) -> Result<Done> {
        self.read(self.ask("exec.approval.resolve", json!({"id": params.id, "decision": params.decision})).await?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(theirs: Value) -> Option<SessionRow> {
        read_row(&theirs, &SessionKey::parse("agent:work:cron:tides", &Default::default()).unwrap(), false)
    }

    #[test]
    fn a_row_with_a_stale_count_has_no_meter() {
        let row = read(json!({"key": "k", "sessionId": "s", "kind": "global", "contextTokens": 8000})).unwrap();
        assert_eq!((row.agent_id.as_str(), row.title.as_str()), ("work", "cron:tides"));
        assert!(row.kind == creel_session::Kind::Cron && !row.context_tokens_known);
    }

    #[test]
    fn a_key_with_no_chat_has_no_row() {
        assert!(read(json!({"key": "k", "updatedAt": null, "contextTokens": 8000})).is_none());
    }
}
