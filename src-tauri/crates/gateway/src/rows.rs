//! Stored rows as clients see them.

use std::collections::HashMap;
use std::sync::Arc;

use creel_config::Settings;
use creel_models::{Window, catalogue_window};
use creel_session::{AgentId, SessionKey};
use creel_store::{Listing, Outline, Row};

use crate::gateway::Gateway;
use crate::models::model_of_chat;
use crate::protocol::{SessionDefaults, SessionRow};

#[derive(Clone)]
struct NextModel {
    provider: String,
    id: String,
    window: Window,
}

/// Works out each agent's model once, however many rows there are.
pub(crate) struct RowViews<'a> {
    gateway: &'a Gateway,
    settings: Arc<Settings>,
    agent_models: HashMap<AgentId, Option<NextModel>>,
}

impl<'a> RowViews<'a> {
    pub fn new(gateway: &'a Gateway) -> Self {
        Self { gateway, settings: gateway.settings.current(), agent_models: HashMap::new() }
    }

    fn next_model(&mut self, agent: &AgentId, listing: &Listing) -> Option<NextModel> {
        let resolve = || {
            let config = model_of_chat(&self.settings, agent, listing).ok()?;
            Some(NextModel { window: self.gateway.models.window(&config), provider: config.provider, id: config.id })
        };
        if listing.model_override.is_some() {
            return resolve();
        }
        self.agent_models.entry(agent.clone()).or_insert_with(resolve).clone()
    }

    pub fn defaults(&mut self) -> SessionDefaults {
        let model = self.next_model(&self.gateway.default_agent(), &Listing::default());
        let context_tokens = model.as_ref().map_or(Window::or_unknown(None), |model| model.window).tokens;
        let (model_provider, model) = model.map(|model| (model.provider, model.id)).unzip();
        SessionDefaults { model_provider, model, context_tokens }
    }

    pub fn title(&self, key: &SessionKey, listing: Option<&Listing>, outline: &Outline) -> String {
        let named = listing.and_then(|listing| listing.label.as_deref().or(listing.display_name.as_deref()));
        let main = (key.rest() == self.settings.session.main_key()).then_some("Main chat");
        let unused = (outline.shown == 0 && (key.rest().starts_with("chat:") || key.rest().starts_with("chat-")))
            .then_some("New chat");
        named.or(main).or(outline.title.as_deref()).or(unused).unwrap_or(key.rest()).into()
    }

    pub fn view(&mut self, row: Row) -> SessionRow {
        let title = self.title(&row.key, Some(&row.listing), &row.outline);
        let Row { key, session_id, updated_at, pinned, archived, listing, outline, .. } = row;
        let (message_count, has_active_run) = (outline.displayed(), self.gateway.lanes.is_busy(&key));
        let by_engine = listing.engine_compactions.unwrap_or_default();
        let compacted_to = by_engine.tokens_after.filter(|_| by_engine.events == outline.events);
        // With no model to ask, the meter shows the window that the chat last ran with.
        let last_window =
            || Window::or_unknown(listing.context_tokens.or_else(|| catalogue_window(outline.model.as_deref()?)));
        let (window, model_provider, model) = match self.next_model(key.agent(), &listing) {
            Some(next) if next.window.known || outline.model.as_ref() != Some(&next.id) => {
                (next.window, Some(next.provider), Some(next.id))
            }
            Some(next) => (last_window(), Some(next.provider), Some(next.id)),
            None => (last_window(), outline.provider, outline.model),
        };
        let defaults = &self.settings.agents.defaults;
        SessionRow {
            key: key.to_string(),
            session_id,
            agent_id: key.agent().to_string(),
            kind: key.kind(),
            title,
            label: listing.label,
            display_name: listing.display_name,
            channel: key.channel().map(str::to_owned),
            last_message_preview: outline.preview,
            updated_at,
            age_ms: None,
            archived,
            pinned,
            unread: listing.unread.is_some(),
            parent_session_key: listing.parent_key,
            forked_from_parent: listing.forked,
            archived_at: listing.archived_at,
            pinned_at: listing.pinned_at,
            last_activity_at: listing.last_activity_at,
            size_bytes: None,
            derived_title: None,
            status: has_active_run.then(|| "running".into()),
            child_count: None,
            auth_profile: listing.auth_profile_override,
            reasoning_level: listing.reasoning_level,
            elevated_level: listing.elevated_level,
            send_policy: listing.send_policy,
            has_active_run,
            model_provider,
            model,
            thinking_level: listing.thinking_level.unwrap_or_else(|| defaults.thinking_default.name().into()),
            verbose_level: listing.verbose_level.or(defaults.verbose_default.clone()).unwrap_or_else(|| "off".into()),
            total_tokens: compacted_to.unwrap_or(outline.tokens),
            total_tokens_fresh: outline.estimated_tokens == 0 && compacted_to.is_none(),
            context_tokens: window.tokens,
            context_tokens_known: window.known,
            lifetime_tokens: listing.lifetime_tokens,
            compaction_count: outline.compactions + by_engine.count,
            compacted_at: outline.compacted_at,
            message_count,
        }
    }
}
