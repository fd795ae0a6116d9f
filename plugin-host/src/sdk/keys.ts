/** Session keys, which read `agent:<agent id>:<rest>`. */

import { at, isName } from "../values";

export const DEFAULT_AGENT_ID = "main";
export const DEFAULT_MAIN_KEY = "main";

export function normalizeAgentId(id?: string | null): string {
  const safe = (id ?? "").toLowerCase().replace(/[^a-z0-9_-]+/g, "-");
  return safe.replace(/^-+|-+$/g, "").slice(0, 64) || DEFAULT_AGENT_ID;
}

export function parseAgentSessionKey(key?: string | null): { agentId: string; rest: string } | null {
  const [, agentId, rest] = /^agent:([^:]+):(.+)$/i.exec(key?.trim() ?? "") ?? [];
  return agentId && rest ? { agentId: agentId.toLowerCase(), rest } : null;
}

export const resolveAgentIdFromSessionKey = (key?: string) =>
  normalizeAgentId(parseAgentSessionKey(key)?.agentId);

export function buildAgentMainSessionKey({
  agentId,
  mainKey,
}: {
  agentId?: string;
  mainKey?: string;
}): string {
  return `agent:${normalizeAgentId(agentId)}:${mainKey?.trim().toLowerCase() || DEFAULT_MAIN_KEY}`;
}

const ofKind = (kind: string) => (key?: string) =>
  (parseAgentSessionKey(key)?.rest ?? key ?? "").toLowerCase().startsWith(`${kind}:`);

export const isSubagentSessionKey = ofKind("subagent");
export const isCronSessionKey = ofKind("cron");
export const isAcpSessionKey = ofKind("acp");

export function listAgentEntries(config: unknown): unknown[] {
  const list = at(config, "agents", "list");
  return Array.isArray(list) ? list : [];
}

export function resolveDefaultAgentId(config: unknown): string {
  const agents = listAgentEntries(config);
  const id = at(agents.find((agent) => at(agent, "default") === true) ?? agents[0], "id");
  return isName(id) ? normalizeAgentId(id) : DEFAULT_AGENT_ID;
}

export function resolveSessionAgentId({
  sessionKey,
  config,
}: {
  sessionKey?: string;
  config?: unknown;
}): string {
  return parseAgentSessionKey(sessionKey)?.agentId ?? resolveDefaultAgentId(config);
}
