//! The telling words of a message, each with the forms that it takes in the search index.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use creel_session::words::{Forms, composed, each_term, fold, is_unspaced};
use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

/// Of a longer message, its start and its end are taken.
const MAX_TERMS: usize = 32;
/// A shorter English stem starts too many other words, so its forms are listed.
const SHORTEST_PREFIX: usize = 5;
const POLISH_LINE: usize = 1;
const IRREGULAR: &str = "begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven, eat ate eaten, fall fell, feel felt, find found, fly flew flown, forget forgot, get got gotten, give gave given, grow grew grown, hear heard, hold held, keep kept, leave left, lose lost, make made, meet met, pay paid, person people, ride rode, run ran, say said, see saw seen, sell sold, send sent, sing sang sung, sleep slept, speak spoke spoken, spend spent, swim swam, take took taken, teach taught, think thought, wear wore worn, win won, write wrote written";
/// Without accents, as the index has them, and the longest first.
const POLISH_ENDINGS: &str = "owalismy owaniem owalem owalam owanie owania alismy ilismy ylismy lismy iego iemu ujemy ujesz owac owal owie alem alam ales alas ilem ilam iles ylem ylam iami iach ach ami ego emu owi ych ich ymi imi iem iej uje esz asz isz emy amy imy ala ali ila ili ow om em ej ym im ie ia iu ii ac ic ec yc al il am a e i o u y";
/// These can be a subject among other words, but alone they ask for nothing.
const SMALL_TALK: &str = "afternoon agreed alright awesome bye cheers cool evening excellent fine good goodbye goodnight got great lol looks morning nice night nope perfect right sorry sounds thx wow yeah yep czesc dobra dobranoc dobry dzien hej jasne pa super swietnie widzenia wieczor witaj вечер день доброе добрыи здравствуи здравствуите ладно ночи ок отлично пока понятно привет спокоинои супер утро 早 早上 早安 晚上 晚安 安 再见 见 明白 白 嗯";
/// With these a message asks about the talk, which seldom has them itself.
const ASKING: &str =
    "say talk mention discuss mowilem mowilam mowilismy rozmawialismy говорил говорили обсуждали 说 聊";

/// Each with its line in the file: English, Polish, Russian or Chinese.
static STOP_WORDS: LazyLock<HashMap<String, usize>> = LazyLock::new(|| {
    let lines: Vec<_> = include_str!("stop-words.txt").lines().enumerate().collect();
    lines.into_iter().rev().flat_map(|(line, words)| words.split(' ').map(move |word| (fold(word), line))).collect()
});

#[derive(Debug)]
pub(super) struct Term {
    /// As it was written.
    pub written: String,
    pub forms: Forms,
    pub weight: f32,
}

impl Term {
    pub fn only_asks(&self) -> bool {
        ASKING.split(' ').any(|word| self.forms.includes(word))
    }
}

pub(super) fn is_stop_word(term: &str) -> bool {
    let is_stop_character = |(at, c): (usize, char)| STOP_WORDS.contains_key(&term[at..at + c.len_utf8()]);
    if term.starts_with(is_unspaced) {
        term.char_indices().any(is_stop_character)
    } else {
        STOP_WORDS.contains_key(term)
    }
}

/// A pair with a stop character may still have one that is a word.
fn is_subject_character(character: char) -> bool {
    is_unspaced(character) && !SMALL_TALK.contains(character) && !STOP_WORDS.contains_key(&character.to_string())
}

pub(super) fn terms(message: &str) -> Vec<Term> {
    let (message, mut words) = (composed(message), Vec::new());
    _ = each_term(&message, |term, bytes| {
        words.push((term.to_owned(), &message[bytes]));
        ControlFlow::Continue(())
    });
    if words.iter().all(|(term, _)| is_stop_word(term) || SMALL_TALK.split(' ').any(|word| word == term))
        && !words.iter().any(|(term, _)| term.chars().any(is_subject_character))
    {
        return Vec::new();
    }
    let line_of = |(term, _): &(String, &str)| STOP_WORDS.get(term).filter(|_| term.len() > 1).copied();
    let count = |line| words.iter().filter(|word| line_of(word) == Some(line)).count();
    let is_polish = count(POLISH_LINE) + message.matches(['ą', 'ę', 'ł', 'ś', 'ż', 'ź', 'ć', 'ń']).count() > count(0);
    keep_ends(&mut words, 8 * MAX_TERMS);

    let mut terms: Vec<Term> = Vec::new();
    let mut add = |written: &str, forms: Forms, weight| {
        let is_known =
            |known: &Term| known.forms == forms || (known.weight == weight && known.forms.includes(&forms.whole[0]));
        if !terms.iter().any(is_known) {
            terms.push(Term { written: written.into(), forms, weight });
        }
    };
    for (term, written) in &words {
        if let Some(first) = term.chars().next().filter(|&first| is_unspaced(first)).map(String::from) {
            if term.len() > first.len() && !is_stop_word(term) {
                add(written, Forms { whole: vec![term.clone()], prefix: None }, 1.0);
            }
            // Many words are one character, and the index has each as the start of a pair.
            if !is_stop_word(&first) {
                add(&first, Forms { whole: vec![first.clone()], prefix: Some(first.clone()) }, 0.5);
            }
        } else if STOP_WORDS.get(term).is_none_or(|&line| line == POLISH_LINE && !is_polish) {
            add(written, forms(term, written, is_polish), 1.0);
        }
    }
    keep_ends(&mut terms, MAX_TERMS);
    terms
}

fn keep_ends<T>(items: &mut Vec<T>, count: usize) {
    if items.len() > count {
        items.drain(count / 2..items.len() - count / 2);
    }
}

fn forms(term: &str, written: &str, is_polish: bool) -> Forms {
    if term.chars().all(|c| ('а'..='я').contains(&c)) {
        slavic(term, &fold(&Stemmer::create(Algorithm::Russian).stem(&written.to_lowercase().replace('ё', "е"))))
    } else if !term.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Forms { whole: vec![term.into()], prefix: None }
    } else if is_polish {
        let mut stems = POLISH_ENDINGS.split(' ').filter_map(|ending| term.strip_suffix(ending));
        slavic(term, stems.find(|stem| stem.len() >= 3).unwrap_or(term))
    } else {
        english(term)
    }
}

/// A stem's last letter often changes or moves with the ending, as in córka, córce and córek.
fn slavic(term: &str, stem: &str) -> Forms {
    let letters = stem.chars().count();
    let kept = letters - usize::from(letters >= 6 || (letters >= 4 && stem.ends_with(['k', 'к'])));
    Forms { whole: vec![term.into()], prefix: (kept >= 3).then(|| stem.chars().take(kept).collect()) }
}

fn english(term: &str) -> Forms {
    let stemmer = Stemmer::create(Algorithm::English);
    let stem = stemmer.stem(term);
    let irregular = IRREGULAR.split(", ").find(|forms| forms.split(' ').any(|form| form == term || form == stem));
    let stem = irregular.and_then(|forms| forms.split(' ').next()).map_or(stem, |base| stemmer.stem(base));
    let mut whole: Vec<String> = vec![term.into()];
    whole.extend(
        irregular.into_iter().flat_map(|forms| forms.split(' ')).filter(|form| *form != term).map(String::from),
    );
    let root = stem.strip_suffix(['e', 'i', 'y']).unwrap_or(&stem);
    if root.len() >= SHORTEST_PREFIX {
        return Forms { whole, prefix: Some(root.into()) };
    }
    let doubled = format!("{stem}{}", &stem[stem.len() - 1..]);
    for start in [&*stem, root, &doubled, &format!("{root}y")] {
        for form in ["", "s", "e", "es", "ed", "ing", "ings"].map(|ending| format!("{start}{ending}")) {
            if stemmer.stem(&form) == stem && !whole.contains(&form) {
                whole.push(form);
            }
        }
    }
    Forms { whole, prefix: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_forms_of_a_word_match_and_other_words_do_not() {
        let cases = [
            ("Which cars did she buy, and who is painting?", "car bought buying painted", "career which"),
            ("Gdzie moja córka kupiła rowery?", "corce corek kupic rowerze", "gdzie moja"),
            ("Какую собаку я купил в Москве?", "собака собакои купила москву", "какую"),
            ("我的猫叫什么名字", "猫 猫很 名字", "我的 什么"),
        ];
        for (message, matching, others) in cases {
            let terms = terms(message);
            let matches = |word: &str| terms.iter().any(|term| term.forms.includes(word));
            assert!(matching.split(' ').all(matches) && !others.split(' ').any(matches), "{terms:?}");
        }
    }

    #[test]
    fn small_talk_has_no_terms_and_a_long_message_has_few() {
        for talk in ["OK, thanks! Please go on.", "Good morning!", "Dzień dobry!", "Спокойной ночи", "早上好", "晚安"]
        {
            assert!(terms(talk).is_empty(), "{talk}");
        }
        assert_eq!(terms("When is the morning ferry?").len(), 2);
        let long: String = (0..5000).map(|number| format!("w{number} ")).collect();
        assert_eq!(terms(&long).last().map(|term| &*term.written), Some("w4999"));
        assert_eq!(terms(&long).len(), MAX_TERMS);
    }
}
