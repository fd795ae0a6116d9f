//! The list of chats. What OpenClaw cannot filter or sort is done here, on all of its rows.

use creel_session::Clock;
use serde_json::{Value, json};

use super::{OpenClaw, completed, items};
use crate::error::Result;
use crate::protocol::*;

const PAGE: usize = 500;

#[derive(Default)]
struct Found {
    rows: Vec<SessionRow>,
    total: usize,
    last_answer: Value,
}

impl OpenClaw {
    /// Adds the first `wanted` rows, archived or not.
    async fn gather(&self, params: &ListParams, archived: bool, wanted: usize, found: &mut Found) -> Result<()> {
        let mut offset = 0;
        loop {
            let page = json!({
                "limit": (wanted - offset).min(PAGE), "offset": offset, "archived": archived,
                "agentId": params.agent_id, "search": params.search, "activeMinutes": params.active_minutes,
                "includeDerivedTitles": true, "includeLastMessage": true,
            });
            found.last_answer = self.ask("sessions.list", page).await?;
            let rows = items(&found.last_answer["sessions"]);
            found.rows.extend(rows.iter().filter_map(|row| self.row(row)));
            offset += rows.len();
            if rows.is_empty() || offset >= wanted || found.last_answer["hasMore"] != true {
                found.total += found.last_answer["totalCount"].as_u64().map_or(offset, |total| total as usize);
                return Ok(());
            }
        }
    }

    pub(super) async fn list(&self, params: ListParams) -> Result<SessionList> {
        if params.sort_by == Some(SortBy::Size) {
            self.host.require("sessions.list#size")?;
        }
        let (offset, limit) = (params.offset.unwrap_or(0), params.limit.unwrap_or(usize::MAX));
        let by_fullness = params.sort_by == Some(SortBy::Fullness);
        let needs_all =
            by_fullness || params.kind.is_some() || params.unread.is_some() || params.parent_session_key.is_some();
        let wanted = if needs_all { usize::MAX } else { offset.saturating_add(limit).max(1) };
        let shelves = match params.archived {
            Some(Archived::Either(_)) => vec![false, true],
            Some(Archived::Only(archived)) => vec![archived],
            None => vec![false],
        };
        let mut found = Found::default();
        for archived in shelves {
            self.gather(&params, archived, wanted, &mut found).await?;
        }

        let Found { mut rows, total, last_answer } = found;
        rows.retain(|row| {
            params.kind.is_none_or(|kind| row.kind == kind)
                && params.unread.is_none_or(|unread| row.unread == unread)
                && (params.parent_session_key.is_none() || row.parent_session_key == params.parent_session_key)
        });
        rows.sort_by_key(|row| std::cmp::Reverse((row.pinned, row.updated_at)));
        if by_fullness {
            rows.sort_by(|a, b| b.fullness().total_cmp(&a.fullness()));
        }
        let total = if needs_all { rows.len() } else { total };
        let sessions: Vec<_> = rows.into_iter().skip(offset).take(limit).collect();
        let next_offset = Some(offset.saturating_add(limit)).filter(|&next| next < total);
        let agent_id = params.agent_id.unwrap_or_else(|| self.default_agent.to_string());
        let path = last_answer["path"].as_str().filter(|&path| path != "(multiple)");
        Ok(SessionList {
            ts: Clock::system().now(),
            count: sessions.len(),
            sessions,
            defaults: self.read(completed(&last_answer["defaults"], json!({"contextTokens": 0})))?,
            stores: path.map(|path| StorePath { agent_id, path: path.into() }).into_iter().collect(),
            total_count: total,
            has_more: next_offset.is_some(),
            next_offset,
        })
    }
}
