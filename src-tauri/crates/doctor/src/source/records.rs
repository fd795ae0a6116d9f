//! Streams the events of a transcript, one line in memory at a time.

use std::borrow::Cow;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

use creel_session::text::mend_surrogates;
use creel_session::{Event, json};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use super::salvage::events_in;
use crate::report::Issue;

pub(crate) const MAX_RECORD_BYTES: u64 = 64 << 20;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// Real transcripts shrink about sevenfold. Far past that, an archive is a bomb.
const MAX_EXPANSION: u64 = 1000;
/// No real line packs into less than a byte. This many more are let through.
const SPARE_LINES: u64 = 100_000;

pub(crate) struct Record<'a> {
    pub event: Event,
    /// The event's text, on one line.
    pub json: &'a str,
    pub line: u32,
    /// How much of its file has been read.
    pub bytes_read: u64,
}

/// Where records and trouble go.
pub(crate) struct Reading<'a> {
    pub path: &'a Path,
    pub issues: &'a mut Vec<Issue>,
    visit: &'a mut dyn FnMut(Record) -> ControlFlow<()>,
    pub bytes_read: u64,
    /// Records that were found in damaged or joined lines.
    salvaged: u64,
}

impl<'a> Reading<'a> {
    pub fn new(
        path: &'a Path,
        issues: &'a mut Vec<Issue>,
        visit: &'a mut dyn FnMut(Record) -> ControlFlow<()>,
    ) -> Self {
        Self { path, issues, visit, bytes_read: 0, salvaged: 0 }
    }

    pub fn report(&mut self, code: &str, line: u32, message: &str) {
        Issue::new(code, self.path, message).on_line(line).add_to(self.issues);
    }

    fn emit(&mut self, event: Event, json: &str, line: u32) -> ControlFlow<()> {
        (self.visit)(Record { event, json, line, bytes_read: self.bytes_read })
    }

    /// Takes text that should be one event.
    pub fn take(&mut self, bytes: &[u8], line: u32) -> ControlFlow<()> {
        let text = match std::str::from_utf8(bytes.trim_ascii()) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => String::from_utf8_lossy(bytes.trim_ascii()),
        };
        if matches!(text, Cow::Owned(_)) {
            self.report("invalid_text", line, "The line has bytes that are not UTF-8. Each became \u{fffd}.");
        }
        // In JSON a raw line break can only be white space.
        let text = if text.contains('\n') { text.replace(['\r', '\n'], " ").into() } else { text };
        match text.starts_with('{').then(|| json::parse(&text)) {
            Some(Ok(event @ Value::Object(_))) => return self.emit(Event(event), &text, line),
            Some(Err(error)) if error.is_data() => {
                let message =
                    "The record holds over 4 million values and was left out. The original file still has it.";
                self.report("line_too_long", line, message);
                return ControlFlow::Continue(());
            }
            _ => {}
        }

        let mended = mend_surrogates(&text);
        if matches!(mended, Cow::Owned(_)) {
            self.report("invalid_text", line, "The line has half of an emoji. The half became \u{fffd}.");
        }
        let (events, has_debris) = events_in(&mended);
        if has_debris {
            let message = match events.len() {
                0 => "The line is not a complete record and was left out. The original file still has it.",
                _ => {
                    "Part of the line is not a complete record and was left out; the rest was imported. The original file still has it."
                }
            };
            self.report("damaged_line", line, message);
        }
        self.salvaged += events.len() as u64;
        let mut texts = events.into_iter().map(|bytes| &mended[bytes]);
        texts.try_for_each(|json| self.emit(Event(serde_json::from_str(json).unwrap_or_default()), json, line))
    }
}

struct Counted<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| self.1.set(self.1.get() + read as u64))
    }
}

pub(crate) fn read_file(path: &Path, reading: &mut Reading) -> io::Result<()> {
    read_lines(File::open(path)?, reading, Reading::take)
}

/// Reads JSON lines, plain or zstd-compressed, and hands each to `take`.
pub(crate) fn read_lines<'a>(
    input: impl Read,
    reading: &mut Reading<'a>,
    mut take: impl FnMut(&mut Reading<'a>, &[u8], u32) -> ControlFlow<()>,
) -> io::Result<()> {
    reading.salvaged = 0;
    let (packed, unpacked) = (Cell::new(0), Cell::new(0));
    let mut input = BufReader::with_capacity(32 << 10, Counted(input, &packed));
    let plain: Box<dyn Read> = if input.fill_buf()?.starts_with(&ZSTD_MAGIC) {
        Box::new(zstd::Decoder::with_buffer(input)?)
    } else {
        Box::new(input)
    };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(Counted(plain, &unpacked));
    let mut lines = BufReader::with_capacity(32 << 10, text);

    let (mut record, mut line, mut first_line) = (Vec::new(), 0u32, 1);
    let mut is_overlong = false;
    loop {
        let start = record.len();
        let read = lines.by_ref().take(MAX_RECORD_BYTES - start as u64).read_until(b'\n', &mut record);
        reading.bytes_read = packed.get();
        if unpacked.get() > MAX_RECORD_BYTES + packed.get() * MAX_EXPANSION {
            return Err(io::Error::other("it unpacks to more than 1,000 times its size"));
        }
        if u64::from(line) + reading.salvaged > SPARE_LINES + packed.get() {
            return Err(io::Error::other("it unpacks to more lines than it has bytes"));
        }
        let is_last = !matches!(read, Ok(1..));
        if record.len() as u64 == MAX_RECORD_BYTES || is_overlong {
            if !is_overlong {
                reading.report(
                    "line_too_long",
                    first_line,
                    "The record is over 64 MB and was left out. The original file still has it.",
                );
            }
            is_overlong = !record.ends_with(b"\n");
        } else if !is_last && is_open_record(&record, start) {
            line += 1;
            continue;
        } else if take(reading, &record, first_line).is_break() {
            return Ok(());
        }
        if is_last {
            return read.map(drop);
        }
        line += u32::from(!is_overlong);
        first_line = line + 1;
        record.clear();
    }
}

/// A formatter such as `jq` spreads a record over indented lines, between braces that stand alone.
fn is_open_record(record: &[u8], last_line_start: usize) -> bool {
    let last_line = &record[last_line_start..];
    if last_line_start == 0 {
        last_line.trim_ascii() == b"{"
    } else {
        last_line.first().is_some_and(u8::is_ascii_whitespace)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn read(bytes: &[u8]) -> (Vec<String>, Vec<Issue>) {
        let (mut texts, mut issues) = (Vec::new(), Vec::new());
        let mut visit = |record: Record| {
            assert_eq!(serde_json::from_str::<Value>(record.json).unwrap(), record.event.0);
            texts.push(record.event.text());
            ControlFlow::Continue(())
        };
        read_lines(bytes, &mut Reading::new(Path::new("t"), &mut issues, &mut visit), Reading::take).unwrap();
        (texts, issues)
    }

    fn said(text: &str) -> Value {
        json!({"type": "message", "message": {"role": "user", "content": [{"type": "text", "text": text}]}})
    }

    #[test]
    fn every_way_of_saving_reads_the_same() {
        let (one, two) = (said("ä\u{2028}🌱"), said("b"));
        let plain = format!("{one}\n{two}\n");
        let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let forms: [Vec<u8>; 6] = [
            format!("\u{feff}{one}\r\n\r\n{two}").into(),
            format!("{one}\r{two}\r").into(),
            format!("{one:#}\n{two:#}\n").into(),
            zstd::encode_all(plain.as_bytes(), 3).unwrap(),
            utf16,
            plain.into(),
        ];
        for form in forms {
            let (texts, issues) = read(&form);
            assert_eq!((texts, issues.len()), (vec!["ä\u{2028}🌱".to_owned(), "b".into()], 0));
        }
    }

    #[test]
    fn an_endless_line_is_passed_over_and_named() {
        let text = format!("{}\n{}\n{{\n{}\n", said("a"), "x".repeat(MAX_RECORD_BYTES as usize + 9), said("b"));
        let (texts, issues) = read(text.as_bytes());
        assert_eq!(texts, ["a", "b"]);
        assert_eq!(issues.iter().map(|issue| issue.line.unwrap()).collect::<Vec<_>>(), [2, 3]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_complete_record_survives(
            records in prop::collection::vec(("[a-z{}\"\\\\я🌱]{1,12}", prop::option::of(1..70usize), "[\0\n\r {\"x]{0,4}"), 1..12),
        ) {
            let (mut bytes, mut whole) = (Vec::new(), Vec::new());
            for (text, torn_at, debris) in &records {
                let line = said(text).to_string();
                bytes.extend(&line.as_bytes()[..torn_at.unwrap_or(line.len())]);
                bytes.extend(debris.as_bytes());
                whole.extend(torn_at.is_none().then(|| text.clone()));
            }
            let (texts, issues) = read(&bytes);
            prop_assert_eq!(&texts, &whole);
            prop_assert!(whole.len() == records.len() || !issues.is_empty());
        }
    }
}
