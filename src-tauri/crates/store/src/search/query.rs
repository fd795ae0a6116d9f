use std::ops::ControlFlow;

use creel_session::words::{each_term, is_unspaced};

/// What the user typed, as terms that must all occur in one message.
pub(super) struct Query {
    pub terms: Vec<String>,
    /// Runs of unspaced script. Their pairs can occur apart, so the text is checked for the whole.
    runs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Matching {
    WholeWords,
    WordStarts,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let mut terms: Vec<String> = Vec::new();
        let mut covered = 0;
        _ = each_term(text, |term, bytes| {
            // The last character of a run is already part of the pair before it.
            if bytes.end > covered && !terms.iter().any(|known| known == term) {
                terms.push(term.into());
            }
            covered = bytes.end;
            ControlFlow::Continue(())
        });
        let runs = text.split(|c| !is_unspaced(c)).filter(|run| run.chars().count() > 2);
        Self { terms, runs: runs.map(str::to_owned).collect() }
    }

    /// Terms hold no ASCII punctuation, so quoting them leaves nothing that FTS5 reads as syntax.
    pub fn expression(&self, matching: Matching) -> String {
        let quoted =
            self.terms.iter().map(|term| format!("\"{term}\"{} ", if is_start(term, matching) { "*" } else { "" }));
        quoted.collect()
    }

    /// Which of the terms `word` satisfies, one bit each.
    pub fn satisfied_by(&self, word: &str, matching: Matching) -> u64 {
        let satisfies = |term: &str| if is_start(term, matching) { word.starts_with(term) } else { word == term };
        self.terms.iter().take(64).zip(0..).map(|(term, bit)| u64::from(satisfies(term)) << bit).sum()
    }

    pub fn has_runs(&self) -> bool {
        !self.runs.is_empty()
    }

    pub fn has_its_runs(&self, text: &str) -> bool {
        self.runs.iter().all(|run| text.contains(run))
    }
}

/// A lone unspaced character is a whole word wherever it starts a pair.
fn is_start(term: &str, matching: Matching) -> bool {
    matching == Matching::WordStarts || (term.chars().count() == 1 && term.starts_with(is_unspaced))
}
