//! Builds the UI before it is embedded, so that a clean checkout needs only `cargo build`.

use std::path::Path;
use std::process::Command;

const UI_INPUTS: [&str; 6] = ["../icons", "src", "index.html", "package.json", "package-lock.json", "vite.config.ts"];

fn main() {
    if !tauri_build::is_dev() {
        build_ui(Path::new("ui"));
    }
    tauri_build::build();
}

fn build_ui(ui: &Path) {
    for input in UI_INPUTS {
        println!("cargo::rerun-if-changed={}", ui.join(input).display());
    }
    if !ui.join("node_modules").exists() {
        npm(ui, &["ci"]);
    }
    npm(ui, &["run", "build"]);
}

fn npm(dir: &Path, args: &[&str]) {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program)
        .args(args)
        .current_dir(dir)
        .status()
        .unwrap_or_else(|error| panic!("cannot run npm ({error}); the window needs Node 20.19 or newer to build"));
    assert!(status.success(), "`npm {}` failed", args.join(" "));
}
