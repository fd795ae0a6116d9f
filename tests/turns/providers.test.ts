import { describe, expect, test } from "vitest";
import { filler, textOf } from "../support/messages";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import { APIS, Provider } from "../support/providers/server";
import type { Json } from "../support/providers/wire";
import { startTurns, stored } from "../support/turns";

const files = { "tides.txt": "High tide at noon.", "winds.txt": "A westerly." };
const bothFiles: [string, object][] = Object.keys(files).map((path) => ["read", { path }]);

describe.each(APIS)("%s", (api) => {
  test("a reply streams, and the key goes in the API's own header", async () => {
    const { client, provider } = await startTurns({ api });
    const gate = new Gate();
    provider.will("turn", { text: ["High tide ", gate, "is at noon 🌊"] });
    const runId = await client.send(MAIN, "When?");
    expect((await client.event("chat", (event) => event.state === "delta")).deltaText).toBe("High tide ");
    gate.open();
    expect(textOf((await client.end(runId)).message)).toBe("High tide is at noon 🌊");
    expect(provider.lastTurn).toMatchObject({ key: "key-of-first", thinks: false });
  });

  test("calls are run, and their results go back with the signed thinking", async () => {
    const { client, provider, say } = await startTurns({
      api,
      files,
      defaults: { thinkingDefault: "medium" },
    });
    provider.will(
      "turn",
      { thinking: "Two files matter.", text: "Looking.", calls: bothFiles },
      { text: "Sail." },
    );
    expect(await say("Shall I sail?")).toBe("Sail.");
    expect(provider.results).toEqual(Object.values(files));
    const { items, thinks, body } = provider.lastTurn;
    expect(thinks).toBe(true);
    if (api === "google-generative-ai") {
      expect(body.contents[1].parts[1].thoughtSignature).toMatch(/^[\w-]{16}$/);
    } else {
      expect(items[1]).toEqual({ kind: "reasoning", text: "Two files matter." });
    }
    const [, step] = await stored(client);
    expect(step.content).toMatchObject([
      { type: "thinking", thinking: expect.stringContaining("Two files matter.") },
      { type: "text", text: "Looking." },
      { type: "toolCall", name: "read", arguments: { path: "tides.txt" } },
      { type: "toolCall", name: "read", arguments: { path: "winds.txt" } },
    ]);
    await say("And tomorrow?");
  });

  test("a picture reaches the model, with or without words", async () => {
    const { client, provider } = await startTurns({ api });
    const content = Buffer.from("an invented picture").toString("base64");
    for (const message of ["What is this?", ""]) {
      const attachments = [{ mimeType: "image/png", content }];
      const { runId } = await client.call("chat.send", { sessionKey: MAIN, message, attachments });
      expect((await client.end(runId)).state).toBe("final");
      expect(provider.lastTurn.items.at(-1)).toEqual({ kind: "image", text: content });
    }
  });

  test("cached tokens are counted once", async () => {
    const { client, provider, say } = await startTurns({ api, window: 200_000 });
    provider.will("turn", { text: "Yes.", usage: { prompt: 100_000, cached: 90_000, output: 20 } });
    await say("Ready?");
    expect(await client.row(MAIN)).toMatchObject({ totalTokens: 100_020, totalTokensFresh: true });
    expect((await stored(client))[1].usage).toMatchObject({ cacheRead: 90_000, output: 20 });
  });

  test("the window comes from the server", async () => {
    const { client, say } = await startTurns({ api, window: 12_345, statedWindow: null });
    await say("Hello.");
    expect(await client.row(MAIN)).toMatchObject({ contextTokens: 12_345, contextTokensKnown: true });
  });

  test("a window smaller than the settings say is recovered from", async () => {
    const { client, provider, say } = await startTurns({
      api,
      window: 8000,
      statedWindow: 64_000,
      past: (chat) => chat.exchanges(40, 1600),
    });
    const { sessionId } = await client.row(MAIN);
    expect(await say("Where were we?")).toBe("Reply.");
    expect(provider.overflows).not.toEqual([]);
    expect(provider.lastTurn.text).toMatch(/Digest \d+\..*Where were we\?$/s);
    expect((await client.row(MAIN)).sessionId).toBe(sessionId);
    expect(await say("Go on.")).toBe("Reply.");
  });

  test("a history of unpaired and empty records is sent in a valid form, and stays as it is", async () => {
    const record = (role: string, content: object[], fields = {}) => ({
      type: "message",
      message: { role, content, ...fields },
    });
    const call = (id: string) => ({ type: "toolCall", id, name: "read", arguments: {} });
    const result = (toolCallId: string, text: string) =>
      record("toolResult", [{ type: "text", text }], { toolCallId });
    const records = [
      record("assistant", [{ type: "thinking", thinking: "Hm.", thinkingSignature: "theirs" }, call("a|b")]),
      record("user", [{ type: "text", text: "Interrupting with half an emoji: \ud83c" }]),
      result("a|b", ""),
      result("never-called", "An orphan."),
      record("assistant", [], { stopReason: "error" }),
      record("user", [{ type: "text", text: " " }]),
      record("assistant", [{ type: "text", text: "\n" }, call("twice"), call("twice")]),
      result("twice", "Once."),
      record("assistant", [call("cut-off")], { stopReason: "aborted" }),
    ];
    const { client, provider, say } = await startTurns({
      api,
      past: (chat) => records.map((one) => chat.event(one)),
    });
    const before = await stored(client);
    expect(await say("Still there?")).toBe("Reply.");
    expect(provider.lastTurn.text).toContain("half an emoji: \ufffd");
    expect((await stored(client)).slice(0, before.length)).toEqual(before);
  });

  if (api === "openai-completions") return;
  test("stale signatures are refused once, and then left out", async () => {
    const { provider, say } = await startTurns({ api, files, defaults: { thinkingDefault: "medium" } });
    provider.will("turn", { thinking: "Read first.", calls: bothFiles });
    await say("First.");
    provider.secret = "another";
    expect([await say("Second."), await say("Third.")]).toEqual(["Reply.", "Reply."]);
    expect(provider.invalid.splice(0)).toEqual([expect.stringMatching(/signature|encrypted/)]);
  });
});

test("a chat goes from each provider to each other, with its tools and thinking", async () => {
  const servers = await Promise.all(APIS.map((api) => Provider.start(api)));
  const others = Object.fromEntries(servers.map((server, at) => [`p${at}`, server]));
  const { say } = await startTurns({ others, files, defaults: { thinkingDefault: "medium" } });
  for (const [turn, at] of [0, 1, 2, 3, 0, 2, 0, 3, 1, 3, 2, 1, 0].entries()) {
    const server = servers[at];
    await say(`/model p${at}/${server.id}`);
    server.will(
      "turn",
      { thinking: `Thought ${turn}.`, calls: bothFiles },
      { thinking: "So.", text: `Done ${turn}.` },
    );
    expect(await say(`Turn ${turn}.`)).toBe(`Done ${turn}.`);
    expect(server.results).toHaveLength(2 * (turn + 1));
  }
});

test("Gemini gets each call's id back with its result", async () => {
  const { provider, say } = await startTurns({ api: "google-generative-ai", files });
  provider.will("turn", { calls: bothFiles });
  await say("Read both.");
  const { parts } = provider.lastTurn.body.contents[2];
  expect(parts.map((part: Json) => part.functionResponse.id)).toEqual(["call_1", "call_2"]);
});

test("Responses gets the phase of each of its messages back", async () => {
  const { provider, say } = await startTurns({ api: "openai-responses", files });
  provider.will("turn", { text: "Looking.", calls: bothFiles });
  await say("Read both.");
  await say("Thanks.");
  const replies = provider.lastTurn.body.input.filter((item: Json) => item.role === "assistant");
  expect(replies.map((item: Json) => item.phase)).toEqual(["commentary", "final_answer"]);
});

test("Anthropic gets back a thinking block that has a signature and no text", async () => {
  const { provider, say } = await startTurns({
    api: "anthropic-messages",
    files,
    defaults: { thinkingDefault: "high" },
  });
  provider.will("turn", { thinking: "", calls: bothFiles });
  await say("Read both.");
  expect(provider.lastTurn.items[1]).toEqual({ kind: "reasoning", text: "" });
});

// Anthropic drops its cache of the messages whenever the thinking parameters change.
test("Anthropic's thinking budget stays the same as the chat fills", async () => {
  const { client, provider, say } = await startTurns({
    api: "anthropic-messages",
    window: 200_000,
    defaults: { thinkingDefault: "high" },
  });
  for (let n = 0; n < 7; n++) await say(filler(100_000));
  expect((await client.row(MAIN)).compactionCount).toBe(0);
  const budgets = provider.of("turn").map((request) => request.body.thinking.budget_tokens);
  expect(budgets).toEqual(budgets.map(() => budgets[0]));
});
