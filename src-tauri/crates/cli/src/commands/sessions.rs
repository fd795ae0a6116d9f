use creel_gateway::protocol::*;
use creel_gateway::{Connection, methods};
use creel_session::text::{grouped, headline};
use indicatif::DecimalBytes;
use serde::Serialize;

use super::{Result, choice};
use crate::args::List;
use crate::output::{Output, counted, local_time, table};

/// The list in the shape of OpenClaw's command.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    path: Option<String>,
    limit_applied: Option<usize>,
    active_minutes: Option<u32>,
    #[serde(flatten)]
    list: SessionList,
}

pub async fn list(door: &Connection, args: List, output: Output) -> Result {
    let is_filtered = args.kind.is_some() || args.unread || args.active.is_some();
    let known = door.call::<methods::AgentsList>(Empty {}).await?;
    let has_others = known.agents.len() > 1 && args.agents.agent.is_none() && !args.agents.all_agents;
    let agent_id = (!args.agents.all_agents).then(|| args.agents.agent.unwrap_or(known.default_id));
    let (limit, archived) = (Some(args.limit).filter(|&limit| limit < usize::MAX), Some(Archived::Either(Every::All)));
    let params = ListParams {
        limit,
        agent_id,
        archived,
        active_minutes: args.active,
        kind: choice(args.kind),
        unread: args.unread.then_some(true),
        sort_by: choice(args.sort),
        ..Default::default()
    };
    let mut list = door.call::<methods::SessionsList>(params).await?;
    list.sessions.iter_mut().for_each(|row| row.age_ms = Some(list.ts.saturating_sub(row.updated_at).max(0)));
    let path = list.stores.first().filter(|_| !args.agents.all_agents).map(|store| store.path.clone());
    output.result(&Listed { path, limit_applied: limit, active_minutes: args.active, list }, |listed| {
        let words = if is_filtered && listed.list.total_count == 0 {
            "No chat matches.\n".into()
        } else {
            list_in_words(&listed.list)
        };
        words + if has_others { "Other agents' chats are listed with --all-agents." } else { "" }
    });
    Ok(())
}

/// Such as ` 62% ~79,400/128,000`, where `~` marks an estimate.
pub fn meter(row: &SessionRow) -> String {
    let used = format!("{}{}", if row.total_tokens_fresh { "" } else { "~" }, grouped(row.total_tokens));
    match row.context_tokens_known {
        true => format!("{:3}% {used}/{}", row.percent_used(), grouped(row.context_tokens)),
        false => format!("   ? {used}"),
    }
}

fn list_in_words(list: &SessionList) -> String {
    if list.sessions.is_empty() {
        return "No chats. `creel import --from ~/.openclaw` brings them over from OpenClaw.\n".into();
    }
    let line = |row: &SessionRow| {
        let marks = [(row.archived, " (archived)"), (row.pinned, " (pinned)"), (row.unread, " (unread)")];
        let mut marks: String = marks.into_iter().filter_map(|(is_set, mark)| is_set.then_some(mark)).collect();
        if row.compaction_count > 0 {
            marks += &format!(" ({})", counted(row.compaction_count as usize, "compaction"));
        }
        let when = row.size_bytes.map_or_else(|| local_time(row.updated_at), |bytes| DecimalBytes(bytes).to_string());
        [row.key.clone(), when, meter(row), headline(&row.title, 40) + &marks]
    };
    let header = ["KEY", if list.sessions[0].size_bytes.is_some() { "SIZE" } else { "UPDATED" }, "CONTEXT", "TITLE"]
        .map(String::from);
    let more = format!("{} of {}; --limit all lists the rest.\n", list.count, counted(list.total_count, "chat"));
    table(&[header].into_iter().chain(list.sessions.iter().map(line)).collect::<Vec<_>>())
        + if list.has_more { &more } else { "" }
}

pub async fn search(
    door: &Connection,
    query: String,
    limit: usize,
    agent_id: Option<String>,
    output: Output,
) -> Result {
    let params = SearchParams { query, limit: Some(limit), session_keys: None, scope: Some(SearchScope { agent_id }) };
    output.result(&door.call::<methods::SessionsSearch>(params).await?, |found| {
        let hits: String = found.results.iter().map(hit_in_words).collect();
        match (found.results.len(), found.has_more) {
            (0, _) => "No message has all of those words.".into(),
            (_, true) => hits + "There are more; raise --limit, or add a word.",
            (_, false) => hits,
        }
    });
    Ok(())
}

fn hit_in_words(hit: &SearchHit) -> String {
    let place = match hit.whereabouts {
        Whereabouts::Current => String::new(),
        Whereabouts::Branch => "  (on another branch)".into(),
        Whereabouts::Earlier | Whereabouts::Reset => format!("  (earlier; --session-id {})", hit.session_id),
        Whereabouts::Deleted => format!("  (deleted; --session-id {})", hit.session_id),
    };
    format!("{}  {}  {}{place}\n    {}\n\n", hit.session_key, local_time(hit.timestamp), hit.role, hit.snippet)
}
