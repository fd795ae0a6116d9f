import { expect, test } from "vitest";
import { keyOf, Life, MINUTE } from "../support/life";
import { filler } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { Provider } from "../support/providers/server";

const TRIP = ["Plan a trip.", "Where to?", "To Oslo.", "By ferry?"];

async function startTrip(life?: Life) {
  life ??= await Life.start();
  life.provider.will("turn", { text: TRIP[1] }, { text: TRIP[3] });
  await life.tell(MAIN, TRIP[0]);
  await life.tell(MAIN, TRIP[2]);
  life.advance(MINUTE);
  return life;
}

const rewind = async (life: Life, text: string, summarize?: boolean) =>
  life.call("sessions.rewind", { sessionKey: MAIN, entryId: await life.idOf(text), summarize });
const branches = async (life: Life) =>
  (await life.call("sessions.branches.list", { sessionKey: MAIN })).branches;

/** What the model sees of a chat with its next message. */
async function context(life: Life, key = MAIN): Promise<string[]> {
  await life.tell(key, "Go on.");
  return life.provider.lastTurn.items.slice(0, -1).map((item) => item.text);
}

test("a rewind takes back the user's message, and what it leaves is found and can be switched to", async () => {
  const life = await startTrip();
  const { editorText, previousLeafEntryId = "" } = await rewind(life, "To Oslo.");
  expect([editorText, await life.texts()]).toEqual(["To Oslo.", TRIP.slice(0, 2)]);
  expect(await context(life)).toEqual(TRIP.slice(0, 2));
  expect(await life.search("Oslo")).toMatchObject([{ whereabouts: "branch" }]);
  expect(await branches(life)).toMatchObject([
    { active: true, headline: "Reply.", messageCount: 4 },
    { active: false, headline: "By ferry?", messageCount: 4, leafEntryId: previousLeafEntryId },
  ]);

  await life.call("sessions.branches.switch", { sessionKey: MAIN, leafEntryId: previousLeafEntryId });
  expect(await context(life)).toEqual(TRIP);
  expect(await branches(life)).toHaveLength(2);
});

test("a rewind to a reply keeps it, and one to the first message leaves an empty chat", async () => {
  const life = await startTrip();
  expect((await rewind(life, "Where to?")).editorText).toBeUndefined();
  expect(await life.texts()).toEqual(TRIP.slice(0, 2));
  await rewind(life, TRIP[0]);
  expect(await life.client.row(MAIN)).toMatchObject({ messageCount: 0, totalTokens: 0 });
  expect(await context(life)).toEqual([]);
  expect((await branches(life)).map((branch) => branch.headline)).toContain("By ferry?");
});

test("the active branch is the same after kill -9, a rebuild, a restore, and an export", async () => {
  const life = await startTrip();
  await rewind(life, "To Oslo.");
  await life.tell(MAIN, "To Bergen.");
  await rewind(life, "To Bergen.");
  const { sessionKey: fork } = await life.call("sessions.fork", {
    sessionKey: MAIN,
    entryId: await life.idOf(TRIP[1]),
  });
  await life.tell(fork, "To Rome.");
  await life.call("sessions.rewind", { sessionKey: fork, entryId: await life.idOf("To Rome.", fork) });
  const state = async () => [
    await life.chats(),
    await branches(life),
    (await life.client.row(MAIN)).totalTokens,
  ];
  const before = await state();
  expect(before[0]).toEqual({ [MAIN]: TRIP.slice(0, 2), [fork]: TRIP.slice(0, 2) });

  await life.restart("SIGKILL");
  expect(await state()).toEqual(before);
  await life.call("store.rebuild", {});
  expect(await state()).toEqual(before);
  await life.call("sessions.delete", { key: fork });
  await life.call("sessions.restore", { key: fork });
  expect(await state()).toEqual(before);
  const elsewhere = await Life.start();
  await elsewhere.call("import.run", { from: (await life.call("export.run", { to: life.path("out") })).to });
  expect(await elsewhere.chats()).toEqual(before[0]);
  for (const town of ["Oslo", "Bergen", "Rome"]) expect(await elsewhere.search(town), town).toHaveLength(1);
});

test("on request, the model is given a summary of the branch that was left, and only of that", async () => {
  const life = await startTrip();
  life.provider.will("summary", { text: "Oslo was considered." }, { text: "Then we went on." });
  const { previousLeafEntryId = "" } = await rewind(life, "To Oslo.", true);
  const [{ text }] = life.provider.of("summary");
  expect([text.includes("By ferry?"), text.includes(TRIP[0])]).toEqual([true, false]);
  const marker = (await life.client.history(MAIN)).messages.at(-1)?.__openclaw;
  expect(marker).toMatchObject({ kind: "branch_summary", summary: "Oslo was considered." });
  await life.tell(MAIN, "To Bergen.");
  expect(life.provider.lastTurn.text).toMatch(/Where to\?.*Oslo was considered\..*To Bergen\./s);
  expect(life.provider.lastTurn.text).not.toContain("By ferry?");

  await life.call("sessions.branches.switch", {
    sessionKey: MAIN,
    leafEntryId: previousLeafEntryId,
    summarize: true,
  });
  await life.tell(MAIN, "Yes.");
  expect(life.provider.lastTurn.text).toMatch(/By ferry\?.*Then we went on\./s);
  expect(life.provider.lastTurn.text).not.toContain("Bergen");
});

test("a rewind to before a compaction gives the model the messages again", async () => {
  const life = await startTrip();
  await life.tell(MAIN, filler(8000));
  expect((await life.call("sessions.compact", { key: MAIN })).compacted).toBe(true);
  await rewind(life, "By ferry?");
  expect(await context(life)).toEqual(TRIP);
});

test("a fork cuts where a rewind would, also in an earlier session, and its parent stays as it is", async () => {
  const life = await startTrip();
  const [entryId, sessionId] = [await life.idOf("To Oslo."), await life.sessionId()];
  const fork = await life.call("sessions.fork", { sessionKey: MAIN, entryId });
  expect(fork.editorText).toBe("To Oslo.");
  expect(await context(life, fork.sessionKey)).toEqual(TRIP.slice(0, 2));
  expect(await life.texts()).toEqual(TRIP);
  expect(await life.keys({ parentSessionKey: MAIN })).toEqual([fork.sessionKey]);

  await life.call("sessions.reset", { key: MAIN });
  await life.refusal("sessions.rewind", { sessionKey: MAIN, entryId });
  const late = await life.call("sessions.fork", { sessionKey: MAIN, entryId, sessionId });
  expect(await life.texts(late.sessionKey)).toEqual(TRIP.slice(0, 2));
});

test("a message that does not exist is refused, and nothing moves", async () => {
  const life = await startTrip();
  for (const method of ["sessions.rewind", "sessions.fork", "sessions.branches.switch"] as const) {
    await life.refusal(method, { sessionKey: MAIN, entryId: "nowhere", leafEntryId: "nowhere" });
  }
  expect(await life.chats()).toEqual({ [MAIN]: TRIP });
});

test("a whole fork has the active branch, its parent's model and fresh counters, once the parent rests", async () => {
  const second = await Provider.start();
  const life = await startTrip(await Life.start({ others: { second } }));
  const fork = { parentSessionKey: MAIN, fork: true };
  const { finish } = await life.keepBusy(MAIN);
  await life.refusal("sessions.create", fork);
  await finish();
  expect(await life.keys()).toEqual([MAIN]);
  await rewind(life, "Take your time.");
  await life.call("sessions.patch", { key: MAIN, model: `second/${second.id}` });

  const { key, entry } = await life.call("sessions.create", fork);
  const counters = entry as Record<string, number>;
  expect([counters.inputTokens ?? 0, counters.outputTokens ?? 0]).toEqual([0, 0]);
  const row = await life.client.row(key);
  expect(row).toMatchObject({ forkedFromParent: true, parentSessionKey: MAIN, compactionCount: 0 });
  expect(row.lifetimeTokens ?? 0).toBe(0);
  await life.tell(key, "Go on.");
  expect(second.lastTurn.text).toBe([...TRIP, "Go on."].join("\n"));
  const own = await life.call("sessions.create", { ...fork, model: `first/${second.id}` });
  expect(await life.client.row(own.key)).toMatchObject({ modelProvider: "first" });
  expect(await life.texts((await life.call("sessions.create", { parentSessionKey: MAIN })).key)).toEqual([]);
});

test.each([
  [100_000, true],
  [100_001, false],
])("a parent of %i tokens is copied into a thread and a fork: %s", async (tokens, isCopied) => {
  const life = await Life.start({ window: 400_000, settings: { session: { parentForkMaxTokens: 10 } } });
  life.provider.will("turn", { text: "Agreed.", usage: { prompt: tokens - 10, cached: 0, output: 10 } });
  const parent = await life.hear({ groupId: "g" }, "Sail on Friday.");
  expect((await life.client.row(parent.sessionKey)).totalTokens).toBe(tokens);

  const thread = await life.hear({ groupId: "g", threadId: "1" }, "What time?");
  expect(life.provider.lastTurn.text.includes("Sail on Friday.")).toBe(isCopied);
  expect((await life.client.row(thread.sessionKey)).parentSessionKey).toBe(parent.sessionKey);
  const { key } = await life.call("sessions.create", { parentSessionKey: parent.sessionKey, fork: true });
  expect(await life.texts(key)).toEqual(isCopied ? ["Sail on Friday.", "Agreed."] : []);
});

test("a thread forks once, and neither side hears the other afterwards", async () => {
  const life = await Life.start();
  const [group, thread] = [{ groupId: "g" }, { groupId: "g", threadId: "1" }];
  await life.hear(group, "Before.");
  await life.hear(thread, "In the thread.");
  await life.hear(group, "After.");
  expect(life.provider.lastTurn.text).not.toContain("In the thread.");
  await life.hear(thread, "Again.");
  expect(life.provider.lastTurn.text).toMatch(/Before\..*In the thread\./s);
  expect(life.provider.lastTurn.text).not.toContain("After.");
});

test("a thread of a stranger's chat is not given the owner's notes", async () => {
  const life = await Life.start({ files: { "MEMORY.md": "The owner's boat." } });
  await life.hear({ peerId: "1" });
  await life.hear({ peerId: "1", threadId: "1" });
  life.provider.will("turn", { calls: [["memory_search", { query: "boat" }]] });
  await life.tell(keyOf("telegram:direct:1:thread:1"), "Any boats?");
  expect(life.provider.results).toEqual([expect.not.stringContaining("owner's")]);
});
