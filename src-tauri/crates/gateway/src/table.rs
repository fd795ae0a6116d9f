//! Every operation, defined once. Dispatch, typed calls and the TypeScript types all come from here.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use ts_rs::{Config, TS, TypeVisitor};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::handlers::*;
use crate::protocol as p;

pub trait Method {
    const NAME: &'static str;
    /// It needs the state directory to itself.
    const WRITES: bool;
    type Params: Serialize + DeserializeOwned + Send;
    type Result: Serialize + DeserializeOwned + Send;

    #[doc(hidden)]
    fn run(gateway: Arc<Gateway>, params: Self::Params) -> impl Future<Output = Result<Self::Result>> + Send;
}

const READ: bool = false;
const WRITE: bool = true;

macro_rules! methods {
    ($($marker:ident $name:literal $writes:ident ($params:ty) -> $result:ty = $handler:path;)*) => {
        pub mod methods {
            use super::*;
            $(
                pub struct $marker;

                impl Method for $marker {
                    const NAME: &'static str = $name;
                    const WRITES: bool = $writes;
                    type Params = $params;
                    type Result = $result;

                    fn run(gateway: Arc<Gateway>, params: $params) -> impl Future<Output = Result<$result>> + Send {
                        $handler(gateway, params)
                    }
                }
            )*
        }

        pub(crate) const NAMES: &[&str] = &[$($name),*];

        /// Whether the method of this name needs the state directory to itself.
        pub fn writes(name: &str) -> bool {
            match name {
                $($name => $writes,)*
                _ => false,
            }
        }

        pub(crate) async fn dispatch(gateway: Arc<Gateway>, name: &str, params: Value) -> Result<Box<RawValue>> {
            if name == methods::SessionsList::NAME {
                return gateway.list_as_json(params).await;
            }
            match name {
                $($name => Box::pin(call::<methods::$marker>(gateway, params)).await,)*
                _ => Err(ApiError::invalid(format!("unknown method: {name}"))),
            }
        }

        /// The parameters as their method reads them, written out again.
        #[cfg(any(test, fuzzing))]
        pub(crate) fn as_understood(name: &str, params: Value) -> Result<Value> {
            match name {
                $($name => Ok(serde_json::to_value(parse::<$params>(name, params)?)?),)*
                _ => Err(ApiError::invalid("unknown method")),
            }
        }

        fn declare_methods(types: &mut Declarations) -> String {
            [$(format!("  {:?}: {{ params: {}; result: {} }};\n", $name, types.name::<$params>(), types.name::<$result>())),*].concat()
        }
    };
}

methods! {
    Health              "health"                READ  (p::Empty) -> p::Health = status::health;
    Status              "status"                READ  (p::Empty) -> p::Status = status::status;
    Overview            "overview"              READ  (p::OverviewParams) -> p::Overview = overview::get;
    AgentsList          "agents.list"           READ  (p::Empty) -> p::AgentList = agents::list;
    AgentsCreate        "agents.create"         WRITE (p::CreateAgentParams) -> p::AgentInfo = agents::create;
    AgentsDelete        "agents.delete"         WRITE (p::AgentParams) -> p::AgentDeleted = agents::delete;
    AgentsRestore       "agents.restore"        WRITE (p::AgentParams) -> p::AgentInfo = agents::restore;
    SessionsList        "sessions.list"         READ  (p::ListParams) -> p::SessionList = list::list;
    SessionsSubscribe   "sessions.subscribe"    READ  (p::Empty) -> p::Subscribed = sessions::subscribe;
    SessionsDescribe    "sessions.describe"     READ  (p::KeyParams) -> p::Described = sessions::describe;
    SessionsCreate      "sessions.create"       WRITE (p::CreateParams) -> p::Created = life::create;
    SessionsPatch       "sessions.patch"        WRITE (p::PatchParams) -> p::Patched = sessions::patch;
    SessionsSearch      "sessions.search"       READ  (p::SearchParams) -> p::SearchResults = search::search;
    SessionsCompact     "sessions.compact"      WRITE (p::CompactParams) -> p::Compacted = chat::compact;
    SessionsReset       "sessions.reset"        WRITE (p::ResetParams) -> p::Created = life::reset;
    SessionsEarlier     "sessions.earlier"      READ  (p::KeyParams) -> p::EarlierSessions = life::earlier;
    SessionsResume      "sessions.resume"       WRITE (p::ResumeParams) -> p::Created = life::resume;
    SessionsFork        "sessions.fork"         WRITE (p::ForkParams) -> p::Forked = branches::fork;
    SessionsRewind      "sessions.rewind"       WRITE (p::RewindParams) -> p::Rewound = branches::rewind;
    BranchesList        "sessions.branches.list" READ (p::SessionKeyParams) -> p::Branches = branches::list;
    BranchesSwitch      "sessions.branches.switch" WRITE (p::SwitchParams) -> p::Rewound = branches::switch;
    SessionsDelete      "sessions.delete"       WRITE (p::DeleteParams) -> p::Deleted = removal::delete;
    SessionsRemoved     "sessions.removed"      READ  (p::RemovedParams) -> p::RemovedList = removal::removed;
    SessionsRestore     "sessions.restore"      WRITE (p::UndeleteParams) -> p::Undeleted = removal::restore;
    SessionsDestroy     "sessions.destroy"      WRITE (p::DestroyParams) -> p::Destroyed = destroy::destroy;
    SessionsCleanup     "sessions.cleanup"      WRITE (p::CleanupParams) -> p::Cleanup = cleanup::run;
    StorageUsage        "storage.usage"         READ  (p::UsageParams) -> p::DiskUsage = usage::usage;
    ChatInbound         "chat.inbound"          WRITE (p::InboundParams) -> p::Reply = inbound::receive;
    Wake                "wake"                  WRITE (p::WakeParams) -> p::Woken = inbound::wake;
    CronList            "cron.list"             READ  (p::Empty) -> p::JobList = cron::list;
    CronStatus          "cron.status"           READ  (p::Empty) -> p::SchedulerStatus = cron::status;
    CronPreview         "cron.preview"          READ  (p::SchedulePreviewParams) -> p::SchedulePreview = cron::preview;
    CronAdd             "cron.add"              WRITE (p::JobFields) -> p::Job = cron::add;
    CronUpdate          "cron.update"           WRITE (p::UpdateJobParams) -> p::Job = cron::update;
    CronRemove          "cron.remove"           WRITE (p::JobIdParams) -> p::JobRemoved = cron::remove;
    CronRun             "cron.run"              WRITE (p::RunJobParams) -> p::JobStarted = cron::run;
    CronRuns            "cron.runs"             READ  (p::JobRunsParams) -> p::JobRuns = cron::runs;
    SessionsUnsubscribe "sessions.unsubscribe"  READ  (p::Empty) -> p::Subscribed = lookup::unsubscribe;
    MessagesSubscribe   "sessions.messages.subscribe" READ (p::KeyParams) -> p::Subscribed = lookup::subscribe;
    MessagesUnsubscribe "sessions.messages.unsubscribe" READ (p::Empty) -> p::Subscribed = lookup::unsubscribe;
    SessionsResolve     "sessions.resolve"      READ  (p::LookupParams) -> p::Resolved = lookup::resolve;
    SessionsPreview     "sessions.preview"      READ  (p::GlanceParams) -> p::Glances = lookup::preview;
    SessionsUsage       "sessions.usage"        READ  (p::SpendingParams) -> p::Spending = spending::usage;
    CheckpointsList     "sessions.compaction.list" READ (p::KeyParams) -> p::CheckpointList = checkpoints::list;
    CheckpointsGet      "sessions.compaction.get" READ (p::CheckpointParams) -> p::AtCheckpoint = checkpoints::get;
    CheckpointsBranch   "sessions.compaction.branch" WRITE (p::CheckpointParams) -> p::AtCheckpoint = checkpoints::branch;
    CheckpointsRestore  "sessions.compaction.restore" WRITE (p::CheckpointParams) -> p::AtCheckpoint = checkpoints::restore;
    Agent               "agent"                 WRITE (p::AgentRunParams) -> p::AgentRun = agent_runs::run;
    AgentWait           "agent.wait"            READ  (p::WaitParams) -> p::RunWaited = agent_runs::wait;
    ChatInject          "chat.inject"           WRITE (p::InjectParams) -> p::Injected = agent_runs::inject;
    QuestionList        "question.list"         READ  (p::Empty) -> Value = lookup::questions;
    PluginApprovalList  "plugin.approval.list"  READ  (p::Empty) -> Vec<Value> = lookup::plugin_approvals;
    DevicesList         "device.pair.list"      READ  (p::Empty) -> p::Devices = devices::list;
    DeviceApprove       "device.pair.approve"   WRITE (p::PairingParams) -> p::PairingResolved = devices::approve;
    DeviceReject        "device.pair.reject"    WRITE (p::PairingParams) -> p::PairingResolved = devices::reject;
    DeviceRemove        "device.pair.remove"    WRITE (p::DeviceParams) -> p::PairingResolved = devices::remove;
    DeviceRevoke        "device.token.revoke"   WRITE (p::DeviceParams) -> p::PairingResolved = devices::revoke;
    WebLink             "web.link"              READ  (p::Empty) -> p::WebLink = devices::web_link;
    LogsTail            "logs.tail"             READ  (p::LogParams) -> p::LogTail = logs::tail;
    ConfigGet           "config.get"            READ  (p::Empty) -> p::ConfigView = config::get;
    ConfigPatch         "config.patch"          WRITE (p::ConfigPatchParams) -> p::ConfigView = config::patch;
    ContextPreview      "context.preview"       READ  (p::ContextParams) -> p::ContextPreview = context::preview;
    ContextTimeline     "context.timeline"      READ  (p::SessionKeyParams) -> p::Timeline = context::timeline;
    ContextRecalled     "context.recalled"      READ  (p::RecalledParams) -> p::RecalledTurns = context::recalled;
    ContextPin          "context.pin"           WRITE (p::PinParams) -> p::Pins = context::pin;
    CompactionList      "compaction.list"       READ  (p::SessionKeyParams) -> p::Compactions = compactions::list;
    CompactionPreview   "compaction.preview"    READ  (p::DraftParams) -> p::Drafted = compactions::preview;
    CompactionApply     "compaction.apply"      WRITE (p::ApplyParams) -> p::Compactions = compactions::apply;
    CompactionEdit      "compaction.edit"       WRITE (p::EditParams) -> p::Compactions = compactions::edit;
    CompactionUndo      "compaction.undo"       WRITE (p::UndoParams) -> p::Compactions = compactions::undo;
    EmbeddingsStatus    "embeddings.status"     READ  (p::Empty) -> p::Embeddings = embeddings::status;
    EmbeddingsSet       "embeddings.set"        WRITE (p::EmbeddingsParams) -> p::Embeddings = embeddings::set;
    McpList             "mcp.list"              READ  (p::Empty) -> p::McpServers = mcp::list;
    McpProbe            "mcp.probe"             READ  (p::McpProbeParams) -> p::McpServers = mcp::probe;
    McpAdd              "mcp.add"               WRITE (p::McpAddParams) -> p::McpServers = mcp::add;
    McpConfigure        "mcp.configure"         WRITE (p::McpConfigureParams) -> p::McpServers = mcp::configure;
    McpRemove           "mcp.remove"            WRITE (p::McpNameParams) -> p::McpServers = mcp::remove;
    ChatHistory         "chat.history"          READ  (p::HistoryParams) -> p::History = history::history;
    ChatFind            "chat.find"             READ  (p::FindParams) -> p::Found = search::find_in_chat;
    ChatSend            "chat.send"             WRITE (p::SendParams) -> p::RunStarted = chat::send;
    ChatRetry           "chat.retry"            WRITE (p::SessionKeyParams) -> p::RunStarted = chat::retry;
    ChatAbort           "chat.abort"            READ  (p::AbortParams) -> p::Aborted = chat::abort;
    CommandsList        "commands.list"         READ  (p::Empty) -> p::CommandList = chat::commands;
    ApprovalList        "exec.approval.list"    READ  (p::Empty) -> Vec<p::Approval> = chat::approvals;
    ApprovalResolve     "exec.approval.resolve" READ  (p::ResolveParams) -> p::Done = chat::resolve;
    ImportDetect        "import.detect"         READ  (p::DetectParams) -> p::Detected = import::detect;
    ImportRun           "import.run"            WRITE (p::ImportParams) -> p::Report = import::copy;
    ImportInPlace       "import.inPlace"        WRITE (p::ScopeParams) -> p::Report = import::in_place;
    ImportSamples       "import.samples"        WRITE (p::Empty) -> p::Report = import::samples;
    ImportCancel        "import.cancel"         READ  (p::Empty) -> p::Done = import::cancel;
    ImportPreview       "import.preview"        READ  (p::ImportParams) -> p::Report = import::preview;
    ImportFollow        "import.follow"         WRITE (p::FollowParams) -> p::SettingsView = import::follow;
    ImportOfferSettings "import.offerSettings"  READ  (p::ImportParams) -> p::SettingsOffer = import::offer_settings;
    ImportTakeSettings  "import.takeSettings"   WRITE (p::TakeSettingsParams) -> p::SettingsView = import::take_settings;
    MigrationCheck      "migration.check"       READ  (p::CheckParams) -> p::Report = migration::check;
    MigrationRuns       "migration.runs"        READ  (p::RunsParams) -> p::Runs = migration::runs;
    MigrationRestore    "migration.restore"     WRITE (p::RestoreParams) -> p::Report = migration::restore;
    MigrationRecover    "migration.recover"     WRITE (p::RecoverParams) -> p::Report = migration::recover;
    ExportRun           "export.run"            READ  (p::ExportParams) -> p::Exported = migration::export;
    DoctorCheck         "doctor.check"          READ  (p::Empty) -> p::Checkup = upkeep::check;
    DoctorGlance        "doctor.glance"         READ  (p::Empty) -> p::Checkup = upkeep::glance;
    DoctorFix           "doctor.fix"            WRITE (p::Empty) -> p::Checkup = upkeep::fix;
    StoreRebuild        "store.rebuild"         WRITE (p::Empty) -> p::Done = upkeep::rebuild;
    StoreVacuum         "store.vacuum"          WRITE (p::ScopeParams) -> p::Report = upkeep::vacuum;
    BackupCreate        "backup.create"         READ  (p::BackupParams) -> p::Backup = upkeep::back_up;
    BackupList          "backup.list"           READ  (p::Empty) -> p::Backups = upkeep::backups;
    BackupRestore       "backup.restore"        WRITE (p::BackupRestoreParams) -> p::BackupRestored = upkeep::restore_backup;
    PluginsList         "plugins.list"          READ  (p::Empty) -> p::PluginList = plugins::list;
    PluginsInstall      "plugins.install"       WRITE (p::PluginInstallParams) -> p::PluginInstalled = plugins::install;
    PluginsUninstall    "plugins.uninstall"     WRITE (p::PluginParams) -> p::PluginList = plugins::uninstall;
    PluginsSetEnabled   "plugins.setEnabled"    WRITE (p::PluginSwitchParams) -> p::PluginList = plugins::set_enabled;
    PluginsConfigure    "plugins.configure"     WRITE (p::PluginConfigParams) -> p::PluginList = plugins::configure;
    PluginsSelect       "plugins.select"        WRITE (p::PluginSelectParams) -> p::PluginList = plugins::select;
    PluginsRetry        "plugins.retry"         READ  (p::PluginRetryParams) -> p::PluginList = plugins::retry;
    ModelsList          "models.list"           READ  (p::Empty) -> p::ModelList = providers::list_models;
    ModelsDiscover      "models.discover"       READ  (p::Empty) -> p::Discovered = providers::discover;
    ModelsProbe         "models.probe"          READ  (p::ProbeParams) -> p::ModelServer = providers::probe;
    ModelsConnect       "models.connect"        WRITE (p::ConnectParams) -> p::SettingsView = providers::connect;
    RunnersList         "runners.list"          READ  (p::Empty) -> p::RunnerList = runners::list;
    RunnersUse          "runners.use"           WRITE (p::UseRunnerParams) -> p::RunnerList = runners::choose;
    CodexStatus         "codex.status"          READ  (p::Empty) -> p::CodexAccount = codex::status;
    CodexList           "codex.threads.list"    READ  (p::ThreadQuery) -> p::CodexThreads = codex::list;
    CodexArchive        "codex.threads.archive" READ  (p::ArchiveThreadParams) -> p::Done = codex::archive;
    CodexUnarchive      "codex.threads.unarchive" READ (p::ThreadParams) -> p::Done = codex::unarchive;
    CodexPin            "codex.threads.pin"     WRITE (p::PinThreadParams) -> p::Done = codex::pin;
    AuthSave            "auth.save"             WRITE (p::SaveProfileParams) -> p::SettingsView = providers::save_profile;
    AuthRemove          "auth.remove"           WRITE (p::ProfileParams) -> p::SettingsView = providers::remove_profile;
    SettingsFields      "settings.fields"       READ  (p::Empty) -> p::SettingsForm = fields::list;
    SettingsCheck       "settings.check"        READ  (p::SetParams) -> p::Checked = fields::check;
    SettingsSet         "settings.set"          WRITE (p::SetParams) -> p::SettingsForm = fields::set;
    SettingsGet         "settings.get"          READ  (p::Empty) -> p::SettingsView = settings::get;
    SettingsUpdate      "settings.update"       WRITE (p::SettingsUpdate) -> p::SettingsView = settings::update;
}

pub(crate) fn parse<T: DeserializeOwned>(method: &str, params: Value) -> Result<T> {
    let params = if params.is_null() { Value::Object(Default::default()) } else { params };
    serde_path_to_error::deserialize(params)
        .map_err(|error| ApiError::invalid(format!("invalid {method} params: {error}")))
}

async fn call<M: Method>(gateway: Arc<Gateway>, params: Value) -> Result<Box<RawValue>> {
    Ok(to_raw_value(&M::run(gateway, parse(M::NAME, params)?).await?)?)
}

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl Declarations {
    fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::visit_generics(self);
        T::name(&self.config)
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() && !self.by_name.contains_key(&T::ident(&self.config)) {
            let declaration = format!("{}export {}\n\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            self.by_name.insert(T::ident(&self.config), declaration);
            T::visit_dependencies(self);
        }
    }
}

/// The contents of `ui/src/api/generated.ts`.
pub fn typescript() -> String {
    let mut types = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    let methods = declare_methods(&mut types);
    types.visit::<ApiError>();
    types.visit::<p::GatewayEvent>();
    types.visit::<p::MessageMeta>();
    types.visit::<crate::remote::RemoteView>();
    types.visit::<crate::remote::ConnectionInfo>();
    types.visit::<crate::remote::NewConnection>();
    types.visit::<crate::remote::LinkState>();
    let declarations: String = types.by_name.into_values().collect();
    let header = "// Generated from the method table. To update: UPDATE_GENERATED=1 cargo test -p creel-gateway\n";
    let text = format!("{header}\n{declarations}export type Methods = {{\n{methods}}};\n");
    text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// Fails if the file, named from the root of the repository, is stale.
#[cfg(test)]
pub(crate) fn assert_generated(name: &str, text: &str) {
    let path = format!("{}/../../../{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    let saved = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(saved == text, "run this test with UPDATE_GENERATED=1");
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_typescript_types_are_current() {
        super::assert_generated("ui/src/api/generated.ts", &super::typescript());
    }
}
