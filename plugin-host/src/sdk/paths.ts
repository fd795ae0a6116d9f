import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { plugin } from "../plugin";
import { at, isName } from "../values";
import { listAgentEntries, normalizeAgentId } from "./keys";

export const resolveStateDir = () => plugin().stateDir;

export function resolveUserPath(path: string, base?: unknown): string {
  const expanded = path.trim().replace(/^~(?=$|[\\/])/, homedir);
  return expanded && resolve(isName(base) ? base : ".", expanded);
}

export function resolveAgentDir(_config: unknown, agentId?: string): string {
  return join(resolveStateDir(), "agents", normalizeAgentId(agentId), "agent");
}

export function resolveAgentWorkspaceDir(config: unknown, agentId?: string): string {
  const agent = listAgentEntries(config).find((entry) => at(entry, "id") === agentId);
  const own = at(agent, "workspace");
  return isName(own) ? resolveUserPath(own) : plugin().workspaceDir;
}
