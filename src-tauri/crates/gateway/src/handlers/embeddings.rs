//! Turning recall's embeddings on and off. This is the only way by which a model is downloaded.

use std::sync::Arc;

use creel_agent::EMBEDDING_FILES;

use super::settings::save;
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;

const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const SETTING: [&str; 4] = ["agents", "defaults", "recall", "embeddingModel"];

pub(super) fn view(gateway: &Gateway) -> Embeddings {
    let model = gateway.settings.current().agents.defaults.recall.embedding_model().map(str::to_owned);
    let problem = model.as_ref().and_then(|model| gateway.embeddings.check(model).err()).map(|error| error.to_string());
    Embeddings { model, default_model: DEFAULT_MODEL.into(), problem }
}

pub async fn status(gateway: Arc<Gateway>, _: Empty) -> Result<Embeddings> {
    gateway.blocking(|gateway| Ok(view(gateway))).await
}

pub async fn set(gateway: Arc<Gateway>, params: EmbeddingsParams) -> Result<Embeddings> {
    let model =
        params.model.as_deref().map(str::trim).filter(|model| !model.is_empty()).unwrap_or(DEFAULT_MODEL).to_owned();
    if params.enabled && !creel_config::expand(&model).is_absolute() {
        let folder = gateway.embeddings.folder_of(&model);
        let downloaded =
            gateway.closing.run_until_cancelled(creel_models::download(&model, &EMBEDDING_FILES, &folder)).await;
        downloaded
            .ok_or_else(|| {
                ApiError::unavailable("The gateway stopped. Turn embeddings on again to finish the download.")
            })?
            .map_err(ApiError::unavailable)?;
    }
    let work = move |gateway: &Gateway| {
        gateway.embeddings.unload();
        if params.enabled {
            gateway.embeddings.check(&model).map_err(ApiError::invalid)?;
        }
        save(gateway, |root| {
            if params.enabled { root.at(&SETTING[..3]).set(SETTING[3], model) } else { root.remove(&SETTING) }
        })?;
        Ok(view(gateway))
    };
    gateway.blocking(work).await
}
