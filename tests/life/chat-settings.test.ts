import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { keyOf, Life, MINUTE, NOON } from "../support/life";
import { filler } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { Provider } from "../support/providers/server";

const SPARE_KEY = { auth: { profiles: { "first:spare": { provider: "first", apiKey: "spare-key" } } } };

test("a row has its ids, times, labels and counters", async () => {
  const life = await Life.start({ window: 8000 });
  const from = {
    channel: "slack",
    peerId: "1",
    groupId: "C1",
    subject: "Harbour",
    room: "#boats",
    space: "T9",
  };
  const { sessionKey, sessionId } = await life.hear(from);
  life.advance(MINUTE);
  life.provider.will("turn", { text: "Yes.", usage: { prompt: 900, cached: 0, output: 40 } });
  await life.hear(from);
  const first = await life.entry(sessionKey);
  expect(first).toMatchObject({
    sessionId,
    sessionStartedAt: NOON,
    lastInteractionAt: life.now,
    updatedAt: life.now,
    lastActivityAt: life.now,
    chatType: "group",
    provider: "slack",
    subject: "Harbour",
    room: "#boats",
    space: "T9",
    totalTokens: 940,
    contextTokens: 8000,
  });
  expect((await life.client.row(sessionKey)).title).toContain("Harbour");
  const direct = await life.hear({ peerId: "1", senderName: "Sam" });
  expect(await life.entry(direct.sessionKey)).toMatchObject({ chatType: "direct", displayName: "Sam" });
  expect(first.inputTokens).toBeGreaterThanOrEqual(900);
  expect(first.outputTokens).toBeGreaterThanOrEqual(40);

  while (life.provider.of("summary").length === 0) await life.hear(from, filler(2400));
  expect(await life.entry(sessionKey)).toMatchObject({
    compactionCount: 1,
    memoryFlushAt: life.now,
    memoryFlushCompactionCount: expect.any(Number),
  });
  await life.call("sessions.reset", { key: sessionKey });
  expect(await life.client.row(sessionKey)).toMatchObject({
    compactionCount: 0,
    totalTokens: 0,
    kind: "group",
  });
  expect(await life.entry(sessionKey)).not.toHaveProperty("memoryFlushAt");
});

test("a model, a key and a thinking level each change the request, until they are taken back", async () => {
  const second = await Provider.start();
  const life = await Life.start({ others: { second }, settings: SPARE_KEY });
  await life.tell(MAIN, "Hello.");
  await life.call("sessions.patch", { key: MAIN, authProfile: "first:spare", thinkingLevel: "low" });
  await life.tell(MAIN, "/new With the spare key.");
  expect(life.provider.lastTurn).toMatchObject({ key: "spare-key", body: { reasoning_effort: "low" } });
  await life.tell(keyOf("other"), "Elsewhere.");
  expect(life.provider.lastTurn).toMatchObject({ key: "key-of-first", thinks: false });

  const { entry } = await life.call("sessions.patch", { key: MAIN, model: `second/${second.id}` });
  expect(entry).toMatchObject({ providerOverride: "second", modelOverride: second.id });
  await life.tell(MAIN, "With the other model.");
  expect(second.requests).toMatchObject([{ key: "key-of-second" }]);

  await life.client.request("sessions.patch", {
    key: MAIN,
    model: null,
    authProfile: null,
    thinkingLevel: "default",
  });
  await life.tell(MAIN, "As at first.");
  expect(await life.request("As at first.")).toMatchObject({ key: "key-of-first", thinks: false });
});

test("a value that means nothing is refused and changes nothing", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Hello.");
  const before = await life.entry();
  const levels = ["thinking", "verbose", "reasoning", "elevated"].map((name) => `${name}Level`);
  for (const field of ["model", "authProfile", "sendPolicy", ...levels]) {
    await life.refusal("sessions.patch", { key: MAIN, label: "Changed", [field]: "no/such" });
  }
  expect(await life.entry()).toEqual(before);
});

test("verboseLevel announces a compaction", async () => {
  const life = await Life.start({ window: 8000 });
  await life.tell(MAIN, "Hello.");
  await life.call("sessions.patch", { key: MAIN, verboseLevel: "on" });
  while (life.provider.of("summary").length === 0) await life.tell(MAIN, filler(4000));
  expect((await life.texts()).join()).toContain("Auto-compaction complete");
});

test.each([
  ["default", true, undefined],
  ["off", false, undefined],
  ["on", true, "Let me see."],
  ["stream", true, "Let me see."],
])(
  "with reasoningLevel %s, clients see reasoning: %s, and a channel gets %s",
  async (level, isShown, sent) => {
    const life = await Life.start();
    const { sessionKey } = await life.hear({ peerId: "1" });
    await life.tell(sessionKey, `/reasoning ${level}`);
    life.provider.will("turn", { thinking: "Let me see.", text: "Noon." });
    const reply = await life.hear({ peerId: "1" });
    await life.client.end(reply.runId);
    expect([reply.text, reply.reasoning]).toEqual(["Noon.", sent]);
    expect(JSON.stringify(life.client.events("chat")).includes("Let me see.")).toBe(isShown);
  },
);

/** Has the model run a command, which the owner denies if asked. */
async function tryShell(life: Life, file: string): Promise<"ran" | "asked" | "refused"> {
  life.provider.will("turn", { calls: [["exec", { command: `touch ${file}` }]] });
  const runId = await life.client.send(MAIN, "Run it.");
  const question = () =>
    life.client.events("exec.approval.requested").find(({ request }) => request.runId === runId);
  await expect.poll(async () => question() || !(await life.client.row(MAIN)).hasActiveRun).toBeTruthy();
  const id = question()?.id;
  if (id) await life.call("exec.approval.resolve", { id, decision: "deny" });
  await life.client.idle(MAIN);
  if (existsSync(life.inWorkspace(file))) return "ran";
  return id ? "asked" : "refused";
}

test("elevatedLevel takes the shell away, asks, or runs without asking until the next reset", async () => {
  const life = await Life.start();
  for (const [level, outcome] of Object.entries({ off: "refused", on: "asked", ask: "asked", full: "ran" })) {
    await life.tell(MAIN, `/elevated ${level}`);
    expect(await tryShell(life, level), level).toBe(outcome);
    expect(life.provider.lastTurn.tools.includes("exec")).toBe(level !== "off");
  }
  await life.tell(MAIN, "/new");
  expect(await tryShell(life, "after")).toBe("asked");
});

test("an imported elevatedLevel of full still asks, even from an export of Creel's own", async () => {
  const [exporter, life] = [await Life.start(), await Life.start()];
  await exporter.tell(MAIN, "Hello.");
  await exporter.tell(MAIN, "/elevated full");
  const { to } = await exporter.call("export.run", { to: exporter.path("out") });
  await life.call("import.run", { from: to });
  expect(await tryShell(life, "ran")).toBe("asked");
});
