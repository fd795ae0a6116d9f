//! Messages that stay in the context through every compaction and automatic reset. The entry names
//! them, and their text is read from where it was said.

use creel_session::text::abridge;
use creel_session::{Entry, PINS, iso_time, tokens};
use creel_store::{Reader, Row, Said, StoreError};
use serde_json::{Value, json};

pub const MAX_PINS: usize = 32;
const HEADING: &str = "[Earlier messages that the user pinned]";

/// The most that all pins together may take.
pub fn pin_room(window: u64) -> u64 {
    window / 8
}

/// Oldest first. Those behind a fresh start or a rewind are left out.
pub fn pinned(reader: Reader, row: &Row, entry: &Entry) -> Result<Vec<Said>, StoreError> {
    let Some(pins) = entry.own(PINS).as_array() else { return Ok(Vec::new()) };
    let reach = reader.reach(&row.key, row.transcript, None)?;
    let find = |pin: &Value| reach.find(pin["sessionId"].as_str(), pin["id"].as_str().unwrap_or_default()).transpose();
    let mut found = pins.iter().take(MAX_PINS).filter_map(find).collect::<Result<Vec<_>, _>>()?;
    found.sort_by_key(|said| said.at);
    Ok(found)
}

pub fn set_pinned(entry: &mut Entry, pins: &[Said]) {
    let named: Vec<_> = pins.iter().map(|said| json!({"sessionId": said.session_id, "id": said.id})).collect();
    entry.remember(PINS, if named.is_empty() { Value::Null } else { named.into() });
}

/// Only a smaller window than they were pinned under shortens them.
pub(crate) fn quoted<'a>(pins: impl Iterator<Item = &'a Said>, window: u64) -> String {
    let pins: Vec<_> = pins.map(|said| (said, said.event.text())).collect();
    let fits = pins.iter().map(|(_, text)| tokens::estimate(text)).sum::<u64>() <= pin_room(window);
    let share = if fits { u64::MAX } else { pin_room(window) / pins.len() as u64 };
    let quote = |(Said { event, .. }, text): &(&Said, String)| {
        format!("\n\n{}, {}: {}", event.role(), &iso_time(event.time().unwrap_or(0))[..10], abridge(text, share))
    };
    if pins.is_empty() { String::new() } else { HEADING.to_owned() + &pins.iter().map(quote).collect::<String>() }
}
