//! Opening the file, and lending its connections.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use creel_config::{Patience, WriteLock, private};
use creel_session::AgentId;
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags};

use crate::error::{Result, StoreError};
use crate::read_only::reopen_if_frozen;
use crate::write_queue::{Company, Pending, WriteQueue, count_commit};

/// Step `n` takes a file from format `n` to `n + 1`. Released steps never change.
const MIGRATIONS: &[&str] = &[
    include_str!("schema.sql"),
    include_str!("schema-2.sql"),
    include_str!("schema-3.sql"),
    include_str!("schema-4.sql"),
];
const FIRST_WITH_SPENDING: usize = 4;
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"Crel");
const IDLE_READERS: usize = 3;
const SHRINK: &str = "PRAGMA shrink_memory";

/// One agent's database.
pub struct Store {
    agent: AgentId,
    path: PathBuf,
    // Declared before the readers, so that it has drained by the time the last one closes the file.
    queue: OnceLock<WriteQueue>,
    readers: Mutex<Vec<Connection>>,
    pub(crate) patience: Arc<Mutex<Patience>>,
}

/// A consistent view of one store.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub(crate) sql: &'a Connection,
    pub(crate) agent: &'a AgentId,
}

/// One all-or-nothing write. It reads its own changes.
pub struct Writer<'a>(pub(crate) Reader<'a>);

impl<'a> Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.0
    }
}

impl Store {
    /// Opens the database, creating or migrating it as needed.
    pub fn open(agent: AgentId, path: &Path) -> Result<Self> {
        let open = || {
            if !path.exists() {
                private::create_dir(path.parent().unwrap_or(path))?;
                private::open_file(path)?;
            }
            let mut connection = connect(path)?;
            migrate(&mut connection, &agent)?;
            Ok(connection)
        };
        let connection = open().map_err(|error: StoreError| error.in_file(path))?;
        count_commit();
        Ok(Self {
            agent,
            path: path.into(),
            queue: OnceLock::new(),
            readers: Mutex::new(vec![connection]),
            patience: Mutex::new(WriteLock::default().patience()).into(),
        })
    }

    pub fn agent(&self) -> &AgentId {
        &self.agent
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The database with its write-ahead log.
    pub fn bytes_on_disk(&self) -> u64 {
        let log = self.path.with_extension("sqlite-wal");
        [&self.path, &log].into_iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Blocks on the disk, but never on a writer.
    pub fn read<T>(&self, read: impl FnOnce(Reader) -> Result<T>) -> Result<T> {
        let attempt = || {
            let idle = self.readers.lock().pop();
            let mut connection = idle.map_or_else(|| connect(&self.path), Ok)?;
            let snapshot = connection.transaction()?;
            let result = read(Reader { sql: &snapshot, agent: &self.agent });
            snapshot.finish()?;
            let mut readers = self.readers.lock();
            if readers.len() < IDLE_READERS {
                readers.push(connection);
            }
            result
        };
        attempt().map_err(|error| error.in_file(&self.path))
    }

    /// Lets go of the pages that its connections have cached.
    pub(crate) fn rest(&self) {
        self.readers.lock().iter().for_each(|reader| _ = reader.execute_batch(SHRINK));
        if self.queue.get().is_some() {
            drop(self.write_bare(|writer| Ok(writer.sql.execute_batch(SHRINK)?)));
        }
    }

    /// Queues a write. Its result arrives once it is on disk.
    pub fn write<T: Send + 'static>(&self, write: impl FnOnce(&Writer) -> Result<T> + Send + 'static) -> Pending<T> {
        self.queue().push(Company::Shared, write)
    }

    /// As `write`, in a transaction of its own: for long work that others should not wait behind.
    pub(crate) fn write_alone<T: Send + 'static>(
        &self,
        write: impl FnOnce(&Writer) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.queue().push(Company::Alone, write)
    }

    /// As `write_alone`, for statements that cannot run in a transaction.
    pub(crate) fn write_bare(&self, write: impl FnOnce(&Writer) -> Result<()> + Send + 'static) -> Pending<()> {
        self.queue().push(Company::Bare, write)
    }

    fn queue(&self) -> &WriteQueue {
        self.queue.get_or_init(|| WriteQueue::start(self.agent.clone(), self.path.clone(), self.patience.clone()))
    }
}

pub(crate) fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = reopen_if_frozen(Connection::open_with_flags(path, flags)?, path)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    connection.set_prepared_statement_cache_capacity(64);
    // Acknowledged means on disk. On macOS only `fullfsync` reaches the platter.
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY;",
    )?;
    Ok(connection)
}

fn format_version(connection: &Connection) -> Result<usize> {
    let (version, application, tables): (u32, u32, u32) = connection.query_row(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_user_version, pragma_application_id",
        [],
        |row| row.try_into(),
    )?;
    if application != APPLICATION_ID && tables > 0 {
        return Err(StoreError::Damaged("it belongs to another program".into()));
    }
    if version as usize > MIGRATIONS.len() {
        return Err(StoreError::TooNew(version));
    }
    Ok(version as usize)
}

fn migrate(connection: &mut Connection, agent: &AgentId) -> Result<()> {
    if format_version(connection)? == MIGRATIONS.len() {
        // A restored backup is not in this mode yet.
        return Ok(connection.execute_batch("PRAGMA journal_mode = WAL")?);
    }
    connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;")?;
    let transaction = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
    // Read again under the lock: another process may have just done this.
    let found = format_version(&transaction)?;
    for step in &MIGRATIONS[found..] {
        transaction.execute_batch(step)?;
    }
    let writer = Writer(Reader { sql: &transaction, agent });
    writer.derive_listings()?;
    if found < FIRST_WITH_SPENDING {
        writer.derive_spending()?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}
