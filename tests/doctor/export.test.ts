import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FERRY, FIG, GARDEN, issuesOf, Patient, threeChats, WORK } from "../support/doctor";
import { fingerprint } from "../support/files";
import { textOf, textsOf } from "../support/messages";
import { MAIN } from "../support/openclaw";
import type { Exported } from "../support/protocol";
import { chain, type Event, header, LegacyFolder, names, put, withoutIds } from "../support/records";

async function setUp() {
  const creel = new Patient();
  const written = threeChats(creel.path("openclaw"));
  await creel.copy(written.state.dir);
  return { creel, to: creel.path("out"), ...written };
}

function eventsIn(path: string): Event[] {
  return readFileSync(path, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

const said = (events: Event[]) =>
  events.filter(({ type }) => type === "message").map((at) => textOf(at.message));

test("chats that were imported, continued, compacted or born here come back in a fresh Creel", async () => {
  const { creel, to } = await setUp();
  const model = await creel.withModel();
  await creel.say("agent:main:born", "Hello, 世界 🌊");
  model.willSummarise("The ferry is booked.");
  await creel.call("sessions.compact", { key: MAIN });
  await creel.say(MAIN, "Add a bicycle.");
  expect((await creel.json<Exported>("export", "--to", to)).sessions).toHaveLength(4);

  const fresh = new Patient();
  expect(issuesOf(await fresh.copy(to))).toEqual([]);
  expect(await fresh.chats()).toEqual(await creel.chats());
  expect((await fresh.call("sessions.describe", { key: GARDEN })).session?.label).toBe("Garden");
  fresh.useModel(model);
  await fresh.say(MAIN, "And a dog.");
  const prompt = textsOf(model.lastTurn).join("\n");
  expect(prompt).toContain("The ferry is booked.");
  expect(prompt).not.toContain(FERRY[0]);

  const before = await creel.chats();
  expect((await creel.copy(to)).totals.importedTranscriptEvents).toBe(0);
  expect(await creel.chats()).toEqual(before);
});

test("writes only the chats that are named, and nothing if one of them does not exist", async () => {
  const { creel, to, chats } = await setUp();
  expect(await creel.failure("export", "--to", to, GARDEN, "agent:main:nope")).toContain("agent:main:nope");
  await creel.text("export", "--to", to, GARDEN, WORK);
  const fresh = new Patient();
  await fresh.copy(to);
  expect(await fresh.chats()).toEqual({ [GARDEN]: FIG, [WORK]: chats[WORK] });
});

test("gives the same bytes each time, and can be repeated into the same folder", async () => {
  const { creel, to } = await setUp();
  await creel.text("export", "--to", to);
  const first = fingerprint(to);
  for (const folder of [to, creel.path("again")]) {
    await creel.text("export", "--to", folder);
    expect(fingerprint(folder)).toEqual(first);
  }
});

test("overwrites nothing, and writes nothing when one file is in the way", async () => {
  const { creel, to, state } = await setUp();
  const taken = put(join(to, "agents/work/sessions/sessions.json"), "{}");
  const before = [fingerprint(to), fingerprint(state.dir)];
  expect(await creel.failure("export", "--to", to)).toContain(taken);
  await creel.failure("export", "--to", state.dir);
  await creel.failure("export", "--to", creel.stateDir);
  expect([fingerprint(to), fingerprint(state.dir)]).toEqual(before);
});

test("what came before a reset is in an archive, and not in the live transcript", async () => {
  const creel = new Patient();
  const reset = { type: "reset", id: "r", parentId: "a2", reason: "new" };
  const source = new LegacyFolder(creel.path("openclaw")).index();
  await creel.copy(source.transcript(...chain(["a1", "a2"]), reset, ...chain(["b3", "b4"], "r")).dir);
  const out = new LegacyFolder(creel.path("out"));
  await creel.text("export", "--to", out.dir);

  const live = eventsIn(out.path("s1.jsonl"));
  expect(live).toMatchObject([
    { type: "session" },
    { id: "b3", parentId: null },
    { id: "b4", parentId: "b3" },
  ]);
  const archives = readdirSync(out.path("")).filter((name) => name.startsWith("s1.jsonl.reset."));
  expect(archives.map((name) => said(eventsIn(out.path(name))))).toEqual([["a1", "a2"]]);

  const fresh = new Patient();
  const model = await fresh.withModel();
  await fresh.copy(out.dir);
  await fresh.say(MAIN, "Next.");
  expect(textsOf(model.lastTurn).slice(1)).toEqual(["b3", "b4", "Next."]);
  expect(await fresh.search("a1")).toHaveLength(1);
});

test("a version 1 transcript is written with ids, and its compaction keeps the same messages", async () => {
  const creel = new Patient();
  const compaction = { type: "compaction", summary: "So far.", firstKeptEntryIndex: 3 };
  const lines = [header("s1", 1), ...withoutIds(chain(names("a", 1, 4))), compaction];
  await creel.copy(new LegacyFolder(creel.path("openclaw")).index().write("s1.jsonl", lines).dir);
  await creel.withModel();
  await creel.say(MAIN, "Next.");
  const out = new LegacyFolder(creel.path("out"));
  await creel.text("export", "--to", out.dir);

  const [first, ...events] = eventsIn(out.path("s1.jsonl"));
  expect(first.version).toBeGreaterThanOrEqual(3);
  expect(said(events)).toEqual([...names("a", 1, 4), "Next.", "Reply 1."]);
  const ids = events.map((event) => event.id);
  expect(new Set(ids).size).toBe(events.length);
  expect(events.map((event) => event.parentId)).toEqual([null, ...ids.slice(0, -1)]);
  expect(events[4].firstKeptEntryId).toBe(ids[2]);
});

test("one chat is written as Markdown, over nothing", async () => {
  const { creel, garden, state } = await setUp();
  garden.toolExchange("Read the notes.", ["``` inside a result"], "Done reading.");
  await creel.copy(state.dir);
  const file = creel.path("garden.md");
  await creel.text("export", "--markdown", "--to", file, GARDEN);
  const text = readFileSync(file, "utf8");
  expect(text).toMatch(/^# Garden\n/);
  const places = [...FIG, "Read the notes.", "Done reading."].map((part) => text.indexOf(part));
  expect(places).toEqual(places.filter((place) => place > 0).sort((a, b) => a - b));
  expect(text).not.toContain(FERRY[0]);

  expect(await creel.failure("export", "--markdown", "--to", file, MAIN)).toContain(file);
  expect(readFileSync(file, "utf8")).toBe(text);
  expect(await creel.failure("export", "--markdown", "--to", creel.path("all"))).toContain("one");
});

test("a folder of the user's beside the export is left alone, whatever its name", async () => {
  const { creel, to } = await setUp();
  const notes = put(join(to, ".staging-site/notes.txt"), "Mine.");
  await creel.text("export", "--markdown", "--to", to, MAIN);
  expect(existsSync(notes)).toBe(true);
});
