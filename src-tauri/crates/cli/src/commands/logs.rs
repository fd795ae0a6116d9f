use std::time::Duration;

use creel_gateway::protocol::LogParams;
use creel_gateway::{Connection, methods};
use serde_json::{Value, json};

use super::Result;
use crate::args::Logs;
use crate::output::{Output, note, print, print_json};

const POLL: Duration = Duration::from_millis(250);

pub async fn show(door: &Connection, args: Logs, output: Output) -> Result {
    let mut params = LogParams { limit: Some(args.limit), ..Default::default() };
    loop {
        let tail = door.call::<methods::LogsTail>(params.clone()).await?;
        if params.cursor.is_none() && output.json {
            print_json(&json!({"type": "meta", "file": tail.file, "cursor": tail.cursor, "size": tail.size}));
        } else if params.cursor.is_none() && tail.size == 0 {
            note("The log is empty. The app and `creel gateway run` write to it.");
        }
        if params.cursor.is_some() && (tail.reset || tail.truncated) {
            let message = "Some lines may have been missed.";
            if output.json { print_json(&json!({"type": "notice", "message": message})) } else { note(message) }
        }
        tail.lines.iter().for_each(|line| show_line(line, output));
        params = LogParams { cursor: Some(tail.cursor), limit: Some(5000), max_bytes: None };
        if !args.follow || tokio::time::timeout(POLL, creel_gateway::asked_to_stop()).await.is_ok() {
            return Ok(());
        }
    }
}

fn show_line(raw: &str, output: Output) {
    let line: Value = serde_json::from_str(raw).unwrap_or_default();
    let [time, level, subsystem, message] = ["time", "level", "subsystem", "message"].map(|field| line[field].as_str());
    match (message, output.json) {
        (Some(_), true) => print_json(
            &json!({"type": "log", "time": time, "level": level, "subsystem": subsystem, "message": message, "raw": raw}),
        ),
        (None, true) => print_json(&json!({"type": "raw", "raw": raw})),
        (Some(message), false) => {
            print(&format!("{} {:5} {message}\n", time.unwrap_or_default(), level.unwrap_or_default()))
        }
        (None, false) => print(&format!("{raw}\n")),
    }
}
