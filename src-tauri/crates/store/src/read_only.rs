//! Reading a database on a disk that cannot be written.

use std::fmt::Write;
use std::io;
use std::path::Path;

use rusqlite::{Connection, MAIN_DB, OpenFlags};

use crate::error::Result;

/// With no write-ahead log there, SQLite would have to make one even to read. All is in the main file then.
pub(crate) fn reopen_if_frozen(connection: Connection, path: &Path) -> Result<Connection> {
    if !connection.is_readonly(MAIN_DB)? || path.with_extension("sqlite-wal").exists() {
        return Ok(connection);
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Ok(Connection::open_with_flags(sqlite_uri(path, "immutable=1")?, flags)?)
}

/// Every byte of the path is escaped, so that a `?` or `#` in it stays part of the name.
pub fn sqlite_uri(path: &Path, options: &str) -> io::Result<String> {
    let mut uri = String::from("file:");
    for byte in std::path::absolute(path)?.as_os_str().as_encoded_bytes() {
        _ = write!(uri, "%{byte:02x}");
    }
    Ok(format!("{uri}?{options}"))
}
