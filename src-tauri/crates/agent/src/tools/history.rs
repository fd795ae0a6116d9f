//! Searching and reading what was said under the chat's own key, also before a reset.

use std::sync::Arc;

use creel_context::recall::Query;
use creel_session::text::prefix;
use creel_session::{Clock, Part, SessionKey, iso_time};
use creel_store::{SearchRequest, Store, StoreError, Whereabouts};

use super::ToolResult;

const RESULTS: usize = 10;
const RESULT_TOKENS: u64 = 100;
const QUERY_BYTES: usize = 1000;
const PAGE_CHARS: usize = 8000;

/// Messages with all of the words first, tool traffic among them, and then talk with some of them.
pub(super) fn search(store: &Arc<Store>, key: &SessionKey, clock: &Clock, query: &str) -> ToolResult {
    let query = prefix(query, QUERY_BYTES);
    let search = || -> Result<Vec<String>, StoreError> {
        let request = SearchRequest { text: query, keys: Some(std::slice::from_ref(key)), limit: 4 * RESULTS };
        let exact = request.run(std::slice::from_ref(store))?;
        store.read(|reader| {
            let reach = reader.whole_reach(key)?;
            // What the model sees anyway includes this very search.
            let context =
                reader.row(key)?.map(|row| reader.context(row.transcript, 1_000_000)).transpose()?.unwrap_or_default();
            let mut seen: Vec<_> = context.events.into_iter().map(|(id, _)| id).collect();
            let mut found = Vec::new();
            for hit in exact.into_iter().filter(|hit| hit.whereabouts != Whereabouts::Deleted) {
                if reach.find(Some(&hit.transcript.session_id), &hit.message_id)?.is_some() {
                    let words: String = hit.snippet.iter().map(|part| part.text.as_str()).collect();
                    found.push((hit.message_id, format!("{} {}: {words}", &iso_time(hit.time)[..10], hit.role)));
                }
            }
            found.extend(
                Query { message: query, reach: &reach, clock, meaning: None }.matches(4 * RESULTS, RESULT_TOKENS)?,
            );
            found.retain(|(id, _)| {
                !seen.contains(id) && {
                    seen.push(id.clone());
                    true
                }
            });
            Ok(found.iter().take(RESULTS).map(|(id, line)| format!("[{id}] {line}")).collect())
        })
    };
    let lines = search().map_err(|error| error.to_string())?;
    Ok(if lines.is_empty() { "No earlier message of this chat has those words.".into() } else { lines.join("\n") })
}

pub(super) fn fetch(store: &Store, key: &SessionKey, id: &str, offset: usize) -> ToolResult {
    let id = id.trim_matches(['[', ']', ' ']);
    let found = store.read(|reader| reader.whole_reach(key)?.find(None, id)).map_err(|error| error.to_string())?;
    let event =
        found.ok_or("This chat has no message with that id. history_search gives ids in square brackets.")?.event;
    let parts = event.parts().filter_map(|part| match part {
        Part::Text(text) => Some(text.to_owned()),
        Part::ToolCall { name, arguments, .. } => Some(format!("[Called {name} {arguments}]")),
        Part::Image { .. } => Some("[An image]".into()),
        Part::Thinking(_) => None,
    });
    let text = parts.collect::<Vec<_>>().join("\n");
    let mut rest = text.chars().skip(offset);
    let page: String = rest.by_ref().take(PAGE_CHARS).collect();
    let more =
        rest.next().map(|_| format!("\n[There is more, from offset {}.]", offset + PAGE_CHARS)).unwrap_or_default();
    Ok(format!("[{id}] {}, {}:\n{page}{more}", event.role(), iso_time(event.time().unwrap_or(0))))
}
