use creel_gateway::protocol::{ConnectParams, ModelList, SettingsView};
use creel_gateway::{Connection, Empty, methods};
use creel_session::text::grouped;

use super::Result;
use crate::args::Models;
use crate::output::{Output, table};

pub async fn run(door: &Connection, action: Models, output: Output) -> Result {
    match action {
        Models::List => output.result(&door.call::<methods::ModelsList>(Empty {}).await?, listed),
        Models::Connect { url, model, context_window, key_env } => {
            let params = ConnectParams {
                base_url: url,
                api_key: key_env.map(|name| format!("${{{name}}}")),
                model,
                context_window,
            };
            output.result(&door.call::<methods::ModelsConnect>(params).await?, connected);
        }
    }
    Ok(())
}

fn listed(list: &ModelList) -> String {
    let line = |model: &creel_gateway::protocol::ModelInfo| {
        [format!("{}/{}", model.provider, model.id), grouped(model.context_window)]
    };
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
