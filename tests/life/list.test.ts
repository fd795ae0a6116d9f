import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { HOUR, keyOf, Life, MINUTE, NEW_YEAR } from "../support/life";
import { filler } from "../support/messages";
import { MAIN } from "../support/openclaw";
import type { PatchParams } from "../support/protocol";
import { Random } from "../support/random";
import { header, LegacyFolder } from "../support/records";

const [OLD, MIDDLE, NEW] = ["old", "middle", "new"].map(keyOf);

async function startListing() {
  const life = await Life.start();
  await life.bring(HOUR, [OLD, MIDDLE, NEW]);
  const patch = async (key: string, fields: Omit<PatchParams, "key">) =>
    (await life.call("sessions.patch", { key, ...fields })).session;
  return { life, patch };
}

test("a pin sorts first, archiving hides and unpins, and a message brings the chat back", async () => {
  const { life, patch } = await startListing();
  expect(await patch(OLD, { pinned: true })).toMatchObject({ pinned: true, pinnedAt: life.now });
  life.advance(MINUTE);
  await life.tell(MIDDLE, "Newer than the pin.");
  expect(await life.keys()).toEqual([OLD, MIDDLE, NEW]);

  const archived = await patch(OLD, { archived: true });
  expect(archived).toMatchObject({ archived: true, archivedAt: life.now, pinned: false });
  expect(archived.pinnedAt).toBeUndefined();
  expect([await life.keys(), await life.keys({ archived: true })]).toEqual([[MIDDLE, NEW], [OLD]]);
  await life.tell(OLD, "Again.");
  expect(await life.client.row(OLD)).toMatchObject({ archived: false, pinned: false });
});

test("the server sets the times, and stores no booleans", async () => {
  const { life } = await startListing();
  await life.client.request("sessions.patch", { key: OLD, archivedAt: 5, pinnedAt: 5, pinned: true });
  const { pinnedAt, archivedAt, pinned } = await life.entry(OLD);
  expect([pinnedAt, archivedAt, pinned]).toEqual([life.now, undefined, undefined]);
});

test("a label is unique, and a change meant for another session or chat is refused", async () => {
  const { life, patch } = await startListing();
  expect(await patch(OLD, { label: "Boats" })).toMatchObject({ title: "Boats" });
  expect(await life.refusal("sessions.patch", { key: NEW, label: "Boats", pinned: true })).toContain(OLD);
  await life.refusal("sessions.patch", { key: NEW, expectedSessionId: "another", pinned: true });
  expect((await life.client.row(NEW)).pinned).toBe(false);
  expect((await patch(OLD, { label: "" })).label).toBeUndefined();
  expect(await patch(NEW, { label: "Boats" })).toMatchObject({ label: "Boats" });
});

test("a chat is unread once marked, or once a run ends after it was read", async () => {
  const life = await Life.start();
  const { sessionKey: key } = await life.hear({ peerId: "1" });
  const isUnread = async () => (await life.client.row(key)).unread;
  const mark = async (unread: boolean) => (await life.call("sessions.patch", { key, unread })).entry;
  expect(await isUnread()).toBe(false);
  expect(await mark(true)).toMatchObject({ markedUnreadAt: life.now });
  expect(await life.keys({ unread: true })).toEqual([key]);
  expect(await mark(false)).toMatchObject({ lastReadAt: life.now });
  expect(await isUnread()).toBe(false);

  life.advance(MINUTE);
  const { finish } = await life.keepBusy(key);
  expect(await isUnread()).toBe(false);
  life.advance(MINUTE);
  await finish();
  expect(await life.client.row(key)).toMatchObject({ unread: true, lastActivityAt: life.now });
  await mark(false);
  life.advance(MINUTE);
  await life.hear({ peerId: "1" });
  expect(await isUnread()).toBe(true);
});

test("a cron run makes its chat unread, and a heartbeat, a rename or a compaction does not", async () => {
  const life = await Life.start();
  const job = await life.addJob(NEW_YEAR);
  const jobChat = keyOf(`cron:${job.id}`);
  await life.runJob(job.id);
  await life.tell(MAIN, "Hello.");
  for (const key of [MAIN, jobChat]) await life.call("sessions.patch", { key, unread: false });
  life.advance(MINUTE);
  await life.call("wake", { text: "Anything?" });
  await life.request("Anything?");
  await life.client.idle(MAIN);
  await life.call("sessions.compact", { key: MAIN });
  await life.call("sessions.patch", { key: MAIN, label: "Home" });
  await life.runJob(job.id);
  expect(await life.keys({ unread: true })).toEqual([jobChat]);
});

test("the list is filtered by agent and kind, and sorted by fullness or size, page by page", async () => {
  const life = await Life.start();
  const [group, hook, work] = [keyOf("slack:group:g"), keyOf("hook:h"), "agent:work:main"];
  const source = life.source();
  source.chat(group).exchange("Full.", filler(60_000));
  source.chat(work).exchange("Large.", new Random("size").noise(12_000));
  source.chat(hook).exchange("Small.", "Yes.");
  await life.call("import.run", { from: source.dir });
  await life.call("sessions.patch", { key: hook, pinned: true });
  expect(await life.keys({ kind: "group" })).toEqual([group]);
  expect(await life.keys({ kind: "hook", agentId: "work" })).toEqual([]);
  expect(await life.keys({ sortBy: "fullness" })).toEqual([group, work, hook]);
  expect(await life.keys({ sortBy: "size" })).toEqual([work, group, hook]);
  expect(await life.keys({ sortBy: "size", limit: 1, offset: 1 })).toEqual([group]);

  await life.call("sessions.reset", { key: work });
  const [largest] = (await life.call("sessions.list", { sortBy: "size" })).sessions;
  expect([largest.key, largest.sizeBytes]).toEqual([work, expect.toSatisfy((bytes) => bytes > 8000)]);
});

test("a name, a pin and archiving outlast a newer copy from OpenClaw", async () => {
  const life = await Life.start();
  const source = life.source();
  const chats = [OLD, NEW].map((key) => source.chat(key, { label: key }).exchanges(1));
  await life.call("import.run", { from: source.dir });
  await life.call("sessions.patch", { key: OLD, label: "Mine", pinned: true });
  await life.call("sessions.patch", { key: NEW, archived: true });
  for (const chat of chats) chat.exchange("More?", "More.");
  await life.call("import.run", { from: source.dir });
  const { sessions } = await life.call("sessions.list", {});
  expect(sessions).toMatchObject([{ key: OLD, label: "Mine", pinned: true, messageCount: 4 }]);
});

test("among many rows with a large snapshot each, a list carries none and an update writes one", async () => {
  const life = await Life.start();
  const skillsSnapshot = { prompt: new Random("snapshot").noise(50_000) };
  const source = new LegacyFolder(life.path("openclaw"));
  const rows = Array.from({ length: 200 }, (_, n) => {
    source.write(`s${n}.jsonl`, [header(`s${n}`)]);
    return [keyOf(`chat-${n}`), { sessionId: `s${n}`, updatedAt: life.now, skillsSnapshot }];
  });
  source.write("sessions.json", [Object.fromEntries(rows)]);
  await life.call("import.run", { from: source.dir });
  await life.call("store.vacuum", {});
  expect(JSON.stringify(await life.call("sessions.list", {})).length).toBeLessThan(200 * 2000);

  const { entry } = await life.call("sessions.patch", { key: keyOf("chat-7"), label: "Seven" });
  expect(entry).toMatchObject({ label: "Seven", skillsSnapshot });
  expect(statSync(`${life.storePath()}-wal`).size).toBeLessThan(500_000);
});

test("the same list, asked for again, shows whatever has changed since", async () => {
  const life = await Life.start();
  const list = () => life.call("sessions.list", { limit: 10 });
  await life.tell(MAIN, "Hello.");
  const first = await list();
  life.advance(1000);
  expect(await list()).toEqual({ ...first, ts: first.ts + 1000 });

  await life.call("sessions.patch", { key: MAIN, label: "Boats" });
  expect((await list()).sessions).toMatchObject([{ title: "Boats", hasActiveRun: false }]);
  const { finish } = await life.keepBusy(MAIN);
  expect((await list()).sessions).toMatchObject([{ hasActiveRun: true }]);
  await finish();
  expect((await list()).sessions).toMatchObject([{ hasActiveRun: false, messageCount: 4 }]);
  await life.call("settings.set", { key: "agents.defaults.contextTokens", value: 9000 });
  expect((await list()).sessions).toMatchObject([{ contextTokens: 9000 }]);
});
