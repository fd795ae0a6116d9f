import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startGateway, startWithModel } from "../support/gateway";
import { textsOf } from "../support/messages";
import { MAIN, OpenClawState } from "../support/openclaw";
import type { HistoryParams } from "../support/protocol";
import { Sandbox } from "../support/sandbox";

test("pages from the tail, by cursor or offset, give every message once", async () => {
  const sandbox = new Sandbox();
  const source = new OpenClawState(sandbox.path("openclaw"));
  source.chat(MAIN).exchanges(620);
  const { client } = await startGateway(sandbox);
  await client.call("import.run", { from: source.dir });
  const all = Array.from({ length: 620 }, (_, n) => [`Question ${n + 1}.`, `Answer ${n + 1}.`]).flat();
  const page = (params: Partial<HistoryParams>) =>
    client.call("chat.history", { sessionKey: MAIN, limit: 100, ...params });

  const newest = await page({});
  expect(textsOf(newest)).toEqual(all.slice(-100));
  expect(newest).toMatchObject({ hasMore: true, hasNewer: false, totalMessages: 1240, nextOffset: 100 });
  expect(textsOf(await page({ offset: 100 }))).toEqual(all.slice(-200, -100));
  expect(textsOf(await page({ afterSeq: 10 }))).toEqual(all.slice(10, 110));

  const collected = textsOf(newest);
  for (let current = newest; current.hasMore; ) {
    current = await page({ beforeSeq: current.messages[0].__openclaw.seq });
    collected.unshift(...textsOf(current));
  }
  expect(collected).toEqual(all);
  expect(textsOf(await sandbox.json("sessions", "history", MAIN))).toEqual(all);
});

test("an unknown key is an empty chat, and reading it creates nothing", async () => {
  const { client } = await startGateway(new Sandbox());
  expect(await client.history("agent:main:nowhere")).toMatchObject({ messages: [], sessionInfo: null });
  expect((await client.call("sessions.list", {})).totalCount).toBe(0);
});

test("each kind of event is shown, sent to the model, both or neither", async () => {
  const { sandbox, client, model } = await startWithModel();
  const source = new OpenClawState(sandbox.path("openclaw"));
  source
    .chat(MAIN)
    .exchange("Hello.", "Hi.")
    .event({ type: "custom", customType: "state", data: "only-stored" })
    .event({ type: "custom_message", customType: "note", content: "sent-not-shown", display: false })
    .event({ type: "custom_message", customType: "note", content: "sent-and-shown", display: true })
    .event({ type: "message", message: { role: "assistant", content: "Noted.", futureField: [1, 2] } });
  await client.call("import.run", { from: source.dir });
  await client.turn(MAIN, "Go on.");

  const history = await client.history(MAIN);
  expect(textsOf(history)).toEqual(["Hello.", "Hi.", "sent-and-shown", "Noted.", "Go on.", "Reply 1."]);
  expect(history.messages[3].futureField).toEqual([1, 2]);
  const sent = textsOf(model.lastTurn).join("\n");
  expect(sent).toMatch(/sent-not-shown.*sent-and-shown/s);
  expect(sent).not.toContain("only-stored");
});

test("a call that never got its result is mended in the request, not in the store", async () => {
  const { sandbox, client, model } = await startWithModel();
  const source = new OpenClawState(sandbox.path("openclaw"));
  const content = [{ type: "toolCall", id: "call1", name: "read", arguments: {} }];
  source
    .chat(MAIN)
    .event({ type: "message", message: { role: "user", content: "Read it." } })
    .event({ type: "message", message: { role: "assistant", content, stopReason: "toolUse" } });
  await client.call("import.run", { from: source.dir });
  await client.turn(MAIN, "Well?");

  expect(model.lastTurn.messages.slice(-3)).toMatchObject([
    { role: "assistant", tool_calls: [{ id: "call1" }] },
    { role: "tool", tool_call_id: "call1" },
    { role: "user" },
  ]);
  const { messages } = await client.history(MAIN);
  expect(messages.map((message) => message.role)).toEqual(["user", "assistant", "user", "assistant"]);
});

test("a stored line that has a field twice is shown by the last", async () => {
  const sandbox = new Sandbox();
  const source = new OpenClawState(sandbox.path("openclaw"));
  const message = (text: string) => `"message":{"role":"user","content":"${text}"}`;
  appendFileSync(
    source.chat(MAIN).file,
    `{"type":"message","id":"a",${message("First.")},${message("Last.")}}\n`,
  );
  await sandbox.text("import", "--from", source.dir);
  expect(textsOf(await sandbox.call("chat.history", { sessionKey: MAIN }))).toEqual(["Last."]);
});
