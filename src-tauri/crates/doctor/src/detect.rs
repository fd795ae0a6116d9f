//! A look at what an import would find.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::error::Result;
use crate::liveness::running_openclaw;
use crate::source::Source;
use crate::source::layout::{entries, expand, settings_path};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FoundSource {
    pub path: String,
    /// How it is stored, in words.
    pub era: String,
    /// OpenClaw's, where its files say.
    pub version: Option<String>,
    pub agents: Vec<String>,
    pub sessions: usize,
    pub bytes: u64,
    pub running: bool,
}

/// Looks at `from`, or else in OpenClaw's usual places.
pub fn detect(from: Option<&str>) -> Result<Vec<FoundSource>> {
    if let Some(from) = from {
        return Ok(vec![look_at(&expand(from))?]);
    }
    Ok(usual_places().iter().filter_map(|path| look_at(path).ok()).collect())
}

/// The folders that may be OpenClaw's, the likeliest first.
pub fn usual_places() -> Vec<PathBuf> {
    let home = std::env::home_dir().map(|home| entries(&home).unwrap_or_default()).unwrap_or_default();
    // Profiles are `.openclaw-<name>`, and the program has had other names.
    let is_state = |path: &PathBuf| {
        let name = crate::source::file_name(path);
        [".openclaw", ".clawdbot", ".moltbot"].iter().any(|start| name.starts_with(start)) && path.is_dir()
    };
    let mut usual: Vec<_> = home.into_iter().filter(is_state).collect();
    usual.sort_by_key(|path| !path.ends_with(".openclaw"));
    let mut seen = std::collections::HashSet::new();
    let places = std::env::var("OPENCLAW_STATE_DIR").ok().map(|dir| expand(&dir)).into_iter().chain(usual);
    places.filter(|path| seen.insert(path.canonicalize().ok())).collect()
}

fn look_at(path: &Path) -> Result<FoundSource> {
    let sources = Source::find(path)?;
    let transcripts = || sources.iter().flat_map(|source| &source.transcripts);
    let schema = sources.iter().filter_map(|source| Some(source.database.as_ref()?.schema)).max();
    let in_settings = || {
        let settings: serde_json::Value =
            creel_config::from_json5(&creel_config::read_text(&settings_path(path)?).ok()?).ok()?;
        settings["meta"]["lastTouchedVersion"].as_str().map(str::to_owned)
    };
    Ok(FoundSource {
        version: sources.iter().find_map(|source| source.database.as_ref()?.app_version()).or_else(in_settings),
        path: path.display().to_string(),
        era: schema
            .filter(|&schema| schema >= 4)
            .map_or("JSONL files".into(), |schema| format!("SQLite, schema {schema}")),
        agents: sources.iter().map(|source| source.agent.to_string()).collect(),
        sessions: sources.iter().map(|source| source.rows.len()).sum::<usize>()
            + transcripts().filter(|found| found.unlisted).count(),
        bytes: transcripts().map(|transcript| transcript.bytes()).sum(),
        running: running_openclaw(path).is_some(),
    })
}
