import type { AgentInfo } from "../api/generated";

export const agentName = ({ id, name }: AgentInfo) => name ?? id;

export const agentOptions = (agents: AgentInfo[]) =>
  agents.map((agent) => ({ value: agent.id, label: agentName(agent) }));

/** The agent in `agent:<agent>:<rest>`. */
export const agentOfKey = (key: string) => key.split(":")[1];
