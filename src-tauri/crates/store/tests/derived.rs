//! What is derived while a chat grows must equal what a rebuild derives from the log alone.

use creel_session::{AgentId, Event, SessionKey};
use creel_store::{Bill, Cursor, Outline, Store};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn event(place: usize, (kind, size, kept): (u8, usize, usize)) -> Event {
    let text = format!("word{place} {}", "x ".repeat(size));
    let (kind, payload) = match kind {
        0..3 => ("message", json!({"message": {"role": "user", "content": text}})),
        3..6 => ("message", json!({"message": {"role": "assistant", "content": text, "usage": {"input": kept * 50}}})),
        6 => ("compaction", json!({"summary": text, "firstKeptEntryId": format!("e{}", place.saturating_sub(kept))})),
        7 => ("reset", json!({})),
        _ => ("custom", json!({"data": text})),
    };
    Event::new(kind, &format!("e{place}"), place as i64, payload)
}

/// The outline, the ids of the context, and the history read page by page from the tail.
fn derived(store: &Store, key: &SessionKey, page_size: u32) -> (Outline, Vec<String>, Vec<(u32, String)>) {
    let read = store.read(|reader| {
        let transcript = reader.transcript(reader.row(key)?.unwrap().transcript)?;
        let (mut history, mut cursor) = (Vec::new(), Some(Cursor::Tail(0)));
        while let Some(at) = cursor {
            let page = reader.history(&transcript, at, page_size, false)?.unwrap();
            cursor = page.rows.first().filter(|_| page.older > 0).map(|oldest| Cursor::Before(oldest.position));
            history.splice(..0, page.rows.into_iter().map(|row| (row.position, row.json)));
        }
        let context = reader.context(transcript.id, u64::MAX)?.events.into_iter().map(|(id, _)| id).collect();
        // A live chat keeps the title and preview that it had before a reset.
        Ok((Outline { title: None, preview: None, ..transcript.outline }, context, history))
    });
    read.unwrap()
}

fn bills(store: &Store) -> Vec<Bill> {
    let mut bills = Vec::new();
    store.read(|reader| reader.each_bill(0, None, |_, _, bill| bills.push(bill))).unwrap();
    bills
}

#[test]
fn a_file_from_before_spending_gets_its_sums_as_it_opens() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Store::open(AgentId::default(), &folder.path().join("store.sqlite")).unwrap();
    let store = open();
    let key = SessionKey::within(store.agent(), "main");
    let written = store.write(move |writer| {
        let transcript = writer.open_session(&key, 0, "")?.transcript;
        (1..3).try_for_each(|place| writer.append(transcript, event(place, (3, 1, place))).map(drop))
    });
    written.wait().unwrap();
    let older = "DROP TABLE spending; PRAGMA user_version = 3";
    rusqlite::Connection::open(store.path()).unwrap().execute_batch(older).unwrap();
    drop(store);
    assert!(matches!(bills(&open())[..], [Bill { replies: 2, counts: [150, 0, 0, 0], cost: None, .. }]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn appending_and_rebuilding_agree(shapes in prop::collection::vec((0..9u8, 0..9000usize, 0..6usize), 0..30), page_size in 1..9u32) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(AgentId::default(), &folder.path().join("store.sqlite")).unwrap();
        let key = SessionKey::within(store.agent(), "main");
        let chat = key.clone();
        let written = store.write(move |writer| {
            let transcript = writer.open_session(&chat, 0, "")?.transcript;
            shapes.into_iter().enumerate().try_for_each(|(place, shape)| writer.append(transcript, event(place, shape)).map(drop))
        });
        written.wait().unwrap();

        let live = derived(&store, &key, page_size);
        prop_assert_eq!(live.2.len(), live.0.displayed() as usize);
        let billed = bills(&store);
        store.rebuild_index().unwrap();
        prop_assert_eq!(billed, bills(&store));
        prop_assert_eq!(live, derived(&store, &key, 1000));
    }
}
