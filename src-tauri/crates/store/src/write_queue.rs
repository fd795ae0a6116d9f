//! One writer thread per agent. Writes that wait together share one synced commit.

use std::future::Future;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::{Context, Poll};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use creel_config::Patience;
use creel_session::AgentId;
use parking_lot::Mutex;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use tokio::sync::oneshot;

use crate::database::{Reader, Writer, connect};
use crate::error::{Result, StoreError};

const MAX_GROUP: usize = 64;
/// How many of SQLite's steps pass between two looks at the watchdog.
const WATCH_EVERY: i32 = 200;

static COMMITS: AtomicU64 = AtomicU64::new(0);

/// It grows before any write of this process is acknowledged, and when a store is opened.
pub fn commits() -> u64 {
    COMMITS.load(Ordering::SeqCst)
}

pub(crate) fn count_commit() {
    COMMITS.fetch_add(1, Ordering::SeqCst);
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Company {
    Shared,
    /// Long work, in a transaction of its own.
    Alone,
    /// Long work, in none.
    Bare,
}

/// A queued write. It runs whether or not anyone waits for it, unless it is awaited for too long.
#[must_use]
pub struct Pending<T> {
    result: oneshot::Receiver<Result<T>>,
    /// Whoever sets it decides: the queue to run the write, or the caller to give up.
    claimed: Arc<AtomicBool>,
    patience: Duration,
    timer: Option<Pin<Box<tokio::time::Sleep>>>,
}

impl<T> Pending<T> {
    /// For threads that may block, which are in no hurry. Async code awaits instead.
    pub fn wait(self) -> Result<T> {
        self.result.blocking_recv().unwrap_or(Err(StoreError::Abandoned))
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<T>> {
        if let Poll::Ready(sent) = Pin::new(&mut self.result).poll(context) {
            return Poll::Ready(sent.unwrap_or(Err(StoreError::Abandoned)));
        }
        let patience = self.patience;
        let is_late =
            self.timer.get_or_insert_with(|| Box::pin(tokio::time::sleep(patience))).as_mut().poll(context).is_ready();
        if is_late && !self.claimed.swap(true, Ordering::SeqCst) {
            Poll::Ready(Err(StoreError::Busy))
        } else {
            Poll::Pending
        }
    }
}

trait Job: Send {
    fn company(&self) -> Company;
    /// Returns whether its changes should be kept.
    fn run(&mut self, writer: &Writer) -> bool;
    fn answer(self: Box<Self>, committed: Result<()>, path: &Path);
}

struct Write<F, T> {
    company: Company,
    claimed: Arc<AtomicBool>,
    work: Option<F>,
    result: Option<Result<T>>,
    reply: oneshot::Sender<Result<T>>,
}

impl<F: FnOnce(&Writer) -> Result<T> + Send, T: Send> Job for Write<F, T> {
    fn company(&self) -> Company {
        self.company
    }

    fn run(&mut self, writer: &Writer) -> bool {
        self.result = self.work.take().filter(|_| !self.claimed.swap(true, Ordering::SeqCst)).map(|work| work(writer));
        matches!(self.result, Some(Ok(_)))
    }

    fn answer(self: Box<Self>, committed: Result<()>, path: &Path) {
        let result = match self.result {
            Some(Err(error)) => Err(error),
            result => committed.and(result.unwrap_or(Err(StoreError::Abandoned))),
        };
        _ = self.reply.send(result.map_err(|error| error.in_file(path)));
    }
}

type Jobs = Sender<Box<dyn Job>>;

pub(crate) struct WriteQueue {
    running: Option<(Jobs, JoinHandle<()>)>,
    patience: Arc<Mutex<Patience>>,
}

impl WriteQueue {
    pub fn start(agent: AgentId, path: PathBuf, patience: Arc<Mutex<Patience>>) -> Self {
        let (jobs, queue) = channel();
        let server = Server { agent, path, patience: patience.clone(), deadline: Arc::default() };
        Self { running: Some((jobs, std::thread::spawn(move || server.serve(&queue)))), patience }
    }

    pub fn push<T: Send + 'static>(
        &self,
        company: Company,
        work: impl FnOnce(&Writer) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        let ((reply, result), claimed) = (oneshot::channel(), Arc::<AtomicBool>::default());
        if let Some((jobs, _)) = &self.running {
            _ = jobs.send(Box::new(Write { company, claimed: claimed.clone(), work: Some(work), result: None, reply }));
        }
        Pending { result, claimed, patience: self.patience.lock().acquire, timer: None }
    }
}

impl Drop for WriteQueue {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            _ = thread.join();
        }
    }
}

struct Server {
    agent: AgentId,
    path: PathBuf,
    patience: Arc<Mutex<Patience>>,
    /// When the watchdog ends the write in hand.
    deadline: Arc<Mutex<Option<Instant>>>,
}

impl Server {
    fn serve(&self, queue: &Receiver<Box<dyn Job>>) {
        let mut connection = None;
        let mut held_over = None;
        while let Some(first) = held_over.take().or_else(|| queue.recv().ok()) {
            let mut group = vec![first];
            while group[0].company() == Company::Shared && group.len() < MAX_GROUP && held_over.is_none() {
                match queue.try_recv() {
                    Ok(job) if job.company() == Company::Shared => group.push(job),
                    Ok(job) => held_over = Some(job),
                    Err(_) => break,
                }
            }
            let opened = connection.take().map_or_else(|| self.connect(), Ok);
            let committed = opened.and_then(|opened| self.commit(connection.insert(opened), &mut group));
            count_commit();
            for job in group {
                job.answer(committed.clone(), &self.path);
            }
        }
    }

    fn connect(&self) -> Result<Connection> {
        let (mut connection, deadline) = (connect(&self.path)?, self.deadline.clone());
        connection
            .progress_handler(WATCH_EVERY, Some(move || deadline.lock().is_some_and(|at| Instant::now() > at)))?;
        Ok(connection)
    }

    fn run(&self, job: &mut dyn Job, sql: &Connection) -> bool {
        *self.deadline.lock() = (job.company() == Company::Shared).then(|| Instant::now() + self.patience.lock().hold);
        let keep = job.run(&Writer(Reader { sql, agent: &self.agent }));
        *self.deadline.lock() = None;
        keep
    }

    fn commit(&self, connection: &Connection, group: &mut [Box<dyn Job>]) -> Result<()> {
        connection.busy_timeout(self.patience.lock().acquire)?;
        if group[0].company() == Company::Bare {
            self.run(&mut *group[0], connection);
            return Ok(());
        }
        let mut transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
        if let [only] = group {
            // With no neighbour to protect, a savepoint would only cost memory.
            let keep = self.run(&mut **only, &transaction);
            return Ok(if keep { transaction.commit() } else { transaction.finish() }?);
        }
        for job in group {
            let savepoint = transaction.savepoint()?;
            let keep = self.run(&mut **job, &savepoint);
            if keep { savepoint.commit() } else { savepoint.finish() }?;
        }
        Ok(transaction.commit()?)
    }
}
