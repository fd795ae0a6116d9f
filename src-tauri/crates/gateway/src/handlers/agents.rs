//! Listing, creating, deleting and restoring agents.

use std::sync::Arc;

use creel_doctor::Doctor;
use creel_session::AgentId;
use creel_store::RowFilter;
use serde_json::{Map, Value, json};

use super::removal::{heads, remove_chats};
use super::settings::save;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

const WITH_AGENT: &str = "agent-deleted";

fn info(gateway: &Gateway, agent: &AgentId) -> AgentInfo {
    let settings = gateway.settings.current();
    AgentInfo {
        id: agent.to_string(),
        name: settings.agents.get(agent.as_str()).and_then(|agent| agent.name.clone()),
        workspace: gateway.workspace(&gateway.main_key(agent)),
        model: settings
            .model_of_agent(agent.as_str())
            .ok()
            .map(|model| AgentModel { primary: format!("{}/{}", model.provider, model.id) }),
    }
}

pub async fn list(gateway: Arc<Gateway>, _: Empty) -> Result<AgentList> {
    let read = |gateway: &Gateway| {
        let settings = gateway.settings.current();
        Ok(AgentList {
            default_id: gateway.default_agent().to_string(),
            main_key: settings.session.main_key().into(),
            scope: "per-sender".into(),
            agents: gateway.agents().iter().map(|agent| info(gateway, agent)).collect(),
            deleted: settings
                .creel
                .deleted_agents
                .keys()
                .filter(|id| gateway.is_deleted(&AgentId::from_folder(id)))
                .cloned()
                .collect(),
        })
    };
    gateway.blocking(read).await
}

fn id_from(name: &str) -> String {
    let folded = creel_store::fold(name);
    let words: Vec<_> =
        folded.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    if words.is_empty() { format!("agent-{:04x}", creel_session::id_hash(name) as u16) } else { words.join("-") }
}

pub async fn create(gateway: Arc<Gateway>, params: CreateAgentParams) -> Result<AgentInfo> {
    let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    let name = given(Some(params.name)).ok_or_else(|| ApiError::invalid("The agent's name is empty. Give it one."))?;
    let agent = AgentId::parse(&given(params.agent_id).unwrap_or_else(|| id_from(&name)))?;
    // Refused everywhere, so that a backup opens on any system.
    if creel_session::is_device_name(agent.as_str()) {
        return Err(ApiError::invalid(format!("Windows cannot have a folder named {agent}. Choose another name.")));
    }
    let (workspace, model) = (given(params.workspace), given(params.model));
    let work = move |gateway: &Gateway| {
        gateway.check_not_deleted(&agent)?;
        if gateway.agents().contains(&agent) {
            return Err(ApiError::invalid(format!("There is an agent {agent} already. Choose another name.")));
        }
        super::cron::check_choices(gateway, model.as_deref(), None)?;
        let fields = [("name", Some(name)), ("workspace", workspace), ("model", model)];
        add_entry(
            gateway,
            &agent,
            fields.into_iter().filter_map(|(field, value)| Some((field.into(), value?.into()))).collect(),
            &[],
        )?;
        Ok(info(gateway, &agent))
    };
    gateway.blocking(work).await
}

fn add_entry(gateway: &Gateway, agent: &AgentId, entry: Map<String, Value>, bindings: &[Value]) -> Result<()> {
    let (settings, default) = (gateway.settings.current(), gateway.default_agent());
    let saved = save(gateway, |root| {
        // With none marked, the first entry would become the default.
        if settings.agents.all().next().is_none() || (agent.as_str() == "main" && default != *agent) {
            root.at(&["agents", "entries", default.as_str()]).set("default", true);
        }
        root.at(&["agents", "entries", agent.as_str()]).fill(&entry);
        bindings.iter().for_each(|binding| root.push("bindings", binding.clone()));
        root.remove(&["creel", "deletedAgents", agent.as_str()]);
    });
    saved.map(drop)
}

pub async fn delete(gateway: Arc<Gateway>, params: AgentParams) -> Result<AgentDeleted> {
    let (agent, dry_run) = (gateway.known_agent(Some(&params.agent_id))?, params.dry_run == Some(true));
    if agent == gateway.default_agent() {
        return Err(ApiError::invalid(format!(
            "{agent} is the default agent, so it cannot be deleted. Mark another as default first."
        )));
    }
    gateway.settings.problem().map_or(Ok(()), Err)?;
    let (settings, store) = (gateway.settings.current(), gateway.stores.get(&agent)?);
    let read = |store: &Arc<creel_store::Store>| {
        store.read(|reader| Ok((reader.rows(RowFilter::default(), usize::MAX)?, reader.jobs::<Job>()?)))
    };
    let (rows, jobs) = store.as_ref().map(read).transpose()?.unwrap_or_default();
    let folder = gateway.stores.state_dir().join("agents").join(agent.as_str());
    let result = AgentDeleted {
        ok: true,
        agent_id: agent.to_string(),
        dry_run,
        failed: Vec::new(),
        agent_dir: folder.join("agent").display().to_string(),
        sessions_dir: folder.join("sessions").display().to_string(),
        workspace: info(&gateway, &agent).workspace,
        removed: rows.iter().map(|row| row.key.to_string()).collect(),
        removed_bindings: settings
            .bindings
            .iter()
            .filter(|binding| binding.agent_id.eq_ignore_ascii_case(agent.as_str()))
            .count(),
        jobs: jobs.len(),
    };
    if dry_run {
        return Ok(result);
    }

    if let Some(store) = store {
        remove_chats(&gateway, store, rows.into_iter().map(|row| row.key).collect(), WITH_AGENT).await?;
    }
    let set_aside = move |gateway: &Gateway| {
        let written = settings.agents.all().map(|(id, _)| id).find(|id| id.eq_ignore_ascii_case(agent.as_str()));
        save(gateway, |root| {
            let listed = root.at(&["agents"]).take_items("list", "id", agent.as_str()).pop();
            let entry = written.and_then(|id| root.take(&["agents", "entries", id])).or(listed);
            let bindings = root.take_items("bindings", "agentId", agent.as_str());
            root.at(&["creel", "deletedAgents"]).set(agent.as_str(), json!({"entry": entry, "bindings": bindings}));
        })
    };
    gateway.blocking(set_aside).await.map(|_| result)
}

/// Does nothing for an agent that is not deleted.
pub(super) fn restore_settings(gateway: &Gateway, agent: &AgentId) -> Result<()> {
    let settings = gateway.settings.current();
    let Some(saved) = settings.creel.deleted_agents.get(agent.as_str()).filter(|_| gateway.is_deleted(agent)) else {
        return Ok(());
    };
    let mut entry = saved["entry"].as_object().cloned().unwrap_or_default();
    entry.shift_remove("id");
    add_entry(gateway, agent, entry, saved["bindings"].as_array().map_or(&[], Vec::as_slice))
}

pub async fn restore(gateway: Arc<Gateway>, params: AgentParams) -> Result<AgentInfo> {
    let (agent, owner) = (AgentId::parse(&params.agent_id)?, gateway.clone());
    if !gateway.is_deleted(&agent) && !gateway.agents().contains(&agent) {
        return Err(ApiError::invalid(format!("No agent {agent} was deleted. `creel agents` lists those that were.")));
    }
    let restore = move |doctor: &Doctor| {
        if let Some(store) = doctor.stores.get(&agent)? {
            let past = store.read(|reader| reader.past(None))?;
            for head in heads(&past).into_iter().filter(|head| head.reason.as_deref() == Some(WITH_AGENT)) {
                store.restore(head.id, doctor.clock.now())?;
            }
        }
        Ok(restore_settings(&owner, &agent).map(|()| info(&owner, &agent)))
    };
    gateway.change_stores(restore).await?
}
