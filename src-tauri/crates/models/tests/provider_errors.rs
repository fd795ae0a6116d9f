//! Real providers' errors. They are outside data, so this runs only with `--ignored`.

use creel_models::{Counts, ModelError};
use serde_json::Value;

#[test]
#[ignore = "needs CREEL_SHARED_DIR"]
fn real_errors_are_classified_with_their_counts() {
    let shared = std::env::var("CREEL_SHARED_DIR").unwrap();
    let text = std::fs::read_to_string(format!("{shared}/fixtures/overflow-errors.json")).unwrap();
    let cases: Vec<Value> = serde_json::from_str(&text).unwrap();
    assert!(!cases.is_empty());
    let mut wrong = Vec::new();
    for case in &cases {
        let (status, message) =
            (case["status"].as_u64().map(|status| status as u16), case["message"].as_str().unwrap());
        let counts = Counts { attempted: case["attempted_tokens"].as_u64(), limit: case["limit_tokens"].as_u64() };
        for body in [message.to_owned(), serde_json::json!({"error": {"message": message}}).to_string()] {
            let found = match ModelError::classify(status, &body, None) {
                ModelError::Overflow { counts, .. } => Some(counts),
                _ => None,
            };
            if found != (case["overflow"] == true).then_some(counts) {
                wrong.push((body, found));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
