//! Fetching a model's files from a Hugging Face hub.

use std::path::Path;
use std::time::Duration;

use creel_config::private;
use futures_util::StreamExt;
use reqwest::Client;
use tokio::io::AsyncWriteExt;

use crate::endpoint::root_cause;

const DEFAULT_HUB: &str = "https://huggingface.co";
const SILENCE: Duration = Duration::from_secs(300);
const MAX_FILE_BYTES: usize = 2 << 30;

#[derive(Debug, thiserror::Error)]
#[error(
    "{model} was not downloaded: {cause}. Check the name and the connection, set HF_ENDPOINT to a mirror, or give a folder that holds the model."
)]
pub struct HubError {
    model: String,
    cause: String,
}

/// Files that `folder` has already are kept, and each appears there only once it is whole.
pub async fn download(model: &str, files: &[&str], folder: &Path) -> Result<(), HubError> {
    let failure = |cause: String| HubError { model: model.into(), cause };
    let is_part = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !model.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name)) {
        return Err(failure("a name on the hub has the form owner/model".into()));
    }
    let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let hub = setting("HF_ENDPOINT").unwrap_or(DEFAULT_HUB.into());
    for file in files.iter().filter(|file| !folder.join(file).is_file()) {
        if setting("HF_HUB_OFFLINE").is_some_and(|value| !["0", "false"].contains(&&*value.to_lowercase())) {
            return Err(failure("HF_HUB_OFFLINE is set".into()));
        }
        let address = format!("{}/{model}/resolve/main/{file}", hub.trim_end_matches('/'));
        let partial = folder.join(format!("{file}.partial"));
        let fetch = async {
            let request = Client::builder().read_timeout(SILENCE).build()?.get(address);
            let request = setting("HF_TOKEN").into_iter().fold(request, |request, token| request.bearer_auth(token));
            let response = request.send().await?;
            if !response.status().is_success() {
                return Err(format!("the hub answered {}", response.status()).into());
            }
            private::create_dir(folder)?;
            let (mut chunks, mut saved, mut bytes) =
                (response.bytes_stream(), tokio::fs::File::create(&partial).await?, 0);
            while let Some(chunk) = chunks.next().await.transpose()? {
                bytes += chunk.len();
                if bytes > MAX_FILE_BYTES {
                    return Err("it is larger than 2 GB".into());
                }
                saved.write_all(&chunk).await?;
            }
            saved.sync_all().await?;
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>(tokio::fs::rename(&partial, folder.join(file)).await?)
        };
        if let Err(error) = fetch.await {
            _ = std::fs::remove_file(&partial);
            return Err(failure(format!("{file}: {}", root_cause(&*error))));
        }
    }
    Ok(())
}
