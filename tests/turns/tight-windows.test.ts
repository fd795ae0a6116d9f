import { describe, expect, test } from "vitest";
import { filler } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { APIS } from "../support/providers/server";
import { startTurns } from "../support/turns";

test("a message larger than the window is refused, naming the setting to change", async () => {
  const { client, say } = await startTurns({ window: 4096 });
  const { message } = await client.refusal("chat.send", { sessionKey: MAIN, message: filler(40_000) });
  expect(message).toContain("contextWindow");
  expect(await say("A short one, then.")).toBe("Reply.");
});

describe.each(APIS)("%s", (api) => {
  test("whatever becomes of a message that nearly fills the window, the next is answered", async () => {
    const { client, say } = await startTurns({ api, window: 4096 });
    for (const characters of [12_000, 14_000, 16_000, 18_000]) {
      await client.end(await client.send(MAIN, filler(characters)));
      expect(await say("A short one."), `after ${characters}`).toBe("Reply.");
    }
  });

  test("more pictures than the window holds do not fail the next message", async () => {
    const { client, say } = await startTurns({ api, window: 4096 });
    const attachments = Array(6).fill({ mimeType: "image/png", content: btoa("an invented picture") });
    await client.end(
      (await client.call("chat.send", { sessionKey: MAIN, message: "Look.", attachments })).runId,
    );
    expect(await say("Just words.")).toBe("Reply.");
  });

  test.each([8, 60])("%i large results at once fit the window", async (count) => {
    const { provider, say } = await startTurns({ api, window: 4096, files: { "log.txt": filler(8000) } });
    provider.will("turn", { calls: Array(count).fill(["read", { path: "log.txt" }]) });
    expect(await say("Read the logs of order 20461187.")).toBe("Reply.");
    expect(provider.lastTurn.text).toContain("order 20461187");
    expect(await say("Thanks.")).toBe("Reply.");
    if (count === 8) expect(provider.overflows.map(({ kind, tokens }) => [kind, tokens])).toEqual([]);
  });

  test("a signed call whose arguments pass the window is shortened into a valid request", async () => {
    const { provider, say } = await startTurns({ api, window: 8000, defaults: { thinkingDefault: "low" } });
    provider.will("turn", {
      thinking: "Write.",
      calls: [["write", { path: "a.txt", content: filler(40_000) }]],
    });
    expect([await say("Write it out."), await say("Thanks.")]).toEqual(["Reply.", "Reply."]);
    expect(provider.overflows.map(({ kind, tokens }) => [kind, tokens])).toEqual([]);
  });

  test("a model that counts far more tokens than the estimate is never sent too many", async () => {
    const { client, provider, say } = await startTurns({
      api,
      window: 8000,
      files: { "log.txt": filler(1500) },
    });
    provider.density = 1.5;
    for (let n = 0; n < 25; n++) {
      provider.will("summary", { text: filler(1500) });
      provider.will("turn", { calls: [["read", { path: "log.txt" }]] }, { text: filler(1000) });
      await say(`Question ${n}.`);
    }
    expect((await client.row(MAIN)).compactionCount).toBeGreaterThan(1);
    expect(provider.overflows.map(({ kind, tokens }) => [kind, tokens])).toEqual([]);
  });
});
