/** OpenClaw's `sessions.json`, as far as plugins read it: the sessions that the engine has been called for. */

import { join } from "node:path";
import { resolveAgentDir } from "./sdk/paths";
import { type Fields, isName } from "./values";

const seen = new Map<string, { sessionId: string; sessionFile: string }>();

export function noteSession({ sessionKey, sessionId, sessionFile }: Fields): void {
  if (isName(sessionKey) && isName(sessionId) && isName(sessionFile))
    seen.set(sessionKey, { sessionId, sessionFile });
}

export const sessionStore = {
  /** No such file exists; the path only names the store. */
  resolveStorePath: (_configured?: string, options?: { agentId?: string }) =>
    join(resolveAgentDir({}, options?.agentId), "sessions.json"),
  loadSessionStore: () => structuredClone(Object.fromEntries(seen)),
  getSessionEntry: ({ sessionKey }: { sessionKey: string }) => structuredClone(seen.get(sessionKey)),
  resolveSessionFilePath: (sessionId: string) =>
    [...seen.values()].find((session) => session.sessionId === sessionId)?.sessionFile ?? "",
};
