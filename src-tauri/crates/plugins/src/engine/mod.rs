//! A plugin's engine behind the engine trait. Whatever goes wrong in it, `legacy` takes over.

mod assembly;
mod calls;
mod compaction;
mod selection;
mod subagents;
mod turns;

use std::sync::Arc;

use async_trait::async_trait;
use creel_context::{Assembled, CompactRequest, Compacted, ContextEngine, Conversation, EngineInfo, Legacy, Turn};
use creel_models::{ModelError, Runner};
use parking_lot::Mutex;

use self::assembly::Assembly;
pub(crate) use self::selection::Instance;
pub use self::selection::{Quarantine, Selection};
pub use self::subagents::Spawned;
use crate::registry::Plugin;
use crate::visit::Place;

/// These may take so many times the usual limit.
pub(crate) const FOR_COMPACTION: u32 = 9;
const AFTER_A_TURN: u32 = 3;

/// The selected engine, for one run on one chat.
pub(crate) struct PluginEngine {
    plugin: Arc<Plugin>,
    instance: Arc<Instance>,
    place: Place,
    assembly: Mutex<Option<Assembly>>,
    /// The id of the message that this run answers.
    prompt_id: Mutex<Option<String>>,
}

#[async_trait]
impl ContextEngine for PluginEngine {
    fn info(&self) -> EngineInfo<'_> {
        // One that is only being restarted still owns the history, which `legacy` would compact at once.
        match self.is_quarantined() {
            false => EngineInfo {
                id: &self.instance.id,
                owns_compaction: self.instance.info["ownsCompaction"] == true,
                recalls: false,
                is_built_in: false,
            },
            true => Legacy.info(),
        }
    }

    fn refusal(&self, operation: &str, runner: Runner) -> Option<String> {
        let needs = &self.instance.info["hostRequirements"][operation];
        let needed = needs["requiredCapabilities"].as_array()?.iter().filter_map(|name| name.as_str());
        let missing: Vec<_> = needed.filter(|capability| !runner.offers(capability)).collect();
        let remedy = needs["unsupportedMessage"].as_str().unwrap_or("Choose another runner, or another engine.");
        (self.is_usable() && !missing.is_empty()).then(|| {
            let (id, missing) = (&self.instance.id, missing.join(", "));
            format!("The context engine {id} needs {missing}, which the runner ({}) lacks. {remedy}", runner.label)
        })
    }

    async fn assemble(&self, conversation: &Conversation, history: usize, turn: &Turn<'_>) -> Assembled {
        self.assemble_history(conversation, history, turn).await.unwrap_or_default()
    }

    async fn compact(&self, request: CompactRequest<'_>, turn: &Turn<'_>) -> Result<Compacted, ModelError> {
        self.assembly.lock().take();
        match self.compact_its_way(request, turn).await {
            Some(compacted) => compacted,
            None => Legacy.compact(request, turn).await,
        }
    }

    async fn after_compaction(&self, turn: &Turn<'_>) {
        let fence = self.prompt_id.lock().clone();
        self.maintain(turn, fence).await;
    }

    async fn after_turn(&self, turn: &Turn<'_>) -> bool {
        self.finish_turn(turn).await.unwrap_or(false)
    }
}
