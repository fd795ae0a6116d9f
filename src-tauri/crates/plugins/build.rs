#[path = "../../npm.rs"]
mod npm;

fn main() {
    let host = npm::build("plugin-host", &[])
        .unwrap_or_else(|cause| npm::empty_folder(&format!("{cause}, so this build runs no plugins")));
    println!("cargo::rustc-env=CREEL_PLUGIN_HOST={}", host.display());
}
