import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { textOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { COMMITS, engine, startWithPlugin } from "../support/plugins";
import { put } from "../support/records";
import { failure, stored } from "../support/turns";

const UPKEEP = `
  bootstrap: () => ({ bootstrapped: true }),
  maintain: () => ({ changed: false, bytesFreed: 0, rewrittenEntries: 0 }),
  dispose() {},`;
const texts = (messages: unknown[]) => messages.map(textOf);

test("an engine is made and bootstrapped once, hears of each turn after it, and is disposed at the end", async () => {
  const { plugin, say, child, sandbox, provider } = await startWithPlugin(
    engine(`${UPKEEP} afterTurn() {}`),
    {
      past: (chat) => chat.exchanges(1),
    },
  );
  await say("First.");
  await say("Second.");
  expect(provider.lastTurn.items.map(({ text }) => text)).toEqual([
    "Question 1.",
    "Answer 1.",
    "First.",
    "Reply.",
    "Second.",
  ]);
  const file = readFileSync(plugin.calls("afterTurn")[1].sessionFile, "utf8").trim().split("\n");
  expect(file.map((line) => JSON.parse(line).type)).toEqual(["session", ...Array(6).fill("message")]);
  await child.stop();

  const turn = ["assemble", "afterTurn", "maintain"];
  expect(plugin.names).toEqual(["register", "factory", "bootstrap", "maintain", ...turn, ...turn, "dispose"]);
  expect(plugin.calls("factory")[0]).toMatchObject({
    config: { agents: { defaults: { model: { primary: "first/strict-model" } } } },
    agentDir: expect.stringContaining(sandbox.stateDir),
    workspaceDir: expect.stringContaining("workspace"),
  });
  expect(JSON.stringify(plugin.calls())).not.toContain("key-of-first");
  const [assembled, after] = [plugin.calls("assemble")[1], plugin.calls("afterTurn")[1]];
  expect(texts(assembled.messages)).toEqual(["Question 1.", "Answer 1.", "First.", "Reply."]);
  expect(assembled).toMatchObject({
    sessionKey: MAIN,
    prompt: "Second.",
    availableTools: expect.arrayContaining(["read"]),
    runtimeSettings: {
      schemaVersion: 1,
      model: { provider: "first", family: null },
      limits: { promptTokenBudget: 32_000 },
    },
  });
  expect(assembled.tokenBudget).toBeLessThan(32_000);
  expect(texts(after.messages.slice(after.prePromptMessageCount))).toEqual(["Second.", "Reply."]);
});

test("what an engine assembles is what the model and the preview get, and the turn's own messages follow it", async () => {
  const assemble = `assemble: ({ messages }) => ({
    messages: [{ role: "compactionSummary", summary: "Boats." }, { role: "assistant", content: "Noted." }],
    estimatedTokens: 5,
    systemPromptAddition: "Mind the tide.",
  })`;
  const { plugin, say, provider, client } = await startWithPlugin(engine(assemble), {
    past: (chat) => chat.exchanges(3),
  });
  provider.will("turn", { calls: [["memory_search", { query: "boats" }]] });
  await say("Look.");
  expect(provider.lastTurn.system).toMatch(/^Mind the tide\.\n\n\S/);
  expect(provider.lastTurn.items.map(({ kind }) => kind)).toEqual([
    "user",
    "assistant",
    "user",
    "call",
    "result",
  ]);
  expect(provider.lastTurn.text).toMatch(/Boats\..*Noted\..*Look\./s);
  expect(plugin.calls("assemble")).toHaveLength(1);

  const preview = await client.call("context.preview", { sessionKey: MAIN, message: "Next." });
  expect(preview).toMatchObject({ engine: "traced", systemPrompt: provider.lastTurn.system });
  expect(texts(preview.messages).slice(1)).toEqual(["Noted.", "Next."]);
  expect(await stored(client)).toHaveLength(10);
});

test.each([
  ["ingest", "", {}],
  ["ingestBatch", "ingestBatch: () => ({ ingestedCount: 2 })", {}],
  ["afterTurn", "afterTurn() {}", {}],
  ["commitTurn", `commitTurn: () => ({ status: "committed" })`, COMMITS],
])(
  "%s gets each message once through a restart and a retry, however often its text repeats",
  async (method, members, info) => {
    const { plugin, say, restart, provider, client } = await startWithPlugin(engine(members, info), {
      window: 400_000,
      past: (chat) =>
        Array.from({ length: 1000 }, (_, n) =>
          chat.event({ type: "message", message: { role: n % 2 ? "assistant" : "user", content: "Same." } }),
        ),
    });
    await say("Same.");
    provider.will("turn", { status: 401, message: "No." });
    await failure(client, "Same.");
    await client.end((await client.call("chat.retry", { sessionKey: MAIN })).runId);
    await client.idle(MAIN);
    await (await restart()).client.turn(MAIN, "Same.");

    const told = plugin
      .calls(method)
      .flatMap((call) => call.message ?? call.messages.slice(call.prePromptMessageCount));
    expect(texts(told)).toEqual(["Same.", "Reply.", "Same.", "Reply.", "Same.", "Reply."]);
    expect(plugin.calls("ingest")).toHaveLength(method === "ingest" ? 6 : 0);
  },
);

test("the reader stops before the new message until its turn is committed, and its ids last", async () => {
  const members = `
    bootstrap: async ({ sessionTarget }) => void trace("before", { entries: await sdk.read(sessionTarget) }),
    commitTurn: async ({ sessionTarget }) => (trace("after", { entries: await sdk.read(sessionTarget) }), { status: "committed" })`;
  const { plugin, say, restart } = await startWithPlugin(engine(members, COMMITS), {
    past: (chat) => chat.exchanges(1),
  });
  await say("/status");
  await say("Question 1.");
  await (await restart()).client.turn(MAIN, "Later.");

  const [[first, second], [after]] = [plugin.calls("before"), plugin.calls("after")];
  const said = (read: typeof first) =>
    read.entries.map((entry: { message: object }) => textOf(entry.message));
  expect(said(first)).toEqual(["Question 1.", "Answer 1."]);
  expect(said(after)).toEqual(["Question 1.", "Answer 1.", "Question 1.", "Reply."]);
  expect(second.entries).toEqual(after.entries);
  const [commit, next] = plugin.calls("commitTurn");
  expect(commit.messages).toEqual(after.entries.slice(2).map((entry: { message: object }) => entry.message));
  expect(commit).toMatchObject({
    admission: {
      ...commit.sessionTarget,
      entryId: after.entries[2].entryId,
      logicalTurnId: commit.advancementKey,
    },
    terminal: {
      ...commit.sessionTarget,
      entryId: after.entries[3].entryId,
      activeMessagePosition: commit.admission.activeMessagePosition + 1,
    },
  });
  expect(next.advancementKey).not.toBe(commit.advancementKey);
});

test("after a rewind the engine is bootstrapped again, from a file without the branch that was left", async () => {
  const members = `bootstrap: ({ sessionFile }) => void trace("file", { text: fs.readFileSync(sessionFile, "utf8") })`;
  const { plugin, say, client } = await startWithPlugin(engine(members));
  await say("Kept.");
  await say("Taken back.");
  await client.call("sessions.rewind", {
    sessionKey: MAIN,
    entryId: (await stored(client))[2].__openclaw.id,
  });
  await say("Instead.");
  const files = plugin
    .calls("file")
    .map(({ text }) => ["Kept.", "Taken back.", "Instead."].filter((said) => text.includes(said)));
  expect(files).toEqual([[], ["Kept."]]);
});

test("an engine that rejects runtimeSettings is called without it, and one that needs more than the runner has is refused", async () => {
  const strict = `assemble(params) {
    if ("runtimeSettings" in params) throw new Error("Unrecognized key: runtimeSettings");
    return { messages: [], estimatedTokens: 0, systemPromptAddition: "Strict." };
  }`;
  const { plugin, say, provider, client } = await startWithPlugin(engine(strict));
  await say("Hello.");
  expect(provider.lastTurn.system).toContain("Strict.");

  const needs = { requiredCapabilities: ["thread-bootstrap-projection"], unsupportedMessage: "Use Codex." };
  plugin.rewrite(engine("", { hostRequirements: { "agent-run": needs } }));
  await client.call("plugins.retry", { id: "traced" });
  expect(await failure(client, "Again.")).toMatch(/thread-bootstrap-projection.*Use Codex\./);
  expect(provider.requests).toHaveLength(1);
  expect((await client.call("plugins.list", {})).engine.active).toBe("traced");
});

test("the engine prepares a subagent and hears of its end, but for a light one", async () => {
  const members = "prepareSubagentSpawn() {}, onSubagentEnded() {}";
  const { plugin, say, provider, client } = await startWithPlugin(engine(members), {
    files: { "AGENTS.md": "House rules." },
  });
  const spawns = [
    { task: "Fork.", context: "fork" },
    { task: "Light.", lightContext: true },
  ];
  provider.will("turn", { calls: spawns.map((args) => ["sessions_spawn", args]) });
  await say("Delegate.");
  await expect
    .poll(() => plugin.calls("onSubagentEnded"))
    .toMatchObject([{ reason: "completed" }, { reason: "completed" }]);

  const [prepared, ...others] = plugin.calls("prepareSubagentSpawn");
  const child = await client.row(prepared.childSessionKey);
  expect([prepared, others]).toMatchObject([
    { parentSessionKey: MAIN, contextMode: "fork", childSessionId: child.sessionId },
    [],
  ]);
  const hasRules = (task: string) =>
    provider.requests.find(({ items }) => items.at(-1)?.text.endsWith(task))?.system.includes("House rules.");
  expect([hasRules("Fork."), hasRules("Light.")]).toEqual([true, false]);
  await client.call("sessions.delete", { key: child.key });
  await expect
    .poll(() => plugin.calls("onSubagentEnded")[2])
    .toMatchObject({ childSessionKey: child.key, reason: "deleted" });
});

test("a spawn that is stopped after its preparation is rolled back", async () => {
  const members = `async prepareSubagentSpawn() {
    while (!fs.existsSync(process.env.HOME + "/go")) await new Promise((go) => setTimeout(go, 10));
    return { rollback: () => trace("rollback") };
  }`;
  const { plugin, provider, client, sandbox } = await startWithPlugin(engine(members));
  provider.will("turn", { calls: [["sessions_spawn", { task: "Count." }]] });
  const runId = await client.send(MAIN, "Delegate.");
  await expect.poll(() => plugin.names).toContain("prepareSubagentSpawn");
  await client.call("chat.abort", { sessionKey: MAIN });
  put(sandbox.path("go"), "");
  expect((await client.end(runId)).state).toBe("aborted");
  expect(plugin.names.at(-1)).toBe("rollback");
});
