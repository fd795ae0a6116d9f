import { rmSync } from "node:fs";
import { afterAll, test } from "vitest";
import type { Client } from "../support/client";
import { startGateway } from "../support/gateway";
import { ModelServer } from "../support/model";
import { TestPlugin } from "../support/plugins";
import { Sandbox } from "../support/sandbox";
import { median } from "./median";

// This prints figures and fails only when it cannot take them.

const SOURCE = process.env.CREEL_SPEED_DIR as string;
const TURNS = 31;
const lines: string[] = [];
afterAll(() => console.log(`\n${lines.join("\n")}\n`));

const report = (name: string, ms: number, detail = "") =>
  lines.push(`${name.padEnd(52)}${ms.toFixed(1).padStart(10)} ms   ${detail}`.trimEnd());

/** The median of `runs`. `before` is not timed. */
async function timed(runs: number, work: () => Promise<unknown>, before?: () => unknown): Promise<number> {
  const times: number[] = [];
  while (times.length < runs) {
    await before?.();
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return median(times);
}

async function time(name: string, ...args: Parameters<typeof timed>) {
  report(name, await timed(...args));
}

/** Each is sent the moment that the last is answered, or else once all that follows a turn is over. */
async function turns(client: Client, key: string) {
  const turn = async () => client.end(await client.send(key, "Go on."));
  const takeBack = async () => {
    await client.idle(key);
    const [first] = (await client.call("chat.history", { sessionKey: key, limit: 2 * TURNS })).messages;
    await client.call("sessions.rewind", { sessionKey: key, entryId: first.__openclaw.id });
  };
  // Every series starts from the same context.
  const atOnce = await timed(TURNS, turn).finally(takeBack);
  return { atOnce, atRest: await timed(TURNS, turn, () => client.idle(key)).finally(takeBack) };
}

const passThrough = (members: string, info = "") => `api.registerContextEngine("through", () => ({
  info: { id: "through", name: "Through", ${info} },
  ingest: () => ({ ingested: true }),
  assemble: ({ messages }) => ({ messages, estimatedTokens: 0 }),
  compact: sdk.delegateCompactionToRuntime,
  ${members}
}))`;

test("operations", { timeout: 1_800_000 }, async () => {
  const sandbox = new Sandbox();
  const model = await ModelServer.start(400_000);
  sandbox.useModel(model, { contextWindow: 200_000, compaction: { memoryFlush: { enabled: false } } });
  const out = sandbox.path("out");
  const clear = () => rmSync(out, { recursive: true, force: true });
  const command = (runs: number, ...args: string[]) =>
    time(
      `creel ${args.join(" ")}`
        .replace(SOURCE, "FOLDER")
        .replace(out, "DIR")
        .replace(/agent:\S+/, "LARGEST"),
      runs,
      () => sandbox.json(...args),
      clear,
    );

  await command(1, "import", "--from", SOURCE);
  const [{ key }] = (await sandbox.call("sessions.list", { sortBy: "size", limit: 1 })).sessions;
  await command(3, "import", "--from", SOURCE);
  await command(1, "export", "--to", out);
  await command(1, "backup", "create", "--to", out);
  await command(1, "doctor");
  await command(5, "status");
  await command(5, "storage");
  await command(5, "sessions", "cleanup", "--dry-run");
  await command(5, "sessions", "search", "file");
  await command(5, "sessions", "context", key);
  await command(1, "sessions", "history", key);
  await command(5, "sessions", "send", key, "Go on.");

  const { client, port, token } = await startGateway(sandbox);
  const chat = { sessionKey: key };
  const call = (runs: number, ...[method, params]: Parameters<Client["call"]>) =>
    time(method, runs, () => client.call(method, params));
  await call(1, "migration.check", { mode: "validate" });
  await call(21, "status", {});
  await call(5, "storage.usage", {});
  await call(5, "sessions.usage", {});
  await call(5, "sessions.cleanup", { dryRun: true });
  await call(21, "context.preview", { ...chat, message: "Where were we?" });
  await call(21, "context.timeline", chat);
  await call(21, "compaction.list", chat);
  await call(21, "sessions.branches.list", chat);
  const list = () => client.call("sessions.list", { limit: 100 });
  await time("sessions.list, 100 rows, after a write", 21, list, () =>
    client.call("sessions.patch", { key, unread: false }),
  );
  await time("sessions.list, 100 rows, again", 21, list);
  const post = { method: "POST", headers: { authorization: `Bearer ${token}` } };
  const body = JSON.stringify({ model: "openclaw", messages: [{ role: "user", content: "Hello." }] });
  const http = async (path: string, init: RequestInit) => {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, init);
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    await response.text();
  };
  await time("GET /sessions/LARGEST/history", 21, () =>
    http(`/sessions/${key}/history?limit=100`, { headers: post.headers }),
  );
  await client.call("settings.set", { key: "gateway.http.endpoints.chatCompletions.enabled", value: true });
  await time("POST /v1/chat/completions", 21, () => http("/v1/chat/completions", { ...post, body }));

  const plugin = new TestPlugin(sandbox, "through", passThrough(""));
  const alone = await turns(client, key);
  report(
    "turn in the largest chat",
    alone.atRest,
    `${Math.round(model.lastTurn.promptTokens / 250)} KB sent`,
  );
  await client.call("plugins.install", { spec: plugin.dir, link: true });
  await client.call("plugins.select", { slot: "contextEngine", id: "through" });
  const engines = {
    ingest: passThrough(""),
    afterTurn: passThrough("bootstrap() {}, afterTurn() {}, maintain() {}"),
    commitTurn: passThrough(
      `bootstrap() {}, commitTurn: () => ({ status: "committed" })`,
      "transcriptSemantics: {}",
    ),
  };
  for (const [name, register] of Object.entries(engines)) {
    plugin.rewrite(register);
    await client.call("plugins.retry", { id: "through" });
    const { atOnce, atRest } = await turns(client, key);
    const hurried = `goal 15 ms; ${(atOnce - alone.atOnce).toFixed(1)} ms with no pause between turns`;
    report(`  added by a pass-through engine with ${name}`, atRest - alone.atRest, hurried);
    const { engine } = await client.call("plugins.list", {});
    if (engine.active !== "through") throw new Error(engine.reason);
    await client.idle(key);
  }
  await client.call("plugins.uninstall", { id: "through" });

  const entryId = (await client.call("chat.history", { ...chat, limit: 2 })).messages[0].__openclaw.id;
  await call(1, "sessions.fork", { ...chat, entryId });
  await call(1, "sessions.compact", { key });
  await call(1, "compaction.undo", chat);
  await call(1, "sessions.rewind", { ...chat, entryId });
  await call(1, "sessions.reset", { key });
  const [, second] = (await client.call("sessions.list", { sortBy: "size", limit: 2 })).sessions;
  await call(1, "sessions.delete", { key: second.key });
  await call(1, "sessions.restore", { key: second.key });
  await call(1, "sessions.destroy", { targets: [{ key: second.key }] });
  await call(1, "store.rebuild", {});
});
