import { expect, test } from "vitest";
import { DAY, keyOf, Life } from "../support/life";
import { filler, textsOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import type { ContextPreview } from "../support/protocol";
import { Random } from "../support/random";
import { put } from "../support/records";
import { bringPast, expectSame, forget, preview, startRecalling } from "./setup";

const TOPICS = ["lighthouse", "marmalade", "trombone", "glacier", "saddle", "orchid"];

test.each([1, 2, 3])(
  "through random turns, tools, pins and compactions the preview is what is sent (seed %i)",
  async (seed) => {
    const random = new Random(seed);
    const life = await startRecalling({
      window: 16_000,
      files: { "AGENTS.md": "Be brief.", "log.txt": filler(3000) },
    });
    let [compared, recalled] = [0, 0];
    for (let step = 0; step < 30; step++) {
      const message = `Note ${step} on the ${random.pick(TOPICS)}. ${filler(random.between(0, 1500))}`.trim();
      const shown = await preview(life, message);
      const first = life.provider.of("turn").length;
      if (random.between(0, 3) === 0) life.provider.will("turn", { calls: [["read", { path: "log.txt" }]] });
      await life.tell(MAIN, message);
      if (!shown.compactsFirst) {
        expectSame(shown, life.provider.of("turn")[first]);
        compared++;
        recalled += Number(shown.recalled.length > 0);
      }
      expect(Object.values(shown.parts).reduce((sum, tokens) => sum + tokens)).toBe(shown.estimatedTokens);
      const change = random.between(0, 9);
      if (change < 2) await life.call("sessions.compact", { key: MAIN, keepRecent: change === 0 });
      if (change === 2) await life.client.request("compaction.undo", { sessionKey: MAIN });
      if (change === 3)
        await life.call("context.pin", {
          sessionKey: MAIN,
          messageId: await life.idOf(message),
          pinned: true,
        });
    }
    expect(compared).toBeGreaterThan(25);
    expect(recalled).toBeGreaterThan(0);
  },
);

test("a preview stores nothing and asks no model, with or without a gateway", async () => {
  const life = await startRecalling();
  await forget(life, ["The trombone is in the attic."]);
  const [row, requests] = [await life.client.row(MAIN), life.provider.requests.length];
  const shown = await preview(life, "Where is the trombone?");
  expect([await life.client.row(MAIN), life.provider.requests.length]).toEqual([row, requests]);
  expect(await life.call("context.recalled", { sessionKey: MAIN })).toEqual({ turns: [] });
  await life.stop();
  expect(await life.json("sessions", "context", MAIN, "--message", "Where is the trombone?")).toEqual(shown);
  expect(await life.text("sessions", "context", MAIN, "--message", "Trombone?")).toMatch(
    /Recalled +\d+ +█[\s\S]*in the attic/,
  );
});

test("a budget keeps the newest messages whole and the names of the rest", async () => {
  const life = await Life.start();
  await bringPast(life, (chat) => chat.exchange("Fix parseTide in tides.rs.", "Done.").exchanges(100, 400));
  const budgeted = (budget: number) =>
    life.json<ContextPreview>("sessions", "context", MAIN, "--budget", String(budget));
  const texts = textsOf(await budgeted(1000));
  expect(texts[0]).toMatch(/Names: .*parseTide/);
  expect(texts.at(-1)).toBe(`Answer 100. ${filler(400)}`);
  expect(texts.length).toBeGreaterThan(14);
  expect(texts.length).toBeLessThan(22);
  expect((await budgeted(100_000)).messages).toEqual((await preview(life)).messages);
  expect(
    await life.refusal("context.preview", { sessionKey: MAIN, message: filler(900), tokenBudget: 50 }),
  ).toContain("larger budget");
});

test("the meter learns a dense model from its reports", async () => {
  const [life, random] = [await Life.start({ window: 200_000 }), new Random(1)];
  life.provider.density = 1.7;
  for (let turn = 0; turn < 8; turn++) await life.tell(MAIN, filler(random.between(200, 3000)));
  const before = (await life.client.row(MAIN)).totalTokens;
  const foreseen = (await preview(life, filler(20_000))).estimatedTokens;
  const held = await life.keepBusy(MAIN, filler(20_000));
  const growth = life.provider.lastTurn.tokens - before;
  for (const tokens of [foreseen, (await life.client.row(MAIN)).totalTokens]) {
    expect(Math.abs(tokens - before - growth) / growth).toBeLessThan(0.02);
  }
  await held.finish();
});

test("the timeline has each reply, each compaction, cache hits and cost", async () => {
  const life = await Life.start();
  const usage = { input: 100, output: 20, cacheRead: 900, cacheWrite: 0 };
  const reply = { role: "assistant", content: "Hello.", provider: "first", model: life.provider.id };
  await bringPast(life, (chat) =>
    chat
      .event({ type: "message", message: { ...reply, usage: { ...usage, cost: { total: 0.25 } } } })
      .event({ type: "message", message: { ...reply, usage: { ...usage, input: 1_000_000 } } }),
  );
  await life.call("sessions.compact", { key: MAIN });
  const timeline = () => life.call("context.timeline", { sessionKey: MAIN });
  const { points, total } = await timeline();
  expect(points.map(({ isCompaction }) => isCompaction)).toEqual([false, false, true]);
  expect(points.map(({ tokens }) => tokens)).toEqual([
    1020,
    1_000_920,
    (await life.client.row(MAIN)).totalTokens,
  ]);
  expect(total).toEqual({ prompt: 1_001_900, cacheRead: 1800, cacheWrite: 0, output: 40, cost: 0.25 });

  await life.stop();
  const models = [{ id: life.provider.id, cost: { input: 3 } }];
  life.writeSettings(
    JSON.stringify({ models: { providers: { first: { baseUrl: life.provider.url, models } } } }),
  );
  expect((await timeline()).total.cost).toBe(3.25);
  expect((await life.call("sessions.usage", { key: MAIN, range: "all" })).totals.totalCost).toBe(3.25);
  expect(await life.text("sessions", "timeline", MAIN)).toMatch(
    /90% from the cache, \$0\.2500[\s\S]*compaction/,
  );
});

const troubles = async (life: Life) => (await preview(life)).findings.map(({ id }) => id);

test("a sound chat has no trouble, and a wrong key is answered with likely ones", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Hello.");
  await life.tell(keyOf("telegram:direct:4711"), "Hello.");
  expect(await troubles(life)).toEqual([]);
  const refusal = await life.failure("sessions", "context", "agent:main:4711");
  expect(refusal).toContain("Did you mean agent:main:telegram:direct:4711?");
  expect(refusal).toContain(life.stateDir);
});

test("a large fixed prompt, a large tool result and a leaked silent reply are explained", async () => {
  const life = await Life.start({ files: { "AGENTS.md": filler(60_000), "log.txt": filler(40_000) } });
  life.provider.will(
    "turn",
    { calls: [["read", { path: "log.txt" }]] },
    { text: "Nothing new. **NO_REPLY**" },
  );
  await life.tell(MAIN, "Check the log.");
  const { findings, largest } = await preview(life);
  expect(findings).toMatchObject([
    { id: "fixed-prompt", remedy: expect.stringContaining("Shorten AGENTS.md") },
    { id: "tool-result", title: expect.stringContaining("One result of read") },
    { id: "silent-reply", remedy: expect.stringContaining("exactly NO_REPLY") },
  ]);
  expect(largest[0]).toMatchObject({ role: "toolResult", toolName: "read" });
  expect(await life.text("doctor")).toContain(`${MAIN}: One result of read`);
});

test("a small window that is compacted every few turns is explained", async () => {
  const life = await Life.start({ window: 4096 });
  for (let turn = 0; turn < 12; turn++) await life.tell(MAIN, filler(2400));
  expect(await troubles(life)).toEqual(["frequent-compaction", "small-window"]);
});

test("after a compaction the meter still counts the system prompt and the tools", async () => {
  const life = await Life.start();
  put(life.inWorkspace("AGENTS.md"), filler(8000));
  await life.tell(MAIN, filler(8000));
  const { result } = await life.call("sessions.compact", { key: MAIN });
  const { estimatedTokens } = await life.call("context.preview", { sessionKey: MAIN });
  const { totalTokens } = await life.client.row(MAIN);
  expect(totalTokens).toBe(result?.tokensAfter);
  expect(Math.abs(totalTokens - estimatedTokens)).toBeLessThan(estimatedTokens * 0.15);
});

test("the preview says when the next message would start a new session", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "Hello.");
  const first = await life.sessionId();
  expect((await preview(life, "Next.")).resetDue).toBeNull();
  life.advance(DAY);
  expect((await preview(life, "Next.")).resetDue).toBe("daily");
  expect(await life.text("sessions", "context", MAIN)).toContain("daily reset is due");
  await life.tell(MAIN, "Next.");
  expect(await life.sessionId()).not.toBe(first);
  expect((await preview(life)).resetDue).toBeNull();
});
