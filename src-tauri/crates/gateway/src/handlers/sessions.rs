use std::sync::Arc;

use creel_session::SessionKey;
use creel_store::{Row, Store};

use crate::chat_settings::{EntryFields, apply, entry_fields};
use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::protocol::*;
use crate::rows::RowViews;

/// The socket notes which connections asked; the other doors get every event anyway.
pub async fn subscribe(_: Arc<Gateway>, _: Empty) -> Result<Subscribed> {
    Ok(Subscribed { subscribed: true, key: None })
}

pub async fn describe(gateway: Arc<Gateway>, params: KeyParams) -> Result<Described> {
    let row = gateway.blocking(move |gateway| gateway.row(&gateway.key(&params.key)?)).await?;
    Ok(Described { session: row.map(|row| RowViews::new(&gateway).view(row)) })
}

pub(super) fn check_label(store: &Store, key: &SessionKey, label: Option<&str>) -> Result<()> {
    match label.map(|label| store.read(|reader| reader.row_labelled(label))).transpose()?.flatten() {
        Some(other) if other.key != *key => {
            Err(ApiError::invalid(format!("The chat {} has that name already. Choose another.", other.key)))
        }
        _ => Ok(()),
    }
}

/// Starts the chat if it has no row.
pub(super) async fn apply_patch(
    gateway: &Gateway,
    store: &Store,
    key: &SessionKey,
    fields: EntryFields,
) -> Result<Row> {
    let (key, now, cwd) = (key.clone(), gateway.clock.now(), gateway.workspace(key));
    Ok(store
        .write(move |writer| writer.update_entry(&writer.open_session(&key, now, &cwd)?, |entry| apply(entry, fields)))
        .await?)
}

pub async fn patch(gateway: Arc<Gateway>, params: PatchParams) -> Result<Patched> {
    let key = gateway.key(&params.key)?;
    let fields = entry_fields(&params, &gateway.settings.current(), gateway.clock.now())?;
    // A model can be chosen before the first message, but marking a deleted chat must not start another.
    if params.unread.or(params.pinned).or(params.archived).is_some() || params.expected_session_id.is_some() {
        let row = gateway.existing_row(&key)?;
        if params.expected_session_id.is_some_and(|id| id != row.session_id) {
            return Err(ApiError::invalid("The chat has moved on to another session. Look at it again."));
        }
    }
    let store = gateway.store_for_writing(key.agent())?;
    check_label(&store, &key, params.label.as_deref())?;
    let row = apply_patch(&gateway, &store, &key, fields).await?;
    gateway.row_changed("patch", &row);
    let entry = store.read(|reader| reader.entry(&key))?.unwrap_or_default().0.into();
    let session = RowViews::new(&gateway).view(row);
    let resolved = SessionDefaults {
        model_provider: session.model_provider.clone(),
        model: session.model.clone(),
        context_tokens: session.context_tokens,
    };
    Ok(Patched { ok: true, key: key.to_string(), entry, session, resolved })
}
