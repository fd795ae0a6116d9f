//! Shortening messages in the outgoing copy. The store keeps their full text.

use creel_session::text::abridge;
use creel_session::{Message, Part, Role, tokens};
use serde_json::Value;

/// Below this a message no longer says anything.
const SMALLEST_SHARE: u64 = 48;

/// No tool result takes more than a quarter of the window. This depends on nothing else in the
/// chat, so a result reads the same in every request.
pub fn cap_tool_results(messages: &mut [Message], window: u64) {
    let share = (window / 4).max(SMALLEST_SHARE);
    let results = messages.iter_mut().filter(|message| message.role() == Role::ToolResult);
    results.filter(|result| result.tokens() > share).for_each(|result| shorten(result, share - tokens::PER_MESSAGE));
}

/// The last resort: shortens the largest messages, and then drops the oldest, until all fit in
/// `room`. The opening summary and the user's last request go last, and a request that has just
/// been made stays whole.
pub fn fit(messages: &mut Vec<Message>, mut room: u64) {
    if messages.iter().map(Message::tokens).sum::<u64>() <= room {
        return;
    }
    let request = messages.iter().rposition(|message| message.role() == Role::User);
    let opening = (messages[0].role() == Role::User && request != Some(0)).then_some(0);
    let mut is_kept = vec![false; messages.len()];
    for at in request.into_iter().chain(opening) {
        let (is_new, share) = (at + 1 == messages.len(), room / 2);
        if !is_new && messages[at].tokens() > share {
            shorten(&mut messages[at], share.max(SMALLEST_SHARE) - tokens::PER_MESSAGE);
        }
        is_kept[at] = is_new || messages[at].tokens() <= room;
        room = room.saturating_sub(messages[at].tokens());
    }

    let others: Vec<_> = (0..messages.len()).filter(|at| ![request, opening].contains(&Some(*at))).collect();
    let sizes: Vec<u64> = others.iter().map(|&at| messages[at].tokens()).collect();
    let mut share = room;
    while share > SMALLEST_SHARE && sizes.iter().map(|&size| size.min(share)).sum::<u64>() > room {
        share = share * 7 / 8;
    }
    for (at, size) in others.into_iter().zip(sizes).rev() {
        if size > share.max(SMALLEST_SHARE) {
            shorten(&mut messages[at], share.max(SMALLEST_SHARE) - tokens::PER_MESSAGE);
        }
        let Some(left) = room.checked_sub(messages[at].tokens()) else { break };
        (room, is_kept[at]) = (left, true);
    }
    let mut is_kept = is_kept.into_iter();
    messages.retain(|_| is_kept.next() == Some(true));
}

fn shorten(message: &mut Message, room: u64) {
    let share = room / message.parts().filter(|part| !matches!(part, Part::Thinking(_))).count().max(1) as u64;
    let text = |text: &str| serde_json::json!({"type": "text", "text": abridge(text, share)});
    let shortened = message.parts().filter_map(|part| match part {
        Part::Text(words) => Some(text(words)),
        Part::Image { .. } => Some(text("[An image was left out.]")),
        Part::Thinking(_) => None,
        Part::ToolCall { id, name, arguments } => {
            let share = share.saturating_sub(tokens::estimate(id) + tokens::estimate(name) + 8);
            let arguments = match tokens::estimate_json(arguments) > share {
                true => serde_json::json!({"abridged": abridge(&arguments.to_string(), share)}),
                false => arguments.clone(),
            };
            Some(serde_json::json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments}))
        }
    });
    message.0["content"] = shortened.collect::<Value>();
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_history_fits_any_window(sizes in prop::collection::vec((0..3usize, 0..3000usize), 0..40), room in 100u64..4000) {
            let message = |(kind, size): (usize, usize)| Message(match (kind, "я1 ".repeat(size)) {
                (0, text) => serde_json::json!({"role": "user", "content": text}),
                (1, text) => serde_json::json!({"role": "toolResult", "content": text}),
                (_, text) => serde_json::json!({"role": "assistant", "content": [{"type": "toolCall", "arguments": {"a": text}}]}),
            });
            let mut messages: Vec<_> = sizes.into_iter().map(message).chain([Message::user("And now?")]).collect();
            fit(&mut messages, room);
            prop_assert!(messages.iter().map(Message::tokens).sum::<u64>() <= room);
            prop_assert_eq!(messages.last(), Some(&Message::user("And now?")));
        }
    }

    #[test]
    fn only_the_large_messages_give_way() {
        let huge = format!("start {} end", "log line ".repeat(9000));
        let mut messages = vec![Message::user("short"), Message::user(&huge), Message::user(&"question ".repeat(100))];
        let before = messages.clone();
        fit(&mut messages, 1000);
        assert!(messages.iter().map(Message::tokens).sum::<u64>() <= 1000);
        assert_eq!((&messages[0], &messages[2]), (&before[0], &before[2]));
        assert!(messages[1].text().starts_with("start log") && messages[1].text().ends_with("line  end"));
    }
}
