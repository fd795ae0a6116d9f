use creel_gateway::protocol::*;
use creel_gateway::{Connection, methods};

use super::{Result, absolute};
use crate::args::AgentsAction;
use crate::output::{Output, counted, table};

pub async fn run(door: &Connection, action: AgentsAction, output: Output) -> Result {
    match action {
        AgentsAction::List => output.result(&door.call::<methods::AgentsList>(Empty {}).await?, listed),
        AgentsAction::Add { name, id, workspace, model } => {
            let params = CreateAgentParams { name, agent_id: id, workspace: workspace.map(absolute), model };
            output.result(&door.call::<methods::AgentsCreate>(params).await?, |agent| {
                format!("Added {0}. Its main chat is agent:{0}:main, and its workspace {1}", agent.id, agent.workspace)
            });
        }
        AgentsAction::Delete { id, dry_run, .. } => {
            output.result(&door.call::<methods::AgentsDelete>(AgentParams { agent_id: id, dry_run: Some(dry_run) }).await?, |done| {
                let (verb, id) = (if dry_run { "Would delete" } else { "Deleted" }, &done.agent_id);
                let (chats, jobs) = (counted(done.removed.len(), "chat"), counted(done.jobs, "job"));
                format!("{verb} {id}, with {chats} and {jobs}. Its workspace stays, and `creel agents restore {id}` brings it back.")
            })
        }
        AgentsAction::Restore { id } => {
            let agent = door.call::<methods::AgentsRestore>(AgentParams { agent_id: id, dry_run: None }).await?;
            output.result(&agent, |agent| format!("Restored {}", agent.id));
        }
    }
    Ok(())
}

fn listed(list: &AgentList) -> String {
    let line = |agent: &AgentInfo| {
        let id = agent.id.clone() + if agent.id == list.default_id { " (default)" } else { "" };
        [id, agent.model.clone().map_or("no model".into(), |model| model.primary), agent.workspace.clone()]
    };
    let deleted = list.deleted.iter().map(|id| [format!("{id} (deleted)"), String::new(), String::new()]);
    table(&list.agents.iter().map(line).chain(deleted).collect::<Vec<_>>())
}
