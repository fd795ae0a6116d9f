import { expect, test } from "vitest";
import { startWithModel } from "../support/gateway";
import { textOf, textsOf } from "../support/messages";
import { Gate, tokensIn } from "../support/model";
import { MAIN } from "../support/openclaw";
import { until } from "../support/wait";

test("a reply streams while the model is still writing, and is then stored", async () => {
  const { client, model } = await startWithModel();
  const gate = new Gate();
  model.willReply("High tide ", gate, "is at ", "noon 🌊");
  const runId = await client.send("main", "When is high tide?");

  const delta = await client.event("chat", (event) => event.state === "delta");
  expect(delta).toMatchObject({ runId, sessionKey: MAIN, deltaText: "High tide " });
  expect(await client.history(MAIN)).toMatchObject({
    inFlightRun: { runId, text: "High tide " },
    sessionInfo: { hasActiveRun: true },
  });

  gate.open();
  const end = await client.end(runId);
  expect([end.state, textOf(end.message)]).toEqual(["final", "High tide is at noon 🌊"]);
  expect(textsOf(await client.history(MAIN))).toEqual(["When is high tide?", "High tide is at noon 🌊"]);
});

test("the meter is what the provider last reported, not a running total", async () => {
  const { client, model } = await startWithModel({ contextWindow: 9000 });
  await client.turn(MAIN, "First.");
  await client.turn(MAIN, "Second.");
  expect(await client.row(MAIN)).toMatchObject({
    totalTokens: model.lastTurn.promptTokens + tokensIn(model.lastTurn.reply),
    totalTokensFresh: true,
    contextTokens: 9000,
  });
});

test("Stop hangs up on the model, keeps the partial reply and frees the chat", async () => {
  const { client, model } = await startWithModel();
  model.willReply("The first half", new Gate(), " and the second.");
  const runId = await client.send(MAIN, "Tell me everything.");
  await client.event("chat", (event) => event.state === "delta");

  expect(await client.call("chat.abort", { sessionKey: MAIN })).toMatchObject({
    aborted: true,
    runIds: [runId],
  });
  expect((await client.end(runId)).state).toBe("aborted");
  await until("the model to be let go", () => model.lastTurn.abandoned);
  const { messages } = await client.history(MAIN);
  expect([textOf(messages[1]), messages[1].stopReason]).toEqual(["The first half", "aborted"]);

  expect(textOf((await client.turn(MAIN, "Shorter, please.")).message)).toBe("Reply 2.");
  expect((await client.call("chat.abort", { sessionKey: MAIN })).aborted).toBe(false);
});

test("a message sent during a reply waits its turn and sees that reply", async () => {
  const { client, model } = await startWithModel();
  const gate = new Gate();
  model.willReply("One", gate, " done.");
  await client.send(MAIN, "First.");
  await client.event("chat", (event) => event.state === "delta");
  const second = await client.send(MAIN, "Second.");
  expect((await client.history(MAIN)).queued).toEqual([{ runId: second, text: "Second." }]);
  expect(model.turns).toHaveLength(1);

  gate.open();
  await client.end(second);
  expect(textsOf(model.lastTurn).slice(-3)).toEqual(["First.", "One done.", "Second."]);
  const history = await client.history(MAIN);
  expect(textsOf(history)).toEqual(["First.", "One done.", "Second.", "Reply 2."]);
  expect(history.queued).toEqual([]);
});

test("a slow chat holds up no other, and no text crosses between them", async () => {
  const { client, model } = await startWithModel();
  model.willReply("Thinking about quinces", new Gate());
  await client.send(MAIN, "About quinces.");
  await client.event("chat", (event) => event.state === "delta");
  await client.turn("agent:main:other", "About tides.");
  expect(JSON.stringify(model.lastTurn.messages)).not.toContain("quinces");
  expect((await client.row(MAIN)).hasActiveRun).toBe(true);
});
