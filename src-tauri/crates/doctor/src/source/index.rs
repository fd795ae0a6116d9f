//! `sessions.json`: one object from session key to entry.

use std::borrow::Cow;
use std::path::Path;

use creel_config::read_text;
use creel_session::text::mend_surrogates;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::salvage::leading;
use crate::report::Issue;

/// Calls `visit` with each key and the JSON text of its entry.
pub(crate) fn read_index(path: &Path, issues: &mut Vec<Issue>, mut visit: impl FnMut(&str, &str, &mut Vec<Issue>)) {
    let text = match read_text(path) {
        Ok(text) => text,
        Err(error) => return issues.push(Issue::unreadable(path, error)),
    };
    let text = mend_surrogates(&text);
    let (members, damage) = members(&text);
    // OpenClaw reads the file as JSON5, so comments from a hand edit are no damage.
    if let Some(edited) = damage.first().and_then(|_| creel_config::from_json5::<Map<String, Value>>(&text).ok()) {
        return edited.iter().for_each(|(key, entry)| visit(key, &entry.to_string(), issues));
    }
    for at in damage {
        let line = text.as_bytes()[..at].iter().filter(|&&byte| byte == b'\n').count() as u32 + 1;
        let message = "The list of chats is empty or damaged here. Every whole row was read, and transcripts without one are listed as recovered.";
        Issue::new("damaged_index", path, message).on_line(line).add_to(issues);
    }
    members.iter().for_each(|(key, entry)| visit(key, entry.get(), issues));
}

type Member<'a> = (Cow<'a, str>, &'a RawValue);

/// Every whole member, and the offsets at which reading had to skip.
fn members(text: &str) -> (Vec<Member<'_>>, Vec<usize>) {
    let (mut members, mut damage) = (Vec::new(), Vec::new());
    let skip = |at: usize, also: char| {
        text.len() - text[at..].trim_start_matches(|c: char| c.is_whitespace() || c == also).len()
    };
    let mut at = skip(0, '{');
    loop {
        at = skip(at, ',');
        if let Some(rest) = text[at..].strip_prefix('}') {
            // What follows the first whole object is the tail of an older copy.
            damage.extend((!rest.trim().is_empty()).then_some(at));
            return (members, damage);
        }
        let member = leading::<Cow<str>>(&text[at..]).and_then(|(key, length)| {
            let start = skip(at + length, ':');
            let (entry, length) = leading::<&RawValue>(&text[start..])?;
            Some(((key, entry), start + length))
        });
        if let Some((member, end)) = member {
            members.push(member);
            at = end;
            continue;
        }
        damage.push(at);
        let starts_row = |&start: &usize| {
            let after_key = leading::<Cow<str>>(&text[start..]).map(|(_, length)| text[start + length..].trim_start());
            start > at && after_key.is_some_and(|rest| rest.starts_with(':'))
        };
        match text[at..].match_indices("\"agent:").map(|(found, _)| at + found).find(starts_row) {
            Some(next) => at = next,
            None => return (members, damage),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(text: &str) -> (Vec<String>, usize) {
        let (members, damage) = members(text);
        (members.into_iter().map(|(key, _)| key.into()).collect(), damage.len())
    }

    #[test]
    fn one_damaged_row_costs_no_other() {
        let text =
            r#"{"agent:m:a": {"x": 1}, "agent:m:b": {"by": "agent:m:a", "x": ???}, "agent:m:c": {}, "agent:m:d": {"x"#;
        assert_eq!(keys(text), (vec!["agent:m:a".into(), "agent:m:c".into()], 2));
        assert_eq!(keys(r#"{"a": {}} "agent:m:old": {}}"#), (vec!["a".into()], 1));
        assert_eq!(keys(" {\n}\n"), (vec![], 0));
        assert_eq!(keys(""), (vec![], 1));
    }
}
