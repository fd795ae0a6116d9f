import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startGateway } from "./gateway";
import { textOf } from "./messages";
import { type Chat, MAIN, OpenClawState } from "./openclaw";
import { Provider } from "./providers/server";
import { put } from "./records";
import { NO_RESETS, Sandbox } from "./sandbox";
import { type Setup, useProvider } from "./turns";

// biome-ignore lint/suspicious/noExplicitAny: what a plugin was given is open JSON
export type Traced = { name: string; pid: number; [field: string]: any };

/**
 * A plugin in a folder of the sandbox. `register` is the body of its register function, which has `api`,
 * `sdk`, `fs` and `trace(name, fields)`.
 */
export class TestPlugin {
  readonly dir: string;
  readonly #trace: string;

  constructor(
    sandbox: Sandbox,
    readonly id: string,
    register: string,
    manifest: object = {},
  ) {
    this.dir = sandbox.path("plugins", id);
    this.#trace = sandbox.path(`${id}.trace`);
    const configSchema = { type: "object" };
    put(join(this.dir, "openclaw.plugin.json"), JSON.stringify({ id, configSchema, ...manifest }));
    const openclaw = { extensions: ["./index.js"] };
    put(
      join(this.dir, "package.json"),
      JSON.stringify({ name: id, version: "1.0.0", type: "module", openclaw }),
    );
    this.rewrite(register);
  }

  rewrite(register: string): void {
    const source = `
      import fs from "node:fs";
      import { buildMemorySystemPromptAddition, delegateCompactionToRuntime } from "openclaw/plugin-sdk/core";
      import { readVisibleSessionTranscriptMessageEntries as read } from "openclaw/plugin-sdk/session-transcript-runtime";
      const sdk = { buildMemorySystemPromptAddition, delegateCompactionToRuntime, read };
      const sets = (_, value) => (value instanceof Set ? [...value] : value);
      const trace = (name, fields) =>
        fs.appendFileSync(${JSON.stringify(this.#trace)}, JSON.stringify({ ...fields, name, pid: process.pid }, sets) + "\\n");
      export default function register(api) {
        trace("register");
        ${register}
      }`;
    put(join(this.dir, "index.js"), source);
  }

  calls(name?: string): Traced[] {
    const lines = existsSync(this.#trace) ? readFileSync(this.#trace, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((call) => !name || call.name === name);
  }

  get names(): string[] {
    return this.calls().map((call) => call.name);
  }
}

/** Registers the engine `traced`: a pass-through with `members` added, each of whose calls is traced. */
export function engine(members = "", info: object = {}): string {
  return `
    const engine = {
      info: { id: "traced", name: "Traced", ...${JSON.stringify(info)} },
      ingest: () => ({ ingested: true }),
      assemble: ({ messages }) => ({ messages, estimatedTokens: 0 }),
      compact: (params) => sdk.delegateCompactionToRuntime(params),
      ${members}
    };
    for (const [name, method] of Object.entries(engine).filter(([name]) => name !== "info")) {
      engine[name] = async (params) => (trace(name, params), method(params));
    }
    api.registerContextEngine("traced", (context) => (trace("factory", context), engine));`;
}

/** What an engine declares to be given each turn alone, through `commitTurn`. */
export const COMMITS = {
  transcriptSemantics: {
    currentTurnFence: "before-current-turn-entry-v1",
    turnAdvancementIdempotency: "atomic-idempotent-v1",
  },
};

export type PluginSetup = Setup & { manifest?: object; plugins?: object; past?: (chat: Chat) => unknown };

/** A gateway with the plugin `traced` linked, and its engine selected if it registers one. */
export async function startWithPlugin(register: string, setup: PluginSetup = {}) {
  const sandbox = new Sandbox();
  const provider = await Provider.start(setup.api, setup.window);
  const plugin = new TestPlugin(sandbox, "traced", register, setup.manifest);
  const slots = register.includes("registerContextEngine") ? { contextEngine: "traced" } : {};
  const plugins = { load: { paths: [plugin.dir] }, slots, ...setup.plugins };
  useProvider(sandbox, provider, { ...setup, settings: { ...NO_RESETS, plugins, ...setup.settings } });
  if (setup.past) {
    const source = new OpenClawState(sandbox.path("openclaw"));
    setup.past(source.chat(MAIN));
    await sandbox.text("import", "--from", source.dir);
  }
  const gateway = await startGateway(sandbox);
  const say = async (message: string, key = MAIN) =>
    textOf((await gateway.client.turn(key, message)).message);
  const restart = async () => {
    await gateway.child.stop();
    return Object.assign(gateway, await startGateway(sandbox));
  };
  return { sandbox, provider, plugin, say, restart, ...gateway };
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
