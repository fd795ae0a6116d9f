//! Every released format must open, whole, for ever. Each file here was written by the release that
//! introduced its format, from the sample chats, and is never written again.

use std::path::Path;
use std::sync::Arc;

use creel_session::{AgentId, SessionKey};
use creel_store::{Condition, Cursor, RowFilter, SearchRequest, Store};

/// Checks that the samples are all there.
fn open_whole(packed: &[u8], trip_rows: usize, folder: &Path) -> Arc<Store> {
    let path = folder.join("store.sqlite");
    std::fs::write(&path, zstd::decode_all(packed).unwrap()).unwrap();
    let store = Arc::new(Store::open(AgentId::default(), &path).unwrap());
    assert_eq!(store.check().unwrap(), Condition::Sound);

    let key = SessionKey::within(store.agent(), "sample-trip");
    let (rows, label, page) = store
        .read(|reader| {
            let transcript = reader.transcript(reader.row(&key)?.unwrap().transcript)?;
            let page = reader.history(&transcript, Cursor::Tail(0), 100, false)?.unwrap();
            Ok((reader.count_rows(RowFilter::default())?, reader.entry(&key)?.unwrap().0["label"].clone(), page))
        })
        .unwrap();
    assert_eq!((rows, label.as_str(), page.rows.len()), (6, Some("Cycling the coast in June"), trip_rows));
    assert!(page.rows[0].json.contains("I want to cycle the coast"));

    let hits = SearchRequest { text: "露营", keys: None, limit: 5 }.run(std::slice::from_ref(&store)).unwrap();
    assert_eq!(hits[0].transcript.key.rest(), "sample-languages");
    store
}

#[test]
fn format_1_opens_whole() {
    open_whole(include_bytes!("format-1.sqlite.zst"), 13, tempfile::tempdir().unwrap().path());
}

/// This one also has a reset and a job.
#[test]
fn format_3_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let store = open_whole(include_bytes!("format-3.sqlite.zst"), 11, folder.path());
    let key = SessionKey::within(store.agent(), "sample-languages");
    let (sessions, jobs) =
        store.read(|reader| Ok((reader.sessions_of_key(&key)?, reader.jobs::<serde_json::Value>()?))).unwrap();
    assert_eq!((sessions.len(), jobs.len()), (2, 1));
    assert!(jobs[0].to_string().contains("Morning brief"));
}

#[test]
fn format_4_opens_whole() {
    open_whole(include_bytes!("format-4.sqlite.zst"), 11, tempfile::tempdir().unwrap().path());
}

#[test]
fn a_newer_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store.sqlite");
    drop(Store::open(AgentId::default(), &path).unwrap());
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let refusal = Store::open(AgentId::default(), &path).err().unwrap();
    assert!(refusal.to_string().contains("format 999") && !refusal.is_damage());
}
