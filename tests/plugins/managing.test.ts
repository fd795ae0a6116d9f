import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway";
import { MAIN } from "../support/openclaw";
import { engine, isAlive, startWithPlugin, TestPlugin } from "../support/plugins";
import type { PluginList } from "../support/protocol";
import { put } from "../support/records";
import { Sandbox } from "../support/sandbox";
import { startTurns } from "../support/turns";

const ENGINE = { kind: "context-engine" };
const ADDS = engine(`assemble: ({ messages }) => ({ messages, systemPromptAddition: "From the plugin." })`);
const written = (sandbox: Sandbox) => JSON.parse(readFileSync(sandbox.settingsFile, "utf8")).plugins;

test("a plugin is linked, used, disabled, enabled and uninstalled while the gateway runs, and Node runs only for it", async () => {
  const { sandbox, provider, say, child } = await startTurns();
  const plugin = new TestPlugin(sandbox, "boats", ADDS, ENGINE);
  const isUsed = async () =>
    (await say("Hello.")) === "Reply." && provider.lastTurn.system.includes("From the plugin.");
  const running = () => plugin.calls("register").filter(({ pid }) => isAlive(pid)).length;
  expect(await isUsed()).toBe(false);
  expect(existsSync(join(sandbox.stateDir, "plugins"))).toBe(false);

  const installed = await sandbox.run("plugins", "install", "-l", "./plugins/boats");
  expect(installed.stderr).toContain("runs with your rights");
  expect([await isUsed(), running(), written(sandbox).slots]).toEqual([true, 1, { contextEngine: "traced" }]);
  await sandbox.text("plugins", "disable", "boats");
  expect([await isUsed(), running()]).toEqual([false, 0]);
  await sandbox.text("plugins", "enable", "boats");
  expect([await isUsed(), running()]).toEqual([true, 1]);
  expect(provider.lastTurn.items).toHaveLength(7);

  const left = await sandbox.json<PluginList>("plugins", "uninstall", "boats");
  expect(left).toMatchObject({ plugins: [], engine: { selected: "legacy" } });
  expect([await isUsed(), running(), existsSync(plugin.dir)]).toEqual([false, 0, true]);
  expect(written(sandbox)).toEqual({ load: { paths: [] }, entries: {}, slots: {} });
  expect(child.status).toBeUndefined();
});

test("a packed plugin installs without its scripts, works with no gateway, and takes its slot with it", async () => {
  const { sandbox, provider, child } = await startTurns();
  await child.stop();
  const plugin = new TestPlugin(
    sandbox,
    "notes",
    `api.registerMemoryCapability({ promptBuilder: () => ["Remember."] })`,
    { kind: "memory" },
  );
  const scripts = Object.fromEntries(
    ["preinstall", "install", "postinstall"].map((name) => [name, `touch ${sandbox.path("ran")}`]),
  );
  put(
    join(plugin.dir, "package.json"),
    JSON.stringify({
      name: "notes",
      version: "2.0.0",
      type: "module",
      scripts,
      peerDependencies: { openclaw: "*" },
    }),
  );
  execFileSync("tar", ["czf", sandbox.path("notes.tgz"), "-C", sandbox.path("plugins"), "notes"]);

  for (const _ of ["new", "again"]) {
    const list = await sandbox.json<PluginList>("plugins", "install", "notes.tgz");
    expect(list).toMatchObject({
      memory: "notes",
      plugins: [{ id: "notes", version: "2.0.0", origin: "npm", status: "loaded" }],
    });
  }
  await sandbox.text("sessions", "send", MAIN, "Hello.");
  expect(provider.lastTurn.system).toContain("Remember.");
  expect(existsSync(sandbox.path("ran"))).toBe(false);
  expect(plugin.calls().filter(({ pid }) => isAlive(pid))).toEqual([]);

  await sandbox.text("plugins", "uninstall", "notes");
  expect([written(sandbox).slots, readdirSync(join(sandbox.stateDir, "plugins/npm"))]).toEqual([{}, []]);
});

test("what cannot be installed is refused with its cause, and changes nothing", async () => {
  const sandbox = new Sandbox();
  const plugin = new TestPlugin(sandbox, "boats", ADDS);
  cpSync(plugin.dir, sandbox.inWorkspace("boats"), { recursive: true });
  symlinkSync(sandbox.inWorkspace("boats"), sandbox.path("shortcut"));
  put(sandbox.path("broken/openclaw.plugin.json"), "{");
  const refusals = [
    [["-l", sandbox.inWorkspace("boats")], "where the agent can write"],
    [["-l", "shortcut"], "where the agent can write"],
    [["-l", "nowhere"], "no openclaw.plugin.json"],
    [["./broken"], "not a valid JSON object"],
    [["github:some/one"], "not the name of an npm package"],
  ] as const;
  for (const [args, cause] of refusals)
    expect(await sandbox.failure("plugins", "install", ...args)).toContain(cause);
  expect(await sandbox.failure("plugins", "enable", "boats")).toContain("There is no plugin");
  expect(await sandbox.failure("plugins", "select", "boats")).toContain("legacy, recall");
  expect([existsSync(sandbox.settingsFile), plugin.calls()]).toEqual([false, []]);
});

test("only what the settings let run is loaded, and nothing from a workspace", async () => {
  const sandbox = new Sandbox();
  const plugin = new TestPlugin(sandbox, "boats", "");
  cpSync(plugin.dir, join(sandbox.stateDir, "extensions/boats"), { recursive: true });
  const stateWith = async (plugins: object) => {
    sandbox.writeSettings(JSON.stringify({ plugins }));
    const [{ status, reason }] = (await sandbox.json<PluginList>("plugins", "list")).plugins;
    return `${status} ${reason}`;
  };
  const entries = { boats: {} };
  expect(await stateWith({})).toContain("not been enabled");
  expect(await stateWith({ entries, enabled: false })).toContain("plugins.enabled");
  expect(await stateWith({ entries, allow: ["boats"], deny: ["boats"] })).toContain("plugins.deny");
  expect(await stateWith({ entries, allow: ["other"] })).toContain("plugins.allow");
  cpSync(plugin.dir, sandbox.inWorkspace(".openclaw/extensions/boats"), { recursive: true });
  expect(await stateWith({ load: { paths: ["workspace/.openclaw/extensions"] } })).toMatch(
    /^failed.*agent can write/,
  );
  expect(plugin.calls()).toEqual([]);
  expect(await stateWith({ entries })).toMatch(/^loaded/);
});

test("without Node, the message says what to install and chats go on", async () => {
  const { sandbox, plugin, child } = await startWithPlugin(ADDS);
  await child.stop();
  sandbox.env.PATH = sandbox.path("empty");
  const { client } = await startGateway(sandbox);
  await client.turn(MAIN, "Hello.");
  const remedy = expect.stringContaining("Install Node.js");
  expect(await client.call("plugins.list", {})).toMatchObject({
    nodeProblem: remedy,
    engine: { active: "legacy", reason: remedy },
  });
  expect(await sandbox.failure("plugins", "install", plugin.dir)).toEqual(remedy);
});

test("a plugin's settings are checked against its schema and reach it, and its secrets are never shown", async () => {
  const properties = {
    depth: { type: "integer", default: 3 },
    apiKey: { type: "string" },
    pass: { type: "string" },
  };
  const manifest = {
    configSchema: { type: "object", additionalProperties: false, required: ["depth"], properties },
    uiHints: { pass: { sensitive: true } },
  };
  const entries = { traced: { config: { pass: "hunter2" }, env: { HARBOUR: "Bergen" } } };
  const register = `trace("given", { config: api.pluginConfig, env: process.env })`;
  const { sandbox, plugin, restart } = await startWithPlugin(register, { manifest, plugins: { entries } });
  Object.assign(sandbox.env, { BOAT_KEY: "from-the-environment", CREEL_GATEWAY_TOKEN: "the-gateway's" });
  const { client } = await restart();
  const [{ config }] = (await client.call("plugins.list", {})).plugins;
  expect(JSON.stringify(config)).not.toContain("hunter2");

  const refusal = async (more: object) =>
    (await client.refusal("plugins.configure", { id: "traced", config: more })).message;
  expect(await refusal({ depth: "deep" })).toContain("plugins.entries.traced.config.depth");
  expect(await refusal({ apiKey: "sk-typed" })).toContain("no keychain");
  await client.call("plugins.configure", {
    id: "traced",
    config: { ...(config as object), apiKey: `\${BOAT_KEY}` },
  });
  const given = plugin.calls("given").at(-1);
  expect(given).toMatchObject({
    config: { depth: 3, pass: "hunter2", apiKey: "from-the-environment" },
    env: { HARBOUR: "Bergen" },
  });
  expect(given?.env).not.toHaveProperty("CREEL_GATEWAY_TOKEN");
  expect(readFileSync(sandbox.settingsFile, "utf8")).not.toMatch(/sk-typed|from-the-environment/);
});

test("deleting a chat for good removes the copy that an engine was given", async () => {
  const { plugin, say, client } = await startWithPlugin(engine("afterTurn() {}"));
  await say("A secret.", "agent:main:private");
  const [{ sessionFile }] = plugin.calls("afterTurn");
  expect(readFileSync(sessionFile, "utf8")).toContain("A secret.");
  await client.call("sessions.destroy", { targets: [{ key: "agent:main:private" }] });
  expect(existsSync(sessionFile)).toBe(false);
});

test("variables are filled in anywhere in a plugin's settings, and its keys are kept from the agent's commands", async () => {
  const config = { file: `\${HOME}/boats.db`, header: `Bearer \${BOAT_KEY}` };
  const entries = { traced: { config, env: { OWN: `\${TIDE_KEY}` } } };
  const register = `trace("given", { config: api.pluginConfig, own: process.env.OWN })`;
  const { sandbox, plugin, provider, restart } = await startWithPlugin(register, { plugins: { entries } });
  Object.assign(sandbox.env, { BOAT_KEY: "first-secret", TIDE_KEY: "second-secret" });
  const { client } = await restart();
  provider.will("turn", { calls: [["exec", { command: "env" }]] });
  const runId = await client.send(MAIN, "Look.");
  const { id } = await client.event("exec.approval.requested");
  await client.call("exec.approval.resolve", { id, decision: "allow-once" });
  await client.end(runId);
  expect(plugin.calls("given").at(-1)).toMatchObject({
    config: { file: `${sandbox.env.HOME}/boats.db`, header: "Bearer first-secret" },
    own: "second-secret",
  });
  expect(provider.results[0]).toContain("HOME=");
  expect(provider.results[0]).not.toContain("-secret");
});

test("a plugin that is stuck as it loads can be switched off, and does not keep Creel from stopping", async () => {
  const { plugin, client, child } = await startWithPlugin("for (;;);", { plugins: { timeoutSeconds: 600 } });
  await expect.poll(() => plugin.names).toHaveLength(1);
  await client.call("plugins.setEnabled", { id: "traced", enabled: false });
  client.request("plugins.setEnabled", { id: "traced", enabled: true }).catch(() => {});
  await expect.poll(() => plugin.names).toHaveLength(2);
  await child.stop();
  await expect.poll(() => plugin.calls().filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test("a link is a full path, of the folder or of its manifest", async () => {
  const { sandbox, client } = await startTurns();
  const { dir } = new TestPlugin(sandbox, "boats", "");
  const refusal = await client.refusal("plugins.install", { spec: "plugins/boats", link: true });
  expect(refusal.message).toContain("full path");
  const spec = `"${join(dir, "openclaw.plugin.json")}"`;
  expect((await client.call("plugins.install", { spec, link: true })).plugins).toMatchObject([
    { status: "loaded" },
  ]);
});
