import { expect, test } from "vitest";
import { filler, textsOf } from "../support/messages";
import { type Chat, MAIN } from "../support/openclaw";
import type { Answer } from "../support/providers/server";
import { checkpoints, shown, startTurns, stored } from "../support/turns";

const read = (path: string): Answer => ({ calls: [["read", { path }]] });

test("a window below the reserve floor answers 'hi' with one request", async () => {
  const { provider, say } = await startTurns({ window: 16_000 });
  expect(await say("hi")).toBe("Reply.");
  expect(provider.requests).toHaveLength(1);
});

test("the context after five calls in a turn is that of the last", async () => {
  const { client, provider, say } = await startTurns({ api: "anthropic-messages", window: 200_000 });
  const usage = { prompt: 50_100, cached: 50_000, output: 10 };
  provider.will("turn", ...Array(4).fill({ ...read("."), usage }), { text: "Done.", usage });
  await say("Look around.");
  expect(await client.row(MAIN)).toMatchObject({
    totalTokens: 50_110,
    lifetimeTokens: 250_550,
    compactionCount: 0,
  });
  expect(provider.requests).toHaveLength(5);
});

test("the count from before a compaction triggers nothing after it", async () => {
  const { client, provider, say } = await startTurns({
    window: 200_000,
    past: (chat) => chat.exchanges(100, 2000),
  });
  provider.will("turn", { text: "Full.", usage: { prompt: 185_000 } });
  await say("Go on.");
  const row = await client.row(MAIN);
  expect(row).toMatchObject({ compactionCount: 1, totalTokensFresh: false });
  expect(row.totalTokens).toBeLessThan(30_000);
  expect(await say("/status")).toContain("Context: about");
  const before = provider.requests.length;
  await say("And on.");
  expect(provider.requests.slice(before).map((request) => request.kind)).toEqual(["turn"]);
});

test("when compacting frees nothing it stops, and the user is told what fills the window", async () => {
  const { client, provider, say } = await startTurns({ api: "anthropic-messages", window: 16_000 });
  provider.overhead = 12_000;
  for (let n = 0; n < 12; n++) await say(`Question ${n}. ${filler(300)}`);
  expect((await client.row(MAIN)).compactionCount).toBeLessThanOrEqual(1);
  expect(provider.of("flush").length).toBeLessThanOrEqual(2);
  expect(await shown(client)).toMatch(/system prompt.*contextWindow/);
});

test.each(["default", "safeguard"])("a compaction in mid-task resumes the task, in %s mode", async (mode) => {
  const names = Array.from({ length: 12 }, (_, n) => `part${n}.txt`);
  const files = Object.fromEntries(names.map((name) => [name, filler(5000)]));
  const compaction = { mode, midTurnPrecheck: { enabled: true } };
  const { client, provider, say } = await startTurns({
    api: "anthropic-messages",
    window: 8000,
    files,
    compaction,
  });
  provider.will("turn", ...names.map(read));
  const request = "Check every part of order 20461187.";
  expect(await say(request)).toBe("Reply.");
  expect((await checkpoints(client)).length).toBeGreaterThan(1);
  const { text, items } = provider.lastTurn;
  expect(text).toContain(request);
  for (const name of names) expect(text).toContain(name);
  expect(items.at(-1)?.kind).toBe("result");
  expect(items.map((item) => item.text)).not.toContain(request);
  const calls = client.events("agent").filter(({ stream }) => stream === "tool");
  expect(calls.filter(({ data }) => data.phase === "start")).toHaveLength(names.length);
  expect(provider.overflows).toEqual([]);
});

test.each([true, false])(
  "midTurnPrecheck %s decides whether the threshold holds between calls",
  async (enabled) => {
    const { provider, say } = await startTurns({
      window: 32_000,
      files: { "log.txt": filler(6000) },
      compaction: { midTurnPrecheck: { enabled }, memoryFlush: { enabled: false } },
      past: (chat) => chat.exchanges(44, 2000),
    });
    provider.will("turn", { ...read("log.txt"), usage: { prompt: 23_500 } });
    await say("Read the log.");
    expect(provider.requests.map((request) => request.kind[0]).join("")).toMatch(
      enabled ? /^ts+t$/ : /^tts*$/,
    );
  },
);

test("a large transcript is compacted before the turn, which goes on in a successor", async () => {
  const compaction = { maxActiveTranscriptBytes: "30kb", truncateAfterCompaction: true };
  const { client, provider, say } = await startTurns({
    compaction,
    past: (chat) => chat.exchanges(20, 2000),
  });
  const before = await client.history(MAIN);
  await say("Go on.");
  await say("And on.");
  expect(provider.requests.map((request) => request.kind[0]).join("")).toBe("fstt");
  expect(provider.lastTurn.text).toMatch(/Digest 1\..*Answer 20\..*Go on\.\nReply\.\nAnd on\.$/s);

  const after = await client.history(MAIN);
  expect(after.sessionId).not.toBe(before.sessionId);
  expect(after.sessionInfo?.compactionCount).toBe(1);
  expect(textsOf(after)).not.toContain("Question 1.");
  expect(textsOf(after).slice(-2)).toEqual(["And on.", "Reply."]);
  const earlier = await client.call("chat.history", {
    sessionKey: MAIN,
    sessionId: before.sessionId ?? "",
    limit: 100,
  });
  expect(earlier.messages.slice(0, 40)).toEqual(before.messages);
});

test("maxActiveTranscriptBytes does nothing without truncateAfterCompaction", async () => {
  const compaction = { maxActiveTranscriptBytes: 30_000 };
  const { provider, say } = await startTurns({ compaction, past: (chat) => chat.exchanges(20, 2000) });
  await say("Go on.");
  expect(provider.requests).toHaveLength(1);
});

test.each<[object, RegExp]>([
  [{ mode: "off" }, /^w{7}$/],
  [{ mode: "cache-ttl", ttl: "2h" }, /^w{7}$/],
  [{ mode: "cache-ttl", tools: { deny: ["re*"] } }, /^w{7}$/],
  [{ mode: "cache-ttl" }, /^t{6}w$/],
  [{ mode: "cache-ttl", hardClearRatio: 0.15, minPrunableToolChars: 0 }, /^c+t+w$/],
])("pruning with %j changes only the request", async (contextPruning, pattern) => {
  const result = filler(10_000);
  // An imported chat ended an hour ago.
  const past = (chat: Chat) => {
    for (let n = 0; n < 7; n++) chat.toolExchange("Look.", [result], "Seen.");
  };
  const { client, provider, say } = await startTurns({ past, defaults: { contextPruning } });
  const before = await stored(client);
  await say("Go on.");
  const [first] = provider.requests;
  const state = (text: string) => (text === result ? "w" : text.includes("cleared") ? "c" : "t");
  expect(provider.results.map(state).join("")).toMatch(pattern);
  await say("And on.");
  expect(provider.lastTurn.pieces.slice(0, first.pieces.length)).toEqual(first.pieces);
  expect((await stored(client)).slice(0, before.length)).toEqual(before);
});

test.each([
  [{}, 180_000],
  [{ reserveTokens: 30_000 }, 170_000],
  [{ reserveTokensFloor: 0 }, 183_616],
  [{ reserveTokensFloor: 90_000 }, 150_000],
])("with %j, a window of 200,000 is compacted above %i", async (compaction, threshold) => {
  const { client } = await startTurns({ window: 200_000, compaction });
  expect(await client.call("context.preview", { sessionKey: MAIN })).toMatchObject({ threshold });
});
