//! Which chat a message from a channel belongs to.

use serde::{Deserialize, Serialize};

use crate::key::{AgentId, KeyError, SessionKey};

/// Words that give a key its meaning. No id may pass for one.
const RESERVED: &str =
    "agent direct dm group channel room thread topic cron run hook subagent acp node explicit heartbeat";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DmScope {
    Main,
    PerPeer,
    PerChannelPeer,
    PerAccountChannelPeer,
}

/// What the settings say about keys.
pub struct Routing<'a> {
    pub main_key: &'a str,
    pub dm_scope: Option<DmScope>,
    /// Every conversation shares one chat.
    pub is_global: bool,
    /// A name, and the ids of that person.
    pub identity_links: &'a [(String, Vec<String>)],
    pub owners: &'a [String],
}

/// Where a message came from, with every id as the channel gave it.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    pub channel: &'a str,
    pub account: Option<&'a str>,
    pub peer: Option<&'a str>,
    /// `group`, `channel` or `room`, and its id.
    pub group: Option<(&'a str, &'a str)>,
    pub topic: Option<&'a str>,
    pub thread: Option<&'a str>,
}

#[derive(Debug, PartialEq)]
pub struct Routed {
    pub key: SessionKey,
    /// The chat that a thread branches from.
    pub parent: Option<SessionKey>,
    pub is_from_owner: bool,
    /// More than one person can write there.
    pub is_shared: bool,
}

fn is_reserved(word: &str) -> bool {
    RESERVED.split(' ').any(|reserved| reserved == word) || word.starts_with("openclaw")
}

fn disguised(word: &str) -> String {
    let first = word.ceil_char_boundary(1);
    word[..first].bytes().map(|byte| format!("%{byte:02x}")).collect::<String>() + &word[first..]
}

/// Different ids stay different, and none can be read as the key of another chat.
pub fn escaped_id(id: &str) -> String {
    let id = id.replace('%', "%25");
    // A key loses white space at its end.
    let id = match id.char_indices().next_back() {
        Some((at, last)) if last.is_whitespace() => id[..at].to_owned() + &disguised(&id[at..]),
        _ => id,
    };
    id.split(':')
        .map(|word| if is_reserved(word) { disguised(word) } else { word.into() })
        .collect::<Vec<_>>()
        .join(":")
}

impl Source<'_> {
    /// Two Matrix users can differ by case alone. Beyond ASCII, folding would join ids that only look alike.
    fn folded(&self, id: &str) -> String {
        if self.channel.eq_ignore_ascii_case("matrix") { id.into() } else { id.to_ascii_lowercase() }
    }

    /// Whether `name`, as `<peer>` or `<channel>:<peer>`, is the sender.
    fn is_sender(&self, name: &str) -> bool {
        let (channel, id) = channel_and_id(name).unwrap_or((self.channel, name.trim()));
        channel.eq_ignore_ascii_case(self.channel) && self.peer.is_some_and(|peer| self.folded(peer) == self.folded(id))
    }
}

/// `None` for an id that names no channel, which someone could take on another.
pub fn channel_and_id(name: &str) -> Option<(&str, &str)> {
    name.trim().split_once(':').filter(|(channel, _)| AgentId::parse(channel).is_ok())
}

impl Routing<'_> {
    pub fn route(&self, agent: &AgentId, from: Source) -> Result<Routed, KeyError> {
        let channel = from.channel.to_ascii_lowercase();
        if AgentId::parse(&channel).is_err() || RESERVED.split(' ').any(|word| word == channel) {
            return Err(KeyError::Channel);
        }
        let is_from_owner = self.owners.iter().any(|owner| channel_and_id(owner).is_some() && from.is_sender(owner));
        let mut rest = match from.group {
            _ if self.is_global => "global".into(),
            Some((kind, id)) => format!("{channel}:{kind}:{}", escaped_id(id)),
            None => self.direct(&channel, from, is_from_owner)?,
        };
        rest.extend(from.topic.map(|topic| format!(":topic:{}", escaped_id(topic))));
        let key_of = |rest: &str| SessionKey::parse(&format!("agent:{agent}:{rest}"), agent);
        let parent = from.thread.map(|_| key_of(&rest)).transpose()?;
        rest.extend(from.thread.map(|thread| format!(":thread:{}", escaped_id(thread))));
        let is_shared = from.group.is_some() || self.is_global || self.dm_scope == Some(DmScope::Main);
        Ok(Routed { key: key_of(&rest)?, parent, is_from_owner, is_shared })
    }

    fn direct(&self, channel: &str, from: Source, is_from_owner: bool) -> Result<String, KeyError> {
        let peer = from.folded(from.peer.ok_or(KeyError::Sender)?);
        let linked = self.identity_links.iter().find(|(_, ids)| ids.iter().any(|id| from.is_sender(id)));
        let takes_a_name = self.identity_links.iter().any(|(name, _)| name.to_lowercase() == peer);
        let peer = match (linked, escaped_id(&peer)) {
            (Some((name, _)), _) => escaped_id(&name.to_lowercase()),
            // Someone whose id happens to be a linked name is not that person.
            (None, peer) if takes_a_name => disguised(&peer),
            (None, peer) => peer,
        };
        Ok(match self.dm_scope {
            Some(DmScope::Main) => self.main_key.into(),
            None if is_from_owner => self.main_key.into(),
            Some(DmScope::PerPeer) => format!("direct:{peer}"),
            None | Some(DmScope::PerChannelPeer) => format!("{channel}:direct:{peer}"),
            Some(DmScope::PerAccountChannelPeer) => {
                let account = escaped_id(&from.account.unwrap_or("default").to_lowercase()).replace(':', "%3a");
                format!("{channel}:{account}:direct:{peer}")
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn rest(routing: &Routing, from: Source) -> String {
        routing.route(&AgentId::default(), from).unwrap().key.rest().into()
    }

    const USUAL: Routing =
        Routing { main_key: "main", dm_scope: None, is_global: false, identity_links: &[], owners: &[] };

    #[test]
    fn a_stranger_cannot_take_a_linked_name() {
        let links = [("Alice".to_owned(), vec!["telegram:123".to_owned()])];
        let routing = Routing { dm_scope: Some(DmScope::PerPeer), identity_links: &links, ..USUAL };
        let from = |channel, peer| Source { channel, peer: Some(peer), ..Source::default() };
        assert_eq!(rest(&routing, from("Telegram", "123")), "direct:alice");
        assert_eq!(rest(&routing, from("irc", "alice")), "direct:%61lice");
    }

    #[test]
    fn only_the_listed_id_on_the_listed_channel_is_the_owner() {
        let owners = ["telegram:123", "irc:kate", "bare"].map(String::from);
        let is_owner = |channel, peer| {
            let from = Source { channel, peer: Some(peer), ..Source::default() };
            Routing { owners: &owners, ..USUAL }.route(&AgentId::default(), from).unwrap().is_from_owner
        };
        assert!(is_owner("Telegram", "123") && is_owner("irc", "Kate"));
        for (channel, peer) in [("irc", "123"), ("irc", "telegram:123"), ("irc", "\u{212a}ate"), ("irc", "bare")] {
            assert!(!is_owner(channel, peer), "{channel} {peer}");
        }
    }

    fn conversation() -> impl Strategy<Value = (bool, String, Option<String>)> {
        let id = "(a|thread|topic|heartbeat|%74hread)(:(a|thread|topic|heartbeat)){0,2}";
        (any::<bool>(), id, proptest::option::of(id))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_two_conversations_share_a_key(all in proptest::collection::hash_set(conversation(), 40)) {
            let mut keys = std::collections::HashSet::new();
            for (is_group, id, thread) in &all {
                let group = is_group.then_some(("group", id.as_str()));
                let from = Source { channel: "irc", peer: Some(id), group, thread: thread.as_deref(), ..Source::default() };
                let key = USUAL.route(&AgentId::default(), from).unwrap().key;
                prop_assert!(!key.is_owners() && !key.is_synthetic());
                prop_assert_eq!(key.is_thread(), thread.is_some());
                prop_assert!(keys.insert(key));
            }
        }
    }
}
