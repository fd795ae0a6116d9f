//! Only the result goes to stdout. Stored text is untrusted, so a terminal never gets it raw.

use std::io::{BufWriter, Write, stdout};

use creel_gateway::ApiError;
pub use creel_session::text::counted;
use serde::Serialize;
use serde_json::json;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `result` as JSON, or else as `words` puts it.
    pub fn result<T: Serialize>(self, result: &T, words: impl FnOnce(&T) -> String) {
        if self.json {
            print_json(result);
        } else {
            print(&format!("{}\n", words(result).trim_end()));
        }
    }

    /// For a result that is printed already, and means that the command must exit with failure.
    pub fn fail_if(self, is_bad: bool) -> Result<(), ApiError> {
        if is_bad { Err(ApiError::unavailable("")) } else { Ok(()) }
    }

    pub fn failure(self, error: &ApiError) {
        if error.message.is_empty() {
            return;
        }
        if self.json {
            print_json(&json!({"ok": false, "error": {"type": error.code, "message": error.message}}));
        }
        note(&format!("creel: {error}"));
    }
}

pub fn print(text: &str) {
    print_raw(&escaped(text));
}

/// For JSON, which has its own escapes. A reader that has gone away, such as `head`, is no failure.
pub fn print_raw(text: &str) {
    let mut out = stdout().lock();
    _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}

pub fn print_json(value: &impl Serialize) {
    let mut out = BufWriter::with_capacity(64 << 10, stdout().lock());
    _ = serde_json::to_writer(&mut out, value).map(|()| out.write_all(b"\n"));
}

pub fn note(text: &str) {
    eprintln!("{}", escaped(text));
}

/// Control characters, and those that reorder text, are spelled out.
fn escaped(text: &str) -> String {
    let is_unsafe = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_unsafe(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}

/// Lines with each column but the last padded to its widest cell.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn local_time(millis: i64) -> String {
    match jiff::Timestamp::from_millisecond(millis) {
        Ok(time) if millis > 0 => {
            time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
        }
        _ => "undated".into(),
    }
}
