//! One writer thread per agent. Writes that wait together share one synced commit.

use std::future::Future;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::{Context, Poll};
use std::thread::JoinHandle;

use creel_session::AgentId;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use tokio::sync::oneshot;

use crate::database::{Reader, Writer, connect};
use crate::error::{Result, StoreError};

const MAX_GROUP: usize = 64;

/// A queued write. It runs whether or not anyone waits for it.
#[must_use]
pub struct Pending<T>(oneshot::Receiver<Result<T>>);

impl<T> Pending<T> {
    /// For threads that may block. Async code awaits instead.
    pub fn wait(self) -> Result<T> {
        self.0.blocking_recv().unwrap_or(Err(StoreError::Abandoned))
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<T>> {
        Pin::new(&mut self.0).poll(context).map(|sent| sent.unwrap_or(Err(StoreError::Abandoned)))
    }
}

trait Job: Send {
    fn is_alone(&self) -> bool;
    /// Returns whether its changes should be kept.
    fn run(&mut self, writer: &Writer) -> bool;
    fn answer(self: Box<Self>, committed: Result<()>, path: &Path);
}

struct Write<F, T> {
    alone: bool,
    work: Option<F>,
    result: Option<Result<T>>,
    reply: oneshot::Sender<Result<T>>,
}

impl<F: FnOnce(&Writer) -> Result<T> + Send, T: Send> Job for Write<F, T> {
    fn is_alone(&self) -> bool {
        self.alone
    }

    fn run(&mut self, writer: &Writer) -> bool {
        self.result = self.work.take().map(|work| work(writer));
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

pub(crate) struct WriteQueue(Option<(Jobs, JoinHandle<()>)>);

impl WriteQueue {
    pub fn start(agent: AgentId, path: PathBuf) -> Self {
        let (jobs, queue) = channel();
        Self(Some((jobs, std::thread::spawn(move || serve(&agent, &path, &queue)))))
    }

    pub fn push<T: Send + 'static>(
        &self,
        alone: bool,
        work: impl FnOnce(&Writer) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        let (reply, pending) = oneshot::channel();
        if let Some((jobs, _)) = &self.0 {
            _ = jobs.send(Box::new(Write { alone, work: Some(work), result: None, reply }));
        }
        Pending(pending)
    }
}

impl Drop for WriteQueue {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.0.take() {
            drop(jobs);
            _ = thread.join();
        }
    }
}

fn serve(agent: &AgentId, path: &Path, queue: &Receiver<Box<dyn Job>>) {
    let mut connection = None;
    let mut held_over = None;
    while let Some(first) = held_over.take().or_else(|| queue.recv().ok()) {
        let mut group = vec![first];
        while !group[0].is_alone() && group.len() < MAX_GROUP && held_over.is_none() {
            match queue.try_recv() {
                Ok(job) if job.is_alone() => held_over = Some(job),
                Ok(job) => group.push(job),
                Err(_) => break,
            }
        }
        let opened = connection.take().map_or_else(|| connect(path), Ok);
        let committed = opened.and_then(|opened| commit(connection.insert(opened), agent, &mut group));
        for job in group {
            job.answer(committed.clone(), path);
        }
    }
}

fn commit(connection: &Connection, agent: &AgentId, group: &mut [Box<dyn Job>]) -> Result<()> {
    let mut transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    if let [only] = group {
        // With no neighbour to protect, a savepoint would only cost memory.
        let keep = only.run(&Writer(Reader { sql: &transaction, agent }));
        return Ok(if keep { transaction.commit() } else { transaction.finish() }?);
    }
    for job in group {
        let savepoint = transaction.savepoint()?;
        let keep = job.run(&Writer(Reader { sql: &savepoint, agent }));
        if keep { savepoint.commit() } else { savepoint.finish() }?;
    }
    Ok(transaction.commit()?)
}
