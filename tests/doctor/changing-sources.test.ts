import { describe, expect, test } from "vitest";
import { Patient } from "../support/doctor";
import { textsOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import {
  BEGAN,
  chain,
  header,
  jsonl,
  LegacyFolder,
  message,
  names,
  put,
  torn,
  withoutIds,
} from "../support/records";

const CHECKPOINT = "s1.checkpoint.11111111-1111-4111-8111-111111111111.jsonl";
const a = (first: number, last: number) => names("a", first, last);

function setUp() {
  const creel = new Patient();
  const source = new LegacyFolder(creel.path("openclaw")).index();
  return { creel, source, copy: () => creel.copy(source.dir) };
}

/** What the next turn of the main chat sends, after the system prompt. A summary shares a message with what follows it. */
async function nextPrompt(creel: Patient): Promise<string[]> {
  const model = await creel.withModel();
  await creel.say(MAIN, "Next.");
  return textsOf(model.lastTurn)
    .slice(1)
    .flatMap((text) => text.split(/(?<=So far\.)\n+/));
}

const compaction = {
  type: "compaction",
  id: "c",
  parentId: "a6",
  summary: "So far.",
  firstKeptEntryId: "a3",
};

describe("a source that is mended mends the chat", () => {
  const events = chain(a(1, 6));

  test.each([
    ["a torn line in the middle", [...events.slice(0, 2), torn(events[2]), ...events.slice(3)]],
    ["a torn last line", [...events.slice(0, 3), torn(events[3])]],
    ["its beginning trimmed", chain(a(5, 6))],
    ["a message that was still being written", [...events.slice(0, 5), message("a6", "a5", "unfinished")]],
  ])("after an import with %s", async (_, before) => {
    const { creel, source, copy } = setUp();
    source.transcript(...before);
    await copy();
    source.transcript(...events);
    await copy();
    expect(await creel.chats()).toEqual({ [MAIN]: a(1, 6) });
    expect(await creel.search("a6")).toMatchObject([{ whereabouts: "current" }]);
    expect((await copy()).totals.importedTranscriptEvents).toBe(0);
    expect(await nextPrompt(creel)).toEqual([...a(1, 6), "Next."]);
  });

  test("after an import with an empty index", async () => {
    const { creel, source, copy } = setUp();
    source.transcript(...events).write("sessions.json", []);
    await copy();
    source.index();
    await copy();
    expect(await creel.chats()).toEqual({ [MAIN]: a(1, 6) });
  });
});

describe("a source that is rewritten doubles nothing", () => {
  test("when every event gets a new id", async () => {
    const { creel, source, copy } = setUp();
    source.transcript(...chain(a(1, 4)));
    await copy();
    source.transcript(...chain(names("x", 1, 4), null, (id) => id.replace("x", "a")));
    await copy();
    expect(await creel.chats()).toEqual({ [MAIN]: a(1, 4) });
  });

  test("when version 1 is upgraded, and a later compaction names the new ids", async () => {
    const { creel, source, copy } = setUp();
    source.write("s1.jsonl", [header("s1", 1), ...withoutIds(chain(a(1, 4)))]);
    await copy();
    source.transcript(...chain(a(1, 6)));
    await copy();
    expect(await creel.chats()).toEqual({ [MAIN]: a(1, 6) });
    source.transcript(...chain(a(1, 6)), compaction);
    await copy();
    expect(await nextPrompt(creel)).toEqual([expect.stringContaining("So far."), ...a(3, 6), "Next."]);
  });
});

describe("what was visible stays visible", () => {
  test("when an older copy from another machine went its own way", async () => {
    const { creel, source, copy } = setUp();
    source.transcript(...chain(a(1, 8)));
    const other = new LegacyFolder(creel.path("laptop"))
      .index(BEGAN)
      .transcript(...chain(["a1", "a2", "b3"]));
    await copy();
    for (const dir of [other.dir, source.dir, other.dir]) {
      await creel.copy(dir);
      expect(await creel.chats()).toEqual({ [MAIN]: a(1, 8), [`${MAIN}:openclaw`]: ["a1", "a2", "b3"] });
    }
  });

  test("when a chat with a topic file goes on", async () => {
    const { creel, source, copy } = setUp();
    source.transcript(...chain(a(1, 2))).write("s1-topic-7.jsonl", [header(), ...chain(["t3", "t4"])]);
    await copy();
    expect(await creel.texts()).toEqual(["a1", "a2", "t3", "t4"]);
    source.transcript(...chain(["a1", "a2", "a5", "a6"]));
    await copy();
    const texts = await creel.texts();
    expect(await creel.chats()).toEqual({ [MAIN]: texts });
    expect(texts.filter((text) => text.startsWith("a"))).toEqual(["a1", "a2", "a5", "a6"]);
    expect(texts.filter((text) => text.startsWith("t"))).toEqual(["t3", "t4"]);
  });

  test("when a checkpoint with an abandoned branch turns up", async () => {
    const { creel, source, copy } = setUp();
    source.transcript(...chain(a(1, 6)));
    await copy();
    source.write(CHECKPOINT, [header(), ...chain(["a1", "a2", "z3"])]);
    await copy();
    expect(await creel.texts()).toEqual(a(1, 6));
    expect(await creel.search("z3")).toHaveLength(1);
  });

  test("when a checkpoint with the chat's beginning turns up", async () => {
    const { creel, source, copy } = setUp();
    source.transcript(...chain(a(5, 8)));
    await copy();
    source.write(CHECKPOINT, [header(), ...chain(a(1, 4))]);
    await copy();
    expect([a(5, 8), a(1, 8)]).toContainEqual(await creel.texts());
    expect(await creel.search("a1")).toHaveLength(1);
  });

  test("when the header is written again in the middle, and a new root follows it", async () => {
    const { creel, source, copy } = setUp();
    source.transcript(...chain(a(1, 2)), header(), ...chain(a(3, 4)));
    await copy();
    expect(await creel.chats()).toEqual({ [MAIN]: a(1, 4) });
  });
});

test("bookkeeping in the source does not split a chat that went on in Creel", async () => {
  const { creel, source, copy } = setUp();
  source.transcript(...chain(a(1, 2)));
  await copy();
  await nextPrompt(creel);
  source.transcript(...chain(a(1, 2)), { type: "custom", id: "c", parentId: "a2", customType: "cache-ttl" });
  await copy();
  expect(await creel.chats()).toEqual({ [MAIN]: ["a1", "a2", "Next.", "Reply 1."] });
});

test("a compaction whose first kept message is torn still keeps those after it", async () => {
  const { creel, source, copy } = setUp();
  const events = chain(a(1, 6));
  source.transcript(...events.slice(0, 2), torn(events[2]), ...events.slice(3), compaction);
  await copy();
  const prompt = await nextPrompt(creel);
  expect(prompt[0]).toContain("So far.");
  expect(prompt.slice(-4)).toEqual([...a(4, 6), "Next."]);
});

test("two transcripts with one file name and no header are two chats", async () => {
  const creel = new Patient();
  for (const prefix of ["x", "y", "x"]) {
    await creel.copy(put(creel.path(prefix, "chat.jsonl"), jsonl(chain(names(prefix, 1, 2)))));
  }
  expect(Object.values(await creel.chats()).sort()).toEqual([
    ["x1", "x2"],
    ["y1", "y2"],
  ]);
});

test("thousands of matching tool results do not crowd the user's own words out of a search", async () => {
  const { creel, source, copy } = setUp();
  const logs = a(2, 2100).map((id, n) => message(id, `a${n + 1}`, `log postgres ${id}`, "toolResult"));
  source.transcript(message("a1", null, "we chose postgres"), ...logs);
  await copy();
  expect((await creel.search("postgres")).map((hit) => hit.messageId)).toContain("a1");
});
