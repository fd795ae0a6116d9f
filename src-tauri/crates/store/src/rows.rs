//! Session rows: a key, its entry and its current transcript.

use creel_session::text::headline;
use creel_session::{Entry, SessionKey};
use foldhash::HashMap;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::blocks::{compress, decompress};
use crate::database::{Reader, Writer};
use crate::error::{Result, StoreError};
use crate::outline::Outline;
use crate::transcripts::TranscriptId;

const NAME_CHARS: usize = 512;

/// The fields of an entry that lists show, and that a turn needs.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Listing {
    pub label: Option<String>,
    pub display_name: Option<String>,
    pub provider_override: Option<String>,
    pub model_override: Option<String>,
    pub auth_profile_override: Option<String>,
    pub thinking_level: Option<String>,
    pub verbose_level: Option<String>,
    pub reasoning_level: Option<String>,
    pub elevated_level: Option<String>,
    pub send_policy: Option<String>,
    pub lifetime_tokens: Option<u64>,
    /// The window of the model that the chat last ran on.
    pub context_tokens: Option<u64>,
    pub parent_key: Option<String>,
    pub forked: Option<bool>,
    pub unread: Option<bool>,
    pub archived_at: Option<i64>,
    pub pinned_at: Option<i64>,
    pub last_activity_at: Option<i64>,
    pub restored_at: Option<i64>,
    pub engine_compactions: Option<EngineCompactions>,
}

/// Those that an engine keeps in its own store, so that the log says nothing of their size. It is an own field of the entry.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EngineCompactions {
    pub count: u32,
    pub tokens_after: Option<u64>,
    /// The length of the log after the last.
    pub events: u32,
}

impl EngineCompactions {
    pub const FIELD: &str = "engineCompactions";
}

impl Listing {
    pub fn of(entry: &Entry) -> Self {
        let text = |field| entry.text(field).map(|text| headline(text, NAME_CHARS));
        let (read_at, last_activity_at) = (entry.time("lastReadAt"), entry.time("lastActivityAt"));
        let is_unread = entry.time("markedUnreadAt").is_some() || (read_at.is_some() && read_at < last_activity_at);
        // Leave to run any command does not come in with an import.
        let granted =
            |level: String| if level == "full" && !entry.is_patched("elevatedLevel") { "on".into() } else { level };
        Self {
            reasoning_level: text("reasoningLevel"),
            elevated_level: text("elevatedLevel").map(granted),
            send_policy: text("sendPolicy"),
            parent_key: entry.text("spawnedBy").or(entry.text("parentSessionKey")).map(str::to_owned),
            forked: entry.0.get("forkedFromParent").is_some_and(|forked| *forked == true).then_some(true),
            unread: is_unread.then_some(true),
            archived_at: entry.time("archivedAt"),
            pinned_at: entry.time("pinnedAt").filter(|_| entry.time("archivedAt").is_none()),
            last_activity_at,
            restored_at: entry.own("restoredAt").as_i64(),
            engine_compactions: Deserialize::deserialize(entry.own(EngineCompactions::FIELD)).unwrap_or_default(),
            label: text("label"),
            display_name: text("displayName").or_else(|| text("subject")),
            provider_override: text("providerOverride"),
            model_override: text("modelOverride"),
            auth_profile_override: text("authProfileOverride"),
            thinking_level: text("thinkingLevel"),
            verbose_level: text("verboseLevel"),
            lifetime_tokens: entry.count("lifetimeTokens"),
            context_tokens: entry.count("contextTokens").filter(|&window| window > 0),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub key: SessionKey,
    pub transcript: TranscriptId,
    pub session_id: String,
    pub updated_at: i64,
    pub pinned: bool,
    pub archived: bool,
    pub listing: Listing,
    pub outline: Outline,
}

impl Row {
    /// Stands for a chat in which nothing has been said yet. No transcript has its id.
    pub fn unstarted(key: &SessionKey) -> Self {
        let (transcript, session_id, updated_at, pinned, archived, listing, outline) = Default::default();
        Self { key: key.clone(), transcript, session_id, updated_at, pinned, archived, listing, outline }
    }

    /// Pinned first, then newest.
    pub fn list_order(&self, other: &Self) -> std::cmp::Ordering {
        (other.pinned, other.updated_at, &self.key).cmp(&(self.pinned, self.updated_at, &other.key))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RowFilter {
    pub archived: Option<bool>,
    pub updated_since: Option<i64>,
}

macro_rules! select_rows {
    ($rest:literal) => {
        concat!(
            "SELECT key, transcript, session_id, updated_at, pinned, archived, listing, outline
             FROM sessions CROSS JOIN transcripts ON id = transcript ",
            $rest
        )
    };
}

impl Reader<'_> {
    fn query_rows(self, query: &str, parameters: impl rusqlite::Params) -> Result<Vec<Row>> {
        let mut select = self.sql.prepare_cached(query)?;
        let rows = select.query_and_then(parameters, |row| {
            let text = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str()?);
            Ok(Row {
                key: SessionKey::within(self.agent, text(0)?),
                transcript: row.get(1)?,
                session_id: row.get(2)?,
                updated_at: row.get(3)?,
                pinned: row.get(4)?,
                archived: row.get(5)?,
                listing: serde_json::from_str(text(6)?)?,
                outline: serde_json::from_str(text(7)?)?,
            })
        })?;
        rows.collect()
    }

    pub fn row(self, key: &SessionKey) -> Result<Option<Row>> {
        Ok(self.query_rows(select_rows!("WHERE key = ?"), [key.as_str()])?.pop())
    }

    /// The first `limit` rows in list order.
    pub fn rows(self, filter: RowFilter, limit: usize) -> Result<Vec<Row>> {
        let query = select_rows!(
            "WHERE (?1 IS NULL OR archived = ?1) AND (?2 IS NULL OR updated_at >= ?2)
             ORDER BY pinned DESC, updated_at DESC, key LIMIT ?3"
        );
        self.query_rows(query, params![filter.archived, filter.updated_since, i64::try_from(limit).unwrap_or(-1)])
    }

    /// The subagents, threads and forks that came from `key`.
    pub fn children(self, key: &SessionKey) -> Result<Vec<Row>> {
        self.query_rows(select_rows!("WHERE listing ->> 'parentKey' = ?"), [key.as_str()])
    }

    /// The subagents and single cron runs that a list shows under their parent, each with that parent.
    pub fn nested(self, filter: RowFilter) -> Result<HashMap<String, String>> {
        let mut select = self.sql.prepare_cached(
            "SELECT child.key, parent.key FROM sessions child CROSS JOIN sessions parent ON parent.key = child.listing ->> 'parentKey'
             WHERE (child.key BETWEEN ?3 || ':subagent:' AND ?3 || ':subagent;' OR child.key BETWEEN ?3 || ':cron:' AND ?3 || ':cron;')
               AND parent.archived = child.archived AND parent.key <> child.key
               AND (?1 IS NULL OR child.archived = ?1) AND (?2 IS NULL OR min(child.updated_at, parent.updated_at) >= ?2)",
        )?;
        let parameters = params![filter.archived, filter.updated_since, format!("agent:{}", self.agent)];
        Ok(select.query_map(parameters, |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    pub fn row_labelled(self, label: &str) -> Result<Option<Row>> {
        Ok(self.query_rows(select_rows!("WHERE listing ->> 'label' = ? LIMIT 1"), [headline(label, NAME_CHARS)])?.pop())
    }

    pub fn count_rows(self, filter: RowFilter) -> Result<usize> {
        let mut select = self.sql.prepare_cached(
            "SELECT count(*) FROM sessions WHERE (?1 IS NULL OR archived = ?1) AND (?2 IS NULL OR updated_at >= ?2)",
        )?;
        Ok(select.query_row(params![filter.archived, filter.updated_since], |row| row.get::<_, u32>(0))? as usize)
    }

    pub fn entry(self, key: &SessionKey) -> Result<Option<Entry>> {
        let mut select = self.sql.prepare_cached("SELECT data FROM entries WHERE key = ?")?;
        let data: Option<Vec<u8>> = select.query_row([key.as_str()], |row| row.get(0)).optional()?;
        data.map(|data| Ok(serde_json::from_str(&decompress(&data)?)?)).transpose()
    }
}

impl Writer<'_> {
    pub fn put_row(&self, key: &SessionKey, transcript: TranscriptId, entry: &Entry) -> Result<Row> {
        let archived = entry.time("archivedAt").is_some();
        let pinned = entry.time("pinnedAt").is_some() && !archived;
        let mut listing = Listing::of(entry);
        listing.parent_key = key.cron_run().map(|(job, _)| job.to_string()).or(listing.parent_key);
        let listing = serde_json::to_string(&listing)?;
        let mut put_row = self.sql.prepare_cached("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?)")?;
        put_row.execute(params![
            key.as_str(),
            transcript,
            entry.updated_at().unwrap_or(0),
            pinned,
            archived,
            listing
        ])?;
        let mut put_entry = self.sql.prepare_cached("INSERT OR REPLACE INTO entries VALUES (?, ?)")?;
        put_entry.execute(params![key.as_str(), compress(&serde_json::to_vec(entry)?)?])?;
        self.row(key)?.ok_or_else(|| StoreError::Damaged(format!("{key} has no transcript")))
    }

    /// Its transcript stays.
    pub fn remove_row(&self, key: &SessionKey) -> Result<()> {
        self.sql.execute("DELETE FROM sessions WHERE key = ?", [key.as_str()])?;
        self.sql.execute("DELETE FROM entries WHERE key = ?", [key.as_str()])?;
        Ok(())
    }

    pub fn update_entry(&self, row: &Row, update: impl FnOnce(&mut Entry)) -> Result<Row> {
        let mut entry = self.entry(&row.key)?.unwrap_or_default();
        update(&mut entry);
        self.put_row(&row.key, row.transcript, &entry)
    }
}
