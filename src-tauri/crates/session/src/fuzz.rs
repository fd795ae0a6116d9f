//! What must hold for any key and any ids. `scripts/fuzz` searches for input that breaks it.

use crate::{AgentId, DmScope, Kind, Routing, SessionKey, Source, file_id};

/// The input is texts with the byte 0xff between them.
pub fn keys(input: &[u8]) {
    let texts: Vec<_> = input.split(|&byte| byte == 0xff).map(String::from_utf8_lossy).collect();
    let text = |at: usize| texts.get(at).map(AsRef::as_ref);
    let (first, agent) = (text(0).unwrap_or_default(), AgentId::from_folder(text(1).unwrap_or_default()));

    SessionKey::parse(first, &agent).iter().for_each(is_addressable);
    let stored = SessionKey::within(&agent, first);
    assert_eq!(stored.agent(), &agent);
    is_addressable(&stored);
    is_addressable(&stored.of_run(text(2).unwrap_or_default()));
    stored.cron_run().iter().for_each(|(job, _)| is_addressable(job));
    assert!(file_id(first).chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')));

    let source = |at: usize, is_group: bool| Source {
        channel: text(at).unwrap_or_default(),
        peer: text(at + 1).filter(|_| !is_group),
        group: text(at + 1).filter(|_| is_group).map(|id| ("group", id)),
        thread: text(at + 2).filter(|thread| !thread.is_empty()),
        ..Source::default()
    };
    for (one, other) in [(false, false), (false, true), (true, true)] {
        are_kept_apart(&agent, source(0, one), source(3, other));
    }
}

fn is_addressable(key: &SessionKey) {
    assert_eq!(SessionKey::parse(key.as_str(), &AgentId::default()).as_ref(), Ok(key), "no call could name the chat");
    assert_eq!(&SessionKey::within(key.agent(), key.as_str()), key, "the store would give the chat another name");
}

fn are_kept_apart(agent: &AgentId, one: Source, other: Source) {
    let dm_scope = Some(DmScope::PerChannelPeer);
    let routing = Routing { main_key: "main", dm_scope, is_global: false, identity_links: &[], owners: &[] };
    let Ok(routed) = routing.route(agent, one) else { return };
    routed.parent.iter().chain([&routed.key]).for_each(is_addressable);
    assert!(!routed.key.is_owners() && !routed.key.is_synthetic(), "{} passes for another kind of chat", routed.key);
    assert_eq!(routed.key.kind() == Kind::Group, one.group.is_some(), "{}", routed.key);
    assert_eq!(routed.key.is_thread(), one.thread.is_some(), "{}", routed.key);
    if routing.route(agent, other).is_ok_and(|second| second.key == routed.key) {
        let who = |from: Source| (from.channel.to_ascii_lowercase(), from.peer.map(str::to_ascii_lowercase));
        assert_eq!((who(one), one.group, one.thread), (who(other), other.group, other.thread), "they share a chat");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_keys_keep_their_names() {
        for length in [900, 1013, 1014, 1024] {
            keys("k".repeat(length).as_bytes());
            keys(format!("{} and more", "k".repeat(length - 1)).as_bytes());
        }
    }

    #[test]
    fn white_space_at_the_end_of_an_id_joins_no_chats() {
        keys(b"irc\xffann \xff\xffirc\xffann");
        keys(b"cron:a :run:b");
    }
}
