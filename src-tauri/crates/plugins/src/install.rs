//! Getting a plugin's files. None of its code runs here.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use creel_config::{expand, private};
use creel_rpc::Group;
use creel_session::file_id;
use tempfile::TempDir;

use crate::blocking;
use crate::catalogue::{Manifest, Origin, extensions_dir, npm_dir, package_in};
use crate::node::Node;

const LONGEST_INSTALL: Duration = Duration::from_secs(600);
const NPM_OPTIONS: [&str; 8] = [
    "--ignore-scripts",
    // npm builds a dependency from Git with its scripts, whatever it is told.
    "--git=no-dependencies-from-git",
    // The usual peer is all of OpenClaw, whose place the host takes.
    "--legacy-peer-deps",
    "--omit=dev",
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--loglevel=error",
];

/// Files that are ready, and not yet where plugins are found.
pub struct Staged {
    pub manifest: Manifest,
    pub origin: Origin,
    dir: TempDir,
}

/// Checks a folder that is to be used where it lies.
pub fn link(folder: &str, workspaces: &[PathBuf]) -> Result<Manifest, String> {
    let path = Some(expand(folder)).filter(|path| path.is_absolute());
    let manifest = Manifest::read(&path.ok_or_else(|| format!("Give the full path of {folder:?}."))?)?;
    manifest.check_outside(workspaces).map(|()| manifest)
}

fn is_npm_name(spec: &str) -> bool {
    let is_word = |word: &str, more: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric() || more.contains(c))
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c) || more.contains(c))
    };
    let (scope, rest) = spec.strip_prefix('@').and_then(|scoped| scoped.split_once('/')).unwrap_or(("none", spec));
    let (name, version) = rest.split_once('@').unwrap_or((rest, "latest"));
    is_word(scope, "") && is_word(name, "") && is_word(version, "^~+*")
}

fn staging_in(parent: &Path) -> Result<TempDir, String> {
    let made = private::create_dir(parent).and_then(|()| tempfile::tempdir_in(parent));
    made.map_err(|error| format!("{} cannot be written: {error}.", parent.display()))
}

impl Staged {
    /// `spec` is a name on npm, a packed `.tgz`, or a folder to copy.
    pub async fn fetch(spec: &str, state_dir: &Path, node: &Node) -> Result<Self, String> {
        let (path, name) = (expand(spec), spec.trim().trim_start_matches("npm:"));
        match path.is_absolute() {
            true if path.is_dir() => {
                let (source, dir) = (Manifest::read(&path)?, staging_in(&extensions_dir(state_dir))?);
                blocking(move || {
                    copy(&source.root, dir.path()).map_err(|error| format!("The folder was not copied: {error}."))?;
                    Ok::<_, String>(Self { manifest: Manifest::read(dir.path())?, origin: Origin::Extensions, dir })
                })
                .await
            }
            true if path.is_file() => Self::from_npm(&path.to_string_lossy(), state_dir, node).await,
            true => Err(format!("There is no {}. Name a plugin's folder, or its .tgz.", path.display())),
            false if is_npm_name(name) => Self::from_npm(name, state_dir, node).await,
            false => Err(format!(
                "{spec:?} is not the name of an npm package. Give a name such as @scope/name@1.2.3, or the full path of a folder or .tgz."
            )),
        }
    }

    async fn from_npm(spec: &str, state_dir: &Path, node: &Node) -> Result<Self, String> {
        let dir = staging_in(&npm_dir(state_dir))?;
        fs::write(dir.path().join("package.json"), r#"{"private": true}"#).map_err(|error| error.to_string())?;
        let mut npm = node.npm();
        npm.arg("install").args(NPM_OPTIONS).arg("--prefix").arg(dir.path()).args(["--", spec]);
        npm.current_dir(dir.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let (child, _group) = Group::spawn(&mut npm)
            .map_err(|error| format!("npm cannot be run ({error}). It comes with Node.js, from nodejs.org."))?;
        let output = tokio::time::timeout(LONGEST_INSTALL, child.wait_with_output()).await;
        let output = output.map_err(|_| format!("npm did not install {spec} in ten minutes. Check the network."))?;
        let output = output.map_err(|error| error.to_string())?;
        if !output.status.success() {
            return Err(npm_failure(spec, &String::from_utf8_lossy(&output.stderr)));
        }
        let package = package_in(dir.path());
        let manifest = Manifest::read(&package).map_err(|cause| {
            format!("{spec} was not installed. {}", cause.replace(&*package.to_string_lossy(), "the package"))
        })?;
        Ok(Self { manifest, origin: Origin::Npm, dir })
    }

    /// Takes the place of an earlier install.
    pub fn keep(self) -> io::Result<()> {
        let parent = self.dir.path().parent().unwrap_or(self.dir.path());
        let (place, old) = (parent.join(file_id(&self.manifest.id)), tempfile::tempdir_in(parent)?);
        if place.exists() {
            fs::rename(&place, old.path().join("old"))?;
        }
        fs::rename(self.dir.path(), place)
    }
}

/// npm's own text can hold a registry's address, with its password.
fn npm_failure(spec: &str, said: &str) -> String {
    let code = said.lines().find_map(|line| line.split_once(" code ")).map_or("", |(_, code)| code.trim());
    let cause = match code {
        "E404" => "npm has no such package, or lacks one that it needs. Check the name",
        "ETARGET" => "npm has no such version. Leave the version out, or check it",
        _ if said.contains("no-dependencies-from-git") => {
            "it needs a package from Git, whose scripts would run. Build it yourself, and link its folder"
        }
        "ENOTFOUND" | "EAI_AGAIN" | "ECONNREFUSED" | "ETIMEDOUT" | "ENETUNREACH" => {
            "npm's registry cannot be reached. Check the network"
        }
        _ => &format!("npm failed ({code}). Run `npm install --ignore-scripts` on it in an empty folder to see why"),
    };
    format!("{spec} was not installed: {cause}.")
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if to.starts_with(from) {
        return Err(io::Error::other("it holds the state directory"));
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        match entry.file_type()? {
            _ if entry.file_name() == ".git" => {}
            kind if kind.is_dir() => copy(&entry.path(), &to.join(entry.file_name()))?,
            _ if entry.path().is_file() => drop(fs::copy(entry.path(), to.join(entry.file_name()))?),
            _ if entry.path().is_dir() => return Err(io::Error::other("it has links to folders, so link it instead")),
            _ => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_name_on_the_registry_reaches_npm() {
        for name in ["context-mode", "@mem0/openclaw-mem0@1.0.16", "a@beta", "a@^1.2.0"] {
            assert!(super::is_npm_name(name), "{name}");
        }
        for other in ["", "-g", "./a", "user/repo", "github:a/b", "a@git+https://h/r", "a@file:..", "a b", "a&b", "@a"]
        {
            assert!(!super::is_npm_name(other), "{other}");
        }
    }
}
