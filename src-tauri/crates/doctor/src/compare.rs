use std::fs::File;
use std::io;
use std::path::Path;

use sha2::{Digest, Sha256};

pub(crate) fn same_bytes(a: &Path, b: &Path) -> bool {
    let digest = |path| {
        let mut hasher = Sha256::new();
        io::copy(&mut File::open(path).ok()?, &mut hasher).ok()?;
        Some(hasher.finalize())
    };
    digest(a).is_some_and(|a| Some(a) == digest(b))
}

pub(crate) fn same_folder(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
