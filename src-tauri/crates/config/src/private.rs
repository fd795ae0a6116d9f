//! Files and folders that only their owner can read. On Windows they inherit that from the
//! user's profile.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

pub fn create_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file for reading and writing, creating it if need be.
pub fn open_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

/// Replaces a file whole, or not at all.
pub fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    create_dir(path.parent().unwrap_or(path))?;
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // A settings file is often a link into a repository of dotfiles, and must stay one.
    let mut file = options.read(false).open(path.canonicalize().as_deref().unwrap_or(path))?;
    file.write_all(contents)?;
    file.commit()
}

/// Makes the renames in a folder durable. Windows has no such call, and journals them itself.
pub fn sync_dir(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}
