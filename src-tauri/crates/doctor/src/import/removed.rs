//! What an import must not bring back.

use creel_session::SessionKey;
use creel_store::{Store, Tombstones};
use foldhash::HashSet;

use super::Target;
use crate::error::Result;
use crate::report::Issue;
use crate::source::{SourceTranscript, file_name};

pub(super) fn remark(gone: &SourceTranscript, key: &SessionKey) -> Option<Issue> {
    let message = "This chat was deleted for good in Creel, so it is not imported.";
    gone.parts.first().map(|part| Issue::new("deleted_for_good", &part.path, message).about(key))
}

impl Target {
    /// Leaves out sessions that were deleted for good, and the store's own archives, which lie among
    /// the legacy files. Returns the openings by which a copy of the former is known.
    pub(super) fn pass_over_removed(&mut self, store: &Store) -> Result<HashSet<i64>> {
        let (Tombstones { session_ids, openings }, own) =
            store.read(|reader| Ok((reader.tombstones()?, reader.archive_names()?)))?;
        let own: HashSet<_> = own.into_iter().collect();
        self.source.transcripts.retain_mut(|transcript| {
            let is_own = transcript.parts.extract_if(.., |part| own.contains(&file_name(&part.path))).count() > 0;
            !(is_own && transcript.parts.is_empty() && transcript.expected_file.is_none())
        });

        for gone in self.source.transcripts.extract_if(.., |transcript| session_ids.contains(&transcript.session_id)) {
            self.report.remarks.extend(remark(&gone, &gone.key_or_recovered(store.agent())));
        }
        self.source.rows.retain(|row| !session_ids.contains(&row.session_id));
        Ok(openings)
    }
}
