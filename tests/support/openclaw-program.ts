import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { Child, type Env } from "./child";
import { Client } from "./client";
import { textOf } from "./messages";
import type { ModelServer } from "./model";
import { freePort, isListening } from "./ports";
import { put } from "./records";
import { Sandbox } from "./sandbox";
import { Terminal } from "./terminal";
import { until } from "./wait";

const START_PATIENCE_MS = 300_000;

export function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run: scripts/test-outside`);
  return value;
}

export function refuseNetwork(): void {
  const addresses = Object.values(networkInterfaces()).flatMap((found) => found ?? []);
  if (addresses.some((address) => !address.internal)) {
    throw new Error("This test is run only where there is no network. Run: scripts/test-outside");
  }
}

/** A real release of OpenClaw, in a scratch home of its own. */
export class OpenClaw {
  readonly stateDir: string;
  readonly #node = setting("CREEL_OPENCLAW_NODE");
  readonly #script: string;
  readonly #env: Env;

  constructor(version: "2026.6.11" | "2026.7.2-beta.2" | "2026.9.6", model: ModelServer) {
    refuseNetwork();
    const home = new Sandbox();
    mkdirSync(home.path("tmp"));
    this.stateDir = home.path(".openclaw");
    this.#script = join(setting("CREEL_OPENCLAW_DIR"), version, "node_modules/openclaw/openclaw.mjs");
    this.#env = {
      ...home.env,
      PATH: `${dirname(this.#node)}:${home.env.PATH}`,
      TMPDIR: home.path("tmp"),
      OPENCLAW_STATE_DIR: this.stateDir,
      OPENCLAW_DISABLE_BONJOUR: "1",
      OPENCLAW_NO_AUTO_UPDATE: "1",
      OPENCLAW_SKIP_CHANNELS: "1",
    };
    const models = [{ id: model.id, name: model.id, contextWindow: 200_000, maxTokens: 8192 }];
    const local = { baseUrl: model.url, apiKey: "unused", api: "openai-completions", models };
    const settings = {
      gateway: { mode: "local", bind: "loopback" },
      session: { reset: { mode: "idle", idleMinutes: 525_600 } },
      agents: { defaults: { model: { primary: `local/${model.id}` }, heartbeat: { every: "0m" } } },
      models: { providers: { local } },
    };
    put(join(this.stateDir, "openclaw.json"), JSON.stringify(settings));
  }

  #start(...args: string[]): Child {
    return new Child(this.#node, [this.#script, ...args], this.#env);
  }

  /** From now on its commands are clients of this gateway. */
  useGateway({ port, token }: { port: number; token: string }): void {
    const gateway = { mode: "remote", remote: { url: `ws://127.0.0.1:${port}`, token } };
    put(join(this.stateDir, "openclaw.json"), JSON.stringify({ gateway }));
  }

  inTerminal(...args: string[]): Promise<Terminal> {
    return Terminal.run(this.#node, [this.#script, ...args], this.#env);
  }

  async json<T>(...args: string[]): Promise<T> {
    const { status, stdout, stderr } = await this.#start(...args, "--json").finished();
    expect(status, `openclaw ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
    return JSON.parse(stdout);
  }

  /** It listens some time before it lets anyone in. */
  async gateway(): Promise<OpenClawChats> {
    const [port, token] = [await freePort(), randomUUID()];
    const child = this.#start("gateway", "run", "--port", String(port), "--token", token);
    const signIn = async () => {
      if (child.status !== undefined) throw new Error(`OpenClaw ended: ${child.stdout}${child.stderr}`);
      if (!(await isListening(port))) return undefined;
      try {
        const client = await Client.open(port);
        const isIn = (await client.connect({ auth: { token } })).ok;
        return isIn && (await client.request("sessions.list", { limit: 1 })).ok && client;
      } catch {
        return undefined;
      }
    };
    const client = await until("OpenClaw to start", signIn, START_PATIENCE_MS);
    return new OpenClawChats(client, `ws://127.0.0.1:${port}`, token);
  }
}

export class OpenClawChats {
  constructor(
    readonly client: Client,
    readonly url: string,
    readonly token: string,
  ) {}

  /** What was said, without the rows that mark a compaction or a reset. */
  async texts(sessionKey: string): Promise<string[]> {
    const { messages } = await this.client.history(sessionKey);
    return messages.filter((message) => message.role !== "system").map(textOf);
  }

  async turn(sessionKey: string, message: string): Promise<void> {
    const runId = await this.client.send(sessionKey, message);
    const ends = ["final", "error", "aborted"];
    const end = () => this.client.events("chat").find((at) => at.runId === runId && ends.includes(at.state));
    expect(await until("OpenClaw's reply", end, START_PATIENCE_MS)).toMatchObject({ state: "final" });
  }
}
