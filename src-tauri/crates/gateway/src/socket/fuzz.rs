//! What must hold for any frame. `scripts/fuzz` searches for input that breaks it.

use jiff::tz::TimeZone;
use serde_json::Value;

use super::frames::{Request, Response};
use super::scopes;
use crate::protocol::SchedulePreviewParams;
use crate::table;

/// Nothing is run: a frame goes as far as its typed parameters.
pub fn frames(input: &[u8]) {
    let Ok(text) = std::str::from_utf8(input) else { return };
    let Request { method, params, .. } = match Request::parse(text) {
        Ok(request) => request,
        Err(refusal) => return is_readable(&refusal),
    };
    let understood = match table::as_understood(&method, params.clone()) {
        Ok(understood) => understood,
        Err(refusal) => return is_readable(&Response::new(Value::Null, Err(refusal))),
    };
    let forwarded = table::as_understood(&method, understood.clone()).ok();
    assert_eq!(forwarded.as_ref(), Some(&understood), "the call would change on its way from the CLI to a gateway");
    for scope in scopes::ALL {
        let is_allowed = |params| scopes::check(&[scope.into()], &method, params).is_ok();
        assert!(!is_allowed(&params) || is_allowed(&understood), "another spelling gets past {scope}");
    }
    if let Ok(SchedulePreviewParams { schedule, .. }) = table::parse(&method, params) {
        const NOW: i64 = 1_900_000_000_123;
        assert!(schedule.next_after(NOW, &TimeZone::UTC).ok().flatten().is_none_or(|next| next > NOW));
    }
}

fn is_readable(refusal: &Response) {
    let text = serde_json::to_string(refusal).expect("a refusal can be written");
    let id = serde_json::from_str::<Response>(&text).expect("a client can read it").id;
    assert!(id == refusal.id || !(refusal.id.is_string() || refusal.id.is_i64()));
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_that_is_a_huge_number_is_answered_though_it_is_rounded() {
        super::frames(b"[-444e44]");
    }
}
