//! For build scripts: builds an npm package of this repository, so that a clean checkout needs only `cargo build`.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Returns its `dist` folder.
pub fn build(package: &str, inputs: &[&str]) -> Result<PathBuf, String> {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(package);
    for input in inputs.iter().chain(&["src", "package.json", "package-lock.json"]) {
        println!("cargo::rerun-if-changed={}", dir.join(input).display());
    }
    let modified = |name: &str| dir.join(name).metadata().and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&dir, &["ci"])?;
    }
    npm(&dir, &["run", "build"]).map(|()| dir.join("dist"))
}

/// What is embedded in its place where there is no Node.
pub fn empty_folder(warning: &str) -> PathBuf {
    println!("cargo::warning={warning}");
    std::env::var_os("OUT_DIR").expect("cargo sets it").into()
}

fn npm(dir: &Path, args: &[&str]) -> Result<(), String> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program)
        .args(args)
        .current_dir(dir)
        .status()
        .map_err(|error| format!("cannot run npm ({error})"))?;
    status.success().then_some(()).ok_or_else(|| format!("`npm {}` failed", args.join(" ")))
}
