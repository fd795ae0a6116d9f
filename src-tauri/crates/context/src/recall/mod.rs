//! The `recall` engine: `legacy`, and before each new message the earlier turns that bear on it.
//!
//! The search index names a few stretches of the chat, and only those are read and ranked, however
//! long the chat is.

mod block;
mod dates;
mod gather;
mod rank;
mod terms;
mod turn;

use creel_session::Clock;
use creel_session::text::prefix;
use creel_store::{Reach, StoreError};
use foldhash::HashMap;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

pub(crate) use self::block::without_recalled;
pub use self::block::{Block, Quote, is_recalled, quoted_in};
use self::dates::NamedDate;
use self::gather::Found;
use self::rank::Clues;
use self::turn::Turn;
pub use self::turn::gist;
use crate::engine::{BUILT_IN_ENGINES, ContextEngine, EngineInfo};

/// Talk that is read and ranked, for each token that may be quoted.
const READ_PER_TOKEN: u64 = 16;
const READ_TOKENS: std::ops::RangeInclusive<u64> = 8000..=64_000;
/// Nothing is recalled unless some turn shares words with the message that are together this
/// rare (one turn in twelve has such a word), or comes this close to it in meaning.
const TELLING_RARITY: f32 = 2.5;
const TELLING_LIKENESS: f32 = 0.35;
/// Or has this share of the message's words, which finds a subject that came up often.
const TELLING_SHARE: f32 = 0.8;
/// A turn with less than this share of the best score is not quoted.
const WEAKEST: f32 = 0.1;
const LEADS_BY_MEANING: usize = 64;

pub struct Recall;

/// The quotes are stored with their turn, so there is nothing more to assemble.
impl ContextEngine for Recall {
    fn info(&self) -> EngineInfo<'_> {
        EngineInfo { id: BUILT_IN_ENGINES[1], is_built_in: true, owns_compaction: false, recalls: true }
    }
}

/// The cosine between a text and the messages at some places of the reach.
pub type Meaning<'a> = dyn Fn(&str) -> Vec<(u32, f32)> + 'a;

pub struct Query<'a> {
    pub message: &'a str,
    pub reach: &'a Reach<'a>,
    pub clock: &'a Clock,
    pub meaning: Option<&'a Meaning<'a>>,
}

struct Ranking {
    found: Vec<Found>,
    best_first: Vec<Turn>,
    is_telling: bool,
}

fn date_of(millis: i64, zone: &TimeZone) -> Date {
    zone.to_datetime(Timestamp::from_millisecond(millis).unwrap_or_default()).date()
}

impl Query<'_> {
    /// `None` when nothing matches well. `is_shown` names the messages that the model sees anyway.
    pub fn block(
        &self,
        room: u64,
        count: &dyn Fn(&str) -> u64,
        is_shown: &dyn Fn(&str) -> bool,
    ) -> Result<Option<Block>, StoreError> {
        let Ranking { found, best_first, is_telling } = self.rank(room)?;
        Ok(Block::of(best_first.iter().filter(|turn| is_telling && !is_shown(&turn.id)), &found, room, count))
    }

    /// The best matches, each as its id and a dated line of at most about `tokens`.
    pub fn matches(&self, limit: usize, tokens: u64) -> Result<Vec<(String, String)>, StoreError> {
        let Ranking { found, best_first, .. } = self.rank(limit as u64 * tokens)?;
        let has_a_word =
            |turn: &&Turn| found.iter().flat_map(|found| &found.mentions).any(|mention| mention.at == turn.at);
        let line =
            |turn: &Turn| (turn.id.clone(), format!("{} {}", turn.date, block::line(turn, &found, tokens).trim_end()));
        Ok(best_first.iter().filter(has_a_word).take(limit).map(line).collect())
    }

    fn rank(&self, room: u64) -> Result<Ranking, StoreError> {
        let (reach, zone) = (self.reach, self.clock.zone());
        let message = gist(self.message);
        let today = date_of(self.clock.now(), &zone);
        let date = NamedDate::find(prefix(message, 2000), today);
        // What stands before a colon may be the sender's name, or the very subject.
        let label = turn::label(self.message).unwrap_or_default();
        let mut found = gather::look_up(reach, terms::terms(&format!("{label} {message}")))?;
        let mut cosines = self.meaning.map(|meaning| meaning(message)).unwrap_or_default();

        let day = date.and_then(|date| date.start(today)).map(|day| gather::leads_of_day(reach, day, &zone));
        let by_words = gather::leads(&found, date, &zone);
        let by_meaning = gather::best_first(cosines.clone());
        let paired = (0..by_words.len().max(LEADS_BY_MEANING))
            .flat_map(|at| [by_words.get(at), by_meaning.get(at).filter(|_| at < LEADS_BY_MEANING)]);
        let leads = day.transpose()?.into_iter().flatten().chain(paired.flatten().copied());
        let tokens = room.saturating_mul(READ_PER_TOKEN).clamp(*READ_TOKENS.start(), *READ_TOKENS.end());
        let turns = turn::turns(gather::read_around(reach, leads, tokens)?, self.clock);

        // A speaker's name says whose turns to look at, and nothing of what they are about.
        let (mut speakers, mut subject) = (Vec::new(), message.to_owned());
        found.retain(|Found { term, .. }| {
            let Some(speaker) = turn::speaker_named(term, &turns) else { return true };
            speakers.extend(Some(speaker).filter(|_| message.contains(&term.written)));
            subject = subject.replace(&format!("{}'s ", term.written), "").replace(&term.written, "");
            false
        });
        if let Some(meaning) = self.meaning.filter(|_| !speakers.is_empty()) {
            cosines = meaning(&subject);
        }
        let speaker = speakers.first().copied().filter(|_| speakers.len() == 1);
        let scores = rank::scores(&turns, &Clues { found: &found, date, speaker, likeness: &above_median(&cosines) });

        // In a short chat no word can be very rare.
        let telling = TELLING_RARITY.min(gather::rarity(2.0, reach.places() as f32) * 0.9);
        let subjects = found.iter().filter(|found| !found.term.only_asks());
        let nearly_all = TELLING_SHARE * subjects.map(|found| found.rarity).sum::<f32>();
        let is_enough = |rarity: &f32| *rarity > 0.0 && *rarity >= telling.min(nearly_all);
        let is_telling = rank::matches(&turns, &found).0.iter().any(is_enough)
            || found.iter().any(|found| !found.mentions.is_empty() && found.rarity / found.term.weight >= telling)
            || cosines.iter().any(|(_, cosine)| *cosine >= TELLING_LIKENESS && !found.is_empty())
            || date.is_some_and(|date| turns.iter().any(|turn| date.closeness(turn.date) >= 0.5))
            || (!speakers.is_empty() && !found.is_empty());
        let weakest = scores.iter().copied().fold(0.0, f32::max) * WEAKEST;
        let mut scored: Vec<_> = scores.into_iter().zip(turns).filter(|(score, _)| *score > weakest).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.at.cmp(&a.1.at)));
        Ok(Ranking { found, best_first: scored.into_iter().map(|(_, turn)| turn).collect(), is_telling })
    }
}

/// Cosines as shares of the way from their median to their top, which differ from model to model.
fn above_median(cosines: &[(u32, f32)]) -> HashMap<u32, f32> {
    let mut sorted: Vec<_> = cosines.iter().map(|(_, cosine)| *cosine).collect();
    sorted.sort_by(f32::total_cmp);
    let (Some(median), Some(top)) = (sorted.get(sorted.len().saturating_sub(1) / 2), sorted.last()) else {
        return HashMap::default();
    };
    cosines
        .iter()
        .filter(|(_, cosine)| cosine > median)
        .map(|(at, cosine)| (*at, (cosine - median) / (top - median)))
        .collect()
}
