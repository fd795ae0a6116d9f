import { expect } from "vitest";
import type { Client } from "./client";
import { startGateway } from "./gateway";
import { textOf } from "./messages";
import { type Chat, MAIN, OpenClawState } from "./openclaw";
import type { History, HistoryMessage } from "./protocol";
import { type Api, Provider } from "./providers/server";
import { put } from "./records";
import { NO_RESETS, Sandbox } from "./sandbox";

export type Setup = {
  api?: Api;
  window?: number;
  /** Replaces the window in the settings. `null` leaves it to the server. */
  statedWindow?: number | null;
  /** Added to `agents.defaults`. */
  defaults?: object;
  /** `agents.list`. */
  agents?: object[];
  compaction?: object;
  /** Further providers, by name. */
  others?: Record<string, Provider>;
  fallbacks?: string[];
  /** Added to the top of the settings. */
  settings?: object;
  files?: Record<string, string>;
  /** Writes the main chat's past, which is then imported. */
  past?: (chat: Chat) => unknown;
};

/** Makes `provider` the model `first/strict-model`. Each provider's key is `key-of-<name>`. */
export function useProvider(sandbox: Sandbox, provider: Provider, setup: Setup): void {
  const providers = Object.entries({ first: provider, ...setup.others }).map(([name, server]) => {
    const stated =
      server === provider && setup.statedWindow !== undefined ? setup.statedWindow : server.window;
    const models = [{ id: server.id, contextWindow: stated ?? undefined }];
    return [name, { baseUrl: server.url, api: server.api, apiKey: `key-of-${name}`, models }];
  });
  const model = {
    primary: `first/${provider.id}`,
    fallbacks: setup.fallbacks?.map((name) => `${name}/${provider.id}`),
  };
  sandbox.writeSettings(
    JSON.stringify({
      models: { providers: Object.fromEntries(providers) },
      agents: { defaults: { model, compaction: setup.compaction, ...setup.defaults }, list: setup.agents },
      ...setup.settings,
    }),
  );
  for (const [name, content] of Object.entries(setup.files ?? {})) put(sandbox.inWorkspace(name), content);
}

export async function startTurns(setup: Setup = {}) {
  const sandbox = new Sandbox();
  const provider = await Provider.start(setup.api, setup.window);
  useProvider(sandbox, provider, { ...setup, settings: { ...NO_RESETS, ...setup.settings } });
  const inWorkspace = (name: string) => sandbox.inWorkspace(name);
  const gateway = await startGateway(sandbox);
  if (setup.past) {
    const source = new OpenClawState(sandbox.path("openclaw"));
    setup.past(source.chat(MAIN));
    await gateway.client.call("import.run", { from: source.dir });
  }
  const say = async (message: string, key = MAIN) =>
    textOf((await gateway.client.turn(key, message)).message);
  return { sandbox, provider, inWorkspace, say, ...gateway };
}

/** A turn that must fail. Returns what the user is told. */
export async function failure(client: Client, message: string): Promise<string> {
  const end = await client.end(await client.send(MAIN, message));
  expect(end.state).toBe("error");
  await client.idle(MAIN);
  return end.errorMessage ?? "";
}

/** Every page of a chat, oldest first. */
export async function stored(client: Client, sessionKey = MAIN): Promise<HistoryMessage[]> {
  const messages: HistoryMessage[] = [];
  for (let offset: number | null = 0; offset !== null; ) {
    const page: History = await client.call("chat.history", { sessionKey, limit: 1000, offset });
    messages.unshift(...page.messages);
    offset = page.hasMore ? page.nextOffset : null;
  }
  return messages;
}

export async function shown(client: Client): Promise<string> {
  return (await stored(client)).map(textOf).join("\n");
}

export async function checkpoints(client: Client) {
  return (await stored(client))
    .map((message) => message.__openclaw)
    .filter((meta) => meta.kind === "compaction");
}
