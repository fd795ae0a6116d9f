//! Keeps the engine in step with a session, so that it hears of each message once. Messages are told
//! apart by their entries' ids, never by their text.

use std::sync::Arc;
use std::time::Duration;

use creel_context::Turn;
use creel_session::Node;
use serde_json::{Value, json};
use tokio::sync::{Mutex, OwnedMutexGuard, mpsc};

use super::{AFTER_A_TURN, FOR_COMPACTION, PluginEngine};
use crate::transcript::{View, between, message_of};

/// An import of a long history gets this much longer for each event.
const TO_IMPORT_ONE: Duration = Duration::from_millis(10);
const SMALLEST_CONTEXT_READ: u64 = 1_000_000;

pub(crate) struct Session {
    id: String,
    is_bootstrapped: bool,
    /// The last message that the engine has had, by bootstrap or after a turn.
    told: Option<String>,
    view: View,
}

struct Untold {
    /// As the engine gets them.
    messages: Vec<Value>,
    /// How many of them it has had before.
    known: usize,
    first: (String, Node),
    last: (String, Node),
}

impl PluginEngine {
    pub(super) async fn session(&self) -> Option<OwnedMutexGuard<Session>> {
        let id = self.read(|_, row| Ok(row.session_id)).await?;
        let new = || {
            let view = View::of(&self.instance.state_dir, &self.place.key, &id);
            Arc::new(Mutex::new(Session { id: id.clone(), is_bootstrapped: false, told: None, view }))
        };
        let session = self.instance.sessions.lock().entry(id.clone()).or_insert_with(new).clone();
        Some(session.lock_owned().await)
    }

    /// Brought up to `fence`. An engine that has the reader is given the key instead.
    pub(super) async fn session_file(&self, session: &mut Session, fence: Option<String>) -> Option<Value> {
        if self.instance.commits_turns() {
            return Some(self.place.key.as_str().into());
        }
        let (mut view, cwd) = (session.view.clone(), self.place.workspace.clone());
        session.view =
            self.read(move |reader, row| view.catch_up(reader, &row, &cwd, fence.as_deref()).map(|()| view)).await?;
        Some(json!(session.view.path))
    }

    /// Brings the engine up to `fence`: it is bootstrapped if it has not met the session or the history has changed
    /// under it, and told of notices and of turns that were stopped or failed. Returns the session's id.
    pub(super) async fn meet(&self, turn: &Turn<'_>, fence: Option<String>) -> Option<String> {
        let mut session = self.session().await?;
        if session.is_bootstrapped && turn.run_id.is_empty() {
            return Some(session.id.clone());
        }
        let (told, before) = (session.told.clone(), fence.clone());
        let read = move |reader: creel_store::Reader, row: creel_store::Row| {
            let last = reader.last_message_before(row.transcript, before.as_deref())?;
            let is_on_branch = told.as_deref().map(|id| reader.node_of(row.transcript, id)).transpose()?;
            Ok((
                reader.id_at(row.transcript, last)?,
                is_on_branch.is_none_or(|node| node.is_some()),
                row.outline.events,
            ))
        };
        let (last, is_on_branch, events) = self.read(read).await?;
        let (id, has_missed) = (session.id.clone(), last != session.told);
        // `commitTurn` is for whole turns, so the rest is better read.
        let reads_it = has_missed && self.instance.commits_turns() && self.instance.has("bootstrap");
        if session.is_bootstrapped && is_on_branch && !reads_it {
            if has_missed {
                self.tell(session, &Turn { is_heartbeat: false, ..*turn }, fence).await;
            }
            return Some(id);
        }
        if self.instance.has("bootstrap") {
            let file = self.session_file(&mut session, fence.clone()).await?;
            let mut call = self.call_of(
                "bootstrap",
                self.params(&session.id, turn, json!({"sessionFile": file})),
                1,
                fence.clone(),
            );
            call.limit += events * TO_IMPORT_ONE;
            self.call(call).await?;
        }
        (session.is_bootstrapped, session.told) = (true, last);
        drop(session);
        self.maintain(turn, fence).await.map(|()| id)
    }

    async fn upkeep(&self, turn: &Turn<'_>, fence: Option<String>) -> Option<Value> {
        let mut session = self.session().await?;
        let file = self.session_file(&mut session, fence).await?;
        Some(self.params(&session.id, turn, json!({"sessionFile": file})))
    }

    pub(super) async fn maintain(&self, turn: &Turn<'_>, fence: Option<String>) -> Option<()> {
        if self.instance.has("maintain") {
            self.call(self.call_of("maintain", self.upkeep(turn, fence.clone()).await?, 1, fence)).await?;
        }
        Some(())
    }

    /// Returns whether the engine asked for a built-in compaction.
    async fn call_after_turn(&self, method: &str, params: Value, fence: Option<String>) -> Option<bool> {
        let (mut call, (delegate, mut wishes)) =
            (self.call_of(method, params, AFTER_A_TURN, fence), mpsc::unbounded_channel());
        call.scope.delegate = Some(delegate);
        let (mut call, mut is_wanted) = (std::pin::pin!(self.call(call)), false);
        loop {
            tokio::select! {
                result = &mut call => return result.map(|_| is_wanted),
                Some((_, answer)) = wishes.recv() => {
                    is_wanted = true;
                    _ = answer.send(json!({"ok": true, "compacted": false, "reason": "It will be done when this call has returned."}));
                }
            }
        }
    }

    async fn untold(&self, told: Option<String>, fence: Option<String>, with_context: Option<u64>) -> Option<Untold> {
        let read = move |reader: creel_store::Reader, row: creel_store::Row| {
            let nodes = between(reader, row.transcript, told.as_deref(), fence.as_deref())?;
            let events = nodes.iter().zip(reader.events(row.transcript, &nodes)?);
            let fresh: Vec<_> =
                events.filter_map(|(node, event)| Some(((event.id_at(node.seq), *node), message_of(event)?))).collect();
            let Some(((first, _), (last, _))) = fresh.first().zip(fresh.last()) else { return Ok(None) };
            let (first, last, mut messages) = (first.clone(), last.clone(), Vec::new());
            if let Some(tokens) = with_context {
                let context = reader.context(row.transcript, tokens)?;
                let is_known = |(id, _): &(String, _)| fresh.iter().all(|((own, _), _)| own != id);
                let known = context.events.into_iter().take_while(is_known).map(|(_, event)| event);
                messages.extend(context.checkpoint.into_iter().chain(known).filter_map(message_of));
            }
            let known = messages.len();
            messages.extend(fresh.into_iter().map(|(_, message)| message));
            Ok(Some(Untold { messages, known, first, last }))
        };
        self.read(read).await?
    }

    /// Returns whether the engine asked for a built-in compaction.
    async fn tell(
        &self,
        mut session: OwnedMutexGuard<Session>,
        turn: &Turn<'_>,
        fence: Option<String>,
    ) -> Option<bool> {
        let methods = ["commitTurn", "afterTurn", "ingestBatch", "ingest"];
        let takes =
            |method: &&str| self.instance.has(method) && (*method != "commitTurn" || self.instance.commits_turns());
        let method = methods.into_iter().find(takes)?;
        let with_context = (method == "afterTurn").then_some(SMALLEST_CONTEXT_READ.max(2 * turn.budget.window));
        let Untold { messages, known, first, last } =
            self.untold(session.told.clone(), fence.clone(), with_context).await?;
        let mut params = self.params(&session.id, turn, json!({"isHeartbeat": turn.is_heartbeat}));
        match method {
            "commitTurn" => {
                let place = |(id, node): &(String, Node), position: usize| {
                    let mut place = params["sessionTarget"].clone();
                    (place["generation"], place["entryId"]) = (json!(session.id), json!(id));
                    (place["rawSeq"], place["activeMessagePosition"]) = (json!(node.seq), json!(position));
                    place["effectiveParentId"] = Value::Null;
                    place
                };
                let start = first.1.seq as usize;
                let (mut admission, terminal) = (place(&first, start), place(&last, start + messages.len() - 1));
                let turn_id = json!(format!("{}:{}:{}", session.id, first.0, last.0));
                (admission["logicalTurnId"], admission["role"]) = (turn_id.clone(), json!("user"));
                admission["effectiveParentId"] = json!(session.told);
                (params["advancementKey"], params["admission"], params["terminal"]) = (turn_id, admission, terminal);
            }
            "afterTurn" => {
                params["sessionFile"] = self.session_file(&mut session, fence.clone()).await?;
                (params["prePromptMessageCount"], params["tokenBudget"]) = (json!(known), json!(turn.budget.window));
            }
            _ => {
                params = json!({"sessionId": session.id, "sessionKey": self.place.key.as_str(), "isHeartbeat": turn.is_heartbeat})
            }
        }
        // Set first, so that a call which is stopped half way is not made twice.
        session.told = Some(last.0);
        drop(session);

        let mut is_wanted = false;
        if method == "ingest" {
            for message in messages {
                params["message"] = message;
                is_wanted |= self.call_after_turn(method, params.clone(), fence.clone()).await?;
            }
        } else {
            params["messages"] = messages.into();
            is_wanted = self.call_after_turn(method, params, fence).await?;
        }
        Some(is_wanted)
    }

    /// Returns whether the engine asked for a built-in compaction.
    pub(super) async fn finish_turn(&self, turn: &Turn<'_>) -> Option<bool> {
        // A compaction during the turn may have started a new session.
        let prompt_id = self.prompt_id.lock().take();
        let mut session = self.session().await?;
        if !session.is_bootstrapped {
            drop(session);
            self.meet(turn, prompt_id).await?;
            session = self.session().await?;
        }
        let mut is_wanted = self.tell(session, turn, None).await?;
        if self.instance.has("maintain") {
            let mut params = self.upkeep(turn, None).await?;
            params["runtimeContext"]["allowDeferredCompactionExecution"] = true.into();
            if self.instance.info["turnMaintenanceMode"] == "background" && self.instance.is_served {
                let engine = Self::new(self.plugin.clone(), self.instance.clone(), self.place.clone());
                tokio::spawn(
                    async move { engine.call(engine.call_of("maintain", params, FOR_COMPACTION, None)).await },
                );
            } else {
                is_wanted |= self.call_after_turn("maintain", params, None).await?;
            }
        }
        Some(is_wanted)
    }
}
