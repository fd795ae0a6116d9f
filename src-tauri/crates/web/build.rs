//! Builds the UI before it is embedded, so that a clean checkout needs only `cargo build`.

use std::path::Path;
use std::process::Command;

const UI_INPUTS: [&str; 6] = ["../icons", "src", "index.html", "package.json", "package-lock.json", "vite.config.ts"];

fn main() {
    let ui = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui");
    for input in UI_INPUTS {
        println!("cargo::rerun-if-changed={}", ui.join(input).display());
    }
    let installed = if ui.join("node_modules").exists() { Ok(()) } else { npm(&ui, &["ci"]) };
    let pages = match installed.and_then(|()| npm(&ui, &["run", "build"])) {
        Ok(()) => ui.join("dist"),
        Err(cause) if cfg!(feature = "required") => panic!("{cause}; the window needs Node 20.19 or newer to build"),
        // A server has no need of Node.
        Err(cause) => {
            println!("cargo::warning={cause}, so this build serves no web page");
            std::env::var_os("OUT_DIR").expect("cargo sets it").into()
        }
    };
    println!("cargo::rustc-env=CREEL_PAGES={}", pages.display());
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
