//! Scores the turns that were read. The weights are round numbers, relative to the best match of words.

use std::ops::ControlFlow;

use creel_session::text::prefix;
use creel_session::words::each_term;
use foldhash::{HashMap, HashSet};

use super::dates::NamedDate;
use super::gather::{Found, K1, brevity, rarity};
use super::terms::is_stop_word;
use super::turn::Turn;

/// What a turn gets of the match of the one this far from it. An answer follows its question.
const NEIGHBOURS: [(isize, f32); 4] = [(-1, 0.5), (1, 0.25), (-2, 0.3), (2, 0.15)];
const AFTER_A_QUESTION: f32 = 0.3;
const MEANING: f32 = 0.7;
/// For the words being spread over the turns around it.
const TOPIC: f32 = 0.5;
const TOPIC_RADIUS: u32 = 10;
/// For having the rare words of the best matches, which the message itself lacks.
const RELATED: f32 = 0.3;
const RELATED_FROM_TURNS: usize = 5;
const RELATED_WORDS: usize = 10;
const SPEAKER: f32 = 0.3;
const DATE: f32 = 1.0;
/// People bring their news at the start of a day.
const OPENING: f32 = 0.15;
/// Of a long turn, related words are taken from this much.
const READ_BYTES: usize = 2000;

pub(super) struct Clues<'a> {
    pub found: &'a [Found],
    pub date: Option<NamedDate>,
    /// The one speaker whom the message names.
    pub speaker: Option<&'a str>,
    /// By place, from 0 to 1.
    pub likeness: &'a HashMap<u32, f32>,
}

fn scale_to_one(scores: &mut [f32]) {
    let top = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    scores.iter_mut().for_each(|score| *score /= top);
}

/// For each turn, how much of the message's rare words it has, and the same for its surroundings.
pub(super) fn matches(turns: &[Turn], found: &[Found]) -> (Vec<f32>, Vec<f32>) {
    let (mut own, mut around) = (vec![0.0; turns.len()], vec![0.0; turns.len()]);
    for Found { mentions, rarity, .. } in found {
        let mut nearby = vec![0.0; turns.len()];
        for mention in mentions {
            let first = turns.partition_point(|turn| turn.at + TOPIC_RADIUS < mention.at);
            for (at, turn) in
                turns.iter().enumerate().skip(first).take_while(|(_, turn)| turn.at <= mention.at + TOPIC_RADIUS)
            {
                nearby[at] += 1.0 - turn.at.abs_diff(mention.at) as f32 / (TOPIC_RADIUS + 1) as f32;
                own[at] += if turn.at == mention.at { *rarity } else { 0.0 };
            }
        }
        around.iter_mut().zip(nearby).for_each(|(sum, count)| *sum += rarity * count / (count + K1));
    }
    (own, around)
}

fn related(turns: &[Turn], words: &[f32], found: &[Found]) -> Vec<f32> {
    let mut best: Vec<_> = (0..turns.len()).filter(|&at| words[at] > 0.0).collect();
    best.sort_by(|&a, &b| words[b].total_cmp(&words[a]));
    let each_word = |turn: &Turn, visit: &mut dyn FnMut(&str)| {
        _ = each_term(prefix(&turn.text, READ_BYTES), |term, _| {
            visit(term);
            ControlFlow::Continue(())
        });
    };
    let mut candidates: HashMap<String, (f32, Vec<usize>)> = HashMap::default();
    for &at in best.iter().take(RELATED_FROM_TURNS) {
        let mut seen = HashSet::default();
        each_word(&turns[at], &mut |word| {
            if !is_stop_word(word)
                && !found.iter().any(|found| found.term.forms.includes(word))
                && seen.insert(word.to_owned())
            {
                candidates.entry(word.into()).or_default().0 += words[at];
            }
        });
    }
    for (at, turn) in turns.iter().enumerate() {
        each_word(turn, &mut |word| {
            if let Some((_, having)) = candidates.get_mut(word).filter(|(_, having)| having.last() != Some(&at)) {
                having.push(at);
            }
        });
    }
    let shared = candidates.into_values().filter(|(_, having)| having.len() > 1);
    let mut weighed: Vec<_> =
        shared.map(|(worth, having)| (worth * rarity(having.len() as f32, turns.len() as f32), having)).collect();
    weighed.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| b.1.cmp(&a.1)));
    let mut scores = vec![0.0; turns.len()];
    for (worth, having) in weighed.into_iter().take(RELATED_WORDS) {
        having.into_iter().for_each(|at| scores[at] += worth);
    }
    scores
}

pub(super) fn scores(turns: &[Turn], clues: &Clues) -> Vec<f32> {
    let usual = turns.iter().map(|turn| turn.tokens as f32).sum::<f32>().max(1.0) / turns.len() as f32;
    let by_length = |scores: &mut [f32]| {
        scores.iter_mut().zip(turns).for_each(|(score, turn)| *score *= brevity(turn.tokens as f32 / usual));
        scale_to_one(scores);
    };
    let (mut own, mut topic) = matches(turns, clues.found);
    by_length(&mut own);
    scale_to_one(&mut topic);
    let mut related = related(turns, &own, clues.found);
    by_length(&mut related);
    for (score, turn) in own.iter_mut().zip(turns) {
        *score += MEANING * clues.likeness.get(&turn.at).unwrap_or(&0.0);
    }

    let score = |(at, turn): (usize, &Turn)| {
        let lent = NEIGHBOURS.iter().filter_map(|&(distance, share)| {
            let other = at.checked_add_signed(distance).filter(|&other| other < turns.len())?;
            let is_asked = distance == -1 && turns[other].text.contains(['?', '？']);
            let share =
                share + if distance == -1 { AFTER_A_QUESTION * (f32::from(u8::from(is_asked)) - 0.5) } else { 0.0 };
            turns[at.min(other) + 1..=at.max(other)].iter().all(|turn| turn.follows_on).then(|| share * own[other])
        });
        let opens_a_day =
            (at.saturating_sub(2).max(1)..=at).any(|at| !turns[at].follows_on && turns[at - 1].at + 1 == turns[at].at);
        let speaker = clues.speaker.map_or(0.0, |named| if turn.speaker == named { SPEAKER } else { -SPEAKER });
        let evidence = own[at] + lent.sum::<f32>() + TOPIC * topic[at] + RELATED * related[at];
        evidence
            + speaker
            + DATE * clues.date.map_or(0.0, |date| date.closeness(turn.date))
            + if opens_a_day { OPENING } else { 0.0 }
    };
    turns.iter().enumerate().map(score).collect()
}
