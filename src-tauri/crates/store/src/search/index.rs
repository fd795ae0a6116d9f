use std::hash::BuildHasher;
use std::ops::ControlFlow;

use creel_session::text::each_string;
use creel_session::words::{composed, each_term};
use creel_session::{Event, Part};
use foldhash::HashSet;
use foldhash::quality::RandomState;
use rusqlite::params;

use crate::database::Writer;
use crate::error::Result;

/// Calls `visit` with each piece of text that search covers: what was said first, then
/// reasoning and tool arguments.
pub(super) fn each_text<'a>(event: &'a Event, visit: &mut impl FnMut(&'a str)) {
    for part in event.parts() {
        if let Part::Text(text) = part {
            visit(text);
        }
    }
    for part in event.parts() {
        match part {
            Part::Thinking(text) => visit(text),
            Part::ToolCall { name, arguments, .. } => {
                visit(name);
                each_string(arguments, visit);
            }
            Part::Text(_) | Part::Image { .. } => {}
        }
    }
}

#[derive(Default)]
pub(crate) struct Indexer {
    hasher: RandomState,
    seen: HashSet<u64>,
}

impl Indexer {
    /// The event's distinct terms, separated by spaces.
    pub fn terms(&mut self, event: &Event) -> String {
        let mut terms = String::new();
        if !event.is_shown() {
            return terms;
        }
        self.seen.clear();
        // Clearing costs by capacity, so one huge event must not slow all that follow.
        self.seen.shrink_to(1024);
        each_text(event, &mut |text| {
            _ = each_term(&composed(text), |term, _| {
                if self.seen.insert(self.hasher.hash_one(term)) {
                    terms.push_str(term);
                    terms.push(' ');
                }
                ControlFlow::Continue(())
            });
        });
        terms
    }
}

impl Writer<'_> {
    pub(crate) fn index_terms(&self, node_id: i64, terms: &str) -> Result<()> {
        if !terms.is_empty() {
            self.sql
                .prepare_cached("INSERT INTO words (rowid, terms) VALUES (?, ?)")?
                .execute(params![node_id, terms])?;
        }
        Ok(())
    }

    /// The index keeps no text, so it has to be told the terms again.
    pub(crate) fn unindex_terms(&self, node_id: i64, terms: &str) -> Result<()> {
        if !terms.is_empty() {
            self.sql
                .prepare_cached("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)")?
                .execute(params![node_id, terms])?;
        }
        Ok(())
    }
}
