//! The embedding model, and the vectors of a chat's messages. Nothing is loaded while embeddings are off.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use creel_context::recall::gist;
use creel_embed::{EmbedError, Embedder, cosine};
use creel_session::{SessionKey, id_hash};
use creel_store::{Embedded, Reach, Reader, Store, StoreError};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

/// Older messages than so many are recalled by their words alone.
const MAX_VECTORS: usize = 5000;
/// Vectors are stored so many at a time. A turn waits for one such batch at most.
const BATCH: usize = 64;

pub struct Embeddings {
    state_dir: PathBuf,
    loaded: Mutex<Option<(PathBuf, Arc<Meaning>)>>,
    catching_up: Mutex<()>,
}

pub(crate) struct Meaning {
    embedder: Embedder,
    /// Marks the vectors that it made.
    id: i64,
}

impl Embeddings {
    pub fn new(state_dir: &Path) -> Self {
        Self { state_dir: state_dir.into(), loaded: Mutex::default(), catching_up: Mutex::default() }
    }

    /// `model` is a folder's absolute path, or the name under which it was downloaded.
    pub fn folder_of(&self, model: &str) -> PathBuf {
        Some(creel_config::expand(model))
            .filter(|path| path.is_absolute())
            .unwrap_or_else(|| self.state_dir.join("models").join(model.replace(['/', '\\', '.', ':'], "--")))
    }

    fn load(&self, model: &str) -> Result<Arc<Meaning>, EmbedError> {
        let (folder, mut loaded) = (self.folder_of(model), self.loaded.lock());
        if let Some((_, meaning)) = loaded.as_ref().filter(|(known, _)| *known == folder) {
            return Ok(meaning.clone());
        }
        let meaning = Arc::new(Meaning { embedder: Embedder::open(&folder)?, id: id_hash(model) });
        *loaded = Some((folder, meaning.clone()));
        Ok(meaning)
    }

    pub fn check(&self, model: &str) -> Result<(), EmbedError> {
        self.load(model).map(drop)
    }

    pub fn unload(&self) {
        *self.loaded.lock() = None;
    }

    /// A model that does not load leaves recall to the words.
    pub(crate) fn meaning(&self, model: Option<&str>) -> Option<Arc<Meaning>> {
        let Some(model) = model else {
            self.unload();
            return None;
        };
        self.load(model).inspect_err(|error| tracing::warn!("{error}")).ok()
    }

    /// Embeds what the chat's next turns would otherwise wait for. One chat is done at a time.
    pub fn catch_up(
        &self,
        store: &Store,
        key: &SessionKey,
        model: &str,
        stop: &CancellationToken,
    ) -> Result<(), StoreError> {
        let (Some(_alone), Some(meaning)) = (self.catching_up.try_lock(), self.meaning(Some(model))) else {
            return Ok(());
        };
        let batch = |reader: Reader| {
            let Some(row) = reader.row(key)? else { return Ok(true) };
            let vectors = meaning.vectors(store, &reader.reach(key, row.transcript, None)?, false)?;
            Ok(vectors.iter().all(|embedded| embedded.vector.is_some()))
        };
        while !stop.is_cancelled() && !store.read(batch)? {}
        Ok(())
    }
}

impl Meaning {
    /// Makes and stores those that are missing: all of them, or else the newest batch.
    pub fn vectors(&self, store: &Store, reach: &Reach, all: bool) -> Result<Vec<Embedded>, StoreError> {
        let mut vectors = reach.vectors(self.id, MAX_VECTORS)?;
        vectors.sort_by_key(|embedded| embedded.vector.is_some());
        let missing = vectors.partition_point(|embedded| embedded.vector.is_none());
        for batch in vectors[..missing].chunks_mut(BATCH).take(if all { usize::MAX } else { 1 }) {
            let text_of = |embedded: &Embedded| {
                Ok(reach.talk(embedded.at..embedded.at + 1)?.pop().map(|said| said.event.text()).unwrap_or_default())
            };
            let texts = batch.iter().map(text_of).collect::<Result<Vec<_>, StoreError>>()?;
            let made = self.embedder.embed(&texts.iter().map(|text| gist(text)).collect::<Vec<_>>());
            batch.iter_mut().zip(made).for_each(|(embedded, vector)| embedded.vector = Some(vector));
            let (model, batch) = (self.id, batch.to_vec());
            store.write(move |writer| writer.put_vectors(model, &batch)).wait()?;
        }
        Ok(vectors)
    }

    pub fn cosines(&self, text: &str, vectors: &[Embedded]) -> Vec<(u32, f32)> {
        let wanted = self.embedder.embed(&[text]).concat();
        vectors.iter().filter_map(|embedded| Some((embedded.at, cosine(&wanted, embedded.vector.as_ref()?)))).collect()
    }
}
