import { expect, test } from "vitest";
import { startGateway } from "../support/gateway";
import { filler, textOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { Provider } from "../support/providers/server";
import { Sandbox } from "../support/sandbox";
import { shown, startTurns } from "../support/turns";

test("/status gives the model and the meter, and the model sees no command", async () => {
  const { client, provider, say } = await startTurns({ window: 128_000 });
  provider.will("turn", { text: "Hello.", usage: { prompt: 12_700, output: 100 } });
  await say("Hi.");
  expect(await say("/status")).toMatch(
    /first\/strict-model.*12,800 of 128,000.*compacts at 108,000.*Compactions: 0/s,
  );
  await say("/usr/bin is a folder.");
  expect(provider.lastTurn.text).toBe("Hi.\nHello.\n/usr/bin is a folder.");
  const { commands } = await client.call("commands.list", {});
  expect(JSON.stringify(commands)).toMatch(/status.*compact.*model.*think.*verbose/);
});

test("commands work with no model, and from the command line", async () => {
  const sandbox = new Sandbox();
  const { client } = await startGateway(sandbox);
  expect(textOf((await client.turn(MAIN, "/status")).message)).toContain("no model");
  await sandbox.call("chat.send", { sessionKey: MAIN, message: "/think high" });
  await expect.poll(async () => (await client.row(MAIN)).thinkingLevel).toBe("high");
});

test("/model changes one chat, and a wrong name changes nothing", async () => {
  const second = await Provider.start("openai-responses", 9000);
  const { client, provider, say } = await startTurns({ others: { second } });
  expect(await say("/model")).toContain("second/strict-model");
  await say("/model second/strict-model");
  expect(await say("/model nowhere/nothing")).toContain("nowhere");
  expect(await client.row(MAIN)).toMatchObject({ modelProvider: "second", contextTokens: 9000 });
  await say("Here.");
  await say("Elsewhere.", "agent:main:other");
  await say("/model default");
  await say("Back.");
  expect([provider.requests.length, second.requests.length]).toEqual([2, 1]);
});

test("/think changes the request, and a wrong level changes nothing", async () => {
  const { provider, say } = await startTurns();
  await say("/think high");
  expect(await say("/think furiously")).toContain("minimal");
  await say("Hard one.");
  expect(provider.lastTurn.body.reasoning_effort).toBe("high");
  await say("/think off");
  await say("Easy one.");
  expect(provider.lastTurn.thinks).toBe(false);
});

test.each([undefined, 1000])(
  "/compact keeps a tail only if keepRecentTokens is set (%s)",
  async (keepRecentTokens) => {
    const { provider, say } = await startTurns({
      compaction: { keepRecentTokens },
      past: (chat) => chat.exchanges(10, 1600),
    });
    expect(await say("/compact Mind the\nferry times.")).toMatch(/^Compacted from/);
    expect(provider.of("summary")[0].text).toContain("Mind the\nferry times.");
    await say("Go on.");
    expect(provider.lastTurn.text).toContain("Digest 1.");
    expect(provider.lastTurn.text.includes("Answer 10.")).toBe(keepRecentTokens !== undefined);
  },
);

test("an automatic compaction is logged, and announced only after /verbose on", async () => {
  const { child, client, provider, say } = await startTurns({ window: 8000 });
  const fill = async () => {
    const { compactionCount } = await client.row(MAIN);
    while ((await client.row(MAIN)).compactionCount === compactionCount) await say(filler(4000));
  };
  await say("Hello.");
  await fill();
  expect(await shown(client)).not.toContain("🧹");
  await expect
    .poll(() => child.stderr)
    .toMatch(/embedded run auto-compaction start.*embedded run auto-compaction complete/s);

  await say("/verbose on");
  await fill();
  const line = "🧹 Auto-compaction complete (count 2).";
  await client.event("chat", (event) => textOf(event.message) === line);
  expect(await shown(client)).toContain(line);
  expect(await say("/status")).toContain("Compactions: 2");
  await say("Go on.");
  expect(provider.lastTurn.text).not.toContain("🧹");
});

test("status and sessions tell of a compaction", async () => {
  const { sandbox, say } = await startTurns({ past: (chat) => chat.exchanges(4, 400) });
  expect(await sandbox.text("status")).not.toContain("Compacted");
  await say("/compact");
  expect(await sandbox.text("status")).toMatch(/Compacted .*Main chat/);
  expect(await sandbox.text("sessions")).toContain("Main chat (1 compaction)");
});
