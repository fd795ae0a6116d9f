//! What a thread may do, and which server its requests go to.

use std::path::Path;

use creel_config::{AppServer, CodexMode};
use serde_json::{Map, Value, json};

use super::Result;
use super::server::Server;

/// Off in every thread. The first two work where Creel neither sees nor asks, and the last never fails.
const UNWATCHED: [&str; 3] = ["goals", "multi_agent", "unbounded_connection_retries"];
/// Off where there is no shell: each reaches the owner's files, programs or accounts.
const REACHING: [&str; 11] = [
    "shell_tool",
    "unified_exec",
    "view_image",
    "apps",
    "plugins",
    "tool_suggest",
    "hooks",
    "memories",
    "image_generation",
    "browser_use",
    "computer_use",
];
const PROVIDER: &str = "creel";

/// A Responses server from Creel's settings.
#[derive(Clone)]
pub struct Route {
    pub base_url: String,
    pub key: Option<String>,
    pub headers: Vec<(String, String)>,
    /// It is OpenAI's, so Codex's own sign-in comes first.
    pub is_spare: bool,
}

pub(super) struct Terms<'a> {
    pub settings: &'a AppServer,
    pub route: Option<&'a Route>,
    pub model: &'a str,
    pub window: Option<u64>,
    pub folder: &'a Path,
    pub has_shell: bool,
}

impl Terms<'_> {
    /// Approval policy, reviewer and sandbox.
    pub fn policy(&self) -> [&str; 3] {
        let AppServer { mode, approval_policy, approvals_reviewer, sandbox, .. } = self.settings;
        let preset = match mode {
            _ if !self.has_shell => return ["untrusted", "user", "read-only"],
            None => ["untrusted", "user", "workspace-write"],
            Some(CodexMode::Guardian) => ["on-request", "auto_review", "workspace-write"],
            Some(CodexMode::Yolo) => ["never", "user", "danger-full-access"],
        };
        let written = [approval_policy, approvals_reviewer, sandbox];
        std::array::from_fn(|at| written[at].as_deref().unwrap_or(preset[at]))
    }

    /// What `thread/start` and `thread/resume` share.
    pub async fn params(&self, server: &Server) -> Result<Value> {
        let off = UNWATCHED.iter().chain(REACHING.iter().filter(|_| !self.has_shell));
        let mut config: Value = off.map(|feature| (format!("features.{feature}"), false)).collect();
        config["agents.enabled"] = false.into();
        config["tools.experimental_request_user_input.enabled"] = false.into();
        // The developer instructions already hold AGENTS.md.
        config["project_doc_max_bytes"] = 0.into();
        self.window.into_iter().for_each(|tokens| config["model_context_window"] = tokens.into());
        if !self.has_shell {
            let own = server.call("config/read", json!({"cwd": self.folder})).await?;
            let names = own["config"]["mcp_servers"].as_object().into_iter().flat_map(Map::keys);
            config["mcp_servers"] = names.map(|name| (name, json!({"enabled": false}))).collect();
            config["web_search"] = "disabled".into();
            config["orchestrator.skills.enabled"] = false.into();
            config["skills.include_instructions"] = false.into();
        }
        if let Some(Route { base_url, key, headers, .. }) = self.route {
            let bearer = key.iter().map(|key| ("Authorization".to_owned(), format!("Bearer {key}")));
            let headers: Value = bearer.chain(headers.iter().cloned()).collect();
            config[format!("model_providers.{PROVIDER}")] =
                json!({"name": PROVIDER, "base_url": base_url, "wire_api": "responses", "http_headers": headers});
        }
        let [approval, reviewer, sandbox] = self.policy();
        let mut params = json!({
            "model": self.model,
            "modelProvider": self.route.map(|_| PROVIDER),
            "cwd": self.folder,
            "approvalPolicy": approval,
            "approvalsReviewer": reviewer,
            "sandbox": sandbox,
            "config": config,
        });
        self.settings.service_tier.iter().for_each(|tier| params["serviceTier"] = tier.as_str().into());
        Ok(params)
    }
}
