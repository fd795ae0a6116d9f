// A refusal may look like one thing and be another. None of these may cost the chat its context.
import { expect, test } from "vitest";
import { type Chat, MAIN } from "../support/openclaw";
import { Provider } from "../support/providers/server";
import { checkpoints, failure, shown, startTurns } from "../support/turns";

const attachments = [{ mimeType: "image/png", content: "AAAA" }];
const hasPicture = ({ items }: Provider["lastTurn"]) => items.some((item) => item.kind === "image");

test.each([
  [500, "Post http://runner/completion: context deadline exceeded"],
  [400, "The maximum tokens you requested exceeds the model limit of 4096."],
])("HTTP %i %s neither compacts nor shrinks the window", async (status, message) => {
  const { client, provider } = await startTurns({
    window: 200_000,
    past: (chat) => chat.exchanges(20, 1600),
  });
  provider.will("turn", ...Array(3).fill({ status, message, headers: { "retry-after": "0" } }));
  expect(await failure(client, "Go on.")).toContain(`HTTP ${status}`);
  expect(await checkpoints(client)).toEqual([]);
  expect((await client.row(MAIN)).contextTokens).toBe(200_000);
});

test("a smaller fallback leaves the chat's context as it was", async () => {
  const small = await Provider.start("openai-completions", 4096);
  const past = (chat: Chat) => chat.exchanges(20, 1600);
  const { client, provider, say } = await startTurns({ others: { small }, fallbacks: ["small"], past });
  provider.will("turn", { status: 402, message: "No credit left" });
  await say("First.");
  await say("Second.");
  expect(small.requests.map((request) => request.kind)).toEqual(["turn"]);
  expect(await checkpoints(client)).toEqual([]);
  expect(provider.lastTurn.tokens).toBeGreaterThan(provider.requests[0].tokens);
});

test("an empty reply goes to the fallback", async () => {
  const second = await Provider.start();
  const { provider, say } = await startTurns({ others: { second }, fallbacks: ["second"] });
  provider.will("turn", { text: "" });
  second.will("turn", { text: "From the second." });
  expect(await say("Hello?")).toBe("From the second.");
});

test("a picture stays out only if leaving it out helped", async () => {
  const { client, provider, say } = await startTurns();
  const refusal = { status: 400, message: "content must be a string" };
  provider.will("turn", refusal, refusal);
  const { runId } = await client.call("chat.send", { sessionKey: MAIN, message: "Look.", attachments });
  expect((await client.end(runId)).state).toBe("error");
  await say("Again.");
  expect(provider.requests.map(hasPicture)).toEqual([true, false, true]);

  provider.will("turn", refusal);
  await say("Once more.");
  await say("And on.");
  expect(provider.requests.slice(3).map(hasPicture)).toEqual([true, false, false]);
  expect(await shown(client)).toMatch(/picture is left out/);
});
