import { expect, test } from "vitest";
import { startGateway, startWithModel } from "../support/gateway";
import { textsOf } from "../support/messages";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";

test("a repeated send runs once: during the run, after it, and after a restart", async () => {
  const { sandbox, child, client, model } = await startWithModel();
  const gate = new Gate();
  model.willReply(gate, "Once.");
  const params = { sessionKey: MAIN, message: "Book it.", idempotencyKey: "booking-1" };
  expect(await client.call("chat.send", params)).toEqual({ runId: "booking-1", status: "started" });
  expect(await client.call("chat.send", params)).toEqual({ runId: "booking-1", status: "in_flight" });
  gate.open();
  await client.end("booking-1");
  await client.idle(MAIN);
  expect((await client.call("chat.send", params)).status).toBe("ok");

  await child.stop();
  const restarted = (await startGateway(sandbox)).client;
  expect((await restarted.call("chat.send", params)).status).toBe("ok");
  expect(textsOf(await restarted.history(MAIN))).toEqual(["Book it.", "Once."]);
  expect(model.turns).toHaveLength(1);
});

test("an acknowledged message survives kill -9, and the chat works at once", async () => {
  const { sandbox, child, client, model } = await startWithModel();
  await client.turn(MAIN, "Before.");
  const gate = new Gate();
  model.willReply(gate, "Too late.");
  await client.send(MAIN, "Remember the marmalade.");
  await child.stop("SIGKILL");
  gate.open();

  const restarted = (await startGateway(sandbox)).client;
  const history = await restarted.history(MAIN);
  expect(textsOf(history)).toEqual(["Before.", "Reply 1.", "Remember the marmalade."]);
  expect(history).toMatchObject({ inFlightRun: null, sessionInfo: { hasActiveRun: false } });
  expect((await restarted.call("sessions.search", { query: "marmalade" })).results).toHaveLength(1);
  await restarted.turn(MAIN, "Still there?");
  expect(textsOf(model.lastTurn).join("\n")).toContain("Remember the marmalade.");
});

test("an acknowledged message that was still queued survives kill -9", async () => {
  const { sandbox, child, client, model } = await startWithModel();
  model.willReply("Working", new Gate());
  await client.send(MAIN, "First.");
  await client.event("chat", (event) => event.state === "delta");
  await client.send(MAIN, "Waiting in line.");
  await child.stop("SIGKILL");

  const history = await (await startGateway(sandbox)).client.history(MAIN);
  const kept = [...textsOf(history), ...history.queued.map((message) => message.text)];
  expect(kept.filter((text) => text === "Waiting in line.")).toHaveLength(1);
});

test("SIGTERM during a reply keeps what had arrived", async () => {
  const { sandbox, child, client, model } = await startWithModel();
  model.willReply("Half a thought", new Gate());
  await client.send(MAIN, "Think aloud.");
  await client.event("chat", (event) => event.state === "delta");
  expect(await child.stop("SIGTERM")).toBe(0);
  expect(textsOf(await sandbox.json("sessions", "history", MAIN))).toEqual([
    "Think aloud.",
    "Half a thought",
  ]);
});
