//! Compactions as OpenClaw 2026.7 lists them, and going back to what the chat was before one.

use std::sync::Arc;

use creel_session::{EventKind, SessionKey, new_id};
use creel_store::{BranchCopy, Row, Store};
use serde_json::json;

use super::life::{created, move_on};
use crate::error::{ApiError, Result};
use crate::forks::{Copies, Lineage};
use crate::gateway::Gateway;
use crate::protocol::*;

const MAX_LISTED: usize = 25;

/// Newest first, each with the event before it.
fn of_chat(store: &Store, row: &Row) -> Result<Vec<(CompactionCheckpoint, Option<u32>)>> {
    Ok(store.read(|reader| {
        let compactions = reader.checkpoints(row.transcript)?.into_iter().rev().take_while(|placed| placed.node.kind == EventKind::Compaction);
        let described = compactions.take(MAX_LISTED).map(|placed| {
            let event = reader.event_at(row.transcript, placed.node.seq)?;
            let (id, reason) = (event.id_at(placed.node.seq), event.0["details"]["reason"].as_str());
            let checkpoint = CompactionCheckpoint {
                session_key: row.key.to_string(),
                session_id: row.session_id.clone(),
                created_at: placed.node.time,
                reason: match reason {
                    Some("manual" | "edit") => "manual",
                    Some("overflow") => "overflow-retry",
                    _ => "auto-threshold",
                }
                .into(),
                tokens_before: event.0["tokensBefore"].as_u64(),
                tokens_after: event.0["tokensAfter"].as_u64(),
                summary: event.text(),
                first_kept_entry_id: reader.id_at(row.transcript, placed.node.first_kept)?,
                pre_compaction: json!({"sessionId": row.session_id, "leafId": reader.id_at(row.transcript, placed.parent)?}),
                post_compaction: json!({"sessionId": row.session_id, "leafId": id}),
                checkpoint_id: id,
            };
            Ok((checkpoint, placed.parent))
        });
        described.collect()
    })?)
}

fn find(gateway: &Gateway, params: &CheckpointParams) -> Result<(Row, CompactionCheckpoint, Option<u32>)> {
    let row = gateway.existing_row(&gateway.key(&params.key)?)?;
    let found = of_chat(&*gateway.stores.get_or_create(row.key.agent())?, &row)?
        .into_iter()
        .find(|(found, _)| found.checkpoint_id == params.checkpoint_id);
    let (checkpoint, before) = found
        .ok_or_else(|| ApiError::invalid("The chat has no such checkpoint. sessions.compaction.list names them."))?;
    Ok((row, checkpoint, before))
}

pub async fn list(gateway: Arc<Gateway>, params: KeyParams) -> Result<CheckpointList> {
    let read = move |gateway: &Gateway| {
        let key = gateway.key(&params.key)?;
        let found = gateway.row(&key)?.zip(gateway.stores.get(key.agent())?).map(|(row, store)| of_chat(&store, &row));
        let checkpoints = found.transpose()?.into_iter().flatten().map(|(checkpoint, _)| checkpoint).collect();
        Ok(CheckpointList { ok: true, key: key.to_string(), checkpoints })
    };
    gateway.blocking(read).await
}

pub async fn get(gateway: Arc<Gateway>, params: CheckpointParams) -> Result<AtCheckpoint> {
    let read = move |gateway: &Gateway| {
        let (row, checkpoint, _) = find(gateway, &params)?;
        Ok(AtCheckpoint { checkpoint, chat: created(&*gateway.stores.get_or_create(row.key.agent())?, &row)? })
    };
    gateway.blocking(read).await
}

pub async fn branch(gateway: Arc<Gateway>, params: CheckpointParams) -> Result<AtCheckpoint> {
    let copy = move |gateway: &Gateway| {
        let (row, checkpoint, before) = find(gateway, &params)?;
        let key = SessionKey::within(row.key.agent(), &format!("chat:{}", new_id()));
        gateway.start_child(
            &key,
            Lineage { parent: row.key, copies: Copies::UpTo(row.transcript, before), is_subagent: false },
        )?;
        let child = gateway.existing_row(&key)?;
        gateway.row_changed("create", &child);
        Ok(AtCheckpoint { checkpoint, chat: created(&*gateway.stores.get_or_create(key.agent())?, &child)? })
    };
    gateway.blocking(copy).await
}

/// The session that it leaves stays among the earlier ones.
pub async fn restore(gateway: Arc<Gateway>, params: CheckpointParams) -> Result<AtCheckpoint> {
    let (row, checkpoint, leaf) = gateway.blocking(move |gateway| find(gateway, &params)).await?;
    let go_back = move |gateway: &Gateway, store: &Store, key: SessionKey| {
        let (current, now) = (gateway.existing_row(&key)?, gateway.clock.now());
        let copy = store.copy_branch(
            BranchCopy { from: row.transcript, leaf, only_context: false },
            &key,
            now,
            &gateway.workspace(&key),
        )?;
        Ok(store.write(move |writer| writer.resume(&current, &copy, now)).wait()?)
    };
    let chat = move_on(gateway, &checkpoint.session_key, "resume", go_back).await?;
    Ok(AtCheckpoint { checkpoint, chat })
}
