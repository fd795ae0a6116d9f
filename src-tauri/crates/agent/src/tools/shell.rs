use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::ToolResult;

const USUAL_SECONDS: u64 = 120;
const LONGEST_SECONDS: u64 = 3600;
const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// A job left in the background can hold the pipes open after the command has ended.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// Ends all that the command started, when its turn is stopped or its time is up.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
        #[cfg(windows)]
        if let Some(id) = self.0 {
            _ = std::process::Command::new("taskkill").args(["/F", "/T", "/PID", &id.to_string()]).output();
        }
    }
}

fn shell(command: &str) -> Command {
    let mut shell = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(windows)]
    shell.arg("/C").raw_arg(command);
    #[cfg(unix)]
    shell.args(["-c", command]).process_group(0);
    shell
}

/// `hidden` names the variables that hold Creel's keys.
pub(super) async fn run(command: &str, cwd: &Path, seconds: Option<u64>, hidden: &[&str]) -> ToolResult {
    let mut shell = shell(command);
    hidden.iter().for_each(|name| _ = shell.env_remove(name));
    shell.current_dir(cwd).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = shell.spawn().map_err(|error| format!("The command could not be started: {error}."))?;
    let (mut group, pipes) = (Group(child.id()), (child.stdout.take(), child.stderr.take()));
    let seconds = seconds.unwrap_or(USUAL_SECONDS).clamp(1, LONGEST_SECONDS);

    let (mut out, mut errors) = (Vec::new(), Vec::new());
    let status = {
        let mut drained = std::pin::pin!(async { tokio::join!(drain(pipes.0, &mut out), drain(pipes.1, &mut errors)) });
        let mut ended = std::pin::pin!(tokio::time::timeout(Duration::from_secs(seconds), child.wait()));
        tokio::select! {
            _ = &mut drained => ended.await,
            status = &mut ended => {
                _ = tokio::time::timeout(LAST_OUTPUT, drained).await;
                status
            }
        }
    };
    let cut = if out.len().max(errors.len()) >= MAX_OUTPUT_BYTES { "\n[Output past 1 MB was dropped.]" } else { "" };
    let output = format!("{}{}{cut}", String::from_utf8_lossy(&out), String::from_utf8_lossy(&errors));
    let Ok(Ok(status)) = status else {
        return Err(format!("{output}\n[The command was ended after {seconds} seconds.]"));
    };
    group.0 = None;
    if status.success() { Ok(output) } else { Err(format!("{output}\n[The command failed with {status}.]")) }
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let (Some(mut pipe), mut buffer) = (pipe, vec![0; 16 << 10]) else { return };
    while let Ok(read @ 1..) = pipe.read(&mut buffer).await {
        kept.extend(&buffer[..read.min(MAX_OUTPUT_BYTES - kept.len())]);
    }
}
