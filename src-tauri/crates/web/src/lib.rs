//! The built UI.

static PAGES: include_dir::Dir = include_dir::include_dir!("$CREEL_PAGES");

/// The type and content of the file at `path`.
pub fn page(path: &str) -> Option<(&'static str, &'static [u8])> {
    Some((mime_guess::from_path(path).first_raw()?, PAGES.get_file(path)?.contents()))
}
