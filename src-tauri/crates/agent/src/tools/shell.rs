use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use creel_rpc::Group;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::ToolResult;

const USUAL_SECONDS: u64 = 120;
const LONGEST_SECONDS: u64 = 3600;
const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// A job left in the background can hold the pipes open after the command has ended.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

fn shell(command: &str) -> Command {
    let mut shell = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    // With /S, cmd takes off the outer quotes and no others.
    #[cfg(windows)]
    shell.args(["/D", "/S", "/C"]).raw_arg(format!("\"{command}\""));
    #[cfg(unix)]
    shell.args(["-c", command]);
    shell
}

/// `hidden` names the variables that hold Creel's keys.
pub(super) async fn run(command: &str, cwd: &Path, seconds: Option<u64>, hidden: &[&str]) -> ToolResult {
    let mut shell = shell(command);
    hidden.iter().for_each(|name| _ = shell.env_remove(name));
    shell.current_dir(cwd).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, group) =
        Group::spawn(&mut shell).map_err(|error| format!("The command could not be started: {error}."))?;
    let pipes = (child.stdout.take(), child.stderr.take());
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
    group.release();
    if status.success() { Ok(output) } else { Err(format!("{output}\n[The command failed with {status}.]")) }
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let (Some(mut pipe), mut buffer) = (pipe, vec![0; 16 << 10]) else { return };
    while let Ok(read @ 1..) = pipe.read(&mut buffer).await {
        kept.extend(&buffer[..read.min(MAX_OUTPUT_BYTES - kept.len())]);
    }
}
