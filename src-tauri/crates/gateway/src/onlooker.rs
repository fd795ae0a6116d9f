//! A chat that is only looked at: it takes no turn in its lane, asks no model and stores nothing.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use creel_agent::{Chat, CompactionStage, Draft, Host, Pick, Sender, Spawn, ToolStage, Trigger, Workspace};
use creel_config::Settings;
use creel_models::{Api, Model, ModelInfo};
use creel_plugins::Visit;
use creel_store::{Row, Store};
use parking_lot::Mutex;
use serde_json::Value;

use crate::commands::window_of;
use crate::gateway::Gateway;
use crate::models::model_of_chat;
use crate::plugins::place;
use crate::rows::RowViews;

pub(crate) struct Onlooker<'a> {
    gateway: &'a Gateway,
    store: Arc<Store>,
    row: Row,
    settings: Arc<Settings>,
    workspace: Workspace,
    pub plugins: Arc<Visit>,
    draft: Mutex<Draft>,
    /// The one that the next turn would ask, as far as is known without asking its server.
    pub model: ModelInfo,
}

impl<'a> Onlooker<'a> {
    pub fn new(gateway: &'a Gateway, store: Arc<Store>, row: Row) -> Self {
        let (settings, key) = (gateway.settings.current(), row.key.clone());
        let config = model_of_chat(&settings, key.agent(), &row.listing).ok();
        let workspace = Workspace::of(&key, &settings, gateway.stores.state_dir())
            .for_run(Sender::Operator, row.listing.elevated_level.as_deref());
        let view = RowViews::new(gateway).view(row.clone());
        let model = ModelInfo {
            api: Api::parse(config.as_ref().and_then(|config| config.api.as_deref())).unwrap_or(Api::Chat),
            window: window_of(&view),
            provider: view.model_provider.unwrap_or_default(),
            id: view.model.unwrap_or_default(),
            max_output: None,
            takes_images: config.is_none_or(|config| config.takes_images),
        };
        let plugins = gateway
            .plugins
            .visit_alone(place(store.clone(), &key, &row.session_id, &workspace), settings.clone())
            .into();
        Self { gateway, store, row, settings, workspace, plugins, draft: Mutex::default(), model }
    }

    pub async fn with_plugins(self) -> Self {
        let place = place(self.store.clone(), &self.row.key, &self.row.session_id, &self.workspace);
        Self { plugins: self.gateway.plugins.visit(place, self.settings.clone()).await.into(), ..self }
    }

    pub fn chat(&self) -> Chat<'_> {
        Chat {
            store: self.store.clone(),
            key: &self.row.key,
            run_id: "",
            trigger: Trigger::Message,
            thinking: None,
            settings: &self.settings,
            plugins: &self.plugins,
            embeddings: &self.gateway.embeddings,
            workspace: self.workspace.clone(),
            // Asking them would start other programs.
            toolboxes: Default::default(),
            clock: &self.gateway.clock,
            cancel: &self.gateway.closing,
            draft: &self.draft,
            host: self,
        }
    }
}

#[async_trait]
impl Host for Onlooker<'_> {
    async fn model(&self, _: Pick<'_>) -> Option<Result<Box<dyn Model>, String>> {
        None
    }

    async fn approve(&self, _: &str, _: &Path) -> bool {
        false
    }

    async fn spawn(&self, _: Spawn<'_>) -> Result<String, String> {
        Err("No turn is running.".into())
    }

    fn window_learned(&self, _: &ModelInfo, _: u64) {}
    fn draft_grew(&self) {}
    fn draft_finished(&self) {}
    fn stored(&self, _: &Row) {}
    fn tool(&self, _: &str, _: &str, _: ToolStage) {}
    fn compaction(&self, _: CompactionStage) {}
    fn announce(&self, _: Value) {}
}
