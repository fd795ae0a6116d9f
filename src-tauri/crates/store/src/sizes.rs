//! How much room each transcript and each entry takes.

use creel_session::SessionKey;
use foldhash::HashMap;

use crate::database::Reader;
use crate::error::Result;
use crate::transcripts::TranscriptId;

#[derive(Clone, Copy, Debug, Default)]
pub struct Weight {
    /// The events in the database, as JSON.
    pub raw: u64,
    /// The same, as they are stored.
    pub stored: u64,
    /// Its archive file.
    pub archived: u64,
}

impl Reader<'_> {
    pub fn weights(self) -> Result<HashMap<TranscriptId, Weight>> {
        let mut select = self.sql.prepare_cached(
            "SELECT transcript, sum(raw_bytes), sum(octet_length(data)), 0 FROM blocks INDEXED BY block_sizes GROUP BY 1
             UNION ALL SELECT transcript, 0, 0, bytes FROM archives",
        )?;
        let mut weights = HashMap::<_, Weight>::default();
        for row in select.query_map([], |row| <(TranscriptId, i64, i64, i64)>::try_from(row))? {
            let (transcript, raw, stored, archived) = row?;
            let weight = weights.entry(transcript).or_default();
            weight.raw += raw as u64;
            weight.stored += stored as u64;
            weight.archived += archived as u64;
        }
        Ok(weights)
    }

    /// What each listed chat takes in the database, with its earlier sessions.
    pub fn chat_sizes(self) -> Result<HashMap<SessionKey, u64>> {
        let (weights, mut sizes) = (self.weights()?, HashMap::default());
        let mut select = self.sql.prepare_cached(
            "SELECT key, transcript FROM sessions UNION SELECT session_key, id FROM transcripts INDEXED BY transcripts_by_key",
        )?;
        for row in select.query_map([], |row| <(String, TranscriptId)>::try_from(row))? {
            let (key, transcript) = row?;
            *sizes.entry(SessionKey::within(self.agent, &key)).or_default() +=
                weights.get(&transcript).map_or(0, |weight| weight.stored);
        }
        Ok(sizes)
    }

    /// As JSON. A frame's header states that, so none is unpacked.
    pub fn entry_sizes(self) -> Result<HashMap<SessionKey, u64>> {
        let mut select = self.sql.prepare_cached("SELECT key, substr(data, 1, 18) FROM entries")?;
        let sizes = select.query_map([], |row| {
            let size = zstd::zstd_safe::get_frame_content_size(row.get_ref(1)?.as_blob()?).ok().flatten();
            Ok((SessionKey::within(self.agent, row.get_ref(0)?.as_str()?), size.unwrap_or(0)))
        })?;
        Ok(sizes.collect::<Result<_, _>>()?)
    }
}
