use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};

use creel_session::words::{each_term, is_unspaced};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::query::{Matching, Query};

const LEAD_BYTES: usize = 48;
const SPAN_BYTES: usize = 140;
const TRAIL_BYTES: usize = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SnippetPart {
    pub text: String,
    pub matched: bool,
}

/// The first stretch of `text` with the most of the query's terms, on one line.
pub(super) fn snippet(text: &str, query: &Query, matching: Matching) -> Vec<SnippetPart> {
    let best = densest(text, query, matching);
    let mut start = text.floor_char_boundary(best.start.saturating_sub(LEAD_BYTES));
    let mut end = text.ceil_char_boundary((best.start + SPAN_BYTES).max(best.end) + TRAIL_BYTES);
    if start > 0 {
        start += text[start..best.start].find(char::is_whitespace).unwrap_or(0);
    }
    if end < text.len() {
        end = text[best.end..end].rfind(char::is_whitespace).map_or(end, |space| best.end + space);
    }
    let words = text[start..end].split_whitespace().collect::<Vec<_>>().join(" ");
    let ellipsis = |cut: &str| if cut.trim_start().is_empty() { "" } else { "…" };
    mark(&format!("{}{words}{}", ellipsis(&text[..start]), ellipsis(&text[end..])), query, matching)
}

fn densest(text: &str, query: &Query, matching: Matching) -> Range<usize> {
    let (mut best, mut most) = (0..0, 0);
    let mut near: VecDeque<(usize, u64)> = VecDeque::new();
    _ = each_term(text, |word, bytes| {
        let satisfied = query.satisfied_by(word, matching);
        if satisfied != 0 {
            near.retain(|&(start, terms)| start + SPAN_BYTES >= bytes.end && terms != satisfied);
            near.push_back((bytes.start, satisfied));
            let count = near.iter().fold(0, |all, (_, terms)| all | terms).count_ones() as usize;
            if count > most {
                // An endless word, such as encoded data, is cut short.
                (best, most) = (near[0].0..text.floor_char_boundary(bytes.end.min(bytes.start + SPAN_BYTES)), count);
            }
        }
        if most == query.terms.len() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    best
}

fn mark(line: &str, query: &Query, matching: Matching) -> Vec<SnippetPart> {
    let mut matches: Vec<Range<usize>> = Vec::new();
    _ = each_term(line, |word, mut bytes| {
        let satisfied = query.satisfied_by(word, matching);
        if satisfied != 0 {
            if line[bytes.clone()].starts_with(is_unspaced) {
                bytes.end = bytes.start + query.terms[satisfied.trailing_zeros() as usize].len();
            }
            match matches.last_mut() {
                Some(last) if last.end >= bytes.start => last.end = last.end.max(bytes.end),
                _ => matches.push(bytes),
            }
        }
        ControlFlow::Continue(())
    });
    let mut parts = Vec::new();
    let mut done = 0;
    for bytes in matches {
        parts.extend([(done..bytes.start, false), (bytes.clone(), true)]);
        done = bytes.end;
    }
    parts.push((done..line.len(), false));
    parts.retain(|(bytes, _)| !bytes.is_empty());
    parts.into_iter().map(|(bytes, matched)| SnippetPart { text: line[bytes].into(), matched }).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn marked(text: &str, query: &str) -> String {
        let parts = snippet(text, &Query::parse(query), Matching::WordStarts);
        parts.iter().map(|part| if part.matched { format!("[{}]", part.text) } else { part.text.clone() }).collect()
    }

    #[test]
    fn matches_are_marked_in_their_own_spelling() {
        assert_eq!(marked("The  Ferry to\nÅland", "ferr aland"), "The [Ferry] to [Åland]");
        assert_eq!(marked("他说你好世界啊", "好世界"), "他说你[好世界]啊");
        assert_eq!(marked("㈠１２", "㈠1"), "[㈠１２]");
        assert_eq!(marked("他说你好", "说"), "他[说]你好");
    }

    #[test]
    fn the_stretch_with_all_the_words_wins() {
        let text = format!("red {} red bicycle {}", "filler ".repeat(80), "filler ".repeat(80));
        let found = marked(&text, "red bicycle");
        assert!(found.starts_with("…filler") && found.contains("[red] [bicycle]") && found.ends_with("filler…"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_word_is_shown_whatever_surrounds_it(before in "\\PC{0,200}", after in "\\PC{0,200}", more in "\\PC{0,5}") {
            let text = format!("{before} needle {after}");
            prop_assert!(marked(&text, "needle").contains("[needle]"));
            prop_assert!(!marked(&text, &more).is_empty());
        }
    }
}
