//! The gateway's log: lines on stderr, and the same as JSON in a file that clients can follow.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use creel_config::private;
use parking_lot::Mutex;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::FormatFields;
use tracing_subscriber::fmt::format::{DefaultFields, Writer};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

/// Past this the file is set aside, in the place of the one before it.
const MAX_FILE_BYTES: u64 = 5 << 20;

static FILE: Mutex<Option<(PathBuf, File)>> = Mutex::new(None);

pub(crate) fn path_in(state_dir: &Path) -> PathBuf {
    state_dir.join("logs").join("gateway.log")
}

pub fn log_to_stderr() {
    let ours = Targets::new().with_target("creel", LevelFilter::INFO);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    _ = tracing_subscriber::registry().with(lines).with(ToFile).with(ours).try_init();
}

fn open(path: &Path) -> Option<(PathBuf, File)> {
    private::create_dir(path.parent()?).ok()?;
    let mut file = private::open_file(path).ok()?;
    file.seek(SeekFrom::End(0)).ok().map(|_| (path.into(), file))
}

/// Only the process that owns the state directory writes there.
pub(crate) fn keep_in(state_dir: &Path) {
    *FILE.lock() = open(&path_in(state_dir));
}

struct ToFile;

impl<S: tracing::Subscriber> Layer<S> for ToFile {
    fn on_event(&self, event: &tracing::Event, _: Context<S>) {
        let mut kept = FILE.lock();
        let Some((path, file)) = kept.as_mut() else { return };
        let (mut message, about) = (String::new(), event.metadata());
        _ = DefaultFields::new().format_fields(Writer::new(&mut message), event);
        let line = serde_json::json!({
            "time": creel_session::iso_time(jiff::Timestamp::now().as_millisecond()),
            "level": about.level().as_str().to_lowercase(),
            "subsystem": about.target().trim_start_matches("creel_").replace("::", "/"),
            "message": message,
        });
        _ = file.write_all(format!("{line}\n").as_bytes());
        if file.stream_position().is_ok_and(|size| size > MAX_FILE_BYTES) {
            let path = path.clone();
            *kept = None;
            _ = std::fs::rename(&path, path.with_extension("log.1"));
            *kept = open(&path);
        }
    }
}
