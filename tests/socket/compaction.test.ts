import { expect, test } from "vitest";
import { startGateway, startWithModel } from "../support/gateway";
import { filler, textOf, textsOf } from "../support/messages";
import { Gate, type ModelRequest } from "../support/model";
import { type Chat, MAIN, OpenClawState } from "../support/openclaw";
import type { ModelSettings } from "../support/sandbox";
import { until } from "../support/wait";

async function startWithChat(write: (chat: Chat) => void, settings: ModelSettings = {}) {
  const started = await startWithModel({ contextWindow: 8000, ...settings });
  const source = new OpenClawState(started.sandbox.path("openclaw"));
  write(source.chat(MAIN));
  await started.client.call("import.run", { from: source.dir });
  return started;
}

const prompt = (request: ModelRequest) => textsOf(request).join("\n");

/** Each assistant message's calls are followed at once by exactly their results. */
function expectPairedTools({ messages }: ModelRequest): void {
  let awaited: string[] = [];
  for (const message of messages) {
    if (message.role === "tool") {
      expect(message.tool_call_id).toBe(awaited.shift());
    } else {
      expect(awaited).toEqual([]);
      awaited = message.tool_calls?.map((call) => call.id) ?? [];
    }
  }
  expect(awaited).toEqual([]);
}

test("a long chat is compacted at the threshold, and in between each prompt extends the last", async () => {
  const { client, model } = await startWithModel({ contextWindow: 8000 });
  const threshold = (await client.call("settings.get", {})).model?.compactsAt ?? 0;
  expect(threshold).toBe(6000);
  const said: string[] = [];
  for (let n = 1; n <= 24; n++) {
    said.push(`Question ${n}.`, `Answer ${n}. ${filler(2400)}`);
    model.willReply(said[said.length - 1]);
    await client.turn(MAIN, `Question ${n}.`);
  }

  let previous = model.requests[0];
  let summary: ModelRequest | undefined;
  let compactions = 0;
  for (const request of model.requests.slice(1)) {
    if (request.kind === "flush") continue;
    if (request.kind === "summary") {
      summary = request;
      continue;
    }
    const fullness = previous.promptTokens + previous.reply.length / 4;
    expect(summary !== undefined, `compacted at ${fullness} tokens`).toBe(fullness > threshold);
    if (summary) {
      compactions++;
      expect(prompt(request)).toContain(summary.reply);
      expect(textsOf(request)).toContain(previous.reply);
      expect(request.promptTokens).toBeLessThan(threshold * 0.55);
    } else {
      const head = request.messages.slice(0, previous.messages.length);
      expect(JSON.stringify(head)).toBe(JSON.stringify(previous.messages));
    }
    [previous, summary] = [request, undefined];
  }
  expect(compactions).toBeGreaterThanOrEqual(2);
  expect(model.overflows).toEqual([]);
  expect(prompt(model.summaries[1])).toContain(model.summaries[0].reply);
  expect(textsOf(model.lastTurn)).not.toContain("Question 1.");

  const { messages } = await client.history(MAIN);
  expect(messages.filter((message) => message.role !== "system").map(textOf)).toEqual(said);
});

test("a manual compaction lowers the meter, leaves a marker, and holds after a restart", async () => {
  const { sandbox, child, client, model } = await startWithChat((chat) => chat.exchanges(12, 1200));
  const before = await client.row(MAIN);
  model.willSummarise("They went through twelve questions.");
  const { result } = await client.call("sessions.compact", { key: MAIN, keepRecent: true });
  expect(result).toMatchObject({
    tokensBefore: before.totalTokens,
    summary: expect.stringContaining("twelve"),
  });
  expect(prompt(model.summaries[0])).toContain("Question 1.");
  await client.event("session.operation", (event) => event.phase === "end" && event.completed === true);

  await child.stop();
  const restarted = (await startGateway(sandbox)).client;
  const { messages, sessionInfo } = await restarted.history(MAIN);
  expect(messages).toHaveLength(25);
  expect(messages[24].__openclaw).toMatchObject({ kind: "compaction", summary: result?.summary });
  expect(sessionInfo).toMatchObject({
    sessionId: before.sessionId,
    compactionCount: 1,
    totalTokens: result?.tokensAfter,
    totalTokensFresh: false,
  });
  expect(sessionInfo?.totalTokens).toBeLessThan(before.totalTokens);

  await restarted.turn(MAIN, "Go on.");
  const firstKept = messages.findIndex((message) => message.__openclaw.id === result?.firstKeptEntryId);
  expect(prompt(model.lastTurn)).toContain("They went through twelve questions.");
  // When the cut splits a turn, the checkpoint quotes its request.
  const sent = prompt(model.lastTurn).replace(result?.summary ?? "", "");
  for (const [index, message] of messages.slice(0, 24).entries()) {
    expect(sent.includes(textOf(message)), `message ${index}`).toBe(index >= firstKept);
  }
});

test("a compaction that keeps nothing sends only the summary", async () => {
  const { client, model } = await startWithChat((chat) => chat.exchanges(6, 1200));
  await client.call("sessions.compact", { key: MAIN, keepRecent: false });
  expect(prompt(model.summaries[0])).toContain("Answer 6.");
  await client.turn(MAIN, "Go on.");
  expect(prompt(model.lastTurn)).toContain(model.summaries[0].reply);
  expect(prompt(model.lastTurn)).not.toMatch(/Question \d|Answer \d/);
});

// The sizes put the natural cut on each message of a tool exchange in turn.
test.each([300, 500, 700, 900, 1100, 1300])(
  "keeping %i tokens never parts a tool call from its results",
  async (keepRecentTokens) => {
    const write = (chat: Chat) => {
      for (let n = 1; n <= 6; n++) {
        chat.toolExchange(`Look up ${n}.`, [`Morning ${filler(900)}`, `Evening ${filler(900)}`], filler(300));
      }
    };
    const { client, model } = await startWithChat(write, { compaction: { keepRecentTokens } });
    await client.turn(MAIN, "Before.");
    expect(model.lastTurn.messages.filter((message) => message.role === "tool")).toHaveLength(12);
    const { result } = await client.call("sessions.compact", { key: MAIN, keepRecent: true });
    await client.turn(MAIN, "After.");

    model.turns.forEach(expectPairedTools);
    const { messages } = await client.history(MAIN);
    const kept = messages.slice(messages.findIndex((m) => m.__openclaw.id === result?.firstKeptEntryId));
    expect(kept[0].role).not.toBe("toolResult");
    expect(model.lastTurn.messages.filter((message) => message.role === "tool").map(textOf)).toEqual(
      kept.filter((message) => message.role === "toolResult").map(textOf),
    );
  },
);

test("an imported chat far larger than the window gets an answer", async () => {
  const { client, model } = await startWithChat((chat) =>
    chat.exchanges(100, 2000).toolExchange("Read the log.", [filler(100_000)], "It is long."),
  );
  const before = await client.row(MAIN);
  expect(before.totalTokens).toBeGreaterThan(5 * before.contextTokens);

  expect(textOf((await client.turn(MAIN, "Where were we?")).message)).toBe("Reply 1.");
  expect(model.overflows).toEqual([]);
  expect(prompt(model.lastTurn)).toContain(model.summaries.at(-1)?.reply);
  expect(textsOf(model.lastTurn).at(-1)).toContain("Where were we?");
  expectPairedTools(model.lastTurn);
  expect((await client.row(MAIN)).totalTokens).toBeLessThan(8000);
  expect(textsOf(await client.history(MAIN))).toContain(filler(100_000));
});

test("an empty summary is never stored", async () => {
  const { client, model } = await startWithChat((chat) => chat.exchanges(12, 1200));
  for (let attempt = 0; attempt < 10; attempt++) model.willSummarise(" \n");
  const { result } = await client.call("sessions.compact", { key: MAIN });
  expect(result).toMatchObject({
    withoutModel: expect.any(String),
    summary: expect.stringContaining("Question 1."),
  });
  const markers = (await client.history(MAIN)).messages.filter((m) => m.__openclaw.kind === "compaction");
  expect(model.summaries).not.toEqual([]);
  expect(markers.filter((marker) => !marker.__openclaw.summary?.trim())).toEqual([]);
});

test("Stop cancels a compaction and leaves the chat as it was", async () => {
  const { client, model } = await startWithChat((chat) => chat.exchanges(12, 1200));
  const before = await client.history(MAIN);
  model.willSummarise("A slow summary", new Gate());
  const compacting = client.request("sessions.compact", { key: MAIN });
  await until("the summary to start", () => model.summaries.length > 0);
  await client.call("chat.abort", { sessionKey: MAIN });
  await compacting;
  expect(await client.idle(MAIN)).toMatchObject({ compactionCount: 0 });
  expect((await client.history(MAIN)).messages).toEqual(before.messages);
});

test("with automatic compaction off, a full chat is left alone", async () => {
  const { client, model } = await startWithModel({ contextWindow: 8000, compaction: { enabled: false } });
  await client.turn(MAIN, filler(13_000));
  await client.turn(MAIN, filler(13_000));
  await client.turn(MAIN, "One more.");
  expect((await client.row(MAIN)).totalTokens).toBeGreaterThan(6000);
  expect(model.summaries).toEqual([]);
});
