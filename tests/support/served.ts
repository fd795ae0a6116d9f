import { readFileSync } from "node:fs";
import { startGateway } from "./gateway";
import { ModelServer } from "./model";
import { Sandbox } from "./sandbox";

export const HOOK_TOKEN = "hook-token-of-the-test";

export function addSettings(sandbox: Sandbox, more: object): void {
  const settings = JSON.parse(readFileSync(sandbox.settingsFile, "utf8"));
  sandbox.writeSettings(JSON.stringify({ ...settings, ...more }, null, 2));
}

/** A gateway with a model, and with every HTTP endpoint turned on. */
export async function startWithEndpoints(contextWindow?: number) {
  const sandbox = new Sandbox();
  const model = await ModelServer.start(contextWindow);
  sandbox.useModel(model, { contextWindow });
  addSettings(sandbox, {
    gateway: { http: { endpoints: { chatCompletions: { enabled: true } } } },
    hooks: { enabled: true, token: HOOK_TOKEN },
  });
  return { sandbox, model, ...(await startGateway(sandbox)) };
}
