//! Turns short texts into vectors that lie close when the texts mean the same. It reads a
//! sentence-transformers folder with a BERT model, and pools by the mean.

mod bert;

use std::path::{Path, PathBuf};

use tokenizers::{Tokenizer, TruncationParams};

use crate::bert::Bert;

/// What a model's folder must hold.
pub const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
/// A longer text is known by its start.
const MAX_TOKENS: usize = 128;
const MAX_BYTES: usize = 2048;
/// Texts share their matrix products up to about this many tokens.
const BATCH_TOKENS: usize = 512;
const MAX_THREADS: usize = 4;

#[derive(Debug, thiserror::Error)]
#[error("The embedding model in {} cannot be used: {cause}. It must be a BERT model in the files {}.", folder.display(), FILES.join(", "))]
pub struct EmbedError {
    folder: PathBuf,
    cause: String,
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

pub struct Embedder {
    tokenizer: Tokenizer,
    bert: Bert,
}

/// A direction: a signed byte to each dimension, scaled so that its largest is 127.
pub type Vector = Vec<u8>;

impl Embedder {
    pub fn open(folder: &Path) -> Result<Self, EmbedError> {
        let open = || -> Result<Self, Cause> {
            let [config, tokenizer, weights] =
                FILES.map(|name| std::fs::read(folder.join(name)).map_err(|error| format!("{name}: {error}")));
            let (bert, mut tokenizer) = (Bert::read(&config?, &weights?)?, Tokenizer::from_bytes(tokenizer?)?);
            let truncation = TruncationParams { max_length: MAX_TOKENS.min(bert.positions()), ..Default::default() };
            tokenizer.with_padding(None).with_truncation(Some(truncation))?;
            Ok(Self { tokenizer, bert })
        };
        open().map_err(|cause| EmbedError { folder: folder.into(), cause: cause.to_string() })
    }

    fn token_ids(&self, text: &str) -> Vec<u32> {
        let encoded = self.tokenizer.encode_fast(&text[..text.floor_char_boundary(MAX_BYTES)], true);
        encoded.map(|encoded| encoded.get_ids().to_vec()).unwrap_or_default()
    }

    /// One vector for each text.
    pub fn embed(&self, texts: &[&str]) -> Vec<Vector> {
        let ids: Vec<_> = texts.iter().map(|text| self.token_ids(text)).collect();
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        std::thread::scope(|scope| {
            let shares = ids.chunks(ids.len().div_ceil(threads).max(1));
            let workers: Vec<_> = shares.map(|share| scope.spawn(|| self.embed_ids(share))).collect();
            workers
                .into_iter()
                .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    fn embed_ids(&self, texts: &[Vec<u32>]) -> Vec<Vector> {
        let mut tokens = 0;
        let batches = texts.chunk_by(|text, _| {
            tokens += text.len();
            tokens < BATCH_TOKENS || std::mem::take(&mut tokens) == 0
        });
        let quantised = |mean: Vec<f32>| {
            let largest = mean.iter().fold(f32::MIN_POSITIVE, |largest, value| value.abs().max(largest));
            mean.iter().map(|value| (value / largest * 127.0).round() as i8 as u8).collect()
        };
        batches.flat_map(|batch| self.bert.means(batch)).map(quantised).collect()
    }
}

pub fn cosine(a: &[u8], b: &[u8]) -> f32 {
    let dot = |a: &[u8], b: &[u8]| {
        a.iter().zip(b).map(|(a, b)| i32::from(*a as i8) * i32::from(*b as i8)).sum::<i32>() as f32
    };
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(1.0)
}
