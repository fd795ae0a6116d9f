use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

const MAX_AGENT_BYTES: usize = 64;
const MAX_KEY_BYTES: usize = 1024;

#[derive(Debug, thiserror::Error, PartialEq)]
pub enum KeyError {
    #[error("{0:?} is not an agent id. Use up to 64 letters, digits, '-' and '_'.")]
    Agent(String),
    #[error("A session key must be 1 to 1,024 bytes with no control characters, such as agent:main:main.")]
    Key,
    #[error(
        "A channel is named with up to 64 letters, digits, '-' and '_', such as telegram, and not with a word that keys use, such as cron or group."
    )]
    Channel,
    #[error("A direct message needs a peerId, so that it cannot land in someone else's chat.")]
    Sender,
}

/// An agent's id, checked so that it is safe as a folder name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AgentId(String);

impl AgentId {
    pub fn parse(id: &str) -> Result<Self, KeyError> {
        let safe = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if id.is_empty() || id.len() > MAX_AGENT_BYTES || !id.chars().all(safe) {
            return Err(KeyError::Agent(id.chars().take(MAX_AGENT_BYTES).collect()));
        }
        Ok(Self(id.to_ascii_lowercase()))
    }

    /// The nearest valid id to a folder name that someone else chose.
    pub fn from_folder(name: &str) -> Self {
        let safe = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
        let id: String = name.chars().map(safe).take(MAX_AGENT_BYTES).collect();
        Self::parse(&id).unwrap_or_default()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for AgentId {
    fn default() -> Self {
        Self("main".into())
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Direct,
    Group,
    Cron,
    Hook,
    Subagent,
}

/// `agent:<agent>:<rest>`. The rest keeps its case: some channels' ids differ only by it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SessionKey {
    agent: AgentId,
    full: String,
}

impl SessionKey {
    /// Reads a full key, or expands a short one such as `main` under `default_agent`.
    pub fn parse(key: &str, default_agent: &AgentId) -> Result<Self, KeyError> {
        let key = key.trim();
        let (agent, rest) = match split(key) {
            Some((agent, rest)) => (AgentId::parse(agent)?, rest),
            None => (default_agent.clone(), key),
        };
        if rest.is_empty() || rest.len() > room_under(&agent) || rest.contains(char::is_control) {
            return Err(KeyError::Key);
        }
        Ok(Self::under(&agent, rest))
    }

    /// Takes a key from `agent`'s own store. It always belongs to that agent, whichever it names.
    pub fn within(agent: &AgentId, key: &str) -> Self {
        let key = key.trim();
        let rest = match split(key) {
            Some((named, rest)) if AgentId::from_folder(named) == *agent => rest,
            _ => key,
        };
        let rest = crate::text::prefix(rest, room_under(agent)).trim_end();
        let rest = rest.replace(char::is_control, "_");
        Self::under(agent, if rest.is_empty() { "unknown" } else { &rest })
    }

    fn under(agent: &AgentId, rest: &str) -> Self {
        Self { agent: agent.clone(), full: format!("agent:{agent}:{rest}") }
    }

    pub fn agent(&self) -> &AgentId {
        &self.agent
    }

    pub fn as_str(&self) -> &str {
        &self.full
    }

    pub fn rest(&self) -> &str {
        &self.full["agent::".len() + self.agent.0.len()..]
    }

    pub fn kind(&self) -> Kind {
        let mut segments = self.rest().split(':');
        match (segments.next(), segments.next()) {
            (Some("cron"), Some(_)) => Kind::Cron,
            (Some("hook"), Some(_)) => Kind::Hook,
            (Some("subagent"), Some(_)) => Kind::Subagent,
            (_, Some("group" | "channel" | "room")) => Kind::Group,
            _ => Kind::Direct,
        }
    }

    /// A thread, or a Telegram topic.
    pub fn is_thread(&self) -> bool {
        self.rest().contains(":thread:") || self.rest().contains(":topic:")
    }

    /// No person started it.
    pub fn is_synthetic(&self) -> bool {
        matches!(self.kind(), Kind::Cron | Kind::Hook | Kind::Subagent)
            || ["acp:", "node:"].iter().any(|start| self.rest().starts_with(start))
            || self.is_probe()
            || self.is_heartbeat()
    }

    pub fn is_probe(&self) -> bool {
        self.rest().starts_with("explicit:model-run-")
    }

    pub fn is_heartbeat(&self) -> bool {
        self.rest().rsplit(':').next() == Some("heartbeat")
    }

    /// For a single run of a cron job: the job's key, and the run's session id.
    pub fn cron_run(&self) -> Option<(Self, &str)> {
        let (job, run) = self.rest().rsplit_once(":run:").filter(|_| self.kind() == Kind::Cron)?;
        Some((Self::under(&self.agent, job.trim_end()), run))
    }

    pub fn of_run(&self, session_id: &str) -> Self {
        Self::within(&self.agent, &format!("{self}:run:{session_id}"))
    }

    /// Nobody but the owner writes in this chat.
    pub fn is_owners(&self) -> bool {
        const ROUTED: &str = "direct dm group channel room guild slash hook openai-user telegram whatsapp discord slack signal imessage matrix";
        self.kind() == Kind::Cron
            || !self.rest().split(':').any(|segment| ROUTED.split(' ').any(|word| word == segment))
    }

    /// The messaging channel that the key names, such as `telegram`.
    pub fn channel(&self) -> Option<&str> {
        let mut segments = self.rest().split(':');
        let channel = segments.next()?;
        let routed = |segment| matches!(segment, "direct" | "dm" | "group" | "channel" | "room");
        segments.take(2).any(routed).then_some(channel)
    }
}

fn room_under(agent: &AgentId) -> usize {
    MAX_KEY_BYTES - "agent::".len() - agent.0.len()
}

fn split(key: &str) -> Option<(&str, &str)> {
    key.strip_prefix("agent:")?.split_once(':')
}

impl fmt::Display for SessionKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.full)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(key: &str) -> Result<SessionKey, KeyError> {
        SessionKey::parse(key, &AgentId::default())
    }

    #[test]
    fn short_keys_expand_and_the_rest_keeps_its_case() {
        assert_eq!(parse("main").unwrap().as_str(), "agent:main:main");
        let room = parse("agent:Work:matrix:room:!AbC").unwrap();
        assert_eq!(room.as_str(), "agent:work:matrix:room:!AbC");
        assert_eq!((room.kind(), room.channel()), (Kind::Group, Some("matrix")));
    }

    #[test]
    fn an_agent_id_never_leaves_its_folder() {
        assert!(parse("agent:../etc:x").is_err());
        assert!(parse("agent::x").is_err());
        assert_eq!(AgentId::from_folder("../My Bot").as_str(), "---my-bot");
    }

    #[test]
    fn every_stored_key_can_be_addressed_in_its_own_store() {
        let agent = AgentId::parse("work").unwrap();
        for stored in ["global", "agent:main:main", "agent:work:a\nb", "", &"я".repeat(900)] {
            let key = SessionKey::within(&agent, stored);
            assert_eq!(parse(key.as_str()).unwrap(), key);
            assert_eq!(key.agent(), &agent);
        }
    }
}
