//! A child that speaks JSON-RPC both ways, one object to a line.

use std::collections::HashMap;
use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::group::Group;

const LONGEST_LINE: u64 = 256 << 20;
const LONGEST_REMARK: u64 = 8 << 10;
const PIPE_BYTES: usize = 64 << 10;
const WAITING_MESSAGES: usize = 256;
/// Something that the child started can hold its pipes open after it has gone.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, thiserror::Error)]
pub enum RpcError {
    #[error("{message}")]
    Refused { code: i64, message: String },
    /// How the process ended.
    #[error("its process {0}")]
    Ended(String),
    #[error("its answer makes no sense: {0}")]
    Unreadable(String),
}

#[derive(Debug)]
pub enum Incoming {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    /// A line of stderr, or one of stdout that is no message.
    Remark(String),
}

#[derive(Deserialize)]
struct Frame {
    id: Option<Value>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    result: Option<Box<RawValue>>,
    error: Option<Value>,
}

type Answer = Result<Box<RawValue>, RpcError>;

#[derive(Default)]
struct Calls {
    last_id: u64,
    open: HashMap<u64, oneshot::Sender<Answer>>,
    ended: Option<String>,
}

/// Dropping it ends the process.
pub struct Peer {
    lines: mpsc::UnboundedSender<Vec<u8>>,
    calls: Arc<Mutex<Calls>>,
    kill: CancellationToken,
    gone: CancellationToken,
}

/// A request that has been sent.
pub struct Call {
    pub id: u64,
    calls: Arc<Mutex<Calls>>,
    answer: oneshot::Receiver<Answer>,
}

impl Call {
    pub async fn answer<T: DeserializeOwned>(&mut self) -> Result<T, RpcError> {
        let ended = |_| RpcError::Ended(self.calls.lock().ended.clone().unwrap_or_default());
        let result = (&mut self.answer).await.map_err(ended)??;
        serde_json::from_str(result.get()).map_err(|error| {
            let cause = error.to_string();
            RpcError::Unreadable(cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause).into())
        })
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.calls.lock().open.remove(&self.id);
    }
}

impl Peer {
    /// The receiver must be drained, and closes once the process has ended.
    pub fn spawn(command: &mut Command) -> io::Result<(Self, mpsc::Receiver<Incoming>)> {
        let (mut child, group) =
            Group::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let ((lines, mut unsent), (incoming, received)) =
            (mpsc::unbounded_channel::<Vec<u8>>(), mpsc::channel(WAITING_MESSAGES));
        let mut stdin = child.stdin.take().expect("it is piped");
        tokio::spawn(async move {
            while let Some(line) = unsent.recv().await
                && stdin.write_all(&line).await.is_ok()
            {}
        });
        let peer = Self { lines, calls: Arc::default(), kill: Default::default(), gone: Default::default() };
        let (calls, kill, gone) = (peer.calls.clone(), peer.kill.clone(), peer.gone.clone());
        tokio::spawn(async move {
            let ending = kill.run_until_cancelled(listen(&mut child, &calls, &incoming)).await;
            drop(group);
            _ = child.kill().await;
            let mut calls = calls.lock();
            calls.ended = Some(ending.unwrap_or_else(|| "was stopped".into()));
            calls.open.clear();
            gone.cancel();
        });
        Ok((peer, received))
    }

    pub fn send(&self, method: &str, params: &impl Serialize) -> Call {
        #[derive(Serialize)]
        struct Request<'a, P> {
            jsonrpc: &'static str,
            id: u64,
            method: &'a str,
            params: P,
        }
        let (sender, answer) = oneshot::channel();
        let id = {
            let mut calls = self.calls.lock();
            calls.last_id += 1;
            let id = calls.last_id;
            if calls.ended.is_none() {
                calls.open.insert(id, sender);
            }
            id
        };
        self.write(&Request { jsonrpc: "2.0", id, method, params });
        Call { id, calls: self.calls.clone(), answer }
    }

    pub async fn request<T: DeserializeOwned>(&self, method: &str, params: &impl Serialize) -> Result<T, RpcError> {
        self.send(method, params).answer().await
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.write(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub fn respond(&self, id: Value, result: Result<Value, String>) {
        let mut frame = json!({"jsonrpc": "2.0", "id": id});
        match result {
            Ok(result) => frame["result"] = result,
            Err(message) => frame["error"] = json!({"code": -32000, "message": message}),
        }
        self.write(&frame);
    }

    /// For a result that is too large to pass through a `Value`.
    pub fn respond_with(&self, id: Value, result: Result<impl Serialize, String>) {
        #[derive(Serialize)]
        struct Response<R> {
            jsonrpc: &'static str,
            id: Value,
            result: R,
        }
        match result {
            Ok(result) => self.write(&Response { jsonrpc: "2.0", id, result }),
            Err(message) => self.respond(id, Err(message)),
        }
    }

    /// How the process ended, if it has.
    pub fn ended(&self) -> Option<String> {
        self.calls.lock().ended.clone()
    }

    /// Returns once the process is gone.
    pub async fn kill(&self) {
        self.kill.cancel();
        self.gone.cancelled().await;
    }

    fn write(&self, frame: &impl Serialize) {
        let mut line = serde_json::to_vec(frame).expect("a frame is JSON");
        line.push(b'\n');
        _ = self.lines.send(line);
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.kill.cancel();
    }
}

/// Returns how the process ended.
async fn listen(child: &mut Child, calls: &Mutex<Calls>, incoming: &mpsc::Sender<Incoming>) -> String {
    let (stdout, stderr) = (child.stdout.take().expect("it is piped"), child.stderr.take().expect("it is piped"));
    let messages = async {
        let mut lines = Lines::of(stdout, LONGEST_LINE);
        while let Some(line) = lines.next().await {
            if line.len() as u64 == LONGEST_LINE {
                return Err(format!("sent a message of more than {} MB", LONGEST_LINE >> 20));
            }
            if let Some(message) = sort(&line, calls) {
                _ = incoming.send(message).await;
            }
        }
        Ok(())
    };
    let remarks = async {
        let mut lines = Lines::of(stderr, LONGEST_REMARK);
        while let Some(line) = lines.next().await {
            _ = incoming.send(remark(&line)).await;
        }
        Ok(())
    };
    let mut read = std::pin::pin!(async { tokio::try_join!(messages, remarks) });
    let status = tokio::select! {
        read = &mut read => match read {
            Ok(_) => child.wait().await,
            Err(cause) => return cause,
        },
        status = child.wait() => {
            _ = tokio::time::timeout(LAST_OUTPUT, read).await;
            status
        }
    };
    status.map_or_else(|error| format!("was lost ({error})"), |status| format!("ended with {status}"))
}

/// Hands an answer to its call, and returns anything else.
fn sort(line: &[u8], calls: &Mutex<Calls>) -> Option<Incoming> {
    match serde_json::from_slice(line) {
        Ok(Frame { id: Some(id), method: Some(method), params, .. }) => Some(Incoming::Request { id, method, params }),
        Ok(Frame { method: Some(method), params, .. }) => Some(Incoming::Notification { method, params }),
        Ok(Frame { id: Some(id), result, error, .. }) => {
            let refused = |error: Value| RpcError::Refused {
                code: error["code"].as_i64().unwrap_or(0),
                message: error["message"].as_str().map_or_else(|| error.to_string(), str::to_owned),
            };
            let answer = error.map(refused).map_or_else(|| Ok(result.unwrap_or_default()), Err);
            _ = calls.lock().open.remove(&id.as_u64()?)?.send(answer);
            None
        }
        _ => (!line.trim_ascii().is_empty()).then(|| remark(line)),
    }
}

fn remark(line: &[u8]) -> Incoming {
    Incoming::Remark(String::from_utf8_lossy(&line[..line.len().min(LONGEST_REMARK as usize)]).trim_end().into())
}

/// Lines, of which a longer one than `longest` comes in pieces.
struct Lines<R> {
    pipe: BufReader<R>,
    longest: u64,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    fn of(pipe: R, longest: u64) -> Self {
        Self { pipe: BufReader::with_capacity(PIPE_BYTES, pipe), longest }
    }

    async fn next(&mut self) -> Option<Vec<u8>> {
        let mut line = Vec::new();
        let read = (&mut self.pipe).take(self.longest).read_until(b'\n', &mut line).await;
        read.is_ok_and(|bytes| bytes > 0).then_some(line)
    }
}
