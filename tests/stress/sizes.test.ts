import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { issuesOf, Patient } from "../support/doctor";
import { bytesIn } from "../support/files";
import { startGateway } from "../support/gateway";
import { keyOf } from "../support/life";
import { textOf, textsOf } from "../support/messages";
import { ModelServer } from "../support/model";
import { type Event, LegacyFolder, message } from "../support/records";
import { conversation, writer, writeState } from "./corpus";
import { expectHealthy, MB, said, seeded, sized, times, within } from "./harness";

const BIG = keyOf("big");
const prose = writer(seeded("sizes"));

/** Imports the chats. `step` then reports a call's time, and holds it to the same bound on memory. */
async function bring(name: string, bounds: Bounds, keys: string[], events: (n: number) => Iterable<Event>) {
  const [creel, model] = [new Patient(), await ModelServer.start(bounds.window ?? 200_000)];
  creel.useModel(model, { contextWindow: bounds.window ?? 200_000 });
  const from = writeState(creel.path("openclaw"), keys, events);
  const gateway = await startGateway(creel);
  const { client } = gateway;
  const step = <T>(what: string, ms: number, act: () => Promise<T>) =>
    within(gateway, `${name}: ${what}`, { ms, mb: bounds.mb }, act);
  const report = await step("import", bounds.ms, () => client.call("import.run", { from }));
  expect([report.totals.importedEntries, issuesOf(report)]).toEqual([keys.length, []]);
  const find = async (query: string) => (await client.call("sessions.search", { query })).results;
  const removeAndRestore = async (ms: number) => {
    await step("delete", ms, () => client.call("sessions.delete", { key: keys[0] }));
    await step("restore", ms, () => client.call("sessions.restore", { key: keys[0] }));
  };
  return { creel, model, client, from, step, find, removeAndRestore };
}

type Bounds = { ms: number; mb: number; window?: number };

test("a 400 MB transcript is imported, read, searched, continued, exported, deleted and restored", async () => {
  const count = sized(4 * MB, 400 * MB) / 4000;
  const text = (n: number) => `Number${n}x ${prose(3850)}`;
  const { creel, client, from, step, find, removeAndRestore } = await bring(
    "400 MB transcript",
    { ms: 15_000, mb: 150 },
    [BIG],
    () => conversation(count, text, 120),
  );
  const page = await step("last page", 100, () => client.call("chat.history", { sessionKey: BIG }));
  expect(textsOf(page).at(-1)).toContain(`Number${count}x`);
  expect(await step("search", 100, () => find("Number7x"))).toHaveLength(1);
  await step("turn", 1000, () => client.turn(BIG, "Go on."));
  await step("compaction", 5000, () => client.call("sessions.compact", { key: BIG }));
  await step("export", 10_000, () => client.call("export.run", { to: creel.path("out") }));
  const original = statSync(new LegacyFolder(from).path("agent-main-big.jsonl")).size;
  expect(bytesIn(creel.path("out"))).toBeGreaterThan(original);
  await removeAndRestore(15_000);
  expect((await client.history(BIG)).totalMessages).toBe(page.totalMessages + 3);
});

test("a 20 MB message is kept whole, whether it is imported or sent", async () => {
  const huge = `${prose(sized(1, 20) * MB)} marmalade`;
  const { client, model, step, find, removeAndRestore } = await bring(
    "20 MB message",
    { ms: 2000, mb: 400, window: 20_000_000 },
    [BIG],
    () => conversation(2, (n) => (n === 1 ? huge : "Noted.")),
  );
  await step("send", 3000, () => client.turn("main", huge));
  expect(textsOf(model.lastTurn).includes(huge)).toBe(true);
  expect(await step("search", 1000, () => find("marmalade"))).toHaveLength(2);
  await removeAndRestore(2000);
  for (const key of [BIG, "main"]) {
    const [first] = await step("history", 1500, () => said(client, key));
    expect(first === huge).toBe(true);
  }
});

test("50,000 sessions are imported, listed, searched, continued and checked", async () => {
  const keys = times(sized(500, 50_000), (n) => keyOf(`chat-${n}`));
  const { client, from, step, find, removeAndRestore } = await bring(
    "50,000 sessions",
    { ms: 20_000, mb: 300 },
    keys,
    (chat) => conversation(2, (n) => (n === 1 ? `Number${chat}x?` : prose(200))),
  );
  const list = (params: object) => client.call("sessions.list", { limit: 100, ...params });
  expect((await step("first page", 50, () => list({}))).totalCount).toBe(keys.length);
  const last = await step("last page", 200, () => list({ offset: keys.length - 100 }));
  expect(last.sessions.at(-1)?.key).toBe(keys[0]);
  expect((await step("filter", 300, () => list({ search: "chat-499" }))).count).toBeGreaterThan(0);
  expect(await step("search", 50, () => find("Number7x"))).toMatchObject([{ sessionKey: keys[7] }]);
  await step("status", 300, () => client.call("status", {}));
  await step("turn", 200, () => client.turn(keys[7], "Go on."));
  await step("turn in a new chat", 200, () => client.turn("new", "Hello."));
  await step("cleanup preview", 1000, () => client.call("sessions.cleanup", { dryRun: true }));
  await removeAndRestore(300);
  const again = await step("second import", 10_000, () => client.call("import.run", { from }));
  expect(again.totals.importedTranscriptEvents).toBe(0);
  await step("checkup", 10_000, () => expectHealthy(client));
});

test("a tree 100,000 deep is read, continued, compacted, rewound and forked", async () => {
  const depth = sized(4000, 100_000);
  function* tree() {
    for (const event of conversation(depth, (n) => `Step ${n}.`)) {
      if (event.id?.endsWith("000"))
        yield message(`side-${event.id}`, event.parentId ?? null, "Another way.");
      yield event;
    }
  }
  const { client, step } = await bring("100,000 deep", { ms: 3000, mb: 1000 }, [BIG], tree);
  const sessionKey = BIG;
  const first = await step("first page", 100, () =>
    client.call("chat.history", { sessionKey, messageId: "m1" }),
  );
  expect([first.totalMessages, textOf(first.messages[0])]).toEqual([depth, "Step 1."]);
  const { branches } = await step("branches", 1000, () =>
    client.call("sessions.branches.list", { sessionKey }),
  );
  expect(branches.length).toBeGreaterThan(1);
  await step("context preview", 3000, () => client.call("context.preview", { sessionKey }));
  await step("turn", 10_000, () => client.turn(BIG, "Go on."));
  await step("next turn", 500, () => client.turn(BIG, "And on."));
  const entryId = `m${depth - 1}`;
  const fork = await step("fork", 3000, () => client.call("sessions.fork", { sessionKey, entryId }));
  await step("rewind", 2000, () => client.call("sessions.rewind", { sessionKey, entryId }));
  for (const key of [BIG, fork.sessionKey]) {
    expect(textsOf(await client.history(key)).at(-1)).toBe(`Step ${depth - 2}.`);
  }
  await expectHealthy(client);
});
