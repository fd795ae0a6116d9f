//! A regular turn in each agent's main chat.

use std::sync::Arc;

use creel_agent::{Trigger, waiting_notices};
use creel_session::AgentId;

use crate::error::Result;
use crate::gateway::Gateway;
use crate::protocol::HeartbeatStatus;
use crate::runs::Manner;

#[derive(Clone, Copy)]
pub(super) struct Pulse {
    /// The interval counts from here.
    since: i64,
    last_at: Option<i64>,
}

impl Gateway {
    /// Starts those that are due, and returns when the next is.
    pub(super) fn serve_heartbeats(self: &Arc<Self>) -> Option<i64> {
        let (settings, now) = (self.settings.current(), self.clock.now());
        let agents = settings.agents.all().map(|(id, _)| AgentId::from_folder(id)).chain([self.default_agent()]);
        let (mut pulses, mut next) = (self.scheduler.pulses.lock(), None::<i64>);
        for agent in agents {
            let heartbeat = settings.agents.heartbeat(agent.as_str());
            let Some(every) = heartbeat.every_ms() else {
                pulses.remove(&agent);
                continue;
            };
            let pulse = pulses.entry(agent.clone()).or_insert(Pulse { since: now, last_at: None });
            pulse.since = pulse.since.min(now);
            if now - pulse.since >= every {
                pulse.since = now;
                if heartbeat.is_active_at(now, self.clock.zone()) && !self.lanes.is_busy(&self.main_key(&agent)) {
                    pulse.last_at = Some(now);
                    self.beat(&agent).unwrap_or_else(|error| tracing::warn!(%agent, "no heartbeat: {error}"));
                }
            }
            next = next.into_iter().chain([pulse.since.saturating_add(every)]).min();
        }
        next
    }

    pub(crate) fn beat(self: &Arc<Self>, agent: &AgentId) -> Result<()> {
        let (heartbeat, key) = (self.settings.current().agents.heartbeat(agent.as_str()), self.main_key(agent));
        let channel = heartbeat.target.as_deref().filter(|target| *target != "none");
        let outlet =
            channel.map(|channel| self.outlet(&key, channel, heartbeat.to.as_deref(), heartbeat.account_id.as_deref()));
        let reply_to = outlet.and_then(|outlet| outlet.map_err(|error| tracing::warn!(%key, "{error}")).ok());
        let run =
            self.wake(&key, Manner { trigger: Trigger::Heartbeat, reply_to: reply_to.clone(), ..Manner::default() })?;
        let gateway = self.clone();
        self.tasks.spawn(async move { gateway.forward(&run, reply_to).await });
        Ok(())
    }

    pub(crate) fn heartbeat_status(&self, agent: &AgentId) -> Result<HeartbeatStatus> {
        let (key, every_ms) =
            (self.main_key(agent), self.settings.current().agents.heartbeat(agent.as_str()).every_ms());
        let pulse = self.scheduler.pulses.lock().get(agent).copied();
        let entry = self.stores.get(agent)?.map(|store| store.read(|reader| reader.entry(&key))).transpose()?.flatten();
        Ok(HeartbeatStatus {
            agent_id: agent.to_string(),
            session_key: key.to_string(),
            every_ms,
            next_at_ms: pulse.zip(every_ms).map(|(pulse, every)| pulse.since.saturating_add(every)),
            last_at_ms: pulse.and_then(|pulse| pulse.last_at),
            notices: waiting_notices(&entry.unwrap_or_default()),
        })
    }
}
