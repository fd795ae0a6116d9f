#[path = "../../npm.rs"]
mod npm;

fn main() {
    let pages = match npm::build("ui", &["../icons", "index.html", "vite.config.ts"]) {
        Ok(pages) => pages,
        Err(cause) if cfg!(feature = "required") => panic!("{cause}; the window needs Node 20.19 or newer to build"),
        // A server has no need of Node.
        Err(cause) => npm::empty_folder(&format!("{cause}, so this build serves no web page")),
    };
    println!("cargo::rustc-env=CREEL_PAGES={}", pages.display());
}
