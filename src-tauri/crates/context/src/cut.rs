//! Where a compaction divides what is summarised from what is kept.

use creel_session::{Message, Role};

use crate::compaction::Keep;
use crate::recall::is_recalled;

/// For each place from before the first message to after the last, whether a cut may fall there.
/// None falls between a call and its result, nor after a last call that still waits for one.
pub(crate) fn allowed_cuts(messages: &[Message]) -> Vec<bool> {
    let mut allowed = vec![true; messages.len() + 1];
    let (mut call_at, mut waiting) = (0, Vec::new());
    for (at, message) in messages.iter().enumerate() {
        match message.role() {
            Role::Assistant => (call_at, waiting) = (at, message.calls().collect()),
            Role::ToolResult => {
                allowed[at] = false;
                if let Some(call) = waiting.iter().position(|id| Some(*id) == message.answers()) {
                    waiting.swap_remove(call);
                    allowed[call_at + 1..at].fill(false);
                }
            }
            // Quotes belong with the message that they were recalled for.
            Role::User => allowed[at + 1] &= !is_recalled(message),
        }
    }
    if !waiting.is_empty() {
        allowed[call_at + 1..].fill(false);
    }
    allowed[0] = true;
    allowed
}

/// The index of the first message to keep: 0 keeps all, and the length keeps none.
pub(crate) fn first_kept(messages: &[Message], keep: Keep) -> usize {
    let allowed = allowed_cuts(messages);
    let last_before = |end: usize| (0..end).rfind(|&at| allowed[at]).unwrap_or(0);
    let first_from = |start: usize| (start..allowed.len()).find(|&at| allowed[at]);
    let budget = match keep {
        Keep::Recent(budget) => budget,
        Keep::Last(count) => {
            return first_from(messages.len().saturating_sub(count)).unwrap_or(last_before(allowed.len()));
        }
        Keep::Nothing => return last_before(allowed.len()),
    };
    let mut kept = 0;
    let filled_at = messages.iter().rposition(|message| {
        kept += message.tokens();
        kept >= budget
    });
    let Some(mut at) = filled_at else { return 0 };
    // One huge message must not ride along with the tail and undo the compaction.
    if kept > budget + budget / 2 {
        at += 1;
    }
    (at..messages.len()).find(|&at| allowed[at]).unwrap_or_else(|| last_before(messages.len()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    /// u: user, a: reply, c: call, x: call in a stopped reply, r: result. Each is about 100 tokens.
    fn history(shape: &str) -> Vec<Message> {
        let message = |letter| {
            let text = |tokens| json!({"type": "text", "text": "字".repeat(tokens)});
            let call = json!([text(94), {"type": "toolCall", "id": "", "name": ""}]);
            Message(match letter {
                'u' => json!({"role": "user", "content": [text(96)]}),
                'U' => json!({"role": "user", "content": [text(9000)]}),
                'a' => json!({"role": "assistant", "content": [text(96)]}),
                'c' => json!({"role": "assistant", "content": call}),
                'x' => json!({"role": "assistant", "content": call, "stopReason": "aborted"}),
                _ => json!({"role": "toolResult", "toolCallId": "", "content": [text(96)]}),
            })
        };
        shape.chars().map(message).collect()
    }

    #[test]
    fn the_tail_is_about_as_large_as_asked() {
        let cuts = [150, 250, 400, 1000].map(|keep| first_kept(&history("uaucra"), Keep::Recent(keep)));
        assert_eq!(cuts, [5, 3, 2, 0]);
        assert_eq!(first_kept(&history("Uau"), Keep::Recent(1000)), 1);
    }

    #[test]
    fn a_pending_call_stays_in_the_tail_and_a_stopped_one_does_not() {
        assert_eq!(first_kept(&history("uauc"), Keep::Nothing), 3);
        assert_eq!(first_kept(&history("uaux"), Keep::Nothing), 4);
        assert_eq!(first_kept(&history("ucra"), Keep::Nothing), 4);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_cut_parts_a_call_from_its_result(shape in "(u|a|x|U|cr|cur|c){1,20}", keep in 0u64..1500) {
            let cut = first_kept(&history(&shape), Keep::Recent(keep));
            prop_assert!(cut < shape.len());
            prop_assert_eq!(shape[..cut].matches("cr").count() + shape[cut..].matches("cr").count(), shape.matches("cr").count());
            prop_assert!(!shape[cut..].starts_with('r') && !shape[cut..].starts_with("ur"));
        }
    }
}
