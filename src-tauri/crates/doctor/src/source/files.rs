//! What each file in a sessions folder is.

use std::ops::ControlFlow;
use std::path::Path;

use creel_session::EventKind;
use creel_store::Ending;

use super::records::{self, Reading};
use super::{Content, Part, stamp};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FileRole {
    Transcript,
    /// A copy from before a compaction.
    Checkpoint,
    /// `<id>.jsonl.<reason>.<time>`, or a transcript that someone compressed.
    Archive(Option<Ending>),
    Compressed,
    Sidecar,
    Other,
}

impl FileRole {
    pub fn of(name: &str) -> Self {
        // macOS leaves `._` companions on foreign disks.
        if name.starts_with("._") {
            return Self::Other;
        }
        if name.ends_with(".trajectory.jsonl") || name.ends_with(".trajectory-path.json") {
            return Self::Sidecar;
        }
        let Some((stem, suffix)) = name.split_once(".jsonl") else { return Self::Other };
        let is_scratch = suffix.split(['.', '-']).any(|word| matches!(word, "lock" | "tmp" | "swp"));
        match suffix.split('.').nth(1) {
            _ if is_scratch || stem.ends_with(".trajectory") || stem.ends_with(".acp-stream") => Self::Other,
            _ if suffix.is_empty() && stem.contains(".checkpoint.") => Self::Checkpoint,
            _ if suffix.is_empty() => Self::Transcript,
            _ if suffix == ".zst" => Self::Compressed,
            reason => Self::Archive(reason.and_then(Ending::parse)),
        }
    }

    pub fn is_conversation(self) -> bool {
        !matches!(self, Self::Sidecar | Self::Other)
    }
}

/// A conversation file, with what its first lines say.
pub(crate) struct TranscriptFile {
    pub part: Part,
    pub role: FileRole,
    pub header_id: Option<String>,
    /// A hash of it.
    pub first_event: i64,
    pub started_at: i64,
    pub changed_at: i64,
}

impl TranscriptFile {
    pub fn open(path: &Path, role: FileRole) -> std::io::Result<Self> {
        let (bytes, fingerprint) = stamp(path)?;
        let changed_at = path.metadata()?.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        let live = matches!(role, FileRole::Transcript | FileRole::Checkpoint);
        let part = Part { content: Content::File { live }, path: path.into(), bytes, fingerprint };
        let (mut header_id, mut started_at, mut first_event) = (None, 0, 0);
        // Trouble is reported when the file is read in full.
        _ = records::read_file(
            path,
            &mut Reading::new(path, &mut Vec::new(), &mut |record| {
                started_at = record.event.time().unwrap_or(started_at);
                if record.event.kind() != EventKind::Header {
                    first_event = creel_session::id_hash(record.json);
                    return ControlFlow::Break(());
                }
                header_id = record.event.written_id().map(str::to_owned);
                ControlFlow::Continue(())
            }),
        );
        Ok(Self { part, role, header_id, first_event, started_at, changed_at: changed_at.as_millis() as i64 })
    }
}

/// The session id in `<id>.jsonl…`, `<id>-topic-<thread>.jsonl` or `<id>.checkpoint.<uuid>.jsonl`.
pub(crate) fn id_in_name(name: &str) -> &str {
    [".jsonl", ".checkpoint.", "-topic-"].into_iter().fold(name, |name, end| name.split(end).next().unwrap_or(name))
}

/// A trace names its chat, and outlives the reset or deletion of its transcript.
pub(crate) fn key_in_trace(trace: &Path) -> Option<String> {
    let mut key = None;
    _ = records::read_file(
        trace,
        &mut Reading::new(trace, &mut Vec::new(), &mut |record| {
            key = record.event.0["sessionKey"].as_str().map(str::to_owned);
            ControlFlow::Break(())
        }),
    );
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_conversations_from_litter() {
        let cases = [
            ("a-topic-7.jsonl", FileRole::Transcript),
            ("a.checkpoint.b.jsonl", FileRole::Checkpoint),
            ("a.jsonl.reset.2027-01-02T04-04-45.438Z", FileRole::Archive(Some(Ending::Reset))),
            ("a.jsonl.deleted.2027-01-02T04-04-45.438Z.ff.zst", FileRole::Archive(Some(Ending::Deleted))),
            ("a.jsonl.bak-12-34", FileRole::Archive(None)),
            ("a.jsonl.lock", FileRole::Other),
            ("a.jsonl.123.tmp", FileRole::Other),
        ];
        for (name, role) in cases {
            assert_eq!((FileRole::of(name), id_in_name(name)), (role, "a"), "{name}");
        }
        assert_eq!(FileRole::of("a.trajectory.jsonl"), FileRole::Sidecar);
        assert_eq!(FileRole::of("._a.jsonl"), FileRole::Other);
    }
}
