//! What must hold for any transcript. `scripts/fuzz` searches for input that breaks it.

use std::ops::ControlFlow;
use std::path::Path;

use creel_session::{Event, Link, Node, Tree};
use serde_json::Value;

use crate::source::records::{Reading, Record, read_lines};

const WHOLE: &str = r#"{"type":"message","id":"whole","parentId":null,"message":{"role":"user","content":"Kept."}}"#;

pub fn transcript(input: &[u8]) {
    let (lines, _) = read(input);
    let (again, has_issues) = read(lines.join("\n").as_bytes());
    assert_eq!((&again, has_issues), (&lines, false), "an export would not read back as it was");
    is_one_chain(&lines);

    let (lines, has_issues) = read(&[WHOLE.as_bytes(), b"\n", input, b"\n", WHOLE.as_bytes()].concat());
    assert!(lines.len() >= 2 && lines[0] == WHOLE && lines[lines.len() - 1] == WHOLE, "damage took a whole record");
    let is_filler = |c: char| c.is_whitespace() || matches!(c, ',' | '[' | ']' | '\u{feff}');
    let substance = |text: &str| text.replace(is_filler, "");
    if !has_issues {
        let kept = lines[1..lines.len() - 1].concat();
        assert_eq!(substance(&kept), substance(&String::from_utf8_lossy(input)), "something was left out in silence");
    }
}

/// The lines that would be stored, and whether any trouble was reported.
fn read(bytes: &[u8]) -> (Vec<String>, bool) {
    let (mut lines, mut issues) = (Vec::new(), Vec::new());
    let mut visit = |record: Record| {
        assert!(record.event.0.is_object() && !record.json.contains('\n'));
        assert_eq!(serde_json::from_str::<Value>(record.json).ok(), Some(record.event.0));
        lines.push(record.json.to_owned());
        ControlFlow::Continue(())
    };
    let read = read_lines(bytes, &mut Reading::new(Path::new("input"), &mut issues, &mut visit), Reading::take);
    (lines, read.is_err() || !issues.is_empty())
}

fn is_one_chain(lines: &[String]) {
    let mut links = Vec::new();
    for (event, seq) in lines.iter().flat_map(|line| serde_json::from_str(line)).map(Event).zip(0..) {
        links.push(Link::of(&event, seq));
        let is_counted = Node::of(&event, seq).tokens > 0;
        assert_eq!(event.into_message().is_some(), is_counted, "the meter and the request disagree");
    }
    let mut previous = None;
    for (placed, seq) in Tree::resolve(&links).into_iter().zip(0..) {
        assert!(placed.parent.is_none_or(|parent| parent < seq) && placed.first_kept.is_none_or(|kept| kept <= seq));
        if placed.on_branch {
            assert_eq!(placed.parent, previous.replace(seq));
        }
    }
}
