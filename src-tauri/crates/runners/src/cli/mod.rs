//! Any program that takes a prompt and prints a reply. It is started once for each request.

mod invocation;
mod output;

use std::collections::HashMap;
use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use creel_config::{CliBackend, ModelConfig, SessionMode};
use creel_models::{Api, Delta, Finish, Model, ModelError, ModelInfo, OnDelta, Request, Runner, Window};
use creel_rpc::Group;
use creel_session::{StopReason, new_id};
use parking_lot::Mutex;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;
use tokio::time::timeout;

use self::invocation::{Asking, Invocation, Session};
use self::output::Reading;
use crate::program::Program;
use crate::projection::Projected;

const MAX_OUTPUT_BYTES: usize = 64 << 20;
const KEPT_ERROR_BYTES: usize = 8 << 10;
/// Something that the program started can hold its pipes open after it has gone.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// By back end: the lock that makes its runs take turns.
#[derive(Default)]
pub struct Queues(Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>);

pub struct CliModel {
    id: String,
    backend: CliBackend,
    program: Program,
    queue: Option<Arc<tokio::sync::Mutex<()>>>,
    info: ModelInfo,
}

enum Fault {
    /// The program ran, and said that it failed.
    Refused(ModelError),
    Other(ModelError),
}

impl CliModel {
    pub fn new(
        id: &str,
        backend: CliBackend,
        program: Program,
        queues: &Queues,
        config: &ModelConfig,
        window: Window,
    ) -> Self {
        let queue = (backend.serialize != Some(false)).then(|| queues.0.lock().entry(id.into()).or_default().clone());
        Self { id: id.into(), backend, program, queue, info: ModelInfo::of(config, Api::Chat, window) }
    }

    pub fn not_installed(id: &str, command: &str) -> String {
        format!(
            "The CLI back end {id} is not installed: there is no program {command}. Install it, or give its path in agents.defaults.cliBackends.{id}.command."
        )
    }

    fn failure(&self, what: &str) -> ModelError {
        ModelError::Runner(format!("The CLI back end {} {what}", self.id))
    }

    /// Returns what it has read, if the program succeeded.
    async fn run(
        &self,
        asking: Asking<'_>,
        request: &Request<'_>,
        on_delta: &mut OnDelta<'_>,
    ) -> Result<Reading<'_>, Fault> {
        let missing = || Fault::Other(ModelError::Runner(Self::not_installed(&self.id, &self.program.command)));
        let unstarted =
            |error| Fault::Other(self.failure(&format!("could not be started ({error}). Check its command.")));
        let mut command = self.program.command().ok_or_else(missing)?;
        let mut reading = Reading::new(&self.backend, matches!(asking.session, Session::Resumed(_)));
        let mut spawn = || {
            let invocation = Invocation::new(&self.backend, &asking, command.as_std().get_program().as_ref())?;
            command
                .args(&invocation.args)
                .current_dir(request.turn.map_or(invocation.files.path(), |turn| turn.folder));
            let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            io::Result::Ok((Group::spawn(piped)?, invocation))
        };
        let ((mut child, _group), invocation) = spawn().map_err(unstarted)?;
        let (stdin, input) = (child.stdin.take(), invocation.input);
        // A program may exit, or answer, before it has read everything.
        tokio::spawn(async move { stdin?.write_all(input.as_bytes()).await.ok() });

        let listened = self.listen(&mut child, &mut reading, request.silence, on_delta).await;
        let (exit, remarks) = listened.map_err(Fault::Other)?;
        reading.end(exit.success(), on_delta);
        let stated = reading.error.take();
        if exit.success() && stated.is_none() {
            return Ok(reading);
        }
        let said = self
            .program
            .quote(&stated.or(Some(remarks).filter(|text| !text.trim().is_empty())).unwrap_or(reading.unread()));
        Err(Fault::Refused(match ModelError::classify(None, &said, None) {
            overflow @ ModelError::Overflow { .. } => overflow,
            _ if exit.success() => self.failure(&format!("failed: {said}")),
            _ => self.failure(format!("ended with {exit}. {said}").trim_end()),
        }))
    }

    /// Returns how it exited, and the end of its stderr.
    async fn listen(
        &self,
        child: &mut Child,
        reading: &mut Reading<'_>,
        silence: Duration,
        on_delta: &mut OnDelta<'_>,
    ) -> Result<(std::process::ExitStatus, String), ModelError> {
        let (mut stdout, mut stderr) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let (mut out, mut remarks, mut open, mut received, mut exit) = (Vec::new(), Vec::new(), [true; 2], 0, None);
        while exit.is_none() || open != [false; 2] {
            let patience = if exit.is_some() { LAST_OUTPUT } else { silence };
            out.reserve(KEPT_ERROR_BYTES);
            let next = async {
                tokio::select! {
                    read = stdout.read_buf(&mut out), if open[0] => open[0] = read.is_ok_and(|bytes| bytes > 0),
                    read = stderr.read_buf(&mut remarks), if open[1] => open[1] = read.is_ok_and(|bytes| bytes > 0),
                    status = child.wait(), if exit.is_none() => exit = Some(status),
                }
            };
            if timeout(patience, next).await.is_err() {
                break;
            }
            received += out.len();
            if received > MAX_OUTPUT_BYTES {
                return Err(self.failure(&format!("printed more than {} MB, and was ended.", MAX_OUTPUT_BYTES >> 20)));
            }
            reading.take(&out, on_delta);
            out.clear();
            remarks.drain(..remarks.len().saturating_sub(KEPT_ERROR_BYTES));
        }
        let silent =
            || self.failure(&format!("printed nothing for {} seconds, and was ended. Retry.", silence.as_secs()));
        let exit = exit.ok_or_else(silent)?.map_err(|error| self.failure(&format!("was lost ({error}).")))?;
        Ok((exit, String::from_utf8_lossy(&remarks).into()))
    }
}

#[async_trait]
impl Model for CliModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn runner(&self) -> Runner {
        Runner::CLI
    }

    async fn stream(&self, request: Request<'_>, on_delta: &mut OnDelta<'_>) -> Result<Finish, ModelError> {
        let _place = match &self.queue {
            Some(queue) => Some(queue.lock().await),
            None => None,
        };
        let (backend, folder) = (&self.backend, request.turn.map(|turn| turn.folder));
        let projected = Projected::new(request, json!([self.id, backend.command, folder]), self.info.window);
        let images: Vec<_> = projected.images().filter(|_| self.info.takes_images).collect();
        let asking = |prompt, session| Asking {
            prompt,
            session,
            system_prompt: request.system_prompt,
            has_new_instructions: projected.has_new_instructions(),
            model: backend.model_aliases.get(&self.info.id).unwrap_or(&self.info.id),
            images: &images,
        };

        let mut answered = None;
        if let Some((id, text)) = projected.resumed().filter(|_| invocation::resumes(backend)) {
            let mut has_spoken = false;
            let mut pass_on = |delta: Delta| {
                has_spoken = true;
                on_delta(delta);
            };
            match self.run(asking(text.into(), Session::Resumed(id)), &request, &mut pass_on).await {
                Ok(reading) => answered = Some((reading, Some(id.to_owned()))),
                // Each program has its own words for a session that it has lost.
                Err(Fault::Refused(error)) if !has_spoken => tracing::info!("starting a new session: {error}"),
                Err(Fault::Refused(error) | Fault::Other(error)) => return Err(error),
            }
        }
        let (reading, session) = match answered {
            Some(answered) => answered,
            None => {
                let id =
                    (backend.session_mode == SessionMode::Always && invocation::names_sessions(backend)).then(new_id);
                let asking = asking(projected.whole(), id.as_deref().map_or(Session::None, Session::New));
                let reading = self.run(asking, &request, on_delta).await;
                (reading.map_err(|(Fault::Refused(error) | Fault::Other(error))| error)?, id.clone())
            }
        };
        if let Some(id) = reading.session.or(session).filter(|_| invocation::resumes(backend)) {
            projected.bind(&id, format!("The sessions that {} keeps", self.id)).await;
        }
        Ok(Finish { stop_reason: StopReason::Stop, usage: reading.usage })
    }
}
