use creel_gateway::protocol::*;
use creel_gateway::{Connection, Empty, methods};
use creel_session::text::grouped;

use super::Result;
use crate::args::Models;
use crate::output::{Output, table};

pub async fn run(door: &Connection, action: Models, output: Output) -> Result {
    match action {
        Models::List => output.result(&door.call::<methods::ModelsList>(Empty {}).await?, listed),
        Models::Connect { url, model, context_window, key_env, api, fallback } => {
            let server = ProbeParams { base_url: url, api, api_key: key_env.as_deref().map(reference) };
            let added = format!("Added {model} to the fallbacks.");
            let settings = door
                .call::<methods::ModelsConnect>(ConnectParams {
                    server,
                    model,
                    context_window,
                    as_fallback: Some(fallback),
                })
                .await?;
            output.result(&settings, |settings| if fallback { added } else { connected(settings) });
        }
        Models::AddKey { provider, name, key_env } => {
            let added = format!("Added the key {provider}:{name}.");
            output.result(
                &door
                    .call::<methods::AuthSave>(SaveProfileParams { provider, name, api_key: reference(&key_env) })
                    .await?,
                |_| added,
            );
        }
        Models::RemoveKey { id } => {
            output.result(&door.call::<methods::AuthRemove>(ProfileParams { id }).await?, |_| "Removed.".into())
        }
    }
    Ok(())
}

fn reference(variable: &str) -> String {
    format!("${{{variable}}}")
}

fn listed(list: &ModelList) -> String {
    let line = |model: &ModelInfo| [format!("{}/{}", model.provider, model.id), grouped(model.context_window)];
    match list.models.len() {
        0 => "No models. Connect one with `creel models connect`.".into(),
        _ => table(&list.models.iter().map(line).collect::<Vec<_>>()),
    }
}

fn connected(settings: &SettingsView) -> String {
    let Some(model) = &settings.model else { return settings.problem.clone().unwrap_or_default() };
    let window = match model.context_window_known {
        true => format!("Chats compact at {} of {} tokens.", grouped(model.compacts_at), grouped(model.context_window)),
        false => "The server does not state its window; pass --context-window so that chats compact in time.".into(),
    };
    format!("Connected {}/{}. {window}", model.provider, model.id)
}
