//! Which plugins there are, and which of them may run.

use std::path::{Path, PathBuf};

use creel_config::{Plugins, expand, parse_json5, read_text};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

const MANIFEST: &str = "openclaw.plugin.json";
const SCRIPT_ENDINGS: [&str; 6] = ["js", "mjs", "cjs", "ts", "mts", "cts"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "PluginOrigin")]
pub enum Origin {
    Npm,
    /// Named in `plugins.load.paths`.
    Linked,
    /// In the state directory's `extensions` folder.
    Extensions,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manifest {
    pub id: String,
    pub root: PathBuf,
    pub entries: Vec<PathBuf>,
    pub written: Value,
    pub package: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub manifest: Manifest,
    pub origin: Origin,
    /// The line of `plugins.load.paths`, or else the folder that holds all of it.
    pub source: String,
    /// Why it cannot run, whatever the settings say.
    pub problem: Option<String>,
}

fn read_object(path: &Path) -> Result<Value, String> {
    let text = read_text(path).map_err(|error| format!("{} cannot be read: {error}.", path.display()))?;
    parse_json5(&text).ok_or_else(|| format!("{} is not a valid JSON object. Mend it.", path.display()))
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

impl Manifest {
    /// `path` is a plugin's folder, or a file in it. A script is taken for the entry.
    pub(crate) fn read(path: &Path) -> Result<Self, String> {
        let path = std::path::absolute(path).map_err(|error| error.to_string())?;
        let file = path.is_file().then(|| path.clone());
        let root = file.as_deref().and_then(Path::parent).unwrap_or(&path).to_owned();
        if !root.join(MANIFEST).exists() {
            return Err(format!("There is no {MANIFEST} in {}. Name an OpenClaw plugin's folder.", root.display()));
        }
        let written = read_object(&root.join(MANIFEST))?;
        let package = Some(root.join("package.json")).filter(|path| path.exists());
        let package = package.map(|path| read_object(&path)).transpose()?.unwrap_or_default();
        let id = written["id"].as_str().map(str::trim).filter(|id| !id.is_empty() && !id.contains(char::is_control));
        let id = id.ok_or_else(|| format!("{MANIFEST} in {} has no id. Add one.", root.display()))?.to_owned();
        let file = file.filter(|file| has_ending(file, &SCRIPT_ENDINGS));
        let entries = file.map_or_else(|| entries(&root, &package["openclaw"]), |file| Ok(vec![file]))?;
        Ok(Self { id, root, entries, written, package })
    }

    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        texts(&self.written["kind"])
    }

    pub fn is(&self, kind: &str) -> bool {
        self.kinds().any(|own| own == kind)
    }

    pub(crate) fn has_typescript(&self) -> bool {
        self.entries.iter().any(|entry| is_typescript(entry))
    }

    pub fn text(&self, field: &str) -> Option<String> {
        self.written[field].as_str().or(self.package[field].as_str()).map(str::to_owned)
    }

    pub fn schema(&self) -> Value {
        self.written.get("configSchema").cloned().unwrap_or_else(|| json!({"type": "object"}))
    }

    /// The agent can write in a workspace, so code from there would give it the owner's rights.
    pub(crate) fn check_outside(&self, workspaces: &[PathBuf]) -> Result<(), String> {
        let code: Vec<_> = self.entries.iter().chain([&self.root]).collect();
        let holds_code = |workspace: &&PathBuf| {
            let real = workspace.canonicalize().unwrap_or_else(|_| workspace.to_path_buf());
            code.iter().any(|path| {
                path.starts_with(workspace) || path.canonicalize().is_ok_and(|path| path.starts_with(&real))
            })
        };
        workspaces.iter().find(holds_code).map_or(Ok(()), |workspace| {
            Err(format!(
                "The plugin {} lies in the workspace {}, where the agent can write, so it is not loaded. Move it out.",
                self.id,
                workspace.display()
            ))
        })
    }
}

fn entries(root: &Path, declared: &Value) -> Result<Vec<PathBuf>, String> {
    let (built, sources): (Vec<_>, Vec<_>) =
        (texts(&declared["runtimeExtensions"]).collect(), texts(&declared["extensions"]).collect());
    let find = |name: &str, choices: Vec<PathBuf>| {
        let found = choices.iter().map(|choice| root.join(choice)).find(|path| path.is_file());
        found.ok_or_else(|| format!("The entry {name} is missing from {}. Build the plugin first.", root.display()))
    };
    match (&built[..], &sources[..]) {
        ([], []) => Ok(vec![find("index.js", SCRIPT_ENDINGS.map(|ending| format!("index.{ending}").into()).into())?]),
        ([], _) => sources.iter().map(|source| find(source, twins(Path::new(source)))).collect(),
        _ => built.iter().map(|name| find(name, vec![name.into()])).collect(),
    }
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|ending| own == *ending))
}

fn is_typescript(path: &Path) -> bool {
    has_ending(path, &SCRIPT_ENDINGS[3..])
}

/// What TypeScript was compiled to comes before it.
fn twins(source: &Path) -> Vec<PathBuf> {
    let source = source.strip_prefix(".").unwrap_or(source);
    let dist = Path::new("dist");
    let places = [dist.join(source.strip_prefix("src").unwrap_or(source)), dist.join(source), source.into()];
    let compiled = places.iter().flat_map(|place| SCRIPT_ENDINGS[..3].iter().map(|js| place.with_extension(js)));
    compiled.filter(|_| is_typescript(source)).chain([source.into()]).collect()
}

pub(crate) fn npm_dir(state_dir: &Path) -> PathBuf {
    state_dir.join("plugins").join("npm")
}

pub(crate) fn extensions_dir(state_dir: &Path) -> PathBuf {
    state_dir.join("extensions")
}

/// The one package that was installed into `prefix`.
pub(crate) fn package_in(prefix: &Path) -> PathBuf {
    let installed = read_object(&prefix.join("package.json")).unwrap_or_default();
    let name = installed["dependencies"].as_object().and_then(|names| names.keys().next());
    prefix.join("node_modules").join(name.map_or("", String::as_str))
}

fn folders_in(dir: &Path) -> Vec<PathBuf> {
    let listed = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let shown = listed.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut folders: Vec<_> = shown.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

/// Of two with one id, a linked one comes first.
pub(crate) fn discover(state_dir: &Path, settings: &Plugins, workspaces: impl Fn() -> Vec<PathBuf>) -> Vec<Found> {
    let linked = settings.load.paths.iter().flat_map(|line| {
        let path = state_dir.join(expand(line));
        let mut inner = if path.join(MANIFEST).exists() { Vec::new() } else { folders_in(&path) };
        inner.retain(|folder| folder.join(MANIFEST).exists());
        let paths = if inner.is_empty() { vec![path] } else { inner };
        paths.into_iter().map(|path| (Origin::Linked, line.clone(), path))
    });
    let shown = |path: &Path| path.display().to_string();
    let installed = folders_in(&npm_dir(state_dir)).into_iter().map(|dir| (Origin::Npm, shown(&dir), package_in(&dir)));
    let copied = folders_in(&extensions_dir(state_dir)).into_iter().map(|dir| (Origin::Extensions, shown(&dir), dir));

    let mut all = Vec::<Found>::new();
    for (origin, source, path) in linked.chain(installed).chain(copied) {
        let (manifest, problem) = match Manifest::read(&path) {
            Ok(manifest) => {
                let problem = manifest.check_outside(&workspaces()).err();
                (manifest, problem)
            }
            Err(problem) => {
                let written = read_object(&path.join(MANIFEST)).unwrap_or_default();
                let folder = path.file_name().unwrap_or_default().to_string_lossy();
                let id = written["id"].as_str().unwrap_or(&folder).to_owned();
                (Manifest { id, root: path, written, ..Default::default() }, Some(problem))
            }
        };
        if all.iter().all(|known| known.manifest.id != manifest.id) {
            all.push(Found { manifest, origin, source, problem });
        }
    }
    all
}

impl Found {
    /// Which setting keeps it from running, if one does.
    pub fn why_off(&self, settings: &Plugins) -> Option<&'static str> {
        let (id, slots) = (&self.manifest.id, &settings.slots);
        let entry = settings.entries.get(id);
        let in_slot = |slot: &Option<String>| slot.as_ref() == Some(id);
        let is_selected = in_slot(&slots.context_engine) || in_slot(&slots.memory);
        let is_allowed = is_selected || settings.allow.contains(id);
        let is_only_memory = self.manifest.kinds().eq(["memory"]);
        [
            (!settings.enabled, "plugins.enabled is off."),
            (settings.deny.contains(id), "plugins.deny names it."),
            (entry.is_some_and(|entry| entry.enabled == Some(false)), "It is disabled."),
            (!settings.allow.is_empty() && !is_allowed, "plugins.allow does not name it."),
            (self.origin != Origin::Linked && entry.is_none() && !is_allowed, "It has not been enabled."),
            (is_only_memory && !in_slot(&slots.memory), "It is not in the memory slot."),
        ]
        .into_iter()
        .find_map(|(applies, why)| applies.then_some(why))
    }
}
