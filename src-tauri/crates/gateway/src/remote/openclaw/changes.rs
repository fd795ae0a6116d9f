//! The calls that change one of OpenClaw's chats.

use creel_session::new_id;
use serde_json::{Value, json};

use super::{OpenClaw, completed, items};
use crate::error::{ApiError, Result};
use crate::protocol::*;

impl OpenClaw {
    async fn existing(&self, key: &str) -> Result<SessionRow> {
        let unknown =
            || ApiError::invalid(format!("There is no chat with the key {key}. `creel sessions` lists the keys."));
        self.describe(KeyParams { key: key.into() }).await?.session.ok_or_else(unknown)
    }

    pub(super) async fn send(&self, params: SendParams) -> Result<RunStarted> {
        let (key, run_id) = (self.key(&params.session_key)?.to_string(), params.idempotency_key.unwrap_or_else(new_id));
        let picture = |Attachment { mime_type, content, .. }: &Attachment| {
            let base64 = content.rsplit(',').next();
            json!({"type": "image", "mimeType": mime_type, "content": base64})
        };
        let pictures: Vec<_> = params.attachments.iter().flatten().map(picture).collect();
        let message = json!({
            "sessionKey": key, "sessionId": params.session_id, "message": params.message, "idempotencyKey": run_id,
            "thinking": params.thinking, "queueMode": params.queue_mode,
            "attachments": (!pictures.is_empty()).then_some(pictures),
        });
        // Noted first, because the run can end before its answer is read.
        self.runs.lock().sent(&run_id, key, params.message);
        let started = self.ask("chat.send", message).await.and_then(|answer| self.read::<RunStarted>(answer));
        if !started.as_ref().is_ok_and(|started| started.status != RunStatus::Ok) {
            self.runs.lock().ended(&run_id);
        }
        started
    }

    pub(super) async fn abort(&self, params: AbortParams) -> Result<Aborted> {
        self.read(self.ask("chat.abort", json!({"sessionKey": params.session_key, "runId": params.run_id})).await?)
    }

    pub(super) async fn compact(&self, params: CompactParams) -> Result<Compacted> {
        // There, `maxLines` would destroy the rest.
        let keeps_some = params.keep_recent == Some(true) || params.max_lines.is_some();
        if params.instructions.is_some_and(|words| !words.trim().is_empty()) || keeps_some {
            self.host.require("sessions.compact#options")?;
        }
        let mut answer = self.ask("sessions.compact", json!({"key": params.key})).await?;
        let reason = answer["reason"].as_str().unwrap_or("it gave no reason");
        if answer["ok"] == false {
            return Err(ApiError::unavailable(format!("OpenClaw did not compact the chat: {reason}")));
        }
        // An engine that compacts by itself may report no figures.
        let is_whole = serde_json::from_value::<CompactionResult>(answer["result"].clone()).is_ok();
        if !is_whole {
            answer["result"] = Value::Null;
        }
        self.read(answer)
    }

    pub(super) async fn create(&self, params: CreateParams) -> Result<Created> {
        let CreateParams { key, agent_id, label, model, parent_session_key, fork, message } = params;
        let asked = json!({
            "key": key, "agentId": agent_id, "label": label, "model": model,
            "parentSessionKey": parent_session_key, "fork": fork, "message": message,
        });
        self.read(self.ask("sessions.create", asked).await?)
    }

    pub(super) async fn patch(&self, mut params: PatchParams) -> Result<Patched> {
        let mut session = self.existing(&params.key).await?;
        if params.expected_session_id.take().is_some_and(|expected| expected != session.session_id) {
            let message = format!("{} has moved on to another session. Look at it again.", session.key);
            return Err(ApiError::invalid(message));
        }
        let (mut patch, mut entry) = (json!(params), json!({}));
        // The window marks each chat that it opens as read, and to OpenClaw any patch is activity.
        if patch != json!({"key": params.key, "unread": session.unread}) {
            for (name, value) in patch.as_object_mut().into_iter().flatten() {
                if *value == "" || (*value == "default" && name != "label" && name != "key") {
                    *value = Value::Null;
                }
            }
            if self.is_recent() {
                patch["expectedSessionId"] = session.session_id.into();
            }
            entry = self.ask_exactly("sessions.patch", patch).await?["entry"].take();
            session = self.existing(&session.key).await?;
        }
        let SessionRow { key, model_provider, model, context_tokens, .. } = session.clone();
        Ok(Patched {
            ok: true,
            key,
            entry,
            session,
            resolved: SessionDefaults { model_provider, model, context_tokens },
        })
    }

    pub(super) async fn reset(&self, params: ResetParams) -> Result<Created> {
        let answer = self.ask("sessions.reset", json!({"key": params.key, "reason": params.reason})).await?;
        self.read(completed(&answer, json!({"sessionId": answer["entry"]["sessionId"]})))
    }

    pub(super) async fn delete(&self, params: DeleteParams) -> Result<Deleted> {
        let answer = match params.dry_run {
            Some(true) => json!({"key": self.existing(&params.key).await?.key}),
            _ => self.ask("sessions.delete", json!({"key": params.key})).await?,
        };
        self.read(completed(&answer, json!({"ok": true, "deleted": false, "archived": [], "children": []})))
    }

    pub(super) async fn branches(&self, params: SessionKeyParams) -> Result<Branches> {
        let list = self.ask("sessions.branches.list", json!({"sessionKey": params.session_key})).await?;
        let branch = |branch: &Value| completed(branch, json!({"headline": "", "updatedAt": ""}));
        self.read(json!({"branches": items(&list["branches"]).iter().map(branch).collect::<Value>()}))
    }

    /// Notes the branch that is left, which is the way back.
    async fn leave_branch(&self, method: &str, params: Value, summarize: Option<bool>) -> Result<Rewound> {
        if summarize == Some(true) {
            self.host.require("sessions.rewind#summarize")?;
        }
        let branches = self.branches(self.read(params.clone())?).await?.branches;
        let left = branches.into_iter().find(|branch| branch.active).map(|branch| branch.leaf_entry_id);
        self.read(completed(&self.ask(method, params).await?, json!({"previousLeafEntryId": left})))
    }

    pub(super) async fn rewind(&self, params: RewindParams) -> Result<Rewound> {
        let asked = json!({"sessionKey": params.session_key, "entryId": params.entry_id});
        self.leave_branch("sessions.rewind", asked, params.summarize).await
    }

    pub(super) async fn switch_branch(&self, params: SwitchParams) -> Result<Rewound> {
        let asked = json!({"sessionKey": params.session_key, "leafEntryId": params.leaf_entry_id});
        self.leave_branch("sessions.branches.switch", asked, params.summarize).await
    }

    pub(super) async fn fork(&self, params: ForkParams) -> Result<Forked> {
        self.read(
            self.ask("sessions.fork", json!({"sessionKey": params.session_key, "entryId": params.entry_id})).await?,
        )
    }
}
