//! Learns how one model counts tokens, from how much its reports grew between replies.
//!
//! A text is reduced to counts of the things that tokenizers split on. The meter is a linear model
//! over them, which starts from round guesses and leaves them only as far as the reports demand.

use crate::event::{Event, EventKind};
use crate::message::Part;
use crate::tokens;

#[derive(Clone, Copy)]
enum Feature {
    Word,
    Letter,
    /// A letter past the seventh of its word.
    LateLetter,
    /// A capital after a small letter.
    Hump,
    /// A capital after a capital.
    Capital,
    /// Up to three digits.
    Number,
    Digit,
    SpaceBeforeNumber,
    Punctuation,
    MorePunctuation,
    WordAfterPunctuation,
    Space,
    Indent,
    LineBreak,
    Accented,
    Cyrillic,
    OtherAlphabet,
    Ideograph,
    Symbol,
    Message,
    ToolResult,
    /// What a template adds once to each request.
    Request,
    /// Reasoning in the last reply, which some providers drop when the user speaks again.
    Reasoning,
}

const FEATURES: usize = Feature::Reasoning as usize + 1;
const TEXT_FEATURES: usize = Feature::Message as usize;
/// Tokens for each feature before any report, in its order.
const GUESSES: [f64; FEATURES] = [
    0.75, 0.05, 0.15, 0.8, 0.2, 1.1, 0.05, 0.8, 0.6, 0.25, 0.05, 0.0, 0.8, 0.7, 1.2, 0.17, 0.25, 0.8, 1.2, 4.0, 8.0,
    2.0, 0.0,
];
/// How far off the guesses for text may be, each as a share of itself, and all together.
const DOUBT: f64 = 0.5;
const SHARED_DOUBT: f64 = 0.3;
/// The same in tokens, for the features that are not text.
const FRAMING_DOUBT: [f64; FEATURES - TEXT_FEATURES] = [8.0, 16.0, 8.0, 0.5];
/// The error that even the right weights leave in a step: a share of it, and a few tokens.
const NOISE: (f64, f64) = (0.02, 2.0);
const ROUNDS: usize = 5;
/// The weights, and one more for the error that all guesses for text share.
const UNKNOWNS: usize = FEATURES + 1;

/// What lies between a reply and the next request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Growth {
    counts: [u32; FEATURES],
    /// The same by the plain estimate.
    plain: u32,
    images: u32,
    reasoning: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Small,
    Capital,
    Digit,
    Punctuation,
    Space,
    LineBreak,
    Other,
}

impl Growth {
    pub fn after(reply: &Event) -> Self {
        let (output, visible) = (output_of(reply), reply.tokens());
        let reasoned = output > 3 * visible || reply.parts().any(|part| matches!(part, Part::Thinking(_)));
        let reasoning = if reasoned { narrow(output.saturating_sub(visible)) } else { 0 };
        let mut growth = Self { reasoning, ..Self::default() };
        growth.count(Feature::Request);
        growth
    }

    pub fn add(&mut self, event: &Event) {
        let plain = event.tokens();
        if plain == 0 {
            return;
        }
        self.plain = self.plain.saturating_add(narrow(plain));
        self.count(if event.kind() == EventKind::ToolResult { Feature::ToolResult } else { Feature::Message });
        if event.kind() == EventKind::User {
            self.counts[Feature::Reasoning as usize] = self.reasoning;
        }
        for part in event.parts() {
            match part {
                Part::Text(text) => self.add_text(text),
                Part::ToolCall { name, arguments, .. } => self.add_text(&format!("{name} {arguments}")),
                Part::Image { .. } => self.images += 1,
                Part::Thinking(_) => {}
            }
        }
    }

    fn count(&mut self, feature: Feature) {
        self.counts[feature as usize] = self.counts[feature as usize].saturating_add(1);
    }

    fn add_text(&mut self, text: &str) {
        use Feature::*;
        let (mut before, mut run) = (Class::Other, 0);
        for c in text.chars() {
            let (class, feature) = match c {
                'a'..='z' => (Class::Small, Some(Letter)),
                'A'..='Z' => (Class::Capital, Some(Letter)),
                '0'..='9' => (Class::Digit, Some(Digit)),
                ' ' | '\t' => (Class::Space, None),
                '\n' | '\r' => (Class::LineBreak, None),
                '\0'..='\x7f' => (Class::Punctuation, None),
                '\u{c0}'..='\u{36f}' | '\u{1e00}'..='\u{1eff}' => (Class::Small, Some(Accented)),
                '\u{400}'..='\u{52f}' => (Class::Small, Some(Cyrillic)),
                '\u{370}'..='\u{1fff}' => (Class::Small, Some(OtherAlphabet)),
                '\u{3000}'..='\u{d7af}' | '\u{ff00}'..='\u{ffef}' => (Class::Other, Some(Ideograph)),
                _ => (Class::Other, Some(Symbol)),
            };
            feature.into_iter().for_each(|feature| self.count(feature));
            run = if class == before { run + 1 } else { 0 };
            match (before, class) {
                (Class::Small, Class::Small) if run >= 7 && c.is_ascii() => self.count(LateLetter),
                (Class::Small | Class::Capital, Class::Small) => {}
                (Class::Small, Class::Capital) => self.count(Hump),
                (Class::Capital, Class::Capital) => self.count(Capital),
                (Class::Punctuation, Class::Small | Class::Capital) => {
                    [Word, WordAfterPunctuation].into_iter().for_each(|feature| self.count(feature));
                }
                (_, Class::Small | Class::Capital) => self.count(Word),
                (Class::Space, Class::Digit) => [Number, SpaceBeforeNumber].into_iter().for_each(|f| self.count(f)),
                (_, Class::Digit) if run % 3 == 0 => self.count(Number),
                (_, Class::Punctuation) => self.count(if run == 0 { Punctuation } else { MorePunctuation }),
                (Class::LineBreak, Class::Space) if c == '\t' => {
                    self.count(Indent);
                    run = 1;
                }
                (_, Class::Space) => self.count(if run == 1 { Indent } else { Space }),
                (_, Class::LineBreak) if run == 0 => self.count(LineBreak),
                _ => {}
            }
            before = class;
        }
    }

    /// The estimate from the guesses alone, and what each unknown adds to it for one unit of doubt.
    fn row(&self) -> (f64, [f64; UNKNOWNS]) {
        let (mut guessed, mut row) = (0.0, [0.0; UNKNOWNS]);
        for (at, (count, guess)) in self.counts.into_iter().map(f64::from).zip(GUESSES).enumerate() {
            guessed += count * guess;
            if at < TEXT_FEATURES {
                row[at] = count * DOUBT * guess.max(0.25);
                row[FEATURES] += count * guess * SHARED_DOUBT;
            } else {
                row[at] = count * FRAMING_DOUBT[at - TEXT_FEATURES];
            }
        }
        (guessed, row)
    }
}

fn output_of(reply: &Event) -> u64 {
    reply.body()["usage"]["output"].as_u64().unwrap_or(0)
}

fn narrow(tokens: u64) -> u32 {
    tokens.try_into().unwrap_or(u32::MAX)
}

/// A growth, and what the provider counted for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    growth: Growth,
    counted: i32,
}

impl Step {
    /// `None` unless both replies have a report from the same model, with no picture between them.
    pub fn between(earlier: &Event, growth: Growth, later: &Event) -> Option<Self> {
        let prompt = later.reported_tokens()?.checked_sub(output_of(later)).filter(|&prompt| prompt > 0)?;
        let counted = (prompt as i64 - earlier.reported_tokens()? as i64).try_into().ok()?;
        // A server that drops the start of a long prompt, or always reports the same, teaches nothing.
        let has_grown = i64::from(counted) + i64::from(growth.reasoning) > 0;
        (has_grown && growth.images == 0 && earlier.body()["model"] == later.body()["model"])
            .then_some(Self { growth, counted })
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let numbers = self.growth.counts.into_iter().chain([self.growth.plain, self.counted as u32]);
        numbers.flat_map(u32::to_le_bytes).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let numbers: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let [counts @ .., plain, counted] = <[u32; FEATURES + 2]>::try_from(numbers).ok()?;
        Some(Self { growth: Growth { counts, plain, ..Growth::default() }, counted: counted as i32 })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meter {
    corrections: [f64; UNKNOWNS],
    /// How much more than the plain estimate the model counts.
    pub ratio: f64,
}

impl Meter {
    /// Ridge regression, reweighted so that a step which a changed prompt or tool list inflated counts for little.
    pub fn fit(steps: &[Step]) -> Self {
        /// So many tokens at a ratio of one are assumed to have been seen.
        const ASSUMED: f64 = 500.0;
        let rows: Vec<_> = steps.iter().map(|step| step.growth.row()).collect();
        let mut meter = Self { corrections: [0.0; UNKNOWNS], ratio: 1.0 };
        for _ in 0..if steps.is_empty() { 0 } else { ROUNDS } {
            let mut system = [[0.0; UNKNOWNS + 1]; UNKNOWNS];
            (0..UNKNOWNS).for_each(|at| system[at][at] = 1.0);
            for (step, (guessed, row)) in steps.iter().zip(&rows) {
                let wanted = f64::from(step.counted) - guessed;
                let miss = wanted - meter.correction(row);
                let weight = 1.0 / ((NOISE.0 * guessed).powi(2) + NOISE.1.powi(2) + (miss / 2.0).powi(2));
                for (equation, own) in system.iter_mut().zip(row).filter(|(_, own)| **own != 0.0) {
                    equation.iter_mut().zip(row).for_each(|(sum, other)| *sum += weight * own * other);
                    equation[UNKNOWNS] += weight * own * wanted;
                }
            }
            meter.corrections = solve(system);
        }
        let comparable = steps.iter().filter(|step| step.growth.counts[Feature::Reasoning as usize] == 0);
        let (fitted, plain) = comparable.fold((ASSUMED, ASSUMED), |(fitted, plain), Step { growth, .. }| {
            (fitted + meter.estimate(growth) as f64, plain + f64::from(growth.plain))
        });
        Self { ratio: (fitted / plain).clamp(0.5, 2.0), ..meter }
    }

    fn correction(&self, row: &[f64; UNKNOWNS]) -> f64 {
        row.iter().zip(&self.corrections).map(|(count, correction)| count * correction).sum()
    }

    /// Below zero when more reasoning is dropped than was added.
    pub fn estimate(&self, growth: &Growth) -> i64 {
        let (guessed, row) = growth.row();
        let least = guessed / 4.0 - f64::from(growth.counts[Feature::Reasoning as usize]);
        (guessed + self.correction(&row)).max(least).round() as i64
            + i64::from(growth.images) * tokens::PER_IMAGE as i64
    }

    /// A plain estimate in the model's tokens, for text that no report comes before.
    pub fn scaled(&self, plain: u64) -> u64 {
        (plain as f64 * self.ratio).round() as u64
    }
}

/// Gauss-Jordan elimination. The system is positive definite, so it needs no pivoting.
fn solve(mut system: [[f64; UNKNOWNS + 1]; UNKNOWNS]) -> [f64; UNKNOWNS] {
    for at in 0..UNKNOWNS {
        let pivot = system[at].map(|value| value / system[at][at]);
        for equation in &mut system {
            let factor = equation[at];
            equation.iter_mut().zip(pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        system[at] = pivot;
    }
    system.map(|equation| equation[UNKNOWNS])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn growth(text: &str) -> Growth {
        let mut growth = Growth::after(&Event(json!({})));
        growth.add(&Event(json!({"type": "message", "message": {"role": "user", "content": text}})));
        growth
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_learns_a_tokenizer_through_outliers(
            texts in prop::collection::vec("([a-z]{2,9} |[а-я]{3,8} |[0-9]{1,6}, |[一-龥]{2,5}。){60,200}", 41),
            (ascii, cyrillic, chinese) in (0.2..0.5, 0.2..0.9, 0.6..2.0),
        ) {
            let cost = |c: char| if c.is_ascii() { ascii } else if c <= 'я' { cyrillic } else { chinese };
            let count = |text: &str| 9.0 + text.chars().map(cost).sum::<f64>();
            let steps: Vec<_> = texts[1..].iter().zip(0..).map(|(text, at)| {
                Step { growth: growth(text), counted: count(text) as i32 + if at % 10 == 0 { 3000 } else { 0 } }
            }).collect();
            prop_assert_eq!(Step::from_bytes(&steps[0].to_bytes()), Some(steps[0]));
            let error = Meter::fit(&steps).estimate(&growth(&texts[0])) as f64 / count(&texts[0]) - 1.0;
            prop_assert!(error.abs() < 0.04, "{error}");
        }
    }

    #[test]
    fn one_inflated_report_does_not_move_it() {
        let guess = Meter::fit(&[]).estimate(&growth("The ferry leaves at nine."));
        let inflated = Step { growth: growth("When is high tide?"), counted: 5000 };
        assert_eq!(Meter::fit(&[inflated]).estimate(&growth("The ferry leaves at nine.")), guess);
    }
}
