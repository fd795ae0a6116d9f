//! The day or month that a text names, in English, Polish, Russian or Chinese.

use std::sync::LazyLock;

use creel_session::words::fold;
use jiff::civil::Date;
use regex::Regex;

/// Each month's forms, folded. A form of more than four letters may have an ending.
const MONTHS: [&str; 12] = [
    "january jan stycz январ",
    "february feb luty lutego lutym феврал",
    "march marzec marca marcu март марта марте",
    "april apr kwiecien kwietni апрел",
    "may maj maja maju маи мая мае",
    "june jun czerwiec czerwc июнь июня июне",
    "july jul lipiec lipca lipcu июль июля июле",
    "august aug sierpien sierpni август",
    "september sep sept wrzesien wrzesni сентябр",
    "october oct pazdziernik октябр",
    "november nov listopad ноябр",
    "december dec grudzien grudni декабр",
];
/// These are also names and other words, so they need a number or a preposition beside them.
const AMBIGUOUS: [&str; 4] = ["may", "jan", "maja", "march"];
const YESTERDAY: [&str; 4] = ["yesterday", "wczoraj", "вчера", "昨天"];
/// People tell of a day during the week after it.
const TOLD_WITHIN_DAYS: i32 = 8;

static NUMERIC: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("([0-9]{4})-([0-9]{2})-([0-9]{2})|(?:([0-9]{4})年)?([0-9]{1,2})月(?:([0-9]{1,2})[日号])?")
        .expect("the pattern is a constant")
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct NamedDate {
    year: Option<i16>,
    month: i8,
    day: Option<i8>,
}

impl NamedDate {
    pub fn find(text: &str, today: Date) -> Option<Self> {
        let text = fold(text);
        if let Some(found) = NUMERIC.captures(&text) {
            let group = |at: usize| found.get(at).or(found.get(at + 3)).map(|number| number.as_str());
            let number = |at| group(at)?.parse().ok();
            return Some(Self { year: group(1).and_then(|year| year.parse().ok()), month: number(2)?, day: number(3) });
        }
        let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        (0..words.len()).find_map(|at| Self::around(&words, at)).or_else(|| {
            let day = today.yesterday().ok().filter(|_| YESTERDAY.iter().any(|word| text.contains(word)))?;
            Some(Self { year: Some(day.year()), month: day.month(), day: Some(day.day()) })
        })
    }

    fn around(words: &[&str], at: usize) -> Option<Self> {
        let is_form = |form: &str| words[at] == form || (form.chars().count() > 4 && words[at].starts_with(form));
        let month = MONTHS.iter().position(|forms| forms.split(' ').any(is_form))? as i8 + 1;
        let near = &words[at.saturating_sub(2)..words.len().min(at + 3)];
        let numbers =
            || near.iter().filter_map(|word| word.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse::<i16>().ok());
        let (year, day) =
            (numbers().find(|year| (1900..2200).contains(year)), numbers().rfind(|day| (1..32).contains(day)));
        let is_sure = !AMBIGUOUS.contains(&words[at])
            || year.or(day).is_some()
            || (at > 0 && ["in", "of", "last"].contains(&words[at - 1]));
        is_sure.then_some(Self { year, month, day: day.map(|day| day as i8) })
    }

    pub fn has_day(self) -> bool {
        self.day.is_some()
    }

    /// With no year, the last such date up to `today`.
    pub fn start(self, today: Date) -> Option<Date> {
        let in_year = |year| Date::new(year, self.month, self.day.unwrap_or(1)).ok();
        self.year
            .map_or_else(|| in_year(today.year()).filter(|date| *date <= today).or(in_year(today.year() - 1)), in_year)
    }

    /// From 0 to 1: half for the month, and half for the day.
    pub fn closeness(self, date: Date) -> f32 {
        let in_month = date.month() == self.month && self.year.is_none_or(|year| year == date.year());
        let named = self.day.and_then(|day| Date::new(self.year.unwrap_or(date.year()), self.month, day).ok());
        let by_day = match named.map(|named| (date - named).get_days()) {
            Some(after @ 0..TOLD_WITHIN_DAYS) => 1.0 - after as f32 / TOLD_WITHIN_DAYS as f32,
            Some(-2..0) => 0.5,
            _ => 0.0,
        };
        (f32::from(u8::from(in_month)) + by_day) / 2.0
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_date_is_read_in_each_language() {
        let start = |text| NamedDate::find(text, date(2026, 5, 9)).and_then(|named| named.start(date(2026, 5, 9)));
        for text in ["1:56 pm on 8 May, 2026", "May 8th?", "8 maja", "8 мая 2026", "5月8日呢", "2026-05-08", "Wczoraj"]
        {
            assert_eq!(start(text), Some(date(2026, 5, 8)), "{text}");
        }
        assert_eq!(start("w październiku"), Some(date(2025, 10, 1)));
        assert_eq!(start("May I ask Jan?"), None);
    }
}
