//! The health of Creel's own stores and settings, and their repair.

use std::path::Path;
use std::sync::Arc;

use creel_config::ConfigError;
use creel_doctor::{Doctor, Scope};
use creel_store::{Condition, RowFilter, Store};

use super::embeddings;
use super::settings::view;
use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::*;

/// Unused space below this is not worth a mention.
const NOTABLE_FREE_BYTES: u64 = 32 << 20;

impl Finding {
    pub(super) fn ok(id: &str, title: impl Into<String>) -> Self {
        Self { id: id.into(), level: Level::Ok, title: title.into(), remedy: None, fixable: false }
    }

    pub(super) fn trouble(id: &str, level: Level, title: impl ToString, remedy: &str) -> Self {
        Self { level, remedy: Some(remedy.into()), ..Self::ok(id, title.to_string()) }
    }

    fn fixable(id: &str, level: Level, title: impl ToString, what_fix_does: &str) -> Self {
        Self {
            fixable: true,
            ..Self::trouble(id, level, title, &format!("Repair, or `creel doctor --fix`, {what_fix_does}."))
        }
    }
}

pub async fn check(gateway: Arc<Gateway>, _: Empty) -> Result<Checkup> {
    let (findings, stores) = gateway.doctor(|doctor| Ok(check_stores(doctor))).await?;
    *gateway.witnessed.damage.lock() =
        findings.iter().filter(|finding| finding.level == Level::Error).cloned().collect();
    check_the_rest(gateway, findings, stores).await
}

/// As `check`, with the last check-up's verdict in place of a reading of every page.
pub async fn glance(gateway: Arc<Gateway>, _: Empty) -> Result<Checkup> {
    let look = |gateway: &Gateway| {
        let mut findings = gateway.known_damage()?;
        findings.retain(|finding| finding.id != "archive");
        let stores = gateway.stores_of(None)?.iter().map(|store| measure(store, &mut findings)).collect();
        findings.extend(check_imports(gateway.stores.state_dir()));
        Ok((findings, stores))
    };
    let (findings, stores) = gateway.blocking(look).await?;
    check_the_rest(gateway, findings, stores).await
}

async fn check_the_rest(
    gateway: Arc<Gateway>,
    mut findings: Vec<Finding>,
    stores: Vec<StoreHealth>,
) -> Result<Checkup> {
    findings.extend(gateway.blocking(|gateway| Ok(check_settings(gateway))).await?);
    findings.extend(gateway.plugin_findings().await);
    let named = |(key, finding): (_, Finding)| Finding { title: format!("{key}: {}", finding.title), ..finding };
    findings.extend(gateway.chat_findings().await.into_iter().map(named));
    let ok = findings.iter().all(|finding| finding.level != Level::Error);
    Ok(Checkup { ok, findings, stores, fixes: Vec::new(), import: None })
}

fn check_stores(doctor: &Doctor) -> (Vec<Finding>, Vec<StoreHealth>) {
    let (mut findings, mut stores) = (Vec::new(), Vec::new());
    for agent in doctor.stores.agents() {
        let path = doctor.stores.path_of(&agent).display().to_string();
        findings.push(match doctor.condition(&agent) {
            Ok(Condition::Sound) => {
                Finding::ok("store", format!("Every page and event of agent {agent} reads back whole."))
            }
            Ok(Condition::StaleIndex) => Finding::fixable(
                "index",
                Level::Error,
                format!("The index of agent {agent} does not match its events."),
                "rebuilds it",
            ),
            Ok(Condition::Corrupt(cause)) => Finding::fixable(
                "store",
                Level::Error,
                format!("{path} is corrupt ({cause})."),
                "sets it aside and salvages all that is readable",
            ),
            Err(error) => Finding::trouble("store", Level::Error, error, "Check again once that is done."),
        });
        let Ok(store) = doctor.stores.get_or_create(&agent) else { continue };
        stores.push(measure(&store, &mut findings));
    }
    findings.extend(check_imports(doctor.stores.state_dir()));
    (findings, stores)
}

/// Adds what shows without reading the store through.
fn measure(store: &Store, findings: &mut Vec<Finding>) -> StoreHealth {
    let agent = store.agent();
    let sizes = store.sizes().unwrap_or_default();
    if sizes.free_bytes > NOTABLE_FREE_BYTES.max(sizes.db_bytes / 4) {
        let title = format!("{} MB of agent {agent}'s store is unused.", sizes.free_bytes / 1_000_000);
        findings.push(Finding::trouble(
            "space",
            Level::Warning,
            title,
            "Vacuum, or `creel doctor --session-sqlite compact`, gives it back.",
        ));
    }
    findings.extend(store.lost_archives().unwrap_or_default().iter().map(|path| {
        let title = format!("{} is missing. It was the only copy of a removed chat.", path.display());
        Finding::trouble("archive", Level::Error, title, "Put it back, restore a backup, or delete that chat for good.")
    }));
    let sessions = store.read(|reader| reader.count_rows(RowFilter::default())).unwrap_or(0);
    StoreHealth { agent_id: agent.to_string(), path: store.path().display().to_string(), sessions, sizes }
}

pub(super) fn check_imports(state_dir: &Path) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !creel_doctor::agents_with_legacy_files(state_dir).is_empty() {
        findings.push(Finding::fixable(
            "legacy",
            Level::Warning,
            "The state folder holds transcripts that wait for an import.",
            "imports them",
        ));
    }
    if creel_doctor::runs(&[state_dir.into()]).first().is_some_and(|run| run.status == "failed") {
        let remedy = "`creel doctor --session-sqlite import` finishes it, and `recover` undoes it.";
        findings.push(Finding::trouble(
            "migration",
            Level::Warning,
            "The last import in place did not finish.",
            remedy,
        ));
    }
    findings
}

pub(super) fn check_settings(gateway: &Gateway) -> Vec<Finding> {
    let settings = gateway.settings.current();
    let mut findings = vec![match gateway.settings.problem() {
        Some(problem) => {
            Finding::trouble("settings", Level::Error, problem, "Until then, the last good settings apply.")
        }
        None => Finding::ok("settings", "The settings file is valid."),
    }];
    let obsolete = settings.obsolete_keys().into_iter();
    findings.extend(obsolete.map(|key| Finding::fixable("settings", Level::Error, key.rejection(), "removes it")));

    for owner in
        settings.commands.owner_allow_from.iter().filter(|owner| creel_session::channel_and_id(owner).is_none())
    {
        let title = format!("The owner's id {owner:?} names no channel, so nobody counts as the owner by it.");
        findings.push(Finding::trouble(
            "settings",
            Level::Warning,
            title,
            "In commands.ownerAllowFrom, write it as channel:id.",
        ));
    }
    let shown = view(gateway);
    findings.push(match (shown.model, settings.model_of_agent(gateway.default_agent().as_str())) {
        (_, Err(ConfigError::NoModel)) => Finding::trouble(
            "model",
            Level::Warning,
            "No model is connected.",
            "Connect one in Settings, or with `creel models connect`.",
        ),
        (Some(model), _)
            if model.key_source != KeySource::Missing && (model.runner.is_none() || shown.problem.is_none()) =>
        {
            Finding::ok("model", format!("The model is {}/{}.", model.provider, model.id))
        }
        _ => Finding::trouble("model", Level::Error, "The model cannot be used.", &shown.problem.unwrap_or_default()),
    });
    let remedy = "`creel embeddings on` downloads a model. Until then, recall goes by words alone.";
    findings.extend(
        embeddings::view(gateway)
            .problem
            .map(|problem| Finding::trouble("embeddings", Level::Warning, problem, remedy)),
    );
    let (host, state_dir) = (creel_doctor::host_name(), gateway.stores.state_dir().display());
    findings.push(Finding::ok(
        "host",
        format!("These are the chats in {state_dir} on {host}. Another host or folder has its own."),
    ));
    let follow_problem = gateway.follow.lock().as_ref().and_then(|follow| follow.problem.clone());
    findings
        .extend(follow_problem.map(|problem| {
            Finding::trouble("follow", Level::Warning, problem, "Following goes on once that is done.")
        }));
    findings.extend(super::mcp::findings(gateway));
    findings
}

pub async fn fix(gateway: Arc<Gateway>, _: Empty) -> Result<Checkup> {
    let mut fixes = gateway.blocking(remove_obsolete_keys).await?;
    let owner = gateway.clone();
    let repair = move |doctor: &Doctor| {
        let mut fixes = Vec::new();
        for agent in doctor.stores.agents() {
            match doctor.condition(&agent) {
                Ok(Condition::StaleIndex) => {
                    doctor.stores.get_or_create(&agent)?.rebuild_index()?;
                    fixes.push(format!("Rebuilt the index of agent {agent}."));
                }
                Ok(Condition::Corrupt(_)) => fixes.push(doctor.salvage(&agent)?.to_string()),
                // The check that follows reports what cannot be repaired.
                Ok(Condition::Sound) | Err(_) => {}
            }
        }
        let has_legacy_files = !creel_doctor::agents_with_legacy_files(doctor.stores.state_dir()).is_empty();
        let import = has_legacy_files.then(|| owner.note_import(doctor.in_place(&Scope::AllAgents))).transpose()?;
        fixes.extend(
            import
                .iter()
                .map(|report| format!("Imported the legacy files (new chats: {}).", report.totals.imported_entries)),
        );
        Ok((fixes, import))
    };
    let (repairs, import) = gateway.change_stores(repair).await?;
    fixes.extend(repairs);
    Ok(Checkup { fixes, import, ..check(gateway, Empty {}).await? })
}

fn remove_obsolete_keys(gateway: &Gateway) -> Result<Vec<String>> {
    let obsolete = gateway.settings.current().obsolete_keys();
    if obsolete.is_empty() || gateway.settings.problem().is_some() {
        return Ok(Vec::new());
    }
    gateway.settings.edit(|root| obsolete.iter().for_each(|key| root.remove(key.path)))?;
    gateway.settings_changed();
    Ok(obsolete.iter().map(|key| format!("Removed {} from the settings.", key.path.join("."))).collect())
}

pub async fn rebuild(gateway: Arc<Gateway>, _: Empty) -> Result<Done> {
    let rebuild = |doctor: &Doctor| {
        Ok(doctor.stores.agents().iter().try_for_each(|agent| doctor.stores.get_or_create(agent)?.rebuild_index())?)
    };
    gateway.change_stores(rebuild).await?;
    gateway.witnessed.damage.lock().retain(|finding| finding.id != "index");
    Ok(Done { ok: true })
}

pub async fn vacuum(gateway: Arc<Gateway>, params: ScopeParams) -> Result<Report> {
    let scope = gateway.scope(&params)?;
    gateway.doctor(move |doctor| doctor.vacuum(&scope)).await
}

pub async fn back_up(gateway: Arc<Gateway>, params: BackupParams) -> Result<Backup> {
    gateway.doctor(move |doctor| doctor.back_up(params.to.as_deref().filter(|to| !to.trim().is_empty()))).await
}

pub async fn backups(gateway: Arc<Gateway>, _: Empty) -> Result<Backups> {
    gateway.blocking(|gateway| Ok(Backups { backups: creel_doctor::backups(gateway.stores.state_dir()) })).await
}

pub async fn restore_backup(gateway: Arc<Gateway>, params: BackupRestoreParams) -> Result<BackupRestored> {
    let is_dry = params.dry_run == Some(true);
    let restored = gateway.change_stores(move |doctor| doctor.restore_backup(&params.from, is_dry)).await?;
    gateway.witnessed.damage.lock().retain(|_| is_dry);
    Ok(restored)
}
