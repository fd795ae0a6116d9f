//! Asking a server which models it has, and how large their windows are.

use std::time::Duration;

use futures_util::future::join_all;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::endpoint::{Endpoint, public_url};
use crate::error::ModelError;
use crate::wire::Api;

const TIMEOUT: Duration = Duration::from_secs(10);
const LOCAL_SERVERS: [(&str, &str); 3] = [
    ("Ollama", "http://127.0.0.1:11434/v1"),
    ("LM Studio", "http://127.0.0.1:1234/v1"),
    ("llama.cpp", "http://127.0.0.1:8080/v1"),
];
/// Where llama.cpp, vLLM, OpenRouter, Groq, Mistral, Anthropic and Gemini put the window in a model list.
const WINDOW_FIELDS: [&str; 7] = [
    "/meta/n_ctx",
    "/max_model_len",
    "/context_length",
    "/context_window",
    "/max_context_length",
    "/max_input_tokens",
    "/inputTokenLimit",
];

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ServedModel {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
}

/// `models` is empty for a server that answers but keeps no list.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ModelServer {
    pub name: String,
    pub base_url: String,
    pub models: Vec<ServedModel>,
}

impl ModelServer {
    /// A server with one model answers for it under any name.
    pub fn window_of(&self, id: &str) -> Option<u64> {
        let only = self.models.first().filter(|_| self.models.len() == 1);
        self.models.iter().find(|model| model.id == id).or(only)?.context_window
    }
}

/// The server, and the form of its address under which it listed models.
pub async fn probe(endpoint: &Endpoint) -> Result<(Endpoint, ModelServer), ModelError> {
    let mut found = (endpoint.clone(), Vec::new());
    for candidate in endpoint.with_version().into_iter().chain([endpoint.clone()]) {
        let models = list(&candidate).await?;
        if !models.is_empty() {
            found = (candidate, models);
            break;
        }
    }
    let (endpoint, models) = found;
    let server = ModelServer { name: endpoint.name().into(), base_url: public_url(endpoint.address()), models };
    Ok((endpoint, server))
}

/// Tries the usual ports of the usual local servers.
pub async fn discover() -> Vec<ModelServer> {
    let probes = LOCAL_SERVERS.map(async |(name, address)| {
        let (_, server) = probe(&Endpoint::new(address, None, None, &[]).ok()?).await.ok()?;
        (!server.models.is_empty()).then(|| ModelServer { name: name.into(), ..server })
    });
    join_all(probes).await.into_iter().flatten().collect()
}

async fn list(endpoint: &Endpoint) -> Result<Vec<ServedModel>, ModelError> {
    let page = match endpoint.api {
        Api::Anthropic => "models?limit=1000",
        Api::Gemini => "models?pageSize=1000",
        Api::Chat | Api::Responses => "models",
    };
    let listing = match get(endpoint, page).await {
        Err(error @ (ModelError::Unreachable { .. } | ModelError::Key(_))) => return Err(error),
        answer => answer.unwrap_or_default(),
    };
    let listed = [&listing["data"], &listing["models"], &listing]
        .into_iter()
        .find_map(Value::as_array)
        .map(Vec::as_slice)
        .unwrap_or_default();
    let mut models: Vec<_> = listed.iter().filter_map(served_model).collect();
    if let Some(owner) = listed.first().and_then(|model| model["owned_by"].as_str()) {
        for (id, window) in loaded_windows(endpoint, owner).await.unwrap_or_default() {
            let named = models.iter_mut().filter(|model| id.as_ref().is_none_or(|id| *id == model.id));
            named.for_each(|model| model.context_window = model.context_window.or(window));
        }
    }
    Ok(models)
}

fn served_model(listed: &Value) -> Option<ServedModel> {
    let window = WINDOW_FIELDS.iter().find_map(|field| listed.pointer(field)?.as_u64().filter(|&tokens| tokens > 0));
    Some(ServedModel {
        id: listed["id"].as_str().or_else(|| listed["name"].as_str()?.strip_prefix("models/"))?.into(),
        context_window: window,
    })
}

/// Local servers state the window in force outside their model list. The owner that the list
/// names tells which server it is.
async fn loaded_windows(endpoint: &Endpoint, owner: &str) -> Option<Vec<(Option<String>, Option<u64>)>> {
    let (path, list, id, window) = match owner {
        "llamacpp" => {
            let properties = get(endpoint, "/props").await.ok()?;
            return Some(vec![(None, properties["default_generation_settings"]["n_ctx"].as_u64().filter(|&n| n > 0))]);
        }
        "library" => ("/api/ps", "models", "name", "context_length"),
        "organization_owner" => ("/api/v0/models", "data", "id", "loaded_context_length"),
        _ => return None,
    };
    let loaded = get(endpoint, path).await.ok()?;
    let models = loaded[list].as_array()?.iter();
    Some(models.filter_map(|model| Some((Some(model[id].as_str()?.into()), model[window].as_u64()))).collect())
}

async fn get(endpoint: &Endpoint, path: &str) -> Result<Value, ModelError> {
    let response = endpoint.send(endpoint.request(Method::GET, path)?.timeout(TIMEOUT)).await?;
    serde_json::from_str(&endpoint.text(response).await?).map_err(|_| endpoint.not_a_model())
}
