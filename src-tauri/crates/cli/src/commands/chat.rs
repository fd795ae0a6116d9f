//! A chat in the terminal: a line goes in, and the reply streams out.

use std::io::{IsTerminal, Write, stdin};

use creel_gateway::protocol::HistoryParams;
use creel_gateway::{Connection, methods};

use super::sessions::meter;
use super::{Result, history, turns};
use crate::output::{Output, note, print};

const SHOWN_AT_START: u32 = 10;

/// `None` at the end of the input, and on Ctrl+C. A line that ends in a backslash goes on.
async fn next_message() -> Option<String> {
    let (typed, read) = tokio::sync::oneshot::channel();
    // A thread of its own, because the runtime would wait for a blocked one as it ends.
    std::thread::spawn(move || {
        let mut message = String::new();
        for line in stdin().lines().map_while(|line| line.ok()) {
            match line.strip_suffix('\\') {
                Some(start) => message.extend([start, "\n"]),
                None => return drop(typed.send(message + &line)),
            }
        }
    });
    tokio::select! {
        message = read => message.ok(),
        () = creel_gateway::asked_to_stop() => None,
    }
}

pub async fn run(door: &Connection, key: String, output: Output) -> Result {
    let params = HistoryParams { session_key: key, limit: Some(SHOWN_AT_START), ..Default::default() };
    let (page, is_typed) = (door.call::<methods::ChatHistory>(params).await?, stdin().is_terminal());
    if !output.json {
        print(&page.messages.iter().map(history::in_words).collect::<Result<String>>()?);
    }
    if is_typed {
        let fullness = page.session_info.as_ref().map(|row| format!(",{}", meter(row))).unwrap_or_default();
        note(&format!("{}{fullness}. Ctrl+C stops a reply; /exit or Ctrl+D leaves.", page.session_key));
    }
    loop {
        if is_typed {
            _ = std::io::stderr().write_all(b"\n> ");
        }
        let Some(message) = next_message().await.filter(|message| !matches!(message.trim(), "/exit" | "/quit")) else {
            return Ok(());
        };
        if message.trim().is_empty() {
            continue;
        }
        match turns::converse(door, &page.session_key, message, output).await {
            // What a script pipes in next may rest on this reply.
            Err(error) if !is_typed => return Err(error),
            Err(error) => note(&error.message),
            Ok(()) => {}
        }
    }
}
