//! The last resort for a request that is too large even after compaction.

use creel_session::text::abridge;
use creel_session::{Message, Part, tokens};
use serde_json::Value;

/// Below this a message no longer says anything.
const SMALLEST_SHARE: u64 = 48;

/// Shortens the largest messages, in this copy only, until all fit in `room`. The newest message
/// is what the user just asked, and stays whole.
pub fn fit(messages: &mut [Message], room: u64) {
    let Some((newest, earlier)) = messages.split_last_mut() else { return };
    let room = room.saturating_sub(newest.tokens());
    let sizes: Vec<u64> = earlier.iter().map(Message::tokens).collect();
    let mut share = room;
    while share > SMALLEST_SHARE && sizes.iter().map(|&size| size.min(share)).sum::<u64>() > room {
        share = share * 7 / 8;
    }
    let share = share.max(SMALLEST_SHARE);
    for (message, _) in earlier.iter_mut().zip(sizes).filter(|(_, size)| *size > share) {
        shorten(message, share - tokens::PER_MESSAGE);
    }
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
    use super::*;

    #[test]
    fn only_the_large_messages_give_way() {
        let huge = format!("start {} end", "log line ".repeat(9000));
        let mut messages = [Message::user("short"), Message::user(&huge), Message::user(&"question ".repeat(100))];
        let before = messages.clone();
        fit(&mut messages, 1000);
        assert!(messages.iter().map(Message::tokens).sum::<u64>() <= 1000);
        assert_eq!((&messages[0], &messages[2]), (&before[0], &before[2]));
        assert!(messages[1].text().starts_with("start log") && messages[1].text().ends_with("line  end"));
    }
}
