//! Deleting for good, from a store and from the backups of it that Creel keeps.

use std::path::{Path, PathBuf};

use creel_session::{SessionKey, file_id};
use creel_store::{Store, StoreError, Stores, TranscriptId};

use crate::backup::backups;
use crate::error::Result;
use crate::import::Doctor;
use crate::migration::manifest::ARCHIVE_DIR;
use crate::source::file_name;
use crate::source::layout::{DATABASE_NAME, entries};

/// Where else the text is.
pub struct Erasure {
    /// It is taken out of these.
    pub backups: Vec<String>,
    /// These are left as they are.
    pub originals: Vec<String>,
}

impl Doctor<'_> {
    /// The backups come first, so that after a failure the chat is still there to delete again. Of the
    /// `whole` chats, a backup may have sessions that the store no longer does.
    pub fn erase(
        &self,
        store: &Store,
        transcripts: &[TranscriptId],
        whole: &[SessionKey],
        dry_run: bool,
    ) -> Result<Erasure> {
        let (mut names, mut sources) = (Vec::new(), Vec::new());
        for &id in transcripts {
            names.extend(store.read(|reader| reader.names_of(id))?);
            sources.extend(store.read(|reader| reader.sources_of(id))?);
        }
        let mut erasure = Erasure { backups: Vec::new(), originals: self.originals(store, &names, sources) };
        for backup in backups(self.stores.state_dir()) {
            match self.erase_in_backup(Stores::new(backup.path.as_ref()).get(store.agent()), &names, whole, dry_run) {
                Ok(had_copy) => erasure.backups.extend(had_copy.then_some(backup.path)),
                Err(_) => erasure.originals.push(backup.path),
            }
        }
        if !dry_run {
            store.destroy(transcripts.to_vec(), self.clock.now())?;
        }
        Ok(erasure)
    }

    fn erase_in_backup(
        &self,
        backup: Result<Option<std::sync::Arc<Store>>, StoreError>,
        names: &[String],
        whole: &[SessionKey],
        dry_run: bool,
    ) -> Result<bool, StoreError> {
        let Some(backup) = backup? else { return Ok(false) };
        let mut copies = Vec::new();
        for name in names {
            copies.extend(backup.read(|reader| reader.transcript_of_session(name))?.map(|copy| copy.id));
        }
        for key in whole {
            copies.extend(backup.read(|reader| reader.transcripts_of_key(key))?);
        }
        copies.sort_unstable();
        copies.dedup();
        let had_copy = !copies.is_empty();
        if had_copy && !dry_run {
            backup.destroy(copies, self.clock.now())?;
        }
        Ok(had_copy)
    }

    fn originals(&self, store: &Store, names: &[String], sources: Vec<String>) -> Vec<String> {
        let (sessions, ids) = (store.archive_folder(), names.iter().map(|name| file_id(name)).collect::<Vec<_>>());
        let within = |folder: &Path| entries(folder).unwrap_or_default().into_iter();
        let is_named = |path: &PathBuf| {
            let name = file_name(path);
            ids.iter().any(|id| name.split('.').any(|part| part.split("-topic-").next() == Some(id)))
        };
        let loose = within(&sessions).filter(|path| !creel_store::is_archive_name(&file_name(path)));
        let mut found: Vec<_> = loose.chain(within(&sessions.with_file_name(ARCHIVE_DIR))).filter(is_named).collect();
        found.extend(
            within(store.path().parent().unwrap_or(&sessions)).filter(|path| file_name(path).contains(".corrupt-")),
        );

        let own = dunce::canonicalize(self.stores.state_dir()).unwrap_or_default();
        let place = |source: PathBuf| if source == own { store.path().with_file_name(DATABASE_NAME) } else { source };
        found.extend(sources.into_iter().map(PathBuf::from).map(place).filter(|source| source.exists()));
        found.sort();
        found.dedup();
        found.iter().map(|path| path.display().to_string()).collect()
    }
}
