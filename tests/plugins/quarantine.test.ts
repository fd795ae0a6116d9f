import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { textOf } from "../support/messages";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import { COMMITS, engine, isAlive, startWithPlugin } from "../support/plugins";
import { stored } from "../support/turns";

const FAULTS = {
  throws: ['throw new Error("Broken on purpose")', /Broken on purpose/],
  exits: ["process.exit(7)", /exit status: 7/],
  hangs: ["return new Promise(() => {})", /no answer/],
  "returns nonsense": ['return "nonsense"', /answer is not|no engine/],
} as const;
const METHODS =
  "factory bootstrap maintain assemble ingest ingestBatch afterTurn commitTurn compact prepareSubagentSpawn onSubagentEnded";
const quick = { plugins: { timeoutSeconds: 1 } };

function broken(method: string, body: string): string {
  if (method === "factory") return `api.registerContextEngine("traced", () => { ${body} })`;
  return engine(`${method}() { ${body} }`, method === "commitTurn" ? COMMITS : {});
}

test.each(METHODS.split(" "))(
  "whatever goes wrong in %s, the engine is quarantined and the chat goes on",
  async (method) => {
    const { plugin, say, client, provider } = await startWithPlugin(engine(), quick);
    provider.respond = ({ items, tools }) =>
      /Subagent/.test(method) && items.at(-1)?.text.endsWith("Go.") && tools.includes("sessions_spawn")
        ? { calls: [["sessions_spawn", { task: "Count." }]] }
        : undefined;
    // These two return nothing, so whatever they return is ignored.
    const faults = Object.values(FAULTS).slice(0, ["afterTurn", "onSubagentEnded"].includes(method) ? 3 : 4);
    for (const [body, cause] of faults) {
      plugin.rewrite(broken(method, body));
      expect((await client.call("plugins.retry", { id: "traced" })).engine.active).toBe("traced");
      expect(await say("Go.")).toBe("Reply.");
      if (method === "compact") expect(await say("/compact")).toContain("Compacted from");
      await expect
        .poll(async () => (await client.call("plugins.list", {})).engine, { message: body })
        .toMatchObject({
          selected: "traced",
          active: "legacy",
          quarantine: { operation: method, error: expect.stringMatching(cause) },
        });
      await client.idle(MAIN);
      expect(await say("Still there?")).toBe("Reply.");
    }
    expect((await stored(client)).map(textOf).filter((text) => text === "Go.")).toHaveLength(faults.length);
    expect((await client.call("doctor.check", {})).findings).toContainEqual(
      expect.objectContaining({ id: "store", level: "ok" }),
    );
  },
);

test("a quarantine is announced, logged and explained until a retry ends it", async () => {
  const { plugin, say, client, child, provider, sandbox } = await startWithPlugin(engine(), quick);
  plugin.rewrite(broken("assemble", "for (;;);"));
  await client.call("plugins.retry", { id: "traced" });
  const announced = client.events("plugins.changed").length;
  expect(await say("Hello.")).toBe("Reply.");
  expect(isAlive(plugin.calls("assemble")[0].pid)).toBe(false);
  expect(client.events("plugins.changed").length).toBeGreaterThan(announced);
  expect(child.stderr).toMatch(/quarantined.*assemble/);
  expect((await client.call("overview", {})).attention).toMatchObject([
    { id: "engine", title: "The engine traced is quarantined, and chats run on legacy." },
  ]);
  for (const told of [await say("/status"), await sandbox.text("plugins"), await sandbox.text("doctor")]) {
    expect(told).toMatch(
      /traced is quarantined, and chats run on legacy.*assemble failed: it gave no answer/,
    );
  }

  plugin.rewrite(engine(`assemble: ({ messages }) => ({ messages, systemPromptAddition: "Mended." })`));
  expect(await sandbox.text("plugins", "retry")).toContain(
    "The engine traced, of the plugin traced, is selected.",
  );
  await say("Again.");
  expect(provider.lastTurn.system).toContain("Mended.");
});

test.each([
  ["never registers", "// registerContextEngine", "resolve", /no enabled plugin registers/],
  ["throws as it loads", 'throw new Error("No registerContextEngine")', "load", /No registerContextEngine/],
  [
    "lacks a method",
    'api.registerContextEngine("traced", () => ({ info: { id: "traced" }, ingest() {} }))',
    "factory",
    /no assemble/,
  ],
  [
    "gives messages with no role",
    engine("assemble: () => ({ messages: [{ text: 1 }] })"),
    "assemble",
    /answer is not/,
  ],
  [
    "crashes between turns",
    `${engine()}; setTimeout(() => { throw new Error("Late") })`,
    /background|factory|assemble/,
    /Late/,
  ],
])("an engine that %s is shown as quarantined", async (_, register, operation, error) => {
  const { say, client } = await startWithPlugin(register);
  expect(await say("Hello.")).toBe("Reply.");
  await expect
    .poll(async () => (await client.call("plugins.list", {})).engine)
    .toMatchObject({
      active: "legacy",
      quarantine: { operation: expect.stringMatching(operation), error: expect.stringMatching(error) },
    });
});

test("neither Stop nor a slow model counts against an engine", async () => {
  const assemble = `async assemble({ messages, prompt, runtimeContext }) {
    if (prompt === "Ask.") await runtimeContext.llm.complete({ systemPrompt: "You are to summarise.", messages: [{ role: "user", content: "All." }] });
    return prompt === "Hang." ? new Promise(() => {}) : { messages };
  }`;
  const { plugin, client, provider } = await startWithPlugin(engine(assemble), {
    plugins: { timeoutSeconds: 2 },
  });
  const gate = new Gate();
  provider.will("summary", { text: ["Slow", gate] });
  const asking = await client.send(MAIN, "Ask.");
  await sleep(3000);
  gate.open();
  await client.end(asking);
  const hanging = await client.send(MAIN, "Hang.");
  await expect.poll(() => plugin.calls("assemble")).toHaveLength(2);
  await client.call("chat.abort", { sessionKey: MAIN });
  expect((await client.end(hanging)).state).toBe("aborted");
  expect((await client.call("plugins.list", {})).engine.active).toBe("traced");
});

test("a call that waits behind the engine's background summary is not taken for a hang", async () => {
  const members = `
    afterTurn({ runtimeContext }) {
      globalThis.busy ??= runtimeContext.llm.complete({ systemPrompt: "You are to summarise.", messages: [{ role: "user", content: "All." }] });
    },
    assemble: async ({ messages }) => ({ messages, systemPromptAddition: (await globalThis.busy)?.text })`;
  const { say, provider } = await startWithPlugin(engine(members), { plugins: { timeoutSeconds: 2 } });
  const gate = new Gate();
  provider.will("summary", { text: ["Slow", gate] });
  await say("First.");
  await Promise.all([say("Second."), sleep(3000).then(gate.open)]);
  expect(provider.lastTurn.system).toMatch(/^Slow/);
});
