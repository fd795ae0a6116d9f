import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Child, type Env } from "./child";
import type { ModelServer } from "./model";
import type { Methods } from "./protocol";

export function binary(name: "creel" | "creel-desktop" | "examples/empty-app"): string {
  const path = resolve(process.env.CREEL_BIN_DIR ?? join(import.meta.dirname, "../../target/debug"), name);
  if (!existsSync(path)) throw new Error(`${path} is missing. Run: cargo build --workspace`);
  return path;
}

/** For tests on the real clock, which would otherwise lose their chat when they run at four in the morning. */
export const NO_RESETS = { session: { reset: { mode: "none" } } };

export type ModelSettings = { contextWindow?: number; apiKey?: string; compaction?: object };

/** A scratch home, and an environment that lets nothing of the real one through. */
export class Sandbox {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "creel-")));
  readonly stateDir = this.path(".creel");
  readonly settingsFile = join(this.stateDir, "creel.json");
  readonly env: Env = {
    HOME: this.home,
    PATH: process.env.PATH ?? "",
    LANG: "C.UTF-8",
    TZ: "UTC",
    // Left unset, D-Bus would look for the user's own bus, and with it their keychain.
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.path("bus")}`,
  };

  constructor() {
    onTestFinished(() => rmSync(this.home, { recursive: true, force: true, maxRetries: 5 }));
  }

  path(...parts: string[]): string {
    return join(this.home, ...parts);
  }

  inWorkspace(name: string): string {
    return join(this.stateDir, "workspace", name);
  }

  writeSettings(text: string): void {
    mkdirSync(this.stateDir, { recursive: true, mode: 0o700 });
    writeFileSync(this.settingsFile, text);
  }

  useModel(model: ModelServer, { contextWindow = 32_000, apiKey, compaction }: ModelSettings = {}): void {
    const models = [{ id: model.id, contextWindow }];
    const settings = {
      models: { providers: { local: { baseUrl: model.url, api: "openai-completions", apiKey, models } } },
      agents: { defaults: { model: { primary: `local/${model.id}` }, compaction } },
      ...NO_RESETS,
    };
    this.writeSettings(JSON.stringify(settings, null, 2));
  }

  start(...args: string[]): Child {
    return new Child(binary("creel"), args, this.env);
  }

  run(...args: string[]): Promise<Child> {
    return this.start(...args).finished();
  }

  /** Runs a command that must succeed, and returns what a person would read. */
  async text(...args: string[]): Promise<string> {
    const { status, stdout, stderr } = await this.run(...args);
    expect(status, `creel ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  }

  async json<T>(...args: string[]): Promise<T> {
    return JSON.parse(await this.text(...args, "--json"));
  }

  call<M extends keyof Methods>(method: M, params: Methods[M]["params"]): Promise<Methods[M]["result"]> {
    return this.json("gateway", "call", method, "--params", JSON.stringify(params));
  }

  /** Runs a command that must fail in the documented way, and returns the message. */
  async failure(...args: string[]): Promise<string> {
    const { status, stdout, stderr } = await this.run(...args, "--json");
    expect(status, `creel ${args.join(" ")}\n${stdout}${stderr}`).toBe(1);
    const printed = JSON.parse(stdout);
    expect(printed).toMatchObject({
      ok: false,
      error: { type: expect.any(String), message: expect.any(String) },
    });
    return printed.error.message;
  }
}
