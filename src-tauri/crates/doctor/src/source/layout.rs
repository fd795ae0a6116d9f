//! Finds each agent's folders and database, from whatever path the user gave.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use creel_config::expand;
use creel_config::{Settings, read_settings};
use creel_session::AgentId;

use super::file_name;
use super::files::FileRole;
use crate::error::{DoctorError, Result, at};
use crate::migration::manifest::ARCHIVE_DIR;

pub(crate) const INDEX_NAME: &str = "sessions.json";
pub(crate) const DATABASE_NAME: &str = "openclaw-agent.sqlite";

#[derive(Clone, Debug, Default)]
pub(crate) struct AgentPaths {
    pub agent: AgentId,
    /// Where each `sessions.json` would be. Its folder holds the transcripts.
    pub indexes: Vec<PathBuf>,
    pub database: Option<PathBuf>,
    /// Where earlier imports in place, ours or OpenClaw's, put their originals.
    pub import_archive: Option<PathBuf>,
    /// A transcript that was named by itself.
    pub only_file: Option<PathBuf>,
}

/// The paths in a folder, in order of name.
pub(crate) fn entries(dir: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = dir.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// The agents of the state directory that have transcripts which wait for an import in place.
pub fn agents_with_legacy_files(state_dir: &Path) -> Vec<AgentId> {
    let is_transcript = |file: &PathBuf| FileRole::of(&file_name(file)) == FileRole::Transcript;
    let folders = entries(&state_dir.join("agents")).unwrap_or_default().into_iter();
    let waiting =
        folders.filter(|agent| entries(&agent.join("sessions")).unwrap_or_default().iter().any(is_transcript));
    waiting.map(|folder| AgentId::from_folder(&file_name(&folder))).collect()
}

/// The agent whose folder `path` is in.
pub(crate) fn agent_of(path: &Path) -> AgentId {
    let folder = path.ancestors().take(3).find(|dir| dir.parent().is_some_and(|parent| parent.ends_with("agents")));
    folder.map(|dir| AgentId::from_folder(&file_name(dir))).unwrap_or_default()
}

/// The `openclaw.json` that goes with whatever `locate` takes.
pub(crate) fn settings_path(from: &Path) -> Option<PathBuf> {
    let within = [from.to_owned(), from.join(".openclaw"), from.join("state")];
    let above = from.ancestors().take(4).find(|dir| dir.ends_with("agents")).and_then(Path::parent);
    within.iter().map(PathBuf::as_path).chain(above).map(|dir| dir.join("openclaw.json")).find(|path| path.is_file())
}

/// The folders in which a change may mean new words, and those in which new such folders appear.
pub fn watched_folders(from: &str) -> Vec<PathBuf> {
    let from = expand(from);
    let agents = locate(&from).unwrap_or_default();
    let files = agents.iter().flat_map(|paths| paths.indexes.iter().chain(&paths.database).chain(&paths.only_file));
    let mut folders: Vec<_> = files.filter_map(|file| file.parent()).map(Path::to_owned).collect();
    folders.extend(entries(&from.join("agents")).unwrap_or_default().into_iter().chain([from.join("agents")]));
    folders.retain(|folder| folder.is_dir());
    folders
}

/// Takes a state folder, the folder above it, any folder within it, or one file.
pub(crate) fn locate(from: &Path) -> Result<Vec<AgentPaths>> {
    if !from.try_exists().map_err(at(from))? {
        return Err(DoctorError::Missing(from.into()));
    }
    let mut alone = AgentPaths { agent: agent_of(from), ..Default::default() };
    if from.is_file() {
        match from.extension().and_then(|extension| extension.to_str()) {
            Some("json") if !from.ends_with("openclaw.json") => alone.indexes.push(from.into()),
            Some("sqlite" | "db") => alone.database = Some(from.into()),
            _ if FileRole::of(&file_name(from)).is_conversation() => alone.only_file = Some(from.into()),
            _ => return Err(DoctorError::NoHistory(from.into())),
        }
        return Ok(vec![alone]);
    }

    from.read_dir().map_err(at(from))?;
    let above = from.parent().filter(|_| from.ends_with("agents"));
    for state_dir in [from, &from.join(".openclaw"), &from.join("state")].into_iter().chain(above) {
        let agents = agents_in(state_dir, true)?;
        if !agents.is_empty() && (state_dir.join("agents").is_dir() || state_dir.join("openclaw.json").exists()) {
            return Ok(agents);
        }
    }
    alone.indexes = [from, &from.join("sessions")]
        .map(|dir| dir.join(INDEX_NAME))
        .into_iter()
        .filter(|index| has_history(index))
        .collect();
    alone.database =
        [from, &from.join("agent")].map(|dir| dir.join(DATABASE_NAME)).into_iter().find(|path| path.exists());
    if alone.indexes.is_empty() && alone.database.is_none() {
        return Err(DoctorError::NoHistory(from.into()));
    }
    Ok(vec![alone])
}

/// The agents of a state directory that have any history. `anywhere` also follows the settings
/// that put an agent's files outside it.
pub(crate) fn agents_in(state_dir: &Path, anywhere: bool) -> Result<Vec<AgentPaths>> {
    let agents_dir = state_dir.join("agents");
    let folders = if agents_dir.is_dir() { entries(&agents_dir).map_err(at(&agents_dir))? } else { Vec::new() };
    let mut places: BTreeMap<AgentId, (Vec<PathBuf>, Vec<PathBuf>)> = BTreeMap::new();
    // Before there were agents, sessions lay at the top.
    places.entry(AgentId::default()).or_default().0.push(state_dir.join("sessions").join(INDEX_NAME));
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        let (indexes, databases) = places.entry(AgentId::from_folder(&file_name(folder))).or_default();
        indexes.push(folder.join("sessions").join(INDEX_NAME));
        databases.push(folder.join("agent").join(DATABASE_NAME));
    }

    let settings: Settings = read_settings(&state_dir.join("openclaw.json")).unwrap_or_default();
    for (id, agent) in settings.agents.all() {
        let databases = &mut places.entry(AgentId::from_folder(id)).or_default().1;
        databases.extend(agent.agent_dir.iter().map(|dir| state_dir.join(expand(dir)).join(DATABASE_NAME)));
    }
    let default_agent = AgentId::from_folder(settings.agents.default_id());
    let allowed = |path: &PathBuf| anywhere || path.starts_with(state_dir);

    let agents = places.into_iter().map(|(agent, (mut indexes, databases))| {
        indexes.retain(|index| has_history(index));
        // The settings of a copied folder still point at the original, so the copy's own files win.
        let store =
            settings.session.store.as_ref().filter(|store| store.contains("{agentId}") || agent == default_agent);
        let moved = store.map(|store| state_dir.join(expand(&store.replace("{agentId}", agent.as_str()))));
        let is_shadowed =
            |moved: &PathBuf| moved.ends_with(format!("{agent}/sessions/{INDEX_NAME}")) && !indexes.is_empty();
        indexes.extend(
            moved.filter(|moved| allowed(moved) && !indexes.contains(moved) && !is_shadowed(moved) && moved.exists()),
        );
        let database = databases.into_iter().find(|path| allowed(path) && path.exists());
        let import_archive = Some(agents_dir.join(agent.as_str()).join(ARCHIVE_DIR)).filter(|dir| dir.is_dir());
        AgentPaths { agent, indexes, database, import_archive, only_file: None }
    });
    Ok(agents
        .filter(|paths| !paths.indexes.is_empty() || paths.database.is_some() || paths.import_archive.is_some())
        .collect())
}

/// A folder that cannot be listed counts, so that the import says why.
fn has_history(index: &Path) -> bool {
    let dir = index.parent().unwrap_or(index);
    let is_conversation = |path: &PathBuf| FileRole::of(&file_name(path)).is_conversation();
    index.exists() || (dir.is_dir() && entries(dir).map_or(true, |paths| paths.iter().any(is_conversation)))
}
