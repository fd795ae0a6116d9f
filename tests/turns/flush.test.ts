import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { filler } from "../support/messages";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import { extendsRequest, Provider } from "../support/providers/server";
import { type Setup, shown, startTurns } from "../support/turns";
import { until } from "../support/wait";

async function startFilling(setup: Setup = {}) {
  const started = await startTurns({ window: 8000, ...setup });
  const talkUntilCompacted = async (times: number, key = MAIN) => {
    for (let turn = 0; turn < 20 * times; turn++) {
      started.provider.will("turn", { text: filler(2400) });
      await started.say("More.", key);
      if ((await started.client.row(key)).compactionCount >= times) return;
    }
    throw new Error("The chat was not compacted");
  };
  return { ...started, talkUntilCompacted };
}

test("three compactions have exactly three flushes, which nobody sees", async () => {
  const { client, provider, talkUntilCompacted } = await startFilling();
  await talkUntilCompacted(3);
  const kinds = provider.requests.map((request) => request.kind[0]).join("");
  expect(kinds).toMatch(/^(t+ft*s+){3}$/);
  expect(extendsRequest(provider.of("flush")[0], provider.requests[kinds.indexOf("f") - 1])).toBe(true);
  const seen = [
    await shown(client),
    JSON.stringify(client.events("chat")),
    ...provider.of("turn").map(({ text }) => text),
  ];
  expect(seen.join()).not.toMatch(/Memory flush|NO_REPLY/);
});

test("a flush can only add to the day's notes, whatever the model asks for", async () => {
  const { client, provider, say, inWorkspace, talkUntilCompacted } = await startFilling({
    files: { "MEMORY.md": "Kept." },
  });
  provider.will("turn", { calls: [["memory_append", { text: "An earlier note." }]] });
  await say("Note that.");
  const [day] = readdirSync(inWorkspace("memory"));
  provider.will("flush", {
    calls: [
      ["write", { path: `memory/${day}`, content: "A whole new file." }],
      ["write", { path: "memory/1999-01-01.md", content: "Another day's." }],
      ["edit", { path: "MEMORY.md", oldText: "Kept", newText: "Lost" }],
      ["exec", { command: "true" }],
    ],
  });
  await talkUntilCompacted(1);
  const days = readdirSync(inWorkspace("memory")).sort();
  expect(days[0]).toBe(day);
  expect(days.map((name) => readFileSync(inWorkspace(`memory/${name}`), "utf8")).join("")).toBe(
    "An earlier note.\nA whole new file.\nAnother day's.\n",
  );
  expect(readFileSync(inWorkspace("MEMORY.md"), "utf8")).toBe("Kept.");
  expect(client.events("exec.approval.requested")).toEqual([]);
});

test("a flush that fails blocks nothing and is not repeated", async () => {
  const { provider, talkUntilCompacted } = await startFilling();
  provider.will("flush", { status: 400, message: "Not now" });
  await talkUntilCompacted(2);
  expect(provider.of("flush")).toHaveLength(2);
});

test("a flush that overflows is sent again at once, smaller, and still counts as the cycle's one", async () => {
  const { provider, talkUntilCompacted } = await startFilling();
  provider.will("flush", { status: 400, message: "prompt is too long: 9000 tokens > 8000 maximum" });
  await talkUntilCompacted(2);
  expect(provider.requests.map((request) => request.kind[0]).join("")).toMatch(/^t+fft*s+t+ft*s+$/);
  const [refused, retried] = provider.of("flush");
  expect(retried.tokens).toBeLessThan(refused.tokens);
});

test("a compaction asked for during a flush waits, and the next cycle has its own flush", async () => {
  const { client, provider, talkUntilCompacted } = await startFilling({
    past: (chat) => chat.exchanges(10, 1600),
  });
  const gate = new Gate();
  provider.will("flush", { text: [gate, "NO_REPLY"] });
  await client.send(MAIN, "Go on.");
  await until("the flush", () => provider.of("flush")[0]);
  const compacting = await client.send(MAIN, "/compact");
  gate.open();
  await client.end(compacting);
  await talkUntilCompacted(2);
  expect(provider.of("flush")).toHaveLength(2);
});

test("the flush's own model is the only one tried", async () => {
  const others = { scribe: await Provider.start("anthropic-messages"), spare: await Provider.start() };
  const compaction = { memoryFlush: { model: `scribe/${others.scribe.id}` } };
  const { provider, talkUntilCompacted } = await startFilling({ others, fallbacks: ["spare"], compaction });
  others.scribe.will("flush", { status: 401, message: "Bad key" });
  await talkUntilCompacted(1);
  expect(others.scribe.requests.map((request) => request.kind)).toEqual(["flush"]);
  expect([...provider.of("flush"), ...others.spare.requests]).toEqual([]);
});

test.each<[string, Setup, string]>([
  ["when it is off", { compaction: { memoryFlush: { enabled: false } } }, MAIN],
  ["in a read-only workspace", { defaults: { sandbox: { workspaceAccess: "ro" } } }, MAIN],
  ["with no workspace", { defaults: { sandbox: { workspaceAccess: "none" } } }, MAIN],
  ["for a heartbeat", {}, `${MAIN}:heartbeat`],
])("there is no flush %s", async (_, setup, key) => {
  const { provider, talkUntilCompacted } = await startFilling(setup);
  await talkUntilCompacted(1, key);
  expect(provider.of("flush")).toEqual([]);
});

test("size alone forces one flush, with the prompts from the settings", async () => {
  const memoryFlush = {
    forceFlushTranscriptBytes: "4kb",
    prompt: "[Memory flush] Jot it.",
    systemPrompt: "Be brief.",
  };
  const { provider, say } = await startTurns({ compaction: { memoryFlush } });
  await say("Short.");
  expect(provider.of("flush")).toEqual([]);
  await say(filler(5000));
  await say("Short.");
  expect(provider.of("flush")).toMatchObject([
    { system: expect.stringMatching(/Be brief\.$/), text: expect.stringMatching(/Jot it\.$/) },
  ]);
});

test.each([
  [undefined, 0],
  [30_000, 1],
])(
  "with softThresholdTokens %s, 20,000 tokens below the threshold there are %i flushes",
  async (softThresholdTokens, count) => {
    const { provider, say } = await startTurns({
      window: 200_000,
      compaction: { memoryFlush: { softThresholdTokens } },
    });
    provider.will("turn", { text: "Yes.", usage: { prompt: 160_000, cached: 0, output: 1 } });
    await say("Hello.");
    expect(provider.of("flush")).toHaveLength(count);
    expect(provider.of("summary")).toEqual([]);
  },
);
