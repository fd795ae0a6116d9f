//! Getting records out of text that a strict parser rejects.

use std::ops::Range;

use creel_session::{Event, EventKind, json};

const MAX_EVENTS_IN_A_LINE: usize = 200_000;
/// A torn record makes a few starts that read well for a while. A stray brace in its text fails at once.
const MAX_FALSE_STARTS: usize = 10_000;
const FALSE_START_BYTES: usize = 100;

/// The JSON value that `text` starts with, and its length.
pub(super) fn leading<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Option<(T, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    Some((value, values.byte_offset()))
}

/// Where each complete event in a line is, and whether anything else was there.
pub(super) fn events_in(line: &str) -> (Vec<Range<usize>>, bool) {
    let (mut events, mut has_debris, mut at) = (Vec::new(), false, 0);
    // A line made to look like many long records must not take quadratic time.
    let mut effort = (64 * line.len() + 4096).min(6 * line.len() + (16 << 20));
    let mut false_starts = 0;
    while let Some(found) = line[at..].find('{') {
        let start = at + found;
        has_debris |= !line[at..start].trim_matches([' ', '\t', '\r', ',', '[', '\u{feff}']).is_empty();
        at = match json::extent(&line.as_bytes()[start..]) {
            Ok(length) if events.len() < MAX_EVENTS_IN_A_LINE => {
                let end = start + length;
                if serde_json::from_str(&line[start..end]).is_ok_and(|value| is_event(&Event(value))) {
                    events.push(start..end);
                } else {
                    has_debris = true;
                }
                end
            }
            Err(error) if error.column() < effort && false_starts < MAX_FALSE_STARTS => {
                false_starts += usize::from(error.column() > FALSE_START_BYTES);
                (has_debris, effort) = (true, effort - error.column());
                start + 1
            }
            _ => return (events, true),
        };
    }
    (events, has_debris || !line[at..].trim_matches([' ', '\t', '\r', ',', ']']).is_empty())
}

/// The content blocks of a torn record have a type too, but no event's type and no parent.
fn is_event(event: &Event) -> bool {
    event.kind() != EventKind::Unknown || (event.0["type"].is_string() && event.0.get("parentId").is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_record_after_a_torn_one_counts_and_its_blocks_do_not() {
        let whole = r#"{"type":"message","id":"b"}"#;
        let line =
            format!(r#"{{"type":"message","message":{{"content":[{{"type":"text","text":"a"}},{{"type":"te{whole}"#);
        let (events, has_debris) = events_in(&line);
        assert_eq!((events.len(), has_debris), (1, true));
        assert_eq!(&line[events[0].clone()], whole);
        assert!(matches!(events_in(&whole.repeat(2)), (events, false) if events.len() == 2));
    }
}
