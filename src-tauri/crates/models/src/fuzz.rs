//! What must hold for any answer of a model server. `scripts/fuzz` searches for input that breaks it.

use std::time::Duration;

use futures_util::stream;

use crate::answer::Answer;
use crate::wire::MADE_UP_ID;
use crate::{Delta, Endpoint};

const APIS: [&str; 4] = ["openai-completions", "openai-responses", "anthropic-messages", "google-generative-ai"];
const KEY: &str = "sk-secret";
const LONGEST_ERROR: usize = 2500;

thread_local! {
    static RUNTIME: tokio::runtime::Runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().build().expect("a runtime");
}

/// The first byte chooses the API and the size of a packet. The rest is the body.
pub fn stream(input: &[u8]) {
    let [choice, body @ ..] = input else { return };
    let api = APIS[usize::from(choice % 4)];
    let endpoint = Endpoint::new("http://127.0.0.1/v1", Some(api), Some(KEY.into()), &[]).expect("a valid address");
    let in_packets = read(&endpoint, body, usize::from(choice / 4) + 1);
    assert_eq!(read(&endpoint, body, usize::MAX), in_packets, "the reply depends on how the network cut it");
}

/// All that was passed on, and how it ended.
fn read(endpoint: &Endpoint, body: &[u8], packet_bytes: usize) -> Vec<String> {
    let (mut heard, mut has_calls) = (Vec::new(), false);
    let mut on_delta = |delta: Delta| {
        heard.push(match delta {
            Delta::Call { id, name, arguments, signature } => {
                assert!(!id.is_empty() && !name.is_empty());
                has_calls = true;
                format!("{:?}", ((!id.starts_with(MADE_UP_ID)).then_some(id), name, arguments, signature))
            }
            Delta::Text("") | Delta::Thinking("") => panic!("an empty piece"),
            _ => format!("{delta:?}"),
        });
    };
    let packets = stream::iter(body.chunks(packet_bytes).map(|packet| Ok::<_, std::io::Error>(packet.to_vec().into())));
    let answer = Answer { endpoint, silence: Duration::from_secs(600) };
    let ended = RUNTIME.with(|runtime| runtime.block_on(answer.read(packets, &mut on_delta)));
    match &ended {
        Ok(finish) => {
            assert!(has_calls || finish.stop_reason != creel_session::StopReason::ToolUse);
            let parts =
                finish.usage.iter().flat_map(|usage| [usage.input, usage.output, usage.cache_read, usage.cache_write]);
            assert_eq!(parts.fold(0, u64::saturating_add), finish.usage.map_or(0, |usage| usage.total_tokens));
        }
        Err(error) => {
            assert!(!has_calls, "a reply that failed left a call to run");
            assert!(!error.to_string().contains(KEY) && error.to_string().len() < LONGEST_ERROR, "{error}");
        }
    }
    heard.push(format!("{ended:?}"));
    heard
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_space_before_a_whole_answer_may_come_by_itself() {
        stream(b"\0\n\n{\"choices\":[{\"message\":{\"content\":\"Hi\"}}]}");
    }

    #[test]
    fn a_reason_for_ending_is_short_and_holds_no_key() {
        let reason = format!("{KEY} {}", "long ".repeat(1000));
        stream(format!("\x03{}", serde_json::json!({"candidates": [{"finishReason": reason}]})).as_bytes());
    }

    #[test]
    fn a_call_may_have_the_largest_number() {
        let calls = serde_json::json!([{"index": u64::MAX, "id": "a"}, {"id": "b"}]);
        stream(format!("\0{}", serde_json::json!({"choices": [{"message": {"tool_calls": calls}}]})).as_bytes());
    }
}
