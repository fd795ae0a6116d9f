//! Delete for good.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use creel_agent::{Workspace, runners_copy};
use creel_doctor::Doctor;
use creel_session::{AgentId, SessionKey};
use creel_store::{Store, StoreError, TranscriptId};

use super::removal::{dependants_of, removed_dependants, stop_and_claim};
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

/// A key, and one of its sessions or else all.
type Target = (SessionKey, Option<String>);

pub async fn destroy(gateway: Arc<Gateway>, params: DestroyParams) -> Result<Destroyed> {
    let dry_run = params.dry_run == Some(true);
    let by_agent = gateway.blocking(move |gateway| with_dependants(gateway, params.targets)).await?;
    let targets = || by_agent.values().flatten();
    let keys = |whole: bool| {
        targets()
            .filter(|(_, id)| !dry_run && id.is_none() == whole)
            .map(|(key, _)| key.clone())
            .collect::<BTreeSet<_>>()
    };
    let (whole, partly) = (keys(true), keys(false));
    let mut tickets = stop_and_claim(&gateway, &Vec::from_iter(whole.clone())).await?;
    for key in partly.difference(&whole) {
        tickets.push(gateway.claim(key).await?);
    }

    let owner = gateway.clone();
    let erase = move |doctor: &Doctor| {
        let mut result = Destroyed { dry_run, ..Default::default() };
        let done = by_agent.iter().try_for_each(|(agent, targets)| erase(&owner, doctor, agent, targets, &mut result));
        if !tickets.is_empty() {
            owner.plugins.forget_copies();
            drop(tickets);
            owner.emit(GatewayEvent::list_again("delete", doctor.clock.now()));
        }
        Ok(done.map(|()| result))
    };
    gateway.run_job(erase, false).await?
}

/// Checks every target before anything goes.
fn with_dependants(gateway: &Gateway, named: Vec<DestroyTarget>) -> Result<BTreeMap<AgentId, BTreeSet<Target>>> {
    let mut by_agent = BTreeMap::<_, BTreeSet<_>>::new();
    for DestroyTarget { key, session_id } in named {
        let target = (gateway.key(&key)?, session_id);
        let store = gateway.stores.get(target.0.agent())?.ok_or_else(|| unknown(&target))?;
        let ids = transcripts_of(&store, &target)?;
        let removed = removed_dependants(&store, &target.0)?;
        let targets = by_agent.entry(store.agent().clone()).or_default();
        if target.1.is_none() {
            let children =
                dependants_of(&store, &target.0)?.into_iter().chain(removed.into_iter().map(|child| child.key));
            targets.extend(children.map(|key| (key, None)));
        } else {
            let past = store.read(|reader| reader.past(Some(&target.0)))?;
            let removed_at = past
                .iter()
                .find(|past| ids.contains(&past.id) && past.removed_with == Some(past.id))
                .map(|head| head.ended_at);
            targets.extend(
                removed.into_iter().filter(|child| Some(child.ended_at) == removed_at).map(|child| (child.key, None)),
            );
        }
        targets.insert(target);
    }
    if by_agent.is_empty() {
        Err(ApiError::invalid("No chat was named, so nothing was deleted."))
    } else {
        Ok(by_agent)
    }
}

fn unknown((key, id): &Target) -> ApiError {
    ApiError::invalid(match id {
        Some(id) => {
            format!("{id} is not an earlier session or a removed chat of {key}. For the whole chat, name no session.")
        }
        None => format!("There is no chat with the key {key}, listed or removed."),
    })
}

fn transcripts_of(store: &Store, target @ (key, session_id): &Target) -> Result<Vec<TranscriptId>> {
    let (past, row) = store.read(|reader| Ok((reader.past(Some(key))?, reader.row(key)?)))?;
    let ids: Vec<_> = match session_id {
        None => past.iter().map(|past| past.id).chain(row.map(|row| row.transcript)).collect(),
        Some(id) => {
            let named = past.iter().find(|past| past.session_id == *id).map(|past| past.id);
            past.iter()
                .filter(|past| named.is_some() && [Some(past.id), past.removed_with].contains(&named))
                .map(|past| past.id)
                .collect()
        }
    };
    if ids.is_empty() { Err(unknown(target)) } else { Ok(ids) }
}

fn erase(
    gateway: &Gateway,
    doctor: &Doctor,
    agent: &AgentId,
    targets: &BTreeSet<Target>,
    result: &mut Destroyed,
) -> Result<()> {
    let (store, mut doomed) = (gateway.stores.get_or_create(agent)?, BTreeSet::new());
    for target @ (key, session_id) in targets {
        let mut notes = Vec::new();
        for id in transcripts_of(&store, target)?.into_iter().filter(|id| doomed.insert(*id)) {
            result.messages += u64::from(store.read(|reader| reader.transcript(id))?.outline.shown);
            let entry = store
                .read(|reader| reader.entry_at_end(id)?.map_or_else(|| reader.entry(key), |ended| Ok(Some(ended))))?;
            let copy = entry.as_ref().and_then(runners_copy).map(str::to_owned);
            result.originals.extend(copy.filter(|copy| !result.originals.contains(copy)));
            match store.read(|reader| reader.saved_notes(id)) {
                Err(StoreError::ArchiveLost(_)) => {}
                saved => notes.extend(saved?),
            }
        }
        result.notes += notes.len();
        if !result.dry_run {
            let workspace = Workspace::of(key, &gateway.settings.current(), gateway.stores.state_dir());
            let kept = |error| {
                ApiError::unavailable(format!(
                    "The chat's memory notes cannot be changed ({error}), so it was not deleted."
                ))
            };
            workspace.forget_notes(&notes, session_id.is_none()).map_err(kept)?;
        }
        result.keys.extend(Some(key.to_string()).filter(|key| result.keys.last() != Some(key)));
    }

    let doomed = Vec::from_iter(doomed);
    result.sessions += doomed.len();
    result.forks.extend(store.read(|reader| reader.keys_with_copies(&doomed))?.iter().map(ToString::to_string));
    let whole: Vec<_> = targets.iter().filter(|(_, id)| id.is_none()).map(|(key, _)| key.clone()).collect();
    for key in whole.iter().filter(|key| key.kind() == creel_session::Kind::Subagent) {
        // Its parent has its task and its answer.
        let parent = gateway.row(key)?.and_then(|row| row.listing.parent_key);
        result.forks.extend(parent.filter(|parent| !result.keys.contains(parent) && !result.forks.contains(parent)));
    }
    let erasure = doctor.erase(&store, &doomed, &whole, result.dry_run)?;
    result
        .backups
        .extend(erasure.backups.into_iter().filter(|path| !result.backups.contains(path)).collect::<Vec<_>>());
    result.originals.extend(erasure.originals);
    Ok(())
}
