//! Chooses, from the index alone, which few stretches of a long chat are worth reading.

use std::collections::BTreeSet;

use creel_store::{Mention, Mentions, Reach, Result, Said};
use foldhash::HashMap;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::dates::NamedDate;
use super::terms::Term;

/// Mentions looked up for one message, shared among its terms.
const MENTIONS: usize = 3000;
const MENTIONS_PER_TERM: std::ops::RangeInclusive<usize> = 100..=500;
/// Places read on each side of a match.
const RADIUS: u32 = 8;
const MAX_LEADS: usize = 1000;
/// Unpacking is most of the work. It grows with the stretches that have no other nearby, and with
/// the tokens of tool traffic that lie between the talk.
const MAX_VISITS: usize = 24;
const NEARBY: u32 = 64;
const MAX_TRAFFIC: u64 = 100_000;
/// Stretches read from the start of a day that the message names.
const READS_OF_A_DAY: u32 = 4;
/// BM25's saturation, and how much a message's length counts against it.
pub(super) const K1: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.4;

/// Where a term occurs, and how rare that makes it.
pub(super) struct Found {
    pub term: Term,
    pub mentions: Vec<Mention>,
    pub rarity: f32,
}

pub(super) fn rarity(having: f32, all: f32) -> f32 {
    (1.0 + ((all - having).max(0.0) + 0.5) / (having + 0.5)).ln()
}

/// What one mention is worth in a message that is `length` times as long as usual.
pub(super) fn brevity(length: f32) -> f32 {
    (K1 + 1.0) / (1.0 + K1 * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length))
}

pub(super) fn look_up(reach: &Reach, terms: Vec<Term>) -> Result<Vec<Found>> {
    let limit = (MENTIONS / terms.len().max(1)).clamp(*MENTIONS_PER_TERM.start(), *MENTIONS_PER_TERM.end());
    let find = |term: Term| {
        // Of a common word only the newest mentions are known, and those tell how common it is.
        let Mentions { found: mentions, is_complete } = reach.mentions(&term.forms, limit)?;
        let since =
            mentions.last().filter(|_| !is_complete && mentions.len() > limit / 8).map_or(0, |oldest| oldest.at);
        Ok(Found {
            rarity: term.weight * rarity(mentions.len() as f32, (reach.places() - since) as f32),
            term,
            mentions,
        })
    };
    terms.into_iter().map(find).collect()
}

/// The places that the words point to, the best first.
pub(super) fn leads(found: &[Found], date: Option<NamedDate>, zone: &TimeZone) -> Vec<u32> {
    let mentions = || found.iter().flat_map(|found| &found.mentions);
    let usual = mentions().map(|mention| mention.tokens as f32).sum::<f32>() / mentions().count() as f32;
    let mut scores: HashMap<u32, f32> = HashMap::default();
    for Found { mentions, rarity, .. } in found {
        for mention in mentions {
            let timely = date.map_or(0.0, |date| date.closeness(super::date_of(mention.time, zone)));
            *scores.entry(mention.at).or_default() +=
                rarity * brevity(mention.tokens as f32 / usual) * (1.0 + 2.0 * timely);
        }
    }
    best_first(scores.into_iter().collect())
}

pub(super) fn best_first(mut scores: Vec<(u32, f32)>) -> Vec<u32> {
    scores.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    scores.into_iter().map(|(at, _)| at).collect()
}

/// The first places from `day` on, found by halving.
pub(super) fn leads_of_day(reach: &Reach, day: Date, zone: &TimeZone) -> Result<Vec<u32>> {
    let (mut low, mut high) = (0, reach.places());
    while low < high {
        let middle = low.midpoint(high);
        if super::date_of(reach.time_at(middle)?, zone) < day { low = middle + 1 } else { high = middle }
    }
    Ok((0..READS_OF_A_DAY)
        .map(|step| low + (2 * step + 1) * RADIUS)
        .filter(|at| at - RADIUS < reach.places())
        .collect())
}

/// Reads around the first leads, up to about `tokens` of talk. Returns unbroken runs, oldest first.
pub(super) fn read_around(reach: &Reach, leads: impl Iterator<Item = u32>, tokens: u64) -> Result<Vec<Vec<Said>>> {
    let (mut chosen, mut visits, mut talk, mut traffic) = (BTreeSet::new(), 0, 0, 0);
    for lead in leads.take(MAX_LEADS) {
        let around = |radius: u32| lead.saturating_sub(radius)..(lead + radius + 1).min(reach.places());
        if lead < reach.places() && around(2).all(|at| chosen.contains(&at)) {
            continue;
        }
        let mut new = around(RADIUS).filter(|at| !chosen.contains(at));
        let Some(first) = new.next() else { continue };
        let places = first..new.next_back().unwrap_or(first) + 1;
        for (size, is_talk) in reach.sizes(places.clone())? {
            *(if is_talk { &mut talk } else { &mut traffic }) += u64::from(size).min(tokens / 16);
        }
        visits += usize::from(chosen.range(around(NEARBY)).next().is_none());
        chosen.extend(places);
        if talk >= tokens || traffic >= MAX_TRAFFIC || visits == MAX_VISITS {
            break;
        }
    }
    let chosen = Vec::from_iter(chosen);
    chosen.chunk_by(|at, next| at + 1 == *next).map(|run| reach.talk(run[0]..run[0] + run.len() as u32)).collect()
}
