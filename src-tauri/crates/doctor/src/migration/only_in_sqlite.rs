//! The chats that restored files do not hold, or hold only in part.

use std::path::Path;

use creel_session::{AgentId, Entry, SessionKey};
use creel_store::{RowFilter, Stores};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::source::{Database, read_index};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OnlyInSqlite {
    pub key: String,
    pub title: String,
    /// The files have its earlier messages. If false, they have none of it.
    pub continued: bool,
    /// It is in OpenClaw's database, so it has to be imported before Creel can export it.
    pub in_open_claw: bool,
}

/// `own` is given when `dir` is Creel's state directory. A database that cannot be read adds nothing.
pub(super) fn only_in_sqlite(agent: &AgentId, dir: &Path, index: &Path, own: Option<&Stores>) -> Vec<OnlyInSqlite> {
    // By session id: when the files last knew of a change.
    let mut in_files = HashMap::<String, i64>::default();
    read_index(index, &mut Vec::new(), |_, json, _| {
        let entry: Entry = serde_json::from_str(json).unwrap_or_default();
        let known = in_files.entry(entry.session_id().unwrap_or_default().into()).or_default();
        *known = entry.updated_at().unwrap_or(i64::MAX).max(*known);
    });

    let store = own.and_then(|stores| stores.get(agent).ok()?);
    let ours = store.and_then(|store| {
        let read = store.read(|reader| {
            let mut found = Vec::new();
            for row in reader.rows(RowFilter::default(), usize::MAX)? {
                let was_unlisted = row.key.rest().starts_with("recovered:");
                let continued = was_unlisted || in_files.contains_key(&row.session_id);
                let has_grown = in_files.get(&row.session_id).is_some_and(|&known| row.updated_at > known);
                if !continued || has_grown || reader.transcript(row.transcript)?.continued {
                    let title = row.listing.label.or(row.outline.title).unwrap_or_else(|| row.key.rest().into());
                    found.push(OnlyInSqlite { key: row.key.to_string(), title, continued, in_open_claw: false });
                }
            }
            Ok(found)
        });
        read.ok()
    });
    let mut found = ours.unwrap_or_default();

    let theirs = dir.join("agents").join(agent.as_str()).join("agent").join(crate::source::layout::DATABASE_NAME);
    if let Ok(database) = Database::open(&theirs) {
        _ = database.each_row(|key, session_id, json| {
            let (entry, key) =
                (serde_json::from_str::<Entry>(json).unwrap_or_default(), SessionKey::within(agent, key));
            let known = in_files.get(session_id);
            if known.is_none_or(|&known| entry.updated_at() > Some(known))
                && !found.iter().any(|ours| ours.key == key.as_str())
            {
                let title = entry.text("label").unwrap_or(key.rest()).into();
                found.push(OnlyInSqlite {
                    key: key.to_string(),
                    title,
                    continued: known.is_some(),
                    in_open_claw: true,
                });
            }
        });
    }
    found
}
