/** `api.runtime`: the gateway's services. */

import type { Llm, OpenClawPluginApi } from "./contract";
import { log } from "./log";
import { plugin } from "./plugin";
import { ask } from "./rpc";
import { resolveAgentDir, resolveAgentWorkspaceDir, resolveStateDir } from "./sdk/paths";
import { sessionStore } from "./sessions";
import { standIn } from "./unsupported";
import type { Fields } from "./values";

/** Parts that OpenClaw always has, so that plugins use them without looking first. */
const LACKING = [
  "channel",
  "events",
  "imageGeneration",
  "media",
  "mediaUnderstanding",
  "modelAuth",
  "nodes",
  "system",
  "tasks",
  "tools",
  "tts",
  "webSearch",
];

export function llmFor(agentId?: string): Llm {
  return {
    complete: async ({ signal, ...request }) =>
      ask("llm.complete", { ...request, agentId: request.agentId ?? agentId }, signal),
  };
}

export function createRuntime(): OpenClawPluginApi["runtime"] {
  const { config, version } = plugin();
  return {
    ...Object.fromEntries(LACKING.map((name) => [name, standIn(`api.runtime.${name}`)])),
    version,
    config: { current: () => config, loadConfig: () => config },
    llm: llmFor(),
    logging: { shouldLogVerbose: () => false, getChildLogger: () => log },
    state: { resolveStateDir },
    agent: { resolveAgentDir, resolveAgentWorkspaceDir, session: sessionStore },
    subagent: {
      run: (params: Fields) => ask("subagent.run", params),
      waitForRun: (params: Fields) => ask("subagent.wait", params),
      getSessionMessages: (params: Fields) => ask("subagent.messages", params),
      deleteSession: (params: Fields) => ask("subagent.delete", params),
    },
  };
}
