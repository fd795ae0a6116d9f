//! Looking at compactions, and previewing, editing and undoing one. Each change waits its turn in the chat's lane.

use std::cmp::Reverse;
use std::sync::Arc;

use creel_agent::LARGEST_LISTED;
use creel_session::Node;
use creel_store::{Reader, Row, StoreError, TranscriptId};

use crate::commands::nothing_to_compact;
use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;

const LISTED: usize = 20;

/// Of a compaction at `seq` that keeps the events from `first_kept` on.
fn cut(reader: Reader, transcript: TranscriptId, seq: u32, first_kept: u32) -> Result<Cut, StoreError> {
    let briefs = |nodes: &[Node]| {
        let events = nodes.iter().zip(reader.events(transcript, nodes)?);
        Ok::<Vec<_>, StoreError>(
            events.map(|(node, event)| MessageBrief::of_event(&event.id_at(node.seq), event)).collect(),
        )
    };
    let mut left = reader.left_by(transcript, seq, first_kept)?;
    let left_tokens = left.iter().map(|node| u64::from(node.tokens)).sum();
    left.retain(|node| node.shown);
    let last_left = briefs(left.last().copied().as_slice())?.pop();
    let kept = reader.first_message_from(transcript, first_kept)?.filter(|kept| kept.seq < seq);
    left.sort_by_key(|node| Reverse(node.tokens));
    Ok(Cut {
        first_kept: briefs(kept.as_slice())?.pop(),
        last_left,
        left_messages: left.len() as u32,
        left_tokens,
        largest_left: briefs(&left[..left.len().min(LARGEST_LISTED)])?,
    })
}

fn views(reader: Reader, row: Row) -> Result<Compactions, StoreError> {
    let nodes: Vec<_> = reader.compactions(row.transcript)?.into_iter().rev().take(LISTED).collect();
    let mut compactions = Vec::new();
    for (node, event) in nodes.iter().zip(reader.events(row.transcript, &nodes)?) {
        let (id, text) = (event.id_at(node.seq), |value: &serde_json::Value| value.as_str().map(str::to_owned));
        // The cut is that of the compaction which an edit replaced, in the transcript where it was made.
        let original = event.0["details"]["edits"].as_str().unwrap_or(&id);
        let (transcript, made) = match reader.truncated_by(row.transcript, original)? {
            Some((earlier, made)) => (earlier.id, made),
            None => (row.transcript, reader.node_of(row.transcript, original)?.unwrap_or(*node)),
        };
        compactions.push(CompactionView {
            timestamp: node.time,
            reason: text(&event.0["details"]["reason"]),
            summary: event.text(),
            tokens_before: event.0["tokensBefore"].as_u64(),
            tokens_after: event.0["tokensAfter"].as_u64(),
            without_model: text(&event.0["withoutModel"]),
            cut: cut(reader, transcript, made.seq, made.first_kept.unwrap_or(made.seq))?,
            in_force: compactions.is_empty(),
            id,
        });
    }
    Ok(Compactions { compactions })
}

pub async fn list(gateway: Arc<Gateway>, params: SessionKeyParams) -> Result<Compactions> {
    gateway.read_chat(&params.session_key, views).await
}

pub async fn preview(gateway: Arc<Gateway>, params: DraftParams) -> Result<Drafted> {
    let (keep_recent, instructions) = (gateway.keeps_recent(params.keep_recent), params.instructions);
    let Some(proposal) = gateway
        .in_lane(&params.session_key, "compaction-preview", move |chat, window| {
            Box::pin(async move { chat.propose(keep_recent, instructions.as_deref(), window).await })
        })
        .await?
    else {
        return Ok(Drafted { draft: None, reason: Some(nothing_to_compact(keep_recent).into()) });
    };
    let CompactionResult { summary, first_kept_entry_id, tokens_before, tokens_after, without_model } = proposal.result;
    let read = move |reader: Reader, row: Row| {
        let first_kept =
            reader.node_of(row.transcript, &first_kept_entry_id)?.map_or(row.outline.events, |node| node.seq);
        cut(reader, row.transcript, row.outline.events, first_kept)
    };
    let cut = gateway.read_chat(&params.session_key, read).await?;
    let draft = CompactionDraft { basis: proposal.basis, summary, tokens_before, tokens_after, without_model, cut };
    Ok(Drafted { draft: Some(draft), reason: None })
}

pub async fn apply(gateway: Arc<Gateway>, params: ApplyParams) -> Result<Compactions> {
    let ApplyParams { session_key, basis, summary, without_model } = params;
    gateway
        .in_lane(&session_key, "compact", move |chat, window| {
            Box::pin(async move { chat.accept(&basis, summary, without_model, window).await })
        })
        .await?;
    gateway.read_chat(&session_key, views).await
}

pub async fn edit(gateway: Arc<Gateway>, EditParams { session_key, id, summary }: EditParams) -> Result<Compactions> {
    gateway
        .in_lane(&session_key, "compaction-edit", move |chat, window| {
            Box::pin(async move { chat.edit_compaction(id.as_deref(), summary, window).await })
        })
        .await?;
    gateway.read_chat(&session_key, views).await
}

pub async fn undo(gateway: Arc<Gateway>, UndoParams { session_key, id }: UndoParams) -> Result<Compactions> {
    gateway
        .in_lane(&session_key, "compaction-undo", move |chat, _| {
            Box::pin(async move { chat.undo_compaction(id.as_deref()).await })
        })
        .await?;
    gateway.read_chat(&session_key, views).await
}
