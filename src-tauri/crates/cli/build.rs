fn main() {
    // Commands run on the main thread, which gets 8 MB of stack on other systems and 1 MB on Windows.
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|env| env == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
