import { expect, test } from "vitest";
import { MAIN } from "../support/openclaw";
import { APIS, Provider } from "../support/providers/server";
import { checkpoints, failure, shown, startTurns } from "../support/turns";

const busy = (status: number, wait = "0") => ({ status, message: "Busy", headers: { "retry-after": wait } });

test.each([429, 500, 529])("HTTP %i is tried twice more, and no further", async (status) => {
  const { client, provider, say } = await startTurns();
  provider.will("turn", busy(status), busy(status));
  expect(await say("First.")).toBe("Reply.");
  provider.will("turn", busy(status), busy(status), busy(status));
  expect(await failure(client, "Second.")).toContain(`HTTP ${status}`);
  expect(provider.requests).toHaveLength(6);
});

test.each(["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])(
  "Retry-After: %s is reported, not cut short",
  async (wait) => {
    const { client, provider } = await startTurns();
    provider.will("turn", busy(429, wait));
    expect(await failure(client, "Hello?")).toMatch(/rate limit/);
    expect(provider.requests).toHaveLength(1);
  },
);

test("Stop ends the wait that Retry-After asks for", async () => {
  const { client, provider } = await startTurns();
  provider.will("turn", busy(429, "59"));
  const runId = await client.send(MAIN, "Hello?");
  await expect.poll(() => provider.requests.length).toBe(1);
  await client.call("chat.abort", { sessionKey: MAIN });
  expect((await client.end(runId)).state).toBe("aborted");
  expect(provider.requests).toHaveLength(1);
});

test("the fallbacks are tried in order, the user is told, and the next turn starts from the top", async () => {
  const others = {
    second: await Provider.start("anthropic-messages"),
    third: await Provider.start("google-generative-ai"),
  };
  const { client, provider, say } = await startTurns({ others, fallbacks: ["second", "third"] });
  provider.will("turn", { status: 402, message: "No credit left" });
  others.second.will("turn", { status: 401, message: "Bad key" });
  others.third.will("turn", { calls: [["read", { path: "." }]] }, { text: "From the third." });
  expect(await say("Hello?")).toBe("From the third.");
  expect(await shown(client)).toMatch(/third\/strict-model.*No credit left/);
  expect(await say("Again.")).toBe("Reply.");
  expect([provider, others.second, others.third].map((server) => server.requests.length)).toEqual([2, 1, 2]);
  expect(provider.lastTurn.text).not.toContain("No credit left");
});

test("a fallback with a smaller window gets a request that fits", async () => {
  const small = await Provider.start("anthropic-messages", 4096);
  const { provider, say } = await startTurns({
    others: { small },
    fallbacks: ["small"],
    past: (chat) => chat.exchanges(20, 1600),
  });
  await provider.stop();
  expect(await say("Hello?")).toBe("Reply.");
  expect(small.overflows).toEqual([]);
});

test("when every model fails, the first one's cause is given", async () => {
  const second = await Provider.start();
  const { client, provider } = await startTurns({ others: { second }, fallbacks: ["second"] });
  provider.will("turn", { status: 402, message: "No credit left" });
  second.will("turn", { status: 401, message: "Bad key" });
  expect(await failure(client, "Hello?")).toContain("No credit left");
});

test.each([401, 402, 429])("a spare key is used after HTTP %i, and no other provider's", async (status) => {
  const profiles = {
    "elsewhere:own": { provider: "elsewhere", apiKey: "foreign-key" },
    "first:spare": { provider: "first", apiKey: "spare-key" },
  };
  const { provider, say } = await startTurns({ settings: { auth: { profiles } } });
  provider.will("turn", { status, message: "Not with this one" });
  expect(await say("Hello?")).toBe("Reply.");
  expect(provider.requests.map((request) => request.key)).toEqual(["key-of-first", "spare-key"]);
});

test("a refused picture is left out from then on, the user is told, and nothing is compacted", async () => {
  const { client, provider, say } = await startTurns({ api: "anthropic-messages" });
  provider.will("turn", {
    status: 400,
    message: "image exceeds 5 MB maximum: 6000000 bytes > 5242880 bytes",
  });
  const attachments = [{ mimeType: "image/png", content: Buffer.alloc(6_000_000, 1).toString("base64") }];
  await client.end(
    (await client.call("chat.send", { sessionKey: MAIN, message: "Look.", attachments })).runId,
  );
  expect(await say("Just words.")).toBe("Reply.");
  const withPicture = provider.requests.filter(({ items }) => items.some((item) => item.kind === "image"));
  expect(withPicture).toHaveLength(1);
  expect(await shown(client)).toMatch(/picture is left out/);
  expect(await checkpoints(client)).toEqual([]);
});

const wrapped = { status: 503, message: "upstream error: the context length was exceeded by this prompt" };

test("an overflow wrapped in a 503 is compacted and retried", async () => {
  const { client, provider, say } = await startTurns({ past: (chat) => chat.exchanges(20, 1600) });
  provider.will("turn", wrapped);
  expect(await say("Go on.")).toBe("Reply.");
  expect(await checkpoints(client)).toHaveLength(1);
  expect(provider.lastTurn.tokens).toBeLessThan(provider.requests[0].tokens / 2);
});

test("an overflow that never ends is given up on, with advice, in the same session", async () => {
  const { client, provider } = await startTurns({ past: (chat) => chat.exchanges(20, 1600) });
  const { sessionId } = await client.row(MAIN);
  provider.will("turn", ...Array(20).fill(wrapped));
  expect(await failure(client, "Go on.")).toMatch(/retry.*\/compact.*new/);
  expect(provider.of("turn").length).toBeLessThanOrEqual(4);
  expect((await client.row(MAIN)).sessionId).toBe(sessionId);
});

test("neither a bill nor a reply that speaks of tokens is taken for an overflow", async () => {
  const { client, provider, say } = await startTurns({ past: (chat) => chat.exchanges(20, 1600) });
  const text = "Context overflow: prompt is too long: 9000 tokens > 8000 maximum";
  provider.will("turn", { text }, { status: 402, message: "This prompt exceeds the tokens you can pay for" });
  expect(await say("Quote an error.")).toBe(text);
  expect(await failure(client, "Again.")).toContain("you can pay for");
  expect(provider.requests.map((request) => request.kind)).toEqual(["turn", "turn"]);
});

test("a request above the limit for a minute is not retried, and compacting is offered", async () => {
  const { client, provider } = await startTurns();
  const message = "Request too large on tokens per minute (TPM): Limit 12000, Requested 14000";
  provider.will("turn", { status: 429, message });
  expect(await failure(client, "Hello?")).toMatch(/waiting will not help.*\/compact/);
  expect(provider.requests).toHaveLength(1);
});

test.each(APIS)("an error inside a stream of %s is handled by its cause", async (api) => {
  const { client, provider, say } = await startTurns({ api, past: (chat) => chat.exchanges(20, 1600) });
  provider.will("turn", { status: 500, message: "Overloaded", inStream: true });
  expect(await say("First.")).toBe("Reply.");
  expect(await checkpoints(client)).toEqual([]);
  provider.will("turn", { status: 400, message: "Your input exceeds the context window", inStream: true });
  expect(await say("Second.")).toBe("Reply.");
  expect(await checkpoints(client)).toHaveLength(1);
});

test.each([
  ["prompt is too long: 212345 tokens > 200000 maximum", 212_345, 212_345],
  ["the context length was exceeded by this prompt", 180_001, 200_001],
])("the compaction after %j records a size that is over budget", async (message, least, most) => {
  const { client, provider, say } = await startTurns({
    window: 200_000,
    past: (chat) => chat.exchanges(20, 1600),
  });
  provider.will("turn", { status: 400, message });
  await say("Go on.");
  const [{ tokensBefore }] = await checkpoints(client);
  expect(tokensBefore).toBeGreaterThanOrEqual(least);
  expect(tokensBefore).toBeLessThanOrEqual(most);
});
