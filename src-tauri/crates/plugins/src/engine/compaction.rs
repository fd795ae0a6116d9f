//! A compaction by the engine, which may hand it back to the built-in summariser.

use creel_context::{Checkpoint, CompactRequest, Compacted, ContextEngine, Elsewhere, Reason, Turn, summarise};
use creel_models::ModelError;
use creel_session::{Message, tokens};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{FOR_COMPACTION, PluginEngine};

type Delegated = Result<Option<Checkpoint>, ModelError>;

/// As `compact` would answer.
fn report(delegated: &Delegated, request: &CompactRequest) -> Value {
    let checkpoint = match delegated {
        Ok(Some(checkpoint)) => checkpoint,
        Ok(None) => return json!({"ok": true, "compacted": false, "reason": "There is nothing to compact."}),
        Err(error) => return json!({"ok": false, "compacted": false, "reason": error.to_string()}),
    };
    let conversation = request.conversation;
    let kept = &conversation.messages[conversation.cut_at(checkpoint.first_kept_id.as_deref())..];
    let result = json!({
        "summary": checkpoint.summary,
        "firstKeptEntryId": checkpoint.first_kept_id,
        "tokensBefore": conversation.tokens(),
        "tokensAfter": tokens::estimate(&checkpoint.summary) + kept.iter().map(Message::tokens).sum::<u64>(),
    });
    json!({"ok": true, "compacted": true, "result": result})
}

impl PluginEngine {
    /// `None` when it is for the built-in summariser to do.
    pub(super) async fn compact_its_way(
        &self,
        request: CompactRequest<'_>,
        turn: &Turn<'_>,
    ) -> Option<Result<Compacted, ModelError>> {
        let (owns, reason) = (self.info().owns_compaction, request.reason);
        (self.is_usable() && (owns || matches!(reason, Reason::Manual | Reason::Overflow))).then_some(())?;
        let fence = self.prompt_id.lock().clone();
        let session_id = self.meet(turn, fence.clone()).await?;
        let file = self.session_file(&mut *self.session().await?, fence.clone()).await?;
        let more = json!({
            "sessionFile": file,
            "agentId": self.place.key.agent().as_str(),
            "tokenBudget": turn.budget.window,
            "force": matches!(reason, Reason::Manual | Reason::Overflow),
            "currentTokenCount": turn.measured,
            "compactionTarget": if reason == Reason::Manual { "threshold" } else { "budget" },
            "customInstructions": request.instructions,
        });
        let mut params = self.params(&session_id, turn, more);
        params["runtimeContext"]["trigger"] = reason.name().into();
        params["runtimeContext"]["manualCompaction"] = (reason == Reason::Manual).into();

        let (mut call, (delegate, mut wishes)) =
            (self.call_of("compact", params, FOR_COMPACTION, fence), mpsc::unbounded_channel());
        call.scope.delegate = Some(delegate);
        let mut delegated = None;
        let serve = async {
            while let Some((instructions, answer)) = wishes.recv().await {
                let made = summarise(CompactRequest { instructions: instructions.as_deref(), ..request }).await;
                _ = answer.send(report(delegated.insert(made), &request));
            }
            std::future::pending().await
        };
        let answer = tokio::select! {
            answer = self.call(call) => answer,
            never = serve => never,
        };

        let answer = answer.unwrap_or_default();
        let (result, text) = (&answer["result"], |value: &Value| value.as_str().map(str::to_owned));
        let successor = text(&result["sessionTarget"]["sessionId"]).or(text(&result["sessionId"]));
        let successor = successor.filter(|id| !id.is_empty() && *id != session_id);
        let is_kept = |id: &String| request.conversation.ids.contains(id);
        let given = text(&result["summary"]).zip(text(&result["firstKeptEntryId"]).filter(is_kept));
        let checkpoint = match (delegated, given) {
            (Some(Err(error)), _) => return Some(Err(error)),
            (Some(Ok(None)), _) if answer["compacted"] != true => return Some(Ok(Compacted::Nothing(None))),
            (Some(Ok(Some(checkpoint))), _) => checkpoint,
            _ if answer.is_null() => return None,
            // The request must shrink, and an engine that does not own compaction has no other way.
            _ if answer["compacted"] != true && reason == Reason::Overflow && !owns => return None,
            _ if answer["compacted"] != true => {
                let (id, why) = (&self.instance.id, answer["reason"].as_str().unwrap_or("it gave no reason"));
                let why = format!("The engine {id} did not compact: {why}");
                return Some(Ok(if answer["ok"] == true {
                    Compacted::Nothing(Some(why))
                } else {
                    Compacted::Failed(why)
                }));
            }
            (_, Some((summary, first_kept))) if !summary.trim().is_empty() => {
                Checkpoint::given(request.conversation, request.settings, summary, Some(first_kept))
            }
            _ => {
                let count = |field: &str| result[field].as_f64().map(|tokens| tokens as u64);
                let (tokens_before, tokens_after) = (count("tokensBefore"), count("tokensAfter"));
                let summary = text(&result["summary"]).unwrap_or_default();
                return Some(Ok(Compacted::Elsewhere(Elsewhere { summary, tokens_before, tokens_after, successor })));
            }
        };
        Some(Ok(Compacted::Checkpoint(Checkpoint { successor, ..checkpoint })))
    }
}
