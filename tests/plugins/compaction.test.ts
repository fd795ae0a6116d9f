import { expect, test } from "vitest";
import { type Chat, MAIN } from "../support/openclaw";
import { engine, startWithPlugin } from "../support/plugins";
import { checkpoints, shown } from "../support/turns";

const OWNS = { ownsCompaction: true };
const small = { window: 8000, compaction: { memoryFlush: { enabled: false } } };
const tooLong = (chat: Chat) => chat.exchanges(40, 1000);
/** Keeps the last two messages once it has compacted, and asks the model for the summary. */
const OWNING = `
  assemble: ({ messages }) => ({ messages: globalThis.summary ? [{ role: "user", content: summary }, ...messages.slice(-1)] : messages }),
  async compact({ runtimeContext }) {
    const { text } = await runtimeContext.llm.complete({ systemPrompt: "You are to summarise.", messages: [{ role: "user", content: "All." }] });
    globalThis.summary = text;
    return { ok: true, compacted: true, result: { tokensBefore: 9000, tokensAfter: 300 } };
  }`;

test("an engine that owns compaction gets no built-in one, and mends an overflow itself", async () => {
  const { plugin, say, provider, client } = await startWithPlugin(engine(OWNING, OWNS), {
    ...small,
    past: tooLong,
  });
  expect(await say("Hello.")).toBe("Reply.");
  expect(provider.overflows).toHaveLength(1);
  expect(plugin.calls("compact")).toMatchObject([
    { force: true, compactionTarget: "budget", tokenBudget: 8000 },
  ]);
  expect(provider.lastTurn.text).toMatch(/^Digest 1\.\s+Answer 40\./);
  expect(await checkpoints(client)).toEqual([]);
  expect(await shown(client)).toContain("The engine traced compacted the context, from 9,000 to 300 tokens.");
  expect(await client.row(MAIN)).toMatchObject({ compactionCount: 1 });

  await say("Again.");
  expect(plugin.calls("compact")).toHaveLength(1);
  await client.call("sessions.compact", { key: MAIN });
  expect(await client.row(MAIN)).toMatchObject({ compactionCount: 2, totalTokens: 300 });
  expect((await client.refusal("compaction.preview", { sessionKey: MAIN })).message).toContain("no preview");
});

test.each([
  ["assembled", 0],
  ["preassembly_may_overflow", 1],
])(
  "with promptAuthority %s, a history that the engine has shortened is compacted first %i times",
  async (authority, times) => {
    const members = `${OWNING}, assemble: () => ({ messages: [], estimatedTokens: 0, promptAuthority: "${authority}" })`;
    const { plugin, say, provider } = await startWithPlugin(engine(members, OWNS), {
      ...small,
      past: tooLong,
    });
    await say("Hello.");
    expect([plugin.calls("compact").length, provider.overflows]).toEqual([times, []]);
  },
);

test("an engine that does not own compaction leaves the automatic one to Creel, and delegates /compact", async () => {
  const { plugin, say, provider, client } = await startWithPlugin(engine(), { ...small, past: tooLong });
  await say("Hello.");
  expect([plugin.calls("compact"), await checkpoints(client)]).toMatchObject([[], [{}]]);
  expect(plugin.calls("assemble").at(-1)?.messages[0]).toMatchObject({ role: "compactionSummary" });

  expect(await say("/compact the ferry")).toContain("Compacted from");
  expect(plugin.calls("compact")).toMatchObject([
    { customInstructions: "the ferry", compactionTarget: "threshold" },
  ]);
  expect(provider.of("summary").at(-1)?.text).toContain("the ferry");
  expect(await checkpoints(client)).toHaveLength(2);
});

test("a successor that the engine names is followed, and an engine's refusal is told", async () => {
  const members = `compact: ({ customInstructions }) => customInstructions
    ? { ok: false, compacted: false, reason: "not today" }
    : { ok: true, compacted: true, result: { tokensBefore: 1, sessionId: "next-session" } }`;
  const { plugin, say, provider, client } = await startWithPlugin(engine(members, OWNS));
  await say("Before.");
  expect((await client.refusal("sessions.compact", { key: MAIN, instructions: "x" })).message).toContain(
    "not today",
  );
  expect(await client.call("sessions.compact", { key: MAIN })).toMatchObject({ compacted: true });
  await say("After.");
  expect((await client.row(MAIN)).sessionId).toBe("next-session");
  expect(plugin.calls("assemble").at(-1)?.sessionId).toBe("next-session");
  expect(provider.lastTurn.text).toContain("Before.");
});

test.each([
  ['return "From the plugin."', "From the plugin."],
  ['return "  "', "Digest"],
  ['throw new Error("No.")', "Digest"],
  ["process.exit(3)", "Digest"],
])("a compaction provider that does `%s` gives a summary with %s", async (body, words) => {
  const register = `api.registerCompactionProvider({ id: "own", label: "Own", async summarize(params) { trace("summarize", params); ${body} } })`;
  const compaction = { provider: "own", customInstructions: "Keep dates.", qualityGuard: { enabled: false } };
  const { plugin, client } = await startWithPlugin(register, {
    compaction,
    past: (chat) => chat.exchanges(5),
  });
  const { result } = await client.call("sessions.compact", { key: MAIN, instructions: "And names." });
  expect(result?.summary).toContain(words);
  // The safeguard appends the last turns.
  expect(result?.summary).toContain("Question 5.");
  expect(plugin.calls("summarize")).toMatchObject([
    {
      customInstructions: "Keep dates.\n\nAnd names.",
      summarizationInstructions: { identifierPolicy: "strict" },
      messages: { length: 10 },
    },
  ]);
});

test("Stop reaches a compaction provider, and nothing is summarised in its place", async () => {
  const summarize = `({ signal }) => new Promise((_, fail) => (trace("asked"), signal.onabort = () => (trace("aborted"), fail(signal.reason))))`;
  const register = `api.registerCompactionProvider({ id: "own", summarize: ${summarize} })`;
  const { plugin, client, provider } = await startWithPlugin(register, {
    compaction: { provider: "own" },
    past: (chat) => chat.exchanges(5),
  });
  const runId = await client.send(MAIN, "/compact");
  await expect.poll(() => plugin.names).toContain("asked");
  await client.call("chat.abort", { sessionKey: MAIN });
  expect((await client.end(runId)).state).toBe("aborted");
  await expect.poll(() => plugin.names).toContain("aborted");
  expect([provider.requests, await checkpoints(client)]).toEqual([[], []]);
});

test("hooks surround a compaction, and can cancel it or write its summary", async () => {
  const register = `
    for (const name of ["before_compaction", "after_compaction"]) api.on(name, (event) => trace(name, event));
    api.on("session_before_compact", ({ customInstructions, preparation }) =>
      customInstructions ? { compaction: { summary: preparation.messagesToSummarize.length + " messages." } } : { cancel: true });`;
  const { plugin, client, provider } = await startWithPlugin(register, { past: (chat) => chat.exchanges(2) });
  expect(await client.call("sessions.compact", { key: MAIN })).toMatchObject({ compacted: false });
  expect(await client.call("sessions.compact", { key: MAIN, instructions: "Go." })).toMatchObject({
    result: { summary: "4 messages." },
  });
  expect(plugin.calls().slice(2)).toMatchObject([
    { name: "before_compaction", messageCount: 4 },
    { name: "after_compaction", messageCount: 0, compactedCount: 4 },
  ]);
  expect(provider.requests).toEqual([]);
});
